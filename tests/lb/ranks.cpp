// The fluid on several ranks, against the same on one.
#include "core/ranks.hpp"

#include <sstream>

#include "hpp/lb/permeability.hpp"
#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;
using detail::reducedOverRanks;

namespace {

/// Splits that put the ranks along each axis, and that give a rank several blocks of unequal sizes.
std::vector<Cell> splits() {
  const int ranks = std::min(context().rankCount(), 5);
  return {{1, 1, 1}, {ranks, 1, 1}, {1, ranks, 1}, {1, 1, ranks}, {2, 2, 1}, {1, 2, 2}, {2, 2, 2}, {5, 3, 2}};
}

/// The first rank's stream, on every rank.
template <class T>
std::string checkpointOf(const Fluid<T>& fluid, const Particles& particles) {
  std::ostringstream stream;
  fluid.save(stream, &particles);
  std::string bytes = stream.str();
  CHECK(bytes.empty() == (fluid.context().rank() > 0));
  detail::broadcast(fluid.context(), bytes);
  return bytes;
}

template <class V>
std::vector<V> partOf(const std::vector<V>& whole, const Cell& cells, const CellInterval& box) {
  const std::int64_t components = std::ssize(whole) / boxOf(cells).count();
  std::vector<V> part;
  for (std::int64_t at = 0; at < box.count(); ++at) {
    const Cell node = box.cellAt(at);
    const auto first = whole.begin() + components * (node[0] + cells[0] * (node[1] + cells[1] * node[2]));
    part.insert(part.end(), first, first + components);
  }
  return part;
}

}  // namespace

TEST_SUITE_BEGIN("ranks");

TEST_CASE_TEMPLATE("noise, walls and particles do not depend on the ranks", T, float, double) {
  const double rounding = sizeof(T) == 4 ? 2e-6 : 1e-13;
  for (const Cell& blocks : splits()) {
    CAPTURE(blocks[0] + 10 * blocks[1] + 100 * blocks[2]);
    BusyScene<T> alone(context().alone());
    BusyScene<T> spread(context(), blocks);
    CHECK(reducedOverRanks(context(), spread.fluid.ownNodes().count()) == spread.fluid.nodeCount());
    CHECK(spread.fluid.ownNodes().count() > 0);
    for (const int steps : {5, 4, 3}) {
      for (BusyScene<T>* scene : {&alone, &spread}) scene->run(steps);
      CHECK(largestDifference(spread.state(), alone.state()) < rounding);
      // These come at odd parity twice, when nodes use slots on other ranks.
      for (BusyScene<T>* scene : {&alone, &spread}) {
        std::mt19937 random(steps);
        scene->fluid.write(FluidQuantity::Velocity, randomValues<T>(random, 3 * 570, 0.01 * speedUnit));
        scene->fluid.setDensity({9, 2, 2}, 1.01 * rho0);
        scene->fluid.step(2);
        if (steps == 5) continue;
        scene->fluid.setFlags(std::vector<Cell>{{0, 0, 0}, {9, 3, 2}, {18, 5, 4}},
                              std::vector<std::int32_t>{steps % 2, 2, 0});
      }
    }
    CHECK(spread.fluid.flags() == alone.fluid.flags());
    for (BusyScene<T>* scene : {&alone, &spread}) {
      scene->fluid.step();
      scene->fluid.clearFlags();
      scene->run(2);
    }
    CHECK(largestDifference(spread.state(), alone.state()) < rounding);
    CHECK(relativeError(spread.fluid.totals().thermalEnergy, alone.fluid.totals().thermalEnergy) <
          100 * rounding);
  }
}

TEST_CASE("sliding walls on different ranks drive the linear profile, and feel its stress") {
  Fluid<double> fluid(context(), {{2, 3, 9}, {}, {1, 1, context().rankCount()}}, {.viscosity = 0.2});
  fluid.addBoundary();
  fluid.addBoundary({0.01, 0, 0});
  fluid.setFlagsIn({{0, 0, 0}, {1, 2, 0}}, std::vector<std::int32_t>(6, 1));
  fluid.setFlagsIn({{0, 0, 8}, {1, 2, 8}}, std::vector<std::int32_t>(6, 2));
  fluid.step(701);
  for (int z = 1; z < 8; ++z)
    CHECK(relativeError(fluid.velocity({1, 1, z})[0], 0.01 * (z - 0.5) / 7) < 1e-10);
  CHECK(relativeError(fluid.boundaryForce(1)[0], 6 * 0.2 * 0.01 / 7) < 1e-10);
  CHECK(relativeError(fluid.boundaryForce(2)[0], -6 * 0.2 * 0.01 / 7) < 1e-10);
}

TEST_CASE("ranks that get no nodes take part") {
  for (const Cell& cells : {Cell{1, 1, 1}, Cell{2, 1, 1}, Cell{1, 2, 2}}) {
    std::vector<std::vector<double>> results;
    for (const ExecutionContext& where : {context(), context().alone()}) {
      Fluid<double> fluid(where, {cells}, {.thermalEnergy = 1e-5});
      Particles particles(where, std::vector<Particle>(5, {{0.2, 0.7, 1.1}, {0.1, 0, 0}, 20, 0.05}));
      for (int step = 0; step < 5; ++step) {
        fluid.couple(particles, 1);
        particles.move(1);
        fluid.step();
      }
      std::istringstream stream(checkpointOf(fluid, particles));
      fluid.load(stream, &particles);
      results.push_back(fluid.read(FluidQuantity::Populations));
    }
    CHECK(largestDifference(results[0], results[1]) < 1e-15);
  }
}

TEST_CASE("each rank reads any box, and writes its own") {
  for (const Cell& blocks : splits()) {
    BusyScene<double> scene(context(), blocks);
    Fluid<double>& fluid = scene.fluid;
    scene.run(3);
    const Cell cells = fluid.domain().cells;
    const std::vector<double> stress = fluid.read(FluidQuantity::PressureTensor);
    std::mt19937 random(context().rank());
    for (int trial = 0; trial < 5; ++trial) {
      CellInterval box;
      for (int axis = 0; axis < 3; ++axis) {
        box.min[axis] = random() % cells[axis];
        box.max[axis] = box.min[axis] - 1 + random() % (cells[axis] - box.min[axis] + 1);
      }
      CHECK(fluid.readIn(box, FluidQuantity::PressureTensor) == partOf(stress, cells, box));
      CHECK(fluid.flagsIn(box) == partOf(fluid.flags(), cells, box));
    }

    BusyScene<double> other(context().alone(), {1, 1, 1}, 3);
    const CellInterval own = fluid.ownNodes();
    fluid.setFlagsIn(own, partOf(other.fluid.flags(), cells, own));
    other.run(1);
    fluid.step();
    const std::vector<double> populations = other.fluid.read(FluidQuantity::Populations);
    const Buffer<double> onDevice(context(), partOf(populations, cells, own));
    fluid.writeIn(own, FluidQuantity::Populations, std::span(onDevice.data(), onDevice.size()));
    CHECK(fluid.read(FluidQuantity::Populations) == populations);
  }
}

TEST_CASE("a lattice of several chunks is read and saved whole, and no rank holds more than its share") {
  const Cell cells{67, 65, 61};
  const std::int64_t before = memoryUse(context().device).current;
  Fluid<float> fluid(context(), {cells}, {.thermalEnergy = 1e-5});
  const std::int64_t held = memoryUse(context().device).current - before;
  CHECK(held < 1.3 * 76 * static_cast<double>(fluid.nodeCount()) / context().rankCount());
  Fluid<float> alone(context().alone(), {cells}, {.thermalEnergy = 1e-5});
  fluid.step();
  alone.step();
  CHECK(largestDifference(fluid.read(FluidQuantity::Velocity), alone.read(FluidQuantity::Velocity)) < 1e-7);
  const std::string checkpoint = checkpointOf(fluid, Particles(context()));
  std::istringstream stream(checkpoint);
  alone.load(stream);
  CHECK((checkpointOf(alone, Particles(context().alone())) == checkpoint));
  fluid.initialise();
  fluid.load(stream.seekg(0));
  CHECK((fluid.read(FluidQuantity::Density) == alone.read(FluidQuantity::Density)));
}

TEST_CASE("particles move to the ranks of their nodes, and momentum is kept") {
  const Cell cells{7, 6, 9};
  std::mt19937 random(5);
  std::vector<Particle> list(101);
  for (Particle& particle : list) particle = {randomVector(random, 20), randomVector(random, 0.5), 200, 0.01};
  list[0].position = {-1e-30, 6, 9};
  list[1].position = {3.5, 3, 4.5};
  for (const Cell& blocks : {Cell{1, 1, 1}, Cell{1, 2, 2}}) {
    Fluid<double> fluid(context(), {cells, {}, blocks}, {.thermalEnergy = 1e-5});
    Particles particles(context());
    const detail::Share share = detail::shareOf(context(), std::ssize(list));
    particles.uploadOwn(std::span(list).subspan(share.first, share.count));
    CHECK(particles.download() == list);
    const auto momentum = [&] {
      Vector3<double> sum = fluid.totals().momentum;
      for (const Particle& particle : particles.download()) sum = sum + particle.mass * particle.velocity;
      return sum;
    };
    const Vector3<double> start = momentum();
    for (int step = 0; step < 30; ++step) {
      fluid.couple(particles, 1);
      CHECK(reducedOverRanks(context(), particles.ownCount()) == 101);
      CHECK(std::ranges::all_of(particles.downloadOwn(), [&](const Particle& particle) {
        Cell lowest;
        for (int axis = 0; axis < 3; ++axis)
          lowest[axis] =
              (std::lround(std::floor(particle.position[axis] - 0.5)) + 99 * cells[axis]) % cells[axis];
        return fluid.ownNodes().contains(lowest);
      }));
      particles.move(1);
      fluid.step();
    }
    CHECK(norm(momentum() - start) < 1e-10);

    fluid.couple(particles, 1);
    std::vector<Vector3<double>> forces = particles.forces();
    std::vector<Particle> longer = list;
    longer.resize(110);
    particles.upload(longer);
    CHECK(particles.download() == longer);
    forces.resize(110);
    CHECK(particles.forces() == forces);
    particles.resize(2);
    CHECK(particles.download() == std::vector{list[0], list[1]});
  }
}

TEST_CASE("a checkpoint resumes bit for bit on the same ranks, and to rounding on others") {
  const ScratchFolder folder;
  for (const int steps : {4, 7}) {
    BusyScene<double> original(context(), {1, 2, 2});
    original.run(steps);
    original.fluid.save(folder / "state", &original.particles);
    const std::string checkpoint = checkpointOf(original.fluid, original.particles);
    original.run(6);

    BusyScene<double> same(context(), {1, 2, 2}, 2);
    same.run(1);
    same.fluid.load(folder / "state", &same.particles);
    same.run(6);
    CHECK(same.state() == original.state());

    for (const ExecutionContext& where : {context(), context().alone()}) {
      BusyScene<double> other(where, {1, 1, 1}, 2);
      other.fluid.load(folder / "state", &other.particles);
      CHECK((checkpointOf(other.fluid, other.particles) == checkpoint));
      other.run(6);
      CHECK(largestDifference(other.state(), original.state()) < 1e-13);
    }
  }
}

TEST_CASE("many particles are saved in pieces") {
  std::mt19937 random(2);
  std::vector<Particle> list(70001);
  for (Particle& particle : list) particle = {randomVector(random, 20), {}, 20, 1e-4};
  Fluid<float> fluid(context(), {{5, 6, 17}}, {.thermalEnergy = 1e-6});
  Particles particles(context(), list);
  fluid.couple(particles, 1);
  std::string checkpoint = checkpointOf(fluid, particles);
  for (const ExecutionContext& where : {context(), context().alone()}) {
    Fluid<float> resumed(where, fluid.domain(), {});
    Particles again(where);
    std::istringstream stream(checkpoint + "z");
    resumed.load(stream, &again);
    CHECK(stream.get() == 'z');
    CHECK((again.download() == list));
    CHECK((again.forces() == particles.forces()));
  }
  checkpoint.back() ^= 1;
  std::istringstream damaged(checkpoint);
  checkRefused([&] { fluid.load(damaged, &particles); }, "damaged");
}

TEST_CASE("a fault on one rank is thrown on all") {
  BusyScene<double> scene(context());
  Fluid<double>& fluid = scene.fluid;
  const std::vector<double> before = scene.state();
  const bool last = context().rank() == context().rankCount() - 1;
  std::vector<double> forces(3 * fluid.nodeCount());
  forces.back() = NAN;
  checkRefused([&] { fluid.write(FluidQuantity::NodeForce, forces); }, "node (18, 5, 4) needs");
  checkRefused(
      [&] {
        (void)fluid.readIn({{0, 0, 0}, {last ? 19 : 1, 0, 0}}, FluidQuantity::Density);
      },
      "outside");
  checkRefused(
      [&] {
        fluid.setFlagsIn(fluid.ownNodes(), std::vector<std::int32_t>(last ? 1 : fluid.ownNodes().count()));
      },
      "has 1 values");
  checkRefused([&] { scene.particles.uploadOwn(std::vector<Particle>(1, {.mass = last ? 0.0 : 1.0})); },
               "its mass");
  checkRefused([&] { fluid.save("no/such/folder"); }, "no/such/folder");
  checkRefused([&] { fluid.load("missing"); }, "missing: cannot read");
  if (context().rankCount() > 1) {
    const CellInterval box = last ? CellInterval{{0, 0, 0}, {0, 0, 0}} : CellInterval();
    checkRefused([&] { fluid.setFlagsIn(box, std::vector<std::int32_t>(box.count())); }, "the same box");
    Particles apart(context().alone());
    checkRefused([&] { fluid.couple(apart, 1); }, "on the fluid's ranks");
  }
  CHECK(scene.state() == before);

  std::vector<std::int64_t> firstUnstable;
  for (const ExecutionContext& where : {context(), context().alone()}) {
    Fluid<double> driven(where, {{3, 4, 13}}, {.viscosity = 0.01});
    driven.setNodeForces(std::vector<Cell>{{1, 1, 11}}, std::vector<Vector3<double>>{{0.3, 0, 0}});
    try {
      driven.step(300);
    } catch (const UnstableFlow& error) {
      firstUnstable.push_back(error.step());
    }
  }
  REQUIRE(firstUnstable.size() == 2);
  CHECK(firstUnstable[0] == firstUnstable[1]);
}

TEST_CASE("the permeability does not depend on the ranks, and needs the pores only on the first") {
  const Cell cells{7, 10, 9};
  std::mt19937 random(4);
  const std::vector<std::int32_t> ids =
      tabulate(cells, [&](const Cell&) -> std::int32_t { return random() % 3; });
  const PoreSpace pores = findPoreSpace(cells, ids, std::vector<std::int32_t>{0, 1});
  std::vector<float> flows[2];
  const auto keepIn = [](std::vector<float>& kept) {
    return PermeabilityObserver{
        {}, [&kept](int, std::span<const float> velocity, std::span<const float> pressure) {
          kept.insert(kept.end(), velocity.begin(), velocity.end());
          kept.insert(kept.end(), pressure.begin(), pressure.end());
        }};
  };
  const bool first = context().rank() == 0;
  const Permeability spread =
      computePermeability<double>(context(), first ? pores : PoreSpace(), 0.5, {1e-3}, keepIn(flows[0]));
  const Permeability alone =
      computePermeability<double>(context().alone(), pores, 0.5, {1e-3}, keepIn(flows[1]));
  for (int axis = 0; axis < 3; ++axis) {
    CHECK(norm(spread.tensor[axis] - alone.tensor[axis]) < 1e-11 * alone.tensor[axis][axis]);
    CHECK(spread.runs[axis].steps == alone.runs[axis].steps);
  }
  CHECK((first ? largestDifference(flows[0], flows[1]) < 1e-6 : flows[0].empty()));
}

TEST_SUITE_END();
