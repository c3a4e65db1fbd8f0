// The symmetry of a rolled sheet, and points along an arc of orientations.
#pragma once

#include "hpp/texture/components.hpp"

namespace hpp::detail::inline texture {

/// The turns of the sample that give an ideal's variants; they multiply on the left.
inline std::span<const Quaternion<double>> sampleSymmetry(bool orthotropic) {
  static constexpr Quaternion<double> halfTurns[] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  return {halfTurns, orthotropic ? 4U : 1U};
}

/// `place` runs from -1 to 1.
inline Quaternion<double> along(const OrientationArc& arc, double place) {
  return compose(fromRotationVector(place * arc.reach * arc.axis), arc.centre);
}

/// Throws InputError unless it has arcs, with unit centres and axes, and reaches from 0 to pi.
void validate(const IdealOrientation& ideal);

}  // namespace hpp::detail::inline texture
