#include "core/ranks.hpp"

#include "hpp/poisson/stokes.hpp"
#include "poisson/reference.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// This rank's planes of each of some whole fields.
Values ownPlanes(const Values& whole, const Cell& cells) {
  const std::int64_t plane = cells[0] * cells[1];
  const detail::Share planes = detail::shareOf(context(), cells[2]);
  Values own;
  for (auto field = whole.begin(); field != whole.end(); field += plane * cells[2])
    own.insert(own.end(), field + planes.first * plane, field + planes.end() * plane);
  return own;
}

template <class T>
void checkSolve(const PoissonGrid& grid, double screening, bool lowMemory) {
  INFO(describe(grid));
  const Values f = randomValues(grid.cells, 7);
  Buffer<T> whole = upload<T>(f);
  const double mean = makePoissonSolver<T>(context().alone(), grid)->solve(whole, screening);
  Buffer<T> slab = upload<T>(ownPlanes(f, grid.cells));
  const auto solver = makePoissonSolver<T>(context(), grid, {.lowMemory = lowMemory});
  CHECK(solver->slab().min[2] == detail::shareOf(context(), grid.cells[2]).first);
  CHECK(std::abs(solver->solve(slab, screening) - mean) <= residualLimit<T>);
  const Values u = download(whole);
  CHECK(maxDifference(download(slab), ownPlanes(u, grid.cells)) <= residualLimit<T> * maxMagnitude(u));
}

template <class T>
void checkProjection(const Cell& cells) {
  INFO(cells[0], " x ", cells[1], " x ", cells[2]);
  const auto projected = [&](const ExecutionContext& where, const Values& deviators) {
    StokesProjector<T> projector(where, cells);
    projector.setCellEdges({{{1, 0.3, 0}, {0, 0.8, -0.2}, {0.1, 0, 1.4}}});
    Buffer<T> values = upload<T>(deviators);
    projector.project(values.data(), values.data());
    return download(values);
  };
  const Values whole = randomValues({cells[0], cells[1], 5 * cells[2]}, 3);
  const Values expected = projected(context().alone(), whole);
  CHECK(maxMagnitude(expected) > 0.1);
  CHECK(maxDifference(projected(context(), ownPlanes(whole, cells)), ownPlanes(expected, cells)) <=
        residualLimit<T>);
}

}  // namespace

TEST_SUITE_BEGIN("ranks");

TEST_CASE("slabs agree with the whole box for every boundary code") {
  for (const std::string& code : everyCode()) checkSolve<double>(gridOf({5, 6, 7}, code), 0, false);
  checkSolve<float>(gridOf({9, 7, 6}, "P,ND,DN"), 2.5, false);
}

TEST_CASE("slabs agree with the whole box for any scheme, stretching and size") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const PoissonGrid grid = randomGrid(seed);
    if (grid.cells[2] >= context().rankCount()) {
      checkSolve<double>(grid, seed % 3 == 0 ? 2.5 : 0, seed % 2 == 0);
    } else {
      checkRefused([&] { makePoissonSolver<double>(context(), grid); }, "as many cells along z");
    }
  }
}

TEST_CASE("a value that is not finite on one rank is refused on all") {
  const PoissonGrid grid = gridOf({3, 4, 5}, "PND");
  Values f = randomValues(grid.cells, 1);
  f.back() = NAN;
  checkRefused([&] { solved(grid, ownPlanes(f, grid.cells)); }, "not finite");
}

TEST_CASE("the Stokes projection on slabs agrees with the whole box") {
  for (const Cell& cells : {Cell{6, 8, 4}, Cell{5, 7, 9}, Cell{4, 1, 6}, Cell{1, 3, 5}}) {
    checkProjection<double>(cells);
    checkProjection<float>(cells);
  }
}

TEST_SUITE_END();
