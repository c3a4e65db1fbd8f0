// Loop bodies over particles: the coupling of Ahlrichs and Duenweg, and the Euler step.
#pragma once

#include <cstdint>

#include "hpp/lb/particles.hpp"
#include "lb/block_view.hpp"

namespace hpp::detail::inline lb {

/// The eight nodes around a position, in global indices.
struct Corners {
  Cell lower{};
  Cell upper{};
  Vector3<double> fraction{};  ///< Of the way from the lower to the upper.

  /// False if the position is not finite.
  HPP_HD bool find(const Vector3<double>& position, double spacing, const Cell& cells) {
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double coordinate = position[axis] / spacing - 0.5;
      if (!std::isfinite(coordinate)) return false;
      // The index is wrapped, not the position, which could round to exactly the box's length.
      const double below = std::floor(coordinate);
      lower[axis] = static_cast<std::int64_t>(std::fmod(below, static_cast<double>(cells[axis])));
      if (lower[axis] < 0) lower[axis] += cells[axis];
      upper[axis] = lower[axis] + 1 < cells[axis] ? lower[axis] + 1 : 0;
      fraction[axis] = coordinate - below;
    }
    return true;
  }

  [[nodiscard]] HPP_HD Cell node(int corner) const {
    return {(corner & 1) != 0 ? upper[0] : lower[0], (corner & 2) != 0 ? upper[1] : lower[1],
            (corner & 4) != 0 ? upper[2] : lower[2]};
  }
};

/// Calls visit(site, weight) for those of the eight nodes around a position that the block holds.
template <class Visit>
HPP_HD void forEachCorner(const BlockLattice& block, const Vector3<double>& position, double spacing,
                          const Visit& visit) {
  Corners corners;
  if (!corners.find(position, spacing, block.globalSize)) return;
  for (int corner = 0; corner < 8; ++corner) {
    double weight = 1;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      weight *= (corner >> axis & 1) == 1 ? corners.fraction[axis] : 1 - corners.fraction[axis];
    const Cell node = corners.node(corner) - block.origin;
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

  HPP_HD void operator()(std::int64_t at) const {
    forEachCorner(block, particles[at].position, spacing, [&](const Site& site, double weight) {
      Vector3<T> velocity;
      if (isWall(site.word)) {
        velocity = block.wallVelocities[flagOfWord(site.word)];
      } else {
        const d3q19::Modes<T> m = d3q19::toModes(block.incoming(site, block.parity));
        velocity = (1 / d3q19::densityOf(m)) * Vector3<T>{m[1], m[2], m[3]};
      }
      velocities[at] = velocities[at] + weight * cast<double>(velocity);
    });
  }
};

/// Adds to each particle's force, and turns its entry of `exchange` from the fluid's velocity into the
/// impulse that the fluid takes, both in lattice units.
struct DragParticles {
  const Particle* particles;
  Vector3<double>* forces;
  const std::int64_t* ids;
  Vector3<double>* exchange;
  double velocityUnit;
  double momentumUnit;
  double timeStep;
  double thermalEnergy;
  std::uint64_t seed;
  std::uint64_t draw;
  std::int64_t step;
  std::int64_t* runawayStep;

  HPP_HD void operator()(std::int64_t at) const {
    const Particle& particle = particles[at];
    Vector3<double> force =
        particle.friction * (velocityUnit * exchange[at] + particle.drift - particle.velocity);
    if (thermalEnergy > 0) {
      const RandomBits bits = randomBits(seed, RandomPurpose::ParticleNoise, (draw >> 32 << 48) + ids[at],
                                         static_cast<std::uint32_t>(draw));
      const double width = std::sqrt(12 * 2 * particle.friction * thermalEnergy / timeStep);
      for (int a = 0; a < 3; ++a) force[a] += width * (toUniform(bits[a]) - 0.5);
    }
    exchange[at] = (-timeStep / momentumUnit) * force;
    // No stable node can take such an impulse, and a much larger one would overflow its fixed point.
    if (norm(exchange[at]) < 16 && std::isfinite(norm(particle.position))) {
      forces[at] = forces[at] + force;
    } else {
      exchange[at] = {};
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

  HPP_HD void operator()(std::int64_t at) const {
    forEachCorner(block, particles[at].position, spacing, [&](const Site& site, double weight) {
      for (int a = 0; a < 3; ++a) {
        const double share = weight * impulses[at][a];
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

  HPP_HD void operator()(std::int64_t at) const {
    Particle& particle = particles[at];
    particle.velocity = particle.velocity + (timeStep / particle.mass) * forces[at];
    particle.position = particle.position + timeStep * particle.velocity;
    forces[at] = {};
  }
};

/// A particle on its way to another rank or to a file.
struct ParticleRecord {
  std::int64_t id = 0;
  Particle particle{};
  Vector3<double> force{};
};

/// Lists, in any order, the particles that have a node outside this rank's.
struct FindParticlesOnBorders {
  const Particle* particles;
  double spacing;
  Cell cells;
  CellInterval ownNodes;
  std::int64_t* found;  ///< Their number, and then their places.

  HPP_HD void operator()(std::int64_t at) const {
    Corners corners;
    if (!corners.find(particles[at].position, spacing, cells)) return;
    if (!ownNodes.contains(corners.lower) || !ownNodes.contains(corners.upper))
      found[1 + addAtomically(found[0], 1)] = at;
  }
};

/// Moves records from or to places in a rank's arrays.
struct CopyParticles {
  Particle* particles;
  Vector3<double>* forces;
  std::int64_t* ids;
  const std::int64_t* places;
  ParticleRecord* records;
  bool toArrays;

  HPP_HD void operator()(std::int64_t k) const {
    const std::int64_t at = places[k];
    if (toArrays) {
      ids[at] = records[k].id;
      particles[at] = records[k].particle;
      forces[at] = records[k].force;
    } else {
      records[k] = {ids[at], particles[at], forces[at]};
    }
  }
};

}  // namespace hpp::detail::inline lb
