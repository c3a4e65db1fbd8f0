// Lattices: their symmetry, Miller indices and slip families. A crystal has x along a, and z normal to a and
// b.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hpp/core/rotation.hpp"

namespace hpp {

/// The last five are the other crystal systems, each with its highest symmetry. A trigonal crystal has
/// hexagonal axes and its twofold ones along a, and a monoclinic one has its twofold axis along b.
enum class Lattice { Fcc, Bcc, Hcp, Trigonal, Tetragonal, Orthorhombic, Monoclinic, Triclinic };

/// In the order of Lattice.
inline constexpr std::array<std::string_view, 8> latticeNames{
    "fcc", "bcc", "hcp", "trigonal", "tetragonal", "orthorhombic", "monoclinic", "triclinic"};

inline std::string_view name(Lattice lattice) { return latticeNames[static_cast<int>(lattice)]; }

constexpr bool isCubic(Lattice lattice) { return lattice <= Lattice::Bcc; }
constexpr bool hasFourIndices(Lattice lattice) {
  return lattice == Lattice::Hcp || lattice == Lattice::Trigonal;
}

/// Only the others have databases, usual slip and twin families, and named texture components.
constexpr bool hasLowSymmetry(Lattice lattice) { return lattice > Lattice::Hcp; }

/// The shape of a unit cell. A lattice ignores whatever its symmetry fixes, so c/a alone gives a hexagonal
/// one.
struct UnitCell {
  UnitCell(double c = 1, double b = 1, const Vector3<double>& between = {pi / 2, pi / 2, pi / 2})
      : cOverA(c), bOverA(b), angles(between) {}

  double cOverA;
  double bOverA;
  Vector3<double> angles;  ///< These are alpha, beta and gamma, in radians.
};

/// The proper rotations that leave the lattice as it is; the identity is first.
std::span<const Quaternion<double>> symmetry(Lattice lattice);

/// The smallest angle, in radians, between equivalents of two orientations.
double misorientation(Lattice lattice, const Quaternion<double>& a, const Quaternion<double>& b);

/// Unit normals of a family such as "111" or "10-10", one of each opposite pair.
std::vector<Vector3<double>> planeNormals(Lattice lattice, const UnitCell& cell, std::string_view indices);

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
std::vector<SlipSystem> slipSystems(Lattice lattice, const UnitCell& cell, std::string_view family);

/// The one-way systems of a twin family. hpp knows the shear and the sense of the usual ones. Any other needs
/// a `shear`, and twins along the direction as it is written, on the side that the plane's normal points to.
/// So does a single system. Throws InputError.
std::vector<SlipSystem> twinSystems(Lattice lattice, const UnitCell& cell, std::string_view family,
                                    double shear = 0);

/// Whether it is one of the usual twin families, and is not known to slip as well.
bool onlyTwins(Lattice lattice, std::string_view family);

/// The two senses of each system of a family, as one-way systems with non-Schmid terms (docs/hardening.md).
/// Throws InputError.
std::vector<SlipSystem> nonSchmidSystems(Lattice lattice, const UnitCell& cell, std::string_view family,
                                         std::span<const double> coefficients);

/// The magnitude of the resolved shear stress under unit tension along an axis of any length.
double schmidFactor(const SlipSystem& system, const Vector3<double>& axis);

}  // namespace hpp
