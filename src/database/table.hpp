// Expands a database, with theta folded in, into the table that TableResponder reads.
//
// One inverse FFT gives cubic B-spline coefficients on an Euler grid: each term is first divided by the
// spline's transform, so the spline follows the series closely between nodes too. The table samples it.
#pragma once

#include "database/responders.hpp"
#include "database/theta_fold.hpp"
#include "hpp/spectral/expansion.hpp"

namespace hpp::detail::inline database {

template <class T>
struct InterleaveNodes {
  const T* values;  ///< [function][node].
  std::int64_t count;
  TableNode<T>* nodes;

  HPP_HD void operator()(std::int64_t node) const {
    Vector<T, 9> result;
    for (int function = 0; function < 9; ++function) result[function] = values[function * count + node];
    storeNode(nodes, node, result);
  }
};

template <class T>
struct ResampleTable {
  Vector3<DatabaseLookup<T>> lookups;
  int lookupCount;  ///< The table takes their mean.
  T nodesPerUnit;
  const TableNode<T>* spline;
  Vector3<int> splineShape;
  Vector3<T> nodesPerRadian;
  Vector3<int> centre;
  TableNode<T>* table;
  Vector3<int> strides;
  bool isSplit;
  int slice;

  HPP_HD void operator()(std::int64_t index) const {
    Vector3<T> r;
    auto rest = static_cast<int>(index);
    int place = slice;
    for (int axis = 2; axis >= 0; rest /= 2 * centre[axis--] + 1) {
      const int along = rest % (2 * centre[axis] + 1);
      r[axis] = T(along - centre[axis]) / nodesPerUnit;
      place += along * strides[axis];
    }
    Vector<T, 9> sum{};
    for (int at = 0; at < lookupCount; ++at) sum = sum + splineAt(lookups[at].angles(r));
    const Vector<T, 9> mean = T(1) / T(lookupCount) * sum;
    if (isSplit) return storeNode<true>(table, place, mean);
    storeNode(table, place, mean);
  }

  HPP_HD Vector<T, 9> splineAt(const EulerAngles<T>& angles) const {
    Vector3<Vector<T, 4>> weights;
    Vector3<Vector<int, 4>> places;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const T position = angles[axis] * nodesPerRadian[axis];
      const T t = position - math::floor(position);
      const T s = 1 - t;
      weights[axis] =
          T(1.0 / 6) * Vector<T, 4>{s * s * s, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t), t * t * t};
      const int size = splineShape[axis];
      int place = (static_cast<int>(math::floor(position)) - 1) % size;
      place += place < 0 ? size : 0;
      HPP_UNROLL
      for (int i = 0; i < 4; ++i, ++place) places[axis][i] = place < size ? place : place - size;
    }
    Vector<T, 9> sum{};
    // Unrolled, this loop keeps a GPU's weights in registers, but spills a CPU's sums out of them.
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 1
#endif
    for (int line = 0; line < 16; ++line) {
      const int i = line / 4;
      const int j = line % 4;
      const int row = (places[0][i] * splineShape[1] + places[1][j]) * splineShape[2];
      HPP_UNROLL
      for (int k = 0; k < 4; ++k)
        sum = sum + weights[0][i] * weights[1][j] * weights[2][k] * loadNode(spline, row + places[2][k]);
    }
    return sum;
  }
};

struct TableLayout {
  int nodesPerUnit = 64;  ///< Of the Rodrigues vector: 64 is a spacing of 1.8 degrees or less.
  int slices = 1;  ///< Tables whose nodes alternate, each for another theta. One alone is a Taylor run's.

  /// Takes the mean of a cubic crystal's three unlike lookups, which makes the table continuous from one
  /// side of the zone to the other.
  bool averaged = false;
};

template <class T>
class ResponseTable {
 public:
  ResponseTable(const ExecutionContext& context, Lattice lattice, const SeriesSlicer<T>& database,
                const TableLayout& layout = {});

  TableResponder<T> fill(double theta, int slice = 0);

  /// Moves the nodes out, so that they outlive the FFT's arrays. Nothing can be filled afterwards.
  Buffer<TableNode<T>> release() { return std::move(table_); }

 private:
  void planFold(const SeriesSlicer<T>& database);

  ExecutionContext context_;
  SpectralAxis thetaAxis_;
  std::vector<std::int64_t> shape_;
  SeriesExpander<T> expander_;
  Buffer<std::int32_t> starts_;
  Buffer<FoldMember> members_;
  Buffer<Vector<T, 2>> coefficients_;
  Buffer<Vector<T, 2>> phases_;
  Buffer<T> gains_;
  Buffer<Vector<T, 2>> folded_;
  Buffer<TableNode<T>> spline_;
  Buffer<TableNode<T>> table_;
  std::int64_t nodesPerSlice_ = 1;
  int lastCell_ = 0;
  ResampleTable<T> resample_{};
};

}  // namespace hpp::detail::inline database
