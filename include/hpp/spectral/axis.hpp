// The axes of a database: periodic ones, and bounded ones that an angle makes periodic (docs/database.md).
#pragma once

#include <cstdint>

#include "hpp/core/math.hpp"

namespace hpp {

/// Where an axis has its nodes. Files hold these numbers.
enum class AxisKind : std::int32_t {
  Periodic = 0,  ///< Node j is at j * period / points.
  Bounded = 1,   ///< Node j is at the angle pi j / (points - 1), so nodes crowd towards both ends.
  Even = 2       ///< Bounded too, with evenly spaced nodes that include both ends.
};

/// A series is periodic in each axis' angle. That is 2 pi x / period on a periodic axis, and otherwise the
/// psi from 0 to pi for which x = lower + (upper - lower) (1 - cos psi) / 2.
struct SpectralAxis {
  std::int32_t points = 1;
  double period = 2 * pi;  ///< On a bounded axis, upper - lower.
  AxisKind kind = AxisKind::Periodic;
  double lower = 0;  ///< Zero on a periodic axis.

  /// For a function that you can sample anywhere: take it at node(0) to node(points - 1).
  static SpectralAxis bounded(std::int32_t points, double lower, double upper) {
    return {points, upper - lower, AxisKind::Bounded, lower};
  }

  /// For samples that are already evenly spaced, from `lower` to `upper` inclusive.
  static SpectralAxis even(std::int32_t points, double lower, double upper) {
    return {points, upper - lower, AxisKind::Even, lower};
  }

  [[nodiscard]] bool isPeriodic() const { return kind == AxisKind::Periodic; }
  [[nodiscard]] double upper() const { return lower + period; }

  [[nodiscard]] double node(std::int32_t index) const {
    if (isPeriodic()) return index * period / points;
    const double share = static_cast<double>(index) / (points - 1);
    return lower + period * (kind == AxisKind::Even ? share : (1 - std::cos(pi * share)) / 2);
  }

  /// How many values in a full turn of the angle are transformed. An even axis has enough that they are
  /// nowhere sparser than its samples.
  [[nodiscard]] std::int32_t pointsInTurn() const {
    return isPeriodic() ? points : (kind == AxisKind::Even ? 4 : 2) * (points - 1);
  }

  bool operator==(const SpectralAxis&) const = default;
};

namespace detail::inline spectral {

/// The angle, in turns, at a share of a bounded axis' length. A share that is more than `slack` outside 0 to
/// 1 gives NaN.
template <class Real>
HPP_HD Real boundedTurns(Real share, Real slack) {
  const Real zero = math::constant<Real>(0);
  const Real rest = math::constant<Real>(1) - share;
  const Real half = math::atan2(math::sqrt(math::larger(share, zero)), math::sqrt(math::larger(rest, zero)));
  return math::where(share >= -slack && rest >= -slack, math::constant<Real>(1 / pi) * half,
                     math::constant<Real>(NAN));
}

}  // namespace detail::inline spectral
}  // namespace hpp
