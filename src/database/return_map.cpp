#include "hpp/database/return_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "database/return_map_kernels.hpp"
#include "database/return_map_model.hpp"

namespace hpp {
namespace {

template <class T>
std::vector<CrystalResponse<double>> mapIn(const ExecutionContext& context, const Material& material,
                                           std::span<const SpringDrive> drives, Evaluator evaluator,
                                           const std::optional<CrystalDatabase>& database) {
  const std::int64_t count = std::ssize(drives);
  std::vector<T> rows(6 * count);
  for (std::int64_t at = 0; at < count; ++at) {
    for (int i = 0; i < 5; ++i) rows[i * count + at] = static_cast<T>(drives[at].drive[i]);
    rows[5 * count + at] = static_cast<T>(drives[at].softness);
  }
  const Buffer<T> inputs(context, rows);
  Buffer<T> outputs(context.device, 9 * count);
  if (evaluator == Evaluator::Exact) {
    outputs.zero(context);
    detail::forEachLanes(context, count,
                         detail::SolveReturnMap<T>::of(material, inputs.data(), outputs.data(), count));
  } else {
    if (!database) throw InputError(fmt::format("the {} evaluator needs a database", name(evaluator)));
    database->requireMaterial(material);
    const detail::ReturnMapModel<T> model(context, evaluator, *database);
    const auto read = [&]<class Reader>(const Reader& reader) {
      detail::forEachLanes(context, count,
                           detail::ReadReturnMap<Reader>{reader, inputs.data(), outputs.data(), count});
    };
    std::visit(read, model.reader());
    context.synchronize();  // The kernel reads the model's arrays.
  }

  rows = outputs.toHost(context);
  std::vector<CrystalResponse<double>> responses(count);
  for (std::int64_t at = 0; at < count; ++at) {
    Vector<double, 9> values{};
    for (int i = 0; i < 9; ++i) values[i] = rows[i * count + at];
    responses[at] = detail::toResponse(values);
    if (std::isfinite(norm(values))) continue;
    throw Error(fmt::format("no stress was found for the drive ({}) at a softness of {}",
                            fmt::join(drives[at].drive.values, ", "), drives[at].softness));
  }
  return responses;
}

}  // namespace

std::vector<CrystalResponse<double>> returnMapResponses(const ExecutionContext& context,
                                                        const Material& material,
                                                        std::span<const SpringDrive> drives,
                                                        Evaluator evaluator, Precision precision,
                                                        const std::optional<CrystalDatabase>& database) {
  // This lets through a drive that was normalised in single precision.
  constexpr double normTolerance = 1e-5;
  const auto usable = [](const SpringDrive& entry) {
    return std::abs(norm(entry.drive) - 1) < normTolerance && entry.softness >= 0;
  };
  if (!std::all_of(drives.begin(), drives.end(), usable))
    throw InputError("each drive must have a norm of 1, and a softness of 0 or more");
  material.requireProportional("this return map");
  if (evaluator == Evaluator::Auto) evaluator = database ? Evaluator::Table : Evaluator::Exact;
  const auto respond = precisionFor(material, precision) == Precision::Single ? mapIn<float> : mapIn<double>;
  return respond(context, material, drives, evaluator, database);
}

}  // namespace hpp
