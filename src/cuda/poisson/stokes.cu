// The Stokes projection on the GPU.
#include "cuda/core/for_each.cuh"
#include "cuda/poisson/line_transform.cuh"
#include "poisson/stokes_modes.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOPS(ProjectModes);

inline namespace poisson {
namespace {

/// A block takes all five components of a few adjacent lines, which fill a sector of 32 bytes at each z.
constexpr int sectorBytes = 32;
constexpr int mostThreads = 320;

template <class T>
constexpr int columnsPerBlock = sectorBytes / sizeof(Complex<T>);

template <class T>
__global__ void __launch_bounds__(mostThreads, 3)
    projectLinesKernel(const __grid_constant__ ProjectModes<T> modes, const Complex<T>* roots) {
  constexpr int columns = columnsPerBlock<T>;
  extern __shared__ __align__(16) unsigned char sharedBytes[];
  auto* const tile = reinterpret_cast<Complex<T>(*)[5 * columns]>(sharedBytes);

  const Cell& cells = modes.symbol.cells;
  const auto slots = static_cast<int>(cells[2]);
  const auto width = static_cast<int>(cells[0] / 2 + 1);
  const int perPlane = width * static_cast<int>(cells[1]);
  const auto line = static_cast<int>(threadIdx.x);
  const int component = line / columns;
  const int x = line % columns;
  const int column = static_cast<int>(blockIdx.x) * columns + x;
  const bool inside = column < perPlane;
  Complex<T>* const stored =
      reinterpret_cast<Complex<T>*>(modes.spectra) + std::int64_t{component} * slots * perPlane + column;
  const auto fromMemory = [&](int z) { return inside ? stored[std::int64_t{z} * perPlane] : Complex<T>{}; };
  const auto toMemory = [&](int z, Complex<T> value) {
    if (inside && (component < 3 || !modes.wantSpin)) stored[std::int64_t{z} * perPlane] = value;
  };
  const auto fromTile = [&](int z) { return tile[z][line]; };
  const auto toTile = [&](int z, Complex<T> value) { tile[z][line] = value; };

  const LineTransform<T> transform{slots, roots};
  transform.forward(fromMemory, fromTile, toTile);
  for (int place = 5 * threadIdx.y + component; inside && place < slots; place += 5 * blockDim.y) {
    Vector<Vector<T, 2>, 5> values;
#pragma unroll
    for (int i = 0; i < 5; ++i)
      values[i] = {tile[place][i * columns + x].re, tile[place][i * columns + x].im};
    modes.project({column % width, column / width, transform.placeOf(place)}, values);
#pragma unroll
    for (int i = 0; i < 5; ++i) tile[place][i * columns + x] = {values[i][0], values[i][1]};
  }
  __syncthreads();
  transform.back(fromTile, toTile, toMemory);
}

}  // namespace

bool canProjectLines(std::int64_t slotsZ) { return suitsLineTransform(slotsZ, 5 * sectorBytes); }

template <class T>
void projectLines(Stream stream, const ProjectModes<T>& modes, const Complex<T>* roots) {
  constexpr int columns = columnsPerBlock<T>;
  const Cell& cells = modes.symbol.cells;
  const auto slots = static_cast<int>(cells[2]);
  const auto blocks = static_cast<unsigned>(((cells[0] / 2 + 1) * cells[1] + columns - 1) / columns);
  const dim3 block(5 * columns, std::min(slots / 8, mostThreads / (5 * columns)));
  allowMostSharedMemory(projectLinesKernel<T>);
  projectLinesKernel<<<blocks, block, slots * 5 * sectorBytes, stream>>>(modes, roots);
  checkLaunch("projectLinesKernel");
}

template void projectLines(Stream, const ProjectModes<float>&, const Complex<float>*);
template void projectLines(Stream, const ProjectModes<double>&, const Complex<double>*);

}  // namespace poisson
}  // namespace hpp::detail
