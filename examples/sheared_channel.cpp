// Thermal particles in water between two sliding walls, in SI units. Prints their mean velocity across the
// channel beside Couette's line, the two temperatures and the stress on a wall.
// Usage: sheared_channel [auto|cpu|cuda]
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <vector>

#include "hpp/lb/fluid.hpp"

namespace {

constexpr double boltzmann = 1.380649e-23;
constexpr double temperature = 300;
constexpr double viscosity = 1e-6;
constexpr double wallSpeed = 10;
constexpr hpp::LatticeUnits units{.spacing = 10e-9, .timeStep = 2e-11, .density = 1000};

// The lowest and the highest layer along z are walls, whose surfaces lie midway between nodes.
constexpr hpp::Cell cells{32, 32, 26};
constexpr double gap = (cells[2] - 2) * units.spacing;
constexpr int particleLayers = 5;

double couetteVelocity(double z) { return wallSpeed * (2 * (z - units.spacing) / gap - 1); }

/// Walls do not repel particles, so these start in layers well clear of them.
std::vector<hpp::Particle> layeredParticles() {
  std::vector<hpp::Particle> particles;
  for (int i = 0; i < 64 * particleLayers; ++i) {
    const int layer = i % particleLayers;
    const int row = i / particleLayers / 8;
    const int column = i / particleLayers % 8;
    particles.push_back(
        {.position = units.spacing * hpp::Vector3<double>{4.0 * column, 4.0 * row, 5.0 + 4 * layer},
         .mass = 20 * units.mass(),
         .friction = 0.2 * units.friction()});
  }
  return particles;
}

void run(const hpp::ExecutionContext& context) {
  hpp::Fluid<float> fluid(context, {cells, units},
                          {.viscosity = viscosity, .thermalEnergy = boltzmann * temperature, .seed = 1});
  const int lower = fluid.addBoundary({-wallSpeed, 0, 0});
  const int upper = fluid.addBoundary({wallSpeed, 0, 0});
  std::vector<std::int32_t> flags(fluid.nodeCount());
  std::fill_n(flags.begin(), cells[0] * cells[1], lower);
  std::fill_n(flags.rbegin(), cells[0] * cells[1], upper);
  fluid.setFlags(flags);

  hpp::Particles particles(context, layeredParticles());
  const auto advance = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      fluid.couple(particles, units.timeStep);
      particles.move(units.timeStep);
      fluid.step();
    }
  };
  advance(1500);

  // The temperatures come from the motion along y, where there is no mean flow.
  constexpr int samples = 100;
  const double share = 1.0 / (samples * static_cast<double>(particles.size()));
  double heights[particleLayers] = {};
  double velocities[particleLayers] = {};
  double particleEnergy = 0;
  double fluidEnergy = 0;
  double wallForce = 0;
  for (int sample = 0; sample < samples; ++sample) {
    advance(40);
    int index = 0;
    for (const hpp::Particle& particle : particles.download()) {
      const int layer = index++ % particleLayers;
      heights[layer] += share * particleLayers * particle.position[2];
      velocities[layer] += share * particleLayers * particle.velocity[0];
      particleEnergy += share * particle.mass * particle.velocity[1] * particle.velocity[1];
    }
    const std::vector<float> velocity = fluid.read(hpp::FluidQuantity::Velocity);
    const auto nodes = static_cast<double>(fluid.totals().nodes);
    for (std::size_t i = 1; i < velocity.size(); i += 3) {
      fluidEnergy += units.mass() * velocity[i] * velocity[i] / (samples * nodes);
    }
    wallForce += fluid.boundaryForce(lower)[0] / samples;
  }

  fmt::print("on {}\nheight (nm)  particles (m/s)  Couette (m/s)\n", context.describe());
  for (int layer = 0; layer < particleLayers; ++layer) {
    fmt::print("{:11.1f}  {:15.2f}  {:13.2f}\n", 1e9 * (heights[layer] - units.spacing), velocities[layer],
               couetteVelocity(heights[layer]));
  }
  fmt::print("temperature: fluid {:.0f} K, particles {:.0f} K, set {:.0f} K\n", fluidEnergy / boltzmann,
             particleEnergy / boltzmann, temperature);
  fmt::print("wall stress: {:.1f} kPa, Couette {:.1f} kPa\n",
             1e-3 * wallForce / (cells[0] * cells[1] * units.spacing * units.spacing),
             1e-3 * units.density * viscosity * 2 * wallSpeed / gap);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(hpp::makeContext(argc > 1 ? argv[1] : "auto"));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
