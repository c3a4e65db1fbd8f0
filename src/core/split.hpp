// A sequence of items that is held in consecutive runs, one on each rank, and its way to the first rank.
#pragma once

#include <algorithm>
#include <numeric>

#include "core/ranks.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail {

/// Throws InputError unless the ids are all from 0 to size - 1.
inline void requireRange(std::int64_t first, std::int64_t count, std::int64_t size) {
  if (first < 0 || count < 0 || count > size - first)
    throw InputError("the range of grains is out of bounds");
}

struct Split {
  Share own;
  std::int64_t total = 0;

  /// What this rank holds of those items, counted from its own first.
  [[nodiscard]] Share localPart(const Share& items) const {
    const Share common = overlap(own, items);
    return {common.count > 0 ? common.first - own.first : 0, common.count};
  }
};

/// Collective. `count` is this rank's number of items, which may be 0.
inline Split splitOf(const ExecutionContext& context, std::int64_t count) {
  const std::vector<std::int64_t> counts = gatherToAll<std::int64_t>(context, {count});
  return {{std::reduce(counts.begin(), counts.begin() + context.rank()), count},
          std::reduce(counts.begin(), counts.end())};
}

/// For pieces of some 8 MiB, or of one item if that is more.
inline std::int64_t itemsPerPiece(std::size_t itemBytes) {
  return std::max<std::int64_t>(static_cast<std::int64_t>((std::size_t{8} << 20) / itemBytes), 1);
}

/// A copy of some items of `width` values each.
template <class T>
std::vector<T> itemsOf(const std::vector<T>& values, const Share& items, std::int64_t width) {
  return {values.begin() + items.first * width, values.begin() + items.end() * width};
}

/// Calls visit(piece) for consecutive pieces of `most` items, and a shorter last one.
template <class Visitor>
void forEachPiece(const Share& items, std::int64_t most, const Visitor& visit) {
  for (std::int64_t first = items.first; first < items.end(); first += most)
    visit(Share{first, std::min(most, items.end() - first)});
}

/// Collective. Each rank's read(local items) returns a vector, and the first rank's write(piece, vector) gets
/// them joined, for one piece of the whole sequence at a time.
template <class Read, class Write>
void streamToFirst(const ExecutionContext& context, const Split& split, std::int64_t most, const Read& read,
                   const Write& write) {
  forEachPiece({0, split.total}, most, [&](const Share& piece) {
    auto values = gatherToFirst(context, read(split.localPart(piece)));
    if (context.rank() == 0) write(piece, values);
  });
}

}  // namespace hpp::detail
