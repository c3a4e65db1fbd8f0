// Reads a VoxelIntegrator out: its fields, its texture and its saved state.
#include <fmt/format.h>
#include <zlib.h>

#include "taylor/archive.hpp"
#include "taylor/kinematics.hpp"
#include "voxel/array_loops.hpp"
#include "voxel/integrator_state.hpp"

namespace hpp {

template <class Archive>
void serialize(Archive& archive, VoxelStep& step, unsigned /*version*/) {
  archive& step.iterations& step.cuts& step.residual& step.temperature& step.peakTemperature& step
      .permeability;
}

namespace {

constexpr std::int32_t formatVersion = 2;

detail::Identity identify(const Microstructure& grid, const Material& material, const VoxelOptions& options) {
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(grid.values.data()),
                                grid.values.size() * sizeof(std::int32_t));
  const auto& [mechanics, heat, flow, precision] = options;
  const bool exact = mechanics.evaluator == Evaluator::Exact;
  const auto code = [](const Boundaries& b) {
    return fmt::format("{}{}{}", "PND"[int(b[0])], "PND"[int(b[1])], "PND"[int(b[2])]);
  };
  return {
      {"grid", fmt::format("{} cells over {} m, pore {}, checksum {:08x}",
                           fmt::join(grid.cells.values, " x "), fmt::join(grid.size.values, " x "),
                           grid.pore ? std::to_string(*grid.pore) : "none", checksum)},
      {"texture", detail::describe(grid.texture)},
      {"material", detail::describe(material)},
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
}

void requirePhase(std::size_t phase) {
  if (phase != 0) throw InputError("a voxel grid has one phase");
}

}  // namespace

void VoxelIntegrator::visitFields(const std::function<void(const VoxelField&)>& visitor) const {
  const std::int64_t count = microstructure().cellCount();
  // Hands over what `convert` makes of each cell's N components.
  const auto give = [&]<int N>(const char* name, const char* units, const auto& array,
                               Vector<int, N> /*width*/, const auto& convert) {
    VoxelField field{name, units, 0, {}};
    for (std::int64_t cell = 0; cell < count; ++cell) {
      const auto converted = convert(cast<double>(detail::readCell<N>(array.data(), count, cell)));
      for (const double value : converted.values) field.values.push_back(static_cast<float>(value));
    }
    field.components = static_cast<int>(std::ssize(field.values) / count);
    visitor(field);
  };
  using Scalar = Vector<double, 1>;
  const auto same = [](const auto& value) { return value; };
  const double meanRate =
      loads_.empty() ? 0
                     : norm(toDeviator(loads_.back().load.isPlain() ? loads_.back().load.velocityGradient
                                                                    : lastState().velocityGradient));
  const auto visitStages = [&](const auto& stage) {
    const auto stress = stage.mechanics.read(VoxelQuantity::Stress);
    give("stress", "MPa", stress, Vector<int, 5>{}, [](const Deviator<double>& value) {
      const Matrix3<double> s = toMatrix(value);
      return Vector<double, 6>{s[0][0], s[1][1], s[2][2], s[0][1], s[1][2], s[0][2]};  // ParaView's order.
    });
    give("von_mises_stress", "MPa", stress, Vector<int, 5>{},
         [](const Deviator<double>& value) { return Scalar{vonMises(value)}; });
    give("von_mises_strain_rate", "1/s", stage.mechanics.read(VoxelQuantity::StrainRate), Vector<int, 5>{},
         [&](const Deviator<double>& value) { return Scalar{std::sqrt(2.0 / 3) * meanRate * norm(value)}; });
    give("euler", "degree", stage.mechanics.read(VoxelQuantity::Orientation), Vector<int, 4>{},
         [](const Quaternion<double>& value) { return (1 / degree) * toEuler(value); });
    give("slip", "1", stage.mechanics.read(VoxelQuantity::Slip), Vector<int, 1>{}, same);
    if (stage.heat) give("temperature_rise", "K", stage.heat->rise(), Vector<int, 1>{}, same);
    if (stage.flow) give("fluid_velocity", "m/s", stage.flow->velocity(), Vector<int, 3>{}, same);
  };
  std::visit(visitStages, state_->stages);
}

std::vector<Quaternion<double>> VoxelIntegrator::orientations(std::size_t phase, std::int64_t first,
                                                              std::int64_t count) const {
  requirePhase(phase);
  const std::int64_t cells = microstructure().cellCount();
  detail::requireRange(first, count, cells);
  std::vector<Quaternion<double>> result(count);
  const auto read = [&](const auto& stage) {
    const auto all = stage.mechanics.read(VoxelQuantity::Orientation);
    for (std::int64_t at = 0; at < count; ++at)
      result[at] = cast<double>(detail::readCell<4>(all.data(), cells, first + at));
  };
  std::visit(read, state_->stages);
  return result;
}

std::vector<double> VoxelIntegrator::weights(std::size_t phase, std::int64_t first,
                                             std::int64_t count) const {
  requirePhase(phase);
  const Microstructure& grid = microstructure();
  detail::requireRange(first, count, grid.cellCount());
  const auto solid =
      static_cast<double>(grid.cellCount() - std::count(grid.values.begin(), grid.values.end(), grid.pore));
  std::vector<double> result(count);
  for (std::int64_t at = 0; at < count; ++at)
    result[at] = grid.values[first + at] != grid.pore ? 1 / solid : 0;
  return result;
}

std::vector<PoleFigure> VoxelIntegrator::poleFigures(std::size_t phase) const {
  requirePhase(phase);
  return std::visit([](const auto& stage) { return stage.mechanics.poleFigures(); }, state_->stages);
}

void VoxelIntegrator::save(std::ostream& stream) const {
  const State& s = *state_;
  detail::writeArchive(
      stream, formatVersion, identify(s.microstructure, s.material, s.options),
      [&](detail::OutputArchive& archive) { archive << loads_ << history_ << s.history << s.mixedPath; });
  const auto saveStages = [&](const auto& stage) {
    stage.mechanics.save(stream);
    if (stage.heat) stage.heat->save(stream);
    if (stage.flow) stage.flow->save(stream);
  };
  std::visit(saveStages, s.stages);
}

void VoxelIntegrator::restore(std::istream& stream) {
  State& s = *state_;
  detail::readArchive(stream, formatVersion, identify(s.microstructure, s.material, s.options),
                      [&](detail::InputArchive& archive, std::int32_t version) {
                        archive >> loads_ >> history_ >> s.history;
                        if (version > 1) archive >> s.mixedPath;
                      });
  detail::requireConsistent(loads_, history_, isElastic());
  if (s.history.size() != history_.size()) throw InputError("the saved state is damaged");
  const auto restoreStages = [&](auto& stage) {
    stage.mechanics.restore(stream);
    if (stage.heat) stage.heat->restore(stream);
    if (stage.flow) stage.flow->restore(stream);
  };
  std::visit(restoreStages, s.stages);
}

}  // namespace hpp
