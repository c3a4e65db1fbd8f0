// Nonlinear least squares, behind an interface that keeps Eigen to one source file.
#pragma once

#include <functional>
#include <vector>

namespace hpp::detail::inline numerics {

using Numbers = std::vector<double>;

/// From parameters of order 1 to at least as many finite residuals.
using Residuals = std::function<Numbers(const Numbers&)>;

struct LeastSquaresFit {
  Numbers parameters;
  double sumOfSquares = 0;
};

/// The minimum that Levenberg and Marquardt's method reaches from `start`. It stops once a step lowers the
/// sum by less than the fraction `tolerance`, or after `maxSteps` trial steps.
LeastSquaresFit leastSquares(const Residuals& residuals, const Numbers& start, double tolerance,
                             int maxSteps);

/// How the minimum moves when a residual does: [residual][parameter].
std::vector<Numbers> influences(const Residuals& residuals, const Numbers& minimum);

}  // namespace hpp::detail::inline numerics
