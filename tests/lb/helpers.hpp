// Shared by the fluid's tests.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "hpp/lb/fluid.hpp"
#include "support/support.hpp"

namespace hpp::test {

/// No unit is 1, so that a missing conversion shows. The tests spell out each conversion from these three.
inline constexpr double a = 0.7;
inline constexpr double tau = 0.04;
inline constexpr double rho0 = 2.3;
inline constexpr LatticeUnits units{a, tau, rho0};

inline constexpr double speedUnit = a / tau;
inline constexpr double viscosityUnit = a * a / tau;
inline constexpr double massUnit = rho0 * a * a * a;
inline constexpr double forceUnit = massUnit * a / (tau * tau);
inline constexpr double forceDensityUnit = rho0 * a / (tau * tau);
inline constexpr double stressUnit = rho0 * a * a / (tau * tau);
inline constexpr double energyUnit = massUnit * a * a / (tau * tau);

/// The context itself on a GPU, and every instruction set on the CPU.
inline std::vector<ExecutionContext> backEnds() {
  if (context().onGpu()) return {context()};
  std::vector<ExecutionContext> all;
  for (const auto set :
       {InstructionSet::Scalar, InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512}) {
    if (supported(set)) all.push_back({Device::Cpu, nullptr, 3, set});
  }
  return all;
}

inline CellInterval boxOf(const Cell& cells) { return {{0, 0, 0}, cells - Cell{1, 1, 1}}; }

template <class V>
Vector3<V> along(int axis, V value, V others = 0) {
  Vector3<V> result{others, others, others};
  result[axis] = value;
  return result;
}

/// One value for each node, in order of id.
template <class Function>
auto tabulate(const Cell& cells, const Function& valueAt) {
  std::vector<decltype(valueAt(cells))> values(boxOf(cells).count());
  for (std::size_t id = 0; id < values.size(); ++id) values[id] = valueAt(boxOf(cells).cellAt(id));
  return values;
}

template <class T>
std::vector<T> randomValues(std::mt19937& random, std::int64_t count, double scale) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(scale * (random() * 0x1p-31 - 1));
  return values;
}

inline Vector3<double> randomVector(std::mt19937& random, double scale) {
  const std::vector<double> v = randomValues<double>(random, 3, scale);
  return {v[0], v[1], v[2]};
}

/// NaN if either holds one.
template <class A, class B>
double largestDifference(const A& first, const B& second) {
  REQUIRE(std::size(first) == std::size(second));
  double largest = 0;
  for (std::size_t i = 0; i < std::size(first); ++i) {
    const double difference = std::abs(static_cast<double>(first[i]) - static_cast<double>(second[i]));
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

inline double relativeError(double value, double expected) { return std::abs(value / expected - 1); }

/// Flag 1 inside a centred sphere that nominally fills `fraction` of a cube.
inline std::vector<std::int32_t> sphereFlags(std::int64_t side, double fraction) {
  const double radius = side * std::cbrt(3 * fraction / (4 * pi));
  return tabulate({side, side, side}, [&](const Cell& node) -> std::int32_t {
    return norm(cast<double>(node) - filled<double, 3>((side - 1) / 2.0)) < radius;
  });
}

/// A small fluid that uses every feature, with some particles.
template <class T>
struct BusyScene {
  Fluid<T> fluid;
  Particles particles;

  explicit BusyScene(const ExecutionContext& where, const Cell& blocks = {1, 1, 1}, unsigned seed = 1)
      : fluid(where, {{19, 6, 5}, units, blocks},
              {.viscosity = 0.08 * viscosityUnit,
               .bulkViscosity = 0.2 * viscosityUnit,
               .forceDensity = forceDensityUnit * Vector3<double>{1e-5, -2e-5, 0},
               .thermalEnergy = 1e-5 * energyUnit,
               .seed = seed}),
        particles(where) {
    std::mt19937 random(seed);
    fluid.addBoundary();
    fluid.addBoundary(randomVector(random, 0.01 * speedUnit));
    fluid.setFlags(tabulate(fluid.domain().cells, [&](const Cell&) -> std::int32_t {
      return random() % 6 == 0 ? 1 + random() % 2 : 0;
    }));
    fluid.write(FluidQuantity::NodeForce,
                randomValues<T>(random, 3 * fluid.nodeCount(), 1e-5 * forceDensityUnit));
    std::vector<Particle> list(40);
    for (Particle& particle : list) {
      particle = {randomVector(random, 20 * a), randomVector(random, 0.01 * speedUnit), 20 * massUnit,
                  0.3 * massUnit / tau, randomVector(random, 1e-3 * speedUnit)};
    }
    particles.upload(list);
  }

  /// Ends between a coupling and the steps that take its forces.
  void run(int steps) {
    for (int i = 0; i < steps; ++i) {
      particles.move(tau);
      fluid.step();
      fluid.couple(particles, tau);
    }
  }

  /// All that can be seen of it, in lattice units.
  [[nodiscard]] std::vector<double> state() const {
    const std::vector<T> populations = fluid.read(FluidQuantity::Populations);
    std::vector<double> values(populations.begin(), populations.end());
    const auto add = [&](const Vector3<double>& v, double unit) {
      for (const double value : v.values) values.push_back(value / unit);
    };
    for (int boundary = 1; boundary <= fluid.boundaryCount(); ++boundary)
      add(fluid.boundaryForce(boundary), forceUnit);
    for (const Particle& particle : particles.download()) add(particle.position, a);
    for (const Vector3<double>& force : particles.forces()) add(force, forceUnit);
    add(fluid.totals().momentum, massUnit * speedUnit);
    return values;
  }
};

}  // namespace hpp::test
