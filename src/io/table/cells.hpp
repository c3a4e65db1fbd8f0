// What one cell of a table says: a heading, a unit, or a number with its marks.
#pragma once

#include "io/text_file.hpp"

namespace hpp::detail::inline io {

struct Heading {
  std::string text;       ///< As written, or "column 3" in a table without a header.
  std::string name = {};  ///< The text less its unit. Empty in a table without a header.
  /// From the heading, a row of units or the cells: in lower case, without brackets or blanks, and "deg" or
  /// "rad" for angles. Anything in brackets counts, so a caller must refuse what it does not know.
  std::string unit = {};
};
using Headings = std::vector<Heading>;

/// Longer headings are prose, and match no name.
inline constexpr std::size_t longestHeading = 200;

/// Empty if blanks separate and the line reads as a sentence, whose words are not one for each column.
Headings parseHeadings(std::string_view line, char separator);

/// The places of the headings with that text or name. Letter case, blanks and punctuation count only where
/// they tell headings apart.
std::vector<std::size_t> placesNamed(const Headings& headings, std::string_view name);

/// The place from 0, if the user chose a column by its number from 1.
std::optional<std::size_t> numberedPlace(std::string_view choice);

/// The spelling of Heading::unit.
std::string plainUnit(std::string_view text);

/// Whether the text is known as a unit even without brackets.
bool isBareUnit(std::string_view text);

/// Whether a cell belongs in a row of units: a known unit, anything in brackets, or dashes.
bool isUnitCell(std::string_view cell);

/// The known unit after a cell's number, as in "2%" or "200 MPa"; or nothing.
std::string_view unitAfterNumber(std::string_view cell);

/// A number as a spreadsheet may show it.
struct Numeral {
  double value;           ///< With a doubtful mark taken as the decimal one.
  char decimalMark = 0;   ///< '.' or ',' where the cell shows or implies it, and otherwise 0.
  bool doubtful = false;  ///< As in 1,234 or 1.234, where the mark could also set off thousands.
  bool grouped = false;   ///< As in 1,234.5, where a point or comma surely sets off thousands.
};

/// Takes all that parseNumber() takes, and thousands set off by commas, points, blanks or apostrophes.
std::optional<Numeral> parseNumeral(std::string_view cell);

/// Whether the cell is a number, with or without a unit.
bool holdsNumber(std::string_view cell);

}  // namespace hpp::detail::inline io
