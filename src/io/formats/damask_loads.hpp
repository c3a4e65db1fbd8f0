// DAMASK's load.yaml for grids (docs/damask.md).
#pragma once

#include <filesystem>
#include <functional>

#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline io {

struct DamaskLoads {
  std::vector<Load> loads;
  std::string solver;                ///< DAMASK's name for it; may be empty.
  std::int64_t checkpointEvery = 0;  ///< From f_restart.
  std::string note;                  ///< What was read and what was ignored.
  double initialTemperature =
      0;  ///< It is 0 without a thermal solver. With one, every load has a temperature.
  std::int64_t steps = 0;
  std::vector<std::int64_t>
      outputSteps;  ///< These are the steps, from 1, that end where f_out asks for results.
  bool hasThermostat = false;
};

/// `fromRest` says that no load comes before these. A thermal solver is refused unless there is a function
/// for the initial temperature. Throws InputError, naming whatever hpp does not model.
DamaskLoads readDamaskLoads(const std::filesystem::path& path, bool elastic, bool fromRest,
                            const std::function<double()>& initialTemperature = {});

}  // namespace hpp::detail::inline io
