// The symmetries of the database's grid. They leave one node in 120 of a cubic crystal's to be solved:
//   (phi1, Phi + pi, -phi2)   is a symmetric equivalent of the crystal, and so is a period of phi2;
//   (phi1 + pi, Phi, phi2) and (phi1, -Phi, phi2)   are equivalents turned half about sample z;
//   (-phi1, Phi, -phi2)   is an equivalent turned half about sample x;
//   theta + pi   reverses the stretching.
#pragma once

#include <cstdint>

#include "hpp/core/macros.hpp"

namespace hpp::detail {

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
    // Which functions each operation negates, a bit each, in the order of CrystalResponse.
    constexpr int byHalfTurnZ = 0b0'011'01100;
    constexpr int byHalfTurnX = 0b0'110'11000;
    constexpr int byReversal = 0b0'111'11111;
    const int half = grid.turn / 2;
    auto phi2 = static_cast<int>(row % grid.period);
    auto tilt = static_cast<int>(row / grid.period % grid.turn);
    auto phi1 = static_cast<int>(row / grid.period / grid.turn);
    int negated = 0;
    if (tilt >= half) {
      tilt -= half;
      phi2 = -phi2;
    }
    if (tilt >= grid.tiltCount()) {
      tilt = half - tilt;
      phi2 = -phi2;
      negated ^= byHalfTurnZ;
    }
    phi2 = (phi2 + grid.period) % grid.period;
    if (phi2 >= grid.phi2Count()) {
      phi2 = grid.period - phi2;
      phi1 = (grid.turn - phi1) % grid.turn;
      negated ^= byHalfTurnX;
    }
    if (phi1 >= half) {
      phi1 -= half;
      negated ^= byHalfTurnZ;
    }
    const float sign = (negated >> function & 1) != 0 ? -1 : 1;
    const float reversedSign = (byReversal >> function & 1) != 0 ? -sign : sign;
    const float* source =
        solved + ((std::int64_t{phi1} * grid.tiltCount() + tilt) * grid.phi2Count() + phi2) * half;
    float* target = samples + row * grid.turn;
    for (int theta = 0; theta < half; ++theta) target[theta] = sign * source[theta];
    for (int theta = 0; theta < half; ++theta) target[half + theta] = reversedSign * source[theta];
  }
};

}  // namespace hpp::detail
