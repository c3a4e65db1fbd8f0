// EDAX .ang maps.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/formats/readers.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr std::size_t confidenceColumn = 6;
constexpr std::size_t phaseColumn = 7;

/// Which cubic lattices have all the families of planes that a phase was indexed with.
struct Reflections {
  bool fitFcc = true;
  bool fitBcc = true;

  void add(const Fields& fields) {
    if (fields.size() < 3) return;
    int odd = 0;
    for (int at = 0; at < 3; ++at) odd += std::fmod(parseNumber(fields[at]).value_or(0), 2) != 0 ? 1 : 0;
    fitFcc = fitFcc && (odd == 0 || odd == 3);
    fitBcc = fitBcc && odd % 2 == 0;
  }
};

struct Header {
  std::map<int, FilePhase> phases;
  std::map<std::string, double> numbers;
  int current = 0;
  bool named = false;  ///< Whether the current phase has had its MaterialName.
  bool fitBeforePhase = false;
  std::map<int, Fields> cells;  ///< Each phase's lattice constants.
  std::map<int, Reflections> reflections;
  std::optional<double> lengthUnit = 1e-6;
  bool byMtex = false;
};

struct Point {
  double confidence;
  double phase;
  double afterPhase;  ///< Some writers put the fit before the phase.
  bool zeroAngles;
  bool indexed;
};

std::optional<double> parseLengthUnit(std::string_view text) {
  const std::string word = simplified(text);
  if (word.starts_with("micro") || word == "um" || word == "µm" || word == "μm") return 1e-6;
  if (word.starts_with("nano") || word == "nm") return 1e-9;
  if (word.starts_with("milli") || word == "mm") return 1e-3;
  return {};
}

void readHeaderLine(std::string_view line, Header& header) {
  line = trimmed(line.substr(1));
  const std::size_t gap = std::min(line.find_first_of(" \t:"), line.size());
  const std::string key = simplified(line.substr(0, gap));
  const std::string_view value =
      trimmed(line.substr(std::min(line.find_first_not_of(" \t:", gap), line.size())));
  const std::optional<double> number = parseNumber(value);
  header.byMtex = header.byMtex || mentionsMtex(line);
  if (const std::string words = simplified(line);
      words.starts_with("filecreatedfromacom") || words == "temdata") {
    header.lengthUnit = 1e-9;  // ASTAR maps come from a transmission microscope.
  } else if (key == "phase" && number && std::abs(*number) < 1e6) {
    header.phases[header.current = static_cast<int>(*number)];
    header.named = false;
  } else if (key == "materialname") {
    if (header.named || header.phases.empty())
      header.current = header.phases.empty() ? 1 : header.phases.rbegin()->first + 1;
    header.phases[header.current].name = value;
    header.named = true;
  } else if (key == "symmetry") {
    if (header.phases.empty()) header.current = 1;
    // MTEX writes the ids of point groups in place of EDAX's codes.
    const bool isId = number >= 120 && number <= 131;
    header.byMtex = header.byMtex || isId;
    header.phases[header.current].symmetry = !isId           ? symmetryName(value)
                                             : number >= 127 ? "cubic"
                                                             : "hexagonal";
  } else if (key == "latticeconstants") {
    header.cells[header.current] = split(value, blanks);
  } else if (key == "hklfamilies") {
    header.reflections[header.current].add(split(value, blanks));
  } else if (key == "columnunits") {
    if (const Fields units = split(value, ','); units.size() > 3)
      header.lengthUnit = parseLengthUnit(units[3]);
  } else if (key == "columnheaders") {
    const Fields names = split(value, ',');
    header.fitBeforePhase =
        names.size() > phaseColumn + 1 && simplified(names[phaseColumn + 1]).starts_with("phase");
  } else if (number) {
    header.numbers[key] = *number;
  }
}

std::vector<Point> readPoints(TextFile& file, Header& header, double unit, Scan& scan) {
  std::vector<Point> points;
  std::size_t width = 0;
  char separator = blanks;
  while (file.next()) {
    if (isComment(file.line(), separator, width)) {
      readHeaderLine(trimmed(file.line()), header);
      continue;
    }
    if (points.empty()) separator = numericSeparator(file.line(), phaseColumn + 1).value_or(blanks);
    const Fields fields = split(file.line(), separator);
    if (points.empty()) width = std::max(fields.size(), phaseColumn + 1);
    if (fields.size() != width) {
      file.failHere(
          fmt::format("the row has {} fields, not {}; is the file cut short?", fields.size(), width));
    }
    const EulerAngles<double> stored = readAngles(file, fields[0], fields[1], fields[2]);
    const EulerAngles<double> angles = unit * stored;
    const double confidence = file.number(fields[confidenceColumn], "the confidence index");
    const bool zeroAngles = angles == EulerAngles<double>{};
    const bool indexed = !marksUnindexed(angles) && !marksUnindexed(stored) && confidence >= 0 &&
                         !(zeroAngles && confidence == 0);
    if (indexed && !withinOneTurn(angles)) {
      file.failHere(
          "an angle exceeds 2 pi, but a .ang file holds radians; if these are degrees, set angles = "
          "\"degrees\" in [texture], or pass --angles");
    }
    points.push_back({confidence, file.number(fields[phaseColumn], "the phase"),
                      width > phaseColumn + 1 ? parseNumber(fields[phaseColumn + 1]).value_or(0.5) : 0.5,
                      zeroAngles, indexed});
    scan.orientations.push_back(fromEuler(angles));
    scan.positions.push_back({file.number(fields[3], "x"), file.number(fields[4], "y"), 0});
  }
  return points;
}

/// Leaves the phase numbers in Point::phase, from whichever column has them.
void findPhaseColumn(const TextFile& file, std::vector<Point>& points, const Header& header) {
  const auto holdsPhases = [&](double Point::*column) {
    return std::all_of(points.begin(), points.end(), [&](const Point& point) {
      return !point.indexed || (point.*column == std::floor(point.*column) && std::abs(point.*column) < 256);
    });
  };
  if (!header.fitBeforePhase && holdsPhases(&Point::phase)) return;
  if (!holdsPhases(&Point::afterPhase)) file.fail("neither column 8 nor column 9 holds phase numbers");
  for (Point& point : points) point.phase = point.afterPhase;
}

/// Makes the rows count phases as the header does. Where the two seem to differ by one, the user must say.
void alignPhaseNumbers(const TextFile& file, std::vector<Point>& points, const Header& header,
                       std::optional<int> firstPhase) {
  if (header.phases.size() < 2) return;
  const int lowest = header.phases.begin()->first;
  const int highest = header.phases.rbegin()->first;
  if (firstPhase) {
    for (Point& point : points) point.phase += point.phase >= 0 ? lowest - *firstPhase : 0;
    return;
  }
  const auto isUsed = [&](int phase) {
    return std::ranges::any_of(points, [&](const Point& point) {
      return point.indexed && !point.zeroAngles && point.phase == phase;
    });
  };
  if ((lowest == 1 && isUsed(0) && !isUsed(highest)) || (lowest == 0 && !isUsed(0) && isUsed(highest + 1))) {
    file.fail(fmt::format("its header counts the phases from {}, but its rows seem to count from {}; {}",
                          lowest, 1 - lowest, askForFirstPhase));
  }
}

/// Gives each indexed point a key of header.phases.
void assignPhases(std::vector<Point>& points, Header& header) {
  const int only = header.phases.empty() ? 1 : header.phases.begin()->first;
  const auto anyPoint = [&](const auto& test) {
    return std::any_of(points.begin(), points.end(),
                       [&](const Point& point) { return point.indexed && test(point.phase); });
  };
  const bool single =
      header.phases.size() <= 1 && !anyPoint([&](double phase) { return phase > 1 && phase != only; });
  const bool countsFromOne = anyPoint([](double phase) { return phase > 0; });
  for (Point& point : points) {
    if (point.phase == 0 && point.zeroAngles && countsFromOne) point.indexed = false;
    if (!point.indexed) continue;
    if (single && point.phase >= 0) point.phase = only;
    point.indexed = point.phase > 0 || header.phases.contains(static_cast<int>(point.phase));
    if (point.indexed) header.phases[static_cast<int>(point.phase)];
  }
}

}  // namespace

Scan readAng(TextFile& file, const TextureOptions& options) {
  const bool degrees = options.angles == AngleUnit::Degrees;
  Scan scan{.format = degrees ? "EDAX map, Bunge degrees" : "EDAX map, Bunge radians", .isMap = true};
  Header header;
  std::vector<Point> points = readPoints(file, header, degrees ? degree : 1, scan);
  findPhaseColumn(file, points, header);
  alignPhaseNumbers(file, points, header, options.firstPhase);
  assignPhases(points, header);

  std::map<int, std::int32_t> places;
  for (auto& [number, phase] : header.phases) {
    phase.number = number;
    if (const Reflections& planes = header.reflections[number];
        phase.symmetry == "cubic" && planes.fitFcc != planes.fitBcc)
      scan.latticeOfPlanes[number] = planes.fitFcc ? Lattice::Fcc : Lattice::Bcc;
    if (const std::string cause = contradictionOfCell(phase.symmetry, header.cells[number]); !cause.empty())
      scan.contradictions[number] = cause;
    places[number] = static_cast<std::int32_t>(scan.phases.size());
    scan.phases.push_back(phase);
  }
  double highest = 0;
  for (const Point& point : points) {
    const bool doubtful = options.minConfidence && point.confidence <= *options.minConfidence;
    scan.phaseOf.push_back(!point.indexed ? Unindexed
                           : doubtful     ? LowConfidence
                                          : places[static_cast<int>(point.phase)]);
    highest = std::max(highest, point.confidence);
  }
  if (options.minConfidence && *options.minConfidence < 1 && highest > 1) {
    scan.notes.push_back(fmt::format(
        "warning: the confidence index runs up to {}, not 1; scale min_confidence to it", highest));
  }

  auto& numbers = header.numbers;
  if (numbers.contains("nrows") && numbers.contains("ncolsodd") && numbers.contains("ncolseven")) {
    const double pairs = numbers["nrows"] / 2;
    noteDeclaredPoints(scan,
                       std::ceil(pairs) * numbers["ncolsodd"] + std::floor(pairs) * numbers["ncolseven"]);
  }
  // MTEX writes the angles in whatever crystal axes it holds them, under a header of zeros.
  const auto isZero = [&](const char* key) { return numbers.contains(key) && numbers[key] == 0; };
  if (header.byMtex || (isZero("xstar") && isZero("zstar") && isZero("workingdistance")))
    scan.hexAxis.reset();
  scan.lengthUnit = header.lengthUnit;
  scan.declaredSteps = {numbers["xstep"], numbers["ystep"], 0};
  return scan;
}

}  // namespace hpp::detail::inline io
