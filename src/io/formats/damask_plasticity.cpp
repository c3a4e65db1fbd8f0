#include "io/formats/damask_plasticity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/constants.hpp"
#include "crystal/numbered_families.hpp"
#include "hpp/crystal/elasticity.hpp"
#include "io/formats/damask_systems.hpp"
#include "io/formats/damask_thermal.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr double pascals = pascalsPerMegapascal;

/// One of DAMASK's keys, and the constant of a law that it gives.
struct Key {
  enum Form { Required, Optional, BySystem };

  std::string_view name;
  std::string_view constant;
  double unit = 1;  ///< This is the constant's unit, in DAMASK's.
  Form form = Required;
};

/// The keys of the slip or the twin families. Under a law with its own rate, the last two are empty.
struct FamilyKeys {
  std::string_view counts;
  std::vector<Key> constants;
  std::string_view exponent = {};
  std::string_view rate = {};

  void addTo(YamlNode::Words& words) const {
    for (const std::string_view word : {counts, exponent, rate}) {
      if (!word.empty()) words.push_back(word);
    }
    for (const Key& key : constants) words.push_back(key.name);
  }
};

/// One family's constants. A key has one value for all families, or a list with an entry for each.
struct FamilyConstants {
  const YamlNode& plastic;
  const FamilyKeys& keys;
  std::size_t place = 0;
  std::size_t familyCount = 1;
  std::size_t systemCount = 1;

  /// The entry of some keys may in turn be a list, with a value for each system.
  [[nodiscard]] YamlNode entry(std::string_view key, std::optional<std::size_t> system = {}) const {
    const YamlNode list = plastic.at(key);
    if (!list.isList()) return list;
    const std::vector<YamlNode> families = list.items();
    if (families.size() != familyCount)
      list.fail(
          fmt::format("{} has {} entries, but {} has {}", key, families.size(), keys.counts, familyCount));
    const YamlNode& own = families[place];
    if (!system || !own.isList()) return own;
    const std::vector<YamlNode> systems = own.items();
    if (systems.size() != systemCount)
      own.fail(
          fmt::format("{} lists {} values for a family of {} systems", key, systems.size(), systemCount));
    return systems[*system];
  }

  static double within(const YamlNode& node, std::string_view key, double lowest, double highest) {
    const double value = node.number();
    if (value < lowest || value > highest)
      node.fail(fmt::format("{} must be from {:g} to {:g}, not {:g}", key, lowest, highest, value));
    return value;
  }

  /// `law` has the constants that no key of a family gives.
  [[nodiscard]] SlipFamily ofSystem(std::string_view family, std::size_t system, Hardening law) const {
    for (const auto& [key, constant, unit, form] : keys.constants) {
      if (form == Key::Optional && !plastic.find(key)) continue;
      const LawParameter& range = law.law().parameters[law.placeOf(constant)];
      const YamlNode node = form == Key::BySystem ? entry(key, system) : entry(key);
      law[constant] = within(node, key, range.lowest * unit, range.highest * unit) / unit;
    }
    if (keys.rate.empty()) return {.family = std::string(family), .hardening = law};
    return {.family = std::string(family),
            .hardening = law,
            .rateSensitivity = 1 / within(entry(keys.exponent), keys.exponent, 1 / maxRateSensitivity,
                                          1 / minRateSensitivity),
            .referenceRate = within(entry(keys.rate), keys.rate, 1e-30, 1e30)};
  }

  [[nodiscard]] bool systemsDiffer() const {
    for (const Key& key : keys.constants) {
      for (std::size_t system = 1; key.form == Key::BySystem && system < systemCount; ++system) {
        if (entry(key.name, system).number() != entry(key.name, 0).number()) return true;
      }
    }
    return false;
  }
};

/// The first family gives the material its own constants. Each keeps only what those and a ratio cannot say.
void addFamily(SlipFamily family, Material& material) {
  const Hardening own = family.hardening.value();
  if (material.slip.empty()) {
    material.hardening = own;
    material.rateSensitivity = family.rateSensitivity.value_or(material.rateSensitivity);
    material.referenceRate = family.referenceRate.value_or(material.referenceRate);
  }
  if (family.rateSensitivity == material.rateSensitivity) family.rateSensitivity.reset();
  if (family.referenceRate == material.referenceRate) family.referenceRate.reset();
  const double ratio = own.lawPlace() == 0 ? own["initial"] / material.hardening["initial"] : 1;
  const auto isNear = [](double a, double b) { return !(std::abs(a - b) > 1e-12 * std::abs(a)); };
  if (ratio > 1.0 / 30 && ratio < 30 &&
      std::ranges::equal(own.values(), material.hardening.scaled(ratio).values(), isNear)) {
    family.ratio = ratio;
    family.hardening.reset();
  }
  material.slip.push_back(family);
}

/// DAMASK has such terms for {110} of a BCC crystal and the <c+a> families of a hexagonal one, and ignores
/// other rows.
std::vector<double> readNonSchmid(const YamlNode& plastic, Lattice lattice, std::size_t family) {
  const std::optional<YamlNode> list = plastic.find("a_non-Schmid");
  if (!list) return {};
  if (lattice == Lattice::Fcc) list->fail("a_non-Schmid does not apply to cF");
  const std::vector<YamlNode> rows = list->items();
  if (family >= rows.size() || (lattice == Lattice::Bcc ? family != 0 : family < 3)) return {};
  std::vector<double> terms = rows[family].numbers();
  while (!terms.empty() && terms.back() == 0) terms.pop_back();
  if (terms.size() > (lattice == Lattice::Bcc ? 6U : 1U))
    rows[family].fail("a row of a_non-Schmid has up to six entries for cI, and one for hP");
  return terms;
}

void readFamilies(const YamlNode& plastic, const FamilyKeys& keys, const Hardening& law, Material& material) {
  const bool areTwins = keys.counts == "N_tw";
  const YamlNode list = plastic.at(keys.counts);
  const std::vector<double> counts = list.numbers();
  std::vector<std::string> families;
  for (const std::string_view family : (areTwins ? numberedTwins : numberedFamilies)(material.lattice))
    families.push_back(wholeFamily(material.lattice, family));
  if (counts.size() > families.size()) {
    list.fail(fmt::format("{} has {} entries, but this lattice has the {} families {}", keys.counts,
                          counts.size(), families.size(), fmt::join(families, ", ")));
  }
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] == 0) continue;
    const std::size_t whole = !areTwins                          ? damaskSystems(material.lattice, at).size()
                              : material.lattice == Lattice::Hcp ? 6
                                                                 : 12;
    if (counts[at] != static_cast<double>(whole)) {
      list.fail(fmt::format("{} has {:g} for {}, which must be 0 or {}: part of a family is not supported",
                            keys.counts, counts[at], families[at], whole));
    }
    const FamilyConstants constants{plastic, keys, at, counts.size(), whole};
    std::vector<std::string_view> names{families[at]};
    if (constants.systemsDiffer()) names = damaskSystems(material.lattice, at);
    if (areTwins && material.lattice == Lattice::Bcc) names = damaskBccTwins();
    for (std::size_t system = 0; system < names.size(); ++system) {
      SlipFamily family = constants.ofSystem(names[system], system, law);
      family.isTwin = areTwins;
      if (!areTwins) family.nonSchmid = readNonSchmid(plastic, material.lattice, at);
      addFamily(family, material);
    }
  }
}

std::vector<double> readList(const YamlNode& plastic, std::string_view key) {
  std::vector<double> list = plastic.at(key).numbers();
  if (list.empty()) plastic.at(key).fail(fmt::format("{} is empty", key));
  return list;
}

void readSlip(const YamlNode& plastic, const FamilyKeys& keys, const Hardening& law, Material& material) {
  readFamilies(plastic, keys, law, material);
  if (!material.slip.empty()) material.interactions = readList(plastic, "h_sl-sl");
}

bool hasAny(const YamlNode& plastic, std::string_view key) {
  const std::optional<YamlNode> list = plastic.find(key);
  return list && std::ranges::any_of(list->numbers(), [](double value) { return value != 0; });
}

void readPhenopowerlaw(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  FamilyKeys slip{"N_sl",
                  {{"xi_0_sl", "initial", pascals, Key::BySystem},
                   {"xi_inf_sl", "saturation", pascals, Key::BySystem},
                   {"h_0_sl-sl", "modulus", pascals},
                   {"a_sl", "exponent"}},
                  "n_sl",
                  "dot_gamma_0_sl"};
  const FamilyKeys twins{"N_tw",
                         {{"xi_0_tw", "initial", pascals},
                          {"h_0_tw-tw", "by_twins", pascals},
                          {"h_0_tw-sl", "by_slip", pascals},
                          {"c_3", "slip_exponent", 1, Key::Optional},
                          {"c_4", "twin_exponent", 1, Key::Optional}},
                         "n_tw",
                         "dot_gamma_0_tw"};
  const bool hasTwins = hasAny(plastic, "N_tw");
  const bool hasSlip = !hasTwins || hasAny(plastic, "N_sl");
  YamlNode::Words read{"type", "h_sl-sl", "a_non-Schmid"};
  YamlNode::Words harmless{"output", "atol_xi", "atol_gamma", "isotropic_bound", "h_int"};
  slip.addTo(read);
  // The constants of twinning have no effect without twin systems.
  YamlNode::Words& ofTwins = hasTwins ? read : harmless;
  twins.addTo(ofTwins);
  ofTwins.insert(ofTwins.end(), {"c_1", "c_2", "f_sat_sl-tw", "h_sl-tw", "h_tw-sl", "h_tw-tw"});
  allowOnly(plastic, read, harmless, ignored);
  if (!hasTwins) {
    // The hardening has the factor 1 + c_1 f^c_2, with the twinned fraction f.
    if (const auto exponents = plastic.find("c_2"); exponents && plastic.find("c_1")) {
      for (const double exponent : exponents->numbers()) {
        if (exponent <= 0) exponents->fail("c_2 must be positive, or c_1 would act without twins");
      }
    }
    return readSlip(plastic, slip, Hardening(), material);
  }
  slip.constants.insert(slip.constants.end(), {{"c_1", "twin_boost", 1, Key::Optional},
                                               {"c_2", "boost_exponent", 1, Key::Optional},
                                               {"f_sat_sl-tw", "twin_saturation", pascals, Key::Optional}});
  // DAMASK's h_sl-tw is in pascals, which a modulus of 1 GPa makes a pure number.
  constexpr double modulus = 1000;
  Twinning& twinning = material.twinning;
  twinning.reorients = false;
  if (hasSlip) {
    readSlip(plastic, slip, Hardening::of("phenopowerlaw", {{"by_twins", modulus}}), material);
    twinning.slipByTwins = readList(plastic, "h_sl-tw");
    for (double& coefficient : twinning.slipByTwins) coefficient /= modulus * pascals;
    twinning.twinsBySlip = readList(plastic, "h_tw-sl");
  }
  readFamilies(plastic, twins, Hardening::of("phenopowerlaw"), material);
  twinning.twinsByTwins = readList(plastic, "h_tw-tw");
}

void readKinehardening(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  const FamilyKeys slip{"N_sl",
                        {{"xi_0", "initial", pascals, Key::BySystem},
                         {"xi_inf", "gain", pascals, Key::BySystem},
                         {"h_0_xi", "modulus", pascals},
                         {"h_inf_xi", "final_modulus", pascals},
                         {"chi_inf", "back_stress", pascals, Key::BySystem},
                         {"h_0_chi", "back_modulus", pascals},
                         {"h_inf_chi", "back_final_modulus", pascals}},
                        "n",
                        "dot_gamma_0"};
  YamlNode::Words read{"type", "h_sl-sl"};
  slip.addTo(read);
  allowOnly(plastic, read, {"output", "atol_xi", "atol_gamma"}, ignored);
  readSlip(plastic, slip, Hardening::of("kinehardening"), material);
}

bool readFlag(const YamlNode& plastic, std::string_view key) {
  const std::optional<YamlNode> flag = plastic.find(key);
  if (!flag) return false;
  flag->requireWord(key, {"true", "True", "false", "False"});
  return flag->text().ends_with("rue");
}

void readIsotropic(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  FamilyKeys keys{"type",
                  {{"xi_0", "initial", pascals},
                   {"xi_inf", "saturation", pascals},
                   {"h_0", "modulus", pascals},
                   {"a", "exponent"},
                   {"M", "taylor_factor"},
                   {"h_ln", "log_modulus", pascals, Key::Optional}},
                  "n",
                  "dot_gamma_0"};
  YamlNode::Words read{"h", "c_1", "c_2", "c_3", "c_4", "dilatation"};
  keys.addTo(read);
  allowOnly(plastic, read, {"output", "atol_xi"}, ignored);
  Hardening law = Hardening::of("isotropic", {{"dilatation", readFlag(plastic, "dilatation") ? 1 : 0}});
  if (hasAny(plastic, "c_1")) {
    keys.constants.insert(keys.constants.end(),
                          {{"c_1", "rate"}, {"c_2", "rate_exponent"}, {"c_3", "asinh_exponent"}});
    law["rate_gain"] = 1 / (pascals * FamilyConstants::within(plastic.at("c_4"), "c_4", 1e-18, 1e18));
  }
  SlipFamily family = FamilyConstants{plastic, keys}.ofSystem(isotropicFamily, 0, law);
  constexpr double usualFactor = 3;
  const double factor =
      plastic.find("h") ? FamilyConstants::within(plastic.at("h"), "h", 0, 1e6) : usualFactor;
  for (const char* modulus : {"modulus", "log_modulus"}) family.hardening.value()[modulus] *= factor;
  addFamily(family, material);
}

/// Puts Reuss's shear modulus and Poisson's ratio in the place of Voigt's, as they are at room temperature.
void takeReussAverage(const Material& material, Hardening& law) {
  const auto elasticity = Elasticity<double>::of(stiffnessOf(material.lattice, material.elastic.value()), {});
  double compliance = dot(elasticity.dilation, elasticity.dilation) / elasticity.bulk;
  for (int i = 0; i < 5; ++i) compliance += elasticity.compliance[i][i];
  const double modulus = 2.5 / compliance;
  law["modulus_factor"] = modulus / elasticity.shearModulus();
  const auto extension = [](double poisson) { return (1 - poisson) / (2 + poisson); };
  const double factor = extension((elasticity.bulk - 2 * modulus) / (2 * (elasticity.bulk + modulus))) /
                        extension(elasticity.poissonRatio());
  law["fault_energy"] *= factor;
  law["fault_slope"] *= factor;
}

void readDislotwin(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  for (const auto& [key, what] :
       {std::pair{"N_tw", "twinning"}, {"N_tr", "transformation"}, {"gamma_0_sb", "shear banding"}}) {
    if (hasAny(plastic, key))
      plastic.at(key).fail(fmt::format("the {} of dislotwin ({}) is not supported", what, key));
  }
  const FamilyKeys slip{"N_sl",
                        {{"b_sl", "burgers"},
                         {"rho_mob_0", "mobile_density", 1, Key::BySystem},
                         {"rho_dip_0", "dipole_density", 1, Key::BySystem},
                         {"v_0", "velocity"},
                         {"Q_sl", "glide_energy"},
                         {"tau_0", "obstacle_strength", pascals},
                         {"p_sl", "p"},
                         {"q_sl", "q"},
                         {"B", "drag", 1, Key::Optional},
                         {"D", "grain_size", 1e-6},
                         {"i_sl", "path_factor"},
                         {"f_edge", "edge_fraction", 1, Key::Optional},
                         {"D_a", "annihilation"},
                         {"Q_cl", "climb_energy"},
                         {"omega", "climb_velocity", 1, Key::Optional}}};
  Hardening law = Hardening::of("dislotwin", {{"dipoles", readFlag(plastic, "omit_dipoles") ? 0 : 1},
                                              {"neighbours", material.lattice == Lattice::Bcc ? 8 : 12}});
  std::vector<std::string> terms;
  if (readFlag(plastic, "extend_dislocations")) {
    const Polynomial energy = readPolynomial(plastic, "Gamma_sf", terms);
    if (energy.size() > 2 || energy[0] <= 0)
      plastic.at("Gamma_sf")
          .fail("Gamma_sf must be positive at 293.15 K, and at most linear in the temperature");
    law["fault_energy"] = energy[0];
    law["fault_slope"] = energy.size() > 1 ? energy[1] : 0;
  }
  if (const auto bound = plastic.find("isotropic_bound")) {
    bound->requireWord("isotropic_bound", {"isostrain", "isostress"});
    if (bound->text() == "isostress") takeReussAverage(material, law);
  }
  YamlNode::Words read{"type", "h_sl-sl", "omit_dipoles", "extend_dislocations", "isotropic_bound", "T_ref"};
  read.insert(read.end(), terms.begin(), terms.end());
  slip.addTo(read);
  allowOnly(plastic, read,
            {"output",       "atol_rho", "atol_f_tw", "atol_f_tr", "atol_gamma", "Gamma_sf", "Gamma_sf,T",
             "Gamma_sf,T^2", "N_tw",     "b_tw",      "t_tw",      "L_tw",       "i_tw",     "p_tw",
             "x_c",          "V_cs",     "h_sl-tw",   "h_tw-tw",   "N_tr",       "b_tr",     "t_tr",
             "L_tr",         "i_tr",     "p_tr",      "h",         "c/a_hP",     "Delta_G",  "Delta_G,T",
             "Delta_G,T^2",  "V_mol",    "h_sl-tr",   "h_tr-tr",   "gamma_0_sb", "E_sb",     "p_sb",
             "q_sb",         "tau_sb"},
            ignored);
  material.rateSensitivity = maxRateSensitivity;  // The law has no use for it.
  material.referenceTemperature = damaskTemperature;
  readSlip(plastic, slip, law, material);
}

}  // namespace

void readPlasticity(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  plastic.at("type").requireWord("plasticity",
                                 {"phenopowerlaw", "dislotwin", "kinehardening", "isotropic", "none"});
  const std::string type = plastic.at("type").text();
  if (type == "none") ignoreOthers(plastic, {"type"}, ignored);
  if (type == "phenopowerlaw") readPhenopowerlaw(plastic, material, ignored);
  if (type == "dislotwin") readDislotwin(plastic, material, ignored);
  if (type == "kinehardening") readKinehardening(plastic, material, ignored);
  if (type == "isotropic") readIsotropic(plastic, material, ignored);
}

}  // namespace hpp::detail::inline io
