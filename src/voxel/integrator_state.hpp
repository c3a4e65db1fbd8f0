// What a VoxelIntegrator holds.
#pragma once

#include <variant>

#include "hpp/voxel/integrator.hpp"

namespace hpp {
namespace detail {

template <class T>
struct Stages {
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

  template <class Action>
  auto timed(double& total, const Action& action);

  /// Leaves the accepted state as it was if it fails, and then returns the reason.
  template <class T>
  std::optional<std::string> trySubstep(detail::Stages<T>& stage, const Matrix3<double>& velocityGradient,
                                        const Matrix3<double>& deformationGradient, double time,
                                        StepResult& result, VoxelStep& record);
};

}  // namespace hpp
