#include "io/material_section.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "hpp/io/presets.hpp"
#include "io/formats/damask_constants.hpp"
#include "io/formats/file_kinds.hpp"
#include "io/preset_files.hpp"
#include "io/text_file.hpp"

namespace hpp {
namespace {

using detail::TomlSection;

TomlSection::Words materialKeys() {
  return {"preset",           "name",      "lattice", "c_over_a", "slip",        "rate_sensitivity",
          "reference_rate",   "hardening", "elastic", "latent",   "back_stress", "reference_temperature",
          "activation_energy"};
}

void overrideNumber(const TomlSection& section, std::string_view key, double& value) {
  value = section.number(key).value_or(value);
}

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
    overrideNumber(section, parameter.name, law[parameter.name]);
    if (!inherits && section.has(parameter.name) && !parameter.needs.empty())
      section.require({parameter.needs});
    if ((startsAfresh || std::isnan(law[parameter.name])) && std::isnan(parameter.standard) &&
        law.hasEffect(parameter))
      section.require({parameter.name});
  }
}

/// One number gives a list of one.
std::vector<double> readLatent(const TomlSection& section) {
  if (!section.has("latent")) return {};
  const toml::array* list = section.node("latent")->as_array();
  if (list == nullptr) return {*section.number("latent")};
  if (list->empty()) section.fail("latent", "latent must not be an empty list");
  std::vector<double> values;
  for (const toml::node& entry : *list) {
    if (!std::isfinite(values.emplace_back(entry.is_number() ? entry.value_or<double>(NAN) : NAN)))
      section.fail("latent", "latent must be a number, or a list of numbers");
  }
  return values;
}

void readLattice(const TomlSection& section, Material& material) {
  const std::optional<int> choice = section.choice("lattice", {"fcc", "bcc", "hcp"});
  if (choice && (material.slip.empty() || static_cast<Lattice>(*choice) != material.lattice)) {
    // A preset's slip families and elasticity mean nothing on another lattice.
    material.lattice = static_cast<Lattice>(*choice);
    material.elastic.reset();
    material.interactions.clear();
    material.slip = {{"{111}<110>"}};
    if (material.lattice == Lattice::Bcc) material.slip = {{"{110}<111>"}, {"{112}<111>"}};
    if (material.lattice == Lattice::Hcp) section.require({"c_over_a", "slip"});
  }
  if (section.has("c_over_a") && material.lattice != Lattice::Hcp)
    section.fail("c_over_a", "c_over_a applies only to hcp");
  overrideNumber(section, "c_over_a", material.cOverA);
  if (section.has("slip")) material.slip.clear();
  for (const TomlSection& entry : section.sections(
           "slip", {"family", "ratio", "hardening", "rate_sensitivity", "reference_rate", "latent"})) {
    entry.require({"family"});
    material.slip.push_back({*entry.text("family"),
                             entry.number("ratio").value_or(1),
                             {},
                             entry.number("rate_sensitivity"),
                             entry.number("reference_rate"),
                             readLatent(entry)});
    if (entry.has("hardening"))
      readHardening(entry,
                    std::ranges::all_of(material.hardening.law().parameters,
                                        [&](const LawParameter& parameter) {
                                          return material.hardening.hasEffect(parameter);
                                        }),
                    material.slip.back().hardening.emplace(material.hardening));
  }
}

/// A key that the section gives is the user's own. Hardening is, with another law or its own initial and
/// modulus.
void dropReplaced(const TomlSection& section, Material& material) {
  std::erase_if(material.illustrative, [&](const std::string& key) {
    if (key == "slip" && section.has("lattice")) return true;
    if (key != "hardening" || !section.has(key)) return section.has(key);
    const toml::table& law = *section.node(key)->as_table();
    return material.hardening.lawPlace() > 0 || (law.contains("initial") && law.contains("modulus"));
  });
}

/// The section's keys override those of `base`, or of its preset.
Material readSection(const TomlSection& section, std::optional<Material> base = {}) {
  if (const auto preset = section.text("preset"))
    section.check("preset", [&] { base = materialPreset(*preset); });
  const toml::array* families = section.has("slip") ? section.node("slip")->as_array() : nullptr;
  if (!base) section.require({"lattice"});
  if (!base && (families == nullptr || !families->empty()))
    section.require({"rate_sensitivity", "hardening"});
  Material material = base.value_or(Material());
  material.name = section.text("name").value_or(material.name);
  overrideNumber(section, "rate_sensitivity", material.rateSensitivity);
  overrideNumber(section, "reference_rate", material.referenceRate);
  readHardening(section, base.has_value(), material.hardening);
  readLattice(section, material);
  if (section.has("latent")) {
    material.interactions = readLatent(section);
    material.latent = section.node("latent")->is_array() ? 1 : std::exchange(material.interactions, {})[0];
  }
  overrideNumber(section, "activation_energy", material.activationEnergy);
  if (section.has("reference_temperature"))
    material.referenceTemperature = section.number("reference_temperature");
  dropReplaced(section, material);
  if (const auto law = section.section("back_stress", {"modulus", "recovery"})) {
    if (material.backStress.modulus == 0) law->require({"modulus"});
    overrideNumber(*law, "modulus", material.backStress.modulus);
    overrideNumber(*law, "recovery", material.backStress.recovery);
  }
  if (const auto stiffness = section.section("elastic", {"c11", "c12", "c44", "c13", "c33"})) {
    if (material.lattice != Lattice::Hcp) stiffness->refuse({"c13", "c33"}, "applies only to hcp");
    if (!material.elastic) stiffness->require({"c11", "c12", "c44"});
    ElasticConstants& c = material.elastic.emplace(material.elastic.value_or(ElasticConstants()));
    overrideNumber(*stiffness, "c11", c.c11);
    overrideNumber(*stiffness, "c12", c.c12);
    overrideNumber(*stiffness, "c44", c.c44);
    overrideNumber(*stiffness, "c13", c.c13);
    overrideNumber(*stiffness, "c33", c.c33);
  }
  return material;
}

Material checked(const TomlSection& section, Material material, bool elastic) {
  try {
    if (elastic) {
      material.validateElastic();
    } else {
      material.validate();
    }
  } catch (const MaterialError& error) {
    section.fail(error.key(), error.what());
  }
  return material;
}

detail::MaterialTable noted(const Material& material, const std::filesystem::path& file) {
  return {.materials = {material}, .file = file, .note = material.illustrativeNote()};
}

/// The section's keys override those of every phase.
detail::MaterialTable readDamask(const TomlSection& section, const std::filesystem::path& path, bool elastic,
                                 const std::string& phaseName) {
  const detail::DamaskConstants constants = detail::readDamaskConstants(path, phaseName);
  if (constants.phases.size() > 1)
    section.refuse({"name", "lattice", "c_over_a", "slip"}, "cannot be given for all the phases of a file");
  detail::MaterialTable table{{}, path, !constants.constituents.empty(), constants.note};
  for (const detail::DamaskPhase& phase : constants.phases) {
    constexpr std::string_view reason = "cannot be given, since the file's slip families differ in it";
    for (const SlipFamily& family : phase.material.slip) {
      if (family.hardening) section.refuse({"hardening"}, reason);
      if (family.rateSensitivity) section.refuse({"rate_sensitivity"}, reason);
      if (family.referenceRate) section.refuse({"reference_rate"}, reason);
    }
    table.materials.push_back(checked(section, readSection(section, phase.material), elastic));
  }
  return table;
}

}  // namespace

detail::MaterialTable detail::readMaterialTable(const TomlSection& parent,
                                                const std::filesystem::path& folder, bool elastic,
                                                const std::string& phaseName) {
  parent.require({"material"});
  TomlSection::Words keys = materialKeys();
  keys.emplace_back("file");
  const TomlSection section = *parent.section("material", keys);
  if (!section.has("file")) return noted(checked(section, readSection(section), elastic), {});
  section.refuse({"preset"}, "cannot be given with file");
  const std::filesystem::path path = folder / *section.text("file");
  if (isYaml(path)) return readDamask(section, path, elastic, phaseName);
  const toml::table table = parseToml(readText(path, maxTomlBytes), path.string());
  const TomlSection file =
      table.contains("material")
          ? *TomlSection(table, "a material's file", {"material"}).section("material", materialKeys())
          : TomlSection(table, "the material", materialKeys());
  return noted(checked(section, readSection(section, readSection(file)), elastic), path);
}

std::vector<std::string> materialPresetNames() {
  std::vector<std::string> names;
  for (const auto& preset : detail::presetFiles) names.emplace_back(preset.first);
  return names;
}

Material materialPreset(std::string_view name) {
  std::string wanted = detail::simplified(name);
  if (wanted == "aluminum") wanted = "aluminium";
  if (wanted == "iron") wanted = "alphairon";
  for (const auto& [preset, text] : detail::presetFiles) {
    if (detail::simplified(preset) != wanted) continue;
    const toml::table table = detail::parseToml(text, std::string(preset));
    TomlSection::Words keys = materialKeys();
    keys.emplace_back("illustrative");
    Material material = readSection(TomlSection(table, "the preset", keys));
    for (const toml::node& key : *table["illustrative"].as_array())
      material.illustrative.push_back(key.as_string()->get());
    return material;
  }
  throw InputError(fmt::format("there is no preset {}; choose one of: {}", detail::excerpt(name),
                               fmt::join(materialPresetNames(), ", ")));
}

}  // namespace hpp
