#include "hpp/c/umat.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <mutex>

#include "points/model.hpp"

namespace {

using namespace hpp;

constexpr std::size_t longestName = 80;

/// Where Abaqus' 11, 22, 33, 12, 13, 23 are among a point's components.
constexpr int places[6] = {0, 1, 2, 5, 4, 3};

struct UserMaterial {
  UserMaterial(const ExecutionContext& context, const PointMaterial& material)
      : model(context, material), initialState(model.initialState(material.texture)) {}

  detail::PointModel model;
  std::vector<double> initialState;
};

/// Hosts give the name in capitals, whatever the user typed.
std::filesystem::path caseFileOf(std::string_view name) {
  const char* variable = std::getenv("HPP_MATERIALS");
  const std::filesystem::path folder = variable != nullptr && *variable != '\0' ? variable : ".";
  const std::string wanted = std::string(name) + ".toml";
  std::vector<std::filesystem::path> found;
  std::error_code ignored;  // A folder that cannot be read has no such file.
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (strcasecmp(entry.path().filename().c_str(), wanted.c_str()) == 0) found.push_back(entry.path());
  }
  if (found.size() > 1)
    throw InputError(
        fmt::format("both {} and {} have its name; keep one", found[0].string(), found[1].string()));
  if (found.empty()) {
    throw InputError(fmt::format("there is no {}, in any letter case, in {}; HPP_MATERIALS names the folder",
                                 wanted, std::filesystem::absolute(folder).string()));
  }
  return found[0];
}

/// The first thread to ask reads it, while the others wait. Each then remembers its last, and takes no lock.
const UserMaterial& materialNamed(std::string_view name) {
  using Materials = std::map<std::string, UserMaterial, std::less<>>;
  thread_local const Materials::value_type* last = nullptr;
  if (last != nullptr && last->first == name) return last->second;
  static std::mutex mutex;
  static auto& materials = *new Materials;  // Never destroyed: the host's threads may outlive main().
  const std::scoped_lock lock(mutex);
  auto found = materials.find(name);
  if (found == materials.end()) {
    const ExecutionContext context;
    const auto say = [](const std::string& line) { fmt::print(stderr, "hpp: {}\n", line); };
    found =
        materials.try_emplace(std::string(name), context, readPointMaterial(context, caseFileOf(name), say))
            .first;
  }
  last = &*found;
  return found->second;
}

/// exp(strain) rotation, from a host's engineering strains and its matrix by columns.
Matrix3<double> relativeDeformation(const double* strains, int count, const double* rotation) {
  Matrix3<double> strain{};
  for (int at = 0; at < count; ++at) {
    const auto [row, column] = symmetricComponents[places[at]];
    strain[row][column] += strains[at] / 2;
    strain[column][row] += strains[at] / 2;
  }
  Matrix3<double> columns{};
  std::memcpy(&columns, rotation, sizeof columns);
  return product(identityMatrix<double>() + detail::exponential(strain), transposed(columns));
}

/// Asks for half the increment. Abaqus passes a large PNEWDT. CalculiX passes -1, or what an earlier point
/// asked for, and heeds only a positive value.
void cutBack(double& pnewdt) {
  constexpr double ratio = 0.5;
  if (!(pnewdt > 0 && pnewdt < ratio)) pnewdt = ratio;
}

/// Any plausible stress could be in equilibrium, and so pass for a result where PNEWDT is ignored. NaN
/// cannot, but it ends CalculiX, which factorises its matrix once before it heeds PNEWDT. That host is known
/// by a PNEWDT that comes in below 1, and gets an absurd stress, positive definite so that the matrix stays
/// regular.
void spoilStress(double* stress, int count, double pnewdt) {
  constexpr double absurd = 1e15;
  for (int at = 0; at < count; ++at) stress[at] = pnewdt < 1 ? (at < 3 ? 2 * absurd : absurd) : NAN;
}

[[noreturn]] void stop(std::string_view name, const char* reason, int status) {
  static std::mutex first;
  first.lock();  // Only one thread may call exit().
  fmt::print(stderr, "hpp: material {}: {}\n", name, reason);
  std::exit(status);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): Fortran's name for HPP_UMAT.
void hpp_umat_(double* stress, double* statev, double* ddsdde, double* /*sse*/, double* /*spd*/,
               double* /*scd*/, double* /*rpl*/, double* /*ddsddt*/, double* /*drplde*/, double* /*drpldt*/,
               const double* /*stran*/, const double* dstran, const double* /*time*/, const double* dtime,
               const double* temp, const double* dtemp, const double* /*predef*/, const double* /*dpred*/,
               const char* cmname, const int* ndi, const int* /*nshr*/, const int* ntens, const int* nstatv,
               const double* /*props*/, const int* /*nprops*/, const double* /*coords*/, const double* drot,
               double* pnewdt, const double* /*celent*/, const double* /*dfgrd0*/, const double* /*dfgrd1*/,
               const int* noel, const int* npt, const int* /*layer*/, const int* /*kspt*/,
               const int* /*jstep*/, const int* /*kinc*/, size_t nameLength) {
  std::string_view name(cmname, strnlen(cmname, std::min(nameLength, longestName)));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
  try {
    const int count = *ntens;
    if (*ndi != 3 || (count != 4 && count != 6))
      throw InputError(
          "it needs solid, plane-strain or axisymmetric elements, not plane stress, shells or beams");
    if (!std::isfinite(*dtime) || *dtime < 0) throw InputError("DTIME must be finite, and not negative");
    const UserMaterial& material = materialNamed(name);
    if (*nstatv < material.model.stateSize()) {
      throw InputError(fmt::format("it needs {} state variables (*DEPVAR), and has {}",
                                   material.model.stateSize(), *nstatv));
    }
    // A host that cuts an increment back restores STATEV, and with that removes the mark of a failure.
    double& slip = statev[offsetof(detail::PointHeader, slip) / sizeof(double)];
    if (std::isnan(slip)) {
      throw Error(
          fmt::format("element {}, point {} failed in an increment that the host accepted in spite of "
                      "PNEWDT; use automatic "
                      "increments, or smaller ones with a strain below {}",
                      *noel, *npt, MaterialPoints::maxStrainStep));
    }
    // Hosts start the state at zero, which det F never is.
    if (statev[offsetof(detail::PointHeader, volume) / sizeof(double)] == 0)
      std::copy(material.initialState.begin(), material.initialState.end(), statev);

    // A host that was given no temperatures passes 0.
    const double temperature = material.model.dependsOnTemperature() ? *temp + *dtemp : 0;
    if (material.model.dependsOnTemperature() &&
        !(temperature >= minTemperature && temperature <= maxTemperature)) {
      throw InputError(
          fmt::format("it depends on temperature, so the host must give one in kelvin, not {}", temperature));
    }
    Matrix3<double> motion = relativeDeformation(dstran, count, drot);
    detail::PointTrial trial{};
    double cauchy[6];
    double tangent[36];
    PointStatus status{};
    const detail::PointBatch batch{
        1,      statev, &trial,  motion[0].values, Motion::RelativeDeformation,
        *dtime, cauchy, tangent, &status,          temperature > 0 ? &temperature : nullptr};
    material.model.run(detail::PointTask::Update, batch);
    if (status == PointStatus::Ok) {
      material.model.run(detail::PointTask::Commit, batch);
      for (int at = 0; at < count; ++at) stress[at] = cauchy[places[at]];
    } else {
      spoilStress(stress, count, *pnewdt);
      cutBack(*pnewdt);
      // The host may factorise its matrix before it cuts the step, so it gets the tangent at rest.
      motion = identityMatrix<double>();
      material.model.run(detail::PointTask::Update, batch);
      if (status != PointStatus::Ok)
        throw Error("a point fails even at rest; STATEV must start as zeros, and be left to the UMAT");
      slip = NAN;
    }
    for (int by = 0; by < count; ++by) {
      for (int of = 0; of < count; ++of) ddsdde[of + count * by] = tangent[6 * places[of] + places[by]];
    }
  } catch (const InputError& error) {
    stop(name, error.what(), 2);
  } catch (const std::exception& error) {
    stop(name, error.what(), 1);
  }
}
