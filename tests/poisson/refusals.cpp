#include <limits>

#include "hpp/poisson/operators.hpp"
#include "reference.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

void checkGridRefused(const std::function<void(PoissonGrid&)>& spoil, const std::string& expected) {
  PoissonGrid grid = gridOf({4, 3, 2}, "PNP");
  spoil(grid);
  checkRefused([&] { makePoissonSolver<float>(context(), grid); }, expected);
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("boundary codes and scheme names are read strictly") {
  using enum Boundary;
  CHECK(parseBoundaries("010") == Boundaries{Periodic, Neumann, Periodic});
  CHECK(parseBoundaries("DNP") == Boundaries{Dirichlet, Neumann, Periodic});
  CHECK(parseBoundaries("ND,P,DN") == Boundaries{NeumannDirichlet, Periodic, DirichletNeumann});
  for (const char* code :
       {"", "PN", "PNDD", "PPND", "PXD", "012", "P,N", "P,N,D,", "P,N,D,P", "PN,D,P", ",,", " PND"}) {
    checkRefused([&] { parseBoundaries(code); }, "bad boundary code");
  }
  CHECK(parsePoissonScheme("c6i") == PoissonScheme::C6i);
  checkRefused([] { parsePoissonScheme("fd4"); }, "choose fd2, c6 or c6i");
}

TEST_CASE("a rank that fails releases the others") {
  const auto work = [](Transport& transport) {
    if (transport.sum(transport.rank()) == 3 && transport.rank() == 1) throw InputError("rank 1 gives up");
    transport.sum(0);
  };
  checkRefused([&] { runRanksInProcess(3, work); }, "rank 1 gives up");
  checkRefused([&] { runRanksInProcess(0, work); }, "at least 1");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("a bad grid is refused") {
  checkGridRefused([](PoissonGrid& grid) { grid.cells[2] = 0; }, "cells along z");
  checkGridRefused([](PoissonGrid& grid) { grid.cells = {1 << 20, 1 << 20, 1 << 20}; }, "too large");
  checkGridRefused(
      [](PoissonGrid& grid) {
        grid = gridOf({1 << 15, 1 << 15, 1 << 15}, "PPP");
      },
      "not enough");
  for (const double length : {0.0, -1.0, notANumber, infinity}) {
    checkGridRefused([&](PoissonGrid& grid) { grid.lengths[1] = length; }, "length along y");
  }
  checkGridRefused([](PoissonGrid& grid) { grid.lengths[0] = 1e-25; }, "beyond single precision");
  for (const double ratio : {0.5, notANumber, 101.0, 1001.0}) {
    checkGridRefused([&](PoissonGrid& grid) { grid.stretchingOfY = CosineStretching{.ratio = ratio}; },
                     "ratio");
  }
  checkGridRefused(
      [](PoissonGrid& grid) {
        grid.stretchingOfY = CosineStretching{};
        grid.boundaries[1] = Boundary::Dirichlet;
      },
      "needs Neumann walls");
  checkGridRefused(
      [](PoissonGrid& grid) {
        grid.stretchingOfY = randomFaces(3, 1);
        grid.scheme = PoissonScheme::C6;
      },
      "needs the scheme fd2");
  const std::pair<Values, std::string> badFaces[] = {{{0, 0.5, 1}, "need 4 faces"},
                                                     {{0, 0.5, 0.5, 1}, "must increase"},
                                                     {{0, notANumber, 0.5, 1}, "must increase"},
                                                     {{0, 1, 2, 3}, "from 0 to 1"},
                                                     {{0, 1e-30, 0.5, 1}, "too thin"}};
  for (const auto& bad : badFaces) {
    checkGridRefused([&](PoissonGrid& grid) { grid.stretchingOfY = FaceStretching{bad.first}; }, bad.second);
  }
  checkRefused(
      [] {
        runRanksInProcess(3, [](Transport& transport) {
          makePoissonSolver<float>(context(), gridOf({4, 4, 2}, "PPP"), {.transport = &transport});
        });
      },
      "3 ranks need at least as many cells along z");
}

TEST_CASE("bad arguments are refused, and the solver stays usable") {
  const PoissonGrid grid = gridOf({4, 3, 2}, "PND", PoissonScheme::C6);
  const auto solver = makePoissonSolver<double>(context(), grid);
  const Values f = randomValues(grid.cells, 1);
  Buffer<double> values = upload<double>(f);
  for (const double screening : {-1.0, notANumber, infinity}) {
    checkRefused([&] { solver->solve(values, screening); }, "screening must be");
  }
  checkRefused([&] { solver->solve(std::span(values.data(), 23)); }, "23 values, where 4 x 3 x 2 are needed");
  Field<double> turned(context().device, {{2, 3, 4}});
  checkRefused([&] { solver->solve(turned); }, "wrong shape: 2 x 3 x 4");
  Field<double> vector(context().device, {grid.cells, 3});
  checkRefused([&] { solver->solve(vector); }, "components, from 0 to 2");
  checkRefused([&] { solver->solve({vector, 3}); }, "components, from 0 to 2");
  Values onHost = f;
  if (context().onGpu()) checkRefused([&] { solver->solve(onHost); }, "needed on cuda");
  checkRefused([&] { solver->setLengths({1, 0, 1}); }, "length along y");
  checkRefused([&] { solver->setLengths({1e-200, 1, 1}); }, "beyond double precision");
  checkRefused([&] { solver->addWallData(values, 0, Side::Low, 1.0); }, "x is periodic");
  checkRefused([&] { solver->addWallData(values, 3, Side::Low, 1.0); }, "axis");
  checkRefused([&] { solver->addWallData(values, 2, Side::Low, 1.0); }, "need the scheme fd2");
  checkRefused([&] { solver->addWallData(values, 2, Side::Low, notANumber); }, "finite");
  solver->addWallData(values, 2, Side::Low, 0.0);
  solver->solve(values);
  CHECK(download(values) == solved(grid, f));

  PoissonOperators<double> operators(context(), grid);
  checkRefused([&] { operators.apply(values, values); }, "over its input");
  checkRefused([&] { operators.gradient(1, values, turned); }, "4 x 4 x 2 are needed");
}

TEST_CASE_TEMPLATE("one value that is not finite is found, and f is left intact", T, float, double) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const PoissonGrid grid = seed < 2 ? gridOf({8, 8, 8}, "PPP") : randomGrid(seed);
    INFO(describe(grid));
    Values f = download(upload<T>(randomValues(grid.cells, seed)));
    const std::size_t place = 7919 * seed % f.size();
    f[place] = seed % 2 == 0 ? notANumber : -infinity;
    Buffer<T> values = upload<T>(f);
    checkRefused([&] { makePoissonSolver<T>(context(), grid)->solve(values); }, "not finite");
    Values after = download(values);
    CHECK_FALSE(std::isfinite(after[place]));
    after[place] = f[place] = 0;
    CHECK(after == f);
  }
}

TEST_CASE("every rank learns of a value that is not finite") {
  std::vector<int> refusals(3);
  onRanks(3, [&](Transport& transport) {
    const auto solver =
        makePoissonSolver<double>(context(), gridOf({4, 4, 3}, "PNP"), {.transport = &transport});
    Buffer<double> slab = upload<double>(Values(16, transport.rank() == 2 ? infinity : 1));
    try {
      solver->solve(slab);
    } catch (const InputError&) {
      ++refusals[transport.rank()];
    }
  });
  CHECK(refusals == std::vector{1, 1, 1});
}

TEST_CASE_TEMPLATE("strict mode refuses a mean that is not negligible", T, float, double) {
  const PoissonGrid grid = gridOf({130, 17, 33}, "PNN");
  const auto solver = makePoissonSolver<T>(context(), grid, {.strict = true});
  Values f = ReferenceLaplacian(grid).apply(randomValues(grid.cells, 1), 0);
  double magnitude = 0;
  for (const double value : f) magnitude += std::abs(value);
  f[5] += 0.5 * residualLimit<T> * magnitude;
  CHECK_NOTHROW(solved(*solver, f));
  f[5] += residualLimit<T> * magnitude;
  Buffer<T> values = upload<T>(f);
  const Values before = download(values);
  checkRefused([&] { solver->solve(values); }, "has the mean");
  CHECK(download(values) == before);
  CHECK(solver->solve(values, 1) == 0);
}

TEST_SUITE_END();
