#include "hpp/crystal/elastic_flow.hpp"

#include <algorithm>

namespace hpp {

template <class T>
ElasticFlow<T>::ElasticFlow(const Material& material, const HardeningModel<T>& hardening)
    : hardening_(hardening),
      // The error that the last step leaves goes as the square of this.
      tolerance_(static_cast<T>(sizeof(T) == 4 ? 5e-4 : 1e-7)),
      backModulus_(static_cast<T>(material.backStress.modulus)),
      backRecovery_(static_cast<T>(material.backStress.recovery)) {
  for (System* next = systems_; const SlipSystem& system : material.slipSystems())
    *next++ = {SlipKinetics<T>::of(system), static_cast<T>(std::pow(1e-4, system.rateSensitivity))};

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
  yieldStrain_ = 2 * material.weakestStrength() / std::max(moduli[0], moduli[2]);
}

template <class T>
ElasticCrystal<T>::ElasticCrystal(const ExecutionContext& context, const Material& material)
    : tables_(context, (material.validateElastic(), material)),
      flow_(std::make_unique<ElasticFlow<T>>(material, tables_.model())),
      initialVariables_(initialVariables(material)) {}

template <class T>
ElasticState<T> ElasticCrystal<T>::initialState(const Quaternion<T>& orientation) const {
  ElasticState<T> state{};
  state.orientation = orientation;
  std::ranges::copy(initialVariables_, state.hardening);
  return state;
}

template class ElasticCrystal<float>;
template class ElasticCrystal<double>;
template class ElasticFlow<float>;
template class ElasticFlow<double>;

}  // namespace hpp
