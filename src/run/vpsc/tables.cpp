#include "run/vpsc/tables.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/quaternion_of_matrix.hpp"
#include "loading/kinematics.hpp"
#include "self_consistent/elastic_average.hpp"

namespace hpp::detail::inline run {
namespace {

constexpr const char* stresses = "STR_STR.OUT";
constexpr const char* densities = "DIS_DEN.OUT";
constexpr const char* lankford = "LANKFORD.OUT";
constexpr const char* yieldSurface = "PCYS.OUT";

std::string ofPhase(std::string_view kind, std::size_t phase) {
  return fmt::format("{}_PH{}.OUT", kind, phase + 1);
}

template <class... Values>
void append(std::string& text, fmt::format_string<Values...> format, Values&&... values) {
  fmt::format_to(std::back_inserter(text), format, std::forward<Values>(values)...);
}

/// Fortran's Ew.d, as in 0.26995E+01.
void appendScientific(std::string& text, double value, int width, int digits) {
  const std::string plain = fmt::format("{:.{}e}", std::abs(value) < 1e-99 ? 0 : std::abs(value), digits - 1);
  const std::size_t mark = plain.find('e');
  if (mark == std::string::npos) return append(text, "{:>{}}", "NaN", width);
  const bool isZero = plain[0] == '0';
  append(text, "{:>{}}{}{}E{:+03}", value < 0 && !isZero ? "-0." : "0.", width - digits - 4, plain[0],
         std::string_view(plain).substr(2, mark - 2), isZero ? 0 : std::stoi(plain.substr(mark + 1)) + 1);
}

/// Fortran's Fw.d. Where that would touch its neighbour or overflow, this keeps a blank and the digits.
void appendFixed(std::string& text, double value, int width, int decimals) {
  append(text, " {:#{}.{}f}", std::abs(value) < std::pow(10, -decimals) / 2 ? 0 : value, width - 1, decimals);
}

/// What rounding leaves of a zero is written as zero.
void appendTensor(std::string& text, const Matrix3<double>& tensor) {
  text += "   ";
  for (const auto& [i, j] : symmetricComponents)
    appendScientific(text, std::abs(tensor[i][j]) < 1e-12 * frobeniusNorm(tensor) ? 0 : tensor[i][j], 13, 5);
}

void appendTensorHeadings(std::string& text, std::string_view symbol) {
  for (const auto& [i, j] : symmetricComponents) append(text, "{:>11}{}{}", symbol, i + 1, j + 1);
}

/// VPSC's first and last angles are from -180 to 180 degrees.
void appendAngles(std::string& text, const Quaternion<double>& orientation) {
  for (const double angle : toEuler(orientation).values)
    append(text, "{:8.2f}", (angle > pi ? angle - 2 * pi : angle) / degree);
}

/// In VPSC's crystal axes.
Texture textureOf(const VpscInput& input, const VpscStepper& stepper, std::size_t phase) {
  const std::int64_t count = input.phases[phase].texture.size();
  const Quaternion<double> back = conjugate(toQuaternion(input.crystals[phase].frame));
  std::vector<Quaternion<double>> orientations = stepper.orientations(phase, 0, count);
  for (Quaternion<double>& orientation : orientations) orientation = compose(orientation, back);
  return Texture(std::move(orientations), stepper.weights(phase, 0, count));
}

double total(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

}  // namespace

VpscTables::VpscTables(const VpscInput& input, VpscStepper& stepper) : input_(input), stepper_(stepper) {
  texts[stresses];
  for (std::size_t phase = 0; phase < input.phases.size(); ++phase) {
    texts[ofPhase("ACT", phase)];
    texts[ofPhase("TEX", phase)];
  }
  for (const VpscProcess& process : input.processes) {
    if (std::holds_alternative<VpscLankfordProbes>(process)) texts[lankford];
    if (std::holds_alternative<VpscYieldProbes>(process)) texts[yieldSurface];
  }
  const Material& material = input.phases[0].material;
  if (material.hardening.law().name != "dislocation_density") return;
  std::string& text = texts[densities] = "    EPSACU  ";
  for (const SlipFamily& family : material.slip) {
    if (family.isTwin) break;
    text += " Rho_for_mod";
    modeEnds_.push_back((modeEnds_.empty() ? 0 : modeEnds_.back()) + std::ssize(material.systemsOf(family)));
  }
  text += "     Rho_deb     Rho_tot\n";
  addDensities();
}

void VpscTables::beginProcess(Rows rows) {
  rows_ = rows;
  row_ = 0;
}

void VpscTables::addHeadings(const VpscSolution& solution) {
  const bool isProbe = rows_ == Rows::Probes;
  std::string& text = texts[stresses];
  append(text, "{:>13}{:>13}", isProbe ? "Dvm" : "Evm", rows_ == Rows::Creep ? "Dvm" : "Svm");
  appendTensorHeadings(text, isProbe ? "D" : "E");
  text += "      ";
  appendTensorHeadings(text, rows_ == Rows::Creep ? "D" : solution.knowsPressure ? "SCAU" : "SDEV");
  append(text, "      TEMP{}    TAYLAV      WORKAV      WRATE1      WRATE2 \n", isProbe ? "" : "      TIME");
  for (std::size_t phase = 0; phase < input_.phases.size(); ++phase) {
    const Material& material = input_.phases[phase].material;
    std::string& table = texts[ofPhase("ACT", phase)];
    table += isProbe ? "    STEP   AVACS" : "   STRAIN    AVACS";
    if (!isProbe && material.hasTwins()) table += "    PRITW    SECTW";
    for (std::size_t mode = 1; mode <= material.slip.size(); ++mode)
      append(table, "{:>{}}", fmt::format("MODE{}", mode), isProbe ? 8 : 9);
    for (std::size_t mode = 1; mode <= material.slip.size(); ++mode) {
      if (!isProbe && material.slip[mode - 1].isTwin)
        append(table, "{:>9}{:>9}", fmt::format("TWFR{}", mode), fmt::format("EFFR{}", mode));
    }
    table += '\n';
  }
}

void VpscTables::addSolution(const VpscSolution& solution, const Matrix3<double>& axes) {
  if (row_++ == 0) addHeadings(solution);
  const bool isProbe = rows_ == Rows::Probes;
  const Matrix3<double> stretching = fromAxes(transposed(axes), toMatrix(solution.stretching()));
  std::string& text = texts[stresses];
  appendScientific(text, isProbe ? solution.equivalentRate() : stepper_.equivalentStrain, 13, 5);
  appendScientific(text, rows_ == Rows::Creep ? solution.equivalentRate() : vonMises(solution.stress), 13, 5);
  appendTensor(text, isProbe ? stretching : stepper_.strain);
  appendTensor(text, rows_ == Rows::Creep ? stretching : fromAxes(transposed(axes), solution.cauchyStress()));
  appendFixed(text, stepper_.temperature, 10, 0);
  if (!isProbe) appendScientific(text, stepper_.time, 10, 3);
  appendFixed(text, solution.taylorFactor, 10, 3);
  work_ += solution.grainPower * lastDuration;
  for (const double value : {work_, dot(solution.stress, solution.stretching()), solution.grainPower})
    appendScientific(text, value, 12, 4);
  text += '\n';
  addActivities(solution);
}

void VpscTables::addActivities(const VpscSolution& solution) {
  double slipRate = 0;
  for (std::size_t phase = 0; phase < input_.phases.size(); ++phase)
    slipRate += input_.phases[phase].fraction * total(solution.phases[phase].slipRates);
  const bool isProbe = rows_ == Rows::Probes;
  for (std::size_t phase = 0; phase < input_.phases.size(); ++phase) {
    const Material& material = input_.phases[phase].material;
    const PredominantTwins& twins = stepper_.twins(phase);
    std::string& text = texts[ofPhase("ACT", phase)];
    const auto add = [&](double value) { appendFixed(text, value, isProbe ? 8 : 9, isProbe ? 3 : 4); };
    isProbe ? append(text, "{:8}", row_) : add(controlledStrain);
    add(solution.phases[phase].activeSystems);
    if (!isProbe && material.hasTwins()) std::ranges::for_each(twins.reoriented.values, add);
    for (const double rate : solution.phases[phase].slipRates)
      add(slipRate > 0 ? input_.phases[phase].fraction * rate / slipRate : 0);
    for (std::size_t mode = 0; mode < material.slip.size(); ++mode) {
      if (isProbe || !material.slip[mode].isTwin) continue;
      add(twins.accumulated[mode]);
      add(twins.effective[mode]);
    }
    text += '\n';
  }
}

void VpscTables::addDensities() {
  if (!texts.contains(densities)) return;
  const std::vector<double> forest = stepper_.meanVariables(0, "forest density");
  const double debris = stepper_.meanVariables(0, "debris density")[0];
  std::string& text = texts[densities];
  appendScientific(text, controlledStrain, 12, 4);
  std::ptrdiff_t first = 0;
  for (const std::ptrdiff_t end : modeEnds_)
    appendScientific(text, std::reduce(forest.begin() + std::exchange(first, end), forest.begin() + end), 12,
                     4);
  appendScientific(text, debris, 12, 4);
  appendScientific(text, total(forest) + debris, 12, 4);
  text += '\n';
}

void VpscTables::addTextures() {
  for (std::size_t phase = 0; phase < input_.phases.size(); ++phase) {
    const auto& [axes, orientation] = stepper_.shape(phase);
    const Texture texture = textureOf(input_, stepper_, phase);
    std::string& text = texts[ofPhase("TEX", phase)];
    append(text, "TEXTURE AT STRAIN ={:10.4f}\n", controlledStrain);
    // VPSC lists the middle axis first, and then the longest.
    for (const int axis : {1, 0, 2}) appendFixed(text, axes[axis], 8, 3);
    text += "  <-- length of average ellipsoid axes for phase\n";
    appendAngles(text, compose(orientation, fromRotationVector({0, 0, pi / 2})));
    append(text, "  <-- Euler angles of average ellipsoid axes for phase\nB{:10}\n", texture.size());
    // A large texture's weights need more than VPSC's seven decimals.
    const int decimals = std::max(7, 3 + static_cast<int>(std::log10(texture.size())));
    for (std::int64_t id = 0; id < texture.size(); ++id) {
      appendAngles(text, texture.orientation(id));
      append(text, "{:{}.{}f}\n", input_.phases[phase].fraction * texture.weight(id), decimals + 5, decimals);
    }
  }
}

void VpscTables::addLankford(std::span<const TensileTest> tests) {
  std::vector<ElasticPhase> phases;
  for (std::size_t at = 0; at < input_.phases.size(); ++at)
    phases.push_back({input_.crystals[at].stiffness, textureOf(input_, stepper_, at),
                      input_.phases[at].fraction, stepper_.shape(at)});
  std::vector<Vector3<double>> directions;
  for (const TensileTest& test : tests) directions.push_back(transposed(test.axes)[0]);
  const std::vector<double> moduli = youngsModuli(phases, directions);
  std::string& text = texts[lankford];
  text += " ANGLE     YOUNG     LANKF       D(1,1)    D(2,2)    D(3,3)    D(1,2)       S(1,1)    S(1,2)\n";
  for (std::size_t at = 0; at < tests.size(); ++at) {
    const auto& [angle, axes, solution] = tests[at];
    const Matrix3<double> rate = fromAxes(transposed(axes), toMatrix(solution.stretching()));
    const Matrix3<double> stress = fromAxes(transposed(axes), solution.cauchyStress());
    appendFixed(text, angle, 6, 1);
    appendFixed(text, moduli[at], 10, 1);
    appendFixed(text, rate[1][1] / rate[2][2], 10, 2);
    text += "   ";
    for (const double value : {rate[0][0], rate[1][1], rate[2][2], rate[0][1]})
      appendFixed(text, value, 10, 4);
    text += "   ";
    const double factor =
        std::sqrt(1.5) * dot(solution.stress, normalized(solution.stretching())) / solution.meanStrength;
    for (const double value : {stress[0][0], stress[0][1], factor}) appendFixed(text, value, 10, 3);
    text += '\n';
  }
}

void VpscTables::addYieldSurface(const VpscYieldProbes& plane, std::span<const Vector<double, 4>> points) {
  std::string& text = texts[yieldSurface];
  append(text, "{0:>11}{2}{0:>11}{3}{1:>11}{2}{1:>11}{3}      angS      angD      angN\n", "S", "D",
         plane.first + 1, plane.second + 1);
  for (std::size_t row = 0; row <= points.size(); ++row) {
    const Vector<double, 4>& point = points[row % points.size()];
    const Vector<double, 4> chord =
        points[(row + 1) % points.size()] - points[(row + points.size() - 1) % points.size()];
    for (const double value : point.values) appendScientific(text, value, 12, 4);
    for (const double angle :
         {std::atan2(point[1], point[0]), std::atan2(point[3], point[2]), std::atan2(chord[0], -chord[1])})
      appendFixed(text, angle / degree, 10, 2);
    text += '\n';
  }
}

}  // namespace hpp::detail::inline run
