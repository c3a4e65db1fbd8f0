// The response of crystals that are each driven against a spring (docs/database.md#the-return-map).
#pragma once

#include "hpp/database/evaluator.hpp"

namespace hpp {

/// Asks for the stress at which d(stress) + softness stress = drive, where the strengths are the systems'
/// ratios and the reference rate is 1.
struct SpringDrive {
  Deviator<double> drive;  ///< In crystal components, of unit norm.
  double softness;         ///< From 0, which is a rigid drive, to infinity.
};

/// The responses, in crystal components. Series and Table need a database that isReturnMap(). Throws
/// InputError for a drive or softness out of range, and Error if a solve fails.
std::vector<CrystalResponse<double>> returnMapResponses(const ExecutionContext& context,
                                                        const Material& material,
                                                        std::span<const SpringDrive> drives,
                                                        Evaluator evaluator = Evaluator::Exact,
                                                        Precision precision = Precision::Double,
                                                        const std::optional<CrystalDatabase>& database = {});

}  // namespace hpp
