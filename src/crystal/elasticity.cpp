#include "hpp/crystal/elasticity.hpp"

#include <algorithm>

namespace hpp {

namespace {

using Constants = ElasticConstants;

Stiffness<double> generalStiffness(Lattice lattice, const Constants& given) {
  Constants c;
  for (const ElasticKey& key : elasticKeys(lattice)) c.*key.member = given.*key.member;
  if (lattice < Lattice::Orthorhombic) {
    c.c22 = c.c11;
    c.c23 = c.c13;
    c.c55 = c.c44;
  }
  if (lattice == Lattice::Trigonal) {
    c.c66 = (c.c11 - c.c12) / 2;
    c.c24 = -c.c14;
    c.c56 = c.c14;
  }
  const Stiffness<double> voigt{c.c11, c.c12, c.c22, c.c13, c.c23, c.c33, c.c14, c.c24, c.c34, c.c44, c.c15,
                                c.c25, c.c35, c.c45, c.c55, c.c16, c.c26, c.c36, c.c46, c.c56, c.c66};
  const auto strainOf = [](int component) {
    Symmetric<double> unit{};
    unit[component] = 1;
    const Matrix3<double> e = toMatrix(unit);
    return Vector<double, 6>{e[0][0], e[1][1], e[2][2], 2 * e[1][2], 2 * e[0][2], 2 * e[0][1]};
  };
  Stiffness<double> moduli{};
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j <= i; ++j) moduli[i * (i + 1) / 2 + j] = dot(strainOf(i), product(voigt, strainOf(j)));
  }
  return moduli;
}

}  // namespace

std::vector<ElasticKey> elasticKeys(Lattice lattice) {
  std::vector<ElasticKey> keys{{"c11", &Constants::c11}, {"c12", &Constants::c12}, {"c44", &Constants::c44}};
  const auto addIf = [&](bool applies, std::initializer_list<ElasticKey> more) {
    if (applies) keys.insert(keys.end(), more);
  };
  addIf(!isCubic(lattice), {{"c13", &Constants::c13}, {"c33", &Constants::c33}});
  addIf(lattice >= Lattice::Tetragonal, {{"c66", &Constants::c66}});
  addIf(lattice >= Lattice::Orthorhombic,
        {{"c22", &Constants::c22}, {"c23", &Constants::c23}, {"c55", &Constants::c55}});
  addIf(lattice == Lattice::Trigonal || lattice == Lattice::Triclinic, {{"c14", &Constants::c14}});
  addIf(lattice >= Lattice::Monoclinic, {{"c15", &Constants::c15},
                                         {"c25", &Constants::c25},
                                         {"c35", &Constants::c35},
                                         {"c46", &Constants::c46}});
  addIf(lattice == Lattice::Triclinic, {{"c16", &Constants::c16},
                                        {"c24", &Constants::c24},
                                        {"c26", &Constants::c26},
                                        {"c34", &Constants::c34},
                                        {"c36", &Constants::c36},
                                        {"c45", &Constants::c45},
                                        {"c56", &Constants::c56}});
  return keys;
}

Stiffness<double> stiffnessOf(Lattice lattice, const ElasticConstants& constants) {
  if (hasLowSymmetry(lattice)) return generalStiffness(lattice, constants);
  auto [c11, c12, c44, c13, c33] =
      std::array{constants.c11, constants.c12, constants.c44, constants.c13, constants.c33};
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
