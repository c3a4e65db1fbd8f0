// A fluid that stores only its fluid nodes, against one that stores all.
#include <sstream>

#include "core/ranks.hpp"
#include "lb/helpers.hpp"
#include "lb/stokes_flow.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// Overlapping balls of boundaries 1 and 2 that leave about this share open. A radius of 0 gives single
/// nodes.
std::vector<std::int32_t> randomBalls(std::mt19937& random, const Cell& cells, std::int64_t radius,
                                      double openShare) {
  std::vector<std::int32_t> flags(boxOf(cells).count());
  const CellInterval around = CellInterval{{}, {}}.grown({radius, radius, radius});
  for (std::int64_t open = std::ssize(flags); open > openShare * static_cast<double>(flags.size());) {
    const Cell centre = boxOf(cells).cellAt(random() % flags.size()) + radius * cells;
    const auto flag = static_cast<std::int32_t>(1 + random() % 2);
    for (std::int64_t at = 0; at < around.count(); ++at) {
      if (dot(around.cellAt(at), around.cellAt(at)) > radius * radius) continue;
      const Cell node = centre + around.cellAt(at);
      const std::int64_t id =
          node[0] % cells[0] + cells[0] * (node[1] % cells[1] + cells[1] * (node[2] % cells[2]));
      open -= std::exchange(flags[id], flag) == 0;
    }
  }
  return flags;
}

template <class T>
std::string checkpointOf(const Fluid<T>& fluid, const Particles& particles) {
  std::ostringstream stream;
  fluid.save(stream, &particles);
  std::string bytes = stream.str();
  detail::broadcast(fluid.context(), bytes);
  return bytes;
}

/// All that is seen of a fluid whose walls close and open, wholly too, and that moves to a new object midway.
/// The seed chooses the box, the walls and the features in use.
template <class T>
std::vector<double> eventfulRun(const ExecutionContext& where, unsigned seed, FluidStorage storage,
                                bool split) {
  std::mt19937 random(seed);
  const Cell cells{std::array{1, 2, 7, 19, 40, 67}[random() % 6], 2 + static_cast<int>(random() % 7),
                   2 + static_cast<int>(random() % 5)};
  Cell blocks{1, 1, 1};
  for (int axis = 0; axis < 3; ++axis)
    blocks[axis] += random() % std::min<std::int64_t>(2, cells[axis]) * split;
  const FluidDomain domain{cells, {}, blocks, storage};
  Fluid<T> fluid(where, domain,
                 {.viscosity = 0.07,
                  .forceDensity = randomVector(random, 1e-4),
                  .thermalEnergy = seed % 2 == 0 ? 1e-5 : 0,
                  .seed = seed});
  fluid.addBoundary();
  fluid.addBoundary(randomVector(random, seed % 3 == 0 ? 0 : 0.02));
  if (seed % 5 < 2)
    fluid.write(FluidQuantity::NodeForce, randomValues<T>(random, 3 * fluid.nodeCount(), 1e-4));
  std::vector<Particle> list(seed % 4 < 2 ? 0 : 12);
  for (Particle& particle : list) particle = {randomVector(random, 30), randomVector(random, 0.02), 20, 0.1};
  Particles particles(where, list);

  std::vector<double> seen;
  const auto add = [&](const auto& values) { seen.insert(seen.end(), std::begin(values), std::end(values)); };
  for (const double openShare : {0.4, 0.38, 0.9, 0.15, 0.0, 0.6, 1.0, 0.5}) {
    const std::vector<std::int32_t> flags = randomBalls(random, cells, random() % 3, openShare);
    openShare == 1 ? fluid.clearFlags() : fluid.setFlags(flags);
    for (unsigned steps = 2 + random() % 2; steps > 0; --steps) {
      fluid.couple(particles, 1);
      particles.move(1);
      fluid.step();
      fluid.setVelocity(boxOf(cells).cellAt(random() % flags.size()), randomVector(random, 0.02));
    }
    fluid.couple(particles, 1);
    if (random() % 3 == 0) {
      std::istringstream stream(checkpointOf(fluid, particles));
      if (random() % 2 == 0) fluid = Fluid<T>(where, domain, {});
      fluid.load(stream, &particles);
    }
    CHECK(fluid.flags() == flags);
    CHECK(fluid.totals().nodes == std::ranges::count(flags, 0));
    fluid.step();
    add(fluid.read(FluidQuantity::Populations));
    add(fluid.read(FluidQuantity::Velocity));
    for (const int wall : {1, 2}) add((0.01 * fluid.boundaryForce(wall)).values);
    for (const Particle& particle : particles.download()) add(particle.velocity.values);
  }
  return seen;
}

template <class T>
void compareStorages(const ExecutionContext& where, unsigned seeds) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(where.describe(), ", seed ", seed);
    const std::vector<double> expected = eventfulRun<T>(where.alone(), seed, FluidStorage::AllNodes, false);
    for (const FluidStorage storage : {FluidStorage::Automatic, FluidStorage::FluidNodes}) {
      const bool split = (seed / 4 % 2 == 0) == (storage == FluidStorage::Automatic);
      CHECK(largestDifference(eventfulRun<T>(where, seed, storage, split), expected) <
            (sizeof(T) == 8 ? 1e-15 : 1e-7));
    }
  }
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("results do not depend on the storage, whatever the walls and however they change", T,
                   float, double) {
  for (const ExecutionContext& where : backEnds()) compareStorages<T>(where, 20);
}

TEST_CASE_TEMPLATE("a large sample flows alike in either storage, in cubic and in rectangular cells", T,
                   float, double) {
  const Cell cells{61, 47, 33};
  std::mt19937 random(1);
  const std::vector<std::int32_t> flags = randomBalls(random, cells, 6, 0.45);
  for (const bool rectangular : {false, true}) {
    std::vector<std::vector<T>> flows;
    for (const FluidStorage storage : {FluidStorage::AllNodes, FluidStorage::Automatic}) {
      Fluid<T> fluid(backEnds().back(), {.cells = cells, .storage = storage},
                     {.forceDensity = {1e-4, 0, 2e-4}});
      fluid.addBoundary();
      fluid.addBoundary();
      fluid.setFlags(flags);
      if (rectangular) detail::RectangularCells<T>::use(fluid, {1, 1.5, 1.2}, 0.1, {1e-4, 0, 2e-4});
      fluid.step(15);
      flows.push_back(fluid.read(FluidQuantity::MassFlux));
    }
    CHECK(std::ranges::max(flows[0]) > 1e-3);
    CHECK(largestDifference(flows[0], flows[1]) < (sizeof(T) == 8 ? 1e-17 : 1e-8));
  }
}

TEST_CASE("a checkpoint does not show the storage") {
  BusyScene<double> scene(context());
  scene.run(3);
  for (const FluidStorage storage : {FluidStorage::AllNodes, FluidStorage::FluidNodes}) {
    Fluid<double> fluid(context(), {scene.fluid.domain().cells, units, {2, 1, 2}, storage}, {});
    std::istringstream stream(checkpointOf(scene.fluid, scene.particles));
    fluid.load(stream, &scene.particles);
    CHECK((checkpointOf(fluid, scene.particles) == stream.str()));
  }
}

TEST_CASE("a fluid starts under the forces that it had then, whenever it takes its memory") {
  std::vector<std::vector<double>> results;
  for (const bool early : {true, false}) {
    std::mt19937 random(2);
    Fluid<double> fluid(context(), {{9, 5, 4}}, {.forceDensity = {1e-3, 0, 0}});
    if (early) static_cast<void>(fluid.totals());
    fluid.initialise({0.01, 0.02, 0});
    fluid.setParameters({.stokes = true, .forceDensity = {0, 0, 1e-3}});
    fluid.write(FluidQuantity::NodeForce, randomValues<double>(random, 3 * fluid.nodeCount(), 1e-3));
    fluid.addBoundary({0, 0, 0.03});
    fluid.addBoundary();
    for (int turn = 0; turn < 2; ++turn) fluid.setFlags(randomBalls(random, {9, 5, 4}, 1, 0.5));
    results.push_back(fluid.read(FluidQuantity::Populations));
  }
  CHECK(largestDifference(results[0], results[1]) < 1e-17);
}

TEST_CASE("solid nodes take no populations, even while the walls are set, changed or loaded") {
  const Cell cells{128, 128, 96};
  std::mt19937 random(3);
  const std::vector<std::int32_t> flags = randomBalls(random, cells, 8, 0.3);
  const Device device = context().device;
  const std::int64_t before = memoryUse(device).current;
  const auto perNode = [&](std::int64_t bytes) { return static_cast<double>(bytes - before) / flags.size(); };
  resetPeakMemory(device);
  Fluid<float> fluid(context(), {cells}, {});
  fluid.addBoundary();
  fluid.addBoundary();
  fluid.setFlags(flags);
  fluid.initialise();
  fluid.step();
  fluid.setFlagsIn({{0, 0, 0}, {9, 9, 9}}, std::vector<std::int32_t>(1000));
  CHECK(fluidBytesPerNode(0.3, sizeof(float)) == doctest::Approx(28));
  CHECK(relativeError(perNode(memoryUse(device).current), 28) < 0.02);
  CHECK(perNode(memoryUse(device).peak) < 31);

  // A piece of a checkpoint passes through the device too: here 13 bytes for each node.
  std::stringstream stream;
  fluid.save(stream);
  fluid.load(stream);
  CHECK(perNode(memoryUse(device).peak) < 31 + 13);
  fluid.clearFlags();
  CHECK(relativeError(perNode(memoryUse(device).current), 80) < 0.01);
}

TEST_SUITE_END();

TEST_CASE_TEMPLATE("results do not depend on the storage on any ranks" * doctest::test_suite("ranks"), T,
                   float, double) {
  compareStorages<T>(context(), 12);
}
