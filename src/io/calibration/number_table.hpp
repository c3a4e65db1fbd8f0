// Named columns of numbers, from a CSV file as people and machines save it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace hpp::detail {

struct WantedColumn {
  /// Any of these heads it; messages use the first. Case, blanks, punctuation and a unit do not count.
  std::vector<std::string> names;
  bool required = true;
  /// Asked about each heading, less its unit, where none has one of the names.
  std::function<bool(const std::string&)> resembles = {};
  /// Ends the message when no column fits, or several do: the key or flag that settles it.
  std::string advice = {};
  /// Where all have one, a file may be just these columns, with no header. They are then headed "column N".
  std::optional<std::size_t> position = {};
};

struct NumberColumn {
  std::string heading;  ///< as written
  /// From the heading, a row of units or a % in the cells; lower case, without brackets or blanks. Empty if
  /// none is given. Anything in brackets counts, so the caller must refuse what it does not know.
  std::string unit;
  std::vector<double> values;  ///< finite, as written: the unit is not applied
};

struct NumberTable {
  std::vector<std::optional<NumberColumn>> columns;  ///< in the order asked for; every required one is there
  std::vector<std::int64_t> lines;                   ///< each row's line in the file; at least one
  std::vector<std::string> ignored;                  ///< the other headings, as written
};

/// Passes over titles, comments, blank rows and whatever the other columns hold. Throws InputError, with the
/// line, for a missing or repeated column, an empty cell, text in place of a number, or a second table.
NumberTable readNumberTable(const std::filesystem::path& path, const std::vector<WantedColumn>& wanted);

}  // namespace hpp::detail
