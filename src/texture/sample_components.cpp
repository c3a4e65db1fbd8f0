#include <fmt/format.h>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"
#include "texture/variants.hpp"

namespace hpp {
namespace {

/// Three independent standard normal numbers, by Box and Muller's method.
Vector3<double> normals(const RandomBits& bits) {
  const double first = std::sqrt(-2 * std::log(toUniform(bits[0])));
  const double second = std::sqrt(-2 * std::log(toUniform(bits[1])));
  const double angle = 2 * pi * toUniform(bits[2]);
  return {first * std::cos(angle), first * std::sin(angle), second * std::cos(2 * pi * toUniform(bits[3]))};
}

/// Chooses among the arcs by their lengths.
const OrientationArc& arcAt(const IdealOrientation& ideal, double share) {
  const auto length = [&](const OrientationArc& arc) { return ideal.isFibre() ? arc.reach : 1; };
  double left = 0;
  for (const OrientationArc& arc : ideal.arcs) left += share * length(arc);
  for (const OrientationArc& arc : ideal.arcs) {
    left -= length(arc);
    if (left < 0) return arc;
  }
  return ideal.arcs.back();
}

Quaternion<double> drawGrain(std::span<const TextureComponent> components, std::uint64_t seed,
                             std::int64_t id) {
  // Draw 0 is randomOrientation()'s.
  const RandomBits bits = randomBits(seed, RandomPurpose::Orientation, id, 1);
  double left = toUniform(bits[0]);
  for (const auto& [ideal, fraction, spread] : components) {
    left -= fraction;
    if (left >= 0) continue;
    const auto variants = detail::sampleSymmetry(ideal.orthotropic);
    const Quaternion<double> exact =
        compose(variants[bits[1] % variants.size()],
                detail::along(arcAt(ideal, toUniform(bits[2])), 2 * toUniform(bits[3]) - 1));
    return compose(fromRotationVector(spread * normals(randomBits(seed, RandomPurpose::Orientation, id, 2))),
                   exact);
  }
  return randomOrientation(seed, id);
}

}  // namespace

void TextureComponent::validate() const {
  detail::validate(ideal);
  if (!(fraction >= 0 && fraction <= 1)) {
    throw InputError(fmt::format("the fraction of {} must be from 0 to 1, not {:g}", ideal.name, fraction));
  }
  if (!(spread >= 0 && spread <= maxSpread)) {
    throw InputError(fmt::format("the spread of {} must be from 0 to {:g} degrees, not {:g}", ideal.name,
                                 maxSpread / degree, spread / degree));
  }
}

Texture sampleComponents(std::span<const TextureComponent> components, std::int64_t count,
                         std::uint64_t seed) {
  double total = 0;
  for (const TextureComponent& component : components) {
    component.validate();
    total += component.fraction;
  }
  if (total > 1 + 1e-9) {
    throw InputError(fmt::format("the components' fractions sum to {:.10g}, which is more than 1", total));
  }
  if (count < 1 || total == 0) return Texture::random(count, seed);
  requireMemory(Device::Cpu, static_cast<double>(count) * sizeof(Quaternion<double>),
                fmt::format("a texture of {} grains", count));
  std::vector<Quaternion<double>> grains(count);
  for (std::int64_t id = 0; id < count; ++id) grains[id] = drawGrain(components, seed, id);
  return Texture(std::move(grains));
}

}  // namespace hpp
