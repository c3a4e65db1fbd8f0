// The loop body that finds each cell's nearest seeds.
#pragma once

#include "hpp/field/cells.hpp"

namespace hpp::detail::inline voxel {

struct VoronoiSeed {
  Vector3<double> place;  ///< As fractions of the sides.
  std::int32_t grain;
};

/// The box is cut into bins of about one seed each, and a cell searches outwards from its own, shell by
/// shell. Of two seeds at the same distance, the lower grain wins.
struct FindGrains {
  Cell cells;
  Vector3<double> sides;
  Vector3<int> bins;
  const VoronoiSeed* seeds;       ///< Sorted by bin, with x fastest.
  const std::int32_t* binStarts;  ///< Each bin's first seed, and then the number of seeds.
  std::int64_t firstCell;
  std::int32_t* nearest;

  /// How much farther the third seed is than the first: 0 where three grains meet. Null if not wanted.
  float* edgeDistances;

  struct Search {
    Vector3<double> centre;
    Vector3<double> binSides;
    Vector3<int> bin;
    Vector3<double> withinBin;  ///< From 0 to 1.
    Vector3<double> least;      ///< The squared distances of the three nearest seeds so far.
    std::int32_t grain;
  };

  /// No seed that many bins away along an axis has a smaller squared distance, even after rounding.
  [[nodiscard]] HPP_HD double squaredGap(const Search& search, int axis, int offset) const {
    if (offset == 0) return 0;
    const double direct = offset > 0 ? offset - search.withinBin[axis] : search.withinBin[axis] - offset - 1;
    const double inBins = math::larger(math::smaller(direct, bins[axis] - 1 - direct) - 1e-9, 0.0);
    const double gap = inBins * search.binSides[axis];
    return gap * gap;
  }

  HPP_HD void searchBin(Search& search, const Vector3<int>& offset) const {
    int bin = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const int place = search.bin[axis] + offset[axis];
      bin = bin * bins[axis] + (place < 0            ? place + bins[axis]
                                : place < bins[axis] ? place
                                                     : place - bins[axis]);
    }
    Vector3<double>& least = search.least;
    for (int at = binStarts[bin]; at < binStarts[bin + 1]; ++at) {
      double squared = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double apart = math::abs(search.centre[axis] - seeds[at].place[axis]);
        const double across = sides[axis] * math::smaller(apart, 1 - apart);
        squared += across * across;
      }
      if (squared < least[0] || (squared == least[0] && seeds[at].grain < search.grain))
        search.grain = seeds[at].grain;
      if (squared >= least[2]) continue;
      least = {math::smaller(squared, least[0]), math::larger(least[0], math::smaller(squared, least[1])),
               math::larger(squared, least[1])};
    }
  }

  /// Returns false if the shell is too far to matter, and so are all beyond it.
  HPP_HD bool searchShell(Search& search, int shell) const {
    const double& farthest = search.least[edgeDistances != nullptr ? 2 : 0];
    bool inReach = false;
    for (int axis = 0; axis < 3; ++axis) {
      inReach =
          inReach || (shell <= bins[axis] / 2 && math::smaller(squaredGap(search, axis, shell),
                                                               squaredGap(search, axis, -shell)) <= farthest);
    }
    if (!inReach) return false;
    // These limits keep a periodic bin from being met twice.
    Vector3<int> low;
    Vector3<int> high;
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = shell < (bins[axis] - 1) / 2 ? -shell : -((bins[axis] - 1) / 2);
      high[axis] = shell < bins[axis] / 2 ? shell : bins[axis] / 2;
    }
    for (int z = low[2]; z <= high[2]; ++z) {
      const double planeGap = squaredGap(search, 2, z);
      for (int y = low[1]; y <= high[1] && planeGap <= farthest; ++y) {
        const double rowGap = planeGap + squaredGap(search, 1, y);
        const bool onFace = z == shell || z == -shell || y == shell || y == -shell;
        for (int x = low[0]; x <= high[0] && rowGap <= farthest; ++x) {
          if (!(onFace || x == shell || x == -shell) || rowGap + squaredGap(search, 0, x) > farthest)
            continue;
          searchBin(search, {x, y, z});
        }
      }
    }
    return true;
  }

  HPP_HD void operator()(std::int64_t index) const {
    const Cell cell = CellInterval{{0, 0, 0}, cells - Cell{1, 1, 1}}.cellAt(firstCell + index);
    Search search{};
    search.least = filled<double, 3>(dot(sides, sides));
    for (int axis = 0; axis < 3; ++axis) {
      search.centre[axis] = (double(cell[axis]) + 0.5) / double(cells[axis]);
      search.binSides[axis] = sides[axis] / bins[axis];
      search.bin[axis] = static_cast<int>(search.centre[axis] * bins[axis]);
      search.withinBin[axis] = search.centre[axis] * bins[axis] - search.bin[axis];
    }
    for (int shell = 0; searchShell(search, shell);) ++shell;
    nearest[index] = search.grain;
    if (edgeDistances == nullptr) return;
    edgeDistances[index] =
        static_cast<float>((math::sqrt(search.least[2]) - math::sqrt(search.least[0])) / sides[0]);
  }
};

}  // namespace hpp::detail::inline voxel
