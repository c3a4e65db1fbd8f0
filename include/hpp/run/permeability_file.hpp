// What `hpp permeability` does (docs/fluid.md).
#pragma once

#include "hpp/database/cache.hpp"
#include "hpp/lb/permeability.hpp"

namespace hpp {

struct PermeabilityFileOptions {
  std::filesystem::path grid;  ///< A .vti file with cubic cells.
  std::vector<std::int32_t> poreIds;
  std::filesystem::path output = {};  ///< Empty for results/GRID.
  std::string array = {};             ///< As readVti() takes it.
  bool singlePrecision = false;
  bool mirror = false;    ///< Reflects the sample, which makes it periodic.
  bool periodic = false;  ///< Joins opposite faces even if their pores do not match.
  bool noFlow = false;    ///< Leaves out flow.vti.
  SteadyFlowOptions steady = {};
  std::function<Progress(int axis)> progress = {};
};

struct PermeabilityFileResult {
  std::filesystem::path folder;
  Permeability permeability;
};

/// If a flow does not become steady, writes the results and then throws NotConverged.
PermeabilityFileResult permeabilityOfFile(const ExecutionContext& context, PermeabilityFileOptions options,
                                          const Messages& messages = {});

}  // namespace hpp
