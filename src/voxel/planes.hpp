// Any run of z planes of an array of which each rank holds a slab.
#pragma once

#include "core/ranks.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail::inline voxel {

/// On the context's device. It refers to this rank's own array if that has all of them.
template <class V>
class Planes {
 public:
  /// Collective. `values` has `width` values for each plane of `held`, and the ranks' slabs do not overlap.
  Planes(const ExecutionContext& context, const V* values, std::int64_t width, const Share& held,
         const Share& wanted) {
    const auto isWithin = [](const Share& part, const Share& all) {
      return overlap(part, all).count == part.count;
    };
    if (!isWithin(wanted, held)) copy_ = {context.device, wanted.count * width};
    data_ = isWithin(wanted, held) ? values + (wanted.first - held.first) * width : copy_.data();

    const Share missing = isWithin(wanted, held) ? Share() : wanted;
    const std::vector<Share> shares = gatherToAll<Share>(context, {held, missing});
    const std::int64_t planeBytes = width * static_cast<std::int64_t>(sizeof(V));
    std::vector<Outgoing> sends;
    std::vector<Incoming> receives;
    for (int rank = 0; rank < context.rankCount(); ++rank) {
      if (const Share out = overlap(held, shares[2 * rank + 1]); out.count > 0)
        sends.push_back({rank, values + (out.first - held.first) * width, out.count * planeBytes});
      if (const Share in = overlap(shares[2 * rank], missing); in.count > 0)
        receives.push_back({rank, copy_.data() + (in.first - wanted.first) * width, in.count * planeBytes});
    }
    exchange(context, sends, receives);
  }

  [[nodiscard]] const V* data() const { return data_; }

 private:
  Buffer<V> copy_;
  const V* data_;
};

}  // namespace hpp::detail::inline voxel
