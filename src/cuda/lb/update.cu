#include <algorithm>

#include "hpp/core/detail/cuda_check.cuh"
#include "lb/update.hpp"

namespace hpp::detail::inline lb {
namespace {

constexpr unsigned threadsPerBlock = 256;

unsigned blocksFor(std::int64_t threads) {
  return static_cast<unsigned>((threads + threadsPerBlock - 1) / threadsPerBlock);
}

/// Caps the registers, so that enough loads are in flight. A tighter cap spills, and is slower.
template <class T>
constexpr int residentBlocks = sizeof(T) == 4 ? 3 : 2;

/// Takes the node's force and noise, and collides it.
template <bool thermal, bool rectangular, class T>
__device__ __forceinline__ bool collideAt(d3q19::Populations<T>& f, const BlockUpdate<T>& update,
                                          const Cell& node) {
  const BlockView<T>& block = update.block;
  const Vector3<T> force = block.force(block.offset(node));
  block.clearPendingForce(block.offset(node));
  Vector<T, d3q19::relaxedModeCount> random{};
  if (thermal) random = d3q19::nodeNoise<T>(update.seed, block.step, block.globalId(node));
  return collideNode<rectangular>(f, update, force, random, thermal);
}

/// Threads run through a plane without regard to its rows, so that any width fills the warps.
template <class T, int parity, bool walls, bool thermal, bool rectangular = false>
__global__ void __launch_bounds__(threadsPerBlock, residentBlocks<T>)
    denseKernel(const __grid_constant__ BlockUpdate<T> update, unsigned blocksPerPlane) {
  const BlockView<T>& block = update.block;
  const auto width = static_cast<unsigned>(block.size[0]);
  const unsigned inPlane = blockIdx.x % blocksPerPlane * threadsPerBlock + threadIdx.x;
  const Cell node{inPlane % width, inPlane / width, blockIdx.x / blocksPerPlane};
  if (node[1] >= block.size[1]) return;
  const Site site = block.denseSite(node, walls);
  if (isWall(site.word)) return;

  d3q19::Populations<T> f = block.incoming(site, parity);
  const bool physical = collideAt<thermal, rectangular>(f, update, node);
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i) block.slot(site, i, parity) = f[d3q19::reverse(i)];

  if (update.wallsMove && site.word != 0) block.dragByWalls(site);
  if (!physical) block.reportUnstable();
}

/// At odd parity a node's loads wait for its offset, and then for its neighbours' words. So some threads ask
/// the L2 cache for the populations of later places, a sector each.
template <class T>
__device__ __forceinline__ void prefetchPlace(const BlockUpdate<T>& update, unsigned place, unsigned ahead) {
  constexpr unsigned valuesPerSector = 32 / sizeof(T);
  if (place % valuesPerSector != 0 || place + ahead >= update.endPlace) return;
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(
        __cvta_generic_to_global(update.block.populations[i] + place + ahead)));
}

/// Finding the slots again after the collision frees their registers, which in single precision lets a fourth
/// block in. The other collisions would spill.
template <int parity, bool thermal, bool rectangular>
constexpr bool findsSlotsTwice = parity == 1 && !thermal && !rectangular;

/// Threads count places from `alignedPlace`, so that a warp's own slots fill whole cache lines.
template <class T, int parity, bool thermal, bool rectangular = false>
__global__ void __launch_bounds__(threadsPerBlock,
                                  residentBlocks<T> +
                                      (sizeof(T) == 4 && findsSlotsTwice<parity, thermal, rectangular>))
    packedKernel(const __grid_constant__ BlockUpdate<T> update, unsigned alignedPlace, unsigned placesAhead) {
  const BlockView<T>& block = update.block;
  const unsigned place = alignedPlace + blockIdx.x * threadsPerBlock + threadIdx.x;
  if (place < update.firstPlace || place >= update.endPlace) return;
  if (parity == 1) prefetchPlace(update, place, placesAhead);
  const Cell node = parity == 1 || thermal || block.forceVaries() ? block.packedNode(place) : Cell{};
  T* slots[d3q19::size];
  const auto findSlots = [&] {
    const Site site = block.denseSite(node, false);
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      slots[i] = parity == 0 || i == 0
                     ? block.populations[i] + place
                     : block.packedSlot(place, i, block.words[site.neighbour(d3q19::reverse(i))]);
    }
  };

  findSlots();
  d3q19::Populations<T> f;
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i) f[i] = *slots[i];
  const bool physical = collideAt<thermal, rectangular>(f, update, node);
  if (findsSlotsTwice<parity, thermal, rectangular>) {
    asm volatile("" ::: "memory");  // Or the compiler would keep the first result.
    findSlots();
  }
  HPP_UNROLL
  for (int i = 0; i < d3q19::size; ++i) *slots[i] = f[d3q19::reverse(i)];

  if (update.wallsMove) block.dragByWalls(block.site(block.packedNode(place)));
  if (!physical) block.reportUnstable();
}

template <class T, int parity>
void launchDense(Stream stream, const BlockUpdate<T>& update) {
  const BlockView<T>& block = update.block;
  auto kernel = update.thermal ? denseKernel<T, parity, false, true> : denseKernel<T, parity, false, false>;
  if (block.words != nullptr)
    kernel = update.thermal ? denseKernel<T, parity, true, true> : denseKernel<T, parity, true, false>;
  if (update.rectangular) kernel = denseKernel<T, parity, true, false, true>;
  const unsigned blocksPerPlane = blocksFor(block.size[0] * block.size[1]);
  const unsigned blocks = blocksPerPlane * static_cast<unsigned>(block.size[2]);
  kernel<<<blocks, threadsPerBlock, 0, stream>>>(update, blocksPerPlane);
}

template <class T, int parity>
void launchPacked(Stream stream, const BlockUpdate<T>& update) {
  auto kernel = update.thermal ? packedKernel<T, parity, true> : packedKernel<T, parity, false>;
  if (update.rectangular) kernel = packedKernel<T, parity, false, true>;
  const auto alignedPlace = static_cast<unsigned>(update.firstPlace / threadsPerBlock * threadsPerBlock);
  // Nodes use slots in the next plane, so the prefetch leads that by the time of a load. The cap keeps what
  // it fetched in the cache.
  constexpr std::int64_t lead = 1 << 14;
  const std::int64_t plane = (update.endPlace - update.firstPlace) / update.block.size[2];
  const auto placesAhead = static_cast<unsigned>(std::min(plane, 4 * lead) + lead);
  kernel<<<blocksFor(update.endPlace - alignedPlace), threadsPerBlock, 0, stream>>>(update, alignedPlace,
                                                                                    placesAhead);
}

}  // namespace

template <class T>
void updateOnDevice(Stream stream, const BlockUpdate<T>& update) {
  const bool even = update.block.parity == 0;
  const auto launch = update.block.packed ? (even ? launchPacked<T, 0> : launchPacked<T, 1>)
                                          : (even ? launchDense<T, 0> : launchDense<T, 1>);
  launch(stream, update);
  checkLaunch("the fluid's update");
}

template void updateOnDevice(Stream, const BlockUpdate<float>&);
template void updateOnDevice(Stream, const BlockUpdate<double>&);

}  // namespace hpp::detail::inline lb
