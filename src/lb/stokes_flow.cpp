#include "lb/stokes_flow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lb/fluid_state.hpp"

namespace hpp::detail::inline lb {

PoreMeasures measurePores(const PoreSpace& pores) {
  const Cell& cells = pores.cells;
  PoreMeasures measures{cells, pores.percolates};
  if (pores.percolates == std::array<bool, 3>{}) return measures;
  const std::int64_t count = std::ssize(pores.flags);
  const std::int64_t open = std::ranges::count(pores.flags, 0);
  if (open == count) throw InputError("every cell is a pore, so the permeability is infinite");
  if (count != allCells(cells).count())
    throw InputError(fmt::format("{} values do not fill the pores' cells", count));
  measures.porosity = static_cast<double>(open) / static_cast<double>(count);
  std::int64_t stride = 1;
  for (int axis = 0; axis < 3; stride *= cells[axis++]) {
    const std::int64_t period = stride * cells[axis];
    std::int64_t faces = 0;
    for (std::int64_t start = 0; start < count; start += period) {
      const std::int32_t* const flags = &pores.flags[start];
      for (std::int64_t i = 0; i < period; ++i)
        faces += flags[i] != flags[i + stride - (i + stride < period ? 0 : period)];
    }
    measures.walls[axis] = static_cast<double>(faces) / static_cast<double>(open);
  }
  return measures;
}

double quickestViscosity(const PoreMeasures& pores, int axis, const Vector3<double>& edges) {
  const Vector3<double>& walls = pores.walls;
  const double hydraulicRadius = 1 / (walls[0] / edges[0] + walls[1] / edges[1] + walls[2] / edges[2]);
  // The factor 5 was fitted to packings of overlapping spheres with porosities from 0.15 to 0.7.
  const double area = 5 * pores.porosity * hydraulicRadius * hydraulicRadius;
  const double length = static_cast<double>(pores.cells[axis]) * edges[axis];
  return std::clamp(area / length, 0.005, 2 * std::max({edges[0], edges[1], edges[2]}));
}

template <class T>
void RectangularCells<T>::use(Fluid<T>& fluid, const Vector3<double>& edges, double viscosity,
                              const Vector3<double>& force) {
  fluid.setParameters({.viscosity = viscosity, .stokes = true, .forceDensity = force});
  fluid.state_->rectangular = makeRectangularCollision<T>(edges, viscosity);
}

template struct RectangularCells<float>;
template struct RectangularCells<double>;

}  // namespace hpp::detail::inline lb
