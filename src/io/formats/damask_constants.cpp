#include "io/formats/damask_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "crystal/numbered_families.hpp"
#include "io/formats/yaml_node.hpp"
#include "io/text_file.hpp"

namespace hpp::detail {
namespace {

constexpr double pascalsPerMpa = 1e6;
constexpr double roomTemperature = 293.15;  // DAMASK's temperature where no thermal solver runs.

/// Each constant may be a polynomial in the temperature, with terms such as "C_11,T" and "C_11,T^2".
ElasticConstants readStiffness(const YamlNode& node, Lattice lattice, IgnoredKeys& ignored) {
  node.at("type").requireWord("elasticity", {"Hooke"});
  ElasticConstants c;
  std::map<std::string, double*> constants{{"C_11", &c.c11}, {"C_12", &c.c12}, {"C_44", &c.c44}};
  if (lattice == Lattice::Hcp) constants.insert({{"C_13", &c.c13}, {"C_33", &c.c33}});
  std::vector<std::string> keys{"type", "T_ref"};
  for (const auto& [key, value] : constants) {
    *value = node.at(key).number() / pascalsPerMpa;
    keys.push_back(key);
    for (int power = 1; power <= 4; ++power) {
      keys.push_back(power == 1 ? key + ",T" : fmt::format("{},T^{}", key, power));
      const std::optional<YamlNode> term = node.find(keys.back());
      if (!term) break;
      *value += term->number() / pascalsPerMpa * std::pow(roomTemperature - node.at("T_ref").number(), power);
    }
  }
  node.allowOnly({keys.begin(), keys.end()}, {"references"}, ignored);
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
  const double ratio = own.initial / common.initial;
  const auto scales = [&](double value, double base) {
    return std::abs(value - ratio * base) <= 1e-12 * value;
  };
  if (ratio > 1.0 / 30 && ratio < 30 && own.exponent == common.exponent &&
      scales(own.modulus, common.modulus) && scales(own.saturation, common.saturation)) {
    family.ratio = ratio;
    family.hardening.reset();
  }
  return family;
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
    const auto value = [&](std::string_view key, double lowest, double highest) {
      const YamlNode node = plastic.at(key);
      const std::vector<double> values = node.numbers();
      if (node.isList() && values.size() != counts.size())
        node.fail(fmt::format("{} has {} entries, but N_sl has {}", key, values.size(), counts.size()));
      const double own = values[node.isList() ? at : 0];
      if (own < lowest || own > highest)
        node.fail(fmt::format("{} must be from {:g} to {:g}, not {:g}", key, lowest, highest, own));
      return own;
    };
    const SlipFamily family{
        .family = std::string(families[at]),
        .hardening = Hardening{value("xi_0_sl", 1e-3, 1e18) / pascalsPerMpa,
                               value("h_0_sl-sl", 0, 1e18) / pascalsPerMpa,
                               value("xi_inf_sl", 1e-3, 1e21) / pascalsPerMpa, value("a_sl", 0, 10)},
        .rateSensitivity = 1 / value("n_sl", 1 / maxRateSensitivity, 1 / minRateSensitivity),
        .referenceRate = value("dot_gamma_0_sl", 1e-30, 1e30)};
    if (material.slip.empty()) {
      material.hardening = *family.hardening;
      material.rateSensitivity = *family.rateSensitivity;
      material.referenceRate = *family.referenceRate;
    }
    material.slip.push_back(relativeTo(material, family));
  }
  if (material.slip.empty()) return;
  material.interactions = plastic.at("h_sl-sl").numbers();
  if (material.interactions.empty()) plastic.at("h_sl-sl").fail("h_sl-sl is empty");
}

void readPlasticity(const YamlNode& plastic, Material& material, IgnoredKeys& ignored) {
  plastic.at("type").requireWord("plasticity", {"phenopowerlaw", "none"});
  if (plastic.at("type").text() == "none") {
    for (const YamlNode& entry : plastic.entries()) {
      if (entry.key() != "type") ignored.insert(entry.key());
    }
    return;
  }
  refuseTwinning(plastic);
  // The constants of twinning have no effect without twin systems.
  plastic.allowOnly(
      {"type", "N_sl", "dot_gamma_0_sl", "n_sl", "xi_0_sl", "xi_inf_sl", "h_0_sl-sl", "a_sl", "h_sl-sl"},
      {"output", "references", "atol_xi", "atol_gamma", "N_tw", "c_1", "c_2", "c_3", "c_4", "f_sat_sl-tw",
       "dot_gamma_0_tw", "n_tw", "xi_0_tw", "h_0_tw-sl", "h_0_tw-tw", "h_sl-tw", "h_tw-sl", "h_tw-tw"},
      ignored);
  readSlip(plastic, material);
}

DamaskPhase readPhase(const YamlNode& node, IgnoredKeys& ignored) {
  const YamlNode symbol = node.at("lattice");
  if (!damaskLattice(symbol.text())) symbol.requireWord("lattice", {"cF", "cI", "hP"});
  node.allowOnly({"lattice", "c/a", "mechanical"}, {"rho", "references"}, ignored);
  Material material{.name = node.key(), .lattice = *damaskLattice(symbol.text())};
  if (material.lattice == Lattice::Hcp) {
    material.cOverA = node.at("c/a").number();
    if (material.cOverA < 1 || material.cOverA > 3) node.at("c/a").fail("c/a must be from 1 to 3");
  }
  const YamlNode mechanical = node.at("mechanical");
  mechanical.allowOnly({"elastic", "plastic"}, {"output", "references"}, ignored);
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
  node.allowOnly({"N_constituents", "mechanical"}, {"references"}, ignored);
  const YamlNode mechanical = node.at("mechanical");
  mechanical.at("type").requireWord("homogenization", {"pass", "isostrain"});
  mechanical.allowOnly({"type"}, {"output", "references"}, ignored);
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
    material.allowOnly({"homogenization", "constituents"}, {}, ignored);
    std::vector<std::string>& phases = materials.emplace_back();
    for (const YamlNode& constituent : material.at("constituents").items()) {
      constituent.allowOnly({"phase", "v", "O", "V_e"}, {}, ignored);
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
  for (const YamlNode& entry : root.entries()) {
    if (entry.key() != "phase" && entry.key() != "material" && entry.key() != "homogenization")
      ignored.insert(entry.key());
  }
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

}  // namespace hpp::detail
