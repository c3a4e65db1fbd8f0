#include <algorithm>

#include "hpp/core/error.hpp"
#include "hpp/voxel/microstructure.hpp"
#include "support/support.hpp"

namespace hpp::test {
namespace {

/// Holds every cell against every seed.
std::vector<std::int32_t> bruteForce(const Cell& cells, const Vector3<double>& size, int grains,
                                     std::uint64_t seed, double porosity) {
  std::vector<std::int32_t> values;
  std::vector<float> edgeDistances;
  for (std::int64_t index = 0; index < cells[0] * cells[1] * cells[2]; ++index) {
    const Cell cell{index % cells[0], index / cells[0] % cells[1], index / cells[0] / cells[1]};
    std::vector<double> squares(grains);
    for (int grain = 0; grain < grains; ++grain) {
      const RandomBits bits = randomBits(seed, RandomPurpose::VoronoiSeed, grain);
      for (int axis = 0; axis < 3; ++axis) {
        const double apart =
            std::abs((double(cell[axis]) + 0.5) / double(cells[axis]) - toUniform(bits[axis]));
        squares[grain] += std::pow(size[axis] * std::min(apart, 1 - apart), 2);
      }
    }
    values.push_back(static_cast<std::int32_t>(std::ranges::min_element(squares) - squares.begin()));
    if (porosity == 0) continue;
    std::ranges::partial_sort(squares, squares.begin() + 3);
    edgeDistances.push_back(static_cast<float>((std::sqrt(squares[2]) - std::sqrt(squares[0])) / size[0]));
  }
  if (porosity == 0) return values;
  std::vector<float> sorted = edgeDistances;
  std::ranges::sort(sorted);
  const float limit = sorted[static_cast<std::size_t>(porosity * static_cast<double>(sorted.size()))];
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = edgeDistances[at] < limit ? 0 : values[at] + 1;
  return values;
}

TEST_CASE("a Voronoi grid's cells take their nearest seeds" * doctest::test_suite("device")) {
  const Cell cells{12, 9, 10};
  for (const Vector3<double>& size :
       {Vector3<double>{1, 1, 1}, {1, 2, 3}, {50, 1, 1}, {1, 1e-3, 1}, {1e-9, 1e9, 1}}) {
    for (const int grains : {1, 2, 4, 9, 30, 70, 700}) {
      INFO(size[0], " x ", size[1], " x ", size[2], " with ", grains);
      CHECK(voronoiCells(context(), cells, size, grains, 5) == bruteForce(cells, size, grains, 5, 0));
      if (grains >= 4)
        CHECK(voronoiCells(context(), cells, size, grains, 6, 0.2) ==
              bruteForce(cells, size, grains, 6, 0.2));
    }
  }
}

TEST_CASE("a Voronoi polycrystal may be resampled on fewer cells than it has grains" *
          doctest::test_suite("device")) {
  CHECK(resampledVoronoiCells(context(), {3, 3, 3}, {1, 1, 1}, 50, 1) ==
        bruteForce({3, 3, 3}, {1, 1, 1}, 50, 1, 0));
  CHECK_THROWS_AS(voronoiCells(context(), {3, 3, 3}, {1, 1, 1}, 50, 1), InputError);
}

}  // namespace
}  // namespace hpp::test
