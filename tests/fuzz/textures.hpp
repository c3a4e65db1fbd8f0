// Reads an orientation file in each of the three ways, and checks what comes back.
#pragma once

#include <algorithm>
#include <cmath>

#include "fuzz/targets.hpp"
#include "hpp/core/error.hpp"
#include "hpp/io/grain_map.hpp"

namespace hpp::fuzz {

inline void checkTexture(const Texture& texture) {
  double total = 0;
  for (std::int64_t id = 0; id < texture.size(); ++id) {
    expect(std::abs(norm(texture.orientation(id)) - 1) < 1e-9, "a unit quaternion");
    total += texture.weight(id);
  }
  expect(std::abs(total - 1) < 1e-6, "weights that sum to 1");
}

inline void checkGeometry(const VoxelGrid& grid) {
  expect(std::ssize(grid.material) == grid.geometry.cellCount(), "a value for each cell");
  for (int axis = 0; axis < 3; ++axis) {
    expect(std::isfinite(grid.geometry.origin[axis]) && std::isfinite(grid.geometry.spacing[axis]),
           "a finite origin and spacing");
  }
}

inline void readOrientations(const std::filesystem::path& path, TextureOptions options) {
  describeTextureFile(path, options);
  try {
    checkTexture(readTexture(path, options).texture);
  } catch (const InputError&) {  // For one, it needs a choice of phase, which a map does not.
  }
  if (!options.frame) options.frame = FrameCorrection::None;
  const GrainMap map = readGrainMap(path, options);
  checkTexture(map.texture);
  const auto allBelow = [](const std::vector<std::int32_t>& ids, std::int64_t count) {
    return std::ranges::all_of(ids, [&](std::int32_t id) { return id >= 0 && id < count; });
  };
  expect(std::ssize(map.phaseOf) == map.texture.size() && allBelow(map.phaseOf, std::ssize(map.phases)),
         "a phase for each grain");
  if (!map.grid) return;
  checkGeometry(*map.grid);
  expect(allBelow(map.grid->material, map.texture.size()), "a grain in each cell");
}

}  // namespace hpp::fuzz
