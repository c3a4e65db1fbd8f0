#include "self_consistent/medium.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <numbers>

#include "self_consistent/eigen_views.hpp"

namespace hpp::detail::inline self_consistent {
namespace {

using Matrix = Eigen::Matrix<double, 5, 5>;
using Column = Eigen::Vector<double, 5>;
using Unknowns = Medium::Unknowns;

constexpr int stressAt = 15;
constexpr int stretchingAt = 20;
constexpr int excessAt = 25;

/// A relative change in the compliance moves the stress by less than this share of it.
constexpr double complianceWeight = 0.1;

/// A sharp texture may have next to no compliance in some directions. It is rounded up to one of these. The
/// second may move the stress by the share `cautiousError`.
constexpr double usualLeastCompliance = 1e-3;
constexpr double cautiousLeastCompliance = 3e-2;
constexpr double cautiousError = 2e-3;

/// After so many iterations, each pass solves the grains exactly.
constexpr int quickIterations = 20;

Matrix matrixOf(const Modulus<double>& a) { return toEigen(unfolded(a)); }

Modulus<double> modulusOf(const Matrix& a) {
  return modulusBy<double>([&](int i, int j) { return (a(i, j) + a(j, i)) / 2; });
}

Eigen::Map<Column> partOf(Unknowns& unknowns, int at) { return Column::Map(&unknowns[at]); }
Column partOf(const Unknowns& unknowns, int at) { return Column::Map(&unknowns[at]); }

/// These make the norm of the unknowns the same in any axes.
Modulus<double> entryWeights() {
  return modulusBy<double>(
      [](int i, int j) { return complianceWeight * (i == j ? 1 : std::numbers::sqrt2); });
}

/// The matrix with the same eigenvectors, and these eigenvalues.
Matrix withEigenvalues(const Eigen::SelfAdjointEigenSolver<Matrix>& parts, const Column& values) {
  return parts.eigenvectors() * values.asDiagonal() * parts.eigenvectors().transpose();
}

void setCompliance(Unknowns& unknowns, const Matrix& compliance, double leastCompliance) {
  const Eigen::SelfAdjointEigenSolver<Matrix> parts((compliance + compliance.transpose()) / 2);
  const Column values =
      (parts.eigenvalues().array().max(0).square() + leastCompliance * leastCompliance).sqrt();
  const Modulus<double> logarithm = modulusOf(withEigenvalues(parts, values.array().log()));
  const Modulus<double> weights = entryWeights();
  for (int at = 0; at < 15; ++at) unknowns[at] = weights[at] * logarithm[at];
}

struct LinearSolid {
  Matrix compliance;
  Modulus<double> stiffness;
  double anisotropy;

  LinearSolid(const Unknowns& unknowns, double leastCompliance) {
    Modulus<double> logarithm = entryWeights();
    for (int at = 0; at < 15; ++at) logarithm[at] = unknowns[at] / logarithm[at];
    const Eigen::SelfAdjointEigenSolver<Matrix> parts(matrixOf(logarithm));
    const Column values = parts.eigenvalues().array().exp().max(leastCompliance / 2).min(1e8);
    compliance = withEigenvalues(parts, values);
    stiffness = inverted(modulusOf(compliance));
    anisotropy = values[4] / values[0];
  }
};

/// How many times longer a step is than one over which the grains stay nearly linear.
double boldness(const Unknowns& step, const Unknowns& from) {
  const double stress = partOf(from, stressAt).norm();
  return std::max({Eigen::Vector<double, 15>::Map(step.values).norm() / (2 * complianceWeight),
                   partOf(step, stressAt).norm() / (0.5 * stress),
                   partOf(step, excessAt).norm() / (0.5 * stress),
                   partOf(step, stretchingAt).norm() / (0.5 * partOf(from, stretchingAt).norm())});
}

}  // namespace

Medium::Medium(InstructionSet set, const SelfConsistentOptions& options, std::vector<double> fractions,
               double yielding)
    : tolerance_(options.tolerance),
      maxIterations_(options.maxIterations),
      fractions_(std::move(fractions)),
      yielding_(yielding),
      quadrature_(set, options.tolerance / 5) {}

void Medium::start(const FlowState& flow, double compliance, bool isCautious) {
  leastCompliance_ = isCautious ? cautiousLeastCompliance : usualLeastCompliance;
  unknowns_ = lastChange_ = {};
  setCompliance(unknowns_, compliance * Matrix::Identity(), leastCompliance_);
  partOf(unknowns_, stressAt) = toEigen(flow.stress);
  partOf(unknowns_, stretchingAt) = toEigen(flow.stretching);
  accelerator_.forget();
  isSolved_ = false;
}

Deviator<double> Medium::direction() const {
  return isSolved_ ? toVector<5>(partOf(unknowns_, stretchingAt).normalized()) : Deviator<double>{};
}

// With M the compliance and P Hill's tensor, a phase's spring is C = P + P (M - P)^-1 P, and its drive is
// D* + C S*. The stress S* and stretching D* far from the inclusions lie on the medium's line through the
// means. Newton's method finds them, from each phase's mean stiffness H. The next M is <Mg B> <B>^-1, with
// B = H (M + C) and Mg H = I - C H.
Unknowns Medium::improved(const Unknowns& present, const FlowProblem& problem,
                          std::span<const Ellipsoid> shapes, const Pass& pass, MediumSolution& solution) {
  const LinearSolid solid(present, leastCompliance_);
  const Matrix& compliance = solid.compliance;
  Eigen::Vector<double, 10> remote;
  remote << partOf(present, stressAt) + partOf(present, excessAt),
      partOf(present, stretchingAt) + compliance * partOf(present, excessAt);

  using Slope = Eigen::Matrix<double, 5, 10>;
  Column stress = Column::Zero();
  Column stretching = Column::Zero();
  Slope stressSlope = Slope::Zero();
  Slope stretchingSlope = Slope::Zero();
  Matrix concentration = Matrix::Zero();
  Matrix misfit = Matrix::Zero();
  solution.phases.resize(shapes.size());
  solution.flow.residual = 0;
  for (std::size_t at = 0; at < shapes.size(); ++at) {
    const HillTensors<double> hill = quadrature_(solid.stiffness, shapes[at], solid.anisotropy);
    const Matrix p = matrixOf(hill.stretching);
    PhaseFlow& phase = solution.phases[at];
    phase.coupling.spring =
        modulusOf(yielding_ * (p + p * matrixOf(inverted(modulusOf(compliance - p))) * p));
    phase.inclusionSpin = toRows<3, 5>(toEigen(hill.spin) * matrixOf(inverted(hill.stretching)));
    const Matrix spring = matrixOf(phase.coupling.spring);
    Slope driveSlope;
    driveSlope << spring, Matrix::Identity();
    const Column drive = driveSlope * remote;
    phase.coupling.drive = toVector<5>(drive);

    const PassMeans means = pass(at, phase.coupling, solution.iterations > quickIterations);
    const double share = fractions_[at];
    const Slope slope = matrixOf(means.stiffness).lazyProduct(driveSlope);
    phase.stress = means.stress;
    phase.stiffness = means.stiffness;
    stress += share * toEigen(means.stress);
    stretching += share * (drive - spring * toEigen(means.stress));
    stressSlope += share * slope;
    stretchingSlope += share * (driveSlope - spring.lazyProduct(slope));
    const Matrix both = compliance + spring;
    const Matrix own = matrixOf(means.schemeStiffness) * both;
    concentration += share * own;
    misfit += share * (both - both * own);
    solution.flow.residual += share * means.squaredResidual;
  }

  const Matrix free = toEigen(problem.free);
  const Matrix held = Matrix::Identity() - free;
  Slope line;
  line << -compliance, Matrix::Identity();
  // On a face of a single crystal's yield surface, the stretching does not fix the stress.
  const Slope damped = stretchingSlope + leastCompliance_ * stressSlope;
  Eigen::Matrix<double, 10, 10> jacobian;
  jacobian << free.lazyProduct(stressSlope) + held.lazyProduct(damped),
      line + compliance.lazyProduct(stressSlope) - damped;
  Eigen::Vector<double, 10> residual;
  residual << free * (toEigen(problem.stress) / stressUnit - stress) +
                  held * (toEigen(problem.given) - stretching),
      stretching - compliance * stress - line * remote;
  const Eigen::Vector<double, 10> step = jacobian.partialPivLu().solve(residual);
  stress += stressSlope * step;
  stretching += stretchingSlope * step;
  for (std::size_t at = 0; at < shapes.size(); ++at) {
    PhaseFlow& phase = solution.phases[at];
    const Column change = matrixOf(phase.coupling.spring) * step.head<5>() + step.tail<5>();
    phase.coupling.drive = phase.coupling.drive + toVector<5>(change);
    phase.stress = phase.stress + applied(phase.stiffness, toVector<5>(change));
    phase.stretching = phase.coupling.drive - applied(phase.coupling.spring, phase.stress);
  }
  solution.flow.stress = toVector<5>(stress);
  solution.flow.stretching = toVector<5>(stretching);

  Unknowns next{};
  setCompliance(next, compliance + misfit * concentration.inverse(), leastCompliance_);
  partOf(next, stressAt) = stress;
  partOf(next, stretchingAt) = stretching;
  partOf(next, excessAt) = (remote + step).head<5>() - stress;
  return next;
}

bool Medium::followStress() {
  const double size = partOf(unknowns_, stressAt).norm();
  if (size > 0.5 && size < 2) return false;
  stressUnit *= size;
  partOf(unknowns_, stressAt) /= size;
  partOf(unknowns_, excessAt) /= size;
  for (int i = 0; i < 5; ++i) unknowns_[placeOf(i, i)] += complianceWeight * std::log(size);
  isSolved_ = false;
  return true;
}

MediumSolution Medium::solve(const FlowProblem& problem, std::span<const Ellipsoid> shapes, double carry,
                             const Pass& pass) {
  constexpr int patience = 10;
  const Unknowns last = unknowns_;
  const Unknowns guess = carry * lastChange_;
  unknowns_ = unknowns_ + (1 / std::max(boldness(guess, unknowns_), 1.0)) * guess;
  const Matrix free = toEigen(problem.free);
  partOf(unknowns_, stretchingAt) = toEigen(problem.given) + free * partOf(unknowns_, stretchingAt);
  partOf(unknowns_, stressAt) += free * (toEigen(problem.stress) / stressUnit - partOf(unknowns_, stressAt));
  accelerator_.beginProblem();

  MediumSolution solution;
  double least = INFINITY;
  int sinceLeast = 0;
  while (!solution.converged && solution.iterations++ < maxIterations_) {
    const double rate = partOf(unknowns_, stretchingAt).norm();
    solution.needsOtherRate = solution.iterations > 1 && (rate > 4 || rate < 0.25);
    if (solution.needsOtherRate) {
      solution.flow.stretching = toVector<5>(partOf(unknowns_, stretchingAt));
      break;
    }
    if (followStress()) accelerator_.beginProblem();
    const Unknowns residual = improved(unknowns_, problem, shapes, pass, solution) - unknowns_;
    if (!std::isfinite(norm(residual))) break;
    // Far from the solution, secants mislead.
    if (boldness(residual, unknowns_) > 1 || norm(residual) > 3 * least || ++sinceLeast > patience) {
      accelerator_.forget();
      least = INFINITY;
    }
    if (norm(residual) < least) {
      least = norm(residual);
      sinceLeast = 0;
    }
    Unknowns step{};
    std::ranges::copy(accelerator_.step(unknowns_.values, residual.values), step.values);
    // A grain's error after Newton's step goes as the square of its residual before it.
    const double grainError = 0.1 * solution.flow.residual;
    solution.flow.residual = std::max({norm(step), norm(residual), grainError});
    // Where a sharp texture stalls the iteration, it takes up to five times the tolerance, and reports it.
    const double lenience = std::clamp(solution.iterations / (2.0 * quickIterations), 1.0, 5.0);
    solution.converged = solution.flow.residual < lenience * tolerance_;
    unknowns_ = unknowns_ + (1 / std::max(boldness(step, unknowns_), 1.0)) * step;
  }
  if (leastCompliance_ > usualLeastCompliance)
    solution.flow.residual = std::max(solution.flow.residual, cautiousError);
  lastChange_ = isSolved_ ? unknowns_ - last : Unknowns{};
  isSolved_ = solution.converged;
  return solution;
}

void Medium::describe(StateValues& values) {
  values("stress unit", stressUnit);
  values("medium", unknowns_);
  values("medium's least compliance", leastCompliance_);
  values("medium's last change", lastChange_);
  values("medium is solved", isSolved_);
  values.column("medium's gain", accelerator_.gain, std::identity());
}

}  // namespace hpp::detail::inline self_consistent
