#include "hpp/core/detail/cuda_check.cuh"
#include "lb/update.hpp"

namespace hpp::detail::inline lb {
namespace {

constexpr unsigned threadsPerBlock = 256;

/// Caps the registers, so that enough loads are in flight. A tighter cap spills, and is slower.
template <class T>
constexpr int residentBlocks = sizeof(T) == 4 ? 3 : 2;

/// Threads run through a plane without regard to its rows, so that any width fills the warps.
template <class T, int parity, bool walls, bool thermal, bool rectangular = false>
__global__ void __launch_bounds__(threadsPerBlock, residentBlocks<T>)
    updateKernel(const __grid_constant__ BlockUpdate<T> update, unsigned blocksPerPlane) {
  const BlockView<T>& block = update.block;
  const auto width = static_cast<unsigned>(block.size[0]);
  const unsigned inPlane = blockIdx.x % blocksPerPlane * threadsPerBlock + threadIdx.x;
  const Cell node{inPlane % width, inPlane / width, blockIdx.x / blocksPerPlane};
  if (node[1] >= block.size[1]) return;
  const Site site = block.site(node, walls);
  if (isWall(site.word)) return;

  d3q19::Populations<T> f = block.incoming(site, parity);
  const Vector3<T> force = block.force(site.offset);
  block.clearPendingForce(site.offset);
  Vector<T, d3q19::relaxedModeCount> random{};
  if (thermal) random = d3q19::nodeNoise<T>(update.seed, block.step, block.globalId(node));
  const bool physical = rectangular
                            ? collide(f, update.rectangularCollision, force)
                            : d3q19::collide(f, block.collision, force, update.forced, random, thermal);
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i) block.slot(site, i, parity) = f[d3q19::reverse(i)];

  if (update.wallsMove && site.word != 0) block.dragByWalls(site);
  if (!physical) block.reportUnstable();
}

template <class T, int parity>
auto chooseKernel(bool walls, bool thermal, bool rectangular) {
  if (rectangular) return updateKernel<T, parity, true, false, true>;
  if (walls) return thermal ? updateKernel<T, parity, true, true> : updateKernel<T, parity, true, false>;
  return thermal ? updateKernel<T, parity, false, true> : updateKernel<T, parity, false, false>;
}

}  // namespace

template <class T>
void updateOnDevice(Stream stream, const BlockUpdate<T>& update) {
  const BlockView<T>& block = update.block;
  const bool walls = block.words != nullptr;
  const auto kernel = block.parity == 0 ? chooseKernel<T, 0>(walls, update.thermal, update.rectangular)
                                        : chooseKernel<T, 1>(walls, update.thermal, update.rectangular);
  const auto blocksPerPlane =
      static_cast<unsigned>((block.size[0] * block.size[1] + threadsPerBlock - 1) / threadsPerBlock);
  kernel<<<blocksPerPlane* static_cast<unsigned>(block.size[2]), threadsPerBlock, 0, stream>>>(
      update, blocksPerPlane);
  checkLaunch("the fluid's update");
}

template void updateOnDevice(Stream, const BlockUpdate<float>&);
template void updateOnDevice(Stream, const BlockUpdate<double>&);

}  // namespace hpp::detail::inline lb
