// What a VoxelIntegrator holds.
#pragma once

#include <variant>

#include "hpp/voxel/integrator.hpp"
#include "taylor/mixed_path.hpp"

namespace hpp {
namespace detail {

template <class T>
struct Stages {
  using Scalar = T;

  Stages(const ExecutionContext& context, const Microstructure& microstructure, const Material& material,
         const VoxelOptions& options)
      : mechanics(context, microstructure, material, options.mechanics) {
    if (options.heat) heat.emplace(context, microstructure.cells, *options.heat);
    if (options.flow) flow.emplace(context, microstructure, *options.flow);
  }

  VoxelMechanics<T> mechanics;
  std::optional<VoxelHeat<T>> heat;
  std::optional<PoreFlow<T>> flow;
};

using AnyStages = std::variant<Stages<float>, Stages<double>>;

}  // namespace detail

struct VoxelIntegrator::State {
  ExecutionContext context;
  Microstructure microstructure;
  Material material;
  VoxelOptions options;
  detail::AnyStages stages =
      options.precision == Precision::Single
          ? detail::AnyStages(std::in_place_index<0>, context, microstructure, material, options)
          : detail::AnyStages(std::in_place_index<1>, context, microstructure, material, options);
  StageSeconds seconds = {};
  std::vector<VoxelStep> history = {};
  detail::MixedPath mixedPath = {};

  template <class Action>
  auto timed(double& total, const Action& action);

  /// Leaves the accepted state as it was if it fails, and then returns the reason.
  /// `equilibrate` takes a Softening, and returns the reason if it fails.
  template <class Stage, class Equilibrate>
  std::optional<std::string> trySubstep(Stage& stage, const Matrix3<double>& deformationGradient, double time,
                                        const Equilibrate& equilibrate);

  /// One solve of rigid crystals, which it adds to the record. Returns the reason if it fails.
  template <class T>
  std::optional<std::string> solveRigid(VoxelMechanics<T>& mechanics, const Matrix3<double>& velocityGradient,
                                        const Matrix3<double>& deformationGradient, double time,
                                        const Softening<T>& softening, Deviator<double>& stress,
                                        VoxelStep& record);

  template <class T>
  std::optional<std::string> tryMixedSubstep(detail::Stages<T>& stage, const detail::MixedSubstep& substep,
                                             VoxelStep& record);
};

}  // namespace hpp
