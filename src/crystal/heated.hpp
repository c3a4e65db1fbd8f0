// The check of an elastic crystal that a load heats.
#pragma once

#include <fmt/format.h>

#include "hpp/crystal/material.hpp"

namespace hpp::detail::inline crystal {

/// Substeps are sized by the strain at yield, so a crystal that heat has left with no strength would never
/// finish a step. Throws InputError.
inline void requireElasticAt(const Material& material, double temperature) {
  if (material.activationEnergy == 0 || temperature <= material.temperatureOr(0)) return;
  const Material hot = material.atTemperature(temperature);
  try {
    hot.validateElastic();
  } catch (const MaterialError&) {
    throw InputError(
        fmt::format("at {:g} K, activation_energy leaves {} a strength of {:.3g} MPa, which is too soft for "
                    "elastic crystals; its constants hold at a reference_temperature of {:g} K",
                    temperature, material.name, hot.weakestStrength(), material.temperatureOr(0)));
  }
}

}  // namespace hpp::detail::inline crystal
