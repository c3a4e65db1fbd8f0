// The symmetries of the database's grid. They leave one node in 120 of a cubic crystal's to be solved:
//   (phi1, Phi + pi, -phi2)   is a symmetric equivalent of the crystal, and so is a period of phi2;
//   (phi1 + pi, Phi, phi2) and (phi1, -Phi, phi2)   are equivalents turned half about sample z;
//   (-phi1, Phi, -phi2)   is an equivalent turned half about sample x;
//   theta + pi   reverses the stretching.
#pragma once

#include <cstdint>

#include "hpp/core/macros.hpp"

namespace hpp::detail::inline database {

struct SolvedGrid {
  int turn;    ///< Nodes in a full turn of phi1, Phi and theta.
  int period;  ///< Nodes in a period of phi2.

  /// The solved nodes are those below these, and below turn / 2 in theta.
  HPP_HD int phi1Count() const { return turn / 2; }
  HPP_HD int tiltCount() const { return turn / 4 + 1; }
  HPP_HD int phi2Count() const { return period / 2 + 1; }
};

/// Writes one function's row of thetas at each orientation of the whole grid.
struct UnfoldSamples {
  SolvedGrid grid;
  int function;
  const float* solved;  ///< [phi1][Phi][phi2][theta], for this function.
  float* samples;

  HPP_HD void operator()(std::int64_t row) const {
    const auto phi2 = static_cast<int>(row % grid.period);
    const auto tilt = static_cast<int>(row / grid.period % grid.turn);
    const auto phi1 = static_cast<int>(row / grid.period / grid.turn);
    // These four differ only on the solved region's faces. Ideal orientations lie there, whose stress is
    // ill-conditioned, so that the solves alone would break the symmetry by far more than rounding.
    const Source a = sourceOf(phi1, tilt, phi2, 0);
    const Source b = sourceOf(phi1, -tilt, phi2, byHalfTurnZ);
    const Source c = sourceOf(-phi1, tilt, -phi2, byHalfTurnX);
    const Source d = sourceOf(-phi1, -tilt, -phi2, byHalfTurnZ ^ byHalfTurnX);
    const int half = grid.turn / 2;
    const float reversal = signOf(byReversal);
    float* target = samples + row * grid.turn;
    for (int theta = 0; theta < half; ++theta)
      target[theta] = 0.25F * ((a(theta) + b(theta)) + (c(theta) + d(theta)));
    for (int theta = 0; theta < half; ++theta) target[half + theta] = reversal * target[theta];
  }

 private:
  // Which functions each operation negates, a bit each, in the order of CrystalResponse.
  static constexpr int byHalfTurnZ = 0b0'011'01100;
  static constexpr int byHalfTurnX = 0b0'110'11000;
  static constexpr int byReversal = 0b0'111'11111;

  struct Source {
    const float* thetas;
    float sign;

    HPP_HD float operator()(int theta) const { return sign * thetas[theta]; }
  };

  HPP_HD float signOf(int negated) const { return (negated >> function & 1) != 0 ? -1 : 1; }

  /// The solved node that stands for a node of the whole grid, or for its negative.
  HPP_HD Source sourceOf(int phi1, int tilt, int phi2, int negated) const {
    const int half = grid.turn / 2;
    if (tilt < 0) tilt += grid.turn;
    if (tilt >= half) {
      tilt -= half;
      phi2 = -phi2;
    }
    if (tilt >= grid.tiltCount()) {
      tilt = half - tilt;
      phi2 = -phi2;
      negated ^= byHalfTurnZ;
    }
    if (phi2 < 0) phi2 += grid.period;
    if (phi2 >= grid.phi2Count()) {
      phi2 = grid.period - phi2;
      phi1 = -phi1;
      negated ^= byHalfTurnX;
    }
    if (phi1 < 0) phi1 += grid.turn;
    if (phi1 >= half) {
      phi1 -= half;
      negated ^= byHalfTurnZ;
    }
    return {solved + ((std::int64_t{phi1} * grid.tiltCount() + tilt) * grid.phi2Count() + phi2) * half,
            signOf(negated)};
  }
};

}  // namespace hpp::detail::inline database
