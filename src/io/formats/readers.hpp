// One reader for each orientation format, and what they share.
#pragma once

#include "io/formats/scan.hpp"
#include "io/text_file.hpp"

namespace hpp::detail {

Scan readOrientationTable(TextFile& file, const TextureOptions& options, bool isNeper);
Scan readAng(TextFile& file, const TextureOptions& options);
Scan readCtf(TextFile& file, const TextureOptions& options);
Scan readVpsc(TextFile& file, const TextureOptions& options);
Scan readDream3d(const std::filesystem::path& path, const TextureOptions& options);
Scan readDamaskMaterials(const std::filesystem::path& path);

/// Whether one of the first lines is a VPSC count line. Leaves the file rewound.
bool looksLikeVpsc(TextFile& file);

/// Three angles from the present line, refused if they cannot be degrees or radians.
EulerAngles<double> readAngles(TextFile& file, std::string_view phi1, std::string_view tilt,
                               std::string_view phi2);

double readWeight(TextFile& file, std::string_view field);

/// From Bunge, Kocks or Roe angles, in radians.
EulerAngles<double> toBunge(Representation convention, const EulerAngles<double>& angles);

/// Whether all three are 4 pi, which is how EDAX marks a point that it could not index.
inline bool marksUnindexed(const EulerAngles<double>& angles) {
  return norm(angles - filled<double, 3>(4 * pi)) < 0.01;
}

inline bool withinOneTurn(const EulerAngles<double>& angles) {
  constexpr double turn = 2 * pi + 0.01;
  return std::abs(angles[0]) <= turn && std::abs(angles[1]) <= turn && std::abs(angles[2]) <= turn;
}

/// How far from 1 a length may be that should be 1, and was rounded to a few digits.
inline constexpr double unitTolerance = 0.01;

inline constexpr const char* askForUnit =
    "set angles = \"degrees\" or \"radians\" in [texture], or pass --angles";

/// Adds a warning if the header's count of points is not the file's.
void noteDeclaredPoints(Scan& scan, double declared);

}  // namespace hpp::detail
