// One material, texture and path through every scheme that averages crystals.
#pragma once

#include "hpp/points/material_points.hpp"
#include "hpp/self_consistent/integrator.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "hpp/voxel/integrator.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {

enum class Scheme { RigidTaylor, ElasticTaylor, RigidGrid, ElasticGrid, SelfConsistent };

inline constexpr Scheme allSchemes[] = {Scheme::RigidTaylor, Scheme::ElasticTaylor, Scheme::RigidGrid,
                                        Scheme::ElasticGrid, Scheme::SelfConsistent};

inline bool isRigid(Scheme scheme) {
  return scheme != Scheme::ElasticTaylor && scheme != Scheme::ElasticGrid;
}

/// The GPU, or else each instruction set that this processor and build have.
inline std::vector<ExecutionContext> backEnds() {
  if (context().onGpu()) return {context()};
  std::vector<ExecutionContext> all;
  for (const InstructionSet set :
       {InstructionSet::Scalar, InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512}) {
    if (supported(set)) all.emplace_back(context()).instructionSet = set;
  }
  return all;
}

/// On a grid every cell has the texture's first orientation, so that it stands for one crystal.
/// The precision is that of elastic crystals and of grids.
inline std::unique_ptr<Integrator> make(Scheme scheme, const ExecutionContext& where,
                                        const Material& material, const Texture& texture,
                                        Precision precision = Precision::Single) {
  const std::vector<Phase> phases{{material, texture}};
  if (scheme == Scheme::RigidTaylor) return std::make_unique<TaylorIntegrator>(where, phases);
  if (scheme == Scheme::ElasticTaylor)
    return std::make_unique<ElasticTaylorIntegrator>(where, phases, ElasticTaylorOptions{precision});
  if (scheme == Scheme::SelfConsistent)
    return std::make_unique<SelfConsistentIntegrator>(where, std::vector<Constituent>{{material, texture}},
                                                      SelfConsistentOptions{.tolerance = 1e-7});
  const Microstructure grid{{3, 2, 4}, {1, 1, 1}, std::vector<std::int32_t>(24), texture};
  if (scheme == Scheme::RigidGrid)
    return std::make_unique<VoxelIntegrator>(
        where, grid, material, VoxelOptions{.mechanics = {.tolerance = 1e-4}, .precision = precision});
  return std::make_unique<VoxelIntegrator>(
      where, grid, material, VoxelOptions{.precision = precision, .elastic = ElasticGridOptions()});
}

/// The deviatoric stress of a material point at the end of a plain load.
inline Deviator<double> pointStress(const ExecutionContext& where, const PointMaterial& material,
                                    const Load& load) {
  MaterialPoints points(where, material, 1);
  const Buffer<double> gradient(where, detail::flattened(load.velocityGradient).values);
  const Buffer<double> temperature(where,
                                   std::span(load.temperature.values, load.temperature[0] > 0 ? 1 : 0));
  Buffer<double> stress(where.device, 6);
  Buffer<PointStatus> status(where.device, 1);
  const int steps = static_cast<int>(detail::frobeniusNorm(load.velocityGradient) * load.time / 0.004) + 1;
  for (int step = 0; step < steps; ++step) {
    points.update({.gradients = {gradient.data(), 9},
                   .time = load.time / steps,
                   .stress = {stress.data(), 6},
                   .status = {status.data(), 1},
                   .temperatures = {temperature.data(), static_cast<std::size_t>(temperature.size())}});
    points.commit();
  }
  const std::vector<double> s = stress.toHost(where);
  return toDeviator(Matrix3<double>{{{s[0], s[5], s[4]}, {s[5], s[1], s[3]}, {s[4], s[3], s[2]}}});
}

}  // namespace hpp::test
