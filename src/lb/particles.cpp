#include "hpp/lb/particles.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/core/error.hpp"
#include "lb/checks.hpp"
#include "lb/particle_loops.hpp"

namespace hpp {
namespace {

bool isFinite(const Vector3<double>& v) {
  return std::isfinite(v[0]) && std::isfinite(v[1]) && std::isfinite(v[2]);
}

/// Null if nothing is wrong.
const char* faultOf(const Particle& particle) {
  if (!isFinite(particle.position)) return "its position is not finite";
  if (!isFinite(particle.velocity) || !isFinite(particle.drift)) return "its velocity or drift is not finite";
  if (!(particle.mass > 0)) return "its mass is not positive";
  if (!(particle.friction >= 0) || std::isinf(particle.friction))
    return "its friction is negative or not finite";
  return nullptr;
}

template <class Exception>
void requireValid(std::span<const Particle> particles) {
  for (std::size_t i = 0; i < particles.size(); ++i) {
    if (const char* fault = faultOf(particles[i])) throw Exception(fmt::format("particle {}: {}", i, fault));
  }
}

template <class V>
Buffer<V> resized(const ExecutionContext& context, const Buffer<V>& old, std::int64_t count) {
  Buffer<V> result(context, std::vector<V>(count));
  copyBytes(context, result.data(), old.data(), std::min(old.bytes(), result.bytes()));
  context.synchronize();
  return result;
}

}  // namespace

void detail::requireSameQueue(const Particles& particles, const ExecutionContext& context) {
  if (particles.context().device != context.device || particles.context().stream != context.stream) {
    throw InputError("the particles must be on the fluid's device and stream");
  }
}

Particles::Particles(const ExecutionContext& context, std::span<const Particle> particles)
    : context_(context) {
  upload(particles);
}

void Particles::resize(std::int64_t count) {
  if (count == size()) return;
  if (count < 0) throw InputError(fmt::format("there cannot be {} particles", count));
  requireMemory(context_.device, static_cast<double>(count) * (sizeof(Particle) + sizeof(Vector3<double>)),
                "the particles");
  Buffer<Particle> particles = resized(context_, particles_, count);
  forces_ = resized(context_, forces_, count);
  particles_ = std::move(particles);
}

void Particles::upload(std::span<const Particle> particles) {
  requireValid<InputError>(particles);
  resize(std::ssize(particles));
  copyBytes(context_, data(), particles.data(), particles.size_bytes());
}

std::vector<Particle> Particles::download() const {
  std::vector<Particle> particles = particles_.toHost(context_);
  requireValid<Error>(particles);
  return particles;
}

std::vector<Vector3<double>> Particles::forces() const {
  std::vector<Vector3<double>> forces = forces_.toHost(context_);
  if (!std::ranges::all_of(forces, isFinite)) throw Error("a particle's force is not finite");
  return forces;
}

void Particles::clearForces() { forces_.zero(context_); }

void Particles::move(double timeStep) {
  detail::requirePositive(timeStep, "the particles' time step");
  detail::forEach(context_, size(), detail::MoveParticles{data(), forceData(), timeStep});
}

}  // namespace hpp
