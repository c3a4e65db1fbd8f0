// What the ranks of a job do together. Every function here also works for a context with one process.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "hpp/core/context.hpp"

namespace hpp::detail {

enum class Reduction { Sum, Min, Max };

struct Outgoing {
  int rank;
  const void* data;
  std::int64_t bytes;
};

struct Incoming {
  int rank;
  void* data;
  std::int64_t bytes;
};

/// Messages under way. Their arrays must be left alone until finish() has returned.
class Exchange {
 public:
  virtual ~Exchange() = default;
  virtual void finish() = 0;
};

/// One rank's end. It is abstract so that only the programs that make an MpiJob link MPI.
class Ranks {
 public:
  int index = 0;
  int count = 1;

  virtual ~Ranks() = default;
  virtual void reduce(std::span<double> values, Reduction reduction) const = 0;
  virtual void reduce(std::span<std::int64_t> values, Reduction reduction) const = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) const = 0;

  /// Sends value r to rank r, and returns what each rank sent to this one.
  [[nodiscard]] virtual std::vector<std::int64_t> transpose(std::span<const std::int64_t> values) const = 0;

  /// No message is empty, or to or from this rank.
  [[nodiscard]] virtual std::unique_ptr<Exchange> begin(const ExecutionContext& context,
                                                        std::span<const Outgoing> sends,
                                                        std::span<const Incoming> receives) const = 0;
};

struct Share {
  std::int64_t first = 0;
  std::int64_t count = 0;

  [[nodiscard]] std::int64_t end() const { return first + count; }
};

/// One of `parts` consecutive runs of `total` items. The earlier ones are longer by one, if any are.
Share shareOf(std::int64_t total, int part, int parts);
inline Share shareOf(const ExecutionContext& context, std::int64_t total) {
  return shareOf(total, context.rank(), context.rankCount());
}

/// The items that two runs have in common; the count is 0 if there are none.
Share overlap(const Share& a, const Share& b);

/// In place, in host memory. Every rank gets the same bits.
void reduceOverRanks(const ExecutionContext& context, std::span<double> values,
                     Reduction reduction = Reduction::Sum);
void reduceOverRanks(const ExecutionContext& context, std::span<std::int64_t> values,
                     Reduction reduction = Reduction::Sum);

/// For double and std::int64_t.
template <class T>
T reducedOverRanks(const ExecutionContext& context, T value, Reduction reduction = Reduction::Sum) {
  reduceOverRanks(context, std::span<T>(&value, 1), reduction);
  return value;
}

/// Adds up, in place, objects that hold nothing but doubles.
template <class T>
void sumDoublesOverRanks(const ExecutionContext& context, std::span<T> objects) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(double) == 0);
  reduceOverRanks(
      context, std::span(reinterpret_cast<double*>(objects.data()), objects.size_bytes() / sizeof(double)));
}

bool onAnyRank(const ExecutionContext& context, bool condition);

/// A barrier.
inline void meet(const ExecutionContext& context) { onAnyRank(context, false); }

void broadcastBytes(const ExecutionContext& context, std::span<std::byte> bytes, int root = 0);

/// Gives every rank the root's string or vector.
template <class Container>
void broadcast(const ExecutionContext& context, Container& values, int root = 0) {
  std::size_t size = values.size();
  broadcastBytes(context, std::as_writable_bytes(std::span(&size, 1)), root);
  values.resize(size);
  broadcastBytes(context, std::as_writable_bytes(std::span(values)), root);
}

/// Starts sending and receiving arrays on the context's device, once the work queued on its stream has ended.
/// Only the ranks named take part. Messages between two ranks, or from one to itself, pair up in order, and
/// both ends must give the same sizes.
std::unique_ptr<Exchange> beginExchange(const ExecutionContext& context, std::span<const Outgoing> sends,
                                        std::span<const Incoming> receives);

inline void exchange(const ExecutionContext& context, std::span<const Outgoing> sends,
                     std::span<const Incoming> receives) {
  beginExchange(context, sends, receives)->finish();
}

/// Sends value r to rank r, and returns what each rank sent to this one.
std::vector<std::int64_t> transposeOverRanks(const ExecutionContext& context,
                                             std::span<const std::int64_t> values);

/// Sends parcels[r] to rank r, and returns all that came, in the order of the senders.
template <class T>
std::vector<T> deliver(const ExecutionContext& context, std::span<const std::span<const T>> parcels) {
  static_assert(std::is_trivially_copyable_v<T>);
  constexpr auto itemBytes = static_cast<std::int64_t>(sizeof(T));
  std::vector<std::int64_t> counts;
  std::vector<Outgoing> sends;
  for (int rank = 0; rank < context.rankCount(); ++rank) {
    counts.push_back(std::ssize(parcels[rank]));
    sends.push_back({rank, parcels[rank].data(), counts.back() * itemBytes});
  }
  counts = transposeOverRanks(context, counts);
  std::int64_t total = 0;
  for (const std::int64_t count : counts) total += count;
  std::vector<T> received(total);
  std::vector<Incoming> receives;
  T* next = received.data();
  for (int rank = 0; rank < context.rankCount(); next += counts[rank++])
    receives.push_back({rank, next, counts[rank] * itemBytes});
  exchange(context.host(), sends, receives);
  return received;
}

template <class T>
std::vector<T> deliver(const ExecutionContext& context, const std::vector<std::vector<T>>& parcels) {
  return deliver<T>(context, std::vector<std::span<const T>>(parcels.begin(), parcels.end()));
}

/// All the ranks' values, in rank order, on every rank.
template <class T>
std::vector<T> gatherToAll(const ExecutionContext& context, std::vector<T> mine) {
  if (context.rankCount() == 1) return mine;
  return deliver<T>(context, std::vector<std::span<const T>>(context.rankCount(), mine));
}

/// The same on the first rank; the others get nothing.
template <class T>
std::vector<T> gatherToFirst(const ExecutionContext& context, std::vector<T> mine) {
  if (context.rankCount() == 1) return mine;
  std::vector<std::span<const T>> parcels(context.rankCount());
  parcels[0] = mine;
  return deliver<T>(context, parcels);
}

/// Runs work in which the ranks do not wait for each other. If it throws on any, it throws on all: the lowest
/// such rank's message, as InputError, NotConverged or Error.
void failTogether(const ExecutionContext& context, const std::function<void()>& work);

/// Likewise, but only the first rank does the work.
void onFirstRank(const ExecutionContext& context, const std::function<void()>& work);

}  // namespace hpp::detail
