// What `hpp poisson` does (docs/poisson.md).
#pragma once

#include "hpp/database/cache.hpp"
#include "hpp/poisson/solver.hpp"

namespace hpp {

struct PoissonFileOptions {
  std::filesystem::path input;   ///< An HDF5 file with the dataset "f", shaped (z, y, x).
  std::filesystem::path output;  ///< Gets the dataset "u".
  std::string boundaries;        ///< As parseBoundaries() reads them.
  std::array<double, 3> spacing{1, 1, 1};
  std::string scheme = "fd2";
  double screening = 0;
  bool singlePrecision = false;
  PoissonOptions solver = {};
};

struct PoissonFileResult {
  PoissonGrid grid;
  double removedMean = 0;  ///< What was taken from f, for want of screening or a Dirichlet wall.
};

PoissonFileResult solvePoissonFile(const ExecutionContext& context, const PoissonFileOptions& options,
                                   const Messages& messages = {});

}  // namespace hpp
