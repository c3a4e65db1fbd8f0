// The phases and orientations of DAMASK's material.yaml. Its quaternions follow hpp's convention.
#include <fmt/format.h>

#include <map>

#include "io/formats/damask_constants.hpp"
#include "io/formats/damask_keys.hpp"
#include "io/formats/readers.hpp"

namespace hpp::detail::inline io {
namespace {

FilePhase readPhase(const YamlNode& node, int number) {
  FilePhase phase{number, node.key()};
  const std::optional<YamlNode> lattice = node.find("lattice");
  if (!lattice) return phase;
  const std::string symbol = lattice->text();
  phase.lattice = damaskLattice(symbol);
  phase.symmetry = phase.lattice == Lattice::Hcp ? "hexagonal"
                   : phase.lattice               ? "cubic"
                   : symbol == "tI"              ? "tetragonal"
                                                 : symmetryName(symbol);
  return phase;
}

Quaternion<double> readQuaternion(const YamlNode& node) {
  const std::vector<double> values = node.numbers();
  if (values.size() != 4)
    node.fail(fmt::format("O must be a quaternion of 4 numbers, not {}", values.size()));
  const Quaternion<double> q{values[0], values[1], values[2], values[3]};
  if (std::abs(norm(q) - 1) > unitTolerance) node.fail(fmt::format("O has the length {:g}, not 1", norm(q)));
  return q;
}

/// Where the file has no section of phases, its constituents declare them.
std::int32_t placeOfPhase(const YamlNode& node, std::vector<FilePhase>& phases,
                          std::map<std::string, std::int32_t>& places, bool declared) {
  const std::string name = node.text();
  const auto [place, isNew] = places.try_emplace(name, static_cast<std::int32_t>(phases.size()));
  if (isNew) {
    if (declared)
      node.fail(fmt::format("the phase {} is not among those under the key phase", excerpt(name)));
    phases.push_back({place->second + 1, name});
  }
  return place->second;
}

}  // namespace

Scan readDamaskMaterials(const std::filesystem::path& path) {
  const YamlNode root = YamlNode::load(path);
  refuseOlderKeys(root, {"material"});
  Scan scan{"DAMASK materials, quaternions"};
  if (const auto phases = root.find("phase")) {
    for (const YamlNode& phase : phases->entries())
      scan.phases.push_back(readPhase(phase, static_cast<int>(scan.phases.size()) + 1));
  }
  std::map<std::string, std::int32_t> places;
  for (const FilePhase& phase : scan.phases) places[phase.name] = phase.number - 1;
  const bool declared = !scan.phases.empty();
  std::int32_t materials = 0;
  for (const YamlNode& material : root.at("material").items()) {
    double total = 0;
    for (const YamlNode& constituent : material.at("constituents").items()) {
      refuseOlderKeys(constituent, {"v", "O"});
      const std::optional<YamlNode> fraction = constituent.find("v");
      total += scan.weights.emplace_back(fraction ? fraction->number() : 1);
      if (fraction && scan.weights.back() < 0) fraction->fail("v is negative");
      scan.orientations.push_back(readQuaternion(constituent.at("O")));
      scan.phaseOf.push_back(placeOfPhase(constituent.at("phase"), scan.phases, places, declared));
      scan.grainOf.push_back(materials);
    }
    if (std::abs(total - 1) > unitTolerance)
      material.fail(fmt::format("the fractions v of material {} sum to {:g}, not 1", materials, total));
    ++materials;
  }
  if (scan.rows() > materials)
    scan.notes.push_back(fmt::format("the rows are the constituents of {} materials", materials));
  return scan;
}

}  // namespace hpp::detail::inline io
