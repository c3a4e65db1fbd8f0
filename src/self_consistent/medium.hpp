// The linear medium that stands for the aggregate, and the iteration that makes it consistent with the
// grains. It works in units in which the mean stress and stretching are near 1.
#pragma once

#include "core/saved_state.hpp"
#include "loading/flow_balance.hpp"
#include "numerics/fixed_point.hpp"
#include "self_consistent/inclusion.hpp"
#include "self_consistent/kernels.hpp"

namespace hpp::detail::inline self_consistent {

/// A phase's means after a pass; see PassSum.
struct PassMeans {
  Deviator<double> stress;
  Modulus<double> stiffness;
  Modulus<double> schemeStiffness;  ///< This is of the solids that the scheme puts in the grains' place.
  double squaredResidual;
};

struct PhaseFlow {
  Coupling coupling;
  Vector3<Deviator<double>> inclusionSpin;
  Deviator<double> stress;
  Deviator<double> stretching;
  Modulus<double> stiffness = {};
};

struct MediumSolution {
  FlowState flow;  ///< Its residual is the iteration's next step, which measures the error left.
  std::vector<PhaseFlow> phases = {};
  int iterations = 0;
  bool converged = false;
  bool needsOtherRate = false;  ///< It stopped because the stretching went far from its unit.
};

class Medium {
 public:
  using Pass = std::function<PassMeans(std::size_t phase, const Coupling&, bool exactly)>;

  /// The grains' springs are `yielding` times Eshelby's.
  Medium(InstructionSet set, const SelfConsistentOptions& options, std::vector<double> fractions,
         double yielding);

  /// Starts afresh, from an isotropic medium. A cautious start rounds the compliance up further.
  void start(const FlowState& flow, double compliance, bool isCautious);

  /// The problem's stress is in MPa. The first guess goes on from the last solution by `carry` times the
  /// change that led to it.
  MediumSolution solve(const FlowProblem& problem, std::span<const Ellipsoid> shapes, double carry,
                       const Pass& pass);

  /// The direction of the last stretching, or zero.
  [[nodiscard]] Deviator<double> direction() const;

  double stressUnit = 0;  ///< In MPa. A solve keeps it near the stress.

  void describe(StateValues& values);

  /// They are the logarithm of the compliance, the mean stress and stretching, and what the stress far from
  /// an inclusion exceeds the mean by. That is zero unless the phases differ in shape.
  using Unknowns = Vector<double, 30>;

 private:
  /// Changes the unit of stress if the stress has gone far from it.
  bool followStress();

  /// One plain iteration.
  Unknowns improved(const Unknowns& present, const FlowProblem& problem, std::span<const Ellipsoid> shapes,
                    const Pass& pass, MediumSolution& solution);

  double tolerance_;
  int maxIterations_;
  std::vector<double> fractions_;
  double yielding_;
  InclusionQuadrature quadrature_;
  FixedPoint accelerator_{30};
  Unknowns unknowns_{};
  Unknowns lastChange_{};
  double leastCompliance_ = 0;
  bool isSolved_ = false;
};

}  // namespace hpp::detail::inline self_consistent
