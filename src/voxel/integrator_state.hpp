// What a VoxelIntegrator holds.
#pragma once

#include <variant>

#include "hpp/voxel/integrator.hpp"
#include "voxel/elastic_mechanics.hpp"
#include "voxel/own_cells.hpp"
#include "voxel/rigid/splitting.hpp"

namespace hpp {
namespace detail::inline voxel {

template <class T, bool Elastic>
struct Stages {
  using Scalar = T;
  using Mechanics = std::conditional_t<Elastic, ElasticMechanics<T>, RigidMechanics<T>>;
  static constexpr bool elastic = Elastic;

  template <class... Arguments>
  Stages(const ExecutionContext& context, const Microstructure& microstructure, const VoxelOptions& options,
         const Arguments&... arguments)
      : mechanics(context, microstructure, arguments...) {
    if (options.heat) heat.emplace(context, microstructure.cells, *options.heat);
    if (options.flow) flow.emplace(context, microstructure, *options.flow);
  }

  Mechanics mechanics;
  std::optional<VoxelHeat<T>> heat;
  std::optional<PoreFlow<T>> flow;
};

using AnyStages =
    std::variant<Stages<float, false>, Stages<double, false>, Stages<float, true>, Stages<double, true>>;

}  // namespace detail::inline voxel

struct VoxelIntegrator::State {
  ExecutionContext context;
  Microstructure microstructure;
  std::vector<Material> materials;
  VoxelOptions options;
  detail::Share own = detail::ownCells(context, microstructure.cells);
  std::vector<std::int64_t> cellsOfPhase = countPhases();  ///< On all ranks.
  detail::AnyStages stages =
      options.precision == Precision::Single ? makeStages<float>() : makeStages<double>();
  StageSeconds seconds = {};
  std::vector<VoxelStep> history = {};
  detail::LoadDriver driver{options.heating};
  bool reportsPhases = materials.size() > 1 || !stateQuantities(materials[0]).empty();

  // The box at the accepted state, and at the latest flow solve or the start of this step.
  Vector3<double> sides = {};
  Vector3<double> flowSides = {};

  // The time of the substep on trial, and the box at its end.
  double trialTime = 0;
  Vector3<double> trialSides = {};

  [[nodiscard]] std::vector<std::int64_t> countPhases() const;

  template <class T>
  detail::AnyStages makeStages() const {
    if (options.elastic)
      return detail::AnyStages(std::in_place_type<detail::Stages<T, true>>, context, microstructure, options,
                               materials, *options.elastic);
    return detail::AnyStages(std::in_place_type<detail::Stages<T, false>>, context, microstructure, options,
                             materials, options.mechanics);
  }

  /// Visits a run of the slab's cells, but for voids. For rigid crystals F is the identity, and the stress a
  /// deviator.
  void visitCells(const detail::Share& cells, const detail::Readings& wanted,
                  const detail::CellVisitor& visitor) const;

  /// One of the stateQuantities() on the slab. It is 0 in the cells of a phase that lacks it.
  [[nodiscard]] std::vector<float> quantityField(std::string_view name) const;

  template <class Action>
  auto timed(double& total, const Action& action);

  /// At the accepted state.
  template <class Stage>
  void solveFlow(Stage& stage);

  /// Keeps a substep so short that its change of temperature changes no cell's strength much.
  template <class Stage>
  double limitSoftening(Stage& stage, double time);

  /// `equilibrate` takes a Softening, and returns a Failure.
  template <class Stage, class Equilibrate>
  detail::Failure trial(Stage& stage, const Matrix3<double>& deformationGradient, double time,
                        const Equilibrate& equilibrate);

  /// Leaves the accepted state as it was if it fails.
  template <class Stage>
  detail::Failure commit(Stage& stage);

  /// Takes the heat through the substep on trial, from the accepted state.
  template <class Stage, class T>
  detail::Failure conduct(Stage& stage, const T* meanPower, const T* startPower);

  /// The largest product of a rate sensitivity and an activation energy.
  [[nodiscard]] double softeningEnergy() const;

  [[nodiscard]] detail::Identity identity() const;
  void describe(detail::StateValues& values);

  /// Adds its solves to the record.
  template <class T>
  detail::Failure tryRigidSubstep(detail::Stages<T, false>& stage, const detail::RigidSubstep& substep,
                                  VoxelStep& record);
};

}  // namespace hpp
