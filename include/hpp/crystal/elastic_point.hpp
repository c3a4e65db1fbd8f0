// One elasto-viscoplastic crystal, for steps of any size (docs/elastic.md).
#pragma once

#include <memory>

#include "hpp/crystal/elastic_flow.hpp"

namespace hpp {

/// A step is update(), any number of times, and then accept(). Copies share the material's constants.
class ElasticPoint {
 public:
  /// The derivative of the Cauchy stress with respect to F[i][j] is at [i][j].
  using Tangent = Matrix3<Matrix3<double>>;

  /// Throws MaterialError.
  ElasticPoint(const Material& material, const Quaternion<double>& orientation);

  /// The Cauchy stress when the crystal goes from the accepted state to that deformation gradient, at a
  /// constant velocity gradient, in `time` seconds. The step is halved as often as accuracy needs. The
  /// tangent, if one is asked for, is the exact derivative of all of that. Throws InputError, or
  /// NotConverged.
  Matrix3<double> update(const Matrix3<double>& deformationGradient, double time, Tangent* tangent = nullptr);

  void accept();

  /// In kelvin, for the updates that follow. It starts as the material's reference temperature.
  void setTemperature(double temperature);

  /// As accepted. The systems are in the order of Material::slipSystems().
  [[nodiscard]] const ElasticState<double>& state() const { return state_; }

 private:
  std::shared_ptr<const ElasticCrystal<double>> crystal_;
  double temperature_;
  ElasticState<double> state_;
  ElasticState<double> trial_;
  Matrix3<double> gradient_ = identityMatrix<double>();
  Matrix3<double> trialGradient_ = gradient_;
};

}  // namespace hpp
