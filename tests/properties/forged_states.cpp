// A saved state whose checksums are right, but whose content is impossible, is refused as bad input.
#include <sstream>

#include "fuzz/checksums.hpp"
#include "hpp/lb/fluid.hpp"
#include "properties/draws.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// Puts wild numbers at places all over the state. Any exception but InputError fails the test.
void forge(const std::string& state, const std::function<void(const std::string&)>& load) {
  int refusals = 0;
  for (std::size_t at = 0; at + 8 <= state.size(); ++at) {
    for (const std::int64_t wild : {std::int64_t{-2}, std::int64_t{1} << 50, std::int64_t{0}}) {
      std::string forged = state;
      std::memcpy(&forged[at], &wild, sizeof wild);
      try {
        load(forged);
      } catch (const InputError&) {
        ++refusals;
      }
    }
  }
  CHECK(refusals > 0);
  load(state);
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("a forged state of a coupled run is refused, or makes sense") {
  const Sample sample(Model::Grid, 0);
  const Microstructure grid{
      {2, 2, 2}, {1e-3, 1e-3, 1e-3}, {0, 0, 1, 2, 1, 1, 2, 2}, Texture::random(3, 1), 0};
  VoxelIntegrator integrator(
      context(), grid, sample.material,
      {.mechanics = {.evaluator = Evaluator::Exact}, .flow = FlowSettings{1e-3, {100, 0, 0}}});
  for (const Load& load : sample.loads) integrator.run({load.velocityGradient, load.time});
  integrator.beginLoad(sample.loads[0]);
  std::ostringstream saved;
  integrator.save(saved);
  forge(saved.str(), [&](const std::string& state) {
    std::istringstream stream(fuzz::sealedStates(state));
    integrator.restore(stream);
    for (const LoadRecord& record : integrator.loads()) REQUIRE(record.stepsTaken >= 0);
  });
}

TEST_CASE("a forged state of a fluid is refused, or makes sense") {
  Fluid<float> fluid(context(), {{2, 2, 2}}, {.viscosity = 0.1});
  fluid.addBoundary({0.01, 0, 0});
  fluid.setFlags(std::vector<std::int32_t>{1, 1, 0, 0, 0, 0, 0, 0});
  Particles particles(context());
  particles.upload(std::vector<Particle>{{{1, 1, 1}, {0.01, 0, 0}, 20, 0.3}});
  std::ostringstream saved;
  fluid.save(saved, &particles);
  forge(saved.str(), [&](const std::string& state) {
    std::istringstream stream(fuzz::fluidCheckpoint(state));
    fluid.load(stream, &particles);
    REQUIRE(fluid.stepCount() >= 0);
    for (const std::int32_t flag : fluid.flags()) REQUIRE(flag <= fluid.boundaryCount());
    for (const Particle& particle : particles.download()) REQUIRE(particle.mass > 0);
    for (const Vector3<double>& force : particles.forces()) REQUIRE(std::isfinite(force[0]));
  });
}

TEST_SUITE_END();
