#include "hpp/run/fit_results.hpp"

#include <sstream>

#include "io/toml_section.hpp"
#include "run/calibration/summary.hpp"

namespace hpp {
namespace {

using detail::csvRow;
using detail::Json;

std::string quoted(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

/// The shortest form that reads back exactly.
std::string number(double value) { return fmt::to_string(value); }

/// One number, or the terms of a polynomial.
std::string polynomial(const std::vector<double>& terms) {
  return terms.size() == 1 ? number(terms[0]) : fmt::format("[{}]", fmt::join(terms, ", "));
}

std::string elasticText(const Material& material) {
  using Constants = ElasticConstants;
  const Thermoelasticity& thermal = material.thermal;
  if (!material.elastic) return {};
  std::vector<std::string> keys;
  for (const auto& [key, member] : elasticKeys(material.lattice)) {
    std::vector terms{(*material.elastic).*member};
    for (const Constants& term : thermal.stiffness) terms.push_back(term.*member);
    keys.push_back(fmt::format("{} = {}", key, polynomial(terms)));
  }
  std::string text = fmt::format("elastic = {{ {} }}\n", fmt::join(keys, ", "));
  const auto along = [&](int axis) {
    std::vector<double> terms(thermal.expansion.size());
    std::ranges::transform(thermal.expansion, terms.begin(),
                           [&](const Vector3<double>& term) { return term[axis]; });
    return polynomial(terms);
  };
  if (thermal.expansion.empty()) return text;
  if (isCubic(material.lattice)) return text + fmt::format("expansion = {}\n", along(0));
  return text + fmt::format("expansion = {{ a = {}, {}c = {} }}\n", along(0),
                            material.lattice >= Lattice::Orthorhombic ? "b = " + along(1) + ", " : "",
                            along(2));
}

std::string cellText(const Material& material) {
  const Vector3<double> angles = (1 / degree) * material.cellAngles;
  std::string keys = fmt::format("a = 1, c = {}", material.cOverA);
  if (material.lattice >= Lattice::Orthorhombic) keys += fmt::format(", b = {}", material.bOverA);
  if (material.lattice >= Lattice::Monoclinic) keys += fmt::format(", beta = {:.12g}", angles[1]);
  if (material.lattice == Lattice::Triclinic)
    keys += fmt::format(", alpha = {:.12g}, gamma = {:.12g}", angles[0], angles[2]);
  return fmt::format("cell = {{ {} }}\n", keys);
}

std::string materialText(const Material& material, const HardeningFit& fit) {
  std::vector<std::string> families;
  for (const SlipFamily& entry : material.slip) {
    std::string keys = fmt::format("family = {}, ratio = {}", quoted(entry.family), number(entry.ratio));
    if (entry.rateSensitivity) keys += ", rate_sensitivity = " + number(*entry.rateSensitivity);
    if (entry.referenceRate) keys += ", reference_rate = " + number(*entry.referenceRate);
    if (!entry.latent.empty()) keys += fmt::format(", latent = [{}]", fmt::join(entry.latent, ", "));
    families.push_back("{ " + keys + " }");
  }
  const Hardening& law = material.hardening;
  std::vector<std::string> constants;
  std::vector<std::string> errors;
  if (law.lawPlace() > 0) constants.push_back(fmt::format("law = \"{}\"", law.law().name));
  for (std::size_t at = 0; at < law.values().size(); ++at) {
    const std::string_view key = law.law().parameters[at].name;
    if (std::isnan(law[key])) continue;
    constants.push_back(fmt::format("{} = {:.7g}", key, law[key]));
    errors.push_back(fit.held[at] ? fmt::format("{} held", key)
                                  : fmt::format("{} {:.2g}", key, fit.errors[at]));
  }
  std::string text =
      fmt::format("# The hardening is fitted by hpp {}; the rest is as the case gave it.\n", version);
  text +=
      fmt::format("[material]\nname = {}\nlattice = \"{}\"\n", quoted(material.name), name(material.lattice));
  if (material.lattice == Lattice::Hcp) text += fmt::format("c_over_a = {}\n", number(material.cOverA));
  if (hasLowSymmetry(material.lattice)) text += cellText(material);
  text += fmt::format("slip = [{}]\nrate_sensitivity = {}\nreference_rate = {}\n", fmt::join(families, ", "),
                      number(material.rateSensitivity), number(material.referenceRate));
  if (material.referenceTemperature)
    text += fmt::format("reference_temperature = {}\n", number(*material.referenceTemperature));
  if (material.activationEnergy > 0)
    text += fmt::format("activation_energy = {}\n", material.activationEnergy);
  if (material.latent != 1) text += fmt::format("latent = {}\n", material.latent);
  if (!material.interactions.empty())
    text += fmt::format("latent = [{}]\n", fmt::join(material.interactions, ", "));
  text += fmt::format("# Standard errors: {}.\nhardening = {{ {} }}\n", fmt::join(errors, ", "),
                      fmt::join(constants, ", "));
  return text + elasticText(material);
}

std::string fitTable(const FitReport& report) {
  std::string text = "curve,strain,stress,model\n";
  for (std::size_t index = 0; index < report.experiments.size(); ++index) {
    const FlowCurve& curve = report.experiments[index].curve;
    for (std::size_t at = 0; at < curve.strain.size(); ++at)
      text += csvRow({static_cast<double>(index + 1), curve.strain[at], curve.stress[at],
                      report.fit.stresses[index][at]});
  }
  return text;
}

std::string measuredTable(const FitReport& report) {
  std::string text = "curve,strain,stress,used\n";
  for (std::size_t index = 0; index < report.sources.size(); ++index) {
    const MeasuredCurve& curve = report.sources[index].measured;
    std::vector<double> used(curve.strain.size());
    for (const std::size_t row : report.experiments[index].curve.rows) used[row] = 1;
    for (std::size_t row = 0; row < used.size(); ++row)
      text += csvRow({static_cast<double>(index + 1), curve.strain[row], curve.stress[row], used[row]});
  }
  return text;
}

Json summaryOf(const ExecutionContext& context, const FitReport& report) {
  const HardeningFit& fit = report.fit;
  const auto byName = [&](const auto& values) {
    Json json;
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (!std::isnan(fit.hardening.values()[at]))
        json[std::string(fit.hardening.law().parameters[at].name)] = values[at];
    }
    return json;
  };
  Json curves;
  for (std::size_t index = 0; index < report.sources.size(); ++index) {
    const auto& [curve, loads, measure] = report.experiments[index];
    curves.push_back({{"file", report.sources[index].name},
                      {"kind", curve.engineering ? "engineering" : "true"},
                      {"measure", measure == CurveMeasure::VonMises ? "mises" : "driven"},
                      {"rate", drivenRate(loads[0])},
                      {"elastic_modulus", curve.modulus ? Json(*curve.modulus) : Json()},
                      {"points", curve.strain.size()},
                      {"rms_misfit", fit.misfits[index]},
                      {"notes", curve.notes}});
  }
  Json summary = detail::startSummary("fit", context, report.seconds);
  summary.update({{"material", report.material.name},
                  {"grains", fit.grains},
                  {"simulations", fit.simulations},
                  {"law", fit.hardening.law().name},
                  {"hardening", byName(fit.hardening.values())},
                  {"uncertainty", byName(fit.errors)},
                  {"uncertainty_parts",
                   {{"data", byName(fit.dataErrors)},
                    {"texture", byName(fit.textureErrors)},
                    {"steps", byName(fit.stepErrors)}}},
                  {"undetermined", byName(fit.undetermined)},
                  {"correlation", fit.correlation},
                  {"curves", curves}});
  return summary;
}

}  // namespace

ResultFolder fitFolder(const std::filesystem::path& folder,
                       const std::vector<std::filesystem::path>& inputs) {
  return {folder, {"material.toml", "fit.csv", "points.csv", "summary.json"}, inputs};
}

void writeFitResults(const ResultFolder& folder, const ExecutionContext& context, const FitReport& report) {
  folder.write({materialText(report.material, report.fit), fitTable(report), measuredTable(report),
                detail::toText(summaryOf(context, report))});
}

}  // namespace hpp
