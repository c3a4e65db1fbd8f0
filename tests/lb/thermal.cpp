// Fluctuations, and particles.
#include <numeric>

#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr double kT = 1e-4;

/// The mean of independent samples, and its standard error.
std::pair<double, double> meanAndError(const std::vector<double>& samples) {
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double square = 0;
  for (const double sample : samples) square += (sample - mean) * (sample - mean);
  return {mean, std::sqrt(square / (count * (count - 1)))};
}

Vector3<double> momentumOf(const std::vector<Particle>& particles) {
  Vector3<double> sum{};
  for (const Particle& particle : particles) sum = sum + particle.mass * particle.velocity;
  return sum;
}

/// On nodes, on the edges of the box and of its blocks, far outside, and anywhere.
std::vector<Particle> awkwardParticles(const LatticeUnits& inUnits) {
  std::mt19937 random(4);
  std::vector<Vector3<double>> positions{{0.5, 3.5, 7.5}, {4, 4, 4}, {-1e-30, 2, -1e-30},
                                         {8, 8, 8},       {0, 0, 0}, {-1000.25, 1e6, 4}};
  while (positions.size() < 20) positions.push_back(randomVector(random, 8));
  std::vector<Particle> particles;
  particles.reserve(positions.size());
  for (const Vector3<double>& position : positions) {
    particles.push_back({inUnits.spacing * position, randomVector(random, 0.003 * inUnits.velocity()),
                         20 * inUnits.mass(), 0.4 * inUnits.friction()});
  }
  return particles;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("every mode has its share of the thermal energy", T, float, double) {
  Fluid<T> fluid(context(), {{12, 12, 12}, units},
                 {.viscosity = 0.05 * viscosityUnit, .thermalEnergy = kT * energyUnit, .seed = 1});
  fluid.step(500);
  d3q19::Modes<double> variances{};
  double temperature = 0;
  constexpr int samples = 1000;
  for (int sample = 0; sample < samples; ++sample) {
    fluid.step(2);
    const std::vector<T> populations = fluid.read(FluidQuantity::Populations);
    for (std::int64_t id = 0; id < fluid.nodeCount(); ++id) {
      d3q19::Populations<double> f;
      std::copy_n(&populations[19 * id], 19, f.values);
      const d3q19::Modes<double> m = d3q19::toModes(f);
      for (int k = 0; k < 19; ++k) variances[k] += m[k] * m[k] / (samples * fluid.nodeCount());
    }
    if (sample % 10 == 0) temperature += 10 * fluid.totals().thermalEnergy / samples;
  }
  for (int k = 0; k < 19; ++k)
    CHECK_MESSAGE(relativeError(variances[k], 3 * kT * d3q19::modeNorm(k)) < 0.01, "mode ", k);
  CHECK(relativeError(temperature, kT * energyUnit) < 0.01);
  if (sizeof(T) == 8) {
    CHECK(std::abs(fluid.totals().mass / massUnit - 1728) < 1e-11);
    CHECK(norm(fluid.totals().momentum) < 1e-11 * massUnit * speedUnit);
  }
}

TEST_CASE("noise drives no mean flow in a closed box") {
  const Cell cells{6, 6, 6};
  Fluid<double> fluid(context(), {cells, units},
                      {.viscosity = 0.1 * viscosityUnit, .thermalEnergy = kT * energyUnit, .seed = 2});
  fluid.addBoundary();
  fluid.setFlags(
      tabulate(cells, [](const Cell& node) -> std::int32_t { return node[0] * node[1] * node[2] == 0; }));
  fluid.step(200);
  // Each batch is far longer than the box remembers.
  std::vector batches(3 * fluid.nodeCount(), std::vector<double>(40));
  for (int batch = 0; batch < 40; ++batch) {
    for (int sample = 0; sample < 50; ++sample) {
      fluid.step(5);
      const std::vector<double> flux = fluid.read(FluidQuantity::MassFlux);
      for (std::size_t i = 0; i < flux.size(); ++i) batches[i][batch] += flux[i];
    }
  }
  std::vector<double> squaredScores;
  for (const std::vector<double>& series : batches) {
    if (const auto [mean, error] = meanAndError(series); error > 0)
      squaredScores.push_back(std::pow(mean / error, 2));
  }
  CHECK(squaredScores.size() == 3 * 125);
  CHECK(std::ranges::max(squaredScores) < 4.5 * 4.5);
  CHECK(meanAndError(squaredScores).first < 1.3);
}

TEST_CASE("particles take the fluid's temperature, and momentum is conserved") {
  Fluid<double> fluid(context(), {{8, 8, 8}, units},
                      {.viscosity = viscosityUnit / 6, .thermalEnergy = kT * energyUnit, .seed = 3});
  Particles particles(context(), awkwardParticles(units));
  const Vector3<double> start = momentumOf(particles.download());
  std::vector<double> temperatures;
  // The scheme runs 4% hot with this friction, and this many steps bring the standard error to 0.5%.
  for (int step = 0; step < 48000; ++step) {
    fluid.couple(particles, tau);
    particles.move(tau);
    fluid.step();
    if (step < 500 || step % 10 != 0) continue;
    for (const Particle& particle : particles.download()) {
      temperatures.push_back(particle.mass * dot(particle.velocity, particle.velocity) / 3);
    }
  }
  CHECK(relativeError(meanAndError(temperatures).first, kT * energyUnit) < 0.06);
  CHECK(norm(momentumOf(particles.download()) + fluid.totals().momentum - start) <
        1e-10 * massUnit * speedUnit);
}

TEST_CASE("fluid, particles and walls together conserve momentum, with blocks and substeps") {
  const Cell cells{8, 8, 8};
  Fluid<double> fluid(context(), {cells, {}, {2, 2, 2}}, {.thermalEnergy = kT});
  fluid.addBoundary({0.01, 0, 0});
  fluid.addBoundary();
  fluid.setFlags(tabulate(cells, [](const Cell& node) -> std::int32_t {
    return node[2] == 0 ? 1 : (node[1] == 3 && node[0] > 2 ? 2 : 0);
  }));
  Particles particles(context(), awkwardParticles({}));
  Vector3<double> expected = momentumOf(particles.download());
  for (int step = 0; step < 15; ++step) {
    for (int substep = 0; substep < 2 && step % 4 != 2; ++substep) {
      fluid.couple(particles, 0.5);
      particles.move(0.5);
    }
    fluid.step();
    expected = expected - fluid.boundaryForce(1) - fluid.boundaryForce(2);
    CHECK(norm(momentumOf(particles.download()) + fluid.totals().momentum - expected) < 1e-13);
  }
}

TEST_CASE("friction acts on the velocity interpolated between nodes and walls") {
  const Cell cells{4, 5, 6};
  const auto field = [](const Vector3<double>& x) {
    return 1e-4 * speedUnit * Vector3<double>{x[0] * x[1] * x[2], x[1] - x[2], 3};
  };
  Fluid<double> fluid(context(), {cells, units, {2, 1, 3}}, {.viscosity = viscosityUnit / 6});
  for (std::int64_t id = 0; id < fluid.nodeCount(); ++id) {
    const Cell node = boxOf(cells).cellAt(id);
    fluid.setVelocity(node, field(cast<double>(node) + Vector3<double>{0.5, 0.5, 0.5}));
  }
  const Cell wall{2, 2, 2};
  fluid.setFlags(std::vector{wall}, std::vector{fluid.addBoundary(field({2.5, 2.5, 2.5}))});

  const Vector3<double> inside{1.8, 2.9, 2.2};
  const Vector3<double> acrossEdge = 0.5 * (field({0.5, 1.5, 1.5}) + field({3.5, 1.5, 1.5}));
  const std::pair<Vector3<double>, Vector3<double>> cases[] = {
      {inside, field(inside)},
      {inside + Vector3<double>{-8, 5, 60}, field(inside)},
      {{-1e-30, 1.5, 1.5}, acrossEdge},
      {{4, 1.5, 1.5}, acrossEdge}};
  for (const auto& [position, velocity] : cases) {
    const Particle particle{a * position, {0.01, 0, 0.02}, 1, 3.5, {0, 0.03, 0}};
    Particles particles(context(), std::vector{particle});
    fluid.couple(particles, tau);
    CHECK(norm(particles.forces()[0] + 3.5 * (particle.velocity - velocity - particle.drift)) < 1e-13);
  }
}

TEST_CASE("a set of particles keeps its forces until they are cleared") {
  Fluid<float> fluid(context(), {{4, 4, 4}}, {});
  const Particle moving{{1, 1, 1}, {0.01, 0, 0}, 10, 0.5};
  Particles particles(context(), std::vector{moving});
  fluid.couple(particles, 1);
  particles.resize(2);
  fluid.couple(particles, 1);
  CHECK(particles.download() == std::vector{moving, Particle{}});
  CHECK(particles.forces() == std::vector<Vector3<double>>{{-0.01, 0, 0}, {}});
  particles.clearForces();
  CHECK(particles.forces()[0] == Vector3<double>{});
  particles.resize(0);
  fluid.couple(particles, 1);
  CHECK(particles.download().empty());
}

TEST_SUITE_END();
