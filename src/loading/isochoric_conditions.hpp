// A load's conditions as rigid crystals see them.
#pragma once

#include "loading/conditions.hpp"
#include "loading/flow_balance.hpp"

namespace hpp::detail::inline loading {

/// The velocity gradients that keep volume and meet a load's conditions.
class IsochoricConditions {
 public:
  explicit IsochoricConditions(const Conditions& conditions)
      : conditions_(conditions), base_(conditions.givenRate()) {
    std::vector<Matrix3<double>> free = conditions.free();
    if (const int normals = conditions.freeNormals(); normals > 0) {
      // The first free normal component keeps the volume.
      base_ = base_ - scaled(trace(base_), free[0]);
      for (int at = 1; at < normals; ++at) free[at] = free[at] - free[0];
      free.erase(free.begin());
    }
    for (const Matrix3<double>& mode : free) {
      const Matrix3<double> rest = mode - gradientAlongModes(toDeviator(mode));
      modes_.push_back(scaled(1 / norm(toDeviator(rest)), rest));
      addDyad(projection_, 1, toDeviator(modes_.back()), toDeviator(modes_.back()));
    }
    base_ = base_ - gradientAlongModes(toDeviator(base_));
    drivenByStress_ = norm(toDeviator(base_)) <= 1e-14 * frobeniusNorm(conditions.givenRate());
  }

  [[nodiscard]] FlowProblem problem(double elapsed, const Matrix3<double>& guess) const {
    const Matrix3<double> stress = conditions_.stress(elapsed);
    Deviator<double> wanted{};
    for (const Matrix3<double>& mode : modes_) wanted = wanted + contract(mode, stress) * toDeviator(mode);
    // A pressure alone leaves rounding here, which must not pass for a direction of creep.
    if (norm(wanted) <= 1e-14 * frobeniusNorm(stress)) wanted = {};
    return {projection_, drivenByStress_ ? Deviator<double>{} : toDeviator(base_), wanted, toDeviator(guess)};
  }

  [[nodiscard]] Matrix3<double> gradientFor(const Deviator<double>& stretching) const {
    return base_ + gradientAlongModes(stretching);
  }

  [[nodiscard]] double pressure(double elapsed, const Deviator<double>& stress) const {
    return conditions_.freeNormals() == 0
               ? 0
               : contract(conditions_.free()[0], toMatrix(stress) - conditions_.stress(elapsed));
  }

  [[nodiscard]] bool drivenByStress() const { return drivenByStress_; }

 private:
  [[nodiscard]] Matrix3<double> gradientAlongModes(const Deviator<double>& stretching) const {
    Matrix3<double> sum{};
    for (const Matrix3<double>& mode : modes_) sum = sum + scaled(dot(toDeviator(mode), stretching), mode);
    return sum;
  }

  Conditions conditions_;
  Matrix3<double> base_;
  std::vector<Matrix3<double>> modes_;  ///< Their stretchings are orthonormal, and normal to the base's.
  DeviatorMap<double> projection_{};
  bool drivenByStress_ = false;
};

}  // namespace hpp::detail::inline loading
