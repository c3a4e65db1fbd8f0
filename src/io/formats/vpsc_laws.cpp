#include "io/formats/vpsc_laws.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hpp::detail::inline io {
namespace {

using Constants = std::map<std::string, double>;
using Names = std::initializer_list<const char*>;

/// The laws that read the strain rate use the power law only to share out the slip.
constexpr double usualSensitivity = 1.0 / 20;

/// In MPa. It stands for a stress of 0 where hpp refuses that, or gives it another meaning.
constexpr double nextToNothing = 1e-9;

/// One list, whose values have these of hpp's names. An empty name stands for one that is not used.
void readInto(FortranFile& file, Constants& constants, Names names) {
  file.list();
  for (const std::string name : names) {
    const double value = file.real(name.empty() ? "a constant of the law" : "the constant " + name);
    if (!name.empty()) constants[name] = value;
  }
}

Hardening lawOf(const FortranFile& file, std::string_view name, const Constants& constants) {
  try {
    Hardening law = Hardening::of(name, constants);
    law.validate();
    return law;
  } catch (const InputError& error) {
    file.fail(fmt::format("in the constants up to this line, {}", error.what()));
  }
}

/// Version 7's line has no scheme.
void readTwinLine(FortranFile& file, VpscTwinMode& mode, VpscCrystal& crystal) {
  mode.twinsAgain = file.list().flag("the flag for secondary twinning");
  crystal.twinScheme = file.numbersLeft() == 2 ? 1 : file.integer("the twinning scheme", 0, 3);
  mode.leastFraction = file.real("the first twinning threshold", 0, 1e6);
  mode.fractionGain = file.real("the second twinning threshold", 0, 1e6);
}

void readVoce(FortranFile& file, VpscCrystal& crystal) {
  const double grainSize = file.list().real("the grain size");
  std::vector<SlipFamily>& families = crystal.material.slip;
  for (std::size_t at = 0; at < families.size(); ++at) {
    SlipFamily& family = families[at];
    family.rateSensitivity =
        1 / file.afterHeading().real("the exponent", 1 / maxRateSensitivity, 1 / minRateSensitivity);
    Constants constants;
    readInto(file, constants, {"tau0", "tau1", "theta0", "theta1"});
    for (const char* name : {"tau1", "theta0", "theta1"}) {
      if (std::abs(constants[name]) < 1e-4 * constants["tau0"]) constants[name] = 0;
    }
    if (const double slope = file.real("the Hall-Petch factor", 0, 1e12); slope > 0) {
      constants["hall_petch"] = slope;
      constants["grain_size"] = grainSize;
    }
    family.hardening = lawOf(file, "extended_voce", constants);
    file.list();
    while (family.latent.size() < families.size())
      family.latent.push_back(file.real("a latent coefficient", 0, 1000));
    if (family.isTwin) readTwinLine(file, crystal.twinModes[at], crystal);
  }
}

void readThreshold(FortranFile& file, VpscCrystal& crystal) {
  if (crystal.material.hasTwins()) file.fail("the MTS law takes no twins");
  Constants constants;
  file.line("the heading of the MTS constants");
  readInto(file, constants, {"k_over_b3", "shear_modulus", "modulus_drop", "modulus_temperature"});
  readInto(file, constants, {"athermal", "fixed", "initial", "modulus", "exponent"});
  readInto(file, constants, {"fixed_g", "fixed_rate", "fixed_q", "fixed_p"});
  readInto(file, constants, {"evolving_g", "evolving_rate", "evolving_q", "evolving_p"});
  readInto(file, constants, {"saturation_g", "saturation_rate", "saturation"});
  if (constants["athermal"] == 0) constants["athermal"] = nextToNothing;
  for (SlipFamily& family : crystal.material.slip) family.hardening = lawOf(file, "mts", constants);
  crystal.heating.share = file.list().real("the share of work that becomes heat", 0, 1);
  crystal.heating.density = file.real("the density", crystal.heating.share > 0 ? 1e-30 : 0);
  crystal.heating.capacity = file.list().reals<3>("a term of the heat capacity");
}

void readDensities(FortranFile& file, std::span<const double> shearModuli, VpscCrystal& crystal) {
  Constants shared;
  readInto(file, shared, {"", "grain_size"});
  shared["grain_size"] *= 1e6;
  readInto(file, shared, {"forest_factor", "debris_factor"});
  readInto(file, shared, {"initial_debris", "debris_reference", ""});
  std::vector<SlipFamily>& families = crystal.material.slip;
  // A twin needs the constants of slip too, though it does not use them.
  Constants constants = shared;
  for (std::size_t at = 0; at < families.size(); ++at) {
    SlipFamily& family = families[at];
    file.line("the heading of a mode");
    if (family.isTwin) {
      readInto(file, constants, {"burgers"});
      readInto(file, constants, {"nucleation", "thermal_nucleation", "nucleation_temperature"});
      if (constants["nucleation"] == 0) constants["nucleation"] = nextToNothing;
      readInto(file, constants, {"friction", "thermal_friction", "friction_temperature"});
      file.list();
      for (const SlipFamily& other : families)
        family.latent.push_back(other.isTwin ? 1 : file.real("a twin's coupling to slip", 0, 1e6));
      readTwinLine(file, crystal.twinModes[at], crystal);
    } else {
      constants["shear_modulus"] = shearModuli[at];
      readInto(file, constants, {"burgers", "activation"});
      readInto(file, constants, {"storage", "drag"});
      readInto(file, constants, {"rate"});
      readInto(file, constants, {"initial_density"});
      readInto(file, constants, {"friction", "thermal_friction", "friction_temperature"});
      readInto(file, constants, {"debris", "thermal_debris", "debris_temperature"});
      readInto(file, constants, {"boundary_factor"});
    }
    family.hardening = lawOf(file, "dislocation_density", constants);
  }
}

}  // namespace

void readVpscLaw(FortranFile& file, std::span<const double> shearModuli, VpscCrystal& crystal) {
  const int law = file.afterHeading().integer("the number of the hardening law", 0, 99);
  if (law == 23) file.fail("hpp does not have the reversal law (23)");
  if (law >= 30 && law <= 32) file.fail("hpp does not have the irradiation laws (30 to 32)");
  if (law > 1 && law != 20)
    file.fail(fmt::format("there is no law {}; use 0 for Voce, 1 for MTS or 20 for densities", law));
  crystal.isRateSensitive = file.list().flag("the flag for rate sensitivity") && law == 0;
  if (law == 0) readVoce(file, crystal);
  if (law == 1) readThreshold(file, crystal);
  if (law == 20) readDensities(file, shearModuli, crystal);

  // What all the modes share is the material's, so that a database can serve where the strengths allow.
  Material& material = crystal.material;
  material.hardening = material.slip[0].hardening.value_or(Hardening());
  material.rateSensitivity = material.slip[0].rateSensitivity.value_or(usualSensitivity);
  const bool hardenAlike = std::ranges::all_of(
      material.slip, [&](const SlipFamily& family) { return family.hardening == material.hardening; });
  for (SlipFamily& family : material.slip) {
    if (hardenAlike) family.hardening.reset();
    if (family.rateSensitivity == material.rateSensitivity) family.rateSensitivity.reset();
    if (std::ranges::count(family.latent, 1) == std::ssize(family.latent)) family.latent.clear();
  }
}

}  // namespace hpp::detail::inline io
