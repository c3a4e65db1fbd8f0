// Loop bodies over particles: the coupling of Ahlrichs and Duenweg, and the Euler step.
#pragma once

#include <cstdint>

#include "hpp/lb/particles.hpp"
#include "lb/block_view.hpp"

namespace hpp::detail {

/// Calls visit(site, weight) for those of the eight nodes around a position that the block holds.
template <class Visit>
HPP_HD void forEachCorner(const BlockLattice& block, const Vector3<double>& position, double spacing,
                          const Visit& visit) {
  Cell lowest;
  Vector3<double> fraction;
  for (int axis = 0; axis < 3; ++axis) {
    const double coordinate = position[axis] / spacing - 0.5;
    if (!std::isfinite(coordinate)) return;
    // The index is wrapped, not the position, which could round to exactly the box's length.
    const double below = std::floor(coordinate);
    const std::int64_t period = block.globalSize[axis];
    lowest[axis] = static_cast<std::int64_t>(std::fmod(below, static_cast<double>(period))) + period;
    fraction[axis] = coordinate - below;
  }
  for (int corner = 0; corner < 8; ++corner) {
    Cell node;
    double weight = 1;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int upper = corner >> axis & 1;
      node[axis] = (lowest[axis] + upper) % block.globalSize[axis] - block.origin[axis];
      weight *= upper == 1 ? fraction[axis] : 1 - fraction[axis];
    }
    if (block.interior().contains(node)) visit(block.site(node), weight);
  }
}

/// Adds one block's part of the fluid's velocity at each particle, in lattice units.
template <class T>
struct InterpolateVelocity {
  BlockView<T> block;
  double spacing;
  const Particle* particles;
  Vector3<double>* velocities;

  HPP_HD void operator()(std::int64_t id) const {
    forEachCorner(block, particles[id].position, spacing, [&](const Site& site, double weight) {
      Vector3<T> velocity;
      if (isWall(site.word)) {
        velocity = block.wallVelocities[flagOfWord(site.word)];
      } else {
        const d3q19::Modes<T> m = d3q19::toModes(block.incoming(site, block.parity));
        velocity = (1 / d3q19::densityOf(m)) * Vector3<T>{m[1], m[2], m[3]};
      }
      velocities[id] = velocities[id] + weight * cast<double>(velocity);
    });
  }
};

/// Adds to each particle's force, and turns its entry of `exchange` from the fluid's velocity into the
/// impulse that the fluid takes, both in lattice units.
struct DragParticles {
  const Particle* particles;
  Vector3<double>* forces;
  Vector3<double>* exchange;
  double velocityUnit;
  double momentumUnit;
  double timeStep;
  double thermalEnergy;
  std::uint64_t seed;
  std::uint64_t draw;
  std::int64_t step;
  std::int64_t* runawayStep;

  HPP_HD void operator()(std::int64_t id) const {
    const Particle& particle = particles[id];
    Vector3<double> force =
        particle.friction * (velocityUnit * exchange[id] + particle.drift - particle.velocity);
    if (thermalEnergy > 0) {
      const RandomBits bits = randomBits(seed, RandomPurpose::ParticleNoise, (draw >> 32 << 48) + id,
                                         static_cast<std::uint32_t>(draw));
      const double width = std::sqrt(12 * 2 * particle.friction * thermalEnergy / timeStep);
      for (int a = 0; a < 3; ++a) force[a] += width * (toUniform(bits[a]) - 0.5);
    }
    exchange[id] = (-timeStep / momentumUnit) * force;
    // No stable node can take such an impulse, and a much larger one would overflow its fixed point.
    if (norm(exchange[id]) < 16 && std::isfinite(norm(particle.position))) {
      forces[id] = forces[id] + force;
    } else {
      exchange[id] = {};
      lowerAtomically(*runawayStep, step);
    }
  }
};

struct SpreadImpulses {
  BlockLattice block;
  double spacing;
  const Particle* particles;
  const Vector3<double>* impulses;
  std::int64_t* pendingForce;
  Vector3<ExactSum>* wallShares;  ///< By flag.

  HPP_HD void operator()(std::int64_t id) const {
    forEachCorner(block, particles[id].position, spacing, [&](const Site& site, double weight) {
      for (int a = 0; a < 3; ++a) {
        const double share = weight * impulses[id][a];
        if (isWall(site.word)) {
          wallShares[flagOfWord(site.word)][a].add(share);
        } else {
          addAtomically(pendingForce[a * block.componentStride + site.offset],
                        std::llrint(share / pendingForceUnit));
        }
      }
    });
  }
};

struct MoveParticles {
  Particle* particles;
  Vector3<double>* forces;
  double timeStep;

  HPP_HD void operator()(std::int64_t id) const {
    Particle& particle = particles[id];
    particle.velocity = particle.velocity + (timeStep / particle.mass) * forces[id];
    particle.position = particle.position + timeStep * particle.velocity;
    forces[id] = {};
  }
};

}  // namespace hpp::detail
