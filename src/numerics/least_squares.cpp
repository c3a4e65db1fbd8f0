#include "numerics/least_squares.hpp"

#include <Eigen/Cholesky>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace hpp::detail::inline numerics {
namespace {

struct Problem : Eigen::DenseFunctor<double> {
  const Residuals& residuals;

  int operator()(const Eigen::VectorXd& at, Eigen::VectorXd& result) const {
    const Numbers numbers = residuals({at.begin(), at.end()});
    result = Eigen::VectorXd::Map(numbers.data(), std::ssize(numbers));
    return 0;
  }

  /// Forward differences. Eigen's own take a relative step, which is too small for a parameter near zero.
  int df(const Eigen::VectorXd& at, Eigen::MatrixXd& slopes) const {
    constexpr double step = 1e-6;
    Eigen::VectorXd here;
    Eigen::VectorXd there;
    (*this)(at, here);
    slopes.resize(here.size(), at.size());
    for (Eigen::Index column = 0; column < at.size(); ++column) {
      Eigen::VectorXd moved = at;
      moved[column] += step;
      (*this)(moved, there);
      slopes.col(column) = (there - here) / step;
    }
    return 0;
  }
};

}  // namespace

LeastSquaresFit leastSquares(const Residuals& residuals, const Numbers& start, double tolerance,
                             int maxSteps) {
  if (start.empty()) {
    const Numbers values = residuals(start);
    return {start, Eigen::VectorXd::Map(values.data(), std::ssize(values)).squaredNorm()};
  }
  Problem problem{{static_cast<int>(start.size()), static_cast<int>(residuals(start).size())}, residuals};
  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.setFtol(tolerance);
  solver.setMaxfev(maxSteps);
  // The parameters share one scale, and the first step is kept to a fraction of it.
  solver.setExternalScaling(true);
  solver.diag().setOnes(problem.inputs());
  solver.setFactor(0.1);
  Eigen::VectorXd at = Eigen::VectorXd::Map(start.data(), std::ssize(start));
  solver.minimize(at);
  return {{at.begin(), at.end()}, solver.fnorm() * solver.fnorm()};
}

std::vector<Numbers> influences(const Residuals& residuals, const Numbers& minimum) {
  Eigen::MatrixXd slopes;
  Problem{{}, residuals}.df(Eigen::VectorXd::Map(minimum.data(), std::ssize(minimum)), slopes);
  Eigen::MatrixXd normal = slopes.transpose() * slopes;
  // A parameter without effect then gets a huge uncertainty, not a division by zero.
  normal.diagonal().array() += 1e-15 * normal.trace();
  const Eigen::MatrixXd columns = normal.llt().solve(Eigen::MatrixXd(-slopes.transpose()));
  std::vector<Numbers> result;
  for (const auto& column : columns.colwise()) result.emplace_back(column.begin(), column.end());
  return result;
}

}  // namespace hpp::detail::inline numerics
