#include "io/calibration/number_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "hpp/core/error.hpp"
#include "io/text_file.hpp"

namespace hpp::detail {
namespace {

constexpr std::size_t longestHeading = 200;

/// The units that are known as such without brackets.
const std::string bareUnits =
    "%|percent|pct|mm/mm|m/m|in/in|microstrain|[kmg]?pa|ksi|psi|k?n/mm(?:\\^?2|²)|"
    "1?/(?:s|sec|min|h)|s\\^?-1|per[ _]?s|ms|s|secs?|seconds?|min|minutes?|h|hours?";

std::string plainUnit(std::string_view text) {
  std::string unit;
  for (const unsigned char character : text) {
    if (std::string_view(" ()[]").find(static_cast<char>(character)) == std::string_view::npos)
      unit += static_cast<char>(std::tolower(character));
  }
  return unit;
}

bool isBareUnit(std::string_view text) {
  static const std::regex pattern(bareUnits);
  return text.size() < longestHeading && std::regex_match(plainUnit(text), pattern);
}

bool opensBracket(std::string_view text) { return text.starts_with('(') || text.starts_with('['); }

struct Heading {
  std::string text, name, unit;
};

Heading parseHeading(std::string_view field) {
  static const std::regex bracketed(R"((.*?)[(\[]([^()\[\]]*)[)\]])");
  static const std::regex bare("(.*?)(?:[ _]in[ _]|[ _,/-]+|(?=%))(" + bareUnits + ")", std::regex::icase);
  Heading heading{std::string(field), std::string(field), {}};
  std::smatch parts;
  if (field.size() < longestHeading &&
      (std::regex_match(heading.text, parts, bracketed) || std::regex_match(heading.text, parts, bare))) {
    heading.name = parts[1];
    heading.unit = plainUnit(parts[2].str());
  }
  return heading;
}

std::vector<Heading> parseHeadings(std::string_view line, char separator) {
  std::vector<Heading> headings;
  for (const std::string_view field : split(line, separator)) {
    if (separator == blanks && !headings.empty() && headings.back().text.size() < longestHeading &&
        (opensBracket(field) || field == "%")) {
      headings.back() = parseHeading(fmt::format("{} {}", headings.back().text, field));
    } else {
      headings.push_back(parseHeading(field));
    }
  }
  return headings;
}

/// The headings that fit best: by name, or else by resemblance.
std::vector<std::size_t> fittingPlaces(const std::vector<Heading>& headings, const WantedColumn& column) {
  const auto isName = [&](const std::string& text) {
    const std::string word = simplified(text);
    return std::any_of(column.names.begin(), column.names.end(),
                       [&](const std::string& name) { return simplified(name) == word; });
  };
  std::vector<std::size_t> named;
  std::vector<std::size_t> resembling;
  for (std::size_t at = 0; at < headings.size(); ++at) {
    const Heading& heading = headings[at];
    if (heading.text.empty() || heading.text.size() >= longestHeading) continue;
    if (isName(heading.name) || isName(heading.text)) {
      named.push_back(at);
    } else if (column.resembles && column.resembles(heading.name)) {
      resembling.push_back(at);
    }
  }
  return named.empty() ? resembling : named;
}

struct Header {
  char separator = ',';
  std::vector<Heading> headings = {};
  std::vector<std::vector<std::size_t>> places = {};  ///< for each wanted column
  std::size_t found = 0;                              ///< headings that are wanted
  bool complete = false;
};

/// The present line as a header, under the separator that finds the most columns.
Header parseHeader(const TextFile& file, const std::vector<WantedColumn>& wanted) {
  const std::string_view line = isComment(file.line()) ? trimmed(file.line()).substr(1) : file.line();
  Header best;
  for (const char separator : separators) {
    Header header{separator, parseHeadings(line, separator)};
    std::vector<std::size_t> taken;
    header.complete = true;
    for (const WantedColumn& column : wanted) {
      const std::vector<std::size_t>& places =
          header.places.emplace_back(fittingPlaces(header.headings, column));
      const bool isNew = !places.empty() && std::find(taken.begin(), taken.end(), places[0]) == taken.end();
      if (isNew) taken.push_back(places[0]);
      if (column.required && !isNew) header.complete = false;
    }
    header.found = taken.size();
    if (header.found > best.found) best = std::move(header);
  }
  return best;
}

std::string withAdvice(const std::string& message, const WantedColumn& column) {
  return column.advice.empty() ? message : message + "; " + column.advice;
}

class Reader {
 public:
  Reader(const std::filesystem::path& path, const std::vector<WantedColumn>& wanted)
      : file_(path), wanted_(wanted) {}

  NumberTable read() {
    if (!startsWithoutHeader()) findFirstRow();
    do {
      if (!skipsLine()) readRow();
    } while (file_.next());
    if (!doubtful_.empty() && !marksAreDecimal_) {
      file_.fail(
          fmt::format("the comma in {} could mark decimals or thousands; use a point or no mark", doubtful_));
    }
    return std::move(table_);
  }

 private:
  bool startsWithoutHeader() {
    const auto hasPosition = [](const WantedColumn& column) { return column.position.has_value(); };
    const std::optional<char> separator = file_.next() ? numericSeparator(file_.line(), 2) : std::nullopt;
    if (!separator || !std::all_of(wanted_.begin(), wanted_.end(), hasPosition) ||
        split(file_.line(), *separator).size() != wanted_.size()) {
      file_.rewind();
      return false;
    }
    Header header{*separator};
    for (const WantedColumn& column : wanted_) {
      header.headings.push_back(parseHeading(fmt::format("column {}", header.headings.size() + 1)));
      header.places.push_back({column.position.value_or(0)});
    }
    adopt(std::move(header));
    return true;
  }

  /// A title can look like a header, so a fault above the first row counts only if no header follows it.
  void findFirstRow() {
    std::optional<InputError> fault;
    std::size_t mostFound = 0;
    bool underHeader = false;
    while (file_.nextInHeader()) {
      const bool allNumbers = numericSeparator(file_.line(), 1).has_value();
      Header header = allNumbers ? Header{} : parseHeader(file_, wanted_);
      try {
        if (header.complete || (!underHeader && header.found > mostFound)) {
          mostFound = std::max(mostFound, header.found);
          underHeader = false;
          adopt(std::move(header));
          fault.reset();
          underHeader = true;
        } else if (underHeader && !skipsLine() && !takeUnits()) {
          underHeader = false;
          checkFirstRow();
          return;
        }
      } catch (const InputError& error) {
        fault = error;
        underHeader = false;
      }
    }
    if (fault) throw InputError(*fault);
    if (underHeader) file_.failInHeader("it has a header but no rows");
    std::vector<std::string> names;
    for (const WantedColumn& column : wanted_) {
      if (column.required) names.push_back(column.names.at(0));
    }
    file_.failInHeader(
        withAdvice(fmt::format("no header names the columns {}", fmt::join(names, ", ")), wanted_.at(0)));
  }

  void adopt(Header header) {
    header_ = std::move(header);
    table_ = {std::vector<std::optional<NumberColumn>>(wanted_.size()), {}, {}};
    std::vector<bool> used(header_.headings.size());
    for (std::size_t column = 0; column < wanted_.size(); ++column) {
      const WantedColumn& wanted = wanted_[column];
      const std::vector<std::size_t>& places = header_.places[column];
      if (places.size() > 1) {
        file_.failHere(withAdvice(
            fmt::format("both {} and {} could be the column {}", excerpt(header_.headings[places[0]].text),
                        excerpt(header_.headings[places[1]].text), wanted.names.at(0)),
            wanted));
      }
      if (places.empty() || used[places[0]]) {
        if (wanted.required)
          file_.failHere(withAdvice("the header has no column " + wanted.names.at(0), wanted));
        continue;
      }
      used[places[0]] = true;
      table_.columns[column] = {header_.headings[places[0]].text, header_.headings[places[0]].unit, {}};
    }
    for (std::size_t at = 0; at < used.size(); ++at) {
      if (!used[at] && !header_.headings[at].text.empty())
        table_.ignored.push_back(header_.headings[at].text);
    }
  }

  /// Calls action(column, cell) for each column that was found.
  void forEachCell(const std::function<void(NumberColumn&, std::string_view)>& action) {
    const Fields fields = split(file_.line(), header_.separator);
    for (std::size_t column = 0; column < wanted_.size(); ++column) {
      if (!table_.columns[column]) continue;
      const std::size_t place = header_.places[column][0];
      action(*table_.columns[column], place < fields.size() ? fields[place] : "");
    }
  }

  bool skipsLine() {
    const Fields fields = split(file_.line(), header_.separator);
    // Neither a row of units that starts with % nor a row that starts with #N/A is a comment.
    const bool startsRow = fields.size() > 1 && fields.size() <= header_.headings.size() &&
                           (fields[0] == "%" ? isBareUnit(fields[1])
                                             : parseNumber(fields[1]).has_value() && fields[0].size() > 1);
    if (isComment(file_.line()) && !startsRow) return true;
    bool empty = true;
    forEachCell([&](NumberColumn&, std::string_view cell) { empty = empty && cell.empty(); });
    return empty;
  }

  void setUnit(NumberColumn& column, const std::string& unit) const {
    if (isBareUnit(column.unit) && column.unit != unit) {
      file_.failHere(fmt::format("{} is given in both {} and {}", excerpt(column.heading),
                                 excerpt(column.unit), excerpt(unit)));
    }
    column.unit = unit;
  }

  bool takeUnits() {
    bool hasUnit = false;
    bool hasData = false;
    forEachCell([&](NumberColumn&, std::string_view cell) {
      hasUnit = hasUnit || isBareUnit(cell) || opensBracket(cell) || cell == "-";
      hasData = hasData || (cell != "1" && parseNumber(cell));
    });
    if (!hasUnit || hasData) return false;
    checkWidth();
    forEachCell([&](NumberColumn& column, std::string_view cell) {
      if (const std::string unit = plainUnit(cell); !unit.empty() && unit != "-") setUnit(column, unit);
    });
    return true;
  }

  void checkWidth() const {
    const std::size_t width = header_.headings.size();
    const std::size_t count = split(file_.line(), header_.separator).size();
    // Where blanks separate, a missing field cannot be told from the ones after it.
    if (count > width || (header_.separator == blanks && count < width)) {
      file_.failHere(
          fmt::format("the row has {} fields, but the header has {}{}", count, width,
                      header_.separator == ',' ? "; with decimal commas, separate by semicolons" : ""));
    }
  }

  static std::string_view withoutPercent(std::string_view cell) {
    return cell.ends_with('%') ? trimmed(cell.substr(0, cell.size() - 1)) : cell;
  }

  void checkFirstRow() {
    checkWidth();
    forEachCell([&](NumberColumn& column, std::string_view cell) {
      if (!parseNumber(withoutPercent(cell))) file_.number(cell, excerpt(column.heading));
      if (cell.ends_with('%')) setUnit(column, "%");
    });
  }

  void readRow() {
    const bool first = table_.lines.empty();
    std::size_t index = 0;
    checkWidth();
    forEachCell([&](NumberColumn& column, std::string_view cell) {
      const std::string_view digits = withoutPercent(cell);
      if (!parseNumber(digits) && parseHeader(file_, wanted_).complete)
        file_.failHere("a second table starts here; save each in a file of its own");
      column.values.push_back(file_.number(digits, excerpt(column.heading)));
      if (first) percentCells_.push_back(cell.ends_with('%'));
      if (percentCells_[index++] != cell.ends_with('%'))
        file_.failHere(fmt::format("only some cells of {} have a % sign", excerpt(column.heading)));
      noteComma(digits);
    });
    table_.lines.push_back(file_.lineNumber());
  }

  void noteComma(std::string_view digits) {
    if (digits.starts_with('-')) digits.remove_prefix(1);
    const std::size_t comma = digits.find(',');
    if (comma == std::string_view::npos) return;
    if (comma >= 1 && comma <= 3 && digits[0] != '0' && digits.size() == comma + 4 &&
        digits.find_first_of("eE") == std::string_view::npos) {
      doubtful_ = digits;
    } else {
      marksAreDecimal_ = true;
    }
  }

  TextFile file_;
  const std::vector<WantedColumn>& wanted_;
  Header header_;
  NumberTable table_;
  std::vector<bool> percentCells_;
  std::string doubtful_;  ///< a number like 1,234
  bool marksAreDecimal_ = false;
};

}  // namespace

NumberTable readNumberTable(const std::filesystem::path& path, const std::vector<WantedColumn>& wanted) {
  return Reader(path, wanted).read();
}

}  // namespace hpp::detail
