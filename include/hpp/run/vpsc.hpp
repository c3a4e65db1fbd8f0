// Runs VPSC's input files, as `hpp vpsc` does (docs/vpsc.md).
#pragma once

#include "hpp/io/run.hpp"

namespace hpp {

struct VpscOptions {
  std::filesystem::path output;
  std::uint64_t seed = 1;  ///< Of the draws that choose which grains twin.

  /// Takes the two constants that VPSC 8's generator returns, in place of random draws.
  bool constantDraws = false;
  Messages messages = {};
  Progress progress = {};

  /// Asked between solves. On true the run writes its results so far, and throws Error.
  std::function<bool()> shouldStop = {};
};

/// Chooses where to run, given the number of grains. The context must not span ranks.
using ChooseContext = std::function<ExecutionContext(std::int64_t grains)>;

/// With fewer grains than this, a run ends on the CPU before a GPU has started.
inline constexpr std::int64_t leastVpscGrainsForGpu = 50000;

/// Bad input throws InputError before anything in the output folder changes. If a state cannot be solved, it
/// writes the results so far and throws NotConverged.
RunSummary runVpsc(const ChooseContext& chooseContext, const std::filesystem::path& input,
                   const VpscOptions& options);

}  // namespace hpp
