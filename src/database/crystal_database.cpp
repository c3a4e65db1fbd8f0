#include "hpp/database/crystal_database.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "database/provenance.hpp"
#include "database/return_map_chart.hpp"

namespace hpp {
namespace {

Material materialOf(const Provenance& provenance) {
  const auto entry = provenance.find("material");
  if (entry == provenance.end()) throw InputError("this database does not describe a crystal");
  Material material;
  try {
    const auto json = nlohmann::json::parse(entry->second);
    material.name = json.at("name");
    const std::string lattice = json.at("lattice");
    material.lattice = lattice == "hcp" ? Lattice::Hcp : lattice == "bcc" ? Lattice::Bcc : Lattice::Fcc;
    if (name(material.lattice) != lattice) throw InputError("the database's lattice is unknown: " + lattice);
    material.cOverA = json.value("c_over_a", 0.0);
    for (const auto& family : json.at("slip"))
      material.slip.push_back({family.at("family"), family.at("ratio")});
    material.rateSensitivity = json.at("rate_sensitivity");
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the database's material is damaged ({})", error.what()));
  }
  material.validate();
  return material;
}

constexpr const char* softnessScaleKey = "softness scale";

void requireFourAngles(const SpectralContents<double>& contents) {
  const std::vector<SpectralAxis>& axes = contents.series[0].axes;
  const auto isAngle = [](const SpectralAxis& axis) {
    return axis.isPeriodic() && axis.points <= DatabaseSettings::maxGrid && axis.period > 1 &&
           axis.period < 7;
  };
  if (axes.size() != 4 || !std::all_of(axes.begin(), axes.end(), isAngle) ||
      contents.names != detail::datasetNames()) {
    throw InputError("this database does not hold the nine functions of four angles that describe a crystal");
  }
}

/// Throws InputError unless the contents are those of a return map.
double softnessScaleOf(const SpectralContents<double>& contents, Lattice lattice) {
  const std::vector<SpectralAxis>& axes = contents.series[0].axes;
  const auto limits = detail::ReturnMapChart<double>{lattice == Lattice::Hcp, 0}.limits();
  bool fits = axes.size() == detail::returnMapRank && contents.names == detail::returnMapDatasetNames();
  for (int axis = 0; fits && axis < detail::returnMapRank; ++axis) {
    const AxisKind kind = axis + 1 < detail::returnMapRank ? AxisKind::Bounded : AxisKind::Periodic;
    fits = axes[axis].points <= DatabaseSettings::maxGrid &&
           axes[axis] == SpectralAxis{axes[axis].points, limits[axis], kind};
  }
  if (!fits) throw InputError("this database does not have the functions and the axes of a return map");
  const std::string& text = contents.provenance.at(softnessScaleKey);
  double scale = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, scale).ptr != end || !(scale > 1e-20 && scale < 1e20))
    throw InputError("the database's softness scale is damaged");
  return scale;
}

}  // namespace

std::vector<std::string> detail::datasetNames() {
  return {"stress (s11 - s22) / sqrt 2",
          "stress s33 sqrt(3/2)",
          "stress s23 sqrt 2",
          "stress s13 sqrt 2",
          "stress s12 sqrt 2",
          "plastic spin w32",
          "plastic spin w13",
          "plastic spin w21",
          "total slip rate"};
}

Provenance detail::describeBuild(const Material& material, const DatabaseSettings& settings) {
  nlohmann::json json{{"name", material.name},
                      {"lattice", name(material.lattice)},
                      {"rate_sensitivity", material.rateSensitivity}};
  if (material.lattice == Lattice::Hcp) json["c_over_a"] = material.cOverA;
  for (const SlipFamily& entry : material.slip)
    json["slip"].push_back({{"family", entry.family}, {"ratio", entry.ratio}});
  return {{"material", json.dump()},
          {"axes", "phi1, Phi, phi2, theta"},
          {"model", "rigid-viscoplastic power law"},
          {"requested terms", std::to_string(settings.terms)}};
}

std::vector<std::string> detail::returnMapDatasetNames() {
  std::vector<std::string> names = datasetNames();
  for (int function = 0; function < 5; ++function) names[function] = "sqrt(k^2 + k0^2) " + names[function];
  return names;
}

Provenance detail::describeReturnMap(const Material& material, const DatabaseSettings& settings,
                                     double softnessScale) {
  Provenance provenance = describeBuild(material, settings);
  provenance["axes"] = "k^2 / (k^2 + k0^2), and the drive's chi, beta, gamma and alpha";
  provenance["model"] = "return map of a rigid-viscoplastic power law";
  provenance[softnessScaleKey] = fmt::format("{}", softnessScale);
  return provenance;
}

void DatabaseSettings::validate() const {
  if (grid < minGrid || grid > maxGrid || grid % 2 != 0) {
    throw InputError(fmt::format("a database's grid must be an even number from {} to {}, not {}", minGrid,
                                 maxGrid, grid));
  }
  if (terms < 1) throw InputError(fmt::format("a database needs at least one term, not {}", terms));
}

CrystalDatabase::CrystalDatabase(SpectralContents<double> contents) {
  contents.validate();
  Material material = materialOf(contents.provenance);
  const bool returnMap = contents.provenance.contains(softnessScaleKey);
  if (!returnMap) requireFourAngles(contents);
  const double scale = returnMap ? softnessScaleOf(contents, material.lattice) : 0;
  storage_ = std::make_shared<const Storage>(Storage{std::move(contents), std::move(material), scale});
}

CrystalDatabase CrystalDatabase::load(const std::filesystem::path& path) {
  SpectralContents<double> contents = SpectralContents<double>::load(path);
  try {
    return CrystalDatabase(std::move(contents));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void CrystalDatabase::save(const std::filesystem::path& path) const {
  if (!isReturnMap()) return contents().save(path);
  // A return map is transformed in single precision, so half the bytes lose nothing, and load sooner.
  SpectralContents<float> narrowed{{}, contents().names, contents().provenance};
  for (const FourierSeries<double>& series : contents().series)
    narrowed.series.push_back(cast<float>(series));
  narrowed.save(path);
}

CrystalDatabase CrystalDatabase::truncated(std::int64_t maxTerms) const {
  return maxTerms >= terms() ? *this : CrystalDatabase(contents().truncated(maxTerms));
}

std::int64_t CrystalDatabase::terms() const {
  std::int64_t longest = 0;
  for (const FourierSeries<double>& series : contents().series) longest = std::max(longest, series.terms());
  return longest;
}

std::string CrystalDatabase::fingerprint() const {
  const auto& series = contents().series;
  const SpectralAxis& fullTurn = isReturnMap() ? series[0].axes.back() : series[0].axes[0];
  return fmt::format("{}{} series of {} terms on a grid of {}", isReturnMap() ? "a return map with " : "",
                     series.size(), terms(), fullTurn.points);
}

void CrystalDatabase::requireKind(bool returnMap, std::string_view user) const {
  if (returnMap == isReturnMap()) return;
  throw InputError(
      returnMap
          ? fmt::format("{} needs a return-map database, and this one holds a rigid crystal's response; "
                        "build one with `hpp db build --return-map`",
                        user)
          : fmt::format("{} cannot use a return-map database, which is for grids; build one with `hpp db "
                        "build`, without --return-map",
                        user));
}

void CrystalDatabase::requireMaterial(const Material& wanted) const {
  wanted.requireProportional("a database");
  if (material().flowRule() == wanted.flowRule()) return;
  throw InputError(fmt::format("the database was built for {} ({}), not for {} ({})", material().name,
                               material().flowRule(), wanted.name, wanted.flowRule()));
}

}  // namespace hpp
