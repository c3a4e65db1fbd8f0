// The check that all ranks see the same input files.
#pragma once

#include <filesystem>
#include <vector>

#include "hpp/core/context.hpp"

namespace hpp::detail {

/// Throws InputError on every rank, naming the file and a rank, unless each file has the same contents for
/// all of them. A file that no rank can read is left for its reader to report. One process checks nothing.
void requireSameInputs(const ExecutionContext& context, const std::vector<std::filesystem::path>& files);

}  // namespace hpp::detail
