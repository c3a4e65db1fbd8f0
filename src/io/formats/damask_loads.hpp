// DAMASK's load.yaml for grids (docs/damask.md).
#pragma once

#include <filesystem>

#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline io {

struct DamaskLoads {
  std::vector<Load> loads;
  std::string solver;                ///< DAMASK's name for it; may be empty.
  std::int64_t checkpointEvery = 0;  ///< From f_restart.
  std::string note;                  ///< What was read and what was ignored.
};

/// `fromRest` says that no load comes before these. Throws InputError, naming whatever hpp does not model.
DamaskLoads readDamaskLoads(const std::filesystem::path& path, bool elastic, bool fromRest);

}  // namespace hpp::detail::inline io
