#include "hpp/lb/permeability.hpp"

#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr std::int32_t poreId[] = {0};

/// Of a cube with these flags, in lattice units. Also checks the force on the solid.
double permeabilityOf(const std::vector<std::int32_t>& flags, std::int64_t side, int axis, double viscosity,
                      double tolerance, double magic = 3.0 / 16) {
  constexpr double force = 1e-7;
  Fluid<double> fluid(context(), {{side, side, side}, units},
                      {.viscosity = viscosity * viscosityUnit,
                       .magicNumber = magic,
                       .stokes = true,
                       .forceDensity = along(axis, force * forceDensityUnit)});
  fluid.addBoundary();
  fluid.setFlags(flags);
  const SteadyFlow flow = runToSteadyFlow(fluid, {tolerance});
  CHECK(flow.converged);
  CHECK(relativeError(fluid.boundaryForce(1)[axis], force * forceUnit * std::ranges::count(flags, 0)) <
        10 * tolerance);
  return viscosity * flow.darcyVelocity[axis] / (speedUnit * force);
}

template <class IsPore>
PoreSpace poresWhere(const Cell& cells, const IsPore& isPore) {
  return findPoreSpace(
      cells, tabulate(cells, [&](const Cell& c) -> std::int32_t { return isPore(c[0], c[1], c[2]) ? 0 : 7; }),
      poreId);
}

PoreSpace randomPores(const Cell& cells, unsigned percent, unsigned seed) {
  std::mt19937 random(seed);
  return poresWhere(cells, [&](auto, auto, auto) { return random() % 100 < percent; });
}

using Axes = std::array<bool, 3>;

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("pores percolate only if they reach their own periodic image") {
  const Cell cells{6, 6, 5};
  CHECK(poresWhere(cells, [](auto, auto y, auto z) { return y == 1 && z == 2; }).percolates ==
        Axes{true, false, false});
  CHECK(poresWhere(cells, [](auto x, auto, auto) { return x == 0; }).percolates == Axes{false, true, true});
  CHECK(poresWhere(cells, [](auto x, auto y, auto z) { return x == y && z == 0; }).percolates ==
        Axes{true, true, false});
  // Corners do not join; nor does touching both faces, or straddling one, make a path.
  CHECK(poresWhere({5, 5, 5}, [](auto x, auto y, auto z) { return x == y && y == z; }).percolates == Axes{});
  CHECK(poresWhere(cells, [](auto x, auto y, auto z) { return y == x / 2 && z == 0; }).percolates == Axes{});
  CHECK(poresWhere(cells, [](auto x, auto y, auto z) { return x != 2 && y == 0 && z == 0; }).percolates ==
        Axes{});

  const PoreSpace mixed =
      poresWhere(cells, [](auto x, auto y, auto z) { return z == 0 || (x == 1 && y == 1 && z == 2); });
  CHECK(mixed.porosity == 37.0 / 180);
  CHECK(mixed.connectedPorosity == 36.0 / 180);
  checkRefused([] { findPoreSpace({2, 2, 2}, std::vector<std::int32_t>(7), poreId); }, "do not fill");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("permeability is independent of viscosity with two relaxation times, and not with one") {
  const std::vector<std::int32_t> flags = sphereFlags(16, 0.216);
  CHECK(std::ranges::count(flags, 1) == 912);
  const double viscosities[] = {0.1, 0.5, 2};
  const double singleFactor[] = {4.34, 6.65, 28.56};
  for (int axis = 0; axis < 3; ++axis) {
    const double viscosity = viscosities[axis];
    CHECK(relativeError(permeabilityOf(flags, 16, axis, viscosity, 1e-7), 4.553410) < 1e-6);
    CHECK(std::abs(permeabilityOf(flags, 16, axis, viscosity, 1e-5, 9 * viscosity * viscosity) -
                   singleFactor[axis]) < 0.005);
  }
}

TEST_CASE("cubic arrays of spheres have the drag of Zick and Homsy") {
  const double fractions[] = {0.027, 0.064, 0.125, 0.216, 0.343, 0.45, 0.5236};
  const double published[] = {2.008, 2.810, 4.292, 7.442, 15.4, 28.1, 42.1};
  const double sameScheme[] = {2.0704, 2.9499, 4.3076, 7.6545, 16.040, 29.646, 44.168};
  const int solidNodes[] = {912, 2176, 4032, 7088, 11296, 14832, 17256};
  for (int i = 0; i < 7; ++i) {
    const std::vector<std::int32_t> flags = sphereFlags(32, fractions[i]);
    CHECK(std::ranges::count(flags, 1) == solidNodes[i]);
    const double radius = 32 * std::cbrt(3 * fractions[i] / (4 * pi));
    const double drag =
        32 * 32 * 32 / (6 * pi * radius * permeabilityOf(flags, 32, i % 3, i < 4 ? 2 : 0.7, 1e-5));
    CHECK(relativeError(drag, published[i]) < 0.07);
    CHECK(relativeError(drag, sameScheme[i]) < 1e-4);
  }
}

TEST_CASE_TEMPLATE("a slit has its closed form, and its flow field has that mean", T, float, double) {
  constexpr double spacing = 2e-6;
  const PoreSpace pores = poresWhere({3, 12, 2}, [](auto, auto y, auto) { return y < 8; });
  const double expected = spacing * spacing * (8.0 / 12) * (8 * 8 + 0.5) / 12;
  std::vector<int> seen;
  double done = 0;
  PermeabilityObserver observer;
  observer.progress = [&](int) { return [&](double fraction) { done = fraction; }; };
  observer.flow = [&](int axis, std::span<const float> velocity, std::span<const float> pressure) {
    seen.push_back(axis);
    double sum = 0;
    for (std::size_t id = 0; id < pressure.size(); ++id) sum += velocity[3 * id + axis];
    CHECK(relativeError(sum / pressure.size(), expected) < 1e-5);
  };
  const Permeability result = computePermeability<T>(context(), pores, spacing, {}, observer);
  CHECK(seen == std::vector{0, 2});
  CHECK(done == 1);
  CHECK(norm(result.tensor[0] - along(0, expected)) < 1e-5 * expected);
  CHECK(norm(result.tensor[1]) == 0);
  CHECK(norm(result.tensor[2] - along(2, expected)) < 1e-5 * expected);
}

TEST_CASE("in a blind pore the pressure balances the driving gradient") {
  const PoreSpace pores = poresWhere({30, 8, 1}, [](auto x, auto y, auto) {
    return y == 0 || (x == 2 && y < 5) || (y == 4 && x >= 2 && x < 25);
  });
  PermeabilityObserver observer;
  double rise = 0;
  observer.flow = [&](int axis, std::span<const float>, std::span<const float> pressure) {
    if (axis == 0) rise = pressure[4 * 30 + 22] - pressure[4 * 30 + 12];
  };
  computePermeability<double>(context(), pores, a, {1e-9}, observer);
  CHECK(relativeError(rise, 10 * a) < 1e-5);
}

TEST_CASE("the tensor of a random sample is symmetric, and within its tolerance of the limit") {
  for (unsigned seed = 0; seed < 3; ++seed) {
    const PoreSpace pores = randomPores({9, 7, 8}, 30 + 25 * seed, seed);
    const Matrix3<double> limit = computePermeability<double>(context(), pores, 1, {1e-10}).tensor;
    const Matrix3<double> rough = computePermeability<double>(context(), pores, 1, {1e-4}).tensor;
    for (int axis = 0; axis < 3; ++axis) {
      CHECK(limit[axis][axis] > 0);
      CHECK(norm(limit[axis] - transposed(limit)[axis]) < 1e-8 * limit[axis][axis]);
      CHECK(norm(limit[axis] - rough[axis]) < 1e-4 * limit[axis][axis]);
    }
  }
}

TEST_CASE("a flow that is driven against a wall settles at rest") {
  Fluid<double> fluid(context(), {{2, 12, 2}}, {.stokes = true, .forceDensity = {0, 1e-6, 0}});
  fluid.addBoundary();
  fluid.setFlags(tabulate({2, 12, 2}, [](const Cell& node) -> std::int32_t { return node[1] == 0; }));
  const SteadyFlow flow = runToSteadyFlow(fluid, {1e-5, 5000});
  CHECK(flow.converged);
  CHECK(norm(flow.darcyVelocity) < 1e-14);
}

TEST_CASE("closed, open and unfinished samples are told apart") {
  CHECK(computePermeability<double>(context(), randomPores({8, 8, 8}, 3, 1), 1).tensor == Matrix3<double>{});
  checkRefused([] { computePermeability<double>(context(), randomPores({4, 4, 4}, 100, 1), 1); }, "infinite");
  const PoreSpace pores = randomPores({8, 8, 8}, 80, 1);
  checkRefused([&] { computePermeability<double>(context(), pores, 1, {0}); }, "tolerance");
  const SteadyFlow cut = computePermeability<double>(context(), pores, 1, {1e-9, 30}).runs[0];
  CHECK_FALSE(cut.converged);
  CHECK(cut.steps == 30);
}

TEST_SUITE_END();
