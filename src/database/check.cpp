// Measures a crystal database against exact solves.
#include <fmt/format.h>

#include <array>

#include "database/response_model.hpp"
#include "database/return_map_build.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {
namespace {

/// Sums of squares of stress, spin and slip.
Vector3<double> squares(const CrystalResponse<double>& a, const CrystalResponse<double>& b = {}) {
  return {dot(a.stress - b.stress, a.stress - b.stress), dot(a.spin - b.spin, a.spin - b.spin),
          (a.slip - b.slip) * (a.slip - b.slip)};
}

std::vector<DatabaseError> checkReturnMap(const ExecutionContext& context, const CrystalDatabase& database,
                                          std::int64_t samples) {
  constexpr std::array softnesses{0.0, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 1.0, 4.0};
  std::vector<SpringDrive> drives;
  for (const double softness : softnesses) {
    const std::vector<SpringDrive> more = detail::randomDrives(samples, softness);
    drives.insert(drives.end(), more.begin(), more.end());
  }
  const auto exact = returnMapResponses(context, database.material(), drives);
  // Spin and slip vanish with growing softness, so their errors are set against those of a rigid drive.
  Vector3<double> rigid{};
  for (std::int64_t at = 0; at < samples; ++at) rigid = rigid + squares(exact[at]);

  std::vector<DatabaseError> errors;
  for (const Evaluator evaluator : {Evaluator::Series, Evaluator::Table}) {
    const auto approximate =
        returnMapResponses(context, database.material(), drives, evaluator, Precision::Single, database);
    for (std::int64_t first = 0; first < std::ssize(drives); first += samples) {
      Vector3<double> error{};
      double size = 0;
      double along = 0;
      for (std::int64_t at = first; at < first + samples; ++at) {
        error = error + squares(approximate[at], exact[at]);
        size += dot(exact[at].stress, exact[at].stress);
        along += dot(approximate[at].stress, exact[at].stress);
      }
      // A linear cubic crystal has no spin at all, so a thousandth of the slip stands in for it.
      const double spinSize = std::max(rigid[1], 1e-6 * rigid[2]);
      errors.push_back({.terms = database.terms(),
                        .stress = std::sqrt(error[0] / size),
                        .spin = std::sqrt(error[1] / spinSize),
                        .slip = std::sqrt(error[2] / rigid[2]),
                        .softness = drives[first].softness,
                        .throughTable = evaluator == Evaluator::Table,
                        .bias = along / size - 1});
    }
  }
  return errors;
}

}  // namespace

std::vector<DatabaseError> checkDatabase(const ExecutionContext& context, const CrystalDatabase& database,
                                         std::int64_t samples) {
  constexpr int thetas = 16;
  if (samples < thetas) throw InputError(fmt::format("a check needs at least {} samples", thetas));
  if (database.isReturnMap()) return checkReturnMap(context, database, samples);
  std::array<std::vector<Quaternion<double>>, thetas> orientations;
  for (std::int64_t id = 0; id < samples; ++id) {
    orientations[id % thetas].push_back(randomOrientation(0, id, RandomPurpose::DatabaseCheck));
  }
  const auto respond = [&](Evaluator evaluator, const CrystalDatabase& source) {
    detail::ResponseModel<double> model(context, database.material(), evaluator, source);
    std::vector<CrystalResponse<double>> all;
    for (int theta = 0; theta < thetas; ++theta) {
      model.setTheta((theta + 0.5) * pi / 3 / thetas);
      for (const CrystalResponse<double>& response : model.respond(orientations[theta]))
        all.push_back(response);
    }
    return all;
  };
  const std::vector<CrystalResponse<double>> exact = respond(Evaluator::Exact, database);

  std::vector<DatabaseError> errors;
  for (std::int64_t terms = 256; terms / 4 < database.terms() || errors.empty(); terms *= 4) {
    const CrystalDatabase cut = database.truncated(terms);
    const std::vector<CrystalResponse<double>> approximate = respond(Evaluator::Series, cut);
    Vector3<double> error{};
    Vector3<double> size{};
    for (std::int64_t at = 0; at < samples; ++at) {
      error = error + squares(approximate[at], exact[at]);
      size = size + squares(exact[at]);
    }
    errors.push_back({cut.terms(), std::sqrt(error[0] / size[0]), std::sqrt(error[1] / size[1]),
                      std::sqrt(error[2] / size[2])});
  }
  return errors;
}

}  // namespace hpp
