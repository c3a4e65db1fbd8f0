// Case files (docs/case-file.md).
#pragma once

#include "hpp/io/presets.hpp"
#include "hpp/io/texture_file.hpp"
#include "hpp/taylor/integrator.hpp"
#include "hpp/voxel/integrator.hpp"

namespace hpp {

/// The parts of a case that belong to model = "fft".
struct VoxelCase {
  std::filesystem::path gridFile;  ///< Empty for a Voronoi grid.
  std::string gridOrigin;
  Cell cells{};
  int grains = 0;
  std::uint64_t seed = 1;
  double porosity = 0;
  std::optional<Vector3<double>> size;
  std::optional<std::int32_t> pore;
  VoxelOptions options;  ///< Without the database.
};

/// A case file's contents, checked, with its paths resolved. The files that it names are not yet read.
struct Case {
  std::filesystem::path path;
  std::string text;

  Material material;

  std::filesystem::path textureFile;  ///< Empty for a random texture.
  TextureOptions textureOptions;
  std::int64_t randomGrains = 0;  ///< With no file either, the case has no [texture].
  std::uint64_t seed = 1;
  std::string textureOrigin;  ///< The file and line of that choice, for messages.

  std::vector<Load> loads;

  bool elastic = false;
  TaylorOptions solver;
  std::optional<VoxelCase> voxel;
  std::filesystem::path databaseFile;  ///< Empty to use the cache.
  std::string databaseOrigin;
  std::optional<std::int64_t> terms;
  int databaseGrid = DatabaseSettings().grid;

  std::int64_t checkpointEvery = 0;
  std::optional<bool> writeTexture;  ///< Unset: only for textures of ordinary size.
};

/// Throws InputError with the file and line. Only [material] is required.
Case readCase(const std::filesystem::path& path);

}  // namespace hpp
