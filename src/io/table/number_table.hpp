// Whole columns of numbers from a table, for curves, load histories and harmonics.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "io/table/cells.hpp"

namespace hpp::detail::inline io {

struct WantedColumn {
  /// Any of these heads it; messages use the first. Case, blanks, punctuation and a unit do not count.
  std::vector<std::string> names;
  bool required = true;
  /// Asked about each heading, less its unit, where none has one of the names.
  std::function<bool(const std::string&)> resembles = {};
  /// A heading that passes this is taken before any that merely has one of the names.
  std::function<bool(const Heading&)> preferred = {};
  /// Ends the message when no column fits, or several do: the key or flag that settles it.
  std::string advice = {};
  /// Where all required columns have one, a file may be just those, with no header.
  std::optional<std::size_t> position = {};
  /// The user's choice, a heading or a number from 1. It overrules all of the above, and makes it required.
  std::string chosen = {};
  /// An optional column that several headings fit, or that holds anything but numbers, is left out and not
  /// refused.
  bool dispensable = false;
};

struct NumberColumn {
  std::string heading;         ///< As written, or "column 3" in a table without a header.
  std::string unit;            ///< As in Heading.
  std::vector<double> values;  ///< Finite, and as written: the unit is not applied.
  std::size_t place = 0;       ///< From 0.
};

struct NumberTable {
  std::vector<std::optional<NumberColumn>> columns;  ///< In the order asked for; every required one is there.
  std::vector<std::int64_t> lines;                   ///< Each row's line in the file; at least one.
  std::vector<std::string> ignored;                  ///< The other headings, as written.
  Headings headings = {};                            ///< Of all the file's columns, with their units.
  std::vector<std::string> linesAbove = {};          ///< The titles and comments above the rows.
  char separator = ',';                              ///< For split(), which cuts linesAbove into cells.
};

/// The columns that readNumberTable() would give, with no rows.
NumberTable readNumberHeader(TextFile& file, std::vector<WantedColumn> wanted);

/// Passes over titles, comments, blank rows and whatever the other columns hold. Throws InputError, with the
/// line, for a missing or repeated column, an empty cell, text in place of a number, or a second table.
NumberTable readNumberTable(TextFile& file, const std::vector<WantedColumn>& asked);
NumberTable readNumberTable(const std::filesystem::path& path, const std::vector<WantedColumn>& asked);

}  // namespace hpp::detail::inline io
