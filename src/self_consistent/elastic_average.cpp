#include "self_consistent/elastic_average.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <utility>

#include "self_consistent/eigen_views.hpp"
#include "self_consistent/inclusion.hpp"

namespace hpp::detail::inline self_consistent {
namespace {

/// A symmetric map between Symmetric tensors.
using Moduli = Eigen::Matrix<double, 6, 6>;

Moduli fromVoigt(const VoigtStiffness& stiffness) {
  Moduli strains;
  for (int base = 0; base < 6; ++base) {
    const Matrix3<double> strain = toMatrix(toVector<6>(Moduli::Identity().col(base)));
    for (int at = 0; at < 6; ++at)
      strains(at, base) = (at < 3 ? 1 : 2) * strain[symmetricComponents[at][0]][symmetricComponents[at][1]];
  }
  return strains.transpose() * (toEigen(stiffness) + toEigen(stiffness).transpose()) / 2 * strains;
}

Moduli inverseOf(const Moduli& a) {
  const Stiffness<double> result = inverted(modulusBy<double, 6>([&](int i, int j) { return a(i, j); }));
  return Moduli::NullaryExpr([&](Eigen::Index i, Eigen::Index j) {
    return result[placeOf(static_cast<int>(i), static_cast<int>(j))];
  });
}

/// The stiffness with which the medium holds an inclusion: P^-1 less its own.
Moduli constraintOf(const Moduli& medium, const Waves& waves) {
  Moduli hill = Moduli::Zero();
  double weights = 0;
  for (int at = 0; at < waves.count; ++at) {
    const Wave<double> wave = waves.at(OneLane<double>{at});
    Eigen::Matrix<double, 6, 3> strains;
    for (int i = 0; i < 3; ++i)
      strains.col(i) = toEigen(toSymmetric(outer(identityMatrix<double>()[i], wave.normal)));
    hill += wave.weight * strains * (strains.transpose() * medium * strains).inverse() * strains.transpose();
    weights += wave.weight;
  }
  return inverseOf(hill / weights) - medium;
}

}  // namespace

std::vector<double> youngsModuli(std::span<const ElasticPhase> phases,
                                 std::span<const Vector3<double>> directions) {
  constexpr double tolerance = 1e-4;
  std::vector<std::vector<Moduli>> grains;
  Moduli medium = Moduli::Zero();
  for (const ElasticPhase& phase : phases) {
    const Moduli crystal = fromVoigt(phase.stiffness);
    if (crystal.llt().info() != Eigen::Success) return std::vector<double>(directions.size(), NAN);
    grains.emplace_back().reserve(phase.texture.size());
    for (std::int64_t id = 0; id < phase.texture.size(); ++id) {
      Moduli turn = Moduli::Identity();
      turn.topLeftCorner<5, 5>() = toEigen(deviatorRotation(rotationMatrix(phase.texture.orientation(id))));
      medium += phase.fraction * phase.texture.weight(id) *
                grains.back().emplace_back(turn * crystal * turn.transpose());
    }
  }
  // The strain in a grain is A = (Cg + C*)^-1 (C + C*) times that far away, and the next C is <Cg A> <A>^-1.
  InclusionQuadrature quadrature(defaultInstructionSet(), 10 * tolerance);
  for (int iteration = 0; iteration < 1000; ++iteration) {
    Moduli concentration = Moduli::Zero();
    Moduli stress = Moduli::Zero();
    for (std::size_t at = 0; at < phases.size(); ++at) {
      const Moduli constraint = constraintOf(medium, quadrature.wavesFor(phases[at].shape, 1));
      Moduli mean = Moduli::Zero();
      for (std::int64_t id = 0; id < std::ssize(grains[at]); ++id)
        mean += phases[at].texture.weight(id) * inverseOf(grains[at][id] + constraint);
      const Moduli own = mean * (medium + constraint);
      concentration += phases[at].fraction * own;
      stress += phases[at].fraction * (medium + constraint - constraint * own);
    }
    const Moduli next = stress * concentration.inverse();
    const Moduli before = std::exchange(medium, (next + next.transpose()) / 2);
    if (!((medium - before).norm() > tolerance * medium.topLeftCorner<5, 5>().norm())) break;
  }
  std::vector<double> moduli;
  for (const Vector3<double>& direction : directions) {
    const Eigen::Vector<double, 6> stress = toEigen(toSymmetric(outer(direction, direction)));
    moduli.push_back(1 / stress.dot(inverseOf(medium) * stress));
  }
  return moduli;
}

}  // namespace hpp::detail::inline self_consistent
