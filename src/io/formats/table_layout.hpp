// Which column of an orientation table holds what, from the text above its rows.
#pragma once

#include <array>

#include "io/formats/readers.hpp"

namespace hpp::detail {

struct TableLayout {
  /// A Value is a density only where the table is known to be an ODF.
  enum Role { Weight, Density, Value, Phase, PhaseName, Symmetry, Confidence, Other };

  char separator = ',';
  std::size_t width = 0;
  Representation representation = Representation::Bunge;
  std::vector<std::size_t> rotation = {};  ///< The columns of the representation's numbers, in its order.
  std::array<std::optional<std::size_t>, Other> columns{};
  std::optional<AngleUnit> unit = {};
  std::vector<std::string> ignored = {};
  std::string valueName = {};
  bool named = true;  ///< Whether a header names the columns.

  [[nodiscard]] bool holdsEulerAngles() const { return representation <= Representation::Roe; }
};

/// What the titles and comments above the rows say.
struct TablePreamble {
  bool isOdf = false;
  bool isMtex = false;
  bool namesConvention = false;  ///< One that is not Bunge's.
  std::string crystalSymmetry = {};
  std::string sampleSymmetry = {};
  std::optional<HexAxis> hexAxis = {};
};

/// Leaves the file on the first row of numbers. The last header above that row counts.
TableLayout findLayout(TextFile& file, const TextureOptions& options, TablePreamble& preamble);

inline constexpr const char* askForRepresentation =
    "representation in [texture], or --representation (rodrigues, bunge, kocks, roe, quaternion, axis-angle "
    "or matrix)";

}  // namespace hpp::detail
