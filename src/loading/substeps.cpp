#include "loading/substeps.hpp"

#include "loading/kinematics.hpp"

namespace hpp::detail::inline loading {

Matrix3<double> ElasticSubstep::motion() const {
  Matrix3<double> sum = scaled(time, conditions_.givenRate());
  for (int k = 0; k < std::ssize(conditions_.free()); ++k)
    sum = sum + scaled(unknowns[k], conditions_.free()[k]);
  return sum;
}

void ElasticSubstep::refresh() {
  change_ = motion();
  directions_ = conditions_.free();
  if (load_.kinematics != Kinematics::VelocityGradient) return;
  change_ = product(
      scaled(std::exp(trace(change_) / 3), isochoricExponential(change_, 1)) - identityMatrix<double>(),
      start_);
  for (Matrix3<double>& direction : directions_) direction = product(direction, start_ + change_);
}

Matrix3<double> ElasticSubstep::along(const Unknowns& step) const {
  Matrix3<double> sum{};
  for (int k = 0; k < std::ssize(directions_); ++k) sum = sum + scaled(step[k], directions_[k]);
  return sum;
}

Unknowns ElasticSubstep::forces(const Matrix3<double>& piola) const {
  Unknowns work{};
  for (int k = 0; k < std::ssize(directions_); ++k) work[k] = contract(directions_[k], piola);
  return work;
}

Unknowns ElasticSubstep::imbalance(const Matrix3<double>& piola) const {
  if (load_.stressMeasure == StressMeasure::FirstPiola) return forces(conditions_.freePart(piola) - stress_);
  const Matrix3<double> end = start_ + change_;
  return forces(piola - scaled(determinant(end), product(stress_, transposed(inverse(end)))));
}

Unknowns ElasticSubstep::stepUnder(const Stiffness<double>& stiffness, const Unknowns& force) const {
  const Matrix3<double> undo = inverse(start_ + change_);
  Vector<Symmetric<double>, 6> modes{};
  Vector<Unknowns, 6> matrix{};
  for (int k = 0; k < 6; ++k) {
    if (k >= std::ssize(directions_)) {
      matrix[k][k] = 1;
      continue;
    }
    modes[k] = toSymmetric(product(directions_[k], undo));
    const Symmetric<double> stress = product(stiffness, modes[k]);
    for (int l = 0; l <= k; ++l) matrix[k][l] = dot(modes[l], stress);
  }
  return solvePositiveDefinite(matrix, force);
}

}  // namespace hpp::detail::inline loading
