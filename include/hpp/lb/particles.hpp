// Point particles that a Fluid drags and kicks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hpp/core/memory.hpp"
#include "hpp/core/tensor.hpp"

namespace hpp {

/// In the fluid's units. The position may lie outside the box, and is never wrapped.
struct Particle {
  Vector3<double> position{};
  Vector3<double> velocity{};
  double mass = 1;
  double friction = 1;
  Vector3<double> drift{};  ///< The velocity through the fluid at which friction vanishes (electrophoresis).

  bool operator==(const Particle&) const = default;
};

class Particles;

namespace detail::inline lb {
/// The particles that one rank holds. The arrays may have room for more.
struct ParticleArrays {
  std::int64_t total = 0;  ///< On all ranks.
  std::int64_t count = 0;
  Buffer<Particle> particles;
  Buffer<Vector3<double>> forces;
  Buffer<std::int64_t> ids;

  [[nodiscard]] std::int64_t capacity() const { return particles.size(); }
};

ParticleArrays& arraysOf(Particles& particles);
const ParticleArrays& arraysOf(const Particles& particles);
}  // namespace detail::inline lb

/// Particles and the forces on them, on the context's device. A particle's id is its index in the whole list,
/// and keys its random numbers.
///
/// Given a context with ranks, each rank holds some of them, and Fluid::couple changes which. Every rank
/// makes the same calls. Those with "own" in their names, and the pointers, are about this rank's particles
/// alone.
class Particles {
 public:
  explicit Particles(const ExecutionContext& context, std::span<const Particle> particles = {});
  ~Particles() = default;

  /// These leave the other set empty.
  Particles(Particles&& other) noexcept;
  Particles& operator=(Particles&& other) noexcept;

  [[nodiscard]] const ExecutionContext& context() const { return context_; }
  [[nodiscard]] std::int64_t size() const { return own_.total; }
  [[nodiscard]] std::int64_t ownCount() const { return own_.count; }

  /// Keeps the first particles and their forces; any new ones have default values.
  void resize(std::int64_t count);

  /// Replaces the particles, and resizes to fit. Throws InputError for a value out of range.
  void upload(std::span<const Particle> particles);

  /// The same for the list that the ranks' parts make in rank order, which no rank need hold. Clears the
  /// forces.
  void uploadOwn(std::span<const Particle> part);

  /// These two throw Error rather than return a value that is not finite.
  [[nodiscard]] std::vector<Particle> download() const;
  [[nodiscard]] std::vector<Vector3<double>> forces() const;

  /// In the order of data(), which on one rank is that of the ids.
  [[nodiscard]] std::vector<Particle> downloadOwn() const;
  [[nodiscard]] std::vector<std::int64_t> ownIds() const;

  void clearForces();

  /// One Euler step, velocity first, which uses up the forces.
  void move(double timeStep);

  /// On the device, for the caller's own forces and integrators: ownCount() of each. On several ranks they
  /// hold until the next coupling.
  [[nodiscard]] Particle* data() { return own_.particles.data(); }
  [[nodiscard]] Vector3<double>* forceData() { return own_.forces.data(); }
  [[nodiscard]] const std::int64_t* idData() const { return own_.ids.data(); }

 private:
  friend detail::ParticleArrays& detail::lb::arraysOf(Particles&);
  friend const detail::ParticleArrays& detail::lb::arraysOf(const Particles&);

  ExecutionContext context_;
  detail::ParticleArrays own_;
};

}  // namespace hpp
