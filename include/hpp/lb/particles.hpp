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

/// Particles and the forces on them, on the context's device. A particle's index keys its random numbers.
class Particles {
 public:
  explicit Particles(const ExecutionContext& context, std::span<const Particle> particles = {});

  [[nodiscard]] const ExecutionContext& context() const { return context_; }
  [[nodiscard]] std::int64_t size() const { return particles_.size(); }

  /// Keeps the first particles and their forces; any new ones have default values.
  void resize(std::int64_t count);

  /// Replaces the particles, and resizes to fit. Throws InputError for a value out of range.
  void upload(std::span<const Particle> particles);

  /// These two throw Error rather than return a value that is not finite.
  [[nodiscard]] std::vector<Particle> download() const;
  [[nodiscard]] std::vector<Vector3<double>> forces() const;

  void clearForces();

  /// One Euler step, velocity first, which uses up the forces.
  void move(double timeStep);

  /// On the device, for the caller's own forces and integrators.
  [[nodiscard]] Particle* data() { return particles_.data(); }
  [[nodiscard]] Vector3<double>* forceData() { return forces_.data(); }

 private:
  ExecutionContext context_;
  Buffer<Particle> particles_;
  Buffer<Vector3<double>> forces_;
};

}  // namespace hpp
