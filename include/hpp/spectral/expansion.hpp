// Whole-series operations that are planned once and run often.
#pragma once

#include "hpp/core/fft.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/spectral/series.hpp"

namespace hpp {
namespace detail::inline database {
template <class T>
class ResponseTable;
}

/// Fixes the last coordinate of a series, which leaves one of lower rank and usually far fewer terms.
template <class T>
class SeriesSlicer {
 public:
  explicit SeriesSlicer(FourierSeries<T> series);

  /// The waves are the same at every coordinate. The result lasts until the next call. Throws InputError
  /// beyond the bounds of an axis that has them.
  const FourierSeries<T>& at(double lastCoordinate);

 private:
  friend class detail::ResponseTable<T>;  ///< It slices on the device.

  FourierSeries<T> whole_;
  FourierSeries<T> slice_;
  std::vector<std::int64_t> targets_;  ///< Each term's place in the slice; ~place if it is conjugated there.
};

/// Evaluates series at every node of a regular grid, finer or coarser than their own, by one inverse FFT.
/// Their axes must be periodic.
template <class T>
class SeriesExpander {
 public:
  /// Plans for series with the waves and width of `pattern`.
  SeriesExpander(const ExecutionContext& context, const FourierSeries<T>& pattern,
                 const std::vector<std::int64_t>& shape);

  /// The values, [function][node], on the context's device. They last until the next call.
  const Buffer<T>& expand(std::span<const std::complex<T>> coefficients);

 private:
  ExecutionContext context_;
  int width_;
  RealFft<T> fft_;
  Buffer<std::int64_t> slots_;    ///< The entries of the half spectrum that some term reaches.
  Buffer<std::int64_t> offsets_;  ///< Where each slot's run of sources starts.
  Buffer<std::int64_t> sources_;  ///< A term, or ~term for its conjugate.
  Buffer<std::complex<T>> coefficients_;
  Buffer<std::complex<T>> spectrum_;
  Buffer<T> values_;
};

}  // namespace hpp
