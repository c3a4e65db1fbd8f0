// Saves and restores a VoxelIntegrator.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include "taylor/archive.hpp"
#include "voxel/integrator_state.hpp"

namespace hpp {

template <class Archive>
void serialize(Archive& archive, VoxelStep& step, unsigned /*version*/) {
  archive& step.iterations& step.cuts& step.residual& step.temperature& step.peakTemperature& step
      .permeability;
}

namespace {

constexpr std::int32_t formatVersion = 2;

uLong checksumOf(const std::vector<std::int32_t>& values) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof(std::int32_t));
}

detail::Identity identify(const Microstructure& grid, const std::vector<Material>& materials,
                          const VoxelOptions& options) {
  const auto& [mechanics, heat, flow, precision, elastic] = options;
  const bool exact = mechanics.evaluator == Evaluator::Exact;
  const auto code = [](const Boundaries& b) {
    return fmt::format("{}{}{}", "PND"[int(b[0])], "PND"[int(b[1])], "PND"[int(b[2])]);
  };
  detail::Identity identity{
      {"grid", fmt::format("{} cells over {} m, pore {}, checksum {:08x}",
                           fmt::join(grid.cells.values, " x "), fmt::join(grid.size.values, " x "),
                           grid.pore ? std::to_string(*grid.pore) : "none", checksumOf(grid.values))},
      {"texture", detail::describe(grid.texture)},
      {"material", elastic ? detail::describeElastic(materials[0]) : detail::describe(materials[0])},
      {"precision", std::string(name(precision))},
      {"evaluator",
       std::string(name(mechanics.evaluator == Evaluator::Auto ? Evaluator::Table : mechanics.evaluator))},
      {"database", !exact && mechanics.database ? detail::describe(*mechanics.database) : "default"},
      {"heat stage",
       heat ? fmt::format("{} {} {} {} {} {} {} {}", heat->initial, heat->density, heat->specificHeat,
                          heat->conductivity, heat->fraction, code(heat->boundaries),
                          heat->wall.value_or(heat->initial), heat->activationEnergy)
            : "none"},
      {"fluid stage",
       flow ? fmt::format("{} {}", flow->viscosity, fmt::join(flow->pressureGradient.values, " ")) : "none"}};
  if (!elastic) return identity;
  identity.emplace_back("derivative", std::to_string(static_cast<int>(elastic->derivative)));
  identity.emplace_back("choice of lattice strains", detail::describe(elastic->diffraction));
  identity.emplace_back("phase of each grain", fmt::format("checksum {:08x}", checksumOf(grid.phases)));
  for (std::size_t at = 1; at < materials.size(); ++at)
    identity.emplace_back("material", detail::describeElastic(materials[at]));
  return identity;
}

}  // namespace

void VoxelIntegrator::save(std::ostream& stream) const {
  requireIntact();
  const State& s = *state_;
  detail::writeArchive(s.context, stream, formatVersion, identify(s.microstructure, s.materials, s.options),
                       [&](detail::OutputArchive& archive) {
                         archive << loads_ << history_ << s.history << s.mixedPath << s.elasticPath;
                       });
  const auto saveStages = [&](const auto& stage) {
    stage.mechanics.save(stream);
    if (stage.heat) stage.heat->save(stream);
    if (stage.flow) stage.flow->save(stream);
  };
  std::visit(saveStages, s.stages);
}

void VoxelIntegrator::restore(std::istream& stream) {
  State& s = *state_;
  detail::readArchive(stream, formatVersion, identify(s.microstructure, s.materials, s.options),
                      [&](detail::InputArchive& archive, std::int32_t version) {
                        failed_ = true;
                        archive >> loads_ >> history_ >> s.history;
                        if (version > 1) archive >> s.mixedPath >> s.elasticPath;
                      });
  detail::requireConsistent(loads_, history_, isElastic());
  if (s.history.size() != history_.size()) throw InputError("the saved state is damaged");
  const auto restoreStages = [&](auto& stage) {
    stage.mechanics.restore(stream);
    if (stage.heat) stage.heat->restore(stream);
    if (stage.flow) stage.flow->restore(stream);
  };
  std::visit(restoreStages, s.stages);
  failed_ = false;
}

}  // namespace hpp
