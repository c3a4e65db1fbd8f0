// EDAX .ang maps. The angles are taken as stored: no frame correction is applied.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/formats/texture_readers.hpp"

namespace hpp::detail {
namespace {

constexpr std::size_t confidenceColumn = 6;
constexpr std::size_t phaseColumn = 7;

struct MapPhase {
  std::string name = "unnamed";
  std::string symmetry = {};
  std::int64_t points = 0;
};

struct Header {
  std::map<int, MapPhase> phases;
  std::map<std::string, double> grid;
  int current = 0;
  bool named = false;  ///< Whether the current phase has had its MaterialName.
};

struct Point {
  EulerAngles<double> angles;
  double confidence;
  double phase;
  double afterPhase;  ///< Some writers put the fit before the phase.
  bool indexed = true;
};

std::string symmetryName(std::string_view code) {
  const std::string word = simplified(code);
  if (word == "43" || word == "432" || word == "m3m" || word == "cubic") return "cubic";
  if (word == "62" || word == "622" || word == "6mmm" || word == "hexagonal") return "hexagonal";
  return "code " + excerpt(code);
}

void readHeaderLine(std::string_view line, Header& header) {
  line = trimmed(line.substr(1));
  const std::size_t gap = std::min(line.find_first_of(" \t:"), line.size());
  const std::string key = simplified(line.substr(0, gap));
  const std::string_view value =
      trimmed(line.substr(std::min(line.find_first_not_of(" \t:", gap), line.size())));
  const std::optional<double> number = parseNumber(value);
  if (key == "phase" && number && std::abs(*number) < 1e6) {
    header.phases[header.current = static_cast<int>(*number)];
    header.named = false;
  } else if (key == "materialname") {
    if (header.named || header.phases.empty())
      header.current = header.phases.empty() ? 1 : header.phases.rbegin()->first + 1;
    header.phases[header.current].name = value;
    header.named = true;
  } else if (key == "symmetry") {
    if (header.phases.empty()) header.current = 1;
    header.phases[header.current].symmetry = symmetryName(value);
  } else if (number && (key == "nrows" || key == "ncolsodd" || key == "ncolseven")) {
    header.grid[key] = *number;
  }
}

std::vector<Point> readPoints(TextFile& file, Header& header, double unit) {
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
    Point& point = points.emplace_back(
        Point{unit * readAngles(file, fields[0], fields[1], fields[2]),
              file.number(fields[confidenceColumn], "the confidence index"),
              file.number(fields[phaseColumn], "the phase"),
              width > phaseColumn + 1 ? parseNumber(fields[phaseColumn + 1]).value_or(0.5) : 0.5});
    const bool marked = marksUnindexed(point.angles) || marksUnindexed((1 / unit) * point.angles);
    const bool blank = point.angles == EulerAngles<double>{} && point.confidence == 0;
    point.indexed = !marked && !blank && point.confidence >= 0;
    const auto largest =
        std::max({std::abs(point.angles[0]), std::abs(point.angles[1]), std::abs(point.angles[2])});
    if (point.indexed && largest > 2 * pi + 0.01) {
      file.failHere(
          "an angle exceeds 2 pi, but a .ang file holds radians; if these are degrees, set angles = "
          "\"degrees\" in [texture], or pass --angles");
    }
  }
  return points;
}

/// Gives each indexed point a key of header.phases, and counts them there.
void assignPhases(const TextFile& file, std::vector<Point>& points, Header& header) {
  const auto isPhaseColumn = [&](double Point::*column) {
    return std::all_of(points.begin(), points.end(), [&](const Point& point) {
      return !point.indexed || (point.*column == std::floor(point.*column) && std::abs(point.*column) < 256);
    });
  };
  if (!isPhaseColumn(&Point::phase)) {
    if (!isPhaseColumn(&Point::afterPhase)) file.fail("neither column 8 nor column 9 holds phase numbers");
    for (Point& point : points) point.phase = point.afterPhase;
  }
  const int only = header.phases.empty() ? 1 : header.phases.begin()->first;
  const bool single = header.phases.size() <= 1;
  for (Point& point : points) {
    if (single && (point.phase == 0 || point.phase == 1)) point.phase = only;
    point.indexed =
        point.indexed && (point.phase > 0 || header.phases.contains(static_cast<int>(point.phase)));
    if (point.indexed) ++header.phases[static_cast<int>(point.phase)].points;
  }
}

int choosePhase(const TextFile& file, const Header& header, const std::string& wanted) {
  std::vector<std::string> choices;
  std::vector<int> matches;
  for (const auto& [number, phase] : header.phases) {
    if (phase.points == 0) continue;
    choices.push_back(fmt::format("{} {} ({} points)", number, excerpt(phase.name), phase.points));
    if (wanted.empty() || wanted == std::to_string(number) || simplified(wanted) == simplified(phase.name)) {
      matches.push_back(number);
    }
  }
  if (choices.empty()) file.fail("the map has no indexed points");
  if (matches.size() != 1) {
    file.fail(fmt::format("choose one of its phases with phase in [texture], or --phase: {}",
                          fmt::join(choices, ", ")));
  }
  return matches[0];
}

}  // namespace

TextureFile readAng(TextFile& file, const TextureOptions& options) {
  Header header;
  const bool degrees = options.angles == AngleUnit::Degrees;
  std::vector<Point> points = readPoints(file, header, degrees ? degree : 1);
  assignPhases(file, points, header);
  const int chosen = choosePhase(file, header, options.phase);

  std::vector<EulerAngles<double>> angles;
  std::map<std::string, std::int64_t> dropped;
  for (const Point& point : points) {
    if (!point.indexed) {
      ++dropped["unindexed points"];
    } else if (static_cast<int>(point.phase) != chosen) {
      ++dropped["points of other phases"];
    } else if (options.minConfidence && point.confidence <= *options.minConfidence) {
      ++dropped["points of low confidence"];
    } else {
      angles.push_back(point.angles);
    }
  }
  if (angles.empty()) file.fail("no point has a confidence index above min_confidence");
  const MapPhase& phase = header.phases[chosen];
  TextureFile result{
      makeTexture(file, angles, 1),
      fmt::format("EDAX map, Bunge {} as stored, phase {}{}{}", degrees ? "degrees" : "radians",
                  excerpt(phase.name), phase.symmetry.empty() ? "" : ", ", phase.symmetry),
      std::ssize(points) - std::ssize(angles),
      {},
      phase.symmetry};
  for (const auto& [reason, count] : dropped)
    result.notes.push_back(fmt::format("dropped {} {}", count, reason));
  if (header.grid.size() == 3) {
    const double rows = header.grid["nrows"];
    const double declared =
        std::ceil(rows / 2) * header.grid["ncolsodd"] + std::floor(rows / 2) * header.grid["ncolseven"];
    if (declared != static_cast<double>(points.size())) {
      result.notes.push_back(fmt::format("warning: the header declares {} points, but the file has {}",
                                         declared, points.size()));
    }
  }
  return result;
}

}  // namespace hpp::detail
