#include "hpp/io/curve_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "io/table/number_table.hpp"
#include "io/text_file.hpp"

namespace hpp {
namespace {

using detail::excerpt;
using detail::NumberColumn;
using detail::simplified;

struct Quantity {
  std::string name;
  std::string symbols;  ///< A pattern for the words that name it.
  std::map<std::string, double> units;
  std::string usualUnits;
};

const Quantity& strainQuantity() {
  static const Quantity quantity{"strain",
                                 "strain|epsilon|eps|ε",
                                 {{"", 1},
                                  {"1", 1},
                                  {"-", 1},
                                  {"fraction", 1},
                                  {"mm/mm", 1},
                                  {"m/m", 1},
                                  {"in/in", 1},
                                  {"%", 0.01},
                                  {"percent", 0.01},
                                  {"pct", 0.01},
                                  {"microstrain", 1e-6},
                                  {"µm/m", 1e-6},
                                  {"μm/m", 1e-6},
                                  {"um/m", 1e-6},
                                  {"µε", 1e-6},
                                  {"με", 1e-6},
                                  {"mm/m", 1e-3}},
                                 "fraction, percent or microstrain"};
  return quantity;
}

const Quantity& stressQuantity() {
  constexpr double ksi = 6.894757293168;
  static const Quantity quantity{"stress",
                                 "stress|sigma|sig|σ",
                                 {{"", 1},
                                  {"mpa", 1},
                                  {"n/mm2", 1},
                                  {"n/mm^2", 1},
                                  {"n/mm²", 1},
                                  {"pa", 1e-6},
                                  {"kpa", 1e-3},
                                  {"gpa", 1e3},
                                  {"kn/mm2", 1e3},
                                  {"kn/mm^2", 1e3},
                                  {"kn/mm²", 1e3},
                                  {"ksi", ksi},
                                  {"psi", ksi / 1e3}},
                                 "MPa, GPa, kPa, Pa, ksi or psi"};
  return quantity;
}

bool mentions(const std::string& heading, const std::string& pattern) {
  // Compiling a pattern takes a hundred times as long as a search, and every word of a title is tried.
  thread_local std::map<std::string, std::regex> compiled;
  return std::regex_search(simplified(heading), compiled.try_emplace(pattern, pattern).first->second);
}

/// Short forms count only next to the quantity's name, since "length" holds "eng".
std::optional<CurveKind> kindOf(const std::string& heading) {
  if (mentions(heading, "true|logarithmic|hencky|cauchy|^log(str|eps)|mises|equivalent|flow"))
    return CurveKind::True;
  if (mentions(heading,
               "engineering|nominal|^(eng|engr|nom)(str|eps|sig|ε|σ)|(strain|stress|eps|epsilon|sig|sigma|ε|"
               "σ)(eng|nom)"))
    return CurveKind::Engineering;
  return {};
}

detail::WantedColumn wanted(const Quantity& quantity, const std::string& chosen,
                            std::optional<CurveKind> kind, std::size_t position) {
  const std::string advice =
      fmt::format("choose the column by name or number with --{}-column", quantity.name);
  // Where a file has both kinds, the one asked for is taken.
  std::vector<std::string> names{quantity.name};
  const auto resembles = [&quantity, kind](const std::string& heading) {
    const std::string word = "(" + quantity.symbols + ")";
    return mentions(heading,
                    "^" + word + "|" + word + "(\\d*|true|eng|engineering|nom|nominal)$|" + quantity.name) &&
           !mentions(heading, "rate|error|trans|lateral|width|thick|stressstrain|strainstress|signal") &&
           (!kind || kindOf(heading).value_or(*kind) == *kind);
  };
  return {names, true, resembles, advice, position, chosen};
}

/// Words in brackets that describe the column are no unit.
bool statesUnit(const NumberColumn& column) {
  return !column.unit.empty() &&
         !mentions(column.unit, "^(true|eng|engineering|nominal|plastic|total|axial)$");
}

/// Scales the column, and returns its unit.
std::string applyUnit(NumberColumn& column, const Quantity& quantity, std::string unit) {
  std::transform(unit.begin(), unit.end(), unit.begin(), [](unsigned char c) { return std::tolower(c); });
  if (unit.empty() && statesUnit(column)) unit = column.unit;
  const auto found = quantity.units.find(unit);
  if (found == quantity.units.end()) {
    throw InputError(fmt::format("{} is not a known unit of {} for the column {}; give --{}-unit as {}",
                                 excerpt(unit), quantity.name, excerpt(column.heading), quantity.name,
                                 quantity.usualUnits));
  }
  for (double& value : column.values) {
    if (!std::isfinite(value *= found->second))
      throw InputError(
          fmt::format("the column {} holds a value too large to convert", excerpt(column.heading)));
  }
  return unit;
}

/// Nearly the largest magnitude, whatever a few wild readings say.
double reachOf(std::vector<double> values) {
  for (double& value : values) value = std::abs(value);
  std::sort(values.begin(), values.end());
  return values[values.size() - 1 - values.size() / 100];
}

CurveFile interpret(detail::NumberTable table, const CurveFileOptions& options) {
  NumberColumn& strain = *table.columns[0];
  NumberColumn& stress = *table.columns[1];
  const auto has = [&](const char* heading) { return std::ranges::count(table.ignored, heading) > 0; };
  CurveFile file;
  MeasuredCurve& curve = file.curve;
  curve.computed = has("stress_error") && has("F33");

  const std::string strainUnit = applyUnit(strain, strainQuantity(), options.strainUnit);
  const std::string stressUnit = applyUnit(stress, stressQuantity(), options.stressUnit);
  if (const double most = reachOf(strain.values);
      strainUnit.empty() && !curve.computed && most > options.largestFraction) {
    throw InputError(
        fmt::format("its strain reaches {:.4g}, which could be in percent; give --strain-unit as {}", most,
                    strainQuantity().usualUnits));
  }
  if (const double most = reachOf(stress.values);
      stressUnit.empty() && !curve.computed && options.expectedStress &&
      !(most > *options.expectedStress / 30 && most < 300 * *options.expectedStress)) {
    throw InputError(
        fmt::format("its stress reaches {:.4g}, which is far from the material's if it is in MPa; give "
                    "--stress-unit as {}",
                    most, stressQuantity().usualUnits));
  }

  const std::string headings = strain.heading + " " + strain.unit + " " + stress.heading;
  curve.strainKind = options.kind ? options.kind : kindOf(strain.heading);
  curve.stressKind = options.kind ? options.kind : kindOf(stress.heading);
  curve.plastic = mentions(strain.heading, "plastic|^(eps|epsilon|ε)pl?$");
  if (mentions(headings, "shear")) file.measure = CurveMeasure::Driven;
  if (mentions(headings, "mises|equivalent")) file.measure = CurveMeasure::VonMises;
  if (curve.computed) {
    if (options.kind == CurveKind::Engineering)
      throw InputError("it is the curve of a run, so it is not engineering");
    curve.strainKind = curve.stressKind = CurveKind::True;
    if (stress.heading == "stress") file.measure = CurveMeasure::VonMises;
  }
  file.description =
      fmt::format("{} rows, with {} as strain{} and {} as stress in {}", strain.values.size(),
                  excerpt(strain.heading), strainUnit.empty() ? "" : " in " + strainUnit,
                  excerpt(stress.heading), stressUnit.empty() || stressUnit == "mpa" ? "MPa" : stressUnit);
  curve.strain = std::move(strain.values);
  curve.stress = std::move(stress.values);
  return file;
}

}  // namespace

CurveFile readCurve(const std::filesystem::path& path, const CurveFileOptions& options) {
  detail::NumberTable table =
      detail::readNumberTable(path, {wanted(strainQuantity(), options.strainColumn, options.kind, 0),
                                     wanted(stressQuantity(), options.stressColumn, options.kind, 1)});
  try {
    return interpret(std::move(table), options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace hpp
