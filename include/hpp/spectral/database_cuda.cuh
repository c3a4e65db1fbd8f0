// Databases in GPU memory, and the GET_IDFT_REAL kernels. Copies of a database share its memory, and the
// last one frees it. A user's own kernel takes view() by value and calls getIDFTReal() from terms.hpp.
#pragma once

#include <algorithm>

#include "hpp/core/detail/cuda_check.cuh"
#include "hpp/core/memory.hpp"
#include "hpp/spectral/database.hpp"

namespace hpp {
namespace detail::inline spectral {

inline constexpr int spectralBlockThreads = 128;

/// Points for each thread: enough to hide a term's loads, while the sums still fit in registers.
template <class T, int P>
inline constexpr int spectralPointsPerThread = P * sizeof(T) <= 48   ? 4
                                               : P * sizeof(T) <= 96 ? 2
                                                                     : 1;

template <int P, class T, int N, class Term, class Coordinate>
__device__ __forceinline__ void sumBatch(const SpectralGrid<T, N>& grid, const Term* terms,
                                         std::int64_t nTerms, const Vector<Coordinate, N>* positions,
                                         std::int64_t count, T* values) {
  constexpr int M = spectralPointsPerThread<T, P>;
  constexpr int tileTerms = sizeof(Term) < 12288 ? 12288 / sizeof(Term) : 1;
  __shared__ Term tile[tileTerms];
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t start = std::int64_t{blockIdx.x} * blockDim.x; start < count; start += M * stride) {
    const std::int64_t first = start + threadIdx.x;
    Vector<SpectralPoint<T, N>, M> points;
    Vector<Vector<T, P>, M> sums;
#pragma unroll
    for (int m = 0; m < M; ++m) {
      points[m] = grid.locate(positions[math::smaller(first + m * stride, count - 1)]);
      sums[m] = filled<T, P>(points[m].zeroOrNaN);
    }
    for (std::int64_t end = nTerms; end > 0; end -= tileTerms) {
      const auto held = static_cast<int>(math::smaller<std::int64_t>(end, tileTerms));
      __syncthreads();
      for (int at = threadIdx.x; at < held; at += blockDim.x) tile[at] = terms[end - held + at];
      __syncthreads();
      addTerms(tile, held, points, sums);
    }
#pragma unroll
    for (int m = 0; m < M; ++m) {
      if (first + m * stride >= count) break;
#pragma unroll
      for (int p = 0; p < P; ++p) values[(first + m * stride) * P + p] = sums[m][p];
    }
  }
}

template <class T, int P>
unsigned spectralBlocks(std::int64_t count) {
  constexpr std::int64_t perBlock = spectralBlockThreads * spectralPointsPerThread<T, P>;
  return static_cast<unsigned>(std::min<std::int64_t>((count + perBlock - 1) / perBlock, 1 << 30));
}

/// Runs launch(position, values) on one position and waits for the result.
template <class Result, class Position, class Launch>
Result evaluateOnce(const Position& position, Stream stream, const Launch& launch) {
  const ExecutionContext context{Device::Cuda, stream};
  const Buffer<Position> input(context, {&position, 1});
  Buffer<Result> output(Device::Cuda, 1);
  launch(input.data(), output.data());
  return output.toHost(context)[0];
}

}  // namespace detail::inline spectral

/// values[i] = one dataset at positions[i]: a GridIndex<N>, or continuous coordinates Vector<T, N>.
/// Any one-dimensional launch shape covers all `count` positions.
template <class T, int N, class Coordinate>
__global__ void GET_IDFT_REAL(SpectralView<T, N> view, int dataset, const Vector<Coordinate, N>* positions,
                              std::int64_t count, T* values) {
  const SpectralDatasetCUDA<T, N> terms = view.datasets[dataset];
  detail::sumBatch<1>(view.grid, terms.data, terms.nTerms, positions, count, values);
}

/// values[i * P + p] = dataset p at positions[i].
template <class T, int N, int P, class Coordinate>
__global__ void GET_IDFT_REAL(SpectralUnifiedView<T, N, P> view, const Vector<Coordinate, N>* positions,
                              std::int64_t count, T* values) {
  detail::sumBatch<P>(view.grid, view.data, view.nTerms, positions, count, values);
}

template <class T, int N>
class SpectralDatabaseCUDA {
 public:
  /// Copies the database to the current GPU; it is ready for any stream on return.
  explicit SpectralDatabaseCUDA(const SpectralDatabase<T, N>& database) : view_(database.view()) {
    const ExecutionContext context{Device::Cuda};
    auto storage = std::make_shared<Storage>();
    std::vector<SpectralDatasetCUDA<T, N>> datasets(view_.datasets, view_.datasets + view_.nDatasets);
    for (SpectralDatasetCUDA<T, N>& dataset : datasets) {
      dataset.data = storage->terms.emplace_back(context, std::span(dataset.data, dataset.nTerms)).data();
    }
    storage->datasets = {context, datasets};
    view_.datasets = storage->datasets.data();
    storage_ = std::move(storage);
  }

  /// Valid while any copy of this database lives.
  [[nodiscard]] SpectralView<T, N> view() const { return view_; }
  [[nodiscard]] int datasetCount() const { return view_.nDatasets; }

  /// Queues GET_IDFT_REAL on device arrays.
  template <class Coordinate>
  void getIDFTReal(int dataset, const Vector<Coordinate, N>* positions, std::int64_t count, T* values,
                   Stream stream = nullptr) const {
    detail::requireDataset(dataset, datasetCount());
    if (count <= 0) return;
    GET_IDFT_REAL<<<detail::spectralBlocks<T, 1>(count), detail::spectralBlockThreads, 0, stream>>>(
        view_, dataset, positions, count, values);
    detail::checkLaunch("GET_IDFT_REAL");
  }

  /// One point, from and to the host.
  template <class Coordinate>
  [[nodiscard]] T getIDFTReal(int dataset, const Vector<Coordinate, N>& position,
                              Stream stream = nullptr) const {
    return detail::evaluateOnce<T>(position, stream, [&](const auto* input, T* output) {
      getIDFTReal(dataset, input, 1, output, stream);
    });
  }

 private:
  struct Storage {
    std::vector<Buffer<SpectralDataCUDA<T, N>>> terms;
    Buffer<SpectralDatasetCUDA<T, N>> datasets;
  };
  SpectralView<T, N> view_;
  std::shared_ptr<const Storage> storage_;
};

template <class T, int N, int P>
class SpectralDatabaseUnifiedCUDA {
 public:
  /// Copies the database to the current GPU; it is ready for any stream on return.
  explicit SpectralDatabaseUnifiedCUDA(const SpectralDatabaseUnified<T, N, P>& database)
      : view_(database.view()),
        terms_(std::make_shared<const Terms>(ExecutionContext{Device::Cuda},
                                             std::span(view_.data, view_.nTerms))) {
    detail::requireSpectralSize("datasets", database.contents().datasetCount(), P);
    view_.data = terms_->data();
  }

  /// Valid while any copy of this database lives.
  [[nodiscard]] SpectralUnifiedView<T, N, P> view() const { return view_; }
  [[nodiscard]] std::int64_t terms() const { return view_.nTerms; }

  /// Queues GET_IDFT_REAL on device arrays; `values` takes count * P numbers.
  template <class Coordinate>
  void getIDFTReal(const Vector<Coordinate, N>* positions, std::int64_t count, T* values,
                   Stream stream = nullptr) const {
    if (count <= 0) return;
    GET_IDFT_REAL<<<detail::spectralBlocks<T, P>(count), detail::spectralBlockThreads, 0, stream>>>(
        view_, positions, count, values);
    detail::checkLaunch("GET_IDFT_REAL");
  }

  /// One point, from and to the host.
  template <class Coordinate>
  [[nodiscard]] Vector<T, P> getIDFTReal(const Vector<Coordinate, N>& position,
                                         Stream stream = nullptr) const {
    return detail::evaluateOnce<Vector<T, P>>(position, stream, [&](const auto* input, Vector<T, P>* output) {
      getIDFTReal(input, 1, reinterpret_cast<T*>(output), stream);
    });
  }

 private:
  using Terms = Buffer<SpectralDataUnifiedCUDA<T, N, P>>;
  SpectralUnifiedView<T, N, P> view_;
  std::shared_ptr<const Terms> terms_;
};

}  // namespace hpp
