// Range checks on the fluid's input. They throw InputError that names `what`, unless they say otherwise.
#pragma once

#include <string_view>

#include "hpp/lb/parameters.hpp"
#include "hpp/lb/particles.hpp"

namespace hpp::detail::inline lb {

void requirePositive(double value, std::string_view what);
void requireNotNegative(double value, std::string_view what);
void requireSubsonic(const Vector3<double>& velocity, const LatticeUnits& units, std::string_view what);
void requireSameQueue(const Particles& particles, const ExecutionContext& context);
void requireSameRanks(const Particles& particles, const ExecutionContext& context);

/// Whether both are finite and in range.
bool isSound(const Particle& particle, const Vector3<double>& force);

/// Throws Error on every rank, unless the particles and forces of all ranks are finite and in range.
void requireSound(const Particles& particles);

}  // namespace hpp::detail::inline lb
