// The rows of a table, and the numbers in their cells.
#include "io/table/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hpp::detail::inline io {
namespace {

bool isAmong(std::string_view cell, std::string_view words) {
  return !cell.empty() && std::isalpha(static_cast<unsigned char>(cell[0])) != 0 &&
         words.find(" " + simplified(cell) + " ") != std::string_view::npos;
}

bool namesTotal(std::string_view cell) { return isAmong(cell, " total totals subtotal grandtotal sum "); }

bool namesStatistic(std::string_view cell) {
  return isAmong(cell, " mean average avg median min minimum max maximum stdev stddev standarddeviation ");
}

}  // namespace

void Table::useColumns(Places numbers, Places small) {
  numbers_ = std::move(numbers);
  small_ = std::move(small);
}

bool Table::holdsNumbers(const Fields& cells) const {
  return std::ranges::all_of(
      numbers_, [&](std::size_t column) { return column < cells.size() && holdsNumber(cells[column]); });
}

/// A row that starts with a spreadsheet's error, such as #N/A or #DIV/0!, is no comment.
bool Table::startsWithError(const Fields& cells) {
  if (cells.size() < 2 || cells[0].size() < 2) return false;
  const auto isProse = [](unsigned char character) {
    return std::islower(character) != 0 || character == ' ';
  };
  return cells[0][0] == '#' && std::ranges::none_of(cells[0], isProse) &&
         (cells[0][1] == '#' || std::isupper(static_cast<unsigned char>(cells[0][1])) != 0) &&
         (cells[1].starts_with('#') || holdsNumber(cells[1]));
}

bool Table::isCommentRow() const {
  if (!isComment(file_.line())) return false;
  const Fields cells = split(file_.line(), separator_);
  return cells.size() > headings_.size() || !startsWithError(cells);
}

void Table::joinQuotedLines() {
  if (!endsInQuotes(file_.line(), separator_)) return;
  // Two stray quotes, such as ditto marks, would swallow the rows between them.
  const bool whole = holdsNumbers(split(file_.line(), separator_));
  for (bool open = true; open;) {
    const std::optional<std::string_view> more = file_.extend();
    if (!more || (whole && holdsNumbers(split(*more, separator_))))
      file_.failHere("a quote opens in this row and does not close before the next; close or remove it");
    // The added line starts within quotes, so it alone shows whether they close.
    open = endsInQuotes('"' + std::string(more.value_or("")), separator_);
  }
}

void Table::splitRow() {
  split(file_.line(), separator_, cells_);
  if (separator_ != '\t') return;
  // Tabs may only line columns up, with blanks among them. That shows in a row that fits in no other way.
  const bool hasBlank = file_.line().find(' ') != std::string_view::npos;
  if (cells_.size() == headings_.size() ? !hasBlank || holdsNumbers(cells_)
                                        : cells_.size() < headings_.size() && !hasBlank)
    return;
  Fields words = split(file_.line(), blanks);
  const bool hasGap = std::ranges::find(cells_, "") != cells_.end();
  if (words.size() == headings_.size() && holdsNumbers(words) &&
      (!hasGap || std::ranges::all_of(words, holdsNumber)))
    cells_ = std::move(words);
}

bool Table::holdsNoData() const {
  return std::ranges::all_of(numbers_, [&](std::size_t column) { return cell(column).empty(); }) &&
         std::ranges::none_of(cells_, holdsNumber);
}

bool Table::holdsTotals() const {
  const auto label = std::ranges::find_if(cells_, [](std::string_view text) { return !text.empty(); });
  if (label == cells_.end()) return false;
  const auto column = static_cast<std::size_t>(label - cells_.begin());
  const std::string_view first = column < firstRow_.size() ? firstRow_[column] : "";
  if (*label == first || !(namesTotal(*label) || namesStatistic(*label))) return false;
  if (namesTotal(*label) || first.empty() || holdsNumber(first)) return true;
  file_.failHere(fmt::format("the row {} could be data or a summary of the others; rename or delete it",
                             excerpt(*label)));
}

void Table::checkWidth() const {
  std::size_t count = cells_.size();
  std::size_t width = headings_.size();
  if (count == width) return;
  if (!hasHeader()) {
    // Remarks may follow the numbers of any row.
    const auto lessRemarks = [](const Fields& cells) {
      return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), holdsNumber);
    };
    count = lessRemarks(cells_);
    width = lessRemarks(firstRow_);
  }
  // Where blanks separate, a missing field cannot be told from the ones after it.
  if (count == width || (count < width && separator_ != blanks)) return;
  file_.failHere(fmt::format(
      "the row has {} fields, not {} as the {} has{}", count, width, hasHeader() ? "header" : "first row",
      separator_ == ',' ? "; put numbers with commas in quotes, or separate by semicolons" : ""));
}

bool Table::nextUnchecked() {
  while (file_.next()) {
    if (isCommentRow()) continue;
    joinQuotedLines();
    splitRow();
    if (!holdsNoData() && !holdsTotals()) return true;
  }
  return false;
}

bool Table::next() {
  if (!nextUnchecked()) return false;
  checkWidth();
  return true;
}

/// The first number in the used columns of any row that passes the test. The present row stays.
std::optional<Numeral> Table::findNumeral(const std::function<bool(const Numeral&, std::size_t)>& test) {
  const TextFile::Place present = file_.place();
  const Fields row = cells_;
  std::optional<Numeral> found;
  for (file_.moveTo(beforeRows_); !found && nextUnchecked();) {
    for (const std::size_t column : numbers_) {
      const std::string_view text = cell(column);
      const auto numeral = parseNumeral(trimmed(text.substr(0, text.size() - unitAfterNumber(text).size())));
      if (!found && numeral && test(*numeral, column)) found = numeral;
    }
  }
  file_.moveTo(present);
  cells_ = row;
  return found;
}

/// The value of a number whose mark is not yet known to be the table's decimal one.
double Table::settle(const Numeral& numeral, std::string_view cell, std::string_view what) {
  if (!decimalMark_) {
    const std::optional<Numeral> proof = findNumeral([&](const Numeral& other, std::size_t column) {
      return other.decimalMark != 0 && (!other.doubtful || std::ranges::count(small_, column) > 0);
    });
    decimalMark_ = proof ? proof->decimalMark : '\0';
  }
  if (numeral.decimalMark == decimalMark_ || (decimalMark_ == '\0' && numeral.decimalMark == '.'))
    return numeral.value;
  if (decimalMark_ == '\0') {
    file_.failHere(
        fmt::format("the comma in {} could mark decimals or thousands; use a point or no mark", cell));
  }
  if (numeral.doubtful && !groupsThousands_) {
    groupsThousands_ = (separator_ == ',' && decimalMark_ == '.') ||
                       findNumeral([](const Numeral& other, std::size_t) { return other.grouped; });
  }
  if (numeral.doubtful && groupsThousands_ == true) return std::round(1000 * numeral.value);
  file_.failHere(fmt::format("{} is {}, but other numbers have '{}' as the decimal mark; use one mark", what,
                             excerpt(cell), decimalMark_.value_or('.')));
}

std::string_view Table::withoutUnit(std::size_t column, std::string_view what) const {
  const std::string_view text = cell(column);
  const std::string_view unit = column < cellUnits_.size() ? cellUnits_[column] : "";
  if (unit.empty()) return text;
  if (!text.ends_with(unit)) refuseCell(text, what);
  return trimmed(text.substr(0, text.size() - unit.size()));
}

void Table::refuseCell(std::string_view cell, std::string_view what) const {
  if (cell.empty()) file_.failHere(fmt::format("{} is missing", what));
  if (test_ && test_(parseHeadings(file_.line(), separator_)).complete)
    file_.failHere("a second table starts here; save each in a file of its own");
  if (const std::optional<Numeral> numeral = parseNumeral(cell);
      numeral ? std::isfinite(numeral->value) : holdsNumber(cell))
    file_.failHere(
        fmt::format("{} is {}, but only some cells of its column have that unit", what, excerpt(cell)));
  file_.failHere(fmt::format("{} is {}, not a finite number", what, excerpt(cell)));
}

double Table::number(std::size_t column, std::string_view what) {
  const std::string_view text = withoutUnit(column, what);
  const std::optional<Numeral> numeral = parseNumeral(text);
  if (!numeral || !std::isfinite(numeral->value)) refuseCell(cell(column), what);
  if (numeral->decimalMark == 0 || numeral->decimalMark == decimalMark_) return numeral->value;
  return settle(*numeral, text, what);
}

}  // namespace hpp::detail::inline io
