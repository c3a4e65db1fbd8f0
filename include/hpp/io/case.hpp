// Case files and material presets (docs/case-file.md).
#pragma once

#include "hpp/io/texture_file.hpp"
#include "hpp/taylor/integrator.hpp"

namespace hpp {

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

  TaylorOptions solver;
  std::filesystem::path databaseFile;  ///< Empty to use the cache.
  std::string databaseOrigin;
  std::optional<std::int64_t> terms;
  int databaseGrid = DatabaseSettings().grid;

  std::int64_t checkpointEvery = 0;
  std::optional<bool> writeTexture;  ///< Unset: only for textures of ordinary size.
};

/// Throws InputError with the file and line. Only [material] is required.
Case readCase(const std::filesystem::path& path);

std::vector<std::string> materialPresetNames();

/// Ignores letter case, spaces and hyphens in the name. Throws InputError if there is none.
Material materialPreset(std::string_view name);

}  // namespace hpp
