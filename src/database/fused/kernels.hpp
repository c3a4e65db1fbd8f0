// What the CPU and CUDA back ends provide. They only loop and reduce.
#pragma once

#include "database/fused/stepping.hpp"

namespace hpp::detail::inline database {

/// Grains are cut into blocks by their number alone, and each block sums its stresses in a fixed order into
/// partials[block][step][5]. So no result depends on threads or scheduling.
struct Blocks {
  static constexpr std::int64_t tile = 256;
  static constexpr std::int64_t most = 16384;

  explicit Blocks(std::int64_t grains)
      : size((grains + tile * most - 1) / (tile * most) * tile), count((grains + size - 1) / size) {}

  std::int64_t size;
  std::int64_t count;
};

/// One evaluation from cold for each orientation.
template <class T>
struct ResponseBatch {
  const Vector3<T>* orientations;
  CrystalResponse<T>* responses;
  std::int64_t count;
};

template <InstructionSet Set, class Responder>
struct HostKernels {
  using T = typename Responder::Scalar;
  static void advance(int threads, const GrainArrays<T>& grains, const Blocks& blocks, const Pass<T>& pass,
                      const Responder& responder, T* partials);
  static void respond(int threads, const ResponseBatch<T>& batch, const Responder& responder);
};

template <class Responder>
struct DeviceKernels {
  using T = typename Responder::Scalar;
  static void advance(Stream stream, const GrainArrays<T>& grains, const Blocks& blocks, const Pass<T>& pass,
                      const Responder& responder, T* partials);
  static void respond(Stream stream, const ResponseBatch<T>& batch, const Responder& responder);
};

void fillTilesOnDevice(Stream stream, const TiledSeries<3, 9>& series);

/// Stable sorts of the places 0 to count - 1 by the low `bits` of their keys. Each array has two halves of
/// `count` values, and the keys are in the first. Returns the half of `places` that holds the order.
const std::uint32_t* sortOnDevice(Stream stream, std::uint32_t* keys, std::uint32_t* places,
                                  std::int64_t count, int bits, Buffer<char>& scratch);

}  // namespace hpp::detail::inline database
