// The basis, the noise, and the in-place step against two buffers.
#include "lb/plain_fluid.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// Random populations, forces and walls, with the walls replaced and a node set on the way.
template <class T>
void compareWithPlainFluid(const ExecutionContext& where, const Cell& cells, const Cell& blocks,
                           unsigned seed, int steps, FluidStorage storage) {
  INFO(where.describe(), ", seed ", seed, ", ", sizeof(T), " bytes");
  const double limit = sizeof(T) == 8 ? 1e-13 : 1e-6;
  std::mt19937 random(seed);
  const bool forced = seed % 4 != 0;
  const unsigned wallPercent = std::array{0, 2, 40}[seed % 3];
  const FluidParameters parameters{
      .viscosity = 0.1 * viscosityUnit,
      .bulkViscosity = 0.3 * viscosityUnit,
      .oddGhostFactor = 0.2,
      .evenGhostFactor = -0.4,
      .stokes = seed % 5 == 0,
      .forceDensity = randomVector(random, forced ? 1e-3 * forceDensityUnit : 0)};
  Fluid<T> fluid(where, {cells, units, blocks, storage}, parameters);
  const std::int64_t count = fluid.nodeCount();
  PlainFluid plain{cells,
                   {},
                   parameters.stokes,
                   std::vector<double>(19 * count),
                   std::vector<std::int32_t>(count),
                   std::vector(count, (1 / forceDensityUnit) * parameters.forceDensity),
                   {{}, {}, randomVector(random, 0.02)}};
  for (int k = 4; k < 19; ++k)
    plain.factors[k] = k == 4 ? 1.7 / 3.7 : (k < 10 ? -0.4 / 1.6 : (k < 16 ? 0.2 : -0.4));
  fluid.addBoundary();
  fluid.addBoundary(speedUnit * plain.wallVelocities[2]);
  if (seed % 2 == 1) {
    const auto forces = randomValues<T>(random, 3 * count, 1e-3 * forceDensityUnit);
    fluid.write(FluidQuantity::NodeForce, forces);
    for (std::int64_t i = 0; i < 3 * count; ++i) plain.forces[i / 3][i % 3] += forces[i] / forceDensityUnit;
  }
  const auto start = randomValues<T>(random, 19 * count, 0.005);
  fluid.write(FluidQuantity::Populations, start);
  plain.populations.assign(start.begin(), start.end());

  for (int step = 0; step < steps; ++step) {
    if (step % 3 == 0 && wallPercent > 0) {
      for (std::int32_t& flag : plain.flags) {
        if (random() % 200 < wallPercent) flag = static_cast<std::int32_t>(1 + random() % 2);
      }
      fluid.setFlags(plain.flags);
    }
    const std::int64_t id = random() % count;
    plain.populations[19 * id + random() % 19] = 0.002;
    d3q19::Populations<double> edited;
    std::copy_n(&plain.populations[19 * id], 19, edited.values);
    fluid.setPopulations(boxOf(cells).cellAt(id), edited);

    fluid.step();
    plain.step();
    CHECK(largestDifference(fluid.read(FluidQuantity::Populations), plain.populations) < limit);
    for (const int wall : {1, 2}) {
      CHECK(norm((1 / forceUnit) * fluid.boundaryForce(wall) - plain.wallForces[wall]) <
            limit * (10 + std::sqrt(count)));
    }
  }
  CHECK(fluid.flags() == plain.flags);
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("the modes are orthogonal, and the transforms are theirs") {
  for (int i = 0; i < 19; ++i) {
    CHECK(cast<double>(d3q19::velocity(i)) == PlainFluid::velocity(i));
    CHECK(cast<double>(d3q19::velocity(d3q19::reverse(i))) == -1 * PlainFluid::velocity(i));
    CHECK(d3q19::weight(i) == PlainFluid::weight(i));
    d3q19::Populations<double> f{};
    f[i] = 1;
    CHECK(largestDifference(d3q19::toModes(f).values, PlainFluid::basis(i)) == 0);
    CHECK(largestDifference(d3q19::toPopulations(d3q19::toModes(f)).values, f.values) < 1e-14);
  }
  for (int k = 0; k < 19; ++k) {
    d3q19::Populations<double> weighted;
    for (int i = 0; i < 19; ++i) weighted[i] = d3q19::weight(i) * PlainFluid::basis(i)[k];
    d3q19::Modes<double> expected{};
    expected[k] = d3q19::modeNorm(k);
    CHECK(largestDifference(d3q19::toModes(weighted).values, expected.values) < 1e-14);
  }
}

TEST_CASE("the noise has mean 0 and variance 1, and is independent between modes, nodes and steps") {
  constexpr int samples = 40000;
  constexpr int width = 4 * 15;
  std::vector<double> means(width);
  std::vector<double> covariances(width * width);
  for (int sample = 0; sample < samples; ++sample) {
    const std::uint64_t node = 2 * (sample % 200);
    const std::uint64_t step = 2 * (sample / 200);
    const Vector<double, 15> parts[] = {
        d3q19::nodeNoise<double>(7, step, node), d3q19::nodeNoise<double>(7, step, node + 1),
        d3q19::nodeNoise<double>(7, step + 1, node), d3q19::nodeNoise<double>(7, step + (1ULL << 32), node)};
    for (int i = 0; i < width; ++i) {
      const double value = parts[i / 15][i % 15] / samples;
      means[i] += value;
      for (int j = 0; j <= i; ++j) covariances[i * width + j] += value * parts[j / 15][j % 15];
    }
  }
  std::vector<double> identity(width * width);
  for (int i = 0; i < width; ++i) identity[i * width + i] = 1;
  const double limit = 4.5 / std::sqrt(samples);
  CHECK(largestDifference(means, std::vector<double>(width)) < limit);
  CHECK(largestDifference(covariances, identity) < limit);
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("the in-place step equals two buffers after every step, for any shape, split and storage") {
  for (const ExecutionContext& where : backEnds()) {
    std::mt19937 random(3);
    const std::int64_t widths[] = {1, 2, 3, 8, 16, 17, 33, 64};
    for (unsigned seed = 0; seed < 24; ++seed) {
      const Cell cells = cast<std::int64_t>(
          Vector3<std::uint64_t>{std::uint64_t(widths[random() % 8]), 1 + random() % 5, 1 + random() % 4});
      Cell blocks{1, 1, 1};
      for (int axis = 0; axis < 3 && random() % 4 != 0; ++axis)
        blocks[axis] += random() % std::min<std::int64_t>(3, cells[axis]);
      for (const FluidStorage storage : {FluidStorage::AllNodes, FluidStorage::FluidNodes}) {
        compareWithPlainFluid<double>(where, cells, blocks, seed, 5, storage);
        compareWithPlainFluid<float>(where, cells, blocks, seed, 5, storage);
      }
    }
  }
}

TEST_CASE("the step is right on several threads") {
  for (const FluidStorage storage : {FluidStorage::AllNodes, FluidStorage::FluidNodes})
    compareWithPlainFluid<double>(backEnds().back(), {50, 19, 13}, {1, 1, 1}, 11, 4, storage);
}

TEST_CASE_TEMPLATE("noise, walls and particles do not depend on the blocks or the back end", T, float,
                   double) {
  const bool scalar = supported(InstructionSet::Scalar);
  BusyScene<T> expected(scalar ? ExecutionContext{Device::Cpu, nullptr, 1, InstructionSet::Scalar}
                               : context().host());
  expected.run(21);
  for (const ExecutionContext& where : backEnds()) {
    for (const Cell& blocks : {Cell{1, 1, 1}, Cell{1, 1, 2}, Cell{3, 2, 5}}) {
      BusyScene<T> scene(where, blocks);
      scene.run(21);
      CHECK(largestDifference(scene.state(), expected.state()) < (sizeof(T) == 8 ? 1e-13 : 1e-5));
    }
  }
}

TEST_SUITE_END();
