// hpp yield
#include "commands.hpp"

namespace hpp::cli {

void addYieldCommand(CLI::App& /*app*/) {}

}  // namespace hpp::cli
