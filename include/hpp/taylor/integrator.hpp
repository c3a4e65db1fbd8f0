// The Taylor polycrystal: every grain takes the aggregate's velocity gradient (docs/model.md).
#pragma once

#include "hpp/database/evaluator.hpp"
#include "hpp/loading/integrator.hpp"
#include "hpp/texture/pole_figure.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

struct Phase {
  Material material;
  Texture texture;
  double fraction = 1;  ///< Of the volume; the phases' fractions may have any scale.

  /// For Series and Table. Without one, the integrator builds the default database.
  std::optional<CrystalDatabase> database = {};
};

struct TaylorOptions {
  Evaluator evaluator = Evaluator::Auto;
  Precision precision = Precision::Auto;
  std::int64_t audit = 32768;  ///< Grains of each phase that get an exact twin; 0 for none.
  std::uint64_t seed = 0;      ///< Of the audit's sample.
  std::optional<SelfHeating> heating = {};

  /// Never Auto: that means Table, but Exact for a phase whose strengths do not stay in proportion, or that
  /// is so small that auditing it would cost as much. Throws MaterialError if a database is asked for and
  /// cannot serve.
  [[nodiscard]] Evaluator evaluatorFor(const Phase& phase) const;

  /// Never Auto: that means Double for a small aggregate, and for exact solves that no audit checks. A phase
  /// whose strengths do not stay in proportion is always solved in double precision.
  [[nodiscard]] Precision precisionFor(std::span<const Phase> phases) const;

  /// Throws InputError.
  void validate() const;

  /// Throws InputError if the phase's grains cannot fit on the device.
  void requireMemory(const ExecutionContext& context, const Phase& phase) const;
};

class TaylorIntegrator final : public Integrator {
 public:
  TaylorIntegrator(const ExecutionContext& context, std::vector<Phase> phases,
                   const TaylorOptions& options = {});
  ~TaylorIntegrator() override;
  TaylorIntegrator(TaylorIntegrator&&) noexcept;
  TaylorIntegrator& operator=(TaylorIntegrator&&) noexcept;

  /// As given, but with fractions that sum to 1 and with the databases in use. The textures are the initial
  /// ones.
  [[nodiscard]] const std::vector<Phase>& phases() const;

  [[nodiscard]] std::int64_t suggestedSteps() const override;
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
