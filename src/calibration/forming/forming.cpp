#include "hpp/calibration/forming.hpp"

#include <fmt/format.h>

#include "calibration/forming/batch_loads.hpp"
#include "calibration/forming/necking.hpp"
#include "hpp/texture/representatives.hpp"
#include "loading/suitability.hpp"

namespace hpp {
namespace {

/// The rim has so many points in half a turn, after which it repeats.
constexpr int rimPoints = 36;

/// The stress conditions are met within this share of the stress, if the grains allow it.
constexpr double sheetTolerance = 1e-4;

void requireWithin(const char* name, double value, double lowest, double highest) {
  if (!(value >= lowest && value <= highest))
    throw InputError(fmt::format("{} must be from {:g} to {:g}, not {:g}", name, lowest, highest, value));
}

Texture representedBy(std::int64_t most, const Constituent& phase) {
  const Texture& texture = phase.texture;
  if (texture.size() <= most) return texture;
  if (texture.seed()) return texture.sample(most, 1);
  std::vector<Quaternion<double>> orientations;
  for (const std::int64_t row :
       representativeRows(texture, phase.material.lattice, std::vector<double>(most, 1), 1))
    orientations.push_back(texture.orientation(row));
  return Texture(std::move(orientations));
}

std::vector<StepResult> lastSteps(detail::AggregateBatch& batch,
                                  std::span<const detail::LoadedAggregate> loaded) {
  std::vector<StepResult> steps;
  for (const detail::LoadOutcome& outcome : detail::takeLoads(batch, loaded)) {
    if (std::isnan(outcome.residual)) throw NotConverged("a grain's stress did not converge");
    steps.push_back(outcome.history.back());
  }
  return steps;
}

/// Yoon, Dick and Barlat's (2011) height, without their term for the yield stress. Each ring of the flange is
/// compressed along itself from its radius R to the cup's, and so grows in width by (R / cup)^a, where a is
/// r / (1 + r) of that compression.
std::vector<CupPoint> drawCup(detail::AggregateBatch& batch, const FormingOptions& options) {
  constexpr double firstStrain = 1e-9;
  const double rate = options.rate.value_or(0);
  std::vector<Load> loads(rimPoints);
  std::vector<detail::LoadedAggregate> tests;
  for (std::size_t at = 0; at < rimPoints; ++at) {
    const double angle = pi * static_cast<double>(at) / rimPoints;
    loads[at] = namedLoad({.type = LoadType::Compression,
                           .rate = rate,
                           .time = firstStrain / rate,
                           .direction = Vector3<double>{-std::sin(angle), std::cos(angle), 0}});
    loads[at].temperature = filled<double, 2>(options.temperature.value_or(0));
    batch.copy(0, at + 1);
    tests.push_back({at + 1, {&loads[at], 1}, sheetTolerance});
  }
  const std::vector<StepResult> results = lastSteps(batch, tests);
  const double logRatio = std::log(options.blankDiameter / options.cupDiameter);
  std::vector<CupPoint> cup;
  for (int at = 0; at < 2 * rimPoints; ++at) {
    const double angle = pi * at / rimPoints;
    const Vector3<double> radial{std::cos(angle), std::sin(angle), 0};
    const double power = 1 + dot(radial, product(results[at % rimPoints].velocityGradient, radial)) / rate;
    cup.push_back({angle, 0.5 * options.cupDiameter * std::expm1(power * logRatio) / power});
  }
  return cup;
}

double meanHeight(const std::vector<CupPoint>& cup) {
  double sum = 0;
  for (const CupPoint& point : cup) sum += point.height;
  return sum / static_cast<double>(cup.size());
}

}  // namespace

void FormingOptions::validate() const {
  constexpr double mostPaths = 200;
  requireWithin("the imperfection, which is the band's thickness over the sheet's,", imperfection, 0.8,
                0.999999);
  requireWithin("the number of strain ratios", static_cast<double>(strainRatios.size()), 1, mostPaths);
  for (const double ratio : strainRatios) requireWithin("a strain ratio", ratio, -0.9, 1);
  requireWithin("the number of band angles", static_cast<double>(bandAngles.size()), 0, mostPaths);
  for (const double angle : bandAngles) requireWithin("a band's angle in degrees", angle / degree, -180, 180);
  requireWithin("the direction in degrees", direction / degree, -360, 360);
  requireWithin("the largest strain", largestStrain, 0.01, 5);
  if (rate) requireWithin("the rate", *rate, 1e-12, 1e6);
  if (temperature) requireWithin("the temperature", *temperature, minTemperature, maxTemperature);
  requireWithin("the cup's diameter in mm", cupDiameter, 1e-3, 1e5);
  requireWithin("the blank's diameter over the cup's", blankDiameter / cupDiameter, 1.01, 5);
  requireWithin("the sample", static_cast<double>(sample), 1, 1e6);
  requireWithin("the step scale", stepScale, 0.01, 2);
  for (const Load& load : prestrain) {
    load.validate();
    if (!detail::isBatchable(load)) throw InputError("each load of a prestrain must prescribe a strain rate");
  }
}

double Formability::earing() const {
  const auto [lowest, highest] = std::ranges::minmax(cup, {}, &CupPoint::height);
  return (highest.height - lowest.height) / meanHeight(cup);
}

std::vector<double> Formability::ears() const {
  constexpr int reach = 4;
  const auto count = static_cast<int>(cup.size());
  std::vector<double> angles;
  for (int at = 0; at < count / 2; ++at) {
    bool isEar = cup[at].height > (1 + 1e-4) * meanHeight(cup);
    for (int other = -reach; other <= reach; ++other)
      isEar = isEar && cup[(at + other + count) % count].height <= cup[at].height;
    if (isEar) angles.push_back(cup[at].angle);
  }
  return angles;
}

Formability formability(const ExecutionContext& context, std::vector<Constituent> phases,
                        const FormingOptions& given) {
  FormingOptions options = given;
  options.validate();
  normaliseFractions(phases);
  std::ranges::sort(options.strainRatios);
  options.strainRatios.erase(std::unique(options.strainRatios.begin(), options.strainRatios.end()),
                             options.strainRatios.end());
  options.rate = options.rate.value_or(phases[0].material.referenceRate);

  detail::BatchContents contents;
  std::vector<detail::BatchContents::Phase> sheet;
  for (const Constituent& phase : phases) {
    phase.material.validate();
    phase.material.requireTemperature(options.temperature.value_or(0), false);
    for (const Load& load : options.prestrain) detail::requireSuited(phase.material, load, 0, false);
    sheet.push_back({sheet.size(), sheet.size(), phase.fraction});
    contents.materials.push_back(phase.material);
    contents.textures.push_back(representedBy(options.sample, phase));
  }
  contents.aggregates.assign(std::max<std::size_t>(detail::aggregatesForLimits(options), 1 + rimPoints),
                             sheet);
  contents.keepsRates = true;
  detail::AggregateBatch batch(context, std::move(contents));
  if (!options.prestrain.empty()) {
    const detail::LoadedAggregate first{0, options.prestrain, sheetTolerance};
    const StepResult end = lastSteps(batch, {&first, 1})[0];
    options.temperature = options.temperature.value_or(end.temperature);
  }

  Formability result{{}, {}, {}, drawCup(batch, options), batch.grainCount(0), *options.rate};
  const std::vector<detail::PathLimit> limits = detail::findLimits(batch, options);
  for (std::size_t at = 0; at < limits.size(); ++at) {
    if (!limits[at].isResolved) {
      result.unresolvedRatios.push_back(options.strainRatios[at]);
    } else if (const std::optional<FormingLimit>& limit = limits[at].least) {
      result.limits.push_back(*limit);
    } else {
      result.ratiosWithoutNeck.push_back(options.strainRatios[at]);
    }
  }
  return result;
}

}  // namespace hpp
