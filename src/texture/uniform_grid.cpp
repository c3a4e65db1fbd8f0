#include "hpp/texture/uniform_grid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp {
namespace {

/// Two angles advance by irrational shares of a turn while volume passes evenly from one plane to the other.
Quaternion<double> onSpiral(std::int64_t id, std::int64_t count) {
  constexpr double rootTwo = 1.41421356237309504880;
  constexpr double quarticRoot = 1.53375116875520428812;  // Of x^4 = x + 4.
  const double place = static_cast<double>(id) + 0.5;
  const double share = place / static_cast<double>(count);
  const auto angle = [&](double period) { return 2 * pi * (place / period - std::floor(place / period)); };
  const double a = std::sqrt(share);
  const double b = std::sqrt(1 - share);
  return {a * std::sin(angle(rootTwo)), a * std::cos(angle(rootTwo)), b * std::sin(angle(quarticRoot)),
          b * std::cos(angle(quarticRoot))};
}

}  // namespace

Texture uniformGrid(std::int64_t count, std::optional<Lattice> lattice) {
  if (count < 1) throw InputError("a texture needs at least one grain");
  requireMemory(Device::Cpu, 3.0 * sizeof(Quaternion<double>) * static_cast<double>(count),
                fmt::format("a grid of {} orientations", count));
  std::vector<Quaternion<double>> nodes;
  nodes.reserve(count);
  if (!lattice) {
    for (std::int64_t id = 0; id < count; ++id) nodes.push_back(onSpiral(id, count));
    return Texture(std::move(nodes));
  }
  // A zone holds nearly its share of a finer spiral. Taking the points deepest in it makes the count exact.
  const auto group = symmetry(*lattice);
  const std::int64_t total = count * std::ssize(group);
  const double slack = 1 / std::cbrt(static_cast<double>(count));
  std::vector<std::pair<double, std::int64_t>> outside;
  for (std::int64_t id = 0; id < total; ++id) {
    const Quaternion<double> q = onSpiral(id, total);
    double rival = 0;
    for (const Quaternion<double>& operation : group.subspan(1))
      rival = std::max(rival, std::abs(dot(q, operation)));
    if (const double distance = rival - std::abs(q[0]); distance < slack) outside.emplace_back(distance, id);
  }
  std::ranges::nth_element(outside, outside.begin() + count - 1);
  outside.resize(count);
  std::ranges::sort(outside, {}, &std::pair<double, std::int64_t>::second);
  for (const auto& [distance, id] : outside) nodes.push_back(onSpiral(id, total));
  return Texture(std::move(nodes));
}

}  // namespace hpp
