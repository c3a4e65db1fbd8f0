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
  double referenceRate = 1;     ///< In 1/s.
  bool oneWay = false;          ///< It slips only along `direction`, as a twin does.
  double twinShear = 0;         ///< A twin's characteristic shear; 0 for slip.
  Matrix3<double> nonSchmid{};  ///< Its product with the stress adds to the resolved shear stress.
};

/// This stands in for the slip families of a solid that flows alike in all directions. Its two systems are
/// the changes of shape and of volume.
inline constexpr std::string_view isotropicFamily = "isotropic";

/// One spelling for all the ways to write a family: "{1-10}<111>" gives "{110}<111>", and "basal" gives
/// "{0001}<11-20>". Throws InputError if it is no slip family of the lattice.
std::string canonicalFamily(Lattice lattice, std::string_view family);

/// Every system of a family, each once; slip runs both ways.
std::vector<SlipSystem> slipSystems(Lattice lattice, double cOverA, std::string_view family);

/// The one-way systems of a twin family. hpp knows the shear and the sense of the usual ones. Any other needs
/// a `shear`, and twins along the direction as it is written, on the side that the plane's normal points to.
/// So does a single system. Throws InputError.
std::vector<SlipSystem> twinSystems(Lattice lattice, double cOverA, std::string_view family,
                                    double shear = 0);

/// Whether it is one of the usual twin families, and is not known to slip as well.
bool onlyTwins(Lattice lattice, std::string_view family);

/// The two senses of each system of a family, as one-way systems with non-Schmid terms (docs/hardening.md).
/// Throws InputError.
std::vector<SlipSystem> nonSchmidSystems(Lattice lattice, double cOverA, std::string_view family,
                                         std::span<const double> coefficients);

/// The magnitude of the resolved shear stress under unit tension along an axis of any length.
double schmidFactor(const SlipSystem& system, const Vector3<double>& axis);

}  // namespace hpp
