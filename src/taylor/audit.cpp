#include "taylor/audit.hpp"

#include <algorithm>

namespace hpp::detail {
namespace {

constexpr int sumsPerStep = sizeof(TwinSums) / sizeof(double);

/// Of grain-steps in one pass, which bounds the audit's memory.
constexpr std::int64_t recordBudget = 1 << 19;

}  // namespace

template <class T>
Audit<T>::Audit(const ExecutionContext& context, const Material& material, const Texture& texture,
                std::int64_t size, std::uint64_t seed)
    : Audit(context, material, texture, texture.size() <= size ? texture : texture.sample(size, seed)) {}

template <class T>
Audit<T>::Audit(const ExecutionContext& context, const Material& material, const Texture& texture,
                const Texture& sample)
    : context_(context),
      stepsPerPass_(
          static_cast<int>(std::clamp<std::int64_t>(recordBudget / sample.size(), 1, maxStepsPerPass))),
      exact_(context, material, Evaluator::Exact, {}),
      zone_(context, material.lattice),
      originals_(context, material, sample, false),
      twins_(context, material, sample, true),
      originalRecords_(context.device, twins_.share().count * stepsPerPass_),
      twinRecords_(context.device, twins_.share().count * stepsPerPass_),
      partials_(context.device, CompareTwins<T>::runsOf(twins_.share().count) * stepsPerPass_),
      sum_(context, stepsPerPass_ * sumsPerStep) {
  std::vector<double> weights;
  for (std::int64_t id = twins_.share().first; id < twins_.share().end(); ++id)
    weights.push_back(sample.weight(id));
  weights_ = {context, weights};
  if (sample.size() < texture.size()) {
    const auto drawn = static_cast<double>(sample.size());
    // Drawing without replacement leaves only the rest of the grains in doubt.
    const double undrawn = texture.hasEqualWeights() ? 1 - drawn / static_cast<double>(texture.size()) : 1;
    varianceFactor_ = undrawn / (drawn - 1);
  }
}

template <class T>
void Audit<T>::advance(const ResponseModel<T>& model, const PrincipalLoad& load, bool startsLoad,
                       std::span<PhaseStep> steps) {
  exact_.setTheta(load.theta);
  const std::int64_t runs = CompareTwins<T>::runsOf(twins_.share().count);
  for (; !steps.empty(); startsLoad = false) {
    const int count = std::min(static_cast<int>(steps.size()), stepsPerPass_);
    originals_.advance(model, load, count, startsLoad, originalRecords_.data());
    twins_.advance(exact_, load, count, startsLoad, twinRecords_.data());
    forEach(context_, runs * count,
            CompareTwins<T>{zone_.view(), originalRecords_.data(), twinRecords_.data(), weights_.data(),
                            twins_.share().count, count, partials_.data()});
    std::vector<double> sums =
        sum_(reinterpret_cast<const double*>(partials_.data()), runs, count * sumsPerStep);
    reduceOverRanks(context_, sums);
    requireSolved<T>(sums);
    auto next = sums.begin();
    for (PhaseStep& step : steps.first(count)) {
      for (double& value : step.correction.values) value = *next++;
      for (int i = 0; i < 5; ++i) {
        for (int j = 0; j <= i; ++j, ++next) {
          step.covariance[i][j] = varianceFactor_ * (*next - step.correction[i] * step.correction[j]);
          step.covariance[j][i] = step.covariance[i][j];
          if (i == j) step.squaredError += *next;
        }
      }
      step.squaredStress = *next++;
      step.misorientation = *next++;
    }
    steps = steps.subspan(count);
  }
}

template class Audit<float>;
template class Audit<double>;

}  // namespace hpp::detail
