// VPSC's single-crystal files (docs/vpsc.md).
#pragma once

#include <filesystem>

#include "hpp/crystal/material.hpp"

namespace hpp::detail::inline io {

/// When VPSC's scheme of predominant twins reorients a grain to one mode's twin.
struct VpscTwinMode {
  int type =
      0;  ///< The half turn is about the plane's normal for 1, the direction for 2, or across both for 3.
  bool twinsAgain = false;
  double leastFraction = 0;  ///< The threshold is this, plus the next times Feff / Facc.
  double fractionGain = 0;
};

/// Plastic work heats a sample that the MTS law takes quickly.
struct VpscHeating {
  double share = 0;
  double density = 0;
  Vector3<double> capacity{};  ///< These multiply 1, T and 1 / T^2.
};

struct VpscCrystal {
  /// It has a family for each mode that is used, in their order, and a reference rate of 1/s.
  Material material;
  std::vector<VpscTwinMode> twinModes = {};  ///< There is one for each family.
  std::optional<int> twinScheme = {};
  bool isRateSensitive = true;
  VpscHeating heating = {};

  /// It takes hpp's crystal components to VPSC's, which differ only where c is not normal to a and b.
  Matrix3<double> frame = identityMatrix<double>();

  /// In Voigt's notation, VPSC's components and the file's own unit.
  Vector<Vector<double, 6>, 6> stiffness{};
};

/// Whether its second line names a crystal symmetry, as such a file's does.
bool looksLikeVpscCrystal(const std::filesystem::path& path);

/// Throws InputError with the file and line.
VpscCrystal readVpscCrystal(const std::filesystem::path& path);

}  // namespace hpp::detail::inline io
