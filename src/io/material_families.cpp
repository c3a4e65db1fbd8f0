#include "io/material_families.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hpp::detail::inline io {
namespace {

/// `inherits` says that `law` holds a preset's or another file's constants. Another law inherits none of
/// them.
void readHardening(const TomlSection& parent, bool inherits, Hardening& law) {
  if (!parent.has("hardening")) return;
  bool startsAfresh = !inherits && !parent.has("family");
  const toml::table* table = parent.node("hardening")->as_table();
  if (table != nullptr && table->contains("law")) {
    TomlSection::Words given;
    for (const auto& entry : *table) given.push_back(entry.first.str());
    TomlSection::Words names;
    for (const HardeningLaw& known : hardeningLaws()) names.push_back(known.name);
    const int place = *parent.section("hardening", given)->choice("law", names);
    if (place != law.lawPlace()) {
      law = Hardening::of(names[place]);
      startsAfresh = true;
      inherits = false;
    }
  }
  TomlSection::Words keys{"law"};
  for (const LawParameter& parameter : law.law().parameters) keys.push_back(parameter.name);
  const TomlSection section = *parent.section("hardening", keys);
  for (const LawParameter& parameter : law.law().parameters) {
    law[parameter.name] = section.number(parameter.name).value_or(law[parameter.name]);
    if (!inherits && section.has(parameter.name) && !parameter.needs.empty())
      section.require({parameter.needs});
    if ((startsAfresh || std::isnan(law[parameter.name])) && std::isnan(parameter.standard) &&
        law.hasEffect(parameter))
      section.require({parameter.name});
  }
}

std::vector<SlipFamily> usualSlip(const TomlSection& section, Lattice lattice) {
  if (lattice == Lattice::Fcc) return {{"{111}<110>"}};
  if (lattice == Lattice::Bcc) return {{"{110}<111>"}, {"{112}<111>"}};
  section.require({"slip"});
  return {};
}

/// It takes the edges and angles that the lattice's symmetry leaves free, and no others.
void readCell(const TomlSection& parent, Material& material) {
  TomlSection::Words keys{"a", "c"};
  if (material.lattice >= Lattice::Orthorhombic) keys.emplace_back("b");
  if (material.lattice >= Lattice::Monoclinic) keys.emplace_back("beta");
  if (material.lattice == Lattice::Triclinic) keys.insert(keys.end(), {"alpha", "gamma"});
  const TomlSection cell = *parent.section("cell", keys);
  cell.require(keys);
  const double a = *cell.number("a");
  material.cOverA = *cell.number("c") / std::abs(a);
  material.bOverA = cell.number("b").value_or(a) / std::abs(a);
  for (int at = 0; const std::string_view angle : {"alpha", "beta", "gamma"}) {
    const double degrees = cell.number(angle).value_or(90);
    if (!(degrees > 10 && degrees < 170))
      cell.fail(angle, fmt::format("{} must be from 10 to 170 degrees", angle));
    material.cellAngles[at++] = degrees * degree;
  }
}

/// A preset's families and elasticity mean nothing on another lattice.
bool readLattice(const TomlSection& section, Material& material) {
  const std::optional<int> choice = section.choice("lattice", {latticeNames.begin(), latticeNames.end()});
  const bool isNew = choice && (material.slip.empty() || static_cast<Lattice>(*choice) != material.lattice);
  if (isNew) {
    material.lattice = static_cast<Lattice>(*choice);
    material.elastic.reset();
    material.thermal = {};
    material.twinning = {};
    material.interactions.clear();
    material.slip.clear();
    if (material.lattice == Lattice::Hcp) section.require({"c_over_a"});
    if (hasLowSymmetry(material.lattice)) section.require({"cell"});
  }
  if (!hasLowSymmetry(material.lattice)) section.refuse({"cell"}, "does not apply to fcc, bcc or hcp");
  if (section.has("cell")) readCell(section, material);
  if (section.has("c_over_a") && material.lattice != Lattice::Hcp)
    section.fail("c_over_a", "c_over_a applies only to hcp");
  material.cOverA = section.number("c_over_a").value_or(material.cOverA);
  return isNew;
}

/// Scaling a unit vector again would change its last bits, by which a checkpoint tells materials apart.
Vector3<double> ofUnitLength(const Vector3<double>& vector) {
  constexpr double rounding = 1e-14;
  return std::abs(norm(vector) - 1) < rounding ? vector : normalized(vector);
}

/// The vectors are in the crystal's Cartesian axes.
void readSystems(const TomlSection& entry, SlipFamily& family) {
  if (!entry.has("systems")) entry.refuse({"one_way"}, "applies only with systems");
  if (family.isTwin && entry.has("systems")) entry.require({"shear"});
  for (const TomlSection& one : entry.sections("systems", {"normal", "direction"})) {
    one.require({"normal", "direction"});
    const SlipSystem system{.direction = ofUnitLength(*one.triple("direction")),
                            .normal = ofUnitLength(*one.triple("normal")),
                            .oneWay = family.isTwin || entry.flag("one_way").value_or(false),
                            .twinShear = family.twinShear};
    if (!(std::abs(dot(system.direction, system.normal)) < 1e-6))
      one.fail("direction", "this direction does not lie in its plane");
    family.listed.push_back(system);
  }
}

std::vector<SlipFamily> readList(const TomlSection& section, bool areTwins, const Material& material) {
  const Hardening& common = material.hardening;
  const bool isWhole = std::ranges::all_of(
      common.law().parameters, [&](const LawParameter& parameter) { return common.hasEffect(parameter); });
  std::vector<SlipFamily> families;
  for (const TomlSection& entry :
       section.sections(areTwins ? "twins" : "slip",
                        {"family", "ratio", "hardening", "rate_sensitivity", "reference_rate", "latent",
                         "hall_petch", "systems", "one_way", areTwins ? "shear" : "non_schmid"})) {
    entry.require({"family"});
    SlipFamily& family = families.emplace_back(SlipFamily{*entry.text("family"),
                                                          entry.number("ratio").value_or(1),
                                                          {},
                                                          entry.number("rate_sensitivity"),
                                                          entry.number("reference_rate"),
                                                          entry.numbers("latent"),
                                                          entry.number("hall_petch"),
                                                          entry.numbers("non_schmid"),
                                                          areTwins,
                                                          entry.number("shear").value_or(0)});
    if (entry.has("hardening")) readHardening(entry, isWhole, family.hardening.emplace(common));
    readSystems(entry, family);
    if (!family.listed.empty()) continue;
    entry.check("family", [&] {
      if (areTwins && (material.lattice != Lattice::Hcp || material.cOverA >= 1))
        static_cast<void>(material.systemsOf(family));
      if (!areTwins && onlyTwins(material.lattice, family.family))
        throw InputError(fmt::format("{} is a twin, which shears only one way; list it under twins, not slip",
                                     family.family));
    });
  }
  return families;
}

void readTwinning(const TomlSection& parent, Material& material) {
  const auto section = parent.section(
      "twinning", {"reorient", "threshold", "seed", "slip_by_twins", "twins_by_slip", "twins_by_twins"});
  if (!section) return;
  if (!material.hasTwins()) parent.fail("twinning", "twinning needs a list of twins");
  Twinning& twinning = material.twinning;
  twinning.reorients = section->flag("reorient").value_or(twinning.reorients);
  if (!twinning.reorients) section->refuse({"threshold", "seed"}, "applies only with reorient = true");
  twinning.threshold = section->number("threshold").value_or(twinning.threshold);
  twinning.seed = section->integer("seed", 0).value_or(twinning.seed);
  for (const auto& [key, list] : {std::pair{"slip_by_twins", &twinning.slipByTwins},
                                  {"twins_by_slip", &twinning.twinsBySlip},
                                  {"twins_by_twins", &twinning.twinsByTwins}}) {
    if (section->has(key)) *list = section->numbers(key);
  }
}

}  // namespace

void readFamilies(const TomlSection& section, bool inherits, Material& material) {
  const bool wasIsotropic = material.hardening.law().isIsotropic;
  readHardening(section, inherits, material.hardening);
  const bool isNew = readLattice(section, material);
  if (material.hardening.law().isIsotropic) {
    section.refuse({"slip", "twins", "twinning", "latent"}, "does not apply to the law isotropic");
    material.slip = {{std::string(isotropicFamily)}};
    return;
  }
  const auto firstTwin = std::ranges::find(material.slip, true, &SlipFamily::isTwin);
  std::vector<SlipFamily> twins =
      section.has("twins") ? readList(section, true, material) : std::vector(firstTwin, material.slip.end());
  material.slip.erase(firstTwin, material.slip.end());
  if (section.has("slip")) {
    material.slip = readList(section, false, material);
  } else if (isNew || wasIsotropic) {
    material.slip = usualSlip(section, material.lattice);
  } else if (section.has("twins")) {
    // The coefficients for the earlier twins say nothing of the new ones.
    for (SlipFamily& family : material.slip) {
      if (family.latent.size() < 2) continue;
      family.latent.resize(material.slip.size());
      family.latent.resize(material.slip.size() + twins.size(), 1);
    }
  }
  material.slip.insert(material.slip.end(), twins.begin(), twins.end());
  readTwinning(section, material);
}

}  // namespace hpp::detail::inline io
