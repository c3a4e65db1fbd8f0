// Flows with closed forms.
#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr int gap = 16;

/// Walls 1 and 2 lie below and above `gap` layers of fluid, each of 2 x 2 nodes.
template <class T>
Fluid<T> channel(int normal, const FluidParameters& parameters) {
  const Cell cells = along<std::int64_t>(normal, gap + 2, 2);
  Fluid<T> fluid(context(), {cells, units}, parameters);
  fluid.addBoundary();
  fluid.addBoundary();
  fluid.setFlags(tabulate(cells, [&](const Cell& node) -> std::int32_t {
    return node[normal] == 0 ? 1 : (node[normal] > gap ? 2 : 0);
  }));
  return fluid;
}

template <class T>
void checkPoiseuille(int normal, double viscosity, double magic, double limit) {
  INFO("normal ", normal, ", viscosity ", viscosity, ", magic number ", magic);
  constexpr double force = 1e-6;
  const int flow = (normal + 1) % 3;
  Fluid<T> fluid = channel<T>(normal, {.viscosity = viscosity * viscosityUnit,
                                       .magicNumber = magic,
                                       .forceDensity = along(flow, force * forceDensityUnit)});
  fluid.step(static_cast<int>(3 * gap * gap / viscosity) + 500);
  const double peak = force * gap * gap / (8 * viscosity);
  double mean = 0;
  for (int layer = 0; layer < gap; ++layer) {
    const double y = layer + 0.5;
    const double expected =
        force * y * (gap - y) / (2 * viscosity) + force * (16 * magic - 3) / (24 * viscosity);
    const Vector3<double> u = (1 / speedUnit) * fluid.velocity(along<std::int64_t>(normal, layer + 1));
    CHECK(norm(u - along(flow, expected)) < limit * peak);
    mean += u[flow] / gap;
  }
  const Vector3<double> onWalls = fluid.boundaryForce(1) + fluid.boundaryForce(2);
  CHECK(relativeError(onWalls[flow], 4 * gap * force * forceUnit) < limit);
  if (magic == 3.0 / 16) CHECK(relativeError(mean * viscosity / force, (gap * gap + 0.5) / 12) < limit);
}

/// A wave of one period along `axis`, whose velocity starts as amplitude x sin(k x) along `component`.
struct Wave {
  int axis;
  int component;
  double wavenumber;
  Fluid<double> fluid;

  Wave(int itsAxis, int itsComponent, std::int64_t length, const FluidParameters& parameters)
      : axis(itsAxis),
        component(itsComponent),
        wavenumber(2 * pi / length),
        fluid(context(), {along<std::int64_t>(axis, length, 1), units}, parameters) {
    std::vector<double> velocity(3 * length);
    for (int x = 0; x < length; ++x)
      velocity[3 * x + component] = 1e-4 * speedUnit * std::sin(wavenumber * x);
    fluid.write(FluidQuantity::Velocity, velocity);
  }

  double amplitudeAfter(int steps) {
    fluid.step(steps);
    const std::vector<double> velocity = fluid.read(FluidQuantity::Velocity);
    double sum = 0;
    for (int x = 0; x < fluid.nodeCount(); ++x) sum += velocity[3 * x + component] * std::sin(wavenumber * x);
    return sum;
  }
};

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("Poiseuille flow has its parabola, its slip and its wall force") {
  checkPoiseuille<double>(0, 0.05, 3.0 / 16, 1e-10);
  checkPoiseuille<double>(1, 1.0 / 6, 3.0 / 16, 1e-10);
  checkPoiseuille<double>(2, 1, 3.0 / 16, 1e-10);
  checkPoiseuille<double>(1, 1, 1.0 / 4, 1e-10);
  checkPoiseuille<double>(2, 1.0 / 6, 1.0 / 12, 1e-10);
  checkPoiseuille<float>(0, 1.0 / 6, 3.0 / 16, 1e-4);
}

TEST_CASE("Couette flow is linear, with the right stress in the fluid and on the walls") {
  constexpr double speed = 0.01;
  constexpr double stress = 0.1 * speed / gap;
  for (int normal = 0; normal < 3; ++normal) {
    const int flow = (normal + 2) % 3;
    Fluid<double> fluid = channel<double>(normal, {.viscosity = 0.1 * viscosityUnit});
    fluid.setBoundaryVelocity(2, along(flow, speed * speedUnit));
    fluid.step(9000);
    for (int layer = 0; layer < gap; ++layer) {
      const Cell node = along<std::int64_t>(normal, layer + 1);
      CHECK(norm((1 / speedUnit) * fluid.velocity(node) - along(flow, speed * (layer + 0.5) / gap)) <
            1e-10 * speed);
      CHECK(relativeError(fluid.pressureTensor(node)[flow][normal], -stress * stressUnit) < 1e-10);
      CHECK(relativeError(fluid.nonEquilibriumPressure(node)[normal][flow], -stress * stressUnit) < 1e-10);
    }
    CHECK(relativeError(fluid.boundaryForce(1)[flow] / (4 * a * a), stress * stressUnit) < 1e-10);
    CHECK(relativeError(fluid.boundaryForce(2)[flow] / (4 * a * a), -stress * stressUnit) < 1e-10);
  }
}

TEST_CASE("a shear wave decays with the viscosity, to second order in the spacing") {
  struct Case {
    std::int64_t length;
    double viscosity;
    double error;  ///< Of an independent implementation, to two digits.
  };
  int axis = 0;
  for (const Case& c :
       {Case{32, 1.0 / 6, 1.6e-3}, {64, 1.0 / 6, 4.0e-4}, {32, 0.02, -1.6e-3}, {64, 0.02, -3.9e-4}}) {
    axis = (axis + 1) % 3;
    Wave wave(axis, (axis + 1) % 3, c.length, {.viscosity = c.viscosity * viscosityUnit});
    const double early = wave.amplitudeAfter(200);
    const double measured =
        std::log(early / wave.amplitudeAfter(400)) / (400 * wave.wavenumber * wave.wavenumber);
    CHECK(relativeError(measured / c.viscosity - 1, c.error) < 0.04);
    if (c.length == 64) CHECK(relativeError(measured, c.viscosity) < 1e-3);
  }
}

TEST_CASE("sound has its speed, and the damping of both viscosities") {
  const double bulkViscosities[] = {0.02, 0.1, 0.25};
  for (int axis = 0; axis < 3; ++axis) {
    constexpr double viscosity = 0.1;
    const double bulk = bulkViscosities[axis];
    Wave wave(axis, axis, 128,
              {.viscosity = viscosity * viscosityUnit, .bulkViscosity = bulk * viscosityUnit});
    // Evenly spaced samples of a damped oscillation obey s[n + 2] = p s[n + 1] - q s[n].
    constexpr int interval = 60;
    const double s[] = {wave.amplitudeAfter(200), wave.amplitudeAfter(interval),
                        wave.amplitudeAfter(interval), wave.amplitudeAfter(interval)};
    const double determinant = s[1] * s[1] - s[0] * s[2];
    const double p = (s[1] * s[2] - s[0] * s[3]) / determinant;
    const double q = (s[2] * s[2] - s[1] * s[3]) / determinant;
    const double k = wave.wavenumber;
    CHECK(relativeError(std::acos(p / (2 * std::sqrt(q))) / (interval * k), 1 / std::sqrt(3.0)) < 2e-3);
    CHECK(relativeError(-std::log(q) / (2 * interval), k * k * (4 * viscosity / 3 + bulk) / 2) < 2e-3);
  }
}

TEST_CASE("a sealed pore under a force starts and stays at rest") {
  constexpr double force = 1e-5;
  for (const std::int64_t width : {1, 3}) {
    const Cell cells{width + 1, width + 1, width + 1};
    Fluid<double> fluid(context(), {cells}, {.stokes = true, .forceDensity = {0, 0, force}});
    fluid.addBoundary();
    fluid.setFlags(
        tabulate(cells, [](const Cell& node) -> std::int32_t { return node[0] * node[1] * node[2] == 0; }));
    fluid.step(500);
    for (int parity = 0; parity < 2; ++parity) {
      fluid.step();
      CHECK(norm(fluid.totals().momentum) < 1e-14 * force * width * width * width);
    }
  }
}

TEST_CASE("in single precision, mass and momentum drift by less than the weights are rounded") {
  Fluid<float> fluid(context(), {{16, 4, 4}}, {.viscosity = 0.05, .thermalEnergy = 1e-6});
  fluid.write(FluidQuantity::Density, std::vector<float>(256, 1.02F));
  fluid.write(FluidQuantity::Velocity, std::vector<float>(3 * 256, 0.02F));
  const FluidTotals before = fluid.totals();
  fluid.step(10000);
  const double limit = 10000 * relativeError(1.0F / 18, 1.0 / 18) / 2;
  CHECK(relativeError(fluid.totals().mass - 256, before.mass - 256) < limit);
  CHECK(norm(fluid.totals().momentum - before.momentum) < limit * norm(before.momentum));
}

TEST_SUITE_END();
