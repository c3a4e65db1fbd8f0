// The readers of checkpoints. Each input gets the right checksums, so that it reaches what lies behind them.
#include <memory>
#include <sstream>

#include "fuzz/checksums.hpp"
#include "fuzz/targets.hpp"
#include "hpp/io/presets.hpp"
#include "hpp/lb/fluid.hpp"
#include "hpp/run/checkpoint.hpp"
#include "hpp/self_consistent/integrator.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "hpp/voxel/integrator.hpp"

namespace hpp::fuzz {
namespace {

std::string saved(const auto& solver, auto... more) {
  std::ostringstream stream;
  solver.save(stream, more...);
  return stream.str();
}

Material hotCopper() {
  Material material = materialPreset("copper");
  material.rateSensitivity = 0.3;
  return material;
}

std::unique_ptr<Integrator> onGrid(const VoxelOptions& options) {
  const Microstructure grid{
      {2, 2, 2}, {1e-3, 1e-3, 1e-3}, {0, 0, 1, 2, 1, 1, 2, 2}, Texture::random(3, 1), 0};
  return std::make_unique<VoxelIntegrator>(ExecutionContext(), grid, hotCopper(), options);
}

template <class Taylor>
std::unique_ptr<Integrator> aggregate() {
  return std::make_unique<Taylor>(ExecutionContext(),
                                  std::vector<Phase>{{hotCopper(), Texture::random(3, 1)}});
}

std::unique_ptr<Integrator> twinningAggregate() {
  return std::make_unique<TaylorIntegrator>(
      ExecutionContext(), std::vector<Phase>{{materialPreset("zirconium"), Texture::random(3, 1)}},
      TaylorOptions{.heating = SelfHeating{300, {2e6}}});
}

std::unique_ptr<Integrator> embeddedAggregate() {
  return std::make_unique<SelfConsistentIntegrator>(
      ExecutionContext(), std::vector<Constituent>{{materialPreset("az31"), Texture::random(3, 1), 0.5},
                                                   {hotCopper(), Texture::random(2, 2), 0.5}});
}

Target runTarget(const std::function<std::unique_ptr<Integrator>()>& make) {
  const auto read = [make](const std::string& archive) {
    static const std::unique_ptr<Integrator> integrator = make();
    readCheckpoint(writeScratch("checkpoint.bin", runCheckpoint(archive)), *integrator);
    expect(integrator->orientations(0, 0, 3).size() == 3 && !saved(*integrator).empty(), "a whole state");
  };
  const auto seeds = [make] {
    const std::unique_ptr<Integrator> integrator = make();
    std::vector<std::string> states{saved(*integrator)};
    for (const LoadType type : {LoadType::Shear, LoadType::Tension}) {
      integrator->run(namedLoad({type, 1e-3, 0.1}));
      states.push_back(saved(*integrator));
    }
    return states;
  };
  return {read, seeds};
}

struct Scene {
  Fluid<float> fluid{{}, {{3, 2, 2}}, {.viscosity = 0.1}};
  Particles particles{ExecutionContext()};
};

void readFluid(const std::string& bytes) {
  Scene scene;
  std::istringstream stream(fluidCheckpoint(bytes));
  try {
    scene.fluid.load(stream, &scene.particles);
    scene.fluid.step(2);
    for (const std::int32_t flag : scene.fluid.flags())
      expect(flag >= 0 && flag <= scene.fluid.boundaryCount(), "a known boundary");
    saved(scene.fluid, &scene.particles);
  } catch (const UnstableFlow&) {  // The right answer to wild populations.
  }
}

std::vector<std::string> fluidSeeds() {
  Scene scene;
  std::vector<std::string> states{saved(scene.fluid, &scene.particles)};
  scene.fluid.addBoundary({0.01, 0, 0});
  scene.fluid.setFlags(std::vector<std::int32_t>{1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  scene.fluid.write(FluidQuantity::NodeForce, std::vector<float>(36, 1e-5F));
  scene.particles.upload(std::vector<Particle>{{{1, 1, 1}, {0.01, 0, 0}, 20, 0.3}});
  for (int step = 0; step < 2; ++step) {
    scene.fluid.step();
    scene.fluid.couple(scene.particles, 1);
    states.push_back(saved(scene.fluid, &scene.particles));
  }
  return states;
}

}  // namespace

Targets stateTargets() {
  return {{"checkpoint_taylor", runTarget(aggregate<TaylorIntegrator>)},
          {"checkpoint_elastic", runTarget(aggregate<ElasticTaylorIntegrator>)},
          {"checkpoint_twins", runTarget(twinningAggregate)},
          {"checkpoint_self_consistent", runTarget(embeddedAggregate)},
          {"checkpoint_grid", runTarget([] {
             return onGrid({.mechanics = {.evaluator = Evaluator::Exact},
                            .heat = HeatSettings{700, 8000, 400, 300},
                            .flow = FlowSettings{1e-3, {100, 0, 0}}});
           })},
          {"checkpoint_elastic_grid", runTarget([] { return onGrid({.elastic = ElasticGridOptions()}); })},
          {"checkpoint_fluid", {readFluid, fluidSeeds}}};
}

}  // namespace hpp::fuzz
