// FFT plans over FFTW and cuFFT. No transform is normalised; the forward kernel is exp(-i k x).
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "hpp/core/context.hpp"

namespace hpp {

enum class FftDirection { Forward, Inverse };

namespace detail {
class FftPlan {
 public:
  virtual ~FftPlan() = default;
  virtual void execute(void* input, void* output, Stream stream) = 0;
  [[nodiscard]] virtual std::int64_t workspaceBytes() const = 0;
};
}  // namespace detail

/// An out-of-place transform between `batch` contiguous row-major real arrays of any rank and their half
/// spectra, whose last axis has n / 2 + 1 entries. Arrays live on the context's device, aligned as a
/// Buffer is. Plans are never timed, so that every run rounds the same way.
template <class T>
class RealFft {
 public:
  RealFft(const ExecutionContext& context, const std::vector<std::int64_t>& shape, FftDirection direction,
          std::int64_t batch = 1);

  /// For a forward plan. Keeps its input.
  void forward(const T* samples, std::complex<T>* spectrum, Stream stream);

  /// For an inverse plan. Destroys its input.
  void inverse(std::complex<T>* spectrum, T* samples, Stream stream);

  /// Device memory that the plan holds.
  [[nodiscard]] std::int64_t workspaceBytes() const { return plan_->workspaceBytes(); }

 private:
  FftDirection direction_;
  std::unique_ptr<detail::FftPlan> plan_;
};

}  // namespace hpp
