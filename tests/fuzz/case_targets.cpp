// The readers of cases and materials, of the values that replace a case's, and of what a host gives a point.
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "fuzz/loads.hpp"
#include "fuzz/textures.hpp"
#include "hpp/run/material_text.hpp"
#include "io/formats/damask_constants.hpp"
#include "io/material_section.hpp"
#include "points/hosts/host_material.hpp"
#include "run/case/settings.hpp"
#include "run/sweep/sweep_table.hpp"
#include "run/vpsc/input.hpp"

namespace hpp::fuzz {
namespace {

using detail::CrystalKind;

constexpr const char* plainCase = R"(
material = { preset = "magnesium", slip = [{ family = "basal" }, { family = "{11-22}<11-23>", ratio = 3 }] }
texture.random = 4
load = [{ type = "tension", rate = 1e-3, strain = 0.1, steps = 2 },
        { L = [[1e-3, 0, 0], [0, 0, 0], [0, 0, -1e-3]], time = 1, steps = 1 }]
)";

constexpr const char* pointCase = "material.preset = 'copper'\ntexture.random = 2\n";

/// The text can then name no file outside the scratch folder, not even by an escape. A few lie there.
std::string confined(std::string bytes) {
  static const bool laidOut [[maybe_unused]] = [] {
    for (const char* seed :
         {"damask_loads/load.yaml", "damask_constants/material.yaml", "history/samples.csv",
          "sizes/sizes.csv", "table/radians.csv", "vpsc_crystal/voce.sx"}) {
      const std::filesystem::path path = std::filesystem::path(HPP_FUZZ_SEEDS) / seed;
      copy_file(path, scratchFile(path.filename()));
    }
    return true;
  }();
  std::ranges::replace(bytes, '/', '_');
  for (std::size_t at = 1; at < bytes.size(); ++at) {
    if (bytes[at - 1] == '\\' && std::string_view("uUx").find(bytes[at]) != std::string_view::npos)
      bytes[at] = 't';
  }
  return bytes;
}

Material materialOfText(const std::string& text, CrystalKind kind) {
  const toml::table table = detail::parseToml(text, "material.toml");
  return detail::readMaterialTable({table, "the case", {"material"}}, scratchFile(""), kind, "")
      .materials.at(0);
}

/// For input that hpp has written itself.
template <class Read>
auto unrefused(const std::string& text, const Read& read) {
  try {
    return read();
  } catch (const InputError& refusal) {
    std::cerr << text << '\n' << refusal.what() << '\n';
    std::abort();
  }
}

/// A checkpoint must take the material's text for the material.
void checkText(const Material& material, CrystalKind kind) {
  const std::string text = materialText(material);
  Material read = unrefused(text, [&] { return materialOfText(text, kind); });
  read.heatsByTerms = material.heatsByTerms;  // It belongs to a case.
  const std::string before = material.fingerprint(kind == CrystalKind::Elastic);
  const std::string after = read.fingerprint(kind == CrystalKind::Elastic);
  if (before != after) std::cerr << text << '\n' << before << '\n' << after << '\n';
  expect(before == after, "a text that gives the same material");
}

void readAnyMaterial(const std::string& bytes) {
  const CrystalKind kind = bytes.starts_with('#') ? CrystalKind::Elastic : CrystalKind::Embedded;
  checkText(materialOfText(confined(bytes), kind), kind);
}

void readAnyConstants(const std::string& bytes) {
  const detail::DamaskConstants constants = detail::readDamaskConstants(writeScratch("material.yaml", bytes));
  for (const std::vector<std::int32_t>& places : constants.constituents) {
    for (const std::int32_t place : places) expect(place < std::ssize(constants.phases), "a known phase");
  }
  for (const detail::DamaskPhase& phase : constants.phases) checkText(phase.material, CrystalKind::Elastic);
}

void readAnyVpscCrystal(const std::string& bytes) {
  checkText(detail::readVpscCrystal(writeScratch("crystal.sx", bytes)).material, CrystalKind::Embedded);
}

/// Form feeds cut the bytes into the main input and the files a, b, c and so on, which it may name.
void readAnyVpscInput(std::string bytes) {
  // It may then name no file outside the scratch folder.
  std::ranges::replace_if(
      bytes, [](char byte) { return byte == '\\' || byte == '/'; }, '_');
  std::istringstream parts(bytes);
  std::string part;
  std::getline(parts, part, '\f');
  const std::filesystem::path main = writeScratch("vpsc8.in", part);
  for (const char* name : {"a", "b", "c", "d", "e"})
    writeScratch(name, std::getline(parts, part, '\f') ? part : "");
  const detail::VpscInput input = detail::readVpscInput(main);
  expect(!input.phases.empty() && !input.processes.empty(), "a phase and a process");
  for (const Constituent& phase : input.phases) expect(phase.material.weakestStrength() > 0, "a strength");
}

Case checkedCase(const std::string& text, std::span<const CaseSetting> settings = {}) {
  Case problem = detail::caseOfText(scratchFile("case.toml"), text, settings);
  expect(!problem.phases.empty(), "a phase");
  checkLoads(problem.loads);
  return problem;
}

void readAnyCase(const std::string& bytes) {
  const std::filesystem::path path = writeScratch("case.toml", confined(bytes));
  const Case problem = readCase(path);
  expect(!problem.phases.empty(), "a phase");
  checkLoads(problem.loads);
  checkLoads(readCaseAs(path, static_cast<AggregateModel>(bytes.size() % modelNames.size())).loads);
}

/// The text that the results keep must give the same case.
void checkSettings(std::span<const CaseSetting> settings) {
  const Case problem = checkedCase(plainCase, settings);
  const Case kept = unrefused(problem.text, [&] { return checkedCase(problem.text); });
  expect(kept.loads == problem.loads, "the same loads from the text that is kept");
  expect(materialText(kept.phases[0].material) == materialText(problem.phases[0].material),
         "the same material from the text that is kept");
}

/// Each line is what follows one --set.
void readAnySettings(const std::string& bytes) {
  std::istringstream lines(confined(bytes));
  std::vector<CaseSetting> settings;
  for (std::string line; std::getline(lines, line);) settings.push_back(CaseSetting::parse(line));
  checkSettings(settings);
}

void readAnySweep(const std::string& bytes) {
  const detail::SweepTable table = detail::readSweepTable(writeScratch("sweep.csv", confined(bytes)));
  for (const detail::SweepTable::Column& column : table.columns)
    expect(std::ssize(column.cells) == table.rows(), "a cell for each row");
  checkSettings(table.settingsOf(table.rows() - 1));
}

void readAnySizes(const std::string& bytes) {
  writeScratch("sizes.csv", bytes);
  const Case problem = checkedCase(
      "material.preset = 'copper'\nsolver.model = 'fft'\n"
      "grid = { cells = [4, 4, 4], grains = 3, sizes = 'sizes.csv' }");
  for (const double diameter : problem.voxel.value().morphologies.at(0).diameters)
    expect(diameter > 0 && std::isfinite(diameter), "a diameter");
}

void readAnyPointCase(const std::string& bytes) {
  const PointMaterial material = readPointMaterial({}, writeScratch("point.toml", confined(bytes)));
  checkTexture(material.texture);
  if (material.texture.size() > 100) return;
  const detail::PointModel model({}, material);
  for (const double number : model.initialState(material.texture))
    expect(std::isfinite(number), "a finite state");
}

void readAnyElementTable(const std::string& bytes) {
  for (const auto& [element, texture] :
       detail::readElementTextures(writeScratch("a.elements.csv", bytes), 2)) {
    expect(element > 0 && texture.size() <= 2, "an element with its grains");
    checkTexture(texture);
  }
}

/// The first line is the material's first constant, and the rest is its name.
void readAnyHostName(const std::string& bytes) {
  static const bool laidOut [[maybe_unused]] = [] {
    for (const char* name : {"Copper.toml", "2.toml", "twice.toml", "TWICE.toml"})
      writeScratch(name, pointCase);
    create_directory(scratchFile("folder.toml"));
    return setenv("HPP_MATERIALS", scratchFile("").c_str(), 1) == 0;
  }();
  const double constant = std::strtod(bytes.c_str(), nullptr);
  const std::string name = bytes.substr(bytes.find('\n') + 1);
  const std::string_view trimmed = detail::trimmedName(name.data(), name.size());
  expect(detail::hostMaterial(trimmed, {&constant, 1}).model.grains() == 2, "a material of this folder");
}

/// A host's restart file brings a point's state. The input is the law, and then pairs of a place and a
/// number.
void readAnyPointState(const std::string& bytes) {
  std::istringstream words(bytes);
  unsigned law = 0;
  words >> law;
  static const Material material = materialPreset("aluminium");
  MaterialPoints point({}, {material, Texture::random(2, 1), static_cast<PointLaw>(law % 3)}, 1);
  std::string number;
  for (std::size_t place = 0; words >> place >> number;)
    point.state()[place % point.state().size()] = std::strtod(number.c_str(), nullptr);
  const double gradient[] = {1e-3, 0, 0, 0, 0, 0, 0, 0, -1e-3};
  double stress[6];
  PointStatus status{};
  point.update({gradient, 0.1, stress, {&status, 1}});
  point.commit();
  for (const double component : stress)
    expect(std::isfinite(component) == (status == PointStatus::Ok), "a stress only with the status Ok");
}

}  // namespace

Targets caseTargets() {
  return {{"case", {readAnyCase}},
          {"damask_constants", {readAnyConstants}},
          {"element_table", {readAnyElementTable}},
          {"host_name", {readAnyHostName}},
          {"material", {readAnyMaterial}},
          {"point_case", {readAnyPointCase}},
          {"point_state", {readAnyPointState}},
          {"settings", {readAnySettings}},
          {"sizes", {readAnySizes}},
          {"sweep", {readAnySweep}},
          {"vpsc_crystal", {readAnyVpscCrystal}},
          {"vpsc_input", {readAnyVpscInput}}};
}

}  // namespace hpp::fuzz
