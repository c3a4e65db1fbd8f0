#include "hpp/poisson/transport.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp {
namespace {

/// What a rank shows the others between two meetings.
struct Offer {
  const char* bytes = nullptr;
  std::span<const std::int64_t> offsets;
  double value = 0;
};

class RankGroup {
 public:
  explicit RankGroup(int rankCount) : offers(rankCount) {}

  /// A barrier that throws, rather than hangs, once a rank has left.
  void meet() {
    std::unique_lock lock(mutex_);
    const std::int64_t meeting = meetings_;
    if (++arrived_ == offers.size()) {
      arrived_ = 0;
      ++meetings_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return meetings_ != meeting || incomplete_; });
    if (meetings_ != meeting) return;
    --arrived_;
    throw Error("another rank has stopped");
  }

  void leave(const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    incomplete_ = true;
    if (!firstFailure) firstFailure = failure;
    changed_.notify_all();
  }

  std::vector<Offer> offers;
  std::exception_ptr firstFailure;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t arrived_ = 0;
  std::int64_t meetings_ = 0;
  bool incomplete_ = false;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(RankGroup& group, int rank) : group_(group), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int rankCount() const override { return static_cast<int>(group_.offers.size()); }

  void allToAll(const ExecutionContext& context, const void* send, std::span<const std::int64_t> sendOffsets,
                void* receive, std::span<const std::int64_t> receiveOffsets) override {
    if (std::ssize(sendOffsets) != rankCount() + 1 || receiveOffsets.size() != sendOffsets.size()) {
      throw InputError("an exchange needs one more offset than there are ranks");
    }
    context.synchronize();
    group_.offers[rank_] = {static_cast<const char*>(send), sendOffsets};
    group_.meet();
    bool agreed = true;
    for (int other = 0; other < rankCount(); ++other) {
      const Offer& offer = group_.offers[other];
      const std::int64_t bytes = receiveOffsets[other + 1] - receiveOffsets[other];
      agreed = !offer.offsets.empty() && offer.offsets[rank_ + 1] - offer.offsets[rank_] == bytes;
      if (!agreed) break;
      copyBytes(context, static_cast<char*>(receive) + receiveOffsets[other],
                offer.bytes + offer.offsets[rank_], bytes);
    }
    context.synchronize();
    group_.meet();  // No rank may reuse or free its array while another reads it.
    if (!agreed) throw InputError("the ranks disagree on the sizes of an exchange");
  }

  double sum(double value) override {
    group_.offers[rank_] = {nullptr, {}, value};
    group_.meet();
    double total = 0;
    for (const Offer& offer : group_.offers) total += offer.value;
    group_.meet();
    return total;
  }

 private:
  RankGroup& group_;
  int rank_;
};

}  // namespace

void runRanksInProcess(int rankCount, const std::function<void(Transport&)>& work) {
  if (rankCount < 1)
    throw InputError(fmt::format("the number of ranks must be at least 1, not {}", rankCount));
  RankGroup group(rankCount);
  const auto runRank = [&](int rank) {
    try {
      ThreadTransport transport(group, rank);
      work(transport);
      group.leave(nullptr);
    } catch (...) {
      group.leave(std::current_exception());
    }
  };
  std::vector<std::thread> threads;
  try {
    for (int rank = 0; rank < rankCount; ++rank) threads.emplace_back(runRank, rank);
  } catch (...) {
    group.leave(std::current_exception());
  }
  for (std::thread& thread : threads) thread.join();
  if (group.firstFailure) std::rethrow_exception(group.firstFailure);
}

}  // namespace hpp
