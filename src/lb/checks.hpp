// Range checks on the fluid's input. Each throws InputError that names `what`.
#pragma once

#include <string_view>

#include "hpp/lb/parameters.hpp"
#include "hpp/lb/particles.hpp"

namespace hpp::detail {

void requirePositive(double value, std::string_view what);
void requireNotNegative(double value, std::string_view what);
void requireSubsonic(const Vector3<double>& velocity, const LatticeUnits& units, std::string_view what);
void requireSameQueue(const Particles& particles, const ExecutionContext& context);

}  // namespace hpp::detail
