#include "hpp/run/calibration.hpp"

namespace hpp {
namespace {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& phases) {
  std::vector<To> result;
  result.reserve(phases.size());
  for (const From& phase : phases) result.push_back({phase.material, phase.texture, phase.fraction});
  return result;
}

}  // namespace

HardeningFit fitHardening(const ExecutionContext& context, const std::vector<Phase>& phases,
                          const std::vector<Experiment>& experiments, const FitOptions& options) {
  const auto make = [](const ExecutionContext& where, const std::vector<Constituent>& tried) {
    return std::make_unique<TaylorIntegrator>(where, converted<Phase>(tried),
                                              TaylorOptions{Evaluator::Exact});
  };
  return fitConstants(context, make, converted<Constituent>(phases), experiments, options);
}

YieldSurface yieldSurface(const ExecutionContext& context, const std::vector<Phase>& phases,
                          const YieldOptions& options) {
  return findYieldSurface(context, converted<Constituent>(phases), options);
}

}  // namespace hpp
