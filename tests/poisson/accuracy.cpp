// The solver against the reference operator and against closed forms.
#include <numeric>

#include "poisson/discretisation.hpp"
#include "reference.hpp"

using namespace hpp;
using namespace hpp::test;
using Fine = CosineStretching::Fine;

namespace {

doctest::Approx withinOnePercent(double value) { return doctest::Approx(value).epsilon(0.01).scale(0); }

FaceStretching facesOf(const CosineStretching& map, int cells) {
  FaceStretching stretching;
  for (int j = 0; j <= cells; ++j) stretching.faces.push_back(map.position(static_cast<double>(j) / cells));
  return stretching;
}

Values scaled(Values values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

/// Uniform, and with each kind of stretching.
std::vector<PoissonGrid> withEachStretching(const PoissonGrid& grid) {
  std::vector<PoissonGrid> grids{grid, grid, grid, grid};
  grids[1].stretchingOfY = CosineStretching{Fine::AtBothWalls, 4};
  grids[2].stretchingOfY = CosineStretching{Fine::AtLowWall, 25};
  grids[3].stretchingOfY = randomFaces(grid.cells[1], 5);
  if (grid.scheme != PoissonScheme::Fd2) grids.pop_back();
  return grids;
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("the sixth-order wavenumber and transfer function have their check values") {
  const auto c6i = PoissonScheme::C6i;
  CHECK(std::abs(detail::modifiedWavenumber(c6i, pi / 2) - 1.5662795368) < 1e-10);
  CHECK(std::abs(detail::modifiedWavenumber(c6i, pi) - 86. / 33) < 1e-14);
  CHECK(std::abs(detail::transferFunction(c6i, pi / 2) - 0.9899494937) < 1e-10);
  CHECK(std::abs(detail::transferFunction(c6i, pi)) < 1e-15);
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("round trip: all 27 codes and 3 schemes", T, float, double) {
  for (const Cell& cells : {Cell{8, 6, 10}, {7, 9, 5}, {12, 5, 1}, {2, 3, 2}, {1, 1, 4}, {17, 16, 13}}) {
    for (const std::string& code : everyCode()) {
      for (const PoissonScheme scheme : schemes) checkRoundTrip<T>(gridOf(cells, code, scheme));
    }
  }
}

TEST_CASE_TEMPLATE("round trip: random sizes, mixed ends and stretching", T, float, double) {
  for (unsigned seed = 0; seed < 240; ++seed) checkRoundTrip<T>(randomGrid(seed));
}

TEST_CASE("the error falls with the order of the scheme") {
  const double errors[3][3] = {{2.2763e-2, 9.6818e-6, 2.7561e-5},
                               {5.6393e-3, 1.4915e-7, 4.2026e-7},
                               {1.4066e-3, 2.3220e-9, 6.5267e-9}};
  for (int level = 0; level < 3; ++level) {
    for (int scheme = 0; scheme < 3; ++scheme) {
      const std::int64_t n = 16 << level;
      const PoissonGrid grid{{n, n, n}, {1, 1, 1}, parseBoundaries("PND"), schemes[scheme]};
      const Values exact = sampled(grid, [](double x, double y, double z) {
        return std::cos(2 * pi * x) * std::cos(3 * pi * y) * std::sin(pi * z);
      });
      Values error = solved(grid, scaled(exact, -14 * pi * pi));
      for (std::size_t i = 0; i < error.size(); ++i) error[i] -= exact[i];
      const auto square = [](const Values& v) {
        return std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
      };
      CHECK(std::sqrt(square(error) / square(exact)) == withinOnePercent(errors[level][scheme]));
    }
  }
}

TEST_CASE("a stretched axis converges as specified") {
  struct Case {
    bool byFaces;
    PoissonScheme scheme;
    Fine fine;
    double errors[3];
  };
  const Case cases[] = {{false, PoissonScheme::C6, Fine::AtBothWalls, {1.133e-5, 1.991e-7, 3.184e-9}},
                        {false, PoissonScheme::C6, Fine::AtLowWall, {3.160e-6, 5.096e-8, 8.021e-10}},
                        {false, PoissonScheme::Fd2, Fine::AtBothWalls, {9.422e-3, 2.416e-3, 6.078e-4}},
                        {false, PoissonScheme::Fd2, Fine::AtLowWall, {1.227e-2, 3.103e-3, 7.781e-4}},
                        {true, PoissonScheme::Fd2, Fine::AtBothWalls, {6.980e-2, 1.758e-2, 4.402e-3}},
                        {true, PoissonScheme::Fd2, Fine::AtLowWall, {2.220e-2, 5.596e-3, 1.402e-3}}};
  for (const Case& each : cases) {
    for (int level = 0; level < 3; ++level) {
      const int n = 32 << level;
      const CosineStretching map{each.fine, 4};
      PoissonGrid grid{{2, n, 3}, {1, 1, 1}, parseBoundaries("PNP"), each.scheme, map};
      if (each.byFaces) grid.stretchingOfY = facesOf(map, n);
      const Values exact = sampled(grid, [](double, double y, double) { return std::cos(2 * pi * y); });
      CHECK(maxDifference(solved(grid, scaled(exact, -4 * pi * pi - 1), 1), exact) ==
            withinOnePercent(each.errors[level]));
    }
  }
}

TEST_CASE("a stretching ratio of 1 equals the uniform solver") {
  for (const std::string code : {"PNP", "NNN", "DNP"}) {
    for (const PoissonScheme scheme : schemes) {
      PoissonGrid grid = gridOf({8, 9, 6}, code, scheme);
      const Values f = randomValues(grid.cells, 2);
      const Values uniform = solved(grid, f);
      for (const Fine fine : {Fine::AtBothWalls, Fine::InTheMiddle, Fine::AtLowWall}) {
        grid.stretchingOfY = CosineStretching{fine, 1};
        CHECK(maxDifference(solved(grid, f), uniform) <= 1e-11 * maxMagnitude(uniform));
      }
      if (scheme != PoissonScheme::Fd2) continue;
      grid.stretchingOfY = facesOf({}, 9);
      CHECK(maxDifference(solved(grid, f), uniform) <= 1e-11 * maxMagnitude(uniform));
    }
  }
}

TEST_CASE_TEMPLATE("the mean is removed, reported, and absent from the solution", T, float, double) {
  for (const std::string code : {"PNP", "NNN", "NNP"}) {
    for (const PoissonScheme scheme : schemes) {
      for (const PoissonGrid& grid : withEachStretching(gridOf({8, 32, 6}, code, scheme))) {
        INFO(describe(grid));
        checkRoundTrip<T>(grid);
        const ReferenceLaplacian laplacian(grid);
        const auto solver = makePoissonSolver<T>(context(), grid);
        const Values f = randomValues(grid.cells, 3);
        Buffer<T> values = upload<T>(f);
        CHECK(std::abs(solver->solve(values) - laplacian.mean(f)) <= residualLimit<T>);
        const Values u = download(values);
        CHECK(std::abs(laplacian.mean(u)) <= residualLimit<T> * maxMagnitude(u));

        values = upload<T>(Values(f.size(), 3));
        CHECK(std::abs(solver->solve(values) - 3) <= 3 * residualLimit<T>);
        CHECK(maxMagnitude(download(values)) <= 3 * residualLimit<T>);

        values = upload<T>(Values(f.size(), 3));
        CHECK(solver->solve(values, 0.5) == 0);
        CHECK(maxDifference(download(values), Values(f.size(), -6)) <= 6 * residualLimit<T>);
      }
    }
  }
}

TEST_CASE("c6i drops exactly the 23 null modes of a periodic 8 x 6 x 10 grid") {
  // L times its inverse is a projection, whose trace counts the other modes. All its diagonal is the same.
  const PoissonGrid grid = gridOf({8, 6, 10}, "000", PoissonScheme::C6i);
  Values point(480);
  point[0] = 1;
  CHECK(480 * ReferenceLaplacian(grid).apply(solved(grid, point), 0)[0] ==
        doctest::Approx(480 - 23).epsilon(1e-11));
}

TEST_CASE_TEMPLATE("a faint screening is not mistaken for none", T, float, double) {
  std::vector<PoissonGrid> grids = withEachStretching(gridOf({4, 32, 2}, "PNP"));
  grids.push_back(grids.back());
  grids.back().boundaries[1] = Boundary::Periodic;
  for (const PoissonGrid& grid : grids) {
    const Values u = solved<T>(grid, Values(256, 1), 1e-20);
    CHECK(maxDifference(u, Values(256, -1e20)) <= 1e20 * residualLimit<T>);
  }
}

TEST_CASE_TEMPLATE("lengths in any unit scale the solution by their square", T, float, double) {
  for (const PoissonScheme scheme : schemes) {
    for (const PoissonGrid& grid : withEachStretching(gridOf({8, 6, 10}, "PNP", scheme))) {
      const auto solver = makePoissonSolver<T>(context(), grid);
      const Values f = randomValues(grid.cells, 4);
      const Values u = solved(*solver, f);
      for (const double unit : {1e-9, 1e9}) {
        solver->setLengths(unit * grid.lengths);
        CHECK(maxDifference(scaled(solved(*solver, f), 1 / (unit * unit)), u) <=
              residualLimit<T> * maxMagnitude(u));
      }
    }
  }
}

TEST_CASE("wall values and slopes reproduce a linear field") {
  const Vector3<double> slope{0.7, -1.3, 0.4};
  const auto linear = [&](double x, double y, double z) {
    return 2 + slope[0] * x + slope[1] * y + slope[2] * z;
  };
  for (const std::string code : {"DDD", "NNN", "ND,DN,N", "N,D,DN"}) {
    for (const bool stretched : {false, true}) {
      PoissonGrid grid = gridOf({7, 6, 5}, code);
      if (stretched) grid.stretchingOfY = randomFaces(6, 6);
      const auto solver = makePoissonSolver<double>(context(), grid);
      Values exact = sampled(grid, linear);
      Buffer<double> f = upload<double>(Values(exact.size()));
      for (int wall = 0; wall < 6; ++wall) {
        const int axis = wall / 2;
        const Side side = wall % 2 == 0 ? Side::Low : Side::High;
        if (!detail::isDirichlet(grid.boundaries[axis], side)) {
          solver->addWallData(f, axis, side, side == Side::Low ? -slope[axis] : slope[axis]);
          continue;
        }
        PoissonGrid face = grid;
        face.cells[axis] = 1;
        if (axis == 1) face.stretchingOfY = {};
        const Buffer<double> data = upload<double>(sampled(face, [&](double x, double y, double z) {
          Vector3<double> point{x, y, z};
          point[axis] = side == Side::Low ? 0 : grid.lengths[axis];
          return linear(point[0], point[1], point[2]);
        }));
        solver->addWallData(f, axis, side, data);
      }
      CHECK(std::abs(solver->solve(f)) <= 1e-12);
      const double mean = code == "NNN" ? ReferenceLaplacian(grid).mean(exact) : 0;
      for (double& value : exact) value -= mean;
      CHECK(maxDifference(download(f), exact) <= 1e-12);
    }
  }
}

TEST_CASE("the fluxes through the walls of a cosine-stretched axis balance its sources") {
  PoissonGrid grid = gridOf({3, 16, 2}, "PNP");
  grid.stretchingOfY = CosineStretching{Fine::AtLowWall, 4};
  const auto solver = makePoissonSolver<double>(context(), grid);
  Buffer<double> f = upload<double>(Values(96));
  solver->addWallData(f, 1, Side::Low, 2.0);
  solver->addWallData(f, 1, Side::High, 3.0);
  CHECK(solver->solve(f) == doctest::Approx(-5 / grid.lengths[1]).epsilon(1e-12));
}

TEST_SUITE_END();
