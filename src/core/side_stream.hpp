// A stream for small kernels that should run beside a large one, not after it.
#pragma once

#include <memory>

#include "hpp/core/config.hpp"
#include "hpp/core/context.hpp"

namespace hpp::detail {

namespace gpu {
/// Of the highest priority, and with no implicit order against the default stream.
Stream makeUrgentStream();
void destroyStream(Stream stream) noexcept;

/// Work that is queued on `later` from now on waits for what `earlier` holds now.
void orderStreams(Stream earlier, Stream later);
}  // namespace gpu

/// On the CPU it does nothing.
class SideStream {
 public:
  explicit SideStream(const ExecutionContext& main) : main_(main) {
    if constexpr (cudaBuilt) {
      if (main.onGpu()) stream_ = {gpu::makeUrgentStream(), gpu::destroyStream};
    }
  }

  [[nodiscard]] ExecutionContext context() const {
    ExecutionContext side = main_;
    side.stream = stream_.get();
    return side;
  }

  /// Its next work waits for what the main stream holds now.
  void followMain() const {
    if constexpr (cudaBuilt) {
      if (stream_) gpu::orderStreams(main_.stream, stream_.get());
    }
  }

 private:
  ExecutionContext main_;
  std::unique_ptr<CUstream_st, void (*)(Stream)> stream_{nullptr, nullptr};
};

}  // namespace hpp::detail
