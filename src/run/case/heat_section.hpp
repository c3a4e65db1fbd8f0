// The [heat] table of a case, and the temperatures that a case's materials meet.
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

/// It is unset unless [heat] has a conductivity.
std::optional<HeatSettings> readConduction(const TomlSection& root);

/// Reads [heat] unless the case's grid conducts it.
void readAdiabaticHeat(const TomlSection& root, Case& problem);

/// Makes the sample keep its heat, at one temperature throughout. Throws InputError.
void heatAdiabatically(const HeatSettings& heat, Case& problem);

/// That of [heat], or 0 if the case has none.
double initialTemperature(const Case& problem);

/// Throws InputError if the material cannot take the case's loads.
void requireSuitedToLoads(const Case& problem, const Material& material);

}  // namespace hpp::detail::inline run
