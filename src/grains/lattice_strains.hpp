// The loop body that sums the lattice strains of elastic grains.
#pragma once

#include "grains/tiles.hpp"

namespace hpp::detail::inline grains {

/// For runs of grains, the weight that diffracts and its product with the strain:
/// [run][reflection][direction][2].
template <class T>
struct SumLatticeStrains {
  Tiles<const T> state;
  const T* weights;
  std::int64_t count;
  std::int64_t runs;
  bool interleaved;  ///< A run is every runs-th grain, which suits the GPU.
  const Vector3<T>* normals;
  const int* firstNormals;  ///< Of each reflection, and one past the last.
  int reflections;
  const Vector3<T>* directions;
  int directionCount;
  T leastCosine;
  double* sums;

  HPP_HD void operator()(std::int64_t run) const {
    double* own = sums + run * reflections * directionCount * 2;
    for (int at = 0; at < reflections * directionCount * 2; ++at) own[at] = 0;
    const std::int64_t end = interleaved ? count : count * (run + 1) / runs;
    for (std::int64_t grain = interleaved ? run : count * run / runs; grain < end;
         grain += interleaved ? runs : 1) {
      const auto rows = state.ofGrain(grain);
      const Matrix3<T> toCrystal = rotationMatrix(conjugate(rows.template read<4>(CrystalRows::orientation)));
      for (int direction = 0; direction < directionCount; ++direction) {
        const Vector3<T> along = product(toCrystal, directions[direction]);
        for (int reflection = 0; reflection < reflections; ++reflection) {
          int nearest = -1;
          T cosine = leastCosine;
          for (int at = firstNormals[reflection]; at < firstNormals[reflection + 1]; ++at) {
            if (const T next = math::abs(dot(normals[at], along)); next > cosine) {
              cosine = next;
              nearest = at;
            }
          }
          if (nearest < 0) continue;
          const Matrix3<T> stretch = unflattened(rows.template read<9>(CrystalRows::stretch));
          double* channel = own + (reflection * directionCount + direction) * 2;
          channel[0] += weights[grain];
          channel[1] += weights[grain] * dot(normals[nearest], product(stretch, normals[nearest]));
        }
      }
    }
  }
};

}  // namespace hpp::detail::inline grains
