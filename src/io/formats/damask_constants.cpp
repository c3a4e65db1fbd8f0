#include "io/formats/damask_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "crystal/numbered_families.hpp"
#include "io/formats/damask_keys.hpp"
#include "io/formats/damask_systems.hpp"
#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr double pascalsPerMpa = 1e6;
constexpr double roomTemperature = 293.15;  // DAMASK's temperature where no thermal solver runs.

/// Each constant may be a polynomial in the temperature, with any of the terms "C_11,T" and "C_11,T^2" to
/// "C_11,T^8". DAMASK takes the constants that the lattice's symmetry fixes from the others, even if given.
ElasticConstants readStiffness(const YamlNode& node, Lattice lattice, IgnoredKeys& ignored) {
  constexpr int highestPower = 8;
  if (node.at("type").text() == "hooke") refuseOlder(node.at("type"), "\"hooke\"", "Hooke");
  node.at("type").requireWord("elasticity", {"Hooke"});
  ElasticConstants c;
  std::map<std::string, double*> constants{{"C_11", &c.c11}, {"C_12", &c.c12}, {"C_44", &c.c44}};
  if (lattice == Lattice::Hcp) constants.insert({{"C_13", &c.c13}, {"C_33", &c.c33}});
  std::vector<std::string> keys{"type", "T_ref"};
  for (const auto& [key, value] : constants) {
    *value = node.at(key).number() / pascalsPerMpa;
    keys.push_back(key);
    for (int power = 1; power <= highestPower; ++power) {
      const auto term = node.find(power == 1 ? key + ",T" : fmt::format("{},T^{}", key, power));
      if (!term) continue;
      keys.push_back(term->key());
      *value += term->number() / pascalsPerMpa * std::pow(roomTemperature - node.at("T_ref").number(), power);
    }
  }
  for (const YamlNode& entry : node.entries()) {
    const std::string constant = entry.key().substr(0, entry.key().find(','));
    if (!constant.starts_with("C_")) continue;
    if (!constants.contains(constant)) {
      ignored.insert(keys.emplace_back(entry.key()));
    } else if (std::find(keys.begin(), keys.end(), entry.key()) == keys.end()) {
      entry.fail(
          fmt::format("{0} is not a term of {1}, which may have \"{1},T\" and \"{1},T^2\" to \"{1},T^{2}\"",
                      excerpt(entry.key()), constant, highestPower));
    }
  }
  allowOnly(node, {keys.begin(), keys.end()}, {"isotropic_bound"}, ignored);
  return c;
}

void refuseTwinning(const YamlNode& plastic) {
  if (const auto twins = plastic.find("N_tw")) {
    for (const double count : twins->numbers()) {
      if (count != 0) twins->fail("twinning (N_tw) is not supported");
    }
  }
  // The hardening has the factor 1 + c_1 f^c_2, with the twinned fraction f.
  if (const auto exponents = plastic.find("c_2"); exponents && plastic.find("c_1")) {
    for (const double exponent : exponents->numbers()) {
      if (exponent <= 0) exponents->fail("c_2 must be positive, or c_1 would act without twins");
    }
  }
}

/// Keeps in the family only what the material's own constants and a ratio cannot say.
SlipFamily relativeTo(const Material& material, SlipFamily family) {
  if (family.rateSensitivity == material.rateSensitivity) family.rateSensitivity.reset();
  if (family.referenceRate == material.referenceRate) family.referenceRate.reset();
  const Hardening& common = material.hardening;
  const Hardening own = *family.hardening;
  const double ratio = own["initial"] / common["initial"];
  const auto isNear = [](double a, double b) { return std::abs(a - b) <= 1e-12 * a; };
  if (ratio > 1.0 / 30 && ratio < 30 &&
      std::ranges::equal(own.values(), common.scaled(ratio).values(), isNear)) {
    family.ratio = ratio;
    family.hardening.reset();
  }
  return family;
}

/// One family's constants. A key has one value for all families, or a list with an entry for each.
struct FamilyConstants {
  const YamlNode& plastic;
  std::size_t place;
  std::size_t familyCount;
  std::size_t systemCount;

  [[nodiscard]] YamlNode entry(std::string_view key) const {
    const YamlNode node = plastic.at(key);
    if (!node.isList()) return node;
    const std::vector<YamlNode> entries = node.items();
    if (entries.size() != familyCount)
      node.fail(fmt::format("{} has {} entries, but N_sl has {}", key, entries.size(), familyCount));
    return entries[place];
  }

  /// The entry of a slip resistance may in turn be a list, with a value for each system.
  [[nodiscard]] YamlNode entry(std::string_view key, std::size_t system) const {
    const YamlNode node = entry(key);
    if (!node.isList()) return node;
    const std::vector<YamlNode> entries = node.items();
    if (entries.size() != systemCount)
      node.fail(
          fmt::format("{} lists {} values for a family of {} systems", key, entries.size(), systemCount));
    return entries[system];
  }

  [[nodiscard]] SlipFamily ofSystem(std::string_view family, std::size_t system) const {
    const auto value = [&](std::string_view key, double lowest, double highest) {
      const YamlNode node = key.starts_with("xi_") ? entry(key, system) : entry(key);
      const double own = node.number();
      if (own < lowest || own > highest)
        node.fail(fmt::format("{} must be from {:g} to {:g}, not {:g}", key, lowest, highest, own));
      return own;
    };
    return {.family = std::string(family),
            .hardening = Hardening{value("xi_0_sl", 1e-3, 1e18) / pascalsPerMpa,
                                   value("h_0_sl-sl", 0, 1e18) / pascalsPerMpa,
                                   value("xi_inf_sl", 1e-3, 1e21) / pascalsPerMpa, value("a_sl", 0, 10)},
            .rateSensitivity = 1 / value("n_sl", 1 / maxRateSensitivity, 1 / minRateSensitivity),
            .referenceRate = value("dot_gamma_0_sl", 1e-30, 1e30)};
  }

  [[nodiscard]] bool systemsDiffer() const {
    for (const std::string_view key : {"xi_0_sl", "xi_inf_sl"}) {
      for (std::size_t system = 1; system < systemCount; ++system) {
        if (entry(key, system).number() != entry(key, 0).number()) return true;
      }
    }
    return false;
  }
};

/// The first family gives the material its own constants.
void addFamily(const SlipFamily& family, Material& material) {
  if (material.slip.empty()) {
    material.hardening = *family.hardening;
    material.rateSensitivity = *family.rateSensitivity;
    material.referenceRate = *family.referenceRate;
  }
  material.slip.push_back(relativeTo(material, family));
}

void readSlip(const YamlNode& plastic, Material& material) {
  const YamlNode list = plastic.at("N_sl");
  const std::vector<double> counts = list.numbers();
  const std::vector<std::string_view> families = numberedFamilies(material.lattice);
  if (counts.size() > families.size()) {
    list.fail(fmt::format("N_sl has {} entries, but this lattice has the {} families {}", counts.size(),
                          families.size(), fmt::join(families, ", ")));
  }
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] == 0) continue;
    const std::size_t whole = slipSystems(material.lattice, material.cOverA, families[at]).size();
    if (counts[at] != static_cast<double>(whole)) {
      list.fail(fmt::format("N_sl has {:g} for {}, which must be 0 or {}: part of a family is not supported",
                            counts[at], families[at], whole));
    }
    const FamilyConstants constants{plastic, at, counts.size(), whole};
    const std::vector<std::string_view> names =
        constants.systemsDiffer() ? damaskSystems(material.lattice, at) : std::vector{families[at]};
    for (std::size_t system = 0; system < names.size(); ++system)
      addFamily(constants.ofSystem(names[system], system), material);
  }
  if (material.slip.empty()) return;
  material.interactions = plastic.at("h_sl-sl").numbers();
  if (material.interactions.empty()) plastic.at("h_sl-sl").fail("h_sl-sl is empty");
}

void readPlasticity(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  plastic.at("type").requireWord("plasticity", {"phenopowerlaw", "none"});
  if (plastic.at("type").text() == "none") {
    ignoreOthers(plastic, {"type"}, ignored);
    return;
  }
  refuseTwinning(plastic);
  // The constants of twinning have no effect without twin systems.
  allowOnly(
      plastic,
      {"type", "N_sl", "dot_gamma_0_sl", "n_sl", "xi_0_sl", "xi_inf_sl", "h_0_sl-sl", "a_sl", "h_sl-sl"},
      {"output", "atol_xi", "atol_gamma", "isotropic_bound", "h_int", "N_tw", "c_1", "c_2", "c_3", "c_4",
       "f_sat_sl-tw", "dot_gamma_0_tw", "n_tw", "xi_0_tw", "h_0_tw-sl", "h_0_tw-tw", "h_sl-tw", "h_tw-sl",
       "h_tw-tw"},
      ignored);
  readSlip(plastic, material);
}

DamaskPhase readPhase(const YamlNode& node, IgnoredKeys& ignored) {
  const YamlNode symbol = node.at("lattice");
  if (!damaskLattice(symbol.text())) symbol.requireWord("lattice", {"cF", "cI", "hP"});
  allowOnly(node, {"lattice", "c/a", "mechanical"}, {"rho", "a"}, ignored);
  Material material{.name = node.key(), .lattice = *damaskLattice(symbol.text())};
  if (material.lattice == Lattice::Hcp) {
    material.cOverA = node.at("c/a").number();
    if (material.cOverA < 1 || material.cOverA > 3) node.at("c/a").fail("c/a must be from 1 to 3");
  }
  const YamlNode mechanical = node.at("mechanical");
  allowOnly(mechanical, {"elastic", "plastic"}, {"output"}, ignored);
  material.elastic = readStiffness(mechanical.at("elastic"), material.lattice, ignored);
  if (const auto plastic = mechanical.find("plastic")) readPlasticity(*plastic, material, ignored);
  try {
    material.validateElastic();
  } catch (const MaterialError& error) {
    if (error.key() == "elastic") mechanical.at("elastic").fail(error.what());
    if (error.key() == "latent")
      mechanical.at("plastic").at("h_sl-sl").fail(fmt::format("h_sl-sl: {}", error.what()));
    node.fail(fmt::format("in the phase {}, {}", excerpt(node.key()), error.what()));
  }
  return {material, node.where()};
}

/// Returns its number of constituents.
std::int64_t readHomogenization(const YamlNode& node, IgnoredKeys& ignored) {
  allowOnly(node, {"N_constituents", "mechanical"}, {}, ignored);
  const YamlNode mechanical = node.at("mechanical");
  if (mechanical.at("type").text() == "none") refuseOlder(mechanical.at("type"), "the type none", "pass");
  mechanical.at("type").requireWord("homogenization", {"pass", "isostrain"});
  allowOnly(mechanical, {"type"}, {"output"}, ignored);
  const std::int64_t count = node.at("N_constituents").integer(1, INT32_MAX);
  if (count > 1 && mechanical.at("type").text() == "pass")
    mechanical.fail("the homogenization pass takes one constituent; several need isostrain");
  return count;
}

void refuseStretch(const YamlNode& constituent) {
  const std::optional<YamlNode> stretch = constituent.find("V_e");
  if (!stretch) return;
  std::vector<std::vector<double>> rows;
  for (const YamlNode& row : stretch->items()) rows.push_back(row.numbers());
  if (rows != decltype(rows){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})
    stretch->fail("an initial elastic stretch (V_e) is not supported");
}

/// For each material, the names of its constituents' phases.
std::vector<std::vector<std::string>> readConstituents(const YamlNode& root, IgnoredKeys& ignored) {
  std::map<std::string, std::int64_t> counts;
  std::map<std::string, YamlNode> schemes;
  std::vector<std::vector<std::string>> materials;
  for (const YamlNode& material : root.at("material").items()) {
    ignoreOthers(material, {"homogenization", "constituents"}, ignored);
    std::vector<std::string>& phases = materials.emplace_back();
    for (const YamlNode& constituent : material.at("constituents").items()) {
      ignoreOthers(constituent, {"phase", "v", "O", "V_e"}, ignored);
      refuseStretch(constituent);
      phases.push_back(constituent.at("phase").text());
    }
    const std::string scheme = material.at("homogenization").text();
    if (schemes.empty()) {
      for (const YamlNode& entry : root.at("homogenization").entries()) schemes.emplace(entry.key(), entry);
    }
    if (!schemes.contains(scheme))
      root.at("homogenization").fail(fmt::format("homogenization needs the key {}", scheme));
    if (!counts.contains(scheme)) counts[scheme] = readHomogenization(schemes.at(scheme), ignored);
    if (counts[scheme] != std::ssize(phases)) {
      material.fail(fmt::format("material {} has {} constituents, but N_constituents is {}",
                                materials.size() - 1, phases.size(), counts[scheme]));
    }
  }
  return materials;
}

}  // namespace

std::optional<Lattice> damaskLattice(std::string_view symbol) {
  if (symbol == "cF" || symbol == "fcc") return Lattice::Fcc;
  if (symbol == "cI" || symbol == "bcc") return Lattice::Bcc;
  if (symbol == "hP" || symbol == "hex") return Lattice::Hcp;
  return {};
}

DamaskConstants readDamaskConstants(const std::filesystem::path& path, const std::string& phaseName) {
  const YamlNode root = YamlNode::load(path);
  const YamlNode phases = root.at("phase");
  IgnoredKeys ignored;
  ignoreOthers(root, {"phase", "material", "homogenization"}, ignored);
  std::vector<std::vector<std::string>> materials;
  if (phaseName.empty() && root.find("material")) materials = readConstituents(root, ignored);
  std::map<std::string, std::int32_t> places;
  if (!phaseName.empty()) places[phaseName];
  for (const std::vector<std::string>& names : materials) {
    for (const std::string& name : names) places[name];
  }
  std::set<std::string> declared;
  for (const YamlNode& phase : phases.entries()) declared.insert(phase.key());
  for (const auto& [name, place] : places) {
    if (!declared.contains(name))
      phases.fail(fmt::format("there is no phase {} under this key", excerpt(name)));
  }

  DamaskConstants constants;
  const bool all = places.empty();
  for (const YamlNode& phase : phases.entries()) {
    if (!all && !places.contains(phase.key())) continue;
    if (constants.phases.size() == maxCasePhases)
      phase.fail(fmt::format("a case may have {} phases at most", maxCasePhases));
    places[phase.key()] = static_cast<std::int32_t>(constants.phases.size());
    constants.phases.push_back(readPhase(phase, ignored));
  }
  if (constants.phases.empty()) phases.fail("phase is empty");
  for (const std::vector<std::string>& names : materials) {
    std::vector<std::int32_t>& own = constants.constituents.emplace_back();
    for (const std::string& name : names) own.push_back(places[name]);
  }
  constants.note = fmt::format("{}: the constants of {} phase{}{}", path.string(), constants.phases.size(),
                               constants.phases.size() == 1 ? "" : "s", describeIgnored(ignored));
  return constants;
}

}  // namespace hpp::detail::inline io
