#include "hpp/lb/particles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/for_each.hpp"
#include "core/ranks.hpp"
#include "hpp/core/error.hpp"
#include "lb/checks.hpp"
#include "lb/shared_particles.hpp"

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

/// idOf(i) is the id of the particle at index i.
template <class Exception, class IdOf = std::identity>
void requireValid(std::span<const Particle> particles, const IdOf& idOf = {}) {
  for (std::int64_t i = 0; i < std::ssize(particles); ++i) {
    if (const char* fault = faultOf(particles[i]))
      throw Exception(fmt::format("particle {}: {}", idOf(i), fault));
  }
}

void requireFinite(std::span<const Vector3<double>> forces) {
  if (!std::ranges::all_of(forces, isFinite)) throw Error("a particle's force is not finite");
}

void requireRoom(const ExecutionContext& context, std::int64_t count) {
  detail::failTogether(context, [&] {
    requireMemory(context.device, static_cast<double>(count) * sizeof(detail::ParticleRecord),
                  "the particles");
  });
}

/// One array's values from all ranks, by id.
template <class V>
std::vector<V> gathered(const Particles& particles, const Buffer<V>& own) {
  const ExecutionContext& context = particles.context();
  if (context.rankCount() == 1) return own.toHost(context, particles.ownCount());
  const std::vector<std::int64_t> ids = detail::gatherToAll(context, particles.ownIds());
  const std::vector<V> values = detail::gatherToAll(context, own.toHost(context, particles.ownCount()));
  std::vector<V> byId(ids.size());
  for (std::size_t at = 0; at < ids.size(); ++at) byId[ids[at]] = values[at];
  return byId;
}

}  // namespace

void detail::requireSameQueue(const Particles& particles, const ExecutionContext& context) {
  if (particles.context().device != context.device || particles.context().stream != context.stream) {
    throw InputError("the particles must be on the fluid's device and stream");
  }
  requireSameRanks(particles, context);
}

void detail::requireSameRanks(const Particles& particles, const ExecutionContext& context) {
  const ExecutionContext& theirs = particles.context();
  if (theirs.ranks != context.ranks && std::max(theirs.rankCount(), context.rankCount()) > 1)
    throw InputError("the particles must be on the fluid's ranks");
}

bool detail::isSound(const Particle& particle, const Vector3<double>& force) {
  return faultOf(particle) == nullptr && isFinite(force);
}

void detail::requireSound(const Particles& particles) {
  static_cast<void>(particles.downloadOwn());
  failTogether(particles.context(), [&] {
    requireFinite(arraysOf(particles).forces.toHost(particles.context(), particles.ownCount()));
  });
}

detail::ParticleArrays& detail::arraysOf(Particles& particles) { return particles.own_; }
const detail::ParticleArrays& detail::arraysOf(const Particles& particles) { return particles.own_; }

Particles::Particles(const ExecutionContext& context, std::span<const Particle> particles)
    : context_(context) {
  upload(particles);
}

Particles::Particles(Particles&& other) noexcept { *this = std::move(other); }

Particles& Particles::operator=(Particles&& other) noexcept {
  context_ = other.context_;
  own_ = std::exchange(other.own_, {});
  return *this;
}

void Particles::resize(std::int64_t count) {
  if (count == size()) return;
  if (count < 0) throw InputError(fmt::format("there cannot be {} particles", count));
  const detail::Share added = detail::shareOf(context_, std::max<std::int64_t>(count - size(), 0));
  requireRoom(context_, std::min(own_.count, count) + added.count);
  std::vector<detail::ParticleRecord> records = detail::recordsOf(context_, own_);
  std::erase_if(records, [&](const detail::ParticleRecord& record) { return record.id >= count; });
  records.reserve(records.size() + added.count);
  for (std::int64_t k = added.first; k < added.end(); ++k) records.push_back({size() + k});
  detail::assignParticles(*this, count, records);
}

void Particles::upload(std::span<const Particle> particles) {
  requireValid<InputError>(particles);
  resize(std::ssize(particles));
  std::vector<Particle> own;
  if (context_.rankCount() > 1) {
    for (const std::int64_t id : ownIds()) own.push_back(particles[id]);
    particles = own;
  }
  copyBytes(context_, data(), particles.data(), particles.size_bytes());
}

void Particles::uploadOwn(std::span<const Particle> part) {
  const std::vector<std::int64_t> counts = detail::gatherToAll<std::int64_t>(context_, {std::ssize(part)});
  const std::int64_t first = std::reduce(counts.begin(), counts.begin() + context_.rank());
  detail::failTogether(context_,
                       [&] { requireValid<InputError>(part, [&](std::int64_t i) { return first + i; }); });
  requireRoom(context_, std::ssize(part));
  std::vector<detail::ParticleRecord> records(part.size());
  for (std::int64_t i = 0; i < std::ssize(part); ++i) records[i] = {first + i, part[i]};
  detail::assignParticles(*this, std::reduce(counts.begin(), counts.end()), records);
}

std::vector<Particle> Particles::download() const {
  std::vector<Particle> particles = gathered(*this, own_.particles);
  requireValid<Error>(particles);
  return particles;
}

std::vector<Vector3<double>> Particles::forces() const {
  std::vector<Vector3<double>> forces = gathered(*this, own_.forces);
  requireFinite(forces);
  return forces;
}

std::vector<Particle> Particles::downloadOwn() const {
  std::vector<Particle> particles = own_.particles.toHost(context_, own_.count);
  detail::failTogether(context_,
                       [&] { requireValid<Error>(particles, [&](std::int64_t i) { return ownIds()[i]; }); });
  return particles;
}

std::vector<std::int64_t> Particles::ownIds() const { return own_.ids.toHost(context_, own_.count); }

void Particles::clearForces() { own_.forces.zero(context_); }

void Particles::move(double timeStep) {
  detail::requirePositive(timeStep, "the particles' time step");
  detail::forEach(context_, own_.count, detail::MoveParticles{data(), forceData(), timeStep});
}

}  // namespace hpp
