// One reader for each orientation format.
#pragma once

#include "hpp/io/texture_file.hpp"
#include "io/text_file.hpp"

namespace hpp::detail {

TextureFile readOrientationTable(TextFile& file, const TextureOptions& options);
TextureFile readAng(TextFile& file, const TextureOptions& options);
TextureFile readVpsc(TextFile& file, const TextureOptions& options);

/// Whether one of the first lines is a VPSC count line. Leaves the file rewound.
bool looksLikeVpsc(TextFile& file);

/// Three angles from the present line, refused if they cannot be degrees or radians.
EulerAngles<double> readAngles(TextFile& file, std::string_view phi1, std::string_view tilt,
                               std::string_view phi2);

/// Whether all three are 4 pi, which is how EDAX marks a point that it could not index.
inline bool marksUnindexed(const EulerAngles<double>& angles) {
  return norm(angles - filled<double, 3>(4 * pi)) < 0.01;
}

double readWeight(TextFile& file, std::string_view field);

/// `unit` is the angles' unit in radians.
Texture makeTexture(const TextFile& file, const std::vector<EulerAngles<double>>& angles, double unit,
                    std::vector<double> weights = {});

}  // namespace hpp::detail
