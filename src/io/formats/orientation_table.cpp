// Tables of Bunge angles: CSV with any usual separator, and columns set off by blanks.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <regex>
#include <utility>

#include "io/formats/texture_readers.hpp"

namespace hpp::detail {
namespace {

enum Role { Phi1, Tilt, Phi2, Weight, PhaseName, Confidence, Other };

struct Layout {
  char separator = ',';
  std::size_t width = 3;
  std::array<std::optional<std::size_t>, Other> columns{};
  std::optional<AngleUnit> unit = {};
  std::vector<std::string> ignored = {};
};

std::optional<AngleUnit> parseUnit(const std::string& word) {
  if (word == "rad" || word == "radian" || word == "radians") return AngleUnit::Radians;
  if (word == "deg" || word == "degree" || word == "degrees" || word == "°") return AngleUnit::Degrees;
  return {};
}

/// What a column's name says that it holds, and in which unit.
std::pair<Role, std::optional<AngleUnit>> parseName(std::string_view field) {
  static const std::regex angle(
      "(?:(phi|φ|ϕ|Φ)([12]?)|euler(?:angles?)?([123]))(?:in)?(deg(?:rees?)?|rad(?:ians?)?|°)?");
  static const std::regex weight("weights?|weightfraction|wt|wgt|w|vf|(?:vol|volume|area)?frac(?:tion)?s?");
  const std::string word = simplified(field);
  std::smatch parts;
  if (word.size() > 32) return {Other, {}};
  if (word == "phase" || word == "phaseid" || word == "phaseindex") return {PhaseName, {}};
  if (word == "ci" || word == "confidenceindex") return {Confidence, {}};
  if (std::regex_match(word, weight)) return {Weight, {}};
  if (!std::regex_match(word, parts, angle)) return {Other, {}};
  const Role role = parts[1].matched ? (parts[2] == "1"   ? Phi1
                                        : parts[2] == "2" ? Phi2
                                                          : Tilt)
                                     : static_cast<Role>(parts[3].str()[0] - '1');
  return {role, parseUnit(parts[4])};
}

void noteUnit(const TextFile& file, Layout& layout, std::optional<AngleUnit> unit) {
  if (!unit) return;
  if (layout.unit && layout.unit != unit) file.failHere("the angles are given as both degrees and radians");
  layout.unit = unit;
}

/// The layout, if the present line names the three angles.
std::optional<Layout> parseHeader(const TextFile& file) {
  const std::string_view line = isComment(file.line()) ? trimmed(file.line()).substr(1) : file.line();
  for (const char separator : separators) {
    Fields fields = split(line, separator);
    Layout layout{separator, fields.size()};
    std::optional<std::string_view> repeated;
    std::vector<std::optional<AngleUnit>> units;
    for (std::size_t at = 0; at < fields.size(); ++at) {
      const auto [role, unit] = parseName(fields[at]);
      units.push_back(unit);
      if (role == Other) {
        if (!fields[at].empty()) layout.ignored.push_back(excerpt(fields[at]));
      } else if (std::exchange(layout.columns[role], at)) {
        repeated = fields[at];
      }
    }
    if (!layout.columns[Phi1] || !layout.columns[Tilt] || !layout.columns[Phi2]) continue;
    if (repeated) file.failHere(fmt::format("the column {} repeats an earlier one", excerpt(*repeated)));
    for (const std::optional<AngleUnit> unit : units) noteUnit(file, layout, unit);
    return layout;
  }
  return {};
}

/// Leaves the file on the first row of numbers. The last header above that row counts.
Layout findLayout(TextFile& file) {
  std::optional<Layout> layout;
  bool headerIsComment = false;
  bool sawText = false;
  static const std::regex otherConvention("\\b(kocks|roe|rodrigues|matthies|canova)\\b", std::regex::icase);
  while (file.next()) {
    if (std::regex_search(file.line().begin(), file.line().end(), otherConvention)) sawText = true;
    if (simplified(file.line()).starts_with("mtexodf"))
      file.failHere("this is an ODF table, which hpp does not read");
    if (std::optional<Layout> header = parseHeader(file)) {
      layout = std::move(header);
      headerIsComment = isComment(file.line());
    } else if (layout ? isComment(file.line(), layout->separator, layout->width) : isComment(file.line())) {
      continue;
    } else if (layout) {
      const Fields fields = split(file.line(), layout->separator);
      const std::size_t first = *layout->columns[Phi1];
      if (first >= fields.size() || !parseUnit(simplified(fields[first]))) {
        if (headerIsComment && layout->separator == '\t') layout->separator = blanks;
        return *layout;
      }
      for (const Role role : {Phi1, Tilt, Phi2}) {
        if (*layout->columns[role] < fields.size())
          noteUnit(file, *layout, parseUnit(simplified(fields[*layout->columns[role]])));
      }
    } else if (const std::optional<char> separator = numericSeparator(file.line(), 3)) {
      if (sawText || split(file.line(), *separator).size() != 3) {
        file.failHere(
            "no header above these numbers names the columns phi1, Phi and phi2 (and weight, if any)");
      }
      return {*separator, 3, {0, 1, 2}};
    } else {
      sawText = true;
    }
  }
  file.fail(layout ? "it has a header but no rows" : "no header names the columns phi1, Phi and phi2");
}

/// Where most rows are small and not whole numbers, radians or Rodrigues vectors are far likelier than
/// degrees.
bool couldBeRadians(const std::vector<EulerAngles<double>>& angles) {
  std::size_t small = 0;
  bool fractional = false;
  for (const EulerAngles<double>& row : angles) {
    if (std::max({std::abs(row[0]), std::abs(row[1]), std::abs(row[2])}) > 2 * pi + 0.01) continue;
    ++small;
    for (const double angle : row.values) fractional = fractional || angle != std::round(angle);
  }
  return fractional && 2 * small > angles.size();
}

struct Rows {
  std::vector<EulerAngles<double>> angles;
  std::vector<double> weights;
};

/// The rows of the phase wanted, or of the only one. Beside any other phase, phase 0 is unindexed.
Rows& choosePhase(const TextFile& file, std::map<std::string, Rows>& phases, const std::string& wanted,
                  std::int64_t& unindexed) {
  if (const auto zero = phases.find("0"); zero != phases.end() && phases.size() > 1 && wanted != "0") {
    const auto isBlank = [](const EulerAngles<double>& row) { return row == EulerAngles<double>{}; };
    // A table that counts its phases from 0 has real angles there, and must be asked about.
    if (std::all_of(zero->second.angles.begin(), zero->second.angles.end(), isBlank)) {
      unindexed += std::ssize(zero->second.angles);
      phases.erase(zero);
    }
  }
  if (phases.empty()) file.fail("it has no indexed points");
  if (wanted.empty() && phases.size() == 1) return phases.begin()->second;
  std::vector<std::string> choices;
  for (auto& [name, rows] : phases) {
    if (!wanted.empty() && simplified(name) == simplified(wanted)) return rows;
    if (choices.size() < 20)
      choices.push_back(fmt::format("{} ({} points)", excerpt(name), rows.angles.size()));
  }
  file.fail(fmt::format("choose one of its phases with phase in [texture], or --phase: {}",
                        fmt::join(choices, ", ")));
}

/// Like 1,234: a decimal comma, or a thousands separator.
bool couldBeThousands(std::string_view field) {
  return field.size() >= 5 && field.size() <= 7 && field[0] != '0' && field[field.size() - 4] == ',';
}

}  // namespace

TextureFile readOrientationTable(TextFile& file, const TextureOptions& options) {
  Layout layout = findLayout(file);
  noteUnit(file, layout, options.angles);
  std::map<std::string, Rows> phases;
  std::int64_t total = 0;
  std::int64_t unindexed = 0;
  bool commasAreDecimal = false;
  std::string doubtfulWeight;
  do {
    if (isComment(file.line(), layout.separator, layout.width)) continue;
    Fields fields = split(file.line(), layout.separator);
    // Where blanks separate, a missing field cannot be told from the ones after it.
    if (fields.size() > layout.width || (layout.separator == blanks && fields.size() < layout.width)) {
      file.failHere(fmt::format("the row has {} fields, not {}", fields.size(), layout.width));
    }
    fields.resize(layout.width);
    const auto field = [&](Role role) { return layout.columns[role] ? fields[*layout.columns[role]] : ""; };
    const EulerAngles<double> row = readAngles(file, field(Phi1), field(Tilt), field(Phi2));
    ++total;
    if (marksUnindexed(row) || parseNumber(field(Confidence)).value_or(0) < 0) {
      ++unindexed;
      continue;
    }
    Rows& rows = phases[std::string(field(PhaseName))];
    rows.angles.push_back(row);
    if (layout.columns[Weight]) rows.weights.push_back(readWeight(file, field(Weight)));
    for (const Role role : {Phi1, Tilt, Phi2, Weight}) {
      if (field(role).find(',') == std::string_view::npos) continue;
      if (role == Weight && couldBeThousands(field(role))) {
        doubtfulWeight = field(role);
      } else {
        commasAreDecimal = true;
      }
    }
  } while (file.next());

  auto& [angles, weights] = choosePhase(file, phases, options.phase, unindexed);
  if (!doubtfulWeight.empty() && !commasAreDecimal) {
    file.fail(
        fmt::format("the comma in the weight {} could mark decimals or thousands; use a point or no mark",
                    doubtfulWeight));
  }
  if (!layout.unit && couldBeRadians(angles)) {
    file.fail(
        "most angles are below 2 pi, so they could be radians; set angles = \"degrees\" or \"radians\" in "
        "[texture], or pass --angles");
  }
  const bool radians = layout.unit == AngleUnit::Radians;
  const auto beyondTwoTurns = [](const EulerAngles<double>& row) {
    return std::max({std::abs(row[0]), std::abs(row[1]), std::abs(row[2])}) > 4 * pi - 0.01;
  };
  if (radians && std::any_of(angles.begin(), angles.end(), beyondTwoTurns)) {
    file.fail("the angles are said to be radians, but some reach 4 pi");
  }
  TextureFile result{makeTexture(file, angles, radians ? 1 : degree, std::move(weights)),
                     radians ? "table of Bunge radians" : "table of Bunge degrees",
                     total - std::ssize(angles)};
  if (unindexed > 0) result.notes.push_back(fmt::format("dropped {} unindexed points", unindexed));
  if (result.dropped > unindexed)
    result.notes.push_back(fmt::format("dropped {} points of other phases", result.dropped - unindexed));
  if (!layout.ignored.empty())
    result.notes.push_back(fmt::format("ignored columns {}", fmt::join(layout.ignored, ", ")));
  return result;
}

}  // namespace hpp::detail
