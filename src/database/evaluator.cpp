#include "hpp/database/evaluator.hpp"

#include <algorithm>

#include "database/response_model.hpp"

namespace hpp {
namespace {

template <class T>
std::vector<CrystalResponse<double>> respondIn(const ExecutionContext& context, const Material& material,
                                               double theta, std::span<const Quaternion<double>> orientations,
                                               Evaluator evaluator,
                                               const std::optional<CrystalDatabase>& database) {
  detail::ResponseModel<T> model(context, material, evaluator, database);
  model.setTheta(theta);
  std::vector<CrystalResponse<double>> responses;
  responses.reserve(orientations.size());
  for (const CrystalResponse<T>& response : model.respond(orientations)) {
    responses.push_back({cast<double>(response.stress), cast<double>(response.spin), response.slip});
  }
  return responses;
}

}  // namespace

std::string_view name(Evaluator evaluator) {
  constexpr std::string_view names[] = {"auto", "series", "table", "exact"};
  return names[static_cast<int>(evaluator)];
}

std::vector<CrystalResponse<double>> crystalResponses(const ExecutionContext& context,
                                                      const Material& material, double theta,
                                                      std::span<const Quaternion<double>> orientations,
                                                      Evaluator evaluator, Precision precision,
                                                      const std::optional<CrystalDatabase>& database) {
  const auto usable = [](const Quaternion<double>& q) { return std::isnormal(norm(q)); };
  if (!std::isfinite(theta) || !std::all_of(orientations.begin(), orientations.end(), usable)) {
    throw InputError("theta and the orientations must be finite, and no quaternion zero");
  }
  if (evaluator == Evaluator::Auto) evaluator = database ? Evaluator::Table : Evaluator::Exact;
  const auto respond =
      precisionFor(material, precision) == Precision::Single ? respondIn<float> : respondIn<double>;
  return respond(context, material, theta, orientations, evaluator, database);
}

}  // namespace hpp
