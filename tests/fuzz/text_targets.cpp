// The readers of text, and of grids.
#include <zip.h>

#include "fuzz/loads.hpp"
#include "fuzz/textures.hpp"
#include "hpp/io/grid_file.hpp"
#include "hpp/run/analysis.hpp"
#include "hpp/run/curve_file.hpp"
#include "io/formats/damask_loads.hpp"
#include "io/load_history.hpp"

namespace hpp::fuzz {
namespace {

/// Bytes beyond ASCII at the end of an input choose the reader's options, and are no part of the file.
std::vector<int> takeChoices(std::string& bytes) {
  std::vector<int> choices;
  for (; !bytes.empty() && (bytes.back() & 0x80) != 0; bytes.pop_back())
    choices.push_back(bytes.back() & 0x7F);
  return choices;
}

Target textureTarget(const std::string& name) {
  return {[name](std::string bytes) {
    TextureOptions options;
    for (const int choice : takeChoices(bytes)) {
      const int value = choice / 10;
      const auto byWord = detail::textureChoices();
      if (choice % 10 < std::ssize(byWord)) {
        const detail::TextureChoice& option = byWord[choice % 10];
        option.choose(options, value % std::ssize(option.words));
      }
      if (choice % 10 == 5) options.phase = value < 6 ? std::to_string(value) : "iron";
      if (choice % 10 == 6) options.minConfidence = 0.1 * value;
      if (choice % 10 == 7) options.block = value;
      if (choice % 10 == 8) options.inverse = true;
      if (choice % 10 == 9) options.dropErrors = true;
    }
    readOrientations(writeScratch(name, bytes), options);
  }};
}

CurveFileOptions takeCurveOptions(std::string& bytes) {
  CurveFileOptions options;
  for (const int choice : takeChoices(bytes)) {
    const int value = choice / 10;
    if (choice % 10 == 0) options.kind = value % 2 == 0 ? CurveKind::True : CurveKind::Engineering;
    if (choice % 10 == 1) options.strainUnit = value % 2 == 0 ? "percent" : "in";
    if (choice % 10 == 2) options.stressColumn = value == 0 ? "s11" : std::to_string(value);
    if (choice % 10 == 3) options.expectedStress = choice;
    if (choice % 10 == 4) options.area = choice;
    if (choice % 10 == 5) options.gaugeLength = choice;
    if (choice % 10 == 6) options.timeColumn = std::to_string(value);
    if (choice % 10 == 7) options.sheet = value == 0 ? "A" : std::to_string(value);
    if (choice % 10 == 8) options.stressUnit = value % 2 == 0 ? "ksi" : "kN";
    if (choice % 10 == 9) options.strainColumn = std::to_string(value);
  }
  return options;
}

void checkCurve(const MeasuredCurve& curve) {
  expect(curve.strain.size() == curve.stress.size(), "a stress for each strain");
  for (const double strain : curve.strain) expect(std::isfinite(strain), "a finite strain");
  for (const double stress : curve.stress) expect(std::isfinite(stress), "a finite stress");
}

void readAnyCurve(std::string bytes) {
  const CurveFileOptions options = takeCurveOptions(bytes);
  checkCurve(readCurve(writeScratch("curve.csv", bytes), options).curve);
}

/// The input's lines are a workbook's parts, since a fuzzer would never get past an archive's checksums.
void readAnyWorkbook(std::string bytes) {
  const CurveFileOptions options = takeCurveOptions(bytes);
  const std::filesystem::path path = scratchFile("curve.xlsx");
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  expect(archive != nullptr, "a new archive");
  std::string_view rest = bytes;
  for (const char* name :
       {"xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/strings.xml", "xl/1.xml", "xl/2.xml"}) {
    const std::string_view part = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    expect(zip_file_add(archive, name, zip_source_buffer(archive, part.data(), part.size(), 0), 0) >= 0,
           "a new part");
  }
  expect(zip_close(archive) == 0, "a whole archive");
  checkCurve(readCurve(path, options).curve);
}

void readAnyHistory(std::string bytes) {
  const std::size_t choices = takeChoices(bytes).size();
  checkLoads(detail::readLoadHistory(writeScratch("history.csv", bytes), 2, choices % 2 == 1, choices > 1));
}

void readAnyHarmonics(const std::string& bytes) {
  const Harmonics coefficients = readHarmonics(writeScratch("harmonics.csv", bytes));
  expect(std::isfinite(coefficients(0, 0, 0).real()), "a finite coefficient");
}

void readAnyLoads(std::string bytes) {
  const std::size_t choices = takeChoices(bytes).size();
  const std::filesystem::path path = writeScratch("load.yaml", bytes);
  checkLoads(detail::readDamaskLoads(path, choices != 1, choices != 2, [] { return 300.0; }).loads);
}

/// A form feed parts the file from data.raw, which it may name.
void readAnyTesr(std::string bytes) {
  // It may then name no file outside the scratch folder.
  std::ranges::replace(bytes, '/', '_');
  const std::size_t feed = std::min(bytes.find('\f'), bytes.size());
  writeScratch("data.raw", bytes.substr(std::min(feed + 1, bytes.size())));
  const std::filesystem::path path = writeScratch("raster.tesr", bytes.substr(0, feed));
  try {
    checkGeometry(readGrid(path));
  } catch (const InputError&) {  // A measured map need have no cells.
  }
  readOrientations(path, {.hexAxis = HexAxis::A});
}

/// A form feed parts the grid from the table of its grains.
void readAnyGridWithTable(const std::string& bytes) {
  const std::size_t feed = std::min(bytes.find('\f'), bytes.size());
  writeScratch("grains.csv", bytes.substr(std::min(feed + 1, bytes.size())));
  readOrientations(writeScratch("grains.vti", bytes.substr(0, feed)), {});
}

}  // namespace

Targets textTargets() {
  return {
      {"ang", textureTarget("map.ang")},
      {"ctf", textureTarget("map.ctf")},
      {"curve", {readAnyCurve}},
      {"damask_loads", {readAnyLoads}},
      {"damask_orientations", textureTarget("material.yaml")},
      {"grid_with_table", {readAnyGridWithTable}},
      {"harmonics", {readAnyHarmonics}},
      {"history", {readAnyHistory}},
      {"odf", textureTarget("odf.txt")},
      {"table", textureTarget("table.txt")},
      {"tesr", {readAnyTesr}},
      {"tiff", {[](const std::string& bytes) { checkGeometry(readGrid(writeScratch("stack.tif", bytes))); }}},
      {"vpsc", textureTarget("texture.tex")},
      {"workbook", {readAnyWorkbook}},
      {"vti", {[](const std::string& bytes) { checkGeometry(readVti(writeScratch("grid.vti", bytes))); }}}};
}

}  // namespace hpp::fuzz
