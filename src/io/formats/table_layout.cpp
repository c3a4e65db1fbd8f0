#include "io/formats/table_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <utility>

namespace hpp::detail {
namespace {

using Role = TableLayout::Role;
using Words = std::vector<std::string>;

constexpr std::size_t longestName = 32;

std::size_t numberCount(Representation representation) {
  return representation == Representation::Matrix ? 9 : representation >= Representation::Quaternion ? 4 : 3;
}

std::optional<AngleUnit> parseUnit(const std::string& word) {
  if (word == "rad" || word == "radian" || word == "radians") return AngleUnit::Radians;
  if (word == "deg" || word == "degree" || word == "degrees" || word == "°") return AngleUnit::Degrees;
  return {};
}

void noteUnit(const TextFile& file, TableLayout& layout, std::optional<AngleUnit> unit) {
  if (!unit) return;
  if (layout.unit && layout.unit != unit) file.failHere("the angles are given as both degrees and radians");
  layout.unit = unit;
}

/// One spelling for each angle's name, without its unit.
std::pair<std::string, std::optional<AngleUnit>> parseName(std::string_view field) {
  static const std::regex angle(
      "(?:(phi|φ|ϕ|Φ)([12]?)|euler(?:angles?)?([123]))(?:in)?(deg(?:rees?)?|rad(?:ians?)?|°)?");
  const std::string word = simplified(field);
  std::smatch parts;
  if (word.size() > longestName || !std::regex_match(word, parts, angle)) return {word, {}};
  return {parts[1].matched ? "phi" + parts[2].str() : "euler" + parts[3].str(), parseUnit(parts[4])};
}

Role roleOf(const std::string& word) {
  static const std::pair<Role, std::regex> roles[] = {
      {Role::Weight, std::regex("weights?|weightfraction|wt|wgt|w|vf|(?:vol|volume|area)?frac(?:tion)?s?")},
      {Role::Density, std::regex("(?:odf(?:values?)?|density|fg)(?:mrd|mud)?|mrd|mud")},
      {Role::Value, std::regex("(?:values?|intensity)(?:mrd|mud)?")},
      {Role::Phase, std::regex("phases?|phase(?:id|index|number|no)")},
      {Role::PhaseName, std::regex("phasename")},
      {Role::Symmetry, std::regex("symmetry")},
      {Role::Confidence, std::regex("ci|confidenceindex")}};
  for (const auto& [role, names] : roles) {
    if (word.size() <= longestName && std::regex_match(word, names)) return role;
  }
  return Role::Other;
}

/// Sets the layout's representation and its columns, if the words hold all the names of one.
bool findRotation(const Words& words, TableLayout& layout) {
  using enum Representation;
  static const std::pair<Representation, Words> namings[] = {
      {Bunge, {"phi1", "phi", "phi2"}},
      {Bunge, {"euler1", "euler2", "euler3"}},
      {Quaternion, {"q0", "q1", "q2", "q3"}},
      {Quaternion, {"qw", "qx", "qy", "qz"}},
      {Quaternion, {"a", "b", "c", "d"}},
      {Quaternion, {"w", "x", "y", "z"}},
      {Rodrigues, {"rodrigues1", "rodrigues2", "rodrigues3"}},
      {Matrix, {"g11", "g12", "g13", "g21", "g22", "g23", "g31", "g32", "g33"}}};
  for (const auto& [representation, names] : namings) {
    layout.representation = representation;
    layout.rotation.clear();
    for (const std::string& name : names) {
      const auto found = std::find(words.begin(), words.end(), name);
      if (found != words.end()) layout.rotation.push_back(found - words.begin());
    }
    if (layout.rotation.size() == names.size()) return true;
  }
  return false;
}

std::optional<TableLayout> parseHeader(const TextFile& file, std::string_view line, char separator) {
  const Fields fields = split(line, separator);
  TableLayout layout{separator, fields.size()};
  Words words;
  std::vector<std::optional<AngleUnit>> units;
  for (const std::string_view field : fields)
    std::tie(words.emplace_back(), units.emplace_back()) = parseName(field);
  if (!findRotation(words, layout)) return {};
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const auto same = std::find_if(layout.rotation.begin(), layout.rotation.end(),
                                   [&](std::size_t column) { return words[column] == words[at]; });
    const Role role = roleOf(words[at]);
    bool repeats = false;
    if (same != layout.rotation.end()) {
      repeats = *same != at;
      noteUnit(file, layout, units[at]);
    } else if (role != Role::Other) {
      repeats = std::exchange(layout.columns[role], at).has_value();
      if (role == Role::Value) layout.valueName = excerpt(fields[at]);
    } else if (!fields[at].empty()) {
      layout.ignored.push_back(excerpt(fields[at]));
    }
    if (repeats) file.failHere(fmt::format("the column {} repeats an earlier one", excerpt(fields[at])));
  }
  return layout;
}

/// The layout, if the present line names the columns of a rotation.
std::optional<TableLayout> parseHeader(const TextFile& file) {
  const std::string_view line = isComment(file.line()) ? trimmed(file.line()).substr(1) : file.line();
  for (const char separator : separators) {
    if (std::optional<TableLayout> layout = parseHeader(file, line, separator)) return layout;
  }
  return {};
}

void readPreamble(std::string_view line, TablePreamble& preamble) {
  static const std::regex odf("\\bodf\\b", std::regex::icase);
  static const std::regex convention("\\b(kocks|roe|rodrigues|matthies|canova)\\b", std::regex::icase);
  static const std::regex symmetry("(crystal|specimen|sample) symmetry[ \t:=\"]+([-/\\w]+)",
                                   std::regex::icase);
  static const std::regex axis("x *\\|\\| *a(\\*?)", std::regex::icase);
  const std::string text(line.substr(0, 200));
  preamble.isOdf = preamble.isOdf || std::regex_search(text, odf);
  preamble.isMtex = preamble.isMtex || simplified(text).starts_with("mtex");
  preamble.namesConvention = preamble.namesConvention || std::regex_search(text, convention);
  std::smatch parts;
  if (std::regex_search(text, parts, symmetry))
    (simplified(parts[1].str()) == "crystal" ? preamble.crystalSymmetry : preamble.sampleSymmetry) = parts[2];
  if (std::regex_search(text, parts, axis)) preamble.hexAxis = parts[1] == "*" ? HexAxis::AStar : HexAxis::A;
}

/// Takes the units from the present line, if it is a row of them.
bool readUnitRow(const TextFile& file, TableLayout& layout) {
  const Fields fields = split(file.line(), layout.separator);
  const auto unitOf = [&](std::size_t column) {
    return column < fields.size() ? parseUnit(simplified(fields[column])) : std::nullopt;
  };
  const auto isDash = [](std::string_view field) { return simplified(field).empty(); };
  if (!unitOf(layout.rotation[0]) && !std::all_of(fields.begin(), fields.end(), isDash)) return false;
  for (const std::size_t column : layout.rotation) noteUnit(file, layout, unitOf(column));
  return true;
}

TableLayout unnamedLayout(const TextFile& file, char separator, const TextureOptions& options,
                          bool hasTitle) {
  TableLayout layout{separator, split(file.line(), separator).size(),
                     options.representation.value_or(Representation::Bunge)};
  const std::size_t count = numberCount(layout.representation);
  if (!options.representation && (hasTitle || layout.width != count)) {
    file.failHere(
        fmt::format("no header above these numbers names the columns phi1, Phi and phi2 (and weight, if "
                    "any); add one, or "
                    "say what the numbers are with {}",
                    askForRepresentation));
  }
  if (layout.width != count) {
    file.failHere(
        fmt::format("the row has {} numbers, but that representation has {}; other columns need a header",
                    layout.width, count));
  }
  for (std::size_t column = 0; column < count; ++column) layout.rotation.push_back(column);
  layout.named = false;
  return layout;
}

void applyRepresentation(const TextFile& file, TableLayout& layout, std::optional<Representation> given) {
  if (!given || given == layout.representation) return;
  if (!layout.holdsEulerAngles() || given > Representation::Roe)
    file.fail("its header names another representation than the one given");
  layout.representation = *given;
}

}  // namespace

TableLayout findLayout(TextFile& file, const TextureOptions& options, TablePreamble& preamble) {
  std::optional<TableLayout> layout;
  bool namesBunge = false;
  bool hasTitle = false;
  while (file.nextInHeader()) {
    if (simplified(file.line()).starts_with("evmsvm"))
      file.failHere("this is a VPSC table of stresses and strains; its textures are in TEX_PH1.OUT");
    readPreamble(file.line(), preamble);
    if (std::optional<TableLayout> header = parseHeader(file)) {
      layout = std::move(header);
      // A commented header may have tabs above rows that have blanks.
      if (isComment(file.line()) && layout->separator == '\t') layout->separator = blanks;
      namesBunge = simplified(file.line()).find("euler") == std::string::npos;
    } else if (layout ? isComment(file.line(), layout->separator, layout->width) : isComment(file.line())) {
      continue;
    } else if (layout) {
      if (readUnitRow(file, *layout)) continue;
      if (preamble.namesConvention && !namesBunge && !options.representation)
        file.fail(fmt::format("its title names a convention; say which the angles follow with {}",
                              askForRepresentation));
      applyRepresentation(file, *layout, options.representation);
      noteUnit(file, *layout, options.angles);
      return *layout;
    } else if (const std::optional<char> separator = numericSeparator(file.line(), 3)) {
      layout = unnamedLayout(file, *separator, options, hasTitle || preamble.namesConvention);
      layout->unit = options.angles;
      return *layout;
    } else {
      hasTitle = true;
    }
  }
  file.failInHeader(layout ? "it has a header but no rows"
                           : "no header names the columns phi1, Phi and phi2");
}

}  // namespace hpp::detail
