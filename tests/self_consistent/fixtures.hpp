// What the tests of self-consistent averaging share.
#pragma once

#include "hpp/self_consistent/integrator.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {

inline constexpr Linearisation linearisations[] = {Linearisation::Secant, Linearisation::Affine,
                                                   Linearisation::Effective, Linearisation::Tangent};

/// It does not harden, and slips at 1/s under 1 MPa.
inline Material unitCrystal(double rateSensitivity) {
  return {"fcc", Lattice::Fcc, 0, {{"{111}<110>"}}, rateSensitivity, 1};
}

/// The state before any strain that counts.
inline StepResult atYield(const std::vector<Constituent>& phases, const SelfConsistentOptions& options,
                          Load load) {
  load.time = 1e-9;
  load.steps = 1;
  return SelfConsistentIntegrator(context(), phases, options).run(load).back();
}

}  // namespace hpp::test
