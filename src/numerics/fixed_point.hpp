// Speeds up an iteration x <- g(x), over a series of problems that are alike.
#pragma once

#include <span>
#include <vector>

namespace hpp::detail::inline numerics {

/// Broyden's second method, with each secant made orthogonal to the problem's earlier ones. Within a problem
/// that is Anderson's acceleration, and what it learns of the Jacobian serves the next problem.
class FixedPoint {
 public:
  explicit FixedPoint(int size);

  void beginProblem();

  /// Makes the next step the plain iteration's.
  void forget();

  /// The step to take from x, where the residual is g(x) - x.
  std::vector<double> step(std::span<const double> x, std::span<const double> residual);

  /// The matrix that takes a residual to a step. Between problems it is the whole state.
  std::vector<double> gain;

 private:
  int size_;
  std::vector<double> lastPoint_;
  std::vector<double> lastResidual_;
  std::vector<double> secants_;  ///< These are orthonormal changes of the residual, one after another.
};

}  // namespace hpp::detail::inline numerics
