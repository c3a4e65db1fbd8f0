// Analyses a texture and writes the tables, as `hpp analyse` does (docs/analysis.md).
#pragma once

#include <filesystem>

#include "hpp/crystal/material.hpp"
#include "hpp/texture/components.hpp"
#include "hpp/texture/harmonics.hpp"

namespace hpp {

/// Angles are in radians.
struct AnalysisOptions {
  std::filesystem::path output;
  std::vector<std::filesystem::path> inputs = {};  ///< The output may not replace these.
  std::string source = {};                         ///< What the summary calls the texture.

  int order = 32;                 ///< Of the coefficients and the texture index.
  double smoothing = 5 * degree;  ///< Of the ODF.
  double step = 5 * degree;       ///< Of the ODF's grid.
  bool orthotropic = false;       ///< Gives the ODF the symmetry of a rolled sheet.
  bool regular = false;           ///< The orientations are nodes of a grid, and so have no sampling error.

  std::vector<std::string> planes = {};           ///< Of the pole figures; empty for the usual three.
  std::vector<IdealOrientation> components = {};  ///< Empty for the lattice's standard ones.
  double tolerance = 15 * degree;
  Vector3<double> direction{1, 0, 0};     ///< Of tension, for Taylor and Schmid factors.
  std::optional<bool> writeFactors = {};  ///< For each grain. Unset: only for textures of ordinary size.
};

/// Returns the main findings, as lines of text. Bad input throws InputError before any file changes.
std::vector<std::string> writeAnalysis(const ExecutionContext& context, const Texture& texture,
                                       const Material& material, const AnalysisOptions& options);

struct RunTexture {
  Texture texture;
  Material material;  ///< Only its name, lattice, slip families and rate sensitivity are the run's.
};

/// The final texture in a run's result.h5. `phase` is a material's name or a number from 1, and may be empty
/// if there is one phase. Throws InputError.
RunTexture readRunTexture(const std::filesystem::path& archive, std::string_view phase = {});

/// A table with the columns l, m, n, real and imaginary. Coefficients that it leaves out are those of a
/// random texture. Throws InputError.
Harmonics readHarmonics(const std::filesystem::path& path);

/// Leaves out the coefficients that are zero.
void writeHarmonics(std::ostream& stream, const Harmonics& coefficients);

}  // namespace hpp
