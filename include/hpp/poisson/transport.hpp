// How the ranks of a distributed solver reach each other.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "hpp/core/context.hpp"

namespace hpp {

/// One rank's end. Every rank must make the same calls in the same order.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int rankCount() const = 0;

  /// Sends the bytes from sendOffsets[r] up to sendOffsets[r + 1] to each rank r, this one included, and
  /// receives likewise. Both arrays are on the context's device, and are used in the order of its stream.
  virtual void allToAll(const ExecutionContext& context, const void* send,
                        std::span<const std::int64_t> sendOffsets, void* receive,
                        std::span<const std::int64_t> receiveOffsets) = 0;

  /// The sum over ranks, which must be the same on each.
  virtual double sum(double value) = 0;
};

/// Runs `work` on a thread for each rank and waits for all. If one throws, the others are released from
/// their waits, and the first exception is thrown here.
void runRanksInProcess(int rankCount, const std::function<void(Transport&)>& work);

}  // namespace hpp
