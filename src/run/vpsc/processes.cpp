#include "run/vpsc/processes.hpp"

#include <fmt/format.h>

#include "core/quaternion_of_matrix.hpp"
#include "hpp/core/error.hpp"
#include "io/formats/fortran_lists.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline run {
namespace {

constexpr double fastest = 1e15;

/// Forward Euler steps of more than this, in |L| dt, would turn the grains inside out.
constexpr double largestStep = 1;

Vector3<double> readRates(FortranFile& file) {
  Vector3<double> row{};
  for (double& rate : row.values) rate = file.real("a component of the velocity gradient", -fastest, fastest);
  return row;
}

/// Reads the stresses, and marks those that the flags of L leave to be given.
void readStresses(FortranFile& file, const Matrix3<bool>& imposed, Load& load) {
  file.line("the flags of the stress");
  for (int i = 0; i < 3; ++i) {
    file.list();
    for (int j = i; j < 3; ++j) {
      if (file.flag("a flag of the stress") == (imposed[i][j] && imposed[j][i]))
        file.fail(fmt::format("either the rate or the stress of component {}{} must be imposed, and not both",
                              i + 1, j + 1));
    }
  }
  file.line("the stress");
  for (int i = 0; i < 3; ++i) {
    file.list();
    for (int j = i; j < 3; ++j) {
      load.stress[i][j] = load.stress[j][i] = file.real("a component of the stress", -1e12, 1e12);
      load.stressGiven[i][j] = !imposed[i][j];
      load.stressGiven[j][i] = !imposed[j][i];
    }
  }
}

void checkControl(const std::filesystem::path& path, VpscLoad& process) {
  const Load& load = process.load;
  const auto fail = [&](const char* reason) {
    throw InputError(fmt::format("{}: {}", path.string(), reason));
  };
  const Matrix3<double>& gradient = load.velocityGradient;
  if (!load.stressGiven[0][0] && !load.stressGiven[1][1] && !load.stressGiven[2][2] &&
      std::abs(trace(gradient)) > 1e-2 * frobeniusNorm(gradient))
    fail("L11, L22 and L33 are all imposed, so they must sum to zero");
  if (process.control == VpscLoad::byTime) {
    process.isCreep = !load.imposesRate();
    return;
  }
  if (process.control > 0) {
    const auto [i, j] = symmetricComponents[process.control - 1];
    process.isCreep = load.stressGiven[i][j] || load.stressGiven[j][i];
    if (process.isCreep) return;
    const double rate = std::abs(gradient[i][j] + gradient[j][i]) / 2;
    if (rate == 0) fail("the component that controls the steps has a rate of zero");
    if (process.increment * frobeniusNorm(gradient) > 2 * largestStep * rate)
      fail("the steps are too large; lower the increment");
  }
  if (!load.imposesRate())
    fail("it imposes no strain rate, so a component with a given stress must control its steps");
  if (process.increment > largestStep) fail("the steps are too large; lower the increment");
}

}  // namespace

VpscLoad readVpscLoad(const std::filesystem::path& path) {
  FortranFile file(path);
  VpscLoad process;
  Load& load = process.load;
  load.time = 1;
  load.steps = file.list().integer("the number of steps", 0, Load::maxSteps);
  process.control = file.integer("the controlling component", 0, VpscLoad::byTime);
  process.increment = file.real("the increment", 1e-30, 1e30);
  // Version 7 gives one temperature.
  load.temperature = filled<double, 2>(file.real("the temperature", 0, maxTemperature));
  if (file.numbersLeft() > 0) load.temperature[1] = file.real("the last temperature", 0, maxTemperature);
  Matrix3<bool> imposed{};
  file.line("the flags of the velocity gradient");
  for (Vector3<bool>& row : imposed.values) {
    file.list();
    for (bool& flag : row.values) flag = file.flag("a flag of the velocity gradient");
  }
  file.line("the velocity gradient");
  for (Vector3<double>& row : load.velocityGradient.values) row = readRates(file.list());
  readStresses(file, imposed, load);
  checkControl(path, process);
  return process;
}

VpscHistory readVpscHistory(const std::filesystem::path& path) {
  FortranFile file(path);
  VpscHistory history;
  const int count = file.list().integer("the number of rows", 1, Load::maxSteps);
  file.line("the rows");
  while (std::ssize(history.rows) < count) {
    file.list().real("the row's number");
    Matrix3<double> gradient{};
    for (Vector3<double>& row : gradient.values) row = readRates(file);
    gradient = gradient - scaled(trace(gradient) / 3, identityMatrix<double>());
    const double time = file.real("the row's time", 0, 1e30);
    if (frobeniusNorm(gradient) * time > largestStep)
      file.fail("this step is too large; divide it among more rows");
    history.rows.push_back({gradient, time});
  }
  return history;
}

VpscRotation readVpscRotation(const std::filesystem::path& path) {
  FortranFile file(path);
  Matrix3<double> matrix{};
  file.afterHeading();
  for (Vector3<double>& row : matrix.values) row = file.reals<3>("a component of the rotation");
  // People type a rotation to three figures.
  if (!(frobeniusNorm(product(matrix, transposed(matrix)) - identityMatrix<double>()) < 0.02 &&
        determinant(matrix) > 0))
    file.fail("this matrix is not a rotation");
  return {toQuaternion(matrix)};
}

std::int64_t solvesOf(const VpscProcess& process) {
  if (const auto* load = std::get_if<VpscLoad>(&process)) return load->load.steps + 1;
  if (const auto* history = std::get_if<VpscHistory>(&process)) return std::ssize(history->rows);
  if (const auto* tests = std::get_if<VpscLankfordProbes>(&process))
    return static_cast<std::int64_t>(90.001 / tests->step) + 1;
  return std::holds_alternative<VpscYieldProbes>(process) ? 72 : 0;
}

}  // namespace hpp::detail::inline run
