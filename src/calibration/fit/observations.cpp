#include "calibration/fit/observations.hpp"

#include <algorithm>
#include <numeric>

#include "calibration/fit/strain_groups.hpp"

namespace hpp::detail::inline calibration {
namespace {

Series seriesOf(const FlowCurve& curve, std::size_t first) {
  const std::vector<HalfCycle> halves =
      curve.halfCycles.empty() ? std::vector<HalfCycle>{{curve.strain.size(), 1}} : curve.halfCycles;
  // A loop's elastic flanks take no plastic strain, so its points are spread by their total strain.
  const double compliance = !curve.halfCycles.empty() && curve.modulus ? 1 / *curve.modulus : 0;
  Series series{.first = first,
                .compliance = compliance,
                .strainErrors = std::vector<Numbers>(curve.strainErrors.size())};
  for (std::size_t half = 0, begin = 0; half < halves.size(); begin = halves[half++].end) {
    Numbers path;
    for (std::size_t at = begin; at < halves[half].end; ++at)
      path.push_back(halves[half].sense * (curve.strain[at] + compliance * curve.stress[at]));
    const StrainGroups groups(path, std::max(1000 / static_cast<double>(halves.size()), 40.0));
    const auto means = [&](const Numbers& values) {
      return groups.means(std::span(values).subspan(begin, path.size()));
    };
    const Numbers strain = means(curve.strain);
    const Numbers stress = means(curve.stress);
    const double span = std::max(std::ranges::max(path) - std::ranges::min(path), 1e-9);
    for (std::size_t at = 0; at < groups.size(); ++at) {
      series.points.push_back({half, strain[at], stress[at]});
      series.weights.push_back(span * groups.shares()[at]);
    }
    for (std::size_t at = 0; at < curve.strainErrors.size(); ++at)
      std::ranges::copy(means(curve.strainErrors[at]), std::back_inserter(series.strainErrors[at]));
  }
  const double total = std::reduce(series.weights.begin(), series.weights.end());
  double level = 0;
  for (std::size_t at = 0; at < series.points.size(); ++at)
    level += series.weights[at] / total * std::abs(series.points[at].stress);
  for (double& weight : series.weights) weight = std::sqrt(weight / total) / level;
  return series;
}

}  // namespace

Observations::Observations(const std::vector<Experiment>& experiments,
                           const std::vector<MeasuredRValue>& rValues) {
  for (const Experiment& experiment : experiments) {
    for (const CurvePoint& point : series.emplace_back(seriesOf(experiment.curve, values.size())).points)
      values.push_back(point.stress);
  }
  stressCount = values.size();
  for (const auto& [angle, r, error] : rValues) {
    values.push_back(r / (1 + r));
    contractionErrors.push_back(error.value_or(std::max(0.05 * r, 0.02)) / ((1 + r) * (1 + r)));
  }
}

Numbers Observations::read(const TestRig& rig, const Responses& responses) const {
  Numbers model;
  for (std::size_t index = 0; index < series.size(); ++index)
    std::ranges::copy(rig.read(index, responses.curves[index], series[index].points),
                      std::back_inserter(model));
  std::ranges::copy(responses.contractions, std::back_inserter(model));
  return model;
}

Numbers Observations::factors(const Numbers& model, const Numbers& target) const {
  Numbers result;
  for (const Series& one : series) {
    double overlap = 0;
    double squares = 0;
    for (std::size_t at = 0; at < one.points.size(); ++at) {
      const double weighted = one.weights[at] * one.weights[at] * model[one.first + at];
      overlap += weighted * target[one.first + at];
      squares += weighted * model[one.first + at];
    }
    result.resize(one.first + one.points.size(), overlap / squares);
  }
  result.resize(values.size(), 1);
  return result;
}

}  // namespace hpp::detail::inline calibration
