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

class InPlaceFftPlan {
 public:
  virtual ~InPlaceFftPlan() = default;
  virtual void execute(void* values, FftDirection direction, Stream stream) = 0;
  [[nodiscard]] virtual std::int64_t workspaceBytes() const = 0;
};
}  // namespace detail

/// What a transform needs of its arrays, in bytes. A Buffer has more.
inline constexpr std::size_t fftAlignment = 16;

/// An out-of-place transform between `batch` contiguous row-major real arrays of any rank and their half
/// spectra, whose last axis has n / 2 + 1 entries. Arrays live on the context's device, aligned to
/// fftAlignment. Plans are never timed, so that every run rounds the same way. Several threads may run one
/// CPU plan at once.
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

/// In-place complex transforms down the first `columns` columns of a row-major array, whose rows are
/// `rowStride` values apart. Otherwise like RealFft.
template <class T>
class ColumnFft {
 public:
  ColumnFft(const ExecutionContext& context, std::int64_t rows, std::int64_t columns, std::int64_t rowStride);

  void transform(std::complex<T>* values, FftDirection direction, Stream stream) {
    plan_->execute(values, direction, stream);
  }

  [[nodiscard]] std::int64_t workspaceBytes() const { return plan_->workspaceBytes(); }

 private:
  std::unique_ptr<detail::InPlaceFftPlan> plan_;
};

}  // namespace hpp
