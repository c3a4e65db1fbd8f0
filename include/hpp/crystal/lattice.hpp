// Lattices: their symmetry, Miller indices and slip families. Hexagonal crystals have x along a and z along
// c.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hpp/core/rotation.hpp"

namespace hpp {

enum class Lattice { Fcc, Bcc, Hcp };

std::string_view name(Lattice lattice);

/// The 24 or 12 proper rotations that leave the lattice as it is; the identity is first.
std::span<const Quaternion<double>> symmetry(Lattice lattice);

/// The smallest angle, in radians, between equivalents of two orientations.
double misorientation(Lattice lattice, const Quaternion<double>& a, const Quaternion<double>& b);

/// Unit normals of a family such as "111" or "10-10", one of each opposite pair. `cOverA` matters for Hcp.
std::vector<Vector3<double>> planeNormals(Lattice lattice, double cOverA, std::string_view indices);

struct SlipSystem {
  Vector3<double> direction;  ///< Unit length.
  Vector3<double> normal;     ///< Unit length.
  double ratio = 1;           ///< Its strength over the grain's slip resistance.
  double rateSensitivity = 1;
  double referenceRate = 1;  ///< In 1/s.
  bool oneWay = false;       ///< It slips only along `direction`, as a twin does.
};

/// One spelling for all the ways to write a family: "{1-10}<111>" gives "{110}<111>", and "basal" gives
/// "{0001}<11-20>". Throws InputError if it is no slip family of the lattice.
std::string canonicalFamily(Lattice lattice, std::string_view family);

/// Every system of a family, each once; slip runs both ways.
std::vector<SlipSystem> slipSystems(Lattice lattice, double cOverA, std::string_view family);

/// The magnitude of the resolved shear stress under unit tension along an axis of any length.
double schmidFactor(const SlipSystem& system, const Vector3<double>& axis);

}  // namespace hpp
