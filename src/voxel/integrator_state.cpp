// Saves and restores a VoxelIntegrator.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include "loading/history.hpp"
#include "voxel/integrator_state.hpp"

namespace hpp {

namespace {

uLong checksumOf(const std::vector<std::int32_t>& values) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof(std::int32_t));
}

}  // namespace

detail::Identity VoxelIntegrator::State::identity() const {
  const Microstructure& grid = microstructure;
  // The heat stage's fact already holds an activation energy that came from there.
  const auto fingerprintOf = [&](Material material) {
    if (options.heat && options.heat->activationEnergy > 0) material.activationEnergy = 0;
    return material.fingerprint(options.elastic.has_value());
  };
  const auto& [mechanics, heat, flow, precision, elastic, heating] = options;
  const auto code = [](const Boundaries& b) {
    return fmt::format("{}{}{}", "PND"[int(b[0])], "PND"[int(b[1])], "PND"[int(b[2])]);
  };
  detail::Identity identity{
      {"grid", fmt::format("{} cells over {} m, pore {}, checksum {:08x}",
                           fmt::join(grid.cells.values, " x "), fmt::join(grid.size.values, " x "),
                           grid.pore ? std::to_string(*grid.pore) : "none", checksumOf(grid.values))},
      {"texture", grid.texture.fingerprint()},
      {"material", fingerprintOf(materials[0])},
      {"precision", std::string(name(precision))},
      {"heat stage",
       heat ? fmt::format("{} {} {} {} {} {} {} {}", heat->initial, heat->density, heat->specificHeat,
                          heat->conductivity, heat->fraction, code(heat->boundaries),
                          heat->wall.value_or(heat->initial), heat->activationEnergy)
            : "none"},
      {"fluid stage",
       flow ? fmt::format("{} {}", flow->viscosity, fmt::join(flow->pressureGradient.values, " ")) : "none"}};
  driver.identify(identity);
  if (!elastic && materials.size() == 1) return identity;
  if (elastic) {
    identity.emplace_back("derivative", std::to_string(static_cast<int>(elastic->derivative)));
    identity.emplace_back("choice of lattice strains", elastic->diffraction.fingerprint());
  }
  identity.emplace_back("phase of each grain", fmt::format("checksum {:08x}", checksumOf(grid.phases)));
  for (std::size_t at = 1; at < materials.size(); ++at)
    identity.emplace_back("material", fingerprintOf(materials[at]));
  return identity;
}

void VoxelIntegrator::State::describe(detail::StateValues& values) {
  values.rows("grid", history, "grid residual");
  values.column("grid iterations", history, &VoxelStep::iterations);
  values.column("grid cuts", history, &VoxelStep::cuts);
  values.column("grid residual", history, &VoxelStep::residual);
  values.column("grid temperature", history, &VoxelStep::temperature);
  values.column("grid peak temperature", history, &VoxelStep::peakTemperature);
  values.column("grid permeability", history, &VoxelStep::permeability);
  driver.describe(values);
}

void VoxelIntegrator::save(std::ostream& stream) const {
  requireIntact();
  State& s = *state_;
  detail::StateValues values;
  detail::saveHistory(values, loads_, history_);
  s.describe(values);
  detail::writeState(s.context, stream, s.identity(), values);
  const auto saveStages = [&](const auto& stage) {
    stage.mechanics.save(stream);
    if (stage.heat) stage.heat->save(stream);
    if (stage.flow) stage.flow->save(stream);
  };
  std::visit(saveStages, s.stages);
}

void VoxelIntegrator::restore(std::istream& stream) {
  State& s = *state_;
  detail::StateReader reader(stream);
  reader.require(s.identity());
  failed_ = true;
  detail::restoreHistory(reader.values, loads_, history_, isElastic());
  s.describe(reader.values);
  if (s.history.size() != history_.size()) detail::refuseDamagedState();
  reader.readFields(s.context);
  const auto restoreStages = [&]<class Stage>(Stage& stage) {
    bool hasRates = true;
    if constexpr (Stage::elastic) {
      stage.mechanics.restore(stream);
    } else {
      hasRates = stage.mechanics.restore(stream);
    }
    if (stage.heat) stage.heat->restore(stream);
    if (stage.flow) stage.flow->restore(stream);
    if constexpr (!Stage::elastic) {
      if (hasRates || history_.empty()) return;
      const auto begun = std::ranges::find_if(loads_.rbegin(), loads_.rend(), &LoadRecord::stepsTaken);
      StepResult& last = history_.back();
      if (begun != loads_.rend() && begun->load.isPlain())
        last.velocityGradient = begun->load.velocityGradient;
      Softening<typename Stage::Scalar> softening;
      if (stage.heat) softening = {stage.heat->trialRise(), s.options.heat->initial};
      stage.mechanics.solveAt(last.velocityGradient, last.deformationGradient, 0, softening);
      stage.mechanics.accept();
    }
  };
  std::visit(restoreStages, s.stages);
  failed_ = false;
}

}  // namespace hpp
