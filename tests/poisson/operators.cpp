#include "hpp/poisson/operators.hpp"

#include "reference.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// A random vector field that is zero wherever the walls make a gradient so.
Values randomComponent(const PoissonGrid& grid, const Cell& sizes, int component) {
  Values values = randomValues(sizes, 20 + component);
  const CellInterval box{{0, 0, 0}, sizes - Cell{1, 1, 1}};
  for (std::int64_t index = 0; index < box.count(); ++index) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t face = box.cellAt(index)[axis];
      if (sizes[axis] == grid.cells[axis] || face % grid.cells[axis] != 0) continue;
      const Boundary boundary = grid.boundaries[axis];
      const bool dirichlet =
          boundary == Boundary::Dirichlet ||
          boundary == (face == 0 ? Boundary::DirichletNeumann : Boundary::NeumannDirichlet);
      if (dirichlet != (axis == component)) values[index] = 0;
    }
  }
  return values;
}

void checkProjection(const PoissonGrid& grid) {
  INFO(describe(grid));
  PoissonOperators<double> operators(context(), grid);
  const auto divergenceOf = [&](const std::array<Values, 3>& vector) {
    const Buffer<double> parts[] = {upload<double>(vector[0]), upload<double>(vector[1]),
                                    upload<double>(vector[2])};
    Buffer<double> result(context().device, grid.cells[0] * grid.cells[1] * grid.cells[2]);
    operators.divergence({parts[0], parts[1], parts[2]}, result);
    return download(result);
  };
  std::array<Values, 3> velocity;
  for (int axis = 0; axis < 3; ++axis)
    velocity[axis] = randomComponent(grid, operators.componentSizes(axis), axis);
  const Values before = divergenceOf(velocity);
  const Buffer<double> pressure = upload<double>(solved(grid, before));
  for (int axis = 0; axis < 3; ++axis) {
    Buffer<double> gradient(context().device, std::ssize(velocity[axis]));
    operators.gradient(axis, pressure, gradient);
    const Values correction = download(gradient);
    for (std::size_t i = 0; i < correction.size(); ++i) velocity[axis][i] -= correction[i];
  }
  CHECK(maxMagnitude(divergenceOf(velocity)) <= 1e-11 * maxMagnitude(before));
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("the operator equals the reference", T, float, double) {
  for (unsigned seed = 0; seed < 90; ++seed) {
    const PoissonGrid grid = randomGrid(seed);
    INFO(describe(grid));
    const Values u = randomValues(grid.cells, seed);
    const Buffer<T> input = upload<T>(u);
    Buffer<T> result(context().device, input.size());
    PoissonOperators<T>(context(), grid).apply(input, result, 2.5);
    const Values expected = ReferenceLaplacian(grid).apply(u, 2.5);
    CHECK(maxDifference(download(result), expected) <= residualLimit<T> * maxMagnitude(expected));
  }
}

TEST_CASE("the gradient of a smooth field lies on the faces or corners") {
  constexpr std::int64_t n = 32;
  for (const PoissonScheme scheme : {PoissonScheme::C6, PoissonScheme::C6i}) {
    const PoissonGrid grid{{n, n, 1}, {1, 1, 1}, parseBoundaries("PDP"), scheme};
    PoissonOperators<double> operators(context(), {grid.cells, {5, 5, 5}, grid.boundaries, scheme});
    operators.setLengths(grid.lengths);
    REQUIRE(operators.componentSizes(1) == Cell{n, n + 1, 1});
    const Buffer<double> u = upload<double>(
        sampled(grid, [](double x, double y, double) { return std::sin(2 * pi * x) * std::sin(pi * y); }));
    Buffer<double> gradient(context().device, n * (n + 1));
    operators.gradient(1, u, gradient);
    Values exact;
    for (int j = 0; j <= n; ++j) {
      for (int i = 0; i < n; ++i) {
        const double x = (i + (scheme == PoissonScheme::C6 ? 0.5 : 0)) / n;
        exact.push_back(pi * std::sin(2 * pi * x) * std::cos(pi * j / n));
      }
    }
    CHECK(maxDifference(download(gradient), exact) < 1e-6);
  }
}

TEST_CASE("a projection leaves no divergence") {
  for (const std::string& code : everyCode()) {
    for (const PoissonScheme scheme : schemes) checkProjection(gridOf({8, 6, 5}, code, scheme));
  }
  for (unsigned seed = 0; seed < 45; ++seed) checkProjection(randomGrid(seed));
}

TEST_SUITE_END();
