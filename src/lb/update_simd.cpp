// The CPU's step, compiled for each instruction set. A batch is a run of nodes along x in a dense block, and
// a run of places in a packed one.
#include "lb/masked_lanes.hpp"
#include "lb/packed_lanes.hpp"
#include "lb/update.hpp"

namespace hpp::detail::inline lb {
namespace {

/// The slots of one row of nodes: BlockView::slot() for a batch at a time.
template <class T, int parity>
class Row {
 public:
  using Populations = d3q19::Populations<Batch<T>>;

  HPP_HD Row(const BlockView<T>& block, std::int64_t y, std::int64_t z)
      : width_(block.size[0]), wraps_(parity == 1 && block.wraps(0)) {
    Site site = block.denseSite({0, y, z}, false);
    site.down[0] = -1;
    site.up[0] = 1;
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      own_[i] = &block.slot(site, i, 0);
      open_[i] = &block.slot(site, i, parity);
    }
  }

  /// Whether the batch at x is whole and has no link that wraps round.
  [[nodiscard]] HPP_HD bool isInner(std::int64_t x) const {
    return wraps_ ? x > 0 && x + laneCount<T> < width_ : x + laneCount<T> <= width_;
  }

  /// Nineteen streams are more than a processor's own prefetcher follows well.
  HPP_HD void prefetch(std::int64_t x) const {
    constexpr int cacheLine = 64 / sizeof(T);
    if (x % cacheLine != 0) return;
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) __builtin_prefetch(open_[i] + x + 16 * cacheLine, 1, 2);
  }

  HPP_HD void loadAll(Populations& f, std::int64_t x) const {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) f[i] = loadLanes(open_[i] + x);
  }

  HPP_HD void storeAll(const Populations& f, std::int64_t x) const {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) storeLanes(open_[i] + x, f[d3q19::reverse(i)]);
  }

  HPP_HD void load(Populations& f, std::int64_t x, LaneSet fluid, const LaneWords& words) const {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      const Routes routes = routesOf(i, x, fluid, words);
      f[i] = loadSome(open_[i] + x, routes.open, Batch<T>(T{0}));
      if (parity == 1 && i != 0) f[i] = loadSome(own_[i] + x, routes.walled, f[i]);
      if (routes.wrapped != 0) f[i] = loadSome(wrappedSlots(i) + x, routes.wrapped, f[i]);
    }
  }

  HPP_HD void store(const Populations& f, std::int64_t x, LaneSet fluid, const LaneWords& words) const {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      const Routes routes = routesOf(i, x, fluid, words);
      const Batch<T>& outgoing = f[d3q19::reverse(i)];
      storeSome(open_[i] + x, routes.open, outgoing);
      if (parity == 1 && i != 0) storeSome(own_[i] + x, routes.walled, outgoing);
      if (routes.wrapped != 0) storeSome(wrappedSlots(i) + x, routes.wrapped, outgoing);
    }
  }

 private:
  /// The lanes whose population comes from a neighbour, from a wall, and from the row's other end.
  struct Routes {
    LaneSet open;
    LaneSet walled;
    LaneSet wrapped;
  };

  [[nodiscard]] HPP_HD Routes routesOf(int i, std::int64_t x, LaneSet fluid, const LaneWords& words) const {
    if (parity == 0 || i == 0) return {fluid, 0, 0};
    const LaneSet walled = fluid & words.withAnyOf(1U << d3q19::reverse(i));
    const int along = d3q19::velocity(i)[0];
    const std::int64_t endLane = along > 0 ? -x : width_ - 1 - x;
    const LaneSet end = wraps_ && along != 0 && endLane >= 0 && endLane < laneCount<T> ? 1U << endLane : 0;
    return {fluid & ~walled & ~end, walled, fluid & ~walled & end};
  }

  [[nodiscard]] HPP_HD T* wrappedSlots(int i) const { return open_[i] + d3q19::velocity(i)[0] * width_; }

  std::int64_t width_;
  bool wraps_;
  T* own_[d3q19::size];
  T* open_[d3q19::size];
};

/// Two ways to give each lane its node's offset or id.
struct Consecutive {
  std::int64_t first;
  HPP_HD std::int64_t operator()(int lane) const { return first + lane; }
};
struct Listed {
  const std::int64_t* values;
  HPP_HD std::int64_t operator()(int lane) const { return values[lane]; }
};

template <class T, class OffsetOf>
void takeForces(Vector3<Batch<T>>& force, const BlockView<T>& block, OffsetOf offsetOf, LaneSet fluid) {
  T values[3][laneCount<T>] = {};
  const int lanes = 32 - __builtin_clz(fluid);
#pragma omp simd
  for (int lane = 0; lane < lanes; ++lane) {
    const Vector3<T> total = block.force(offsetOf(lane));
    for (int a = 0; a < 3; ++a) values[a][lane] = total[a];
  }
  for (int lane = 0; lane < lanes; ++lane) block.clearPendingForce(offsetOf(lane));
  for (int a = 0; a < 3; ++a) force[a] = loadSome(values[a], fluid, Batch<T>(T{0}));
}

template <class T, class IdOf>
__attribute__((noinline)) void drawNoise(Vector<Batch<T>, d3q19::relaxedModeCount>& random,
                                         std::uint64_t seed, std::uint64_t step, IdOf idOf) {
  T values[d3q19::relaxedModeCount][laneCount<T>];
  for (int lane = 0; lane < laneCount<T>; ++lane) {
    const auto numbers = d3q19::nodeNoise<T>(seed, step, idOf(lane));
    HPP_UNROLL
    for (int k = 0; k < d3q19::relaxedModeCount; ++k) values[k][lane] = numbers[k];
  }
  for (int k = 0; k < d3q19::relaxedModeCount; ++k) random[k] = loadLanes(values[k]);
}

template <class T>
__attribute__((noinline)) void dragByWalls(const BlockView<T>& block, const Cell& first, LaneSet lanes) {
  for (; lanes != 0; lanes &= lanes - 1)
    block.dragByWalls(block.denseSite(first + Cell{__builtin_ctz(lanes), 0, 0}));
}

template <class T, int parity, bool rectangular>
void updateRow(const BlockUpdate<T>& update, std::int64_t y, std::int64_t z) {
  const BlockView<T>& block = update.block;
  const Row<T, parity> row(block, y, z);
  const std::int64_t rowOffset = block.offset({0, y, z});
  const bool forceVaries = block.forceVaries();
  Vector3<Batch<T>> force = cast<Batch<T>>(block.uniformForce);
  Vector<Batch<T>, d3q19::relaxedModeCount> random;
  for (std::int64_t x = 0; x < block.size[0]; x += laneCount<T>) {
    row.prefetch(x);
    const std::int64_t remaining = block.size[0] - x;
    const LaneSet present = remaining < laneCount<T> ? (1U << remaining) - 1 : allLanes<T>;
    const std::uint32_t none = 0;
    const LaneWords words =
        block.words != nullptr ? LaneWords(block.words + rowOffset + x, present) : LaneWords(&none, 0);
    const LaneSet fluid = present & ~words.withAnyOf(1U << wallBit);
    if (fluid == 0) continue;
    const LaneSet nearWalls = words.withAnyOf(~0U);
    const bool plain = nearWalls == 0 && row.isInner(x);

    if (forceVaries) takeForces(force, block, Consecutive{rowOffset + x}, fluid);
    if (update.thermal) drawNoise<T>(random, update.seed, block.step, Consecutive{block.globalId({x, y, z})});
    d3q19::Populations<Batch<T>> f;
    plain ? row.loadAll(f, x) : row.load(f, x, fluid, words);
    const auto physical = collideNode<rectangular>(f, update, force, random, update.thermal);
    plain ? row.storeAll(f, x) : row.store(f, x, fluid, words);

    if (update.wallsMove && nearWalls != 0) dragByWalls(block, {x, y, z}, nearWalls & fluid);
    if (math::anyLane(!physical)) block.reportUnstable();
  }
}

template <class T, bool rectangular>
void updatePacked(const BlockUpdate<T>& update, std::int64_t firstPlace, std::int64_t endPlace) {
  const BlockView<T>& block = update.block;
  PackedCursor<T> cursor(block);
  PackedSlots<T> slots(cursor);
  Vector3<Batch<T>> force = cast<Batch<T>>(block.uniformForce);
  Vector<Batch<T>, d3q19::relaxedModeCount> random;
  std::int64_t offsets[laneCount<T>] = {};
  std::int64_t ids[laneCount<T>] = {};
  for (std::int64_t place = firstPlace; place < endPlace; place += laneCount<T>) {
    const int lanes = endPlace - place < laneCount<T> ? static_cast<int>(endPlace - place) : laneCount<T>;
    if (block.forceVaries() || update.thermal) cursor.locate(place, lanes, offsets, ids);
    if (block.forceVaries()) takeForces(force, block, Listed{offsets}, firstLanes(lanes));
    if (update.thermal) drawNoise<T>(random, update.seed, block.step, Listed{ids});
    d3q19::Populations<Batch<T>> f;
    const bool plain = block.parity == 0 && lanes == laneCount<T>;
    plain ? loadOwn(f, block, place) : slots.load(f, place, lanes);
    const auto physical = collideNode<rectangular>(f, update, force, random, update.thermal);
    plain ? storeOwn(f, block, place) : slots.store(f, place, lanes);

    if (update.wallsMove) cursor.dragByWalls(place, lanes);
    if (math::anyLane(!physical)) block.reportUnstable();
  }
}

}  // namespace

template <InstructionSet Set, class T>
void updateRows(const BlockUpdate<T>& update, std::int64_t firstRow, std::int64_t endRow) {
  const std::int64_t height = update.block.size[1];
  const bool even = update.block.parity == 0;
  const auto updateOne = update.rectangular ? (even ? updateRow<T, 0, true> : updateRow<T, 1, true>)
                                            : (even ? updateRow<T, 0, false> : updateRow<T, 1, false>);
  for (std::int64_t row = firstRow; row < endRow; ++row) updateOne(update, row % height, row / height);
}

template <InstructionSet Set, class T>
void updatePlaces(const BlockUpdate<T>& update, std::int64_t firstPlace, std::int64_t endPlace) {
  (update.rectangular ? updatePacked<T, true> : updatePacked<T, false>)(update, firstPlace, endPlace);
}

template void updatePlaces<compiledSet>(const BlockUpdate<float>&, std::int64_t, std::int64_t);
template void updatePlaces<compiledSet>(const BlockUpdate<double>&, std::int64_t, std::int64_t);
template void updateRows<compiledSet>(const BlockUpdate<float>&, std::int64_t, std::int64_t);
template void updateRows<compiledSet>(const BlockUpdate<double>&, std::int64_t, std::int64_t);

}  // namespace hpp::detail::inline lb
