// The grid on which a map's points lie, found from their coordinates because headers can be stale.
#pragma once

#include "io/formats/scan.hpp"

namespace hpp::detail::inline io {

struct Raster {
  /// In the map's unit of length. A cell holds its point's row, or -1 if it has none.
  VoxelGrid grid;

  /// Alternate lines are shifted by half a step. Each point then takes a nearest cell of its line.
  bool hexagonal = false;

  /// What differs from the header.
  std::vector<std::string> warnings = {};
};

/// Nothing if the points are scattered, or if two share a place.
std::optional<Raster> fitRaster(const Scan& scan);

}  // namespace hpp::detail::inline io
