// Loop bodies that sum and read out elastic points.
#pragma once

#include "grains/elastic_kernels.hpp"

namespace hpp::detail::inline grains {

/// Weighted sums of the response's rows over runs of tiles, as [run][group][row]. A thread takes a group of
/// points in each tile: all of them on the CPU, and one on the GPU.
template <class T>
struct SumResponses {
  const T* response;
  const T* weights;  ///< Zero for padding.
  std::int64_t tiles;
  std::int64_t tilesPerRun;
  int rows;
  int groups;
  double* sums;

  HPP_HD void operator()(std::int64_t index) const {
    const int group = static_cast<int>(index % groups);
    const int row = static_cast<int>(index / groups % rows);
    const std::int64_t run = index / groups / rows;
    double sum = 0;
    for (std::int64_t tile = run * tilesPerRun; tile < math::smaller((run + 1) * tilesPerRun, tiles);
         ++tile) {
      const T* values = response + (tile * ResponseRow::end + row) * Tiles::width;
      const T* shares = weights + tile * Tiles::width;
      if (groups > 1) {
        sum += values[group] * shares[group];
        continue;
      }
      Vector<T, 4> parts{};
      for (int at = 0; at < Tiles::width; at += 4) {
        for (int i = 0; i < 4; ++i) parts[i] += values[at + i] * shares[at + i];
      }
      sum += (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
    sums[(run * groups + group) * rows + row] = sum;
  }
};

template <class T>
struct ScalarRows {
  using Real = T;
  HPP_HD static T load(const T* source) { return *source; }
  HPP_HD static void store(T* target, T value) { *target = value; }
};

/// For runs of points, the weight that diffracts and its product with the strain:
/// [run][reflection][direction][2].
template <class T>
struct SumLatticeStrains {
  const T* state;
  int stateRows;
  const T* weights;
  std::int64_t count;
  std::int64_t runs;
  bool interleaved;  ///< A run is every runs-th point, which suits the GPU.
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
    for (std::int64_t point = interleaved ? run : count * run / runs; point < end;
         point += interleaved ? runs : 1) {
      const T* rows = state + Tiles::offset(point, stateRows);
      const Matrix3<T> toCrystal =
          rotationMatrix(conjugate(readRows<4, ScalarRows<T>>(rows, StateRow::orientation)));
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
          const Matrix3<T> stretch = unflattened(readRows<9, ScalarRows<T>>(rows, StateRow::stretch));
          double* channel = own + (reflection * directionCount + direction) * 2;
          channel[0] += weights[point];
          channel[1] += weights[point] * dot(normals[nearest], product(stretch, normals[nearest]));
        }
      }
    }
  }
};

template <class T>
struct ExportPoints {
  const T* state;
  int stateRows;
  const T* weights;
  std::int64_t first;
  Quaternion<double>* orientations;
  double* shares;  ///< May be null.

  HPP_HD void operator()(std::int64_t index) const {
    orientations[index] = normalized(cast<double>(
        readRows<4, ScalarRows<T>>(state + Tiles::offset(first + index, stateRows), StateRow::orientation)));
    if (shares != nullptr) shares[index] = weights[first + index];
  }
};

/// Copies some rows of the points from `first` on, as [point][row].
template <class T>
struct ExportRows {
  const T* state;
  int stateRows;
  std::int64_t first;
  int firstRow;
  int rows;
  T* target;

  HPP_HD void operator()(std::int64_t index) const {
    target[index] =
        state[Tiles::offset(first + index / rows, stateRows) + (firstRow + index % rows) * Tiles::width];
  }
};

}  // namespace hpp::detail::inline grains
