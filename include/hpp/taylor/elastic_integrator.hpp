// The Taylor polycrystal of elasto-viscoplastic crystals (docs/elastic.md).
#pragma once

#include "hpp/grains/diffraction.hpp"
#include "hpp/taylor/integrator.hpp"

namespace hpp {

struct ElasticTaylorOptions {
  Precision precision = Precision::Single;
  Diffraction diffraction = {};
  std::optional<SelfHeating> heating = {};
};

/// Every grain is solved exactly, so the phases need no database. The context's ranks share each phase's
/// grains.
class ElasticTaylorIntegrator final : public Integrator {
 public:
  /// Throws InputError, for one if the grains cannot fit on the device.
  ElasticTaylorIntegrator(const ExecutionContext& context, std::vector<Phase> phases,
                          const ElasticTaylorOptions& options = {});
  ~ElasticTaylorIntegrator() override;
  ElasticTaylorIntegrator(ElasticTaylorIntegrator&&) noexcept;
  ElasticTaylorIntegrator& operator=(ElasticTaylorIntegrator&&) noexcept;

  /// As given, but with fractions that sum to 1. The textures are the initial ones.
  [[nodiscard]] const std::vector<Phase>& phases() const;

  [[nodiscard]] bool isElastic() const override { return true; }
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
