// Reading, setting and refusing.
#include "lb/plain_fluid.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr Cell cells{5, 4, 3};

void checkUnstable(const std::function<void()>& action, const std::string& cause) {
  try {
    action();
    FAIL_CHECK("the run stayed stable");
  } catch (const UnstableFlow& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(message.find("at step " + std::to_string(error.step()) + ":") != std::string::npos,
                  message);
    CHECK_MESSAGE(message.find(cause) != std::string::npos, message);
  }
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a node reads back what was set, at either parity, and the others are left alone") {
  const Cell node{2, 3, 0};
  const std::int64_t id = 17;
  const Vector3<double> u = speedUnit * Vector3<double>{0.02, -0.01, 0.03};
  Fluid<double> fluid(context(), {cells, units, {2, 2, 1}},
                      {.viscosity = 0.1 * viscosityUnit, .forceDensity = along(1, 1e-4 * forceDensityUnit)});
  for (int parity = 0; parity < 2; ++parity) {
    fluid.step();
    std::vector<double> expected = fluid.read(FluidQuantity::Populations);
    fluid.setDensity(node, 1.2 * rho0);
    fluid.setVelocity(node, u);
    CHECK(relativeError(fluid.density(node), 1.2 * rho0) < 1e-14);
    fluid.setDensity(node, 1.1 * rho0);
    CHECK(norm(fluid.velocity(node) - u) < 1e-14);
    CHECK(relativeError(fluid.read(FluidQuantity::Density)[id], 1.1 * rho0) < 1e-14);
    CHECK(relativeError(fluid.read(FluidQuantity::MassFlux)[3 * id + 2], 1.1 * rho0 * u[2]) < 1e-13);
    CHECK(relativeError(fluid.read(FluidQuantity::GaugePressure)[id], 0.1 * stressUnit / 3) < 1e-13);
    std::ranges::copy(fluid.populations(node).values, &expected[19 * id]);
    CHECK(fluid.read(FluidQuantity::Populations) == expected);
  }
}

TEST_CASE("the pressure tensor is the mean second moment across a collision") {
  std::mt19937 random(6);
  const Vector3<double> force{1e-3, 2e-3, -1e-3};
  PlainFluid plain{{1, 1, 1}, {}, false, randomValues<double>(random, 19, 0.01), {0}, {force}, {}};
  for (int k = 4; k < 10; ++k) plain.factors[k] = k == 4 ? 0.8 / 2.8 : -0.4 / 1.6;
  Fluid<double> fluid(context(), {{1, 1, 1}, units},
                      {.viscosity = 0.1 * viscosityUnit,
                       .bulkViscosity = 0.2 * viscosityUnit,
                       .forceDensity = forceDensityUnit * force});
  fluid.write(FluidQuantity::Populations, plain.populations);
  const PlainFluid::Values after = plain.collided(0);
  const Vector3<double> u = fluid.velocity({});
  const double density = fluid.density({});
  for (int entry = 0; entry < 9; ++entry) {
    const int r = entry / 3;
    const int c = entry % 3;
    double moment = 0;
    for (int i = 0; i < 19; ++i) {
      moment += (PlainFluid::weight(i) + (plain.populations[i] + after[i]) / 2) * PlainFluid::velocity(i)[r] *
                PlainFluid::velocity(i)[c];
    }
    const double balanced = density * (u[r] * u[c] + (r == c ? speedUnit * speedUnit / 3 : 0));
    CHECK(std::abs(fluid.pressureTensor({})[r][c] / stressUnit - moment) < 1e-14);
    CHECK(std::abs((fluid.nonEquilibriumPressure({})[r][c] + balanced) / stressUnit - moment) < 1e-14);
  }
}

TEST_CASE("forces can change during a run, and totals count half of a step's") {
  Fluid<double> fluid(context(), {cells, units}, {.viscosity = 0.1 * viscosityUnit});
  const Vector3<double> drift = along(2, 0.05 * speedUnit);
  fluid.initialise(drift);
  const FluidTotals start = fluid.totals();
  CHECK(start.nodes == 60);
  CHECK(relativeError(start.mass, 60 * massUnit) < 1e-14);
  CHECK(norm(start.momentum - start.mass * drift) < 1e-12);
  CHECK(start.thermalEnergy < 1e-14);

  fluid.setNodeForces(std::vector<Cell>{{1, 1, 1}, {4, 0, 2}, {1, 1, 1}},
                      std::vector<Vector3<double>>{{9, 9, 9}, {0.25, 0, 0}, {0.5, 0, 0}});
  CHECK(relativeError(fluid.read(FluidQuantity::NodeForce)[3 * 26], 0.5) < 1e-15);
  fluid.step(3);
  fluid.clearNodeForces();
  fluid.setParameters({.viscosity = 0.2 * viscosityUnit, .forceDensity = {0, 0.01, 0}});
  fluid.step(4);
  CHECK(fluid.stepCount() == 7);
  CHECK(norm(fluid.totals().momentum - start.momentum -
             a * a * a * tau * Vector3<double>{3 * 0.75, 4.5 * 60 * 0.01, 0}) < 1e-12);
  fluid.initialise();
  CHECK(fluid.stepCount() == 0);
  CHECK(norm(fluid.totals().momentum) < 1e-15);
}

TEST_CASE("walls can be listed, read and removed without changing the last step's force") {
  Fluid<double> fluid(context(), {cells, {}, {1, 2, 1}}, {});
  const Vector3<double> sliding{0.01, 0, 0};
  const int still = fluid.addBoundary();
  const int moving = fluid.addBoundary(sliding);
  const std::vector<Cell> nodes{{0, 0, 0}, {3, 2, 1}, {0, 0, 0}};
  fluid.setFlags(nodes, std::vector{moving, moving, still});
  CHECK(fluid.flag(nodes[0]) == still);
  CHECK(fluid.flag({1, 0, 0}) == 0);
  CHECK(fluid.totals().nodes == 58);
  CHECK(fluid.velocity(nodes[1]) == sliding);
  fluid.step();
  // Its 18 links each take 6 w (c . u) c from a fluid at rest.
  const Vector3<double> drag = -2 * sliding;
  fluid.clearFlags();
  fluid.setBoundaryVelocity(moving, {});
  CHECK(norm(fluid.boundaryForce(moving) - drag) < 1e-16);
  CHECK(norm(fluid.velocity(nodes[1]) - sliding) < 1e-16);
  CHECK(fluid.flags() == std::vector<std::int32_t>(60));
  fluid.step();
  CHECK(fluid.boundaryForce(moving) == Vector3<double>{});
}

TEST_CASE("whole fields may be on the device, and larger than one piece") {
  const Cell large{67, 64, 65};
  Fluid<float> fluid(context(), {large, {}, {1, 1, 2}}, {});
  std::mt19937 random(7);
  const std::vector<std::int32_t> flags =
      tabulate(large, [&](const Cell&) -> std::int32_t { return random() % 9 == 0; });
  const Buffer<std::int32_t> flagsOnDevice(context(), flags);
  fluid.addBoundary();
  fluid.setFlags(std::span(flagsOnDevice.data(), flags.size()));
  CHECK(fluid.flags() == flags);
  fluid.step();
  std::vector<float> velocity = randomValues<float>(random, 3 * fluid.nodeCount(), 0.05);
  Buffer<float> onDevice(context(), velocity);
  fluid.write(FluidQuantity::Velocity, std::span(onDevice.data(), velocity.size()));
  onDevice.zero(context());
  fluid.read(FluidQuantity::Velocity, std::span(onDevice.data(), velocity.size()));
  for (std::size_t i = 0; i < velocity.size(); ++i) velocity[i] *= static_cast<float>(1 - flags[i / 3]);
  CHECK(largestDifference(onDevice.toHost(context()), velocity) < 1e-7);
}

TEST_CASE("steps allocate nothing, and a fluid frees all that it took") {
  const auto use = [] { return memoryUse(context().device); };
  const std::int64_t before = use().current;
  {
    BusyScene<float> scene(context(), {2, 1, 1});
    scene.run(1);
    const std::int64_t allocations = use().allocations;
    scene.run(3);
    CHECK(use().allocations == allocations);
  }
  CHECK(use().current == before);
}

TEST_CASE("bad input is refused and changes nothing") {
  BusyScene<double> scene(context());
  scene.run(3);
  Fluid<double>& fluid = scene.fluid;
  const std::vector<double> before = scene.state();
  const auto refuses = [&](const FluidParameters& parameters, const char* cause) {
    checkRefused([&] { fluid.setParameters(parameters); }, cause);
    checkRefused([&] { Fluid<float>(context(), {cells}, parameters); }, cause);
  };
  for (const double viscosity : {0.0, -1.0, double{NAN}, double{INFINITY}})
    refuses({.viscosity = viscosity}, "viscosity must be positive");
  refuses({.viscosity = 1e-30}, "shear modes");
  refuses({.bulkViscosity = 0}, "bulk viscosity");
  refuses({.magicNumber = 0}, "magic number");
  refuses({.oddGhostFactor = 1}, "between -1 and 1");
  refuses({.evenGhostFactor = -1.5}, "between -1 and 1");
  refuses({.forceDensity = {0, NAN, 0}}, "force density");
  refuses({.thermalEnergy = -1e-9}, "kT");

  CHECK(cellsInBox({7, 2.1, 0.7}, 0.7) == Cell{10, 3, 1});
  checkRefused([] { cellsInBox({7, 2.2, 0.7}, 0.7); }, "along y");
  checkRefused([] { Fluid<float>(context(), {{4, 0, 4}}, {}); }, "4 x 0 x 4");
  checkRefused([] { Fluid<float>(context(), {{30000, 30000, 30000}}, {}); }, "not enough");
  checkRefused([] { Fluid<float>(context(), {cells, {1, 0, 1}}, {}); }, "time step");
  CHECK_THROWS_AS(Fluid<float>(context(), {cells, {}, {6, 1, 1}}, {}), InputError);

  const std::vector<std::int32_t> flags = fluid.flags();
  const Cell open = boxOf(fluid.domain().cells).cellAt(std::ranges::find(flags, 0) - flags.begin());
  checkRefused([&] { static_cast<void>(fluid.density({19, 0, 0})); }, "outside");
  checkRefused([&] { fluid.setFlags(std::vector<Cell>{open, {0, -1, 0}}, std::vector{1, 1}); }, "outside");
  checkRefused(
      [&] {
        fluid.setFlags(std::vector<Cell>{open, {9, 1, 2}}, std::vector{1, 3});
      },
      "flag of node (9, 1, 2)");
  checkRefused([&] { fluid.setFlags(std::vector{open}, std::vector{-1}); }, "out of range");
  checkRefused([&] { fluid.setFlags(std::vector{open}, std::vector{1, 1}); }, "1 nodes were given with 2");
  checkRefused([&] { fluid.setFlags(std::vector{1, 1}); }, "has 2 values");
  checkRefused([&] { static_cast<void>(fluid.boundaryForce(0)); }, "no boundary 0");
  checkRefused([&] { fluid.setBoundaryVelocity(3, {}); }, "no boundary 3");
  checkRefused([&] { fluid.addBoundary({speedUnit, 0, 0}); }, "speed of sound");
  checkRefused([&] { fluid.setDensity(open, 0); }, "positive");
  checkRefused([&] { fluid.setVelocity(open, {NAN, 0, 0}); }, "speed of sound");
  checkRefused([&] { fluid.setPopulations(open, {INFINITY}); }, "populations");
  checkRefused([&] { fluid.write(FluidQuantity::GaugePressure, fluid.read(FluidQuantity::Density)); },
               "can be written");
  checkRefused([&] { fluid.step(-1); }, "-1 steps");
  checkRefused([&] { fluid.couple(scene.particles, 0); }, "time step");
  checkRefused(
      [&] {
        scene.particles.upload(std::vector{Particle{}, Particle{{0, NAN, 0}}});
      },
      "particle 1: its position");
  checkRefused([&] { scene.particles.upload(std::vector{Particle{.mass = 0}}); }, "mass");
  checkRefused([&] { scene.particles.upload(std::vector{Particle{.friction = -1}}); }, "friction");
  CHECK(scene.state() == before);
}

TEST_CASE_TEMPLATE("an unstable run stops with its step and cause, and gives no result", T, float, double) {
  // The speed is n / 100 after n steps, and that of sound is 0.577.
  Fluid<T> fluid(context(), {cells}, {.forceDensity = {0.01, 0, 0}});
  checkUnstable([&] { fluid.step(1000); }, "at step 58: a node's speed");
  checkUnstable([&] { static_cast<void>(fluid.read(FluidQuantity::Velocity)); }, "external force");
  checkUnstable([&] { static_cast<void>(fluid.totals()); }, "external force");
  const ScratchFolder folder;
  checkUnstable([&] { fluid.save(folder / "state"); }, "external force");
  CHECK(std::filesystem::is_empty(folder.path()));

  fluid.setParameters({.thermalEnergy = 1e300});
  fluid.initialise();
  fluid.step();
  checkUnstable([&] { static_cast<void>(fluid.density({})); }, "kT is");

  fluid.setParameters({});
  fluid.initialise();
  Particles particles(context(), std::vector{Particle{.velocity = {1e-3, 0, 0}, .mass = 0.01}});
  checkUnstable(
      [&] {
        for (int step = 0; step < 300; ++step) {
          fluid.couple(particles, 1);
          particles.move(1);
          fluid.step();
        }
      },
      "friction");

  Fluid<T> cavity(context(), {{16, 16, 1}}, {.viscosity = 1e-5});
  cavity.addBoundary();
  cavity.addBoundary({0.15, 0, 0});
  cavity.setFlags(tabulate({16, 16, 1}, [](const Cell& node) -> std::int32_t {
    return node[0] == 0 ? 1 : (node[1] == 0 ? 2 : 0);
  }));
  checkUnstable([&] { cavity.step(20000); }, "viscosity is only 1e-05");
}

TEST_SUITE_END();
