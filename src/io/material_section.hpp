// The [material] table of a case file.
#pragma once

#include <filesystem>

#include "hpp/crystal/material.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline io {

/// What the constants must suit. Embedded crystals are rigid ones in a self-consistent medium.
enum class CrystalKind { Rigid, Embedded, Elastic };

/// Throws MaterialError.
void validateAs(CrystalKind kind, const Material& material);

struct MaterialTable {
  std::vector<Material> materials;  ///< One, unless DAMASK's material.yaml gives more.
  std::filesystem::path file = {};
  bool hasOrientations = false;  ///< Of the file.
  std::string note = {};
};

/// Reads the parent's [material]. A file that it names is relative to `folder`. `phaseName`, if not empty,
/// picks one phase of a material.yaml. That file's thermal terms are read only for a case `withTemperature`.
MaterialTable readMaterialTable(const TomlSection& parent, const std::filesystem::path& folder,
                                CrystalKind kind, const std::string& phaseName, bool withTemperature = false);

}  // namespace hpp::detail::inline io
