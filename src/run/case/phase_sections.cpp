#include "run/case/phase_sections.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/formats/damask_constants.hpp"
#include "io/formats/texture_keys.hpp"

namespace hpp::detail::inline run {
namespace {

std::vector<TextureComponent> readComponents(const TomlSection& section, const Material& material) {
  std::vector<TextureComponent> components;
  double total = 0;
  for (const TomlSection& entry : section.sections("components", {"name", "fraction", "spread"})) {
    entry.require({"name"});
    TextureComponent component;
    component.fraction = entry.number("fraction").value_or(component.fraction);
    component.spread = entry.number("spread").value_or(component.spread / degree) * degree;
    const std::string text = *entry.text("name");
    entry.check("name", [&] {
      component.ideal = idealOrientation(material.lattice, material.cell(), text);
      component.validate();
    });
    total += component.fraction;
    components.push_back(std::move(component));
  }
  if (total > 1 + 1e-9)
    section.fail("components", fmt::format("the fractions sum to {:g}, which is more than 1", total));
  return components;
}

/// `material` is null where several phases share the table. `mapIsGrid` lets it hold options alone.
TextureSource readSource(const TomlSection& parent, const Case& problem, const Material* material,
                         std::uint64_t seed, bool mapIsGrid) {
  TomlSection::Words keys = textureOptionKeys();
  keys.insert(keys.end(), {"file", "random", "seed", "components", "grains"});
  const std::optional<TomlSection> section = parent.section("texture", keys);
  if (!section) return {.seed = seed};
  TextureSource source{.seed = static_cast<std::uint64_t>(section->integer("seed", 0).value_or(seed)),
                       .origin = section->where(section->has("file") ? "file" : "random")};
  const int choices =
      int{section->has("file")} + int{section->has("random")} + int{section->has("components")};
  if (choices > 1 || (choices == 0 && !mapIsGrid))
    section->fail("", "[texture] needs either file or random or components, and only one");
  if (!section->has("components")) section->refuse({"grains"}, "applies only with components");
  if (section->has("file") || choices == 0) {
    if (choices > 0) source.file = problem.path.parent_path() / *section->text("file");
    source.options = readTextureOptions(*section);
    return source;
  }
  section->refuse(textureOptionKeys(), "applies only to a texture file");
  if (section->has("components")) {
    if (material == nullptr) section->fail("components", "components belong in a phase's own texture");
    section->require({"grains"});
    source.components = readComponents(*section, *material);
  }
  source.grains = *section->integer(section->has("random") ? "random" : "grains", 1);
  return source;
}

bool hasTemperature(const TomlSection& root) {
  const auto gives = [](const toml::node& load) {
    return load.is_table() && load.as_table()->contains("temperature");
  };
  const toml::node* loads = root.node("load");
  return root.has("heat") ||
         (loads != nullptr &&
          (loads->is_array() ? std::any_of(loads->as_array()->begin(), loads->as_array()->end(), gives)
                             : gives(*loads)));
}

MaterialTable readMaterials(const TomlSection& root, const TomlSection& parent, const std::string& phaseName,
                            Case& problem) {
  MaterialTable table = readMaterialTable(parent, problem.path.parent_path(), crystalKindOf(problem),
                                          phaseName, hasTemperature(root));
  if (!table.file.empty()) problem.includes.push_back(table.file);
  if (!table.note.empty()) problem.notes.push_back(table.note);
  return table;
}

}  // namespace

std::vector<TomlSection> phaseSections(const TomlSection& root) {
  return root.sections("phase", {"material", "name", "fraction", "texture", "shape"});
}

CrystalKind crystalKindOf(const Case& problem) {
  if (problem.elastic) return CrystalKind::Elastic;
  return problem.namedModel == AggregateModel::SelfConsistent ? CrystalKind::Embedded : CrystalKind::Rigid;
}

std::filesystem::path readPhaseSections(const TomlSection& root, Case& problem) {
  if (root.has("phase")) root.refuse({"material"}, "cannot be given with [[phase]]; each phase has its own");
  const std::vector<TomlSection> sections = phaseSections(root);
  if (sections.size() > maxCasePhases)
    root.fail("phase", fmt::format("a case may have {} phases at most", maxCasePhases));
  std::filesystem::path orientations;
  if (sections.empty()) {
    const MaterialTable table = readMaterials(root, root, "", problem);
    for (const Material& material : table.materials) {
      problem.phases.push_back({.material = material,
                                .name = table.materials.size() > 1 ? material.name : "",
                                .origin = root.where("material")});
    }
    if (table.hasOrientations) orientations = table.file;
  }
  for (const TomlSection& section : sections) {
    CasePhase phase{.material = {}, .fraction = section.number("fraction"), .origin = section.where()};
    if (section.has("name"))
      phase.name = section.node("name")->is_integer() ? std::to_string(*section.integer("name", 0))
                                                      : *section.text("name");
    const MaterialTable table = readMaterials(root, section, phase.name, problem);
    if (table.materials.size() > 1)
      section.fail("material", "this file has several phases, so [[phase]] needs the name of one");
    phase.material = table.materials[0];
    if (section.has("name") && section.node("name")->is_string() &&
        !(*section.node("material")->as_table()).contains("name"))
      phase.material.name = phase.name;
    if (phase.fraction && !(*phase.fraction > 0 && *phase.fraction <= 1))
      section.fail("fraction", "fraction must be above 0, and 1 at most");
    if (phase.fraction.has_value() != sections[0].has("fraction"))
      section.fail("fraction", "give a fraction for every phase, or for none");
    phase.texture = readSource(section, problem, &phase.material, problem.phases.size() + 1, false);
    problem.phases.push_back(std::move(phase));
  }
  double total = 0;
  for (const CasePhase& phase : problem.phases) total += phase.fraction.value_or(0);
  // The allowance is for thirds that were rounded to two figures.
  if (total > 0 && std::abs(total - 1) > 0.011)
    root.fail("phase", fmt::format("the phases' fractions sum to {:g}, not 1", total));
  problem.texture = readSource(
      root, problem, problem.phases.size() == 1 ? &problem.phases[0].material : nullptr, 1, root.has("grid"));
  const auto isNamed = [](const CasePhase& phase) { return !phase.name.empty() && !phase.texture.isGiven(); };
  if (!problem.texture.options.phase.empty() && problem.phases.size() > 1 &&
      std::any_of(problem.phases.begin(), problem.phases.end(), isNamed))
    root.fail("texture.phase", "phase cannot be given where the phases pick their points by name");
  const auto hasOwn = [](const CasePhase& phase) { return phase.texture.isGiven(); };
  if (std::all_of(problem.phases.begin(), problem.phases.end(), hasOwn))
    root.refuse({"texture"}, "is not used, since every phase has its own");
  return orientations;
}

}  // namespace hpp::detail::inline run
