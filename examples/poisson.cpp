// Steady heat in a slab that is periodic along x, insulated along y, and held at 300 K and 400 K along z.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "hpp/poisson/solver.hpp"

int main() {
  using namespace hpp;
  const ExecutionContext context = makeContext("auto");
  const PoissonGrid grid{
      .cells = {16, 8, 64}, .lengths = {0.02, 0.01, 0.1}, .boundaries = parseBoundaries("PND")};
  const auto solver = makePoissonSolver<double>(context, grid);

  // Conductivity times the Laplacian of T, plus the heating, is zero.
  const double heating = 4e6;       // W/m^3
  const double conductivity = 400;  // W/(m K)
  const std::int64_t cellsPerPlane = grid.cells[0] * grid.cells[1];
  Buffer<double> values(context, std::vector<double>(cellsPerPlane * grid.cells[2], -heating / conductivity));
  solver->addWallData(values, 2, Side::Low, 300.0);
  solver->addWallData(values, 2, Side::High, 400.0);
  solver->solve(values);

  const std::vector<double> temperature = values.toHost(context);
  const std::vector<double> heights = grid.centres(2);
  double error = 0;
  for (std::size_t k = 0; k < heights.size(); ++k) {
    const double z = heights[k];
    const double exact = 300 + 1000 * z + heating / (2 * conductivity) * z * (0.1 - z);
    error = std::max(error, std::abs(temperature[k * cellsPerPlane] - exact));
  }
  std::printf("largest error on %s: %.2g K\n", context.describe().c_str(), error);
  return error < 0.01 ? 0 : 1;
}
