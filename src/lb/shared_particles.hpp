// Particles on several ranks: moving them, and sharing those whose nodes lie on more than one.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "hpp/field/blocks.hpp"
#include "lb/particle_loops.hpp"

namespace hpp::detail::inline lb {

/// This rank's particles, in order of id.
std::vector<ParticleRecord> recordsOf(const ExecutionContext& context, const ParticleArrays& arrays);

/// Makes these the particles of this rank, out of `total`. The arrays stay where they are if their size is
/// right.
void assignParticles(Particles& particles, std::int64_t total, std::span<const ParticleRecord> records);

/// A particle belongs to the rank that holds the lowest of its eight nodes, and is a guest on the ranks that
/// hold the others. All of them find the same force on it, and each gives its own nodes their impulses.
class SharedParticles {
 public:
  /// Moves each particle to its rank, and puts this rank's guests after its own. Returns the count of both.
  std::int64_t distribute(const BlockStore& blocks, double spacing, ParticleArrays& arrays);

  /// Turns each rank's part of a value for each of those particles, on the device, into the sum of the parts.
  void addUp(const ExecutionContext& context, Vector3<double>* values) const;

 private:
  std::vector<std::int64_t> findOnBorders(const BlockStore& blocks, double spacing,
                                          const ParticleArrays& arrays);
  void copy(const ExecutionContext& context, ParticleArrays& arrays, std::span<const std::int64_t> places,
            std::span<ParticleRecord> records, bool toArrays);

  /// The places of the particles that came in the last distribution.
  std::int64_t firstArrival_ = 0;
  std::int64_t arrivalCount_ = 0;

  /// For each rank, this one too, the arrivals that have nodes there, in order of id.
  std::map<int, std::vector<std::int64_t>> sharedWith_;

  Buffer<std::int64_t> places_;
  Buffer<ParticleRecord> records_;
};

}  // namespace hpp::detail::inline lb
