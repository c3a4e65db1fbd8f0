// The viscoplastic self-consistent polycrystal: each grain is an ellipsoid in a medium that stands for all
// (docs/self-consistent.md).
#pragma once

#include <memory>

#include "hpp/grains/constituent.hpp"
#include "hpp/loading/integrator.hpp"
#include "hpp/self_consistent/options.hpp"
#include "hpp/texture/pole_figure.hpp"

namespace hpp {

/// The crystals are rigid, and are solved in double precision. The context's ranks share each phase's grains.
class SelfConsistentIntegrator final : public Integrator {
 public:
  /// Throws InputError, for one if the grains cannot fit on the device.
  SelfConsistentIntegrator(const ExecutionContext& context, std::vector<Constituent> phases,
                           const SelfConsistentOptions& options = {});
  ~SelfConsistentIntegrator() override;
  SelfConsistentIntegrator(SelfConsistentIntegrator&&) noexcept;
  SelfConsistentIntegrator& operator=(SelfConsistentIntegrator&&) noexcept;

  /// As given, but with fractions that sum to 1. The textures are the initial ones.
  [[nodiscard]] const std::vector<Constituent>& phases() const;

  /// The present shape of a phase's grains.
  [[nodiscard]] Ellipsoid shape(std::size_t phase) const;

  /// How often every grain has been solved so far.
  [[nodiscard]] std::int64_t passes() const;

  [[nodiscard]] std::int64_t suggestedSteps() const override { return 1; }
  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::size_t phase, std::int64_t first,
                                                             std::int64_t count) const override;
  [[nodiscard]] std::vector<double> weights(std::size_t phase, std::int64_t first,
                                            std::int64_t count) const override;
  [[nodiscard]] std::vector<PoleFigure> poleFigures(std::size_t phase) const override;
  void save(std::ostream& stream) const override;
  void restore(std::istream& stream) override;

 private:
  void takeSteps(std::int64_t steps) override;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
