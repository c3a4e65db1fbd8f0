#include "core/ranks.hpp"
#include "field/for_each_cell.hpp"
#include "hpp/field/sweep.hpp"
#include "stencil.hpp"
#include "support/support.hpp"
#include "tags.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr Cell boxSize{9, 7, 5};
constexpr CellInterval wholeBox{{0, 0, 0}, {8, 6, 4}};
constexpr double unset = -1;

Cell wrapped(Cell cell) {
  for (int axis = 0; axis < 3; ++axis)
    cell[axis] = (cell[axis] % boxSize[axis] + boxSize[axis]) % boxSize[axis];
  return cell;
}

/// Tags the interior cells by their global index.
void tagInteriors(BlockStore& store, FieldHandle<double> handle) {
  for (Block& block : store) {
    assign(context(), block.field(handle), [&](const Cell& cell, std::int64_t i) {
      return block.box().contains(cell + block.box().min) ? tag(cell + block.box().min, i) : unset;
    });
  }
}

/// Mismatches with the tags after `steps` pulls on the global interval `moved`.
int mismatchesAfter(const BlockStore& store, FieldHandle<double> handle, std::int64_t steps,
                    const CellInterval& moved = wholeBox.grown({2, 2, 2})) {
  int count = 0;
  for (const Block& block : store) {
    count += mismatches(context(), block.field(handle), [&](const Cell& local, std::int64_t i) {
      const Cell cell = local + block.box().min;
      return tag(wrapped(cell - (moved.contains(cell) ? steps : 0) * PullStencil::shift(static_cast<int>(i))),
                 i);
    });
  }
  return count;
}

struct PullSweep : Sweep<double> {
  using Sweep::Sweep;

  void apply(const ExecutionContext& context, Block& /*block*/, const Field<double>& source,
             Field<double>& target, const CellInterval& cells) override {
    detail::forEachCell(context, cells, PullStencil{source.accessor(), target.accessor()});
  }
};

FieldHandle<double> addTagged(BlockStore& store, std::int64_t ghosts,
                              FieldLayout layout = FieldLayout::Fzyx) {
  const auto handle = store.addField<double>(PullStencil::components, {ghosts, ghosts, ghosts}, layout);
  tagInteriors(store, handle);
  store.exchangeGhosts(handle);
  return handle;
}

void checkExchanges(const std::vector<Cell>& splits) {
  for (const Cell& blocks : splits) {
    for (const Cell& ghosts : {Cell{0, 0, 0}, Cell{1, 1, 1}, Cell{2, 2, 2}, Cell{0, 1, 2}}) {
      for (const auto reach : {Neighbourhood::Faces, Neighbourhood::FacesAndEdges, Neighbourhood::All}) {
        BlockStore store(context(), boxSize, blocks, {true, false, true});
        const auto handle =
            store.addField<double>(2, ghosts, ghosts[0] == 1 ? FieldLayout::Zyxf : FieldLayout::Fzyx);
        tagInteriors(store, handle);
        store.exchangeGhosts(handle, reach);
        for (const Block& block : store) {
          const CellInterval& box = block.box();
          CHECK(mismatches(context(), block.field(handle), [&](const Cell& local, std::int64_t i) {
                  const Cell cell = local + box.min;
                  int axesOutside = 0;
                  for (int a = 0; a < 3; ++a) axesOutside += cell[a] < box.min[a] || cell[a] > box.max[a];
                  const bool filled = axesOutside <= static_cast<int>(reach) && wrapped(cell)[1] == cell[1];
                  return filled ? tag(wrapped(cell), i) : unset;
                }) == 0);
        }
      }
    }
  }
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("blocks tile the box and know their neighbours") {
  BlockStore store(context(), boxSize, {4, 3, 2}, {true, false, true});
  std::int64_t cells = 0;
  for (const Block& block : store) cells += block.box().count();
  CHECK(cells == wholeBox.count());
  for (const Cell& cell : cellsOf(wholeBox)) CHECK(store[store.indexOfCell(cell)].box().contains(cell));
  CHECK(store.neighbour(store[0], {-1, 1, 0})->position() == Cell{3, 1, 0});
  CHECK(store.neighbour(store[0], {0, -1, 0}) == nullptr);

  checkRefused([&] { (void)store.indexOfCell({9, 0, 0}); }, "outside");
  checkRefused([] { BlockStore(context(), boxSize, {1, 8, 1}); }, "cannot cut 7 cells along y into 8");
  checkRefused([&] { store.exchangeGhosts(store.addField<float>(1, {3, 0, 0})); }, "block of 2 cells");
  const auto foreign = BlockStore(context(), boxSize).addField<float>();
  checkRefused([&] { (void)store[0].field(foreign); }, "not from the block's store");
}

TEST_CASE("an exchange fills exactly the ghosts that face a neighbour") {
  checkExchanges({{1, 1, 1}, {2, 3, 2}});
}

TEST_CASE("a tag moves one link a step, on one block or several, whole or in tiles") {
  for (const Cell& blocks : {Cell{1, 1, 1}, Cell{2, 3, 2}}) {
    for (const FieldLayout layout : {FieldLayout::Fzyx, FieldLayout::Zyxf}) {
      BlockStore store(context(), boxSize, blocks);
      const auto handle = addTagged(store, 1, layout);
      PullSweep sweep(handle);
      for (int step = 1; step <= 4; ++step) {
        for (Block& block : store) {
          if (step % 2 == 1) {
            sweep(block);
            continue;
          }
          const CellInterval core{{2, 1, 1}, {5, 4, 2}};
          sweep.runDeferred(block, core, 0);
          for (const CellInterval& tile : difference(wholeBox, core)) sweep.runDeferred(block, tile, 0);
          sweep.commit(block);
        }
        store.exchangeGhosts(handle, Neighbourhood::All);
        CHECK(mismatchesAfter(store, handle, step) == 0);
      }
    }
  }
}

TEST_CASE("an interval sweep leaves every other cell intact") {
  for (const CellInterval& part : {CellInterval{{2, 1, 1}, {4, 3, 2}}, wholeBox.grown({1, 1, 1}),
                                   CellInterval{{20, 0, 0}, {30, 6, 4}}}) {
    BlockStore store(context(), boxSize);
    const auto handle = addTagged(store, 2);
    PullSweep sweep(handle);
    sweep.runOnInterval(store[0], part);
    CHECK(mismatchesAfter(store, handle, 1, part) == 0);
  }
  BlockStore store(context(), boxSize);
  const auto handle = addTagged(store, 1);
  checkRefused([&] { PullSweep(handle).runOnInterval(store[0], wholeBox.grown({1, 0, 0})); }, "read beyond");
  CHECK(mismatchesAfter(store, handle, 0) == 0);
}

TEST_CASE("a sweep can be wrapped as a function, and frees its one clone") {
  BlockStore store(context(), boxSize);
  const auto handle = addTagged(store, 1);
  const std::int64_t before = memoryUse(context().device).current;
  {
    PullSweep sweep(handle);
    sweep.configure(store[0]);
    const auto owning = PullSweep::asFunctionOnInterval(std::make_shared<PullSweep>(handle), wholeBox);
    const std::function<void(Block&)> steps[] = {sweep.asFunction(), sweep.asFunctionOnInterval(wholeBox),
                                                 PullSweep::asFunction(std::make_shared<PullSweep>(handle)),
                                                 [&](Block& block) { owning(block, nullptr); }};
    const std::int64_t allocations = memoryUse(context().device).allocations;
    for (const auto& step : steps) {
      step(store[0]);
      store.exchangeGhosts(handle);
    }
    CHECK(memoryUse(context().device).allocations == allocations + 3);
    CHECK(mismatchesAfter(store, handle, 4) == 0);
  }
  CHECK(memoryUse(context().device).current == before);
}

TEST_SUITE_END();

TEST_SUITE("ranks") {
  TEST_CASE("each cell is on one rank, and more blocks are cut only if there are too few") {
    const int ranks = context().rankCount();
    for (const Cell& blocks : {Cell{1, 1, 1}, Cell{4, 3, 2}, Cell{1, ranks, 1}}) {
      const BlockStore store(context(), boxSize, blocks);
      const Cell& counts = store.blockCounts();
      CHECK(counts[0] * counts[1] * counts[2] ==
            std::max<std::int64_t>(blocks[0] * blocks[1] * blocks[2], ranks));
      std::int64_t own = 0;
      for (const Block& block : store) own += block.box().count();
      CHECK(own == store.ownCells().count());
      CHECK(own > 0);
      CHECK(detail::reducedOverRanks(context(), own) == wholeBox.count());
      for (const Cell& cell : cellsOf(wholeBox)) {
        CHECK(store.ownCells().contains(cell) == (store.rankOfCell(cell) == context().rank()));
        if (store.ownCells().contains(cell)) {
          CHECK(store[store.indexOfCell(cell)].box().contains(cell));
        } else {
          checkRefused([&] { (void)store.indexOfCell(cell); }, "is on rank");
        }
      }
    }
  }

  TEST_CASE("an exchange crosses ranks") {
    checkExchanges({{context().rankCount(), 1, 1}, {4, 1, 2}, {4, 3, 2}});
  }

  TEST_CASE("a tag moves one link a step across ranks") {
    BlockStore store(context(), boxSize);
    const auto handle = addTagged(store, 1);
    PullSweep sweep(handle);
    for (int step = 1; step <= 3; ++step) {
      for (Block& block : store) sweep(block);
      store.exchangeGhosts(handle);
      CHECK(mismatchesAfter(store, handle, step) == 0);
    }
  }
}

TEST_CASE("many ranks get even boxes that tile the cells, cut across x last" * doctest::test_suite("host")) {
  const Cell cells{1024, 1000, 1030};
  for (const int ranks : {2, 7, 8, 60, 512}) {
    const detail::Partition partition(cells, {1, 1, 1}, {true, true, true}, ranks);
    CHECK(partition.ranks[0] <= std::min(partition.ranks[1], partition.ranks[2]));
    std::int64_t total = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const CellInterval box = partition.cellsOfRank(rank);
      total += box.count();
      CHECK(box.count() * ranks < 1.03 * 1024 * 1000 * 1030);
      for (const Cell& corner : {box.min, box.max})
        CHECK(partition.rankOfBlock(partition.blockOfCell(corner)) == rank);
    }
    CHECK(total == cells[0] * cells[1] * cells[2]);
  }
}
