#include "io/formats/orientation_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <span>
#include <utility>

namespace hpp::detail::inline io {
namespace {

using Role = OrientationColumns::Role;
using Words = std::vector<std::string>;

constexpr std::size_t longestName = 32;
constexpr const char* askForColumns = "columns in [texture], or --columns, by name or number (as in 2,3,4)";

std::size_t numberCount(Representation representation) {
  return representation == Representation::Matrix ? 9 : representation >= Representation::Quaternion ? 4 : 3;
}

std::optional<AngleUnit> parseUnit(std::string_view text) {
  const std::string unit = plainUnit(text);
  if (unit == "rad") return AngleUnit::Radians;
  if (unit == "deg") return AngleUnit::Degrees;
  return {};
}

/// One spelling for each angle's name, and the unit that is run together with it, as in phi1Rad.
std::pair<std::string, std::optional<AngleUnit>> parseName(std::string_view name) {
  static const std::regex angle(
      "(?:(phi|φ|ϕ|Φ)([12]?)|(?:avg)?euler(?:angles?)?([0-3]))(?:in)?(deg(?:rees?)?|rad(?:ians?)?)?");
  const std::string word = simplified(name);
  std::smatch parts;
  if (word.size() > longestName || !std::regex_match(word, parts, angle)) return {word, {}};
  return {parts[1].matched ? "phi" + parts[2].str() : "euler" + parts[3].str(), parseUnit(parts[4].str())};
}

Words wordsOf(const Headings& headings) {
  Words words;
  for (const Heading& heading : headings) words.push_back(parseName(heading.name).first);
  return words;
}

Role roleOf(const Heading& heading) {
  static const std::pair<Role, std::regex> roles[] = {
      {Role::Weight, std::regex("weights?|weightfraction|wt|wgt|w|vf|(?:vol|volume|area)?frac(?:tion)?s?")},
      {Role::Density, std::regex("(?:odf(?:values?)?|density|fg)(?:mrd|mud)?|mrd|mud")},
      {Role::Value, std::regex("(?:values?|intensity)(?:mrd|mud)?")},
      {Role::Size, std::regex("(?:grain)?(?:areas?|volumes?)|num(?:cells|elements|pixels?)")},
      {Role::Diameter, std::regex("(?:grain|equivalent(?:circle)?)?diameters?")},
      {Role::Phase, std::regex("phases?|phase(?:id|index|number|no)")},
      {Role::PhaseName, std::regex("phasename")},
      {Role::Symmetry, std::regex("symmetry")},
      {Role::Confidence, std::regex("ci|confidenceindex")}};
  if (heading.name.empty()) return Role::Other;
  for (const std::string& word : {simplified(heading.text), simplified(heading.name)}) {
    for (const auto& [role, names] : roles) {
      if (word.size() <= longestName && std::regex_match(word, names)) return role;
    }
  }
  return Role::Other;
}

struct NamedRotation {
  Representation representation;
  Places places = {};
};

/// The first representation all of whose names are among the words.
std::optional<NamedRotation> findRotation(const Words& words) {
  using enum Representation;
  static const std::pair<Representation, Words> namings[] = {
      {Bunge, {"phi1", "phi", "phi2"}},
      {Bunge, {"euler0", "euler1", "euler2"}},
      {Bunge, {"euler1", "euler2", "euler3"}},
      {Quaternion, {"q0", "q1", "q2", "q3"}},
      {Quaternion, {"qw", "qx", "qy", "qz"}},
      {Quaternion, {"a", "b", "c", "d"}},
      {Quaternion, {"w", "x", "y", "z"}},
      {Rodrigues, {"rodrigues1", "rodrigues2", "rodrigues3"}},
      {Matrix, {"g11", "g12", "g13", "g21", "g22", "g23", "g31", "g32", "g33"}}};
  for (const auto& [representation, names] : namings) {
    NamedRotation rotation{representation};
    for (const std::string& name : names) {
      const auto found = std::ranges::find(words, name);
      if (found != words.end()) rotation.places.push_back(found - words.begin());
    }
    if (rotation.places.size() == names.size()) return rotation;
  }
  return {};
}

TablePreamble readPreamble(const std::vector<std::string>& lines) {
  static const std::regex odf("\\bodf\\b", std::regex::icase);
  // The second form is popLA's, as in "(111)  5.0 80.0  5.0360.0".
  static const std::regex poleFigure(R"(pole[ _-]?fig|^ *\(\d{3,4}\) +[\d.]+ +[\d.]+ +[\d.]+)",
                                     std::regex::icase);
  static const std::regex convention("\\b(kocks|roe|rodrigues|matthies|canova)\\b", std::regex::icase);
  static const std::regex symmetry("(crystal|specimen|sample) symmetry[ \t:=\"]+([-/\\w]+)",
                                   std::regex::icase);
  static const std::regex axis("x *\\|\\| *a(\\*?)", std::regex::icase);
  TablePreamble preamble;
  for (const std::string& line : lines) {
    const std::string text = line.substr(0, longestHeading);
    preamble.isOdf = preamble.isOdf || std::regex_search(text, odf);
    preamble.isPoleFigure = preamble.isPoleFigure || std::regex_search(text, poleFigure);
    preamble.namesConvention = preamble.namesConvention || std::regex_search(text, convention);
    std::smatch parts;
    if (std::regex_search(text, parts, symmetry)) {
      const bool ofCrystal = simplified(parts[1].str()) == "crystal";
      (ofCrystal ? preamble.crystalSymmetry : preamble.sampleSymmetry) = parts[2];
    }
    if (std::regex_search(text, parts, axis))
      preamble.hexAxis = parts[1] == "*" ? HexAxis::AStar : HexAxis::A;
  }
  return preamble;
}

/// EDAX's grain files describe their columns in comments, as in "# Column 2-4: Average orientation (phi1,
/// PHI, phi2) in degrees". Gives no rotation if there is no such legend.
OrientationColumns readLegend(const std::vector<std::string>& lines) {
  static const std::regex entry(R"([#\s]*columns? +(\d{1,3})(?: *- *\d+)? *:(.*))", std::regex::icase);
  OrientationColumns columns;
  bool countsPoints = false;
  for (const std::string& line : lines) {
    std::smatch parts;
    if (line.size() >= longestHeading || !std::regex_match(line, parts, entry)) continue;
    const std::optional<std::size_t> place = numberedPlace(parts[1].str());
    const std::string words = simplified(parts[2].str());
    const auto says = [&](const char* text) { return words.find(text) != std::string::npos; };
    if (!place) continue;
    if (says("phi1phiphi2") && columns.rotation.empty()) {
      columns.rotation = {*place, *place + 1, *place + 2};
      if (says("degrees") || says("radians"))
        columns.unit = says("degrees") ? AngleUnit::Degrees : AngleUnit::Radians;
    } else if (words.starts_with("numberof") && says("points")) {
      columns.of[Role::Size] = place;
      countsPoints = true;
    } else if (words.starts_with("area") && !countsPoints) {
      columns.of[Role::Size] = place;
    } else if (words.starts_with("diameter")) {
      columns.of[Role::Diameter] = place;
    } else if (says("confidenceindex")) {
      columns.of[Role::Confidence] = place;
    } else if (words.starts_with("phasename")) {
      columns.of[Role::PhaseName] = place;
    } else if (says("identifyingthephase") || words.starts_with("phase")) {
      columns.of[Role::Phase] = place;
    }
  }
  return columns;
}

bool namesPoleFigure(const Headings& headings) {
  const Words words = wordsOf(headings);
  const auto has = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return std::ranges::count(words, name) > 0; });
  };
  return has({"alpha", "polar", "polarangle", "tilt", "chi", "psi", "theta"}) &&
         has({"beta", "azimuth", "azimuthangle", "phi", "rho"}) &&
         has({"intensity", "counts", "mrd", "mud", "density", "value", "i"}) &&
         (!has({"gamma", "phi1"}) && !(has({"psi"}) && has({"theta"})));
}

/// Whether the header starts as hpp's own do, whose hexagonal axis is hpp's own. MTEX sets its
/// columns off by blanks.
bool isOwnHeader(const Table& table) {
  const Headings& headings = table.headings();
  return headings.size() >= 3 && (table.separator() == ',' || table.separator() == ';') &&
         headings[0].text == "phi1" && headings[1].text == "Phi" && headings[2].text == "phi2" &&
         std::ranges::none_of(table.linesAbove(), mentionsMtex);
}

class Finder {
 public:
  Finder(TextFile& file, Table& table, const TextureOptions& options)
      : file_(file), table_(table), options_(options) {}

  OrientationColumns find() && {
    if (!options_.columns.empty()) {
      findChosen();
    } else if (table_.findHeader([](const Headings& headings) {
                 const std::optional<NamedRotation> rotation = findRotation(wordsOf(headings));
                 return rotation ? HeaderFit{rotation->places, true} : HeaderFit{};
               })) {
      takeNamed();
    } else {
      findUnnamed();
    }
    takeUnits();
    takeRoles();
    if (!columns_.preamble.hexAxis && isOwnHeader(table_)) columns_.preamble.hexAxis = HexAxis::A;
    return std::move(columns_);
  }

 private:
  [[nodiscard]] Places placesOf(const Headings& headings, const std::string& choice) const {
    const std::optional<std::size_t> place = numberedPlace(choice);
    if (!place) return placesNamed(headings, choice);
    return *place < headings.size() ? Places{*place} : Places{};
  }

  [[nodiscard]] std::size_t placeOf(const std::string& choice) const {
    const Places places = placesOf(table_.headings(), choice);
    if (places.size() > 1)
      table_.failAtHeader(fmt::format("several columns are named {}; choose by number", excerpt(choice)));
    if (places.empty()) {
      table_.failAtHeader(fmt::format("it has no column {}; its columns count from 1 to {}", excerpt(choice),
                                      table_.headings().size()));
    }
    return places[0];
  }

  void refuseConventionInTitle(const Words& names) const {
    if (columns_.preamble.namesConvention && !options_.representation && names[0] != "phi1" &&
        columns_.holdsEulerAngles())
      file_.fail(fmt::format("its title names a convention; say which the angles follow with {}",
                             askForRepresentation));
  }

  [[nodiscard]] Words rotationNames() const {
    Words names;
    for (const std::size_t place : columns_.rotation)
      names.push_back(parseName(table_.headings()[place].name).first);
    return names;
  }

  void findChosen() {
    Places numbered;
    for (const std::string& choice : options_.columns) {
      if (const std::optional<std::size_t> place = numberedPlace(choice)) numbered.push_back(*place);
      if (choice == "0") file_.fail("columns count from 1");
    }
    const auto fit = [&](const Headings& headings) {
      HeaderFit result;
      for (const std::string& choice : options_.columns) {
        if (const Places places = placesOf(headings, choice); !places.empty())
          result.numbers.push_back(places[0]);
      }
      result.complete = result.numbers.size() == options_.columns.size();
      return result.numbers.size() > numbered.size() ? result : HeaderFit{};
    };
    if (numbered.size() == options_.columns.size()) {
      if (!table_.findRows(numbered)) file_.failInHeader("no row has numbers in all the chosen columns");
    } else if (!table_.findHeader(fit) && !table_.hasHeader()) {
      file_.failInHeader("no header names the chosen columns; choose them by number, from 1");
    }
    for (const std::string& choice : options_.columns) {
      const std::size_t place = placeOf(choice);
      if (std::ranges::count(columns_.rotation, place) > 0)
        file_.fail(fmt::format("the column {} is chosen twice", excerpt(choice)));
      columns_.rotation.push_back(place);
    }
    columns_.preamble = readPreamble(table_.linesAbove());
    const Words names = rotationNames();
    const std::optional<NamedRotation> named = findRotation(names);
    columns_.named = named || options_.representation;
    columns_.representation =
        options_.representation.value_or(named ? named->representation : Representation::Bunge);
    if (const std::size_t count = numberCount(columns_.representation); names.size() != count) {
      file_.fail(
          fmt::format("{} columns are chosen, not {}; give a weight with weight_column or "
                      "--weight-column, and say what the others are with {}",
                      names.size(), count, askForRepresentation));
    }
    refuseConventionInTitle(names);
  }

  void takeNamed() {
    const Words words = wordsOf(table_.headings());
    const NamedRotation rotation = findRotation(words).value_or(NamedRotation{});
    columns_ = {.representation = rotation.representation,
                .rotation = rotation.places,
                .preamble = readPreamble(table_.linesAbove())};
    for (std::size_t at = 0; at < words.size(); ++at) {
      const auto repeats = [&](std::size_t place) { return place != at && words[place] == words[at]; };
      if (std::ranges::any_of(rotation.places, repeats)) {
        table_.failAtHeader(fmt::format("the column {} repeats an earlier one; choose with {}",
                                        excerpt(table_.headings()[at].text), askForColumns));
      }
    }
    refuseConventionInTitle(rotationNames());
    if (options_.representation.value_or(rotation.representation) == rotation.representation) return;
    if (!columns_.holdsEulerAngles() || options_.representation > Representation::Roe)
      file_.fail("its header names another representation than the one given");
    columns_.representation = options_.representation.value_or(Representation::Bunge);
  }

  /// The table has just been searched for a header, so it still holds the lines that were passed.
  void findUnnamed() {
    const std::vector<std::string> lines = table_.linesAbove();
    if (!lines.empty() && simplified(lines[0]).starts_with("evmsvm"))
      file_.fail("this is a VPSC table of stresses and strains; its textures are in TEX_PH1.OUT");
    const auto firstRow = std::ranges::find_if(
        lines, [](const std::string& line) { return numericSeparator(line, 3).has_value(); });
    const std::vector<std::string> above(lines.begin(), firstRow);
    const TablePreamble preamble = readPreamble(above);
    columns_ = readLegend(above);
    columns_.preamble = preamble;
    if (!columns_.rotation.empty()) {
      if (!table_.findRows(columns_.rotation)) file_.failInHeader("it has a header but no rows");
      columns_.preamble.hexAxis = preamble.hexAxis.value_or(HexAxis::A);
      columns_.representation = Representation::Bunge;
      if (options_.representation.value_or(Representation::Bunge) != Representation::Bunge)
        file_.fail("its header names another representation than the one given");
      return;
    }
    const bool found = table_.findPlainRows(3);
    if (preamble.isPoleFigure || (found && namesPoleFigure(table_.headings()))) file_.fail(poleFigureRefusal);
    if (!found) {
      file_.failInHeader(
          fmt::format("no header names the columns phi1, Phi and phi2; choose them with {}", askForColumns));
    }
    takeUnnamed(std::ranges::any_of(above, [](const std::string& line) { return !isComment(line); }));
  }

  void takeUnnamed(bool hasTitle) {
    columns_.representation = options_.representation.value_or(Representation::Bunge);
    columns_.named = options_.representation.has_value();
    for (std::size_t at = 0; at < table_.headings().size(); ++at) {
      const auto isChosen = [&](const std::string& choice) {
        return std::ranges::count(placesOf(table_.headings(), choice), at) > 0;
      };
      if (!isChosen(options_.weightColumn) && !isChosen(options_.phaseColumn))
        columns_.rotation.push_back(at);
    }
    if (const std::size_t count = numberCount(columns_.representation); columns_.rotation.size() != count) {
      file_.fail(fmt::format(
          "no header says which of its {} columns are the rotation; choose them with {}, and a weight with "
          "weight_column or --weight-column{}",
          table_.headings().size(), askForColumns,
          columns_.named ? "" : "; for other than Bunge angles, add representation or --representation"));
    }
    if (!columns_.named && (hasTitle || columns_.preamble.namesConvention)) {
      file_.fail(
          fmt::format("no header names the columns phi1, Phi and phi2; add one, or say what the numbers "
                      "are with {}",
                      askForRepresentation));
    }
  }

  void takeUnits() {
    const bool isAxisAngle = columns_.representation == Representation::AxisAngle;
    if (!columns_.holdsEulerAngles() && !isAxisAngle) return;
    for (std::size_t at = isAxisAngle ? 3 : 0; at < columns_.rotation.size(); ++at) {
      const Heading& heading = table_.headings()[columns_.rotation[at]];
      if (!heading.unit.empty() && !parseUnit(heading.unit) && heading.unit != "bunge" &&
          !simplified(heading.unit).empty() && !options_.angles) {
        table_.failAtHeader(fmt::format("the column {} is in {}, which is no unit of angle; {}",
                                        excerpt(heading.text), excerpt(heading.unit), askForUnit));
      }
      for (const std::optional<AngleUnit> unit : {parseUnit(heading.unit), parseName(heading.name).second}) {
        if (unit && columns_.unit && unit != columns_.unit)
          table_.failAtHeader("the angles are given as both degrees and radians");
        if (unit) columns_.unit = unit;
      }
    }
  }

  void takeRoles() {
    const Headings& headings = table_.headings();
    const auto isAmount = [](int role) { return role <= Role::Diameter; };
    for (std::size_t at = 0; at < headings.size(); ++at) {
      const Role role = roleOf(headings[at]);
      if (role == Role::Other || std::ranges::count(columns_.rotation, at) > 0 ||
          (isAmount(role) && !options_.weightColumn.empty()) ||
          (role == Role::Phase && !options_.phaseColumn.empty()))
        continue;
      if (!columns_.of[role]) {
        columns_.of[role] = at;
      } else if (role != Role::Size) {
        table_.failAtHeader(
            fmt::format("the column {} repeats an earlier one{}", excerpt(headings[at].text),
                        isAmount(role) ? "; choose with weight_column or --weight-column" : ""));
      }
    }
    if (options_.weightColumn.empty()) askAboutAmounts();
    if (!options_.weightColumn.empty()) std::fill_n(columns_.of.begin(), Role::Diameter + 1, std::nullopt);
    if (!options_.weightColumn.empty() && simplified(options_.weightColumn) != "none") {
      const std::size_t place = placeBesideRotation(options_.weightColumn);
      const Role role = roleOf(headings[place]);
      const bool isDensity =
          role == Role::Density || ((columns_.preamble.isOdf || options_.odfNodes) && role != Role::Weight);
      columns_.weightCouldBeDensity = !isDensity && (role == Role::Value || role == Role::Other);
      columns_.of[isDensity ? Role::Density : Role::Weight] = place;
    }
    if (!options_.phaseColumn.empty()) columns_.of[Role::Phase] = placeBesideRotation(options_.phaseColumn);
  }

  /// Equal weights are no safe default beside a column that sounds like an amount.
  void askAboutAmounts() const {
    static const std::regex amount(
        "vol|(?:grain)?size|prob(?:ability)?|freq(?:uency)?|share|percent(?:age)?|"
        "(?:pixel|point|cell|voxel)?counts?|(?:n|num|numberof)?(?:pixels|points|voxels)");
    if (std::ranges::any_of(std::span(columns_.of).first(Role::Diameter + 1),
                            [](const auto& place) { return place.has_value(); }))
      return;
    for (std::size_t at = 0; const Heading& heading : table_.headings()) {
      const std::string word = simplified(heading.name);
      if (++at; word.size() <= longestName && std::regex_match(word, amount)) {
        table_.failAtHeader(fmt::format(
            "the column {} could weigh the rows; set weight_column (or --weight-column) to {}, or to none",
            excerpt(heading.text), at));
      }
    }
  }

  [[nodiscard]] std::size_t placeBesideRotation(const std::string& choice) const {
    const std::size_t place = placeOf(choice);
    if (std::ranges::count(columns_.rotation, place) > 0)
      file_.fail(fmt::format("the column {} is already a part of the rotation", excerpt(choice)));
    return place;
  }

  TextFile& file_;
  Table& table_;
  const TextureOptions& options_;
  OrientationColumns columns_;
};

}  // namespace

OrientationColumns findOrientationColumns(TextFile& file, Table& table, const TextureOptions& options) {
  return Finder(file, table, options).find();
}

}  // namespace hpp::detail::inline io
