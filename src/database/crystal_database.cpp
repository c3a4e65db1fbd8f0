#include "hpp/database/crystal_database.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "database/provenance.hpp"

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
  const std::vector<SpectralAxis>& axes = contents.series[0].axes;
  const auto isAngle = [](const SpectralAxis& axis) {
    return axis.points <= DatabaseSettings::maxGrid && axis.period > 1 && axis.period < 7;
  };
  if (axes.size() != 4 || !std::all_of(axes.begin(), axes.end(), isAngle) ||
      contents.names != detail::datasetNames()) {
    throw InputError("this database does not hold the nine functions of four angles that describe a crystal");
  }
  storage_ = std::make_shared<const Storage>(Storage{std::move(contents), std::move(material)});
}

CrystalDatabase CrystalDatabase::load(const std::filesystem::path& path) {
  SpectralContents<double> contents = SpectralContents<double>::load(path);
  try {
    return CrystalDatabase(std::move(contents));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void CrystalDatabase::save(const std::filesystem::path& path) const { contents().save(path); }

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
  return fmt::format("{} series of {} terms on a grid of {}", series.size(), terms(),
                     series[0].axes[0].points);
}

void CrystalDatabase::requireMaterial(const Material& wanted) const {
  wanted.requireProportional("a database");
  if (material().flowRule() == wanted.flowRule()) return;
  throw InputError(fmt::format("the database was built for {} ({}), not for {} ({})", material().name,
                               material().flowRule(), wanted.name, wanted.flowRule()));
}

}  // namespace hpp
