#include "hpp/crystal/material.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/constants.hpp"
#include "crystal/numbered_families.hpp"
#include "hpp/core/detail/matrix.hpp"
#include "hpp/crystal/hardening_model.hpp"
#include "hpp/crystal/precision.hpp"

namespace hpp {
namespace {

constexpr double maxRatioSpread = 1000;

constexpr auto requireRange = MaterialError::requireRange;

/// How many independent stretchings the systems can produce.
int independentSystems(const std::vector<SlipSystem>& systems) {
  std::vector<Deviator<double>> basis;
  for (const SlipSystem& system : systems) {
    Deviator<double> rest = toDeviator(detail::outer(system.direction, system.normal));
    for (const Deviator<double>& known : basis) rest = rest - dot(rest, known) * known;
    if (norm(rest) > 1e-6) basis.push_back(normalized(rest));
  }
  return static_cast<int>(basis.size());
}

void validateFlow(double rateSensitivity, double referenceRate, const Hardening& hardening) {
  requireRange("rate_sensitivity", rateSensitivity, minRateSensitivity, maxRateSensitivity);
  requireRange("reference_rate", referenceRate, 1e-30, 1e30);
  hardening.validate();
}

void validateSlip(const Material& material, bool elastic) {
  if (material.slip.empty() && !elastic) throw InputError("slip must list at least one family");
  std::set<std::string> seen;
  for (const SlipFamily& entry : material.slip) {
    requireRange("ratio", entry.ratio, 1e-4, 1e4);
    if (!seen.insert(canonicalFamily(material.lattice, entry.family)).second) {
      throw InputError(fmt::format("slip lists the family {} twice", entry.family));
    }
    if (entry.hardening && entry.hardening->lawPlace() != material.hardening.lawPlace())
      throw InputError("every family must have the material's hardening law");
    if (entry.latent.size() > 1 && entry.latent.size() != material.slip.size())
      throw InputError(fmt::format("a family's latent must be one number, or one for each of the {} families",
                                   material.slip.size()));
    validateFlow(entry.rateSensitivity.value_or(material.rateSensitivity),
                 entry.referenceRate.value_or(material.referenceRate),
                 entry.hardening.value_or(material.hardening));
  }
  for (const std::string& name : seen) {
    const std::string whole = detail::wholeFamily(material.lattice, name);
    if (whole != name && seen.contains(whole))
      throw InputError(fmt::format("slip lists both {} and its family", name));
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
    requireRange("reference_temperature", *material.referenceTemperature, minTemperature, maxTemperature);
  requireRange("activation_energy", material.activationEnergy, 0, 1e7);
  if (material.activationEnergy > 0 && !material.referenceTemperature)
    throw MaterialError("activation_energy",
                        "activation_energy needs the reference_temperature at which the constants hold");
  if (material.elastic) validateStiffness(material.lattice, *material.elastic);
  try {
    validateSlip(material, elastic);
  } catch (const InputError& error) {
    throw MaterialError("slip", error.what());
  }
  requireRange("latent", material.latent, 0, 1000);
  for (const double coefficient : material.interactionMatrix()) requireRange("latent", coefficient, 0, 1000);
}

double initialStrength(const Material& material, const SlipFamily& family) {
  Material alone{.lattice = material.lattice,
                 .cOverA = material.cOverA,
                 .slip = {{family.family}},
                 .referenceRate = material.referenceRate,
                 .hardening = material.hardeningOf(family),
                 .referenceTemperature = material.referenceTemperature};
  return meanStrengths(alone, std::array{0.0})[0];
}

}  // namespace

void MaterialError::requireRange(const std::string& key, double value, double lowest, double highest) {
  if (!(value >= lowest && value <= highest))
    throw MaterialError(key,
                        fmt::format("{} must be from {:g} to {:g}, not {}", key, lowest, highest, value));
}

void Material::validate() const {
  validateCrystal(*this, false);
  if (backStress.modulus != 0) throw MaterialError("back_stress", "a back stress needs elastic = true");
}

void Material::validateElastic() const {
  validateCrystal(*this, true);
  if (!elastic) {
    throw MaterialError("elastic",
                        fmt::format("elastic crystals need the constants elastic = {{ c11, c12, c44{} }}",
                                    lattice == Lattice::Hcp ? ", c13, c33" : ""));
  }
  const double weakest = weakestStrength();
  if (weakest < 2e-8 * elastic->c44) {
    throw MaterialError(
        "elastic",
        fmt::format("c44 is {:.3g} times the slip resistance, which no solid has; give both in MPa",
                    elastic->c44 / weakest));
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
}

std::vector<SlipSystem> Material::slipSystems() const {
  std::vector<SlipSystem> all;
  for (const SlipFamily& entry : slip) {
    for (SlipSystem system : hpp::slipSystems(lattice, cOverA, entry.family)) {
      system.ratio = entry.ratio;
      system.rateSensitivity = entry.rateSensitivity.value_or(rateSensitivity);
      system.referenceRate = entry.referenceRate.value_or(referenceRate);
      all.push_back(system);
    }
  }
  return all;
}

Hardening Material::hardeningOf(const SlipFamily& family) const {
  return family.hardening.value_or(hardening).scaled(family.ratio);
}

double Material::weakestStrength() const {
  double weakest = INFINITY;
  for (const SlipFamily& family : slip) weakest = std::min(weakest, initialStrength(*this, family));
  return weakest;
}

std::string_view Material::whyNotProportional() const {
  if (!hardening.law().hasCurve) return "this hardening law has a state for each system";
  for (const SlipFamily& family : slip) {
    if (family.hardening || family.rateSensitivity || family.referenceRate)
      return "a slip family has constants of its own";
    if (detail::wholeFamily(lattice, family.family) != canonicalFamily(lattice, family.family))
      return "slip lists a single system";
  }
  const std::vector<double> matrix = interactionMatrix();
  return std::ranges::count(matrix, 1) < std::ssize(matrix) ? "there is latent hardening" : "";
}

void Material::requireProportional(std::string_view user) const {
  validate();
  if (isProportional()) return;
  throw MaterialError("hardening", fmt::format("{} needs strengths that stay in proportion, but {}", user,
                                               whyNotProportional()));
}

Material Material::unhardened() const {
  Material result = *this;
  result.hardening = {initialStrength(*this, slip.at(0)) / slip[0].ratio};
  result.latent = 1;
  result.interactions.clear();
  for (SlipFamily& family : result.slip) {
    if (family.rateSensitivity.value_or(rateSensitivity) != rateSensitivity)
      throw MaterialError("slip", "the slip families must share one rate_sensitivity");
    const double rateFactor =
        std::pow(referenceRate / family.referenceRate.value_or(referenceRate), rateSensitivity);
    family = {family.family, initialStrength(*this, family) * rateFactor / result.hardening["initial"]};
  }
  return result;
}

double Material::logRateFactor(double temperature) const {
  return activationEnergy / detail::gasConstant * (1 / temperatureOr(0) - 1 / temperatureOr(temperature));
}

Material Material::atTemperature(double temperature) const {
  Material result = *this;
  result.referenceTemperature = temperature;
  const double logFactor = referenceTemperature ? logRateFactor(temperature) : 0;
  // Under a power law, a factor on the rate is its power -m on the strengths, which stays within range.
  const double softening = std::exp(-rateSensitivity * logFactor);
  result.hardening = hardening.scaled(softening);
  for (SlipFamily& family : result.slip) {
    if (family.hardening) family.hardening = family.hardening->scaled(softening);
    family.ratio *=
        std::exp((rateSensitivity - family.rateSensitivity.value_or(rateSensitivity)) * logFactor);
  }
  return result;
}

// Checkpoints hold this text, so whatever is new may only add to it, and only where it is used.
std::string Material::fingerprint(bool isElastic) const {
  std::string text = fmt::format("{}, reference rate {}, hardening {}", flowRule(), referenceRate,
                                 fmt::join(hardening.values(), " "));
  if (isElastic || !isProportional()) {
    const auto [c11, c12, c44, c13, c33] =
        isElastic ? elastic.value_or(ElasticConstants()) : ElasticConstants();
    text += fmt::format(", elastic {} {} {} {} {}, latent {} [{}], back stress {} {}", c11, c12, c44, c13,
                        c33, latent, fmt::join(interactions, " "), backStress.modulus, backStress.recovery);
    // The order of the families is the order of the saved strengths.
    for (const SlipFamily& family : slip) {
      text += fmt::format(", {} {} {} {}", canonicalFamily(lattice, family.family),
                          family.rateSensitivity.value_or(rateSensitivity),
                          family.referenceRate.value_or(referenceRate),
                          fmt::join(family.hardening.value_or(hardening).values(), " "));
      if (!family.latent.empty()) text += fmt::format(" latent {}", fmt::join(family.latent, " "));
    }
  }
  if (hardening.lawPlace() > 0) text += fmt::format(", law {}", hardening.law().name);
  if (dependsOnTemperature())
    text += fmt::format(", activation energy {} from {} K", activationEnergy, temperatureOr(0));
  return text;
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

std::string_view name(Precision precision) {
  constexpr std::string_view names[] = {"single", "double", "auto"};
  return names[static_cast<int>(precision)];
}

Precision precisionFor(const Material& material, Precision wanted) {
  // A soft system's slip rate takes the rounding of the hard ones' stress, times 1 / m.
  constexpr double mostAmplification = 4000;
  const bool amplifies = material.strengthSpread() / material.rateSensitivity > mostAmplification;
  return amplifies || wanted == Precision::Double ? Precision::Double : Precision::Single;
}

}  // namespace hpp
