// The Fourier transform of several real fields on a periodic grid, whole or in slabs.
#pragma once

#include <limits>
#include <optional>

#include "core/ranks.hpp"
#include "hpp/core/fft.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/field/cells.hpp"

namespace hpp::detail::inline poisson {

/// Fields are [component][cell] on this rank's slab, aligned to fftAlignment. Spectra are [component][mode];
/// a rank's modes are [every z][rows() of y][cells[0] / 2 + 1]. The first rank has the constant mode, and a
/// rank has no modes if there are more ranks than rows. Collective, and not normalised.
template <class T>
class GridFft {
 public:
  /// Throws InputError if there are more ranks than planes. A single rank may leave z to its caller.
  GridFft(const ExecutionContext& context, const Cell& cells, int components, bool transformsZ = true);
  ~GridFft();

  [[nodiscard]] const Share& rows() const { return rows_; }
  [[nodiscard]] std::int64_t modes() const { return modes_; }
  [[nodiscard]] std::complex<T>* spectra() { return spectra_.data(); }

  void forward(const T* fields);

  /// Destroys the spectra. The fields past the first `wanted` get any values.
  void inverse(T* fields, int wanted = std::numeric_limits<int>::max());

 private:
  class Slabs;

  ExecutionContext context_;
  Share rows_;
  std::int64_t modes_;
  std::int64_t cellCount_ = 0;
  int passes_ = 1;                     ///< Each takes all components, or one.
  std::optional<RealFft<T>> forward_;  ///< On one rank.
  std::optional<RealFft<T>> inverse_;
  std::unique_ptr<Slabs> slabs_;  ///< On several.
  Buffer<std::complex<T>> spectra_;
};

}  // namespace hpp::detail::inline poisson
