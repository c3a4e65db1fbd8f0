#include "io/material_section.hpp"

#include <fmt/format.h>

#include "hpp/io/presets.hpp"
#include "io/preset_files.hpp"
#include "io/text_file.hpp"

namespace hpp {
namespace {

using detail::TomlSection;

TomlSection::Words materialKeys() {
  return {"preset",           "name",           "lattice",   "c_over_a", "slip",
          "rate_sensitivity", "reference_rate", "hardening", "elastic"};
}

void overrideNumber(const TomlSection& section, std::string_view key, double& value) {
  value = section.number(key).value_or(value);
}

void readLattice(const TomlSection& section, Material& material) {
  const std::optional<int> choice = section.choice("lattice", {"fcc", "bcc", "hcp"});
  if (choice && (material.slip.empty() || static_cast<Lattice>(*choice) != material.lattice)) {
    // A preset's slip families and elasticity mean nothing on another lattice.
    material.lattice = static_cast<Lattice>(*choice);
    material.elastic.reset();
    material.slip = {{"{111}<110>"}};
    if (material.lattice == Lattice::Bcc) material.slip = {{"{110}<111>"}, {"{112}<111>"}};
    if (material.lattice == Lattice::Hcp) section.require({"c_over_a", "slip"});
  }
  if (section.has("c_over_a") && material.lattice != Lattice::Hcp)
    section.fail("c_over_a", "c_over_a applies only to hcp");
  overrideNumber(section, "c_over_a", material.cOverA);
  if (section.has("slip")) material.slip.clear();
  for (const TomlSection& entry : section.sections("slip", {"family", "ratio"})) {
    entry.require({"family"});
    material.slip.push_back({*entry.text("family"), entry.number("ratio").value_or(1)});
  }
}

Material readSection(const TomlSection& section) {
  Material material;
  const std::optional<std::string> preset = section.text("preset");
  if (!preset) section.require({"lattice", "rate_sensitivity", "hardening"});
  if (preset) section.check("preset", [&] { material = materialPreset(*preset); });
  material.name = section.text("name").value_or(material.name);
  readLattice(section, material);
  overrideNumber(section, "rate_sensitivity", material.rateSensitivity);
  overrideNumber(section, "reference_rate", material.referenceRate);
  if (const auto law = section.section("hardening", {"initial", "modulus", "saturation", "exponent"})) {
    if (!preset) law->require({"initial"});
    if (!preset && (law->has("saturation") || law->has("exponent"))) law->require({"modulus"});
    overrideNumber(*law, "initial", material.hardening.initial);
    overrideNumber(*law, "modulus", material.hardening.modulus);
    overrideNumber(*law, "saturation", material.hardening.saturation);
    overrideNumber(*law, "exponent", material.hardening.exponent);
  }
  if (const auto stiffness = section.section("elastic", {"c11", "c12", "c44", "c13", "c33"})) {
    if (!material.elastic) stiffness->require({"c11", "c12", "c44"});
    ElasticConstants& c = material.elastic.emplace(material.elastic.value_or(ElasticConstants()));
    overrideNumber(*stiffness, "c11", c.c11);
    overrideNumber(*stiffness, "c12", c.c12);
    overrideNumber(*stiffness, "c44", c.c44);
    overrideNumber(*stiffness, "c13", c.c13);
    overrideNumber(*stiffness, "c33", c.c33);
  }
  try {
    material.validate();
  } catch (const MaterialError& error) {
    section.fail(error.key(), error.what());
  }
  return material;
}

}  // namespace

Material detail::readMaterial(const TomlSection& root) {
  root.require({"material"});
  return readSection(*root.section("material", materialKeys()));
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
    return readSection(TomlSection(table, "the preset", materialKeys()));
  }
  throw InputError(fmt::format("there is no preset {}; choose one of: {}", detail::excerpt(name),
                               fmt::join(materialPresetNames(), ", ")));
}

}  // namespace hpp
