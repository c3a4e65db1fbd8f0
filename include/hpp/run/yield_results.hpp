// What `hpp yield` writes (docs/calibration.md).
#pragma once

#include "hpp/run/calibration.hpp"
#include "hpp/run/result_folder.hpp"

namespace hpp {

/// Throws InputError if the results would replace an input.
ResultFolder yieldFolder(const std::filesystem::path& folder,
                         const std::vector<std::filesystem::path>& inputs);

void writeYieldResults(const ResultFolder& folder, const ExecutionContext& context,
                       const std::vector<Phase>& phases, const YieldSurface& surface, double seconds);

}  // namespace hpp
