// A texture's grains on the device, a piece at a time, so that any number of them fits.
#pragma once

#include <functional>

#include "hpp/core/context.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline texture {

inline constexpr std::int64_t grainsPerChunk = 1 << 20;

struct GrainChunk {
  std::int64_t first;  ///< The id of its first grain.
  std::int64_t count;
  const Quaternion<double>* orientations;
  const double* weights;  ///< Null if they are equal.
  double scale;           ///< Of the weights.

  [[nodiscard]] HPP_HD double weight(std::int64_t at) const {
    return weights != nullptr ? scale * weights[at] : scale;
  }
};

/// The chunk's arrays are on the context's device, and hold for the work that the visitor queues.
void forEachChunk(const ExecutionContext& context, const Texture& texture,
                  const std::function<void(const GrainChunk&)>& visitor);

struct GenerateGrains {
  std::uint64_t seed;
  std::int64_t first;
  Quaternion<double>* orientations;

  HPP_HD void operator()(std::int64_t at) const { orientations[at] = randomOrientation(seed, first + at); }
};

}  // namespace hpp::detail::inline texture
