// Brings the populations of consecutive places of a packed block into a batch, and puts them back. A batch
// has `lanes` places, all in one part of the block. Its other lanes are fluid at rest.
#pragma once

#include "lb/block_view.hpp"
#include "lb/masked_lanes.hpp"

namespace hpp::detail::inline lb {
namespace {

/// Nineteen streams are more than a processor's own prefetcher follows well.
HPP_HD void prefetchAhead(const void* value) {
  __builtin_prefetch(static_cast<const char*>(value) + 1024, 1, 2);
}

/// For a whole batch at even parity.
template <class T>
HPP_HD void loadOwn(d3q19::Populations<Batch<T>>& f, const BlockView<T>& block, std::int64_t place) {
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i) {
    prefetchAhead(block.populations[i] + place);
    f[i] = loadLanes(block.populations[i] + place);
  }
}

template <class T>
HPP_HD void storeOwn(const d3q19::Populations<Batch<T>>& f, const BlockView<T>& block, std::int64_t place) {
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i) storeLanes(block.populations[i] + place, f[d3q19::reverse(i)]);
}

/// Finds the nodes of places, a stretch at a time. A stretch is the nodes of a row whose neighbours all lie
/// the same way, and in each direction in one part. A node near an end of a row is a stretch of its own.
template <class T>
struct PackedCursor {
  const BlockView<T>& block;
  std::int64_t lowest = -block.offset(block.ghostLayers());
  std::int64_t start = 0;  ///< The offsets of the present stretch.
  std::int64_t end = 0;
  std::int64_t idLessOffset = 0;
  std::int64_t toSource[d3q19::size] = {};  ///< From a node to the one from which population i comes.

  HPP_HD explicit PackedCursor(const BlockView<T>& itsBlock) : block(itsBlock) {}

  /// Moves to a place's stretch, and returns its offset.
  HPP_HD std::int64_t enter(std::int64_t place) {
    const std::int64_t offset = lowest + block.packedOffsets[place];
    if (offset < start || offset >= end) findStretch(place);
    return offset;
  }

  __attribute__((noinline)) void findStretch(std::int64_t place) {
    const Cell node = block.packedNode(place);
    const Site site = block.denseSite(node, false);
    const std::int64_t margin = block.wraps(0) ? 1 : 2;
    const bool alone = node[0] < margin || node[0] >= block.size[0] - margin;
    start = alone ? site.offset : site.offset - node[0] + margin;
    end = alone ? site.offset + 1 : site.offset - node[0] + block.size[0] - margin;
    idLessOffset = block.globalId(node) - site.offset;
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) toSource[i] = site.neighbour(d3q19::reverse(i)) - site.offset;
  }

  /// Gives each lane's offset and global id.
  void locate(std::int64_t place, int lanes, std::int64_t* offsets, std::int64_t* ids) {
    for (int lane = 0; lane < lanes; ++lane) {
      offsets[lane] = enter(place + lane);
      ids[lane] = offsets[lane] + idLessOffset;
    }
  }

  /// At odd parity, nothing has touched the next plane's words yet, nor the own slots that it will use.
  HPP_HD void prefetchForNextPlane(std::int64_t place) const {
    prefetchAhead(block.words + lowest + block.packedOffsets[place] + block.planeStride + block.rowStride);
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      if (i == 0 || d3q19::velocity(i)[2] < 0) prefetchAhead(block.populations[i] + place);
    }
  }

  /// BlockView::dragByWalls() for a batch that has been stored.
  __attribute__((noinline)) void dragByWalls(std::int64_t place, int lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      const std::uint32_t* const word = block.words + enter(place + lane);
      HPP_UNROLL
      for (int i = 1; i < d3q19::size; ++i) {
        if (const std::uint32_t source = word[toSource[i]]; isWall(source))
          block.populations[i][place + lane] -= block.wallDrag(d3q19::reverse(i), flagOfWord(source));
      }
    }
  }
};

#if defined(__AVX512F__)

/// BlockView::slot() for a batch, by runs of lanes whose nodes lie side by side. So do their neighbours in
/// each direction, of which the fluid ones therefore have consecutive places.
template <class T>
class PackedSlots {
 public:
  HPP_HD explicit PackedSlots(PackedCursor<T>& cursor) : cursor_(cursor), block_(cursor.block) {}

  HPP_HD void load(d3q19::Populations<Batch<T>>& f, std::int64_t place, int lanes) {
    findRuns(place, lanes);
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i)
      f[i] = loadSome(block_.populations[i] + place, own_[i], Batch<T>(T{0}));
    for (const Run* run = runs_; run < runs_ + runCount_; ++run) {
      HPP_UNROLL
      for (int i = 1; i < d3q19::size; ++i) f[i] = loadPacked(run->slots[i], run->open[i], f[i]);
    }
  }

  /// To the slots of the last load().
  HPP_HD void store(const d3q19::Populations<Batch<T>>& f, std::int64_t place, int /*lanes*/) const {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i)
      storeSome(block_.populations[i] + place, own_[i], f[d3q19::reverse(i)]);
    for (const Run* run = runs_; run < runs_ + runCount_; ++run) {
      HPP_UNROLL
      for (int i = 1; i < d3q19::size; ++i) storePacked(run->slots[i], run->open[i], f[d3q19::reverse(i)]);
    }
  }

 private:
  struct Run {
    LaneSet open[d3q19::size];  ///< The lanes whose population i comes from a fluid node.
    T* slots[d3q19::size];      ///< That of the first such lane.
  };

  __attribute__((noinline)) void findRuns(std::int64_t place, int lanes) {
    for (LaneSet& own : own_) own = firstLanes(lanes);
    runCount_ = 0;
    if (block_.parity == 0) return;
    const std::uint32_t* const offsets = block_.packedOffsets + place;
    LaneSet beforeGaps = 1U << (lanes - 1);
    for (int lane = 0; lane + 1 < lanes; ++lane)
      beforeGaps |= LaneSet{offsets[lane + 1] != offsets[lane] + 1} << lane;
    for (int lane = 0; lane < lanes;) {
      const std::int64_t offset = cursor_.enter(place + lane);
      const int adjacent = __builtin_ctz(beforeGaps >> lane) + 1;
      const int length = cursor_.end - offset < adjacent ? static_cast<int>(cursor_.end - offset) : adjacent;
      addRun(block_.words + offset - lane, firstLanes(length) << lane);
      lane += length;
    }
    cursor_.prefetchForNextPlane(place);
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) prefetchAhead(runs_[0].slots[i]);
  }

  /// `words` are the nodes' own, by lane.
  HPP_HD void addRun(const std::uint32_t* words, LaneSet lanes) {
    Run& run = runs_[runCount_++];
    const LaneSet last = lanes & ~(lanes >> 1);
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) {
      const std::uint32_t* const sources = words + cursor_.toSource[i];
      const LaneSet open = lanes & ~LaneWords(sources, lanes).withAnyOf(1U << wallBit);
      // With no lane open the slot is not used, but a wild address would still be slow.
      const std::uint32_t first = sources[__builtin_ctz(open | last)] & ~(1U << wallBit);
      run.slots[i] = block_.populations[d3q19::reverse(i)] + first;
      run.open[i] = open;
      own_[i] &= ~open;
    }
  }

  PackedCursor<T>& cursor_;
  const BlockView<T>& block_;
  LaneSet own_[d3q19::size];  ///< The lanes whose population i is in their own slot.
  int runCount_ = 0;
  Run runs_[laneCount<T>];
};

#else

/// BlockView::slot() for a batch, mostly lane by lane. Without AVX-512, masked stores are slower than that.
template <class T>
class PackedSlots {
 public:
  HPP_HD explicit PackedSlots(PackedCursor<T>& cursor) : cursor_(cursor), block_(cursor.block) {
    for (int i = 0; i < d3q19::size; ++i) {
      arrays_[i][0] = block_.populations[d3q19::reverse(i)];
      arrays_[i][1] = block_.populations[i];
    }
  }

  HPP_HD void load(d3q19::Populations<Batch<T>>& f, std::int64_t place, int lanes) {
    gather(place, lanes);
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) f[i] = loadLanes(values_[i]);
  }

  /// To the slots of the last load().
  HPP_HD void store(const d3q19::Populations<Batch<T>>& f, std::int64_t /*place*/, int lanes) {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) storeLanes(values_[i], f[d3q19::reverse(i)]);
    scatter(lanes);
  }

 private:
  static constexpr int width = laneCount<T>;

  HPP_HD void take(int i, int lane, T* slot) {
    slots_[i][lane] = slot;
    values_[i][lane] = *slot;
  }

  /// `source` is the word of the node from which population i comes. Among pores, a branch on it could not be
  /// predicted.
  [[nodiscard]] HPP_HD T* slotOf(std::int64_t place, int i, std::uint32_t source) const {
    const std::uint32_t wall = source >> wallBit;
    return arrays_[i][wall] + (source ^ ((source ^ static_cast<std::uint32_t>(place)) & -wall));
  }

  /// Whether the nodes with these words are all fluid, and have consecutive places.
  HPP_HD static bool isRun(const std::uint32_t* words) {
    const std::uint32_t first = words[0];
    std::uint32_t strays = first >> wallBit;
#pragma omp simd reduction(| : strays)
    for (int lane = 0; lane < width; ++lane) strays |= (words[lane] - lane) ^ first;
    return strays == 0;
  }

  __attribute__((noinline)) void gather(std::int64_t place, int lanes) {
    runs_ = 0;
    if (lanes < width) __builtin_memset(values_, 0, sizeof(values_));
    if (block_.parity == 0) {
      for (int i = 0; i < d3q19::size; ++i) {
        for (int lane = 0; lane < lanes; ++lane) take(i, lane, block_.populations[i] + place + lane);
      }
      return;
    }
    const std::int64_t first = cursor_.enter(place);
    const std::int64_t last = cursor_.lowest + block_.packedOffsets[place + lanes - 1];
    if (lanes == width && last == first + width - 1 && last < cursor_.end) {
      gatherNeighbours(place, block_.words + first);
    } else {
      gatherEach(place, lanes);
    }
    cursor_.prefetchForNextPlane(place);
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) prefetchAhead(slots_[i][0]);
  }

  /// For nodes that lie side by side, whose slots mostly do too.
  HPP_HD void gatherNeighbours(std::int64_t place, const std::uint32_t* words) {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      const std::uint32_t* const sources = words + cursor_.toSource[i];
      if (isRun(sources)) {
        runs_ |= 1U << i;
        slots_[i][0] = arrays_[i][0] + sources[0];
        storeLanes(values_[i], loadLanes(slots_[i][0]));
      } else {
        for (int lane = 0; lane < width; ++lane) take(i, lane, slotOf(place + lane, i, sources[lane]));
      }
    }
  }

  HPP_HD void gatherEach(std::int64_t place, int lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      const std::uint32_t* const word = block_.words + cursor_.enter(place + lane);
      HPP_UNROLL
      for (int i = 0; i < d3q19::size; ++i) take(i, lane, slotOf(place + lane, i, word[cursor_.toSource[i]]));
    }
  }

  __attribute__((noinline)) void scatter(int lanes) {
    for (int i = 0; i < d3q19::size; ++i) {
      if ((runs_ >> i & 1) != 0) {
        storeLanes(slots_[i][0], loadLanes(values_[i]));
      } else if (lanes == width) {
        HPP_UNROLL
        for (int lane = 0; lane < width; ++lane) *slots_[i][lane] = values_[i][lane];
      } else {
        for (int lane = 0; lane < lanes; ++lane) *slots_[i][lane] = values_[i][lane];
      }
    }
  }

  PackedCursor<T>& cursor_;
  const BlockView<T>& block_;
  T* arrays_[d3q19::size][2];  ///< Where population i is if it comes from a fluid node, and from a wall.
  std::uint32_t runs_ = 0;     ///< Bit i is set if all lanes' slots follow slots_[i][0].
  alignas(64) T values_[d3q19::size][width];
  T* slots_[d3q19::size][width];
};

#endif

}  // namespace
}  // namespace hpp::detail::inline lb
