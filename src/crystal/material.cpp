#include "hpp/crystal/material.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/constants.hpp"
#include "crystal/numbered_families.hpp"

namespace hpp {
namespace {

constexpr double maxRatioSpread = 1000;

void requireRange(const std::string& key, double value, double lowest, double highest) {
  if (!(value >= lowest && value <= highest)) {
    throw MaterialError(key,
                        fmt::format("{} must be from {:g} to {:g}, not {}", key, lowest, highest, value));
  }
}

/// How many independent stretchings the systems can produce.
int independentSystems(const std::vector<SlipSystem>& systems) {
  std::vector<Deviator<double>> basis;
  for (const auto& [b, n, ratio] : systems) {
    Deviator<double> rest = toDeviator(Matrix3<double>{{b[0] * n, b[1] * n, b[2] * n}});
    for (const Deviator<double>& known : basis) rest = rest - dot(rest, known) * known;
    if (norm(rest) > 1e-6) basis.push_back(normalized(rest));
  }
  return static_cast<int>(basis.size());
}

void validateFlow(double rateSensitivity, double referenceRate, const Hardening& hardening) {
  requireRange("rate_sensitivity", rateSensitivity, minRateSensitivity, maxRateSensitivity);
  requireRange("reference_rate", referenceRate, 1e-30, 1e30);
  requireRange("hardening.initial", hardening.initial, 1e-9, 1e12);
  requireRange("hardening.modulus", hardening.modulus, 0, 1e12);
  if (hardening.modulus > 0) {
    requireRange("hardening.saturation", hardening.saturation, 1e-3 * hardening.initial, 1e15);
    requireRange("hardening.exponent", hardening.exponent, 0, 10);
  }
}

void validateSlip(const Material& material, bool elastic) {
  if (material.slip.empty() && !elastic) throw InputError("slip must list at least one family");
  std::set<std::string> seen;
  for (const SlipFamily& entry : material.slip) {
    requireRange("ratio", entry.ratio, 1e-4, 1e4);
    if (!seen.insert(canonicalFamily(material.lattice, entry.family)).second) {
      throw InputError(fmt::format("slip lists the family {} twice", entry.family));
    }
    if (!elastic && (entry.hardening || entry.rateSensitivity || entry.referenceRate))
      throw InputError("a family's own hardening, rate_sensitivity or reference_rate needs elastic = true");
    validateFlow(entry.rateSensitivity.value_or(material.rateSensitivity),
                 entry.referenceRate.value_or(material.referenceRate),
                 entry.hardening.value_or(material.hardening));
  }
  for (const std::string& name : seen) {
    const std::string whole = detail::wholeFamily(material.lattice, name);
    if (whole == name) continue;
    // A rigid crystal's database and orientations rest on the lattice's symmetry.
    if (!elastic) throw InputError(fmt::format("the single system {} needs elastic = true", name));
    if (seen.contains(whole)) throw InputError(fmt::format("slip lists both {} and its family", name));
  }
  if (material.strengthSpread() > maxRatioSpread) {
    throw InputError(fmt::format("slip ratios may differ by a factor of {} at most", maxRatioSpread));
  }
  const std::vector<SlipSystem> systems = material.slipSystems();
  if (systems.size() > maxSlipSystems) {
    throw InputError(fmt::format("slip has {} systems, and the limit is {}", systems.size(), maxSlipSystems));
  }
  if (const int count = independentSystems(systems); count < 5 && !elastic) {
    throw InputError(
        fmt::format("slip has only {} independent systems, and a rigid crystal needs 5; add a "
                    "family, with a high ratio if it is hard",
                    count));
  }
}

void validateStiffness(Lattice lattice, const ElasticConstants& c) {
  const bool stable =
      lattice == Lattice::Hcp ? (c.c11 + c.c12) * c.c33 > 2 * c.c13 * c.c13 : c.c11 + 2 * c.c12 > 0;
  if (!(stable && c.c11 > std::abs(c.c12) && c.c44 > 0)) {
    throw MaterialError("elastic",
                        fmt::format("the elastic constants do not give a stable {} crystal{}", name(lattice),
                                    lattice == Lattice::Hcp ? ", which needs c13 and c33 too" : ""));
  }
}

void validateCrystal(const Material& material, bool elastic) {
  if (material.lattice == Lattice::Hcp) requireRange("c_over_a", material.cOverA, 1, 3);
  if (!elastic || !material.slip.empty())
    validateFlow(material.rateSensitivity, material.referenceRate, material.hardening);
  if (material.referenceTemperature)
    requireRange("reference_temperature", *material.referenceTemperature, 1, 1e4);
  if (material.elastic) validateStiffness(material.lattice, *material.elastic);
  try {
    validateSlip(material, elastic);
  } catch (const InputError& error) {
    throw MaterialError("slip", error.what());
  }
}

}  // namespace

void Material::validate() const {
  validateCrystal(*this, false);
  if (latent != 1 || std::any_of(interactions.begin(), interactions.end(), [](double q) { return q != 1; }))
    throw MaterialError("latent", "latent hardening needs elastic = true");
  if (backStress.modulus != 0) throw MaterialError("back_stress", "a back stress needs elastic = true");
}

void Material::validateElastic() const {
  validateCrystal(*this, true);
  if (!elastic) {
    throw MaterialError("elastic",
                        fmt::format("elastic crystals need the constants elastic = {{ c11, c12, c44{} }}",
                                    lattice == Lattice::Hcp ? ", c13, c33" : ""));
  }
  double weakest = INFINITY;
  for (const SlipFamily& family : slip) {
    const double strength = family.ratio * family.hardening.value_or(hardening).initial;
    weakest = std::min(weakest, strength);
    if (strength < 2e-8 * elastic->c44) {
      throw MaterialError(
          "elastic",
          fmt::format("c44 is {:.3g} times the slip resistance, which no solid has; give both in MPa",
                      elastic->c44 / strength));
    }
  }
  // No crystal bears a twentieth of its shear modulus before it slips.
  if (!slip.empty() && weakest > elastic->c44 / 20) {
    throw MaterialError("elastic",
                        fmt::format("a c44 of {:g} MPa is too low for a crystal that slips at {:g} MPa; give "
                                    "elastic in MPa, not GPa",
                                    elastic->c44, weakest));
  }
  requireRange("back_stress.modulus", backStress.modulus, 0, 1e12);
  requireRange("back_stress.recovery", backStress.recovery, 0, 1e6);
  requireRange("latent", latent, 0, 1000);
  for (const double coefficient : interactionMatrix()) requireRange("latent", coefficient, 0, 1000);
}

std::vector<SlipSystem> Material::slipSystems() const {
  std::vector<SlipSystem> all;
  for (const SlipFamily& entry : slip) {
    for (SlipSystem system : hpp::slipSystems(lattice, cOverA, entry.family)) {
      system.ratio = entry.ratio;
      all.push_back(system);
    }
  }
  return all;
}

Material Material::atTemperature(double temperature, double activationEnergy) const {
  Material result = *this;
  result.referenceTemperature = temperature;
  const double logRateFactor = activationEnergy / detail::gasConstant *
                               (1 / referenceTemperature.value_or(temperature) - 1 / temperature);
  // Under a power law, a factor on the rate is its power -m on the strengths, which stays within range.
  const double softening = std::exp(-rateSensitivity * logRateFactor);
  const auto soften = [&](Hardening& law) {
    for (double* stress : {&law.initial, &law.modulus, &law.saturation}) *stress *= softening;
  };
  soften(result.hardening);
  for (SlipFamily& family : result.slip) {
    if (family.hardening) soften(*family.hardening);
    family.ratio *=
        std::exp((rateSensitivity - family.rateSensitivity.value_or(rateSensitivity)) * logRateFactor);
  }
  return result;
}

std::string Material::illustrativeNote() const {
  if (illustrative.empty()) return {};
  return fmt::format("{} has illustrative values for {}; give or fit your own before you rely on a stress",
                     name, fmt::join(illustrative, ", "));
}

double Material::strengthSpread() const {
  const auto [weakest, strongest] = std::minmax_element(
      slip.begin(), slip.end(), [](const SlipFamily& a, const SlipFamily& b) { return a.ratio < b.ratio; });
  return slip.empty() ? 1 : strongest->ratio / weakest->ratio;
}

std::string Material::flowRule() const {
  std::map<std::string, double> ratios;
  for (const SlipFamily& entry : slip) ratios[canonicalFamily(lattice, entry.family)] = entry.ratio;
  std::string text(hpp::name(lattice));
  if (lattice == Lattice::Hcp) text += fmt::format(" c/a {:.12g}", cOverA);
  for (const auto& [family, ratio] : ratios) text += fmt::format(", {} ratio {:.12g}", family, ratio);
  return text + fmt::format(", m {:.12g}", rateSensitivity);
}

}  // namespace hpp
