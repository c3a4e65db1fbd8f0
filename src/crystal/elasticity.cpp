#include "hpp/crystal/elasticity.hpp"

#include <algorithm>

namespace hpp {

Stiffness<double> stiffnessOf(Lattice lattice, const ElasticConstants& constants) {
  auto [c11, c12, c44, c13, c33] = constants;
  const bool hexagonal = lattice == Lattice::Hcp;
  if (!hexagonal) {
    c13 = c12;
    c33 = c11;
  }
  const Symmetric<double> diagonal{
      c11 - c12, (c11 + c12 - 4 * c13 + 2 * c33) / 3, 2 * c44,
      2 * c44,   hexagonal ? c11 - c12 : 2 * c44,     (2 * (c11 + c12) + 4 * c13 + c33) / 3};
  Stiffness<double> moduli{};
  for (int i = 0; i < 6; ++i) moduli[i * (i + 3) / 2] = diagonal[i];
  moduli[16] = std::sqrt(2.0) / 3 * ((c33 - c11) + (c13 - c12));
  return moduli;
}

std::vector<ThermalTerm<double>> thermalTerms(const Material& material) {
  const Thermoelasticity& thermal = material.thermal;
  if (thermal.isEmpty()) return {};
  std::vector<ThermalTerm<double>> terms(1 + std::max(thermal.stiffness.size(), thermal.expansion.size()));
  terms[0].moduli = stiffnessOf(material.lattice, material.elastic.value());
  const double stressFree = thermal.stressFree.value_or(thermal.origin) - thermal.origin;
  for (std::size_t at = 1; at < terms.size(); ++at) {
    const auto power = static_cast<double>(at);
    const double unit = std::pow(ThermalTerm<double>::unit, power);
    if (at <= thermal.stiffness.size())
      terms[at].moduli = unit * stiffnessOf(material.lattice, thermal.stiffness[at - 1]);
    if (at > thermal.expansion.size()) continue;
    terms[at].strain = unit / power * thermal.expansion[at - 1];
    terms[0].strain = terms[0].strain - std::pow(stressFree, power) / power * thermal.expansion[at - 1];
  }
  return terms;
}

}  // namespace hpp
