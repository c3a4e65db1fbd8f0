// Brings the populations of a run of a packed block's places into a batch, and puts them back.
#pragma once

#include "lb/block_view.hpp"
#include "lb/masked_lanes.hpp"

namespace hpp::detail::inline lb {
namespace {

/// A batch has `lanes` places, all in one part of the block. Its other lanes are fluid at rest.
template <class T>
class PackedLanes {
 public:
  using Populations = d3q19::Populations<Batch<T>>;

  HPP_HD explicit PackedLanes(const BlockView<T>& block)
      : block_(block), lowest_(-block.offset(block.ghostLayers())) {
    for (int i = 0; i < d3q19::size; ++i) {
      arrays_[i][0] = block.populations[d3q19::reverse(i)];
      arrays_[i][1] = block.populations[i];
    }
  }

  /// Gives each lane's offset and global id.
  void locate(std::int64_t place, int lanes, std::int64_t* offsets, std::int64_t* ids) {
    for (int lane = 0; lane < lanes; ++lane) {
      offsets[lane] = enter(place + lane);
      ids[lane] = offsets[lane] + idLessOffset_;
    }
  }

  /// BlockView::dragByWalls() for a batch that has been stored.
  __attribute__((noinline)) void dragByWalls(std::int64_t place, int lanes) {
    for (const std::int64_t end = place + lanes; place < end; ++place) {
      const std::uint32_t* const word = block_.words + enter(place);
      HPP_UNROLL
      for (int i = 1; i < d3q19::size; ++i) {
        if (const std::uint32_t source = word[toSource_[i]]; isWall(source))
          block_.populations[i][place] -= block_.wallDrag(d3q19::reverse(i), flagOfWord(source));
      }
    }
  }

  HPP_HD void load(Populations& f, std::int64_t place, int lanes) {
    direct_ = block_.parity == 0 && lanes == width;
    if (direct_) {
      HPP_UNROLL
      for (int i = 0; i < d3q19::size; ++i) {
        __builtin_prefetch(block_.populations[i] + place + ahead, 1, 2);
        f[i] = loadLanes(block_.populations[i] + place);
      }
      return;
    }
    gather(place, lanes);
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) f[i] = loadLanes(values_[i]);
  }

  /// To the slots of the last load().
  HPP_HD void store(const Populations& f, std::int64_t place, int lanes) {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i)
      storeLanes(direct_ ? block_.populations[i] + place : values_[i], f[d3q19::reverse(i)]);
    if (!direct_) scatter(lanes);
  }

 private:
  static constexpr int width = laneCount<T>;

  /// How many values ahead each array is fetched: 19 are more than a processor's own prefetcher follows well.
  static constexpr int ahead = 1024 / sizeof(T);

  /// Returns a place's offset, and moves to its stretch: the nodes of a row whose neighbours all lie the same
  /// way. A row that wraps has three.
  HPP_HD std::int64_t enter(std::int64_t place) {
    const std::int64_t offset = lowest_ + block_.packedOffsets[place];
    if (offset < stretchStart_ || offset >= stretchEnd_) findStretch(place);
    return offset;
  }

  __attribute__((noinline)) void findStretch(std::int64_t place) {
    const Cell node = block_.packedNode(place);
    const Site site = block_.denseSite(node, false);
    const std::int64_t ends = block_.wraps(0) ? 1 : 0;
    const bool atEnd = node[0] < ends || node[0] >= block_.size[0] - ends;
    stretchStart_ = atEnd ? site.offset : site.offset - node[0] + ends;
    stretchEnd_ = atEnd ? site.offset + 1 : site.offset - node[0] + block_.size[0] - ends;
    idLessOffset_ = block_.globalId(node) - site.offset;
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) toSource_[i] = site.neighbour(d3q19::reverse(i)) - site.offset;
  }

  /// BlockView::packedSlot() without its branch, which a processor cannot predict among pores.
  [[nodiscard]] HPP_HD T* slotOf(std::int64_t place, int i, std::uint32_t source) const {
    const std::uint32_t wall = source >> wallBit;
    return arrays_[i][wall] + (source ^ ((source ^ static_cast<std::uint32_t>(place)) & -wall));
  }

  HPP_HD void take(int i, int lane, T* slot) {
    slots_[i][lane] = slot;
    values_[i][lane] = *slot;
  }

  /// Whether the nodes with these words are all fluid, and have consecutive places.
  HPP_HD static bool isRun(const std::uint32_t* words) {
    std::uint32_t strays = words[0] >> wallBit;
    const std::uint32_t first = words[0];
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
    const std::int64_t first = enter(place);
    const std::int64_t last = lowest_ + block_.packedOffsets[place + lanes - 1];
    if (lanes == width && last == first + width - 1 && last < stretchEnd_) {
      gatherNeighbours(place, block_.words + first);
    } else {
      gatherEach(place, lanes);
    }
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      __builtin_prefetch(slots_[i][0] + ahead, 1, 2);
      // Nothing has touched the next plane's words yet, nor the own slots that it will use.
      if (d3q19::velocity(i)[2] < 0) __builtin_prefetch(block_.populations[i] + place + ahead, 1, 2);
    }
    __builtin_prefetch(block_.words + first + block_.planeStride + block_.rowStride + 256, 0, 2);
  }

  /// For nodes that lie side by side, whose slots mostly do too.
  HPP_HD void gatherNeighbours(std::int64_t place, const std::uint32_t* words) {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      const std::uint32_t* const sources = words + toSource_[i];
      if (isRun(sources)) {
        runs_ |= 1U << i;
        slots_[i][0] = block_.populations[d3q19::reverse(i)] + sources[0];
        storeLanes(values_[i], loadLanes(slots_[i][0]));
      } else {
        for (int lane = 0; lane < width; ++lane) take(i, lane, slotOf(place + lane, i, sources[lane]));
      }
    }
  }

  HPP_HD void gatherEach(std::int64_t place, int lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      const std::uint32_t* const word = block_.words + enter(place + lane);
      HPP_UNROLL
      for (int i = 0; i < d3q19::size; ++i) take(i, lane, slotOf(place + lane, i, word[toSource_[i]]));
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

  const BlockView<T>& block_;
  std::int64_t lowest_;        ///< The offset of the lowest ghost.
  T* arrays_[d3q19::size][2];  ///< Where population i is if it comes from a fluid node, and from a wall.
  std::int64_t stretchStart_ = 0;
  std::int64_t stretchEnd_ = 0;
  std::int64_t idLessOffset_ = 0;
  std::int64_t toSource_[d3q19::size] = {};  ///< From a node to the one from which population i comes.
  bool direct_ = false;                      ///< Whether the batch is whole and has its own slots.
  std::uint32_t runs_ = 0;                   ///< Bit i is set if all lanes' slots follow slots_[i][0].
  alignas(64) T values_[d3q19::size][width];
  T* slots_[d3q19::size][width];
};

}  // namespace
}  // namespace hpp::detail::inline lb
