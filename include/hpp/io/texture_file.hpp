// Orientation files: CSV, VPSC and EDAX .ang (docs/textures.md).
#pragma once

#include <filesystem>
#include <iosfwd>
#include <span>

#include "hpp/crystal/lattice.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

enum class AngleUnit { Degrees, Radians };

/// What a file may leave open.
struct TextureOptions {
  std::optional<AngleUnit> angles = {};      ///< For a table whose header does not say.
  std::string phase = {};                    ///< A map's phase, by name or number.
  std::optional<double> minConfidence = {};  ///< Keeps a map's points whose confidence index is above this.
  std::optional<std::int64_t> block = {};    ///< One of a VPSC file's textures, from 1.
};

struct TextureFile {
  Texture texture;
  std::string format;
  std::int64_t dropped = 0;             ///< Rows that are not in the texture.
  std::vector<std::string> notes = {};  ///< What was dropped or ignored, and why.
  std::string symmetry = {};  ///< "cubic", "hexagonal" or the file's own code; empty if it has none.

  /// One line with the format, the counts and the notes.
  [[nodiscard]] std::string describe() const;

  /// Throws InputError if the file names a symmetry that the lattice does not have.
  void requireLattice(Lattice lattice) const;
};

/// Throws InputError, with the file and line, on anything malformed or ambiguous.
TextureFile readTexture(const std::filesystem::path& path, const TextureOptions& options = {});

/// Replaces a .csv or .tex (VPSC) file atomically.
void writeTexture(const std::filesystem::path& path, const Texture& texture);

namespace detail {
inline constexpr const char* textureCsvHeader = "phi1,Phi,phi2,weight\n";

/// Rows of Bunge degrees and a weight.
void writeTextureRows(std::ostream& stream, std::span<const EulerAngles<double>> degrees,
                      std::span<const double> weights, char separator);
}  // namespace detail

}  // namespace hpp
