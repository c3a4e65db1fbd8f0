// The ranks of an execution context as a Transport.
#pragma once

#include "core/ranks.hpp"
#include "hpp/poisson/transport.hpp"

namespace hpp::detail::inline poisson {

class RankTransport final : public Transport {
 public:
  explicit RankTransport(const ExecutionContext& context) : context_(context) {}

  [[nodiscard]] int rank() const override { return context_.rank(); }
  [[nodiscard]] int rankCount() const override { return context_.rankCount(); }

  void allToAll(const ExecutionContext& context, const void* send, std::span<const std::int64_t> sendOffsets,
                void* receive, std::span<const std::int64_t> receiveOffsets) override {
    std::vector<Outgoing> sends;
    std::vector<Incoming> receives;
    // Each rank starts with another partner, so that they do not all send to the same one at once.
    for (int shift = 0; shift < rankCount(); ++shift) {
      const int to = (rank() + shift) % rankCount();
      const int from = (rank() + rankCount() - shift) % rankCount();
      sends.push_back(
          {to, static_cast<const char*>(send) + sendOffsets[to], sendOffsets[to + 1] - sendOffsets[to]});
      receives.push_back({from, static_cast<char*>(receive) + receiveOffsets[from],
                          receiveOffsets[from + 1] - receiveOffsets[from]});
    }
    ExecutionContext onStream = context_;
    onStream.stream = context.stream;
    exchange(onStream, sends, receives);
  }

  double sum(double value) override { return reducedOverRanks(context_, value); }

 private:
  ExecutionContext context_;
};

}  // namespace hpp::detail::inline poisson
