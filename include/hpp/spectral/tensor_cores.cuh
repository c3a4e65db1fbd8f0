// A unified single-precision database that tensor cores evaluate (docs/database.md).
#pragma once

#include "hpp/spectral/database_cuda.cuh"
#include "hpp/spectral/detail/tiles.cuh"

namespace hpp {
namespace detail::inline spectral {

template <int N, int P, class Coordinate>
__global__ void __launch_bounds__(spectralBlockThreads)
    sumTilesKernel(const __grid_constant__ TiledSeries<N, P> series, const Vector<Coordinate, N>* positions,
                   std::int64_t count, float* values) {
  const std::int64_t at = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const Vector<float, P> sums =
      sumByWarp(series, series.plain.grid.locate(positions[math::smaller(at, count - 1)]));
  if (at >= count) return;
#pragma unroll
  for (int p = 0; p < P; ++p) values[at * P + p] = sums[p];
}

}  // namespace detail::inline spectral

/// For up to 16 datasets. Phases are summed in single precision, so a term's error is about 2e-7 times the
/// sum of its wave numbers. Code for compute capabilities before 7.5 takes the plain sum.
template <int N, int P>
class SpectralDatabaseTensorCUDA {
 public:
  /// Copies the database to the current GPU; it is ready for any stream on return.
  explicit SpectralDatabaseTensorCUDA(const SpectralDatabaseUnified<float, N, P>& database)
      : plain_(database),
        tiles_(std::make_shared<Buffer<Tile>>(Device::Cuda, Tile::countFor(plain_.terms()))),
        series_{plain_.view(), tiles_->data(),
                detail::tileUnits<N, P>({database.view().data, static_cast<std::size_t>(plain_.terms())})} {
    detail::fillTiles(nullptr, series_);
    ExecutionContext{Device::Cuda}.synchronize();
  }

  [[nodiscard]] std::int64_t terms() const { return plain_.terms(); }

  /// Queues the sums on device arrays; `values` takes count * P numbers.
  template <class Coordinate>
  void getIDFTReal(const Vector<Coordinate, N>* positions, std::int64_t count, float* values,
                   Stream stream = nullptr) const {
    if (count <= 0) return;
    constexpr int threads = detail::spectralBlockThreads;
    detail::sumTilesKernel<<<static_cast<unsigned>((count + threads - 1) / threads), threads, 0, stream>>>(
        series_, positions, count, values);
    detail::checkLaunch("sumTilesKernel");
  }

 private:
  using Tile = detail::TermTile<N>;
  SpectralDatabaseUnifiedCUDA<float, N, P> plain_;
  std::shared_ptr<Buffer<Tile>> tiles_;
  detail::TiledSeries<N, P> series_;
};

}  // namespace hpp
