// Which column of an orientation table holds what, from the user's choice or the text above its rows.
#pragma once

#include <array>

#include "io/formats/readers.hpp"
#include "io/table/table.hpp"

namespace hpp::detail::inline io {

/// What the titles and comments above the rows say.
struct TablePreamble {
  bool isOdf = false;
  bool isPoleFigure = false;
  bool namesConvention = false;  ///< One that is not Bunge's.
  std::string crystalSymmetry = {};
  std::string sampleSymmetry = {};
  std::optional<HexAxis> hexAxis = {};
};

struct OrientationColumns {
  /// A Value is a density only where the table is known to be an ODF. A Size is a grain's area or volume.
  enum Role { Weight, Density, Value, Size, Diameter, Phase, PhaseName, Symmetry, Confidence, Other };

  Representation representation = Representation::Bunge;
  Places rotation = {};  ///< The columns of the representation's numbers, in its order.
  std::array<std::optional<std::size_t>, Other> of{};
  std::optional<AngleUnit> unit = {};  ///< As the file states it.
  bool named = true;                   ///< Whether the file or the user says what the numbers are.
  TablePreamble preamble = {};
  bool weightCouldBeDensity = false;  ///< The user chose it, and nothing says which it is.

  [[nodiscard]] bool holdsEulerAngles() const { return representation <= Representation::Roe; }
};

/// Finds the table's rows as well.
OrientationColumns findOrientationColumns(TextFile& file, Table& table, const TextureOptions& options);

inline constexpr const char* askForRepresentation =
    "representation in [texture], or --representation (rodrigues, bunge, kocks, roe, quaternion, axis-angle "
    "or matrix)";

}  // namespace hpp::detail::inline io
