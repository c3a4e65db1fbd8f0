// Pairs each curve of a fit with the test that it comes from.
#pragma once

#include "hpp/run/case_calibration.hpp"

namespace hpp::detail::inline run {

/// The elastic slope of a run's von Mises stress against its von Mises strain, which is three times the shear
/// modulus. It is unset for rigid crystals.
std::optional<double> vonMisesModulus(const Material& material, bool elastic);

/// Fills the sources and experiments of a report that has its material. Throws InputError.
void addExperiments(FitReport& report, const Case& problem, const std::vector<Phase>& phases,
                    const FitCaseOptions& options, const Messages& messages);

}  // namespace hpp::detail::inline run
