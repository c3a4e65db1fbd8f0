// Ways of running one problem that must give one answer.
#include <algorithm>
#include <limits>

#include "hpp/core/config.hpp"
#include "hpp/poisson/operators.hpp"
#include "reference.hpp"
#include "streams.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

void checkAgree(const Values& found, const Values& expected, double limit = 1e-12) {
  CHECK(maxDifference(found, expected) <= limit * maxMagnitude(expected));
}

/// Also gathers the mean that each rank reports.
template <class T>
Values solvedOnRanks(int ranks, const PoissonGrid& grid, const Values& f, bool lowMemory, Values& means) {
  Values u(f.size());
  means.assign(ranks, 0);
  onRanks(ranks, [&](Transport& transport) {
    const auto solver =
        makePoissonSolver<T>(context(), grid, {.lowMemory = lowMemory, .transport = &transport});
    const std::int64_t first = solver->slab().min[2] * grid.cells[0] * grid.cells[1];
    Buffer<T> slab = upload<T>({f.begin() + first, f.begin() + first + solver->slab().count()});
    means[transport.rank()] = solver->solve(slab);
    std::ranges::copy(download(slab), u.begin() + first);
  });
  return u;
}

void checkRanksAgree(const PoissonGrid& grid, bool lowMemory) {
  INFO(describe(grid));
  const Values f = randomValues(grid.cells, 7);
  Values single;
  const Values expected = solvedOnRanks<double>(1, grid, f, false, single);
  for (int ranks = 2; ranks <= std::min<std::int64_t>(4, grid.cells[2]); ++ranks) {
    Values means;
    checkAgree(solvedOnRanks<double>(ranks, grid, f, lowMemory, means), expected);
    CHECK(maxDifference(means, Values(ranks, single[0])) <= 1e-14);
  }
}

/// What lay along x, y and z now lies along z, x and y.
Values rotated(const Values& values, const Cell& cells) {
  Values result(values.size());
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    result[index / cells[0] + cells[1] * cells[2] * (index % cells[0])] = values[index];
  }
  return result;
}

/// Large enough for threads, several batches, and several turns of a GPU thread along a row.
std::vector<PoissonGrid> largerGrids() {
  std::vector<PoissonGrid> grids;
  for (const char* code : {"000", "010", "100", "110", "111", "D,ND,DN", "PNP", "DDP"}) {
    grids.push_back(gridOf({grids.size() % 2 == 0 ? 300 : 67, 21, 37}, code));
  }
  grids[6].stretchingOfY = CosineStretching{CosineStretching::Fine::AtBothWalls, 4};
  grids[7].stretchingOfY = randomFaces(21, 8);
  return grids;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("2, 3 and 4 ranks agree with one") {
  for (const std::string& code : everyCode())
    checkRanksAgree(gridOf({8, 12, 12}, code, PoissonScheme::C6), false);
  for (const char* code : {"000", "111", "PDP", "N,P,DN"}) checkRanksAgree(gridOf({20, 4, 64}, code), false);
  for (unsigned seed = 0; seed < 60; ++seed) checkRanksAgree(randomGrid(seed), seed % 2 == 0);

  const PoissonGrid grid = gridOf({9, 7, 5}, "NND");
  const Values f = randomValues(grid.cells, 7);
  Values means;
  checkAgree(solvedOnRanks<float>(3, grid, f, false, means), solved(grid, f), residualLimit<float>);
}

TEST_CASE("wall data reach only the ranks that touch the wall") {
  const PoissonGrid grid = gridOf({2, 3, 7}, "PND");
  Values u(42);
  onRanks(3, [&](Transport& transport) {
    const auto solver = makePoissonSolver<double>(context(), grid, {.transport = &transport});
    Buffer<double> slab = upload<double>(Values(solver->slab().count()));
    solver->addWallData(slab, 2, Side::Low, 1.0);
    solver->addWallData(slab, 2, Side::High, 1 + grid.lengths[2]);
    solver->solve(slab);
    std::ranges::copy(download(slab), u.begin() + 6 * solver->slab().min[2]);
  });
  checkAgree(u, sampled(grid, [](double, double, double z) { return 1 + z; }));
}

TEST_CASE("permuting the axes permutes the solution") {
  for (unsigned seed = 0; seed < 90; seed += 3) {
    const PoissonGrid grid = randomGrid(seed);
    const PoissonGrid turned{{grid.cells[1], grid.cells[2], grid.cells[0]},
                             {grid.lengths[1], grid.lengths[2], grid.lengths[0]},
                             {grid.boundaries[1], grid.boundaries[2], grid.boundaries[0]},
                             grid.scheme};
    const Values f = randomValues(grid.cells, seed);
    checkAgree(solved(turned, rotated(f, grid.cells)), rotated(solved(grid, f), grid.cells));
  }
}

TEST_CASE_TEMPLATE("one CPU thread, this device, and low-memory mode agree", T, float, double) {
  ExecutionContext several = context();
  several.threads = 3;
  for (const PoissonGrid& grid : largerGrids()) {
    INFO(describe(grid));
    const Values f = randomValues(grid.cells, 9);
    Values expected = f;
    makePoissonSolver<double>(makeContext("cpu", 1), grid)->solve(std::span(expected), 0.3);
    Values back(f.size());
    PoissonOperators<double>(several.host(), grid).apply(expected, std::span(back), 0.3);
    checkAgree(back, f);
    std::int64_t held[2];
    for (const bool lowMemory : {false, true}) {
      const std::int64_t before = memoryUse(several.device).current;
      const auto solver = makePoissonSolver<T>(several, grid, {.lowMemory = lowMemory});
      held[lowMemory ? 1 : 0] = solver->bytesHeld();
      CHECK(solver->bytesHeld() == memoryUse(several.device).current - before);
      checkAgree(solved(*solver, f, 0.3), expected, residualLimit<T>);
    }
    // On a uniform grid the CPU always works plane by plane.
    CHECK((several.onGpu() || grid.stretchingOfY.index() != 0 ? held[1] < held[0] : held[1] == held[0]));
  }
}

TEST_CASE_TEMPLATE("lines along z whose length is a power of two agree with the CPU's", T, float, double) {
  const auto check = [](const PoissonGrid& grid, double screening) {
    INFO(describe(grid));
    const Values f = randomValues(grid.cells, 10);
    Values expected = f;
    const double mean =
        makePoissonSolver<double>(makeContext("cpu", 1), grid)->solve(std::span(expected), screening);
    Buffer<T> values = upload<T>(f);
    CHECK(std::abs(makePoissonSolver<T>(context(), grid)->solve(values, screening) - mean) <=
          residualLimit<T> * maxMagnitude(f));
    checkAgree(download(values), expected, residualLimit<T>);
  };
  for (const std::string& code : everyCode()) check(gridOf({18, 6, 32}, code, PoissonScheme::C6), 0);
  for (std::int64_t length = 16; length <= 4096; length *= 2) {
    for (const char* code : {"000", "111", "PDP", "N,P,DN"}) {
      check(gridOf({35, 5, length}, code), 0.3);
      check(gridOf({1, 1, length}, code), 0.3);
    }
  }
}

TEST_CASE("long thin grids solve along each axis") {
  for (int axis = 0; axis < 3; ++axis) {
    PoissonGrid grid{{1, 1, 1}, {1, 1, 1}, parseBoundaries("NNN"), PoissonScheme::C6};
    grid.cells[axis] = 1 << 17;
    const Values exact = sampled(grid, [&](double x, double y, double z) {
      return std::cos(3 * pi * Vector3<double>{x, y, z}[axis]);
    });
    Values f = exact;
    for (double& value : f) value *= -9 * pi * pi;
    checkAgree(solved(grid, f), exact);
  }
}

TEST_CASE_TEMPLATE("a solve allocates nothing and remembers nothing", T, float, double) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const PoissonGrid grid = randomGrid(seed);
    INFO(describe(grid));
    const auto solver = makePoissonSolver<T>(context(), grid, {.lowMemory = seed % 2 == 0});
    const Values f = randomValues(grid.cells, 10);
    Buffer<T> first = upload<T>(f);
    Buffer<T> again = upload<T>(f);
    Buffer<T> other = upload<T>(randomValues(grid.cells, 11));
    Buffer<T> poison = upload<T>(Values(f.size(), std::numeric_limits<double>::quiet_NaN()));

    const std::int64_t allocations = memoryUse(context().device).allocations;
    solver->solve(first);
    solver->setLengths({1, 2, 3});
    solver->solve(other, 4);
    solver->setLengths(grid.lengths);
    solver->enqueue(poison);  // Fills all scratch memory with NaN.
    solver->enqueue(again);
    CHECK(memoryUse(context().device).allocations == allocations);
    CHECK(download(again) == download(first));
  }
}

TEST_CASE("new lengths give what a new solver gives") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    PoissonGrid grid = randomGrid(seed);
    const Values f = randomValues(grid.cells, 12);
    const auto solver = makePoissonSolver<double>(context(), grid);
    solved(*solver, f, 1);
    grid.lengths = {2, 0.5, 1.25};
    solver->setLengths(grid.lengths);
    CHECK(solved(*solver, f, 1) == solved(grid, f, 1));
  }
}

TEST_CASE_TEMPLATE("a field's component, or an unaligned array, is solved in place", T, float, double) {
  for (const char* code : {"PPP", "NPD"}) {
    const PoissonGrid grid = gridOf({7, 5, 3}, code);
    const auto solver = makePoissonSolver<T>(context(), grid);
    const Values f = randomValues(grid.cells, 13);
    const Values expected = solved(*solver, f);
    constexpr T untouched = 77;

    Values shifted = f;
    shifted.insert(shifted.begin(), untouched);
    Buffer<T> array = upload<T>(shifted);
    solver->solve(std::span(array.data() + 1, f.size()));
    shifted = expected;
    shifted.insert(shifted.begin(), untouched);
    CHECK(download(array) == shifted);

    for (const FieldLayout layout : {FieldLayout::Fzyx, FieldLayout::Zyxf}) {
      const auto holding = [&](const Values& values) {
        HostField<T> field({grid.cells, 2, {1, 2, 1}, layout, false});
        std::fill_n(field.data(), field.allocatedSize(), untouched);
        for (std::int64_t i = 0; i < std::ssize(values); ++i)
          field(field.interior().cellAt(i), 1) = values[i];
        return field;
      };
      Field<T> field(context().device, {grid.cells, 2, {1, 2, 1}, layout});
      copyField<T>(context(), field, holding(f));
      solver->solve({field, 1});
      const HostField<T> found = toHost(context(), field);
      CHECK(std::equal(found.data(), found.data() + found.allocatedSize(), holding(expected).data()));
    }
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("gpu");

TEST_CASE("a solve runs on the caller's stream, and enqueue() neither waits nor allocates") {
  if constexpr (cudaBuilt) {
    for (const PoissonGrid& grid : largerGrids()) {
      const auto solver = makePoissonSolver<float>(context(), grid);
      const Values f = randomValues(grid.cells, 14);
      const Values expected = solved(*solver, f);
      Buffer<float> direct = upload<float>(f);
      Buffer<float> recorded = upload<float>(f);
      onOwnStream([&](Stream stream) {
        solver->solve(direct, 0, stream);
        replayAsGraph(stream, [&] { solver->enqueue(recorded, 0, stream); });
      });
      CHECK(download(direct) == expected);
      CHECK(download(recorded) == expected);
    }
  }
}

TEST_CASE("a large periodic box is the same dense, in one transform, as padded, in several") {
  const PoissonGrid grid = gridOf({250, 150, 131}, "000");
  const auto solver = makePoissonSolver<double>(context(), grid);
  const Values f = randomValues(grid.cells, 15);
  HostField<double> dense({.cells = grid.cells, .pitched = false});
  std::ranges::copy(f, dense.data());
  GPUField<double> padded({.cells = grid.cells});
  copyField<double>(context(), padded, dense);
  solver->solve(padded);
  copyField<double>(context(), dense, padded);
  checkAgree({dense.data(), dense.data() + f.size()}, solved(*solver, f));
}

TEST_CASE("more than 2^31 cells are indexed") {
  constexpr std::int64_t n = 1296;
  try {
    requireMemory(Device::Cuda, 24e9, "this test");
  } catch (const InputError& error) {
    MESSAGE("skipped: ", std::string(error.what()));
    return;
  }
  const auto solver = makePoissonSolver<float>(context(), {{n, n, n}, {1, 1, 1}, parseBoundaries("NNN")});
  Buffer<float> values(Device::Cuda, n * n * n);
  values.zero(context());
  for (int axis = 0; axis < 3; ++axis) {
    solver->addWallData(values, axis, Side::Low, -1.0 - axis);
    solver->addWallData(values, axis, Side::High, 1.0 + axis);
  }
  solver->solve(values);
  std::vector<float> top(n * n);
  copyBytes(context(), top.data(), values.data() + (n - 1) * n * n, top.size() * sizeof(float));
  const Values exact =
      sampled({{n, n, 1}}, [](double x, double y, double) { return x + 2 * y + 3 * (1 - 0.5 / n) - 3; });
  // Rounding of the wall terms, which are n times the slopes, reaches the smoothest modes undamped.
  checkAgree({top.begin(), top.end()}, exact, 1e-4);
}

TEST_SUITE_END();
