#include "database/fused/audit.hpp"

#include <algorithm>
#include <numeric>

namespace hpp::detail::inline database {
namespace {

constexpr int sumsPerStep = sizeof(TwinSums) / sizeof(double);

/// Of grain-steps in one pass, which bounds the audit's memory.
constexpr std::int64_t recordBudget = 1 << 19;

std::vector<std::int64_t> drawIds(const Texture& texture, std::int64_t size, std::uint64_t seed) {
  if (texture.size() > size) return texture.sampleIds(size, seed);
  std::vector<std::int64_t> ids(texture.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

}  // namespace

template <class T, class Twin>
Audit<T, Twin>::Audit(const ExecutionContext& context, const Material& material, const Texture& texture,
                      std::int64_t size, std::uint64_t seed)
    : context_(context),
      ids_(drawIds(texture, size, seed)),
      sample_(texture.size() <= size ? texture : texture.sample(size, seed)),
      stepsPerPass_(
          static_cast<int>(std::clamp<std::int64_t>(recordBudget / sample_.size(), 1, maxStepsPerPass))),
      exact_(context, material, Evaluator::Exact, {}),
      zone_(context, material.lattice),
      originals_(context, material, sample_, !std::is_same_v<T, Twin>),
      twins_(context, material, sample_, true),
      originalRecords_(context.device, twins_.share().count * stepsPerPass_),
      twinRecords_(context.device, twins_.share().count * stepsPerPass_),
      partials_(context.device, CompareTwins<T>::runsOf(twins_.share().count) * stepsPerPass_),
      sum_(context, stepsPerPass_ * sumsPerStep) {
  std::vector<double> weights;
  for (std::int64_t id = twins_.share().first; id < twins_.share().end(); ++id)
    weights.push_back(sample_.weight(id));
  weights_ = {context, weights};
  if (sample_.size() < texture.size()) {
    const auto drawn = static_cast<double>(sample_.size());
    // Drawing without replacement leaves only the rest of the grains in doubt.
    const double undrawn = texture.hasEqualWeights() ? 1 - drawn / static_cast<double>(texture.size()) : 1;
    varianceFactor_ = undrawn / (drawn - 1);
  }
}

template <class T, class Twin>
void Audit<T, Twin>::advance(const ResponseModel<T>& model, const PrincipalLoad& load, bool startsLoad,
                             std::span<PhaseStep> steps) {
  exact_.setTheta(load.theta);
  for (; !steps.empty(); startsLoad = false) {
    const int count = std::min(static_cast<int>(steps.size()), stepsPerPass_);
    originals_.advance(model, load, count, startsLoad, originalRecords_.data());
    twins_.advance(exact_, load, count, startsLoad, twinRecords_.data());
    compare(steps.first(count));
    steps = steps.subspan(count);
  }
}

template <class T, class Twin>
void Audit<T, Twin>::compare(std::span<PhaseStep> steps) {
  const std::int64_t runs = CompareTwins<T>::runsOf(twins_.share().count);
  const auto count = static_cast<int>(steps.size());
  forEach(context_, runs * count,
          CompareTwins<T, Twin>{zone_.view(), originalRecords_.data(), twinRecords_.data(), weights_.data(),
                                twins_.share().count, count, partials_.data()});
  std::vector<double> sums =
      sum_(reinterpret_cast<const double*>(partials_.data()), runs, count * sumsPerStep);
  reduceOverRanks(context_, sums);
  auto next = sums.begin();
  for (PhaseStep& step : steps) {
    Deviator<double> correction;
    for (double& value : correction.values) value = *next++;
    step.correction = step.correction + correction;
    for (int i = 0; i < 5; ++i) {
      for (int j = 0; j <= i; ++j, ++next) {
        step.covariance[i][j] += varianceFactor_ * (*next - correction[i] * correction[j]);
        step.covariance[j][i] = step.covariance[i][j];
        if (i == j) step.squaredError += *next;
      }
    }
    step.squaredStress = *next++;
    step.misorientation += *next++;
  }
}

template class Audit<float>;
template class Audit<double>;
template class Audit<float, double>;

}  // namespace hpp::detail::inline database
