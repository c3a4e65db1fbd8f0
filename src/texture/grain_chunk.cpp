#include "texture/grain_chunk.hpp"

#include "core/for_each.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail::inline texture {

void forEachChunk(const ExecutionContext& context, const Texture& texture,
                  const std::function<void(const GrainChunk&)>& visitor) {
  const std::int64_t capacity = std::min(texture.size(), grainsPerChunk);
  const bool equal = texture.hasEqualWeights();
  Buffer<Quaternion<double>> orientations(context.device, capacity);
  Buffer<double> weights(context.device, equal ? 0 : capacity);
  for (std::int64_t first = 0; first < texture.size(); first += capacity) {
    const std::int64_t count = std::min(capacity, texture.size() - first);
    const auto fill = [&]<class T>(Buffer<T>& target, T (Texture::*value)(std::int64_t) const) {
      std::vector<T> staged(context.onGpu() ? count : 0);
      T* values = context.onGpu() ? staged.data() : target.data();
      for (std::int64_t at = 0; at < count; ++at) values[at] = (texture.*value)(first + at);
      if (context.onGpu()) copyBytes(context, target.data(), values, count * sizeof(T));
    };
    if (const auto seed = texture.seed()) {
      forEach(context, count, GenerateGrains{*seed, first, orientations.data()});
    } else {
      fill(orientations, &Texture::orientation);
    }
    if (!equal) fill(weights, &Texture::weight);
    visitor({first, count, orientations.data(), weights.data(), equal ? texture.weight(0) : 1});
  }
  context.synchronize();
}

}  // namespace hpp::detail::inline texture
