// What each analysis does with one grain, on either back end.
#pragma once

#include "texture/tally.hpp"

namespace hpp::detail::inline texture {

/// A lattice's rotations, by value.
struct SymmetryGroup {
  explicit SymmetryGroup(std::span<const Quaternion<double>> group) : count(static_cast<int>(group.size())) {
    std::copy(group.begin(), group.end(), operations);
  }

  /// The equivalent of q with the smallest angle, and a scalar part that is not negative.
  [[nodiscard]] HPP_HD Quaternion<double> reduced(const Quaternion<double>& q) const {
    int nearest = 0;
    double best = 0;
    for (int at = 0; at < count; ++at) {
      const double closeness = math::abs(dot(q, operations[at]));
      nearest = closeness > best ? at : nearest;
      best = math::larger(best, closeness);
    }
    const Quaternion<double> result = compose(q, conjugate(operations[nearest]));
    return std::copysign(1.0, result[0]) * result;
  }

  int count;
  Quaternion<double> operations[24]{};
};

/// Part of a great circle of unit quaternions: centre cos t + tangent sin t, for |t| up to half the reach.
struct GreatArc {
  Quaternion<double> centre;
  Quaternion<double> tangent;
  double cosine;  ///< Of the largest t.
  double sine;

  /// cos^2 of half the angle from q to the arc.
  [[nodiscard]] HPP_HD double closeness(const Quaternion<double>& q) const {
    const double a = math::abs(dot(q, centre));
    if (sine == 0) return a * a;
    const double b = math::abs(dot(q, tangent));
    const double beyond = math::larger(b * cosine - a * sine, 0.0);
    return a * a + b * b - beyond * beyond;
  }
};

/// Cells 2 i and 2 i + 1 take the grains within reach of ideal i, and those of them that are nearest to it.
struct CountComponents {
  struct Ideal {
    int endOfArcs;
    bool competes;
  };

  SymmetryGroup group;
  const GreatArc* arcs;
  const Ideal* ideals;
  int idealCount;
  double leastCloseness;

  HPP_HD void operator()(const Quaternion<double>& orientation, double weight, double* cells) const {
    const Quaternion<double> q = group.reduced(orientation);
    int nearest = -1;
    double best = 0;
    for (int ideal = 0, arc = 0; ideal < idealCount; ++ideal) {
      double closeness = 0;
      for (; arc < ideals[ideal].endOfArcs; ++arc)
        closeness = math::larger(closeness, arcs[arc].closeness(q));
      if (closeness < leastCloseness) continue;
      addExactly(cells + 2 * ideal, weight);
      // The margin gives a tie to the first, whatever the rounding.
      if (ideals[ideal].competes && closeness > best + 1e-12) {
        best = closeness;
        nearest = ideal;
      }
    }
    if (nearest >= 0) addExactly(cells + 2 * nearest + 1, weight);
  }
};

/// Cells 0 to 3 sum the grains' least turns from a reference, as quaternions, and cell 4 their angles over
/// pi.
struct SumDeviations {
  static constexpr int cellCount = 5;

  SymmetryGroup group;
  Quaternion<double> reference;

  HPP_HD void operator()(const Quaternion<double>& orientation, double weight, double* cells) const {
    const Quaternion<double> turn = group.reduced(compose(conjugate(reference), orientation));
    for (int at = 0; at < 4; ++at) addExactly(cells + at, weight * turn[at]);
    addExactly(cells + 4, weight * rotationAngle(turn) / pi);
  }
};

/// Spreads each grain over the nearest nodes of a grid of Euler angles, indexed [phi1][Phi][phi2], as a
/// non-uniform Fourier transform does. Symmetry folds Phi to a quarter turn, and phi2 to one period.
struct SpreadGrain {
  static constexpr int width = 8;
  static constexpr int margin = width / 2 - 1;  ///< Nodes before the angle 0.

  /// At a distance in nodes. With two nodes for each that the order needs, it leaves errors near 1e-7.
  HPP_HD static double kernel(double distance) {
    const double x = distance / (0.5 * width);
    return std::exp(2.3 * width * (std::sqrt(math::larger(1 - x * x, 0.0)) - 1));
  }

  double nodesPerRadian;
  double phi2Period;
  int tiltNodes;
  int phi2Nodes;

  HPP_HD void operator()(const Quaternion<double>& q, double weight, double* cells) const {
    const bool pointsDown = q[1] * q[1] + q[2] * q[2] > 0.5;
    EulerAngles<double> angles = toUnwrappedEuler(pointsDown ? compose(q, {0, 1, 0, 0}) : q);
    angles[0] -= 2 * pi * std::floor(angles[0] / (2 * pi));
    angles[2] -= phi2Period * std::floor(angles[2] / phi2Period);
    std::int64_t first[3];
    double shares[3][width];
    for (int axis = 0; axis < 3; ++axis) {
      const double place = angles[axis] * nodesPerRadian;
      first[axis] = static_cast<std::int64_t>(place);
      const double offset = place - static_cast<double>(first[axis]) + margin;
      for (int at = 0; at < width; ++at) shares[axis][at] = kernel(at - offset);
    }
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j < width; ++j) {
        double* row = cells + ((first[0] + i) * tiltNodes + first[1] + j) * phi2Nodes + first[2];
        const double share = weight * shares[0][i] * shares[1][j];
        for (int k = 0; k < width; ++k) addExactly(row + k, share * shares[2][k]);
      }
    }
  }
};

/// The rotations that take sample components to those of an equivalent crystal.
struct InvertGrains {
  const Quaternion<double>* orientations;
  Quaternion<double> operation;
  Quaternion<double>* inverses;

  HPP_HD void operator()(std::int64_t at) const {
    inverses[at] = conjugate(compose(orientations[at], operation));
  }
};

}  // namespace hpp::detail::inline texture
