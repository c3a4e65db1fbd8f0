// The subcommands. Each adds its options and its callback to the program.
#pragma once

namespace CLI {
class App;
}

namespace hpp::cli {}  // namespace hpp::cli
