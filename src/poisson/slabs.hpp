// Slabs of z planes, the ranks' shares of the spectrum, and the exchange between the two.
#pragma once

#include <vector>

#include "hpp/core/memory.hpp"
#include "hpp/poisson/transport.hpp"
#include "poisson/layout.hpp"

namespace hpp::detail::inline poisson {

/// Throws InputError if there are more ranks than planes.
CellInterval slabOf(const Cell& cells, int rank, int rankCount);
inline CellInterval slabOf(const ExecutionContext& context, const Cell& cells) {
  return slabOf(cells, context.rank(), context.rankCount());
}

/// Turns a slab's transformed planes into a share of the spectrum that is whole along z, and back.
///
/// The spectrum is cut along y. A rank gets a range of slots and, in the same message, their mirrors, so the
/// mirror exchange needs no messages or buffers of its own. Where lines along y must stay whole it is cut
/// along x instead, which separates no mirrors.
template <class T>
class SlabExchange {
 public:
  /// `planes` is the layout of this rank's planes, and `orderZ` that of the whole axis.
  SlabExchange(const ExecutionContext& context, Transport& transport, const SpectrumShare& planes,
               const AxisOrder& orderZ, bool wholeLines);

  /// May be empty, when there are more ranks than rows or columns.
  [[nodiscard]] const SpectrumShare& share() const { return shares_[transport_.rank()]; }

  /// The size that the caller's array needs, since it serves for messages too.
  [[nodiscard]] std::int64_t realsNeeded() const { return spare_.size(); }

  /// Returns the share, with z in FFT order. It lies in this object's memory; `planes` is overwritten.
  T* forward(const ExecutionContext& context, T* planes);

  /// From the share that forward() returned.
  void back(const ExecutionContext& context, T* planes);

  [[nodiscard]] std::int64_t bytesHeld() const { return spare_.bytes(); }

 private:
  template <Way way>
  void pack(const ExecutionContext& context, T* planes, T* messages) const;
  template <Way way>
  void orderAlongZ(const ExecutionContext& context, T* messages, T* spectrum) const;

  Transport& transport_;
  SpectrumShare planes_;
  AxisOrder orderZ_;
  std::vector<SpectrumShare> shares_;
  std::vector<std::int64_t> slabOffsets_{0};   ///< In bytes: of each rank's share of this slab.
  std::vector<std::int64_t> shareOffsets_{0};  ///< Of each rank's slab of this share.
  Buffer<T> spare_;
};

}  // namespace hpp::detail::inline poisson
