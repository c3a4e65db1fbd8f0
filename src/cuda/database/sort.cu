#include <cub/device/device_radix_sort.cuh>

#include "database/fused/kernels.hpp"
#include "hpp/core/detail/cuda_check.cuh"

namespace hpp::detail::inline database {

const std::uint32_t* sortOnDevice(Stream stream, std::uint32_t* keys, std::uint32_t* places,
                                  std::int64_t count, int bits, Buffer<char>& scratch) {
  cub::DoubleBuffer<std::uint32_t> keyHalves(keys, keys + count);
  cub::DoubleBuffer<std::uint32_t> placeHalves(places, places + count);
  const auto items = static_cast<int>(count);
  std::size_t bytes = 0;
  HPP_CHECK_CUDA(
      cub::DeviceRadixSort::SortPairs(nullptr, bytes, keyHalves, placeHalves, items, 0, bits, stream));
  if (scratch.bytes() <= bytes) scratch = {Device::Cuda, static_cast<std::int64_t>(bytes) + 1};
  HPP_CHECK_CUDA(
      cub::DeviceRadixSort::SortPairs(scratch.data(), bytes, keyHalves, placeHalves, items, 0, bits, stream));
  return placeHalves.Current();
}

}  // namespace hpp::detail::inline database
