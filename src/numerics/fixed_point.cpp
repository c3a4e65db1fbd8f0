#include "numerics/fixed_point.hpp"

#include <Eigen/Core>

namespace hpp::detail::inline numerics {
namespace {

auto viewOf(std::span<const double> values) {
  return Eigen::VectorXd::Map(values.data(), std::ssize(values));
}

}  // namespace

FixedPoint::FixedPoint(int size) : size_(size) { forget(); }

void FixedPoint::beginProblem() {
  lastPoint_.clear();
  secants_.clear();
}

void FixedPoint::forget() {
  gain.resize(static_cast<std::size_t>(size_) * size_);
  Eigen::MatrixXd::Map(gain.data(), size_, size_).setIdentity();
  beginProblem();
}

std::vector<double> FixedPoint::step(std::span<const double> x, std::span<const double> residual) {
  auto matrix = Eigen::MatrixXd::Map(gain.data(), size_, size_);
  if (!lastPoint_.empty()) {
    const Eigen::VectorXd change = viewOf(residual) - viewOf(lastResidual_);
    const auto earlier = Eigen::MatrixXd::Map(secants_.data(), size_, std::ssize(secants_) / size_);
    Eigen::VectorXd direction = change - earlier * (earlier.transpose() * change);
    // A secant that is nearly a sum of the others would magnify whatever is not linear.
    constexpr double leastNovelty = 0.2;
    if (direction.norm() < leastNovelty * change.norm()) {
      secants_.clear();
      direction = change;
    }
    if (direction.norm() > 0) {
      direction.normalize();
      const Eigen::VectorXd misfit = viewOf(lastPoint_) - viewOf(x) - matrix * change;
      matrix.noalias() += misfit * (direction.transpose() / direction.dot(change));
      secants_.insert(secants_.end(), direction.begin(), direction.end());
    }
  }
  lastPoint_.assign(x.begin(), x.end());
  lastResidual_.assign(residual.begin(), residual.end());
  const Eigen::VectorXd result = matrix * viewOf(residual);
  return {result.begin(), result.end()};
}

}  // namespace hpp::detail::inline numerics
