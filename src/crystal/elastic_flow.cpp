#include "hpp/crystal/elastic_flow.hpp"

#include <algorithm>

namespace hpp {

template <class T>
ElasticFlow<T>::ElasticFlow(const Material& material)
    : count_(0),
      // The error that the last step leaves goes as the square of this.
      tolerance_(static_cast<T>(sizeof(T) == 4 ? 5e-4 : 1e-7)),
      backModulus_(static_cast<T>(material.backStress.modulus)),
      backRecovery_(static_cast<T>(material.backStress.recovery)) {
  material.validateElastic();
  for (const SlipFamily& family : material.slip) {
    const Hardening law = family.hardening.value_or(material.hardening);
    const double m = family.rateSensitivity.value_or(material.rateSensitivity);
    const double smallestPower = sizeof(T) == 4 ? 1e-16 : 1e-100;
    hardens_ = hardens_ || law.modulus > 0;
    for (const SlipSystem& system : slipSystems(material.lattice, material.cOverA, family.family)) {
      const Matrix3<double> dyad = detail::outer(system.direction, system.normal);
      systems_[count_++] = {cast<T>(toDeviator(dyad)),
                            cast<T>(axialVector(dyad)),
                            static_cast<T>(family.referenceRate.value_or(material.referenceRate)),
                            static_cast<T>(m),
                            static_cast<T>(1 / m),
                            static_cast<T>(std::pow(smallestPower, 1 / std::max(1 / m - 1, 1.0))),
                            static_cast<T>(std::pow(1e-4, m)),
                            static_cast<T>(family.ratio * law.initial),
                            static_cast<T>(family.ratio * (law.modulus > 0 ? law.saturation : law.initial)),
                            static_cast<T>(family.ratio * law.modulus),
                            static_cast<T>(law.modulus > 0 ? law.exponent : 1)};
    }
  }
  const std::vector<double> matrix = material.interactionMatrix();
  std::transform(matrix.begin(), matrix.end(), interactions_, [](double q) { return static_cast<T>(q); });
  uniformLatency_ = std::all_of(matrix.begin(), matrix.end(), [](double q) { return q == 1; });

  auto [c11, c12, c44, c13, c33] = *material.elastic;
  const bool hexagonal = material.lattice == Lattice::Hcp;
  if (!hexagonal) {
    c13 = c12;
    c33 = c11;
  }
  const Symmetric<double> moduli{
      c11 - c12, (c11 + c12 - 4 * c13 + 2 * c33) / 3, 2 * c44,
      2 * c44,   hexagonal ? c11 - c12 : 2 * c44,     (2 * (c11 + c12) + 4 * c13 + c33) / 3};
  moduli_ = cast<T>(moduli);
  coupling_ = static_cast<T>(std::sqrt(2.0) / 3 * ((c33 - c11) + (c13 - c12)));
  for (int i = 0; i < 5; ++i) compliance_[i] = static_cast<T>(1 / moduli[i]);
}

template <class T>
double ElasticFlow<T>::yieldStrain() const {
  double weakest = INFINITY;
  for (int s = 0; s < count_; ++s) weakest = std::min<double>(weakest, systems_[s].initial);
  return 2 * weakest / std::max(moduli_[0], moduli_[2]);
}

template <class T>
ElasticState<T> ElasticFlow<T>::initialState(const Quaternion<T>& orientation) const {
  ElasticState<T> state{};
  state.orientation = orientation;
  for (int s = 0; s < count_; ++s) state.resistance[s] = systems_[s].initial;
  return state;
}

template class ElasticFlow<float>;
template class ElasticFlow<double>;

}  // namespace hpp
