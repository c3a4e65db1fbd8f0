#include "lb/shared_particles.hpp"

#include <algorithm>

#include "core/for_each.hpp"
#include "core/ranks.hpp"

namespace hpp::detail::inline lb {
namespace {

/// Keeps the first `kept` values. The spare room saves most steps an allocation.
template <class V>
void makeRoom(const ExecutionContext& context, Buffer<V>& buffer, std::int64_t count, std::int64_t kept = 0) {
  if (buffer.size() >= count) return;
  Buffer<V> larger(context.device, count + count / 8 + 16);
  copyBytes(context, larger.data(), buffer.data(), kept * sizeof(V));
  context.synchronize();
  buffer = std::move(larger);
}

/// The ranks that hold a particle's nodes, its own first.
std::vector<int> ranksAround(const BlockStore& blocks, double spacing, const Particle& particle) {
  Corners corners;
  corners.find(particle.position, spacing, blocks.cells());
  std::vector<int> ranks;
  for (int corner = 0; corner < 8; ++corner) {
    const int rank = blocks.rankOfCell(corners.node(corner));
    if (std::ranges::find(ranks, rank) == ranks.end()) ranks.push_back(rank);
  }
  return ranks;
}

template <class V>
void uploadColumn(const ExecutionContext& context, Buffer<V>& column, std::span<const ParticleRecord> records,
                  V ParticleRecord::*member) {
  std::vector<V> values(records.size());
  std::ranges::transform(records, values.begin(), member);
  copyBytes(context, column.data(), values.data(), std::span(values).size_bytes());
}

}  // namespace

std::vector<ParticleRecord> recordsOf(const ExecutionContext& context, const ParticleArrays& arrays) {
  const std::vector<std::int64_t> ids = arrays.ids.toHost(context, arrays.count);
  const std::vector<Particle> particles = arrays.particles.toHost(context, arrays.count);
  const std::vector<Vector3<double>> forces = arrays.forces.toHost(context, arrays.count);
  std::vector<ParticleRecord> records(arrays.count);
  for (std::int64_t at = 0; at < arrays.count; ++at) records[at] = {ids[at], particles[at], forces[at]};
  if (context.rankCount() > 1) std::ranges::sort(records, {}, &ParticleRecord::id);
  return records;
}

void assignParticles(Particles& particles, std::int64_t total, std::span<const ParticleRecord> records) {
  const ExecutionContext& context = particles.context();
  ParticleArrays& arrays = arraysOf(particles);
  const std::int64_t count = std::ssize(records);
  if (count != arrays.count)
    arrays = {total, count, {context.device, count}, {context.device, count}, {context.device, count}};
  arrays.total = total;
  uploadColumn(context, arrays.particles, records, &ParticleRecord::particle);
  uploadColumn(context, arrays.forces, records, &ParticleRecord::force);
  uploadColumn(context, arrays.ids, records, &ParticleRecord::id);
}

std::vector<std::int64_t> SharedParticles::findOnBorders(const BlockStore& blocks, double spacing,
                                                         const ParticleArrays& arrays) {
  const ExecutionContext& context = blocks.context();
  makeRoom(context, places_, 1 + arrays.count);
  fillBytes(context, places_.data(), 0, sizeof(std::int64_t));
  forEach(context, arrays.count,
          FindParticlesOnBorders{arrays.particles.data(), spacing, blocks.cells(), blocks.ownCells(),
                                 places_.data()});
  std::vector<std::int64_t> places(places_.toHost(context, 1)[0]);
  copyBytes(context, places.data(), places_.data() + 1, std::span(places).size_bytes());
  std::ranges::sort(places);
  return places;
}

void SharedParticles::copy(const ExecutionContext& context, ParticleArrays& arrays,
                           std::span<const std::int64_t> places, std::span<ParticleRecord> records,
                           bool toArrays) {
  makeRoom(context, places_, std::ssize(places));
  makeRoom(context, records_, std::ssize(places));
  copyBytes(context, places_.data(), places.data(), places.size_bytes());
  if (toArrays) copyBytes(context, records_.data(), records.data(), records.size_bytes());
  forEach(context, std::ssize(places),
          CopyParticles{arrays.particles.data(), arrays.forces.data(), arrays.ids.data(), places_.data(),
                        records_.data(), toArrays});
  if (!toArrays) copyBytes(context, records.data(), records_.data(), records.size_bytes());
}

std::int64_t SharedParticles::distribute(const BlockStore& blocks, double spacing, ParticleArrays& arrays) {
  const ExecutionContext& context = blocks.context();
  if (context.rankCount() == 1) return arrays.count;

  // Those on borders leave, and the last of the others will fill the gaps.
  const std::vector<std::int64_t> leaving = findOnBorders(blocks, spacing, arrays);
  const std::int64_t staying = arrays.count - std::ssize(leaving);
  std::vector<std::int64_t> places = leaving;
  for (std::int64_t at = staying; at < arrays.count; ++at) {
    if (!std::ranges::binary_search(leaving, at)) places.push_back(at);
  }
  std::vector<ParticleRecord> records(places.size());
  copy(context, arrays, places, records, false);
  std::vector<std::vector<ParticleRecord>> parcels(context.rankCount());
  for (const ParticleRecord& record : std::span(records).first(leaving.size())) {
    for (const int rank : ranksAround(blocks, spacing, record.particle)) parcels[rank].push_back(record);
  }
  records.erase(records.begin(), records.begin() + std::ssize(leaving));
  places.resize(records.size());

  std::vector<ParticleRecord> arrivals = deliver(context, parcels);
  std::ranges::sort(arrivals, {}, &ParticleRecord::id);
  firstArrival_ = staying;
  arrivalCount_ = std::ssize(arrivals);
  sharedWith_.clear();
  std::int64_t nextOwn = 0;
  std::int64_t nextGuest = arrivalCount_ - 1;
  for (const ParticleRecord& record : arrivals) {
    const std::vector<int> ranks = ranksAround(blocks, spacing, record.particle);
    const std::int64_t arrival = ranks[0] == context.rank() ? nextOwn++ : nextGuest--;
    for (const int rank : ranks) sharedWith_[rank].push_back(arrival);
    places.push_back(staying + arrival);
    records.push_back(record);
  }

  const std::int64_t count = staying + arrivalCount_;
  makeRoom(context, arrays.particles, count, staying);
  makeRoom(context, arrays.forces, count, staying);
  makeRoom(context, arrays.ids, count, staying);
  copy(context, arrays, places, records, true);
  arrays.count = staying + nextOwn;
  return count;
}

void SharedParticles::addUp(const ExecutionContext& context, Vector3<double>* values) const {
  if (context.rankCount() == 1) return;
  std::vector<Vector3<double>> parts(arrivalCount_);
  copyBytes(context, parts.data(), values + firstArrival_, std::span(parts).size_bytes());
  std::vector<Vector3<double>> sent;
  for (const auto& [rank, arrivals] : sharedWith_) {
    for (const std::int64_t arrival : arrivals) sent.push_back(parts[arrival]);
  }
  std::vector<Vector3<double>> received(sent.size());
  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  std::size_t next = 0;
  for (const auto& [rank, arrivals] : sharedWith_) {
    const auto bytes = static_cast<std::int64_t>(arrivals.size() * sizeof(Vector3<double>));
    sends.push_back({rank, &sent[next], bytes});
    receives.push_back({rank, &received[next], bytes});
    next += arrivals.size();
  }
  exchange(context.host(), sends, receives);

  // Every rank adds in the order of the ranks, and so gets the same bits.
  std::vector<Vector3<double>> sums(arrivalCount_);
  next = 0;
  for (const auto& [rank, arrivals] : sharedWith_) {
    for (const std::int64_t arrival : arrivals) sums[arrival] = sums[arrival] + received[next++];
  }
  copyBytes(context, values + firstArrival_, sums.data(), std::span(sums).size_bytes());
}

}  // namespace hpp::detail::inline lb
