// A fit under a case's own model, which `hpp fit` and `hpp refit` share.
#pragma once

#include "hpp/run/case_calibration.hpp"
#include "run/case_inputs.hpp"

namespace hpp::detail::inline run {

class CaseFit {
 public:
  /// Reads the case's textures or grid. It keeps a reference to the context.
  CaseFit(const ExecutionContext& context, Case problem, const FitChoices& choices);

  /// On a grid, each has its grains by volume.
  [[nodiscard]] const std::vector<Phase>& phases() const { return phases_; }
  [[nodiscard]] const Material& material() const { return phases_[options_.phase].material; }
  [[nodiscard]] const std::vector<std::filesystem::path>& inputs() const { return inputs_.inputs; }

  /// Holds a message back until the results are written, so that a refusal comes alone.
  [[nodiscard]] Messages deferred();

  /// Under the case's own model, with its materials as they are, for a test that starts with this load.
  [[nodiscard]] std::unique_ptr<Integrator> integrator(const Load& first) const;

  /// Fits the report's experiments and r-values, writes the results, and sends all the messages.
  FitCaseResult finish(FitReport report, double rStrain, const ResultFolder& folder,
                       const Messages& messages);

 private:
  [[nodiscard]] FitModels models() const;

  const ExecutionContext& context_;
  Case problem_;
  CaseInputs inputs_;
  std::vector<Phase> phases_;
  FitOptions options_;
  std::vector<std::string> lines_;
};

}  // namespace hpp::detail::inline run
