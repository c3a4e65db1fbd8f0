// Hill's and Kroner's self-consistent average of elastic crystals.
#pragma once

#include "hpp/self_consistent/options.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline self_consistent {

/// Stiffnesses in Voigt's notation, with engineering shears.
using VoigtStiffness = Vector<Vector<double, 6>, 6>;

struct ElasticPhase {
  VoigtStiffness stiffness;  ///< In crystal components.
  Texture texture;
  double fraction;  ///< The phases' sum to 1.
  Ellipsoid shape;
};

/// Young's modulus along each of some unit vectors, in the stiffnesses' unit and to about four figures. They
/// are NaN unless every crystal is stable.
std::vector<double> youngsModuli(std::span<const ElasticPhase> phases,
                                 std::span<const Vector3<double>> directions);

}  // namespace hpp::detail::inline self_consistent
