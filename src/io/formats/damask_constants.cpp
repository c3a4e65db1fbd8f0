#include "io/formats/damask_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/constants.hpp"
#include "io/formats/damask_plasticity.hpp"
#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

/// DAMASK takes the constants that the lattice's symmetry fixes from the others, even if they are given.
void readStiffness(const YamlNode& node, DamaskPhase& phase, IgnoredKeys& ignored) {
  using Constants = ElasticConstants;
  if (node.at("type").text() == "hooke") refuseOlder(node.at("type"), "\"hooke\"", "Hooke");
  node.at("type").requireWord("elasticity", {"Hooke"});
  std::vector<std::string> keys{"type", "T_ref"};
  std::vector<Constants> terms;
  for (const auto& [key, member] : elasticKeys(phase.material.lattice)) {
    const Polynomial own = readPolynomial(node, fmt::format("C_{}", key.substr(1)), keys);
    terms.resize(std::max(terms.size(), own.size()));
    for (std::size_t power = 0; power < own.size(); ++power)
      terms[power].*member = own[power] / pascalsPerMegapascal;
  }
  for (const YamlNode& entry : node.entries()) {
    if (entry.key().starts_with("C_") && std::ranges::count(keys, entry.key()) == 0)
      ignored.insert(keys.emplace_back(entry.key()));
  }
  allowOnly(node, {keys.begin(), keys.end()}, {"isotropic_bound"}, ignored);
  phase.material.elastic = terms[0];
  phase.thermal.stiffness.assign(terms.begin() + 1, terms.end());
}

DamaskPhase readPhase(const YamlNode& node, IgnoredKeys& ignored) {
  const YamlNode symbol = node.at("lattice");
  if (!damaskLattice(symbol.text())) symbol.requireWord("lattice", {"cF", "cI", "hP"});
  allowOnly(node, {"lattice", "c/a", "mechanical", "thermal", "rho"}, {"a"}, ignored);
  DamaskPhase phase{
      {.name = node.key(), .lattice = *damaskLattice(symbol.text())}, node.where(), {damaskTemperature}};
  Material& material = phase.material;
  if (material.lattice == Lattice::Hcp) {
    material.cOverA = node.at("c/a").number();
    if (material.cOverA < 1 || material.cOverA > 3) node.at("c/a").fail("c/a must be from 1 to 3");
  }
  const YamlNode mechanical = node.at("mechanical");
  allowOnly(mechanical, {"elastic", "plastic", "eigen"}, {"output"}, ignored);
  readStiffness(mechanical.at("elastic"), phase, ignored);
  if (const auto eigen = mechanical.find("eigen"))
    phase.thermal.expansion = readExpansion(*eigen, material.lattice, ignored);
  phase.heat = readDamaskHeat(node, material.lattice, ignored);
  if (node.find("rho") && !node.find("thermal")) ignored.insert("rho");
  if (const auto plastic = mechanical.find("plastic")) readPlasticity(*plastic, material, ignored);
  try {
    material.validateElastic();
  } catch (const MaterialError& error) {
    if (error.key() == "elastic") mechanical.at("elastic").fail(error.what());
    if (const std::string key = error.key() == "latent" ? "h_sl-sl" : error.key(); key.starts_with("h_"))
      mechanical.at("plastic").at(key).fail(fmt::format("{}: {}", key, error.what()));
    node.fail(fmt::format("in the phase {}, {}", excerpt(node.key()), error.what()));
  }
  return phase;
}

/// Returns its number of constituents.
std::int64_t readHomogenization(const YamlNode& node, IgnoredKeys& ignored) {
  allowOnly(node, {"N_constituents", "mechanical", "thermal"}, {}, ignored);
  if (const auto thermal = node.find("thermal"))
    thermal->at("type").requireWord("thermal homogenization", {"pass", "isotemperature"});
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
  const auto twinsAsBcc = [](const DamaskPhase& phase) {
    return phase.material.lattice == Lattice::Bcc && phase.material.hasTwins();
  };
  if (std::ranges::any_of(constants.phases, twinsAsBcc))
    constants.note += "; warning: as in DAMASK, seven of the twelve cI twins shear against the true sense";
  return constants;
}

}  // namespace hpp::detail::inline io
