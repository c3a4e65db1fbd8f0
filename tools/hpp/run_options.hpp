// What the subcommands that run a case share.
#pragma once

#include "hpp/io/run.hpp"

namespace hpp::cli {

/// With messages and progress bars. From this call on, SIGINT and SIGTERM stop a run at a checkpoint.
RunOptions stoppableRun(const std::filesystem::path& output, bool resume);

/// The errors that a run measured at its last step; empty if it measured none.
std::string describeErrors(AggregateModel model, const RunSummary& summary);

}  // namespace hpp::cli
