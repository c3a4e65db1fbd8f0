#include "run/case/load_section.hpp"

#include <fmt/format.h>

#include "io/formats/damask_loads.hpp"
#include "io/formats/file_kinds.hpp"
#include "io/load_history.hpp"

namespace hpp::detail::inline run {
namespace {

/// Empty where the case has "x".
using Components = Vector<Vector3<std::optional<double>>, 3>;

Components readComponents(const TomlSection& section, std::string_view key) {
  const auto row = [&](const toml::node& node) -> const toml::array& {
    if (!node.is_array() || node.as_array()->size() != 3)
      section.fail(key, fmt::format("{} must be three rows of three numbers", key));
    return *node.as_array();
  };
  Components components;
  for (int at = 0; at < 9; ++at) {
    const toml::node& entry = row(row(*section.node(key))[at / 3])[at % 3];
    if (const auto text = entry.value_exact<std::string>(); text == "x" || text == "X") continue;
    const double value = entry.is_number() ? entry.value_or<double>(NAN) : NAN;
    if (!std::isfinite(value))
      section.fail(key, fmt::format("{}{}{} must be a finite number, without quotes, or \"x\"", key,
                                    at / 3 + 1, at % 3 + 1));
    components[at / 3][at % 3] = value;
  }
  return components;
}

/// The one key, among some that exclude each other, that the section has.
std::optional<std::string_view> oneOf(const TomlSection& section, const TomlSection::Words& keys) {
  std::optional<std::string_view> found;
  for (const std::string_view key : keys) {
    if (!section.has(key)) continue;
    if (found) section.fail(key, fmt::format("{} cannot be given with {}", key, *found));
    found = key;
  }
  return found;
}

Load readByComponents(const TomlSection& section) {
  section.refuse({"rate", "strain", "direction", "normal", "angle"},
                 "applies only to a load by type; with L, give time");
  const std::string_view motionKey = oneOf(section, {"L", "dot_F", "F"}).value_or("L");
  const std::string_view stressKey =
      oneOf(section, {"stress", "P"}).value_or(motionKey == "L" ? "stress" : "P");
  section.require({motionKey, "time"});
  Load load{.time = *section.number("time"),
            .stressMeasure = stressKey == "P" ? StressMeasure::FirstPiola : StressMeasure::Cauchy,
            .kinematics = motionKey == "L"   ? Kinematics::VelocityGradient
                          : motionKey == "F" ? Kinematics::Deformation
                                             : Kinematics::DeformationRate};
  const Components motion = readComponents(section, motionKey);
  const Components stress = section.has(stressKey) ? readComponents(section, stressKey) : Components();
  for (int at = 0; at < 9; ++at) {
    const int i = at / 3;
    const int j = at % 3;
    // The Cauchy stress is symmetric, so either of a pair may hold the value.
    const bool paired = stressKey == "stress" && i != j;
    const std::optional<double> value = stress[i][j] || !paired ? stress[i][j] : stress[j][i];
    if (paired && stress[i][j] && stress[j][i] && stress[i][j] != stress[j][i])
      section.fail(stressKey, fmt::format("stress components {0}{1} and {1}{0} must be equal", i + 1, j + 1));
    if (!motion[i][j] && !value) {
      section.fail(motionKey, fmt::format("{}{}{} is \"x\", so {} must give that component", motionKey, i + 1,
                                          j + 1, stressKey));
    }
    if (motion[i][j] && stress[i][j] && (!paired || motion[j][i])) {
      section.fail(stressKey, fmt::format("{} and {} both give component {}{}: put \"x\" in one of them",
                                          motionKey, stressKey, i + 1, j + 1));
    }
    load.stressGiven[i][j] = !motion[i][j];
    load.stress[i][j] = motion[i][j] ? 0 : *value;
    (motionKey == "L" ? load.velocityGradient : load.deformation)[i][j] = motion[i][j].value_or(0);
  }
  return load;
}

std::optional<Vector3<double>> readAxis(const TomlSection& section, std::string_view key) {
  if (!section.has(key) || !section.node(key)->is_string()) return section.triple(key);
  if (section.text(key)->find('-') != std::string::npos)
    section.fail(key, fmt::format("{} takes no sign as a word; give it as [x, y, z]", key));
  return identityMatrix<double>()[*section.choice(key, {"x", "y", "z", "rd", "td", "nd"}) % 3];
}

Load readByName(const TomlSection& section, LoadType type) {
  section.refuse({"L", "dot_F", "F", "P"}, "cannot be given with type");
  NamedLoad named{
      .type = type, .direction = readAxis(section, "direction"), .normal = readAxis(section, "normal")};
  if (oneOf(section, {"direction", "angle"}) == "angle") {
    const double angle = *section.number("angle") * degree;
    named.direction = {std::cos(angle), std::sin(angle), 0};
  }
  const bool byStress = oneOf(section, {"rate", "stress"}) == "stress";
  if (byStress) {
    section.refuse({"strain"}, "cannot be given with stress; give time");
    section.require({"time"});
    named.time = *section.number("time");
    named.stress = section.number("stress");
  } else {
    section.require({"rate"});
    if (section.has("strain") == section.has("time"))
      section.fail("", "a load by type needs either strain or time, not both");
    const double rate = *section.number("rate");
    if (rate <= 0) section.fail("rate", "rate must be positive");
    const double strain = section.number("strain").value_or(1);
    if (strain == 0) section.fail("strain", "strain must not be zero");
    named.rate = std::copysign(rate, strain);
    named.time = section.number("time").value_or(std::abs(strain) / rate);
  }
  if (named.time <= 0) section.fail("time", "time must be positive");
  Load load;
  section.check("type", [&] { load = namedLoad(named); });
  return load;
}

Load readLoad(const TomlSection& section, bool elastic) {
  const auto type = section.choice("type", {"tension", "compression", "rolling", "shear", "biaxial"});
  Load load = type ? readByName(section, static_cast<LoadType>(*type)) : readByComponents(section);
  if (load.time <= 0) section.fail("time", "time must be positive");
  if (!load.isMixed()) section.refuse({"ramp"}, "applies only where a stress is given");
  if (section.flag("ramp") == true) load.stressPath = StressPath::Ramped;
  section.require({"steps"});
  load.steps = *section.integer("steps", 1, Load::maxSteps);
  section.check("L", [&] { load.validate(elastic); });
  return load;
}

std::vector<Load> readFile(const TomlSection& section, const std::filesystem::path& path, Case& problem) {
  if (!isYaml(path)) {
    return readLoadHistory(path, section.integer("steps", 1, Load::maxSteps).value_or(1),
                           section.flag("isochoric").value_or(false), problem.elastic);
  }
  section.refuse({"steps", "isochoric"}, "cannot be given with a load file of DAMASK");
  DamaskLoads file = readDamaskLoads(path, problem.elastic, problem.loads.empty());
  problem.notes.push_back(file.note);
  if (file.checkpointEvery > 0) problem.checkpointEvery = file.checkpointEvery;
  return std::move(file.loads);
}

/// One number, or the first and the last, between which it is linear in time over all the section's loads.
void readTemperature(const TomlSection& section, std::vector<Load>& loads) {
  const toml::array* list = section.node("temperature")->as_array();
  if (list != nullptr && list->size() != 2)
    section.fail("temperature", "temperature must be one number, or [first, last]");
  Vector<double, 2> ends{};
  for (int at = 0; at < 2; ++at) {
    const toml::node& end = list != nullptr ? (*list)[at] : *section.node("temperature");
    ends[at] = end.is_number() ? end.value_or<double>(NAN) : NAN;
    if (!(ends[at] >= minTemperature && ends[at] <= maxTemperature))
      section.fail("temperature", fmt::format("temperature must be a number from {:g} to {:g}, in kelvin",
                                              minTemperature, maxTemperature));
  }
  double total = 0;
  for (const Load& load : loads) total += load.time;
  for (double done = 0; Load & load : loads) {
    load.temperature = {std::lerp(ends[0], ends[1], done / total),
                        std::lerp(ends[0], ends[1], (done + load.time) / total)};
    done += load.time;
  }
}

}  // namespace

void readLoads(const TomlSection& root, Case& problem) {
  const TomlSection::Words ownKeys{"L",    "dot_F", "F",      "stress",    "P",      "ramp", "time",
                                   "type", "rate",  "strain", "direction", "normal", "angle"};
  TomlSection::Words keys = ownKeys;
  keys.insert(keys.end(), {"steps", "file", "isochoric", "temperature"});
  std::int64_t steps = 0;
  for (const TomlSection& section : root.sections("load", keys)) {
    std::vector<Load> loads;
    if (const auto file = section.text("file")) {
      section.refuse(ownKeys, "cannot be given with file");
      const std::filesystem::path path = problem.includes.emplace_back(problem.path.parent_path() / *file);
      loads = readFile(section, path, problem);
    } else {
      section.refuse({"isochoric"}, "applies only to a file");
      loads = {readLoad(section, problem.elastic)};
    }
    if (root.has("heat"))
      section.refuse({"temperature"}, "cannot be given, since [heat] finds it; set initial there");
    if (section.has("temperature")) readTemperature(section, loads);
    for (const Load& load : loads) steps += problem.loads.emplace_back(load).steps;
    if (steps > Load::maxSteps)
      section.fail("steps", fmt::format("a case may have {} steps at most", Load::maxSteps));
  }
}

}  // namespace hpp::detail::inline run
