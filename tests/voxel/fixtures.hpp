// Materials and grids that the voxel tests share.
#pragma once

#include "hpp/voxel/integrator.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {

inline Material hotMetal(double modulus = 60) {
  return {.slip = {{"{111}<110>"}}, .rateSensitivity = 0.2, .hardening = {70, modulus, 100, 1}};
}

inline DatabaseSettings smallReturnMap(int grid, std::int64_t terms) {
  return {.grid = grid, .terms = terms, .returnMap = true};
}

inline const CrystalDatabase& hotDatabase() {
  static const CrystalDatabase database =
      CrystalDatabase::build(context(), hotMetal(), smallReturnMap(24, 4096));
  return database;
}

inline Microstructure polycrystal(const Cell& cells, int grains, double porosity = 0) {
  const Vector3<double> size{4e-3, 3e-3, 5e-3};
  return {cells, size, voronoiCells(context(), cells, size, grains, 1, porosity),
          Texture::random(grains + 1, 1), porosity > 0 ? std::optional(0) : std::nullopt};
}

/// The first `layers` planes across an axis have the value 0, and the rest 1.
inline Microstructure layered(const Cell& cells, int axis, int layers) {
  Microstructure grid{cells, 1e-4 * cast<double>(cells), {}, Texture::random(2, 3)};
  for (std::int64_t cell = 0; cell < grid.cellCount(); ++cell) {
    grid.values.push_back(CellInterval{{0, 0, 0}, cells - Cell{1, 1, 1}}.cellAt(cell)[axis] < layers ? 0 : 1);
  }
  return grid;
}

inline HeatSettings steel(std::string_view boundaries, double activationEnergy = 0) {
  return {1500, 8000, 650, 30, 0.9, parseBoundaries(boundaries), {}, activationEnergy};
}

}  // namespace hpp::test
