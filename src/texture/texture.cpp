#include "hpp/texture/texture.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "core/split.hpp"
#include "hpp/core/error.hpp"

namespace hpp {

Texture::Texture(std::vector<Quaternion<double>> orientations, std::vector<double> weights)
    : size_(std::ssize(orientations)) {
  if (orientations.empty()) throw InputError("a texture needs at least one grain");
  for (Quaternion<double>& q : orientations) {
    if (!std::isnormal(norm(q))) throw InputError("a texture's orientation is zero or not finite");
    q = normalized(q);
  }
  orientations_ = std::make_shared<const std::vector<Quaternion<double>>>(std::move(orientations));
  if (weights.empty()) return;
  if (std::ssize(weights) != size_) {
    throw InputError(fmt::format("a texture has {} orientations but {} weights", size_, weights.size()));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto [least, most] = std::minmax_element(weights.begin(), weights.end());
  if (!std::isnormal(total) || *least < 0) {
    throw InputError("a texture's weights must be finite, not negative, and not all zero");
  }
  if (*least == *most) return;
  for (double& weight : weights) weight /= total;
  weights_ = std::make_shared<const std::vector<double>>(std::move(weights));
}

Texture Texture::random(std::int64_t count, std::uint64_t seed) {
  if (count < 1) throw InputError("a texture needs at least one grain");
  return {count, seed};
}

Quaternion<double> Texture::orientation(std::int64_t id) const {
  return seed_ ? randomOrientation(*seed_, id) : (*orientations_)[id];
}

double Texture::weight(std::int64_t id) const {
  return weights_ ? (*weights_)[id] : 1 / static_cast<double>(size_);
}

Texture Texture::sample(std::int64_t count, std::uint64_t seed) const {
  std::vector<Quaternion<double>> drawn;
  for (const std::int64_t id : sampleIds(count, seed)) drawn.push_back(orientation(id));
  return Texture(std::move(drawn));
}

std::vector<std::int64_t> Texture::sampleIds(std::int64_t count, std::uint64_t seed) const {
  if (count < 1 || (!weights_ && count > size_)) {
    throw InputError(fmt::format("cannot draw {} of {} grains", count, size_));
  }
  const auto uniform = [&](std::int64_t draw) {
    const RandomBits bits = randomBits(seed, RandomPurpose::AuditSample, draw);
    return toUniform(bits[0], bits[1]);
  };
  std::vector<std::int64_t> drawn;
  if (weights_) {
    std::vector<double> cumulative(size_);
    std::partial_sum(weights_->begin(), weights_->end(), cumulative.begin());
    for (std::int64_t draw = 0; draw < count; ++draw) {
      const auto found =
          std::upper_bound(cumulative.begin(), cumulative.end() - 1, uniform(draw) * cumulative.back());
      drawn.push_back(found - cumulative.begin());
    }
  } else {
    // Floyd's algorithm: every subset is equally likely, whatever the texture's size.
    std::unordered_set<std::int64_t> taken;
    for (std::int64_t last = size_ - count; last < size_; ++last) {
      auto id = std::min(static_cast<std::int64_t>(uniform(last) * static_cast<double>(last + 1)), last);
      if (!taken.insert(id).second) taken.insert(id = last);
      drawn.push_back(id);
    }
  }
  return drawn;
}

std::vector<double> Texture::weights(std::int64_t first, std::int64_t count) const {
  detail::requireRange(first, count, size());
  std::vector<double> values(count);
  for (std::int64_t at = 0; at < count; ++at) values[at] = weight(first + at);
  return values;
}

std::string Texture::fingerprint() const {
  if (const auto drawn = seed()) return fmt::format("{} random grains of seed {}", size(), *drawn);
  uLong checksum = 0;
  for (std::int64_t id = 0; id < size(); ++id) {
    // Rounded, so that another machine's sines and cosines give the same text.
    const Quaternion<float> rounded = cast<float>(orientation(id));
    const auto share = static_cast<float>(weight(id));
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(&rounded), sizeof rounded);
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(&share), sizeof share);
  }
  return fmt::format("{} grains with checksum {:08x}", size(), checksum);
}

}  // namespace hpp
