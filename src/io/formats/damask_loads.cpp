#include "io/formats/damask_loads.hpp"

#include <fmt/format.h>

#include <numeric>

#include "hpp/core/error.hpp"
#include "io/formats/damask_keys.hpp"
#include "io/formats/yaml_limits.hpp"
#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

/// By rows; empty where the file has x.
using Components = std::array<std::optional<double>, 9>;

Components readComponents(const YamlNode& node) {
  const std::string shape = node.key() + " must be three rows of three numbers or x";
  if (node.isList() && node.items().size() == 9 && node.items()[0].isText()) {
    refuseOlder(node, node.key() + " as one list of nine",
                "three rows of three, such as [[1e-3, 0, 0], [0, x, 0], [0, 0, x]]");
  }
  if (!node.isList() || node.items().size() != 3) node.fail(shape);
  Components components;
  std::size_t at = 0;
  for (const YamlNode& row : node.items()) {
    if (!row.isList() || row.items().size() != 3) row.fail(shape);
    for (const YamlNode& entry : row.items()) {
      if (entry.text() != "x" && entry.text() != "X") {
        components.at(at) = parseNumber(entry.text());
        if (!std::isfinite(components.at(at).value_or(NAN)))
          entry.fail(fmt::format("{} has {}, not a finite number or x", node.key(), excerpt(entry.text())));
      }
      ++at;
    }
  }
  return components;
}

/// The one key, among some that exclude each other, that the map has; or nothing.
std::string_view oneOf(const YamlNode& node, const YamlNode::Words& keys) {
  std::string_view found;
  for (const std::string_view key : keys) {
    if (!node.find(key)) continue;
    if (!found.empty()) node.at(key).fail(fmt::format("{} cannot be given with {}", key, found));
    found = key;
  }
  return found;
}

Matrix3<double> readAxes(const YamlNode& node) {
  const std::vector<double> values = node.numbers();
  if (values.size() != 4) node.fail("R must be an axis and an angle in degrees, as in [0, 0, 1, 45]");
  const Vector3<double> axis{values[0], values[1], values[2]};
  if (!std::isnormal(norm(axis))) node.fail("the axis of R must not be zero");
  return rotationMatrix(fromRotationVector(std::fmod(values[3], 360) * degree * normalized(axis)));
}

Load readConditions(const YamlNode& node, IgnoredKeys& ignored) {
  allowOnly(node, {"L", "dot_F", "F_dot", "F", "P", "dot_P", "P_dot", "R"}, {}, ignored);
  const std::string_view motionKey = oneOf(node, {"L", "dot_F", "F_dot", "F"});
  const std::string_view stressKey = oneOf(node, {"P", "dot_P", "P_dot"});
  if (motionKey.empty()) node.fail("mechanical needs one of L, dot_F and F, with x where a stress is given");
  const Components motion = readComponents(node.at(motionKey));
  const Components stress = stressKey.empty() ? Components() : readComponents(node.at(stressKey));
  Load load{.kinematics = motionKey == "L"   ? Kinematics::VelocityGradient
                          : motionKey == "F" ? Kinematics::Deformation
                                             : Kinematics::DeformationRate};
  for (int at = 0; at < 9; ++at) {
    const int i = at / 3;
    const int j = at % 3;
    if (motion.at(at).has_value() == stress.at(at).has_value()) {
      node.at(motionKey).fail(fmt::format("component {}{} must be x in exactly one of {} and {}", i + 1,
                                          j + 1, motionKey, stressKey.empty() ? "P" : stressKey));
    }
    if (i < j && stress.at(at) && stress.at(3 * j + i)) {
      node.at(stressKey).fail(fmt::format(
          "{0}{1}{2} and {0}{2}{1} together leave a rotation free; give one as x", stressKey, i + 1, j + 1));
    }
    load.stressGiven[i][j] = stress.at(at).has_value();
    load.stress[i][j] = stress.at(at).value_or(0) / 1e6;
    (motionKey == "L" ? load.velocityGradient : load.deformation)[i][j] = motion.at(at).value_or(0);
  }
  if (load.isMixed()) {
    load.stressMeasure = StressMeasure::FirstPiola;
    load.stressPath = stressKey == "P" ? StressPath::Ramped : StressPath::Rate;
  }
  if (const auto rotation = node.find("R")) load.axes = readAxes(*rotation);
  return load;
}

/// The stress that a ramp starts from, where the loads before it say so.
std::optional<Matrix3<double>> startingStress(const Load& load, std::span<const Load> before, bool fromRest) {
  if (before.empty()) return fromRest ? std::optional(Matrix3<double>{}) : std::nullopt;
  const Load& last = before.back();
  if (last.stressPath != StressPath::Ramped) return {};
  for (int at = 0; at < 9; ++at) {
    if (load.stressGiven[at / 3][at % 3] && !last.stressGiven[at / 3][at % 3]) return {};
  }
  return last.stress;
}

/// Appends a load for each step, where each step is exp(`growth`) times as long as the one before. Returns
/// false if the load aims at an end value from a start that is not known beforehand.
bool appendGeometric(const Load& load, double growth, bool fromRest, std::vector<Load>& loads) {
  const bool ramped = load.stressPath == StressPath::Ramped;
  const std::optional<Matrix3<double>> start = startingStress(load, loads, fromRest);
  if (load.kinematics == Kinematics::Deformation || (ramped && !start)) return false;
  const double whole = std::expm1(growth * static_cast<double>(load.steps));
  for (std::int64_t step = 0; step < load.steps; ++step) {
    Load& part = loads.emplace_back(load);
    part.steps = 1;
    part.time = load.time * std::exp(growth * static_cast<double>(step)) * std::expm1(growth) / whole;
    for (int end = 0; end < 2; ++end) {
      part.temperature[end] = std::lerp(load.temperature[0], load.temperature[1],
                                        std::expm1(growth * static_cast<double>(step + end)) / whole);
    }
    const double left = 1 - std::expm1(growth * static_cast<double>(step + 1)) / whole;
    for (int row = 0; ramped && row < 3; ++row)
      part.stress[row] = load.stress[row] + left * ((*start)[row] - load.stress[row]);
  }
  return true;
}

/// A number of increments, or 0 for "none".
std::int64_t frequency(const YamlNode& step, std::string_view key, std::int64_t usual) {
  const std::optional<YamlNode> node = step.find(key);
  if (!node) return usual;
  return node->text() == "none" ? 0 : node->integer(1, INT32_MAX);
}

/// The temperatures at the start and the end of a load step. In a uniform field, both thermostats do the
/// same.
Vector<double, 2> readTemperatures(const YamlNode& conditions, double time, DamaskLoads& file,
                                   IgnoredKeys& ignored) {
  const double start = file.loads.empty() ? file.initialTemperature : file.loads.back().temperature[1];
  const std::optional<YamlNode> thermal = conditions.find("thermal");
  if (!thermal) return {start, start};
  if (start == 0) thermal->fail("a thermal condition needs thermal: spectral under solver");
  allowOnly(*thermal, {"T", "dot_T", "T_dot", "thermostat"}, {}, ignored);
  thermal->at("thermostat").requireWord("thermostat", {"shift", "scale"});
  const std::string_view key = oneOf(*thermal, {"T", "dot_T", "T_dot"});
  if (key.empty()) thermal->fail("thermal needs T or dot_T");
  const double end = key == "T" ? thermal->at(key).number() : start + time * thermal->at(key).number();
  if (!(end >= minTemperature && end <= maxTemperature))
    thermal->at(key).fail(fmt::format("{} leads to {:g} K, which is not from {:g} to {:g}", key, end,
                                      minTemperature, maxTemperature));
  file.hasThermostat = true;
  return {start, end};
}

void readStep(const YamlNode& step, bool elastic, bool fromRest, DamaskLoads& file, IgnoredKeys& ignored) {
  for (const std::string_view key : {"mechanics", "mechanical"}) {
    if (step.find(key) && !step.find("boundary_conditions"))
      refuseOlder(step, fmt::format("{} directly in a load step", key),
                  "boundary_conditions: {mechanical: ...}");
  }
  allowOnly(step, {"boundary_conditions", "boundary_condition", "discretization", "f_out", "f_restart"},
            {"estimate_rate"}, ignored);
  const std::string_view conditionsKey = oneOf(step, {"boundary_conditions", "boundary_condition"});
  const YamlNode conditions = step.at(conditionsKey.empty() ? "boundary_conditions" : conditionsKey);
  allowOnly(conditions, {"mechanical", "thermal"}, {}, ignored);
  Load load = readConditions(conditions.at("mechanical"), ignored);
  if (!file.loads.empty() && load.axes != file.loads.back().axes) {
    conditions.at("mechanical")
        .fail(
            "a change of R between load steps is not supported: DAMASK would make F jump, by "
            "turning it with the axes. For a path without a jump, list separate load files in a case file");
  }

  const YamlNode clock = step.at("discretization");
  allowOnly(clock, {"t", "N", "r"}, {}, ignored);
  load.time = clock.at("t").number();
  if (load.time <= 0) clock.at("t").fail("t must be positive");
  load.temperature = readTemperatures(conditions, load.time, file, ignored);
  const std::int64_t increments = clock.at("N").integer(1, INT32_MAX);
  // The longest stride that ends on each of DAMASK's outputs, and on the end of the step.
  const std::int64_t period = frequency(step, "f_out", 1);
  const std::int64_t stride = std::gcd(increments, period);
  load.steps = increments / stride;
  if (load.steps > Load::maxSteps)
    clock.fail(fmt::format("a case may have {} steps at most; raise f_out", Load::maxSteps));
  for (std::int64_t increment = period; period > 0 && increment <= increments; increment += period)
    file.outputSteps.push_back(file.steps + increment / stride);
  file.steps += load.steps;
  if (const std::int64_t restart = frequency(step, "f_restart", 0); restart > 0) {
    const std::int64_t every = std::max<std::int64_t>(restart / stride, 1);
    file.checkpointEvery = file.checkpointEvery == 0 ? every : std::min(file.checkpointEvery, every);
  }

  const double ratio = clock.find("r") ? clock.at("r").number() : 1;
  if (ratio <= 0 || std::abs(std::log(ratio)) * static_cast<double>(increments) > std::log(1e30))
    clock.at("r").fail("r must be positive, and r^N from 1e-30 to 1e30");
  try {
    load.validate(elastic);
  } catch (const InputError& error) {
    conditions.at("mechanical").fail(error.what());
  }
  const std::size_t before = file.loads.size();
  if (ratio != 1 &&
      appendGeometric(load, std::log(ratio) * static_cast<double>(stride), fromRest, file.loads)) {
    for (const Load& part : std::span(file.loads).subspan(before)) {
      if (!std::isnormal(part.time)) clock.at("t").fail("t is out of range for this r");
    }
    return;
  }
  if (ratio != 1) ignored.insert("r");
  file.loads.push_back(load);
}

/// Whether a free L_ik meets a shear F_kj where L_ij is given. DAMASK then leaves their product out of
/// dF_ij/dt, and so does not keep that L_ij.
bool freeRateMeetsShear(std::span<const Load> loads) {
  Matrix3<bool> sheared{};
  for (const Load& load : loads) {
    const bool byGradient = load.kinematics == Kinematics::VelocityGradient;
    const Matrix3<double>& motion = byGradient ? load.velocityGradient : load.deformation;
    // The second sweep follows a shear through two axes.
    for (int at = 0; at < 2 * 27; ++at) {
      const int i = at / 9 % 3;
      const int j = at / 3 % 3;
      const int k = at % 3;
      const bool free = load.stressGiven[i][k];
      if ((k != j && !(byGradient && sheared[k][j])) || (!free && motion[i][k] == 0)) continue;
      if (free && !load.stressGiven[i][j]) return true;
      sheared[i][j] = true;
    }
  }
  return false;
}

/// DAMASK 2 has a line for each load step, with words such as "time 10 incs 2".
bool isLoadOfVersion2(const std::filesystem::path& path) {
  const std::string text = readText(path, maxYamlBytes);
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view words = line.substr(0, line.find('#'));
    if (words.find(':') != std::string_view::npos) return false;
    for (const std::string_view word : split(words, blanks)) {
      const std::string key = simplified(word);
      if (key == "incs" || key == "increments" || key == "logincs" || key == "logincrements" ||
          key == "fdot" || key == "dotf" || key == "time")
        return true;
    }
  }
  return false;
}

void refuseOlderLoad(const std::filesystem::path& path) {
  if (!isLoadOfVersion2(path)) return;
  throw InputError(
      path.string() +
      ": this is the syntax of an older DAMASK; write a load.yaml, as in DAMASK 3.1: loadstep: "
      "[{boundary_conditions: {mechanical: {dot_F: ..., P: ...}}, discretization: {t: ..., N: ...}}], "
      "with tensors as three rows and x for *");
}

}  // namespace

DamaskLoads readDamaskLoads(const std::filesystem::path& path, bool elastic, bool fromRest,
                            const std::function<double()>& initialTemperature) {
  refuseOlderLoad(path);
  const YamlNode root = YamlNode::load(path);
  refuseOlderKeys(root, {"loadstep"});
  const std::vector<YamlNode> steps = root.at("loadstep").items();
  if (steps.empty()) root.at("loadstep").fail("loadstep is empty");
  IgnoredKeys ignored;
  allowOnly(root, {"loadstep"}, {"solver"}, ignored);
  DamaskLoads file;
  if (const auto solver = root.find("solver")) {
    allowOnly(*solver, {"mechanical", "thermal"}, {}, ignored);
    file.solver = solver->at("mechanical").text();
    if (const auto thermal = solver->find("thermal")) {
      if (!initialTemperature)
        thermal->fail("a thermal solver needs hpp damask; in a case, give the load a temperature");
      file.initialTemperature = initialTemperature();
    }
  }
  for (const YamlNode& step : steps) {
    readStep(step, elastic, fromRest, file, ignored);
    if (file.steps > Load::maxSteps)
      step.fail(fmt::format("a case may have {} steps at most; raise f_out", Load::maxSteps));
  }
  file.note = fmt::format("{}: {} load step{}{}", path.string(), steps.size(), steps.size() == 1 ? "" : "s",
                          describeIgnored(ignored));
  if (freeRateMeetsShear(file.loads))
    file.note += "; warning: hpp keeps L as given, which DAMASK does not where a sheared sample has x in L";
  return file;
}

}  // namespace hpp::detail::inline io
