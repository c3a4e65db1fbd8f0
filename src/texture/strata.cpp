#include "texture/strata.hpp"

#include <algorithm>
#include <numeric>

namespace hpp::detail::inline texture {
namespace {

/// A texture of any size is first cut down to this many rows. That changes its ODF, smoothed over 15 degrees,
/// by about 1%.
constexpr std::int64_t leastDraws = 1 << 17;
constexpr std::int64_t leastDrawsPerRegion = 16;

struct Point {
  Vector3<float> place;  ///< The vector part of the equivalent quaternion that is nearest the identity.
  std::int64_t row;
};

Vector3<float> placeInZone(const Quaternion<double>& orientation, Lattice lattice) {
  const Quaternion<double> inverse = conjugate(orientation);
  const auto closeness = [&](const Quaternion<double>& turn) { return std::abs(dot(inverse, turn)); };
  const Quaternion<double> reduced = compose(orientation, std::ranges::max(symmetry(lattice), {}, closeness));
  return cast<float>(std::copysign(1.0, reduced[0]) * Vector3<double>{reduced[1], reduced[2], reduced[3]});
}

/// `bounds` are the regions' running shares, one more than `rows`. No region is left without a point.
void divide(std::span<Point> points, std::span<const double> bounds, std::span<std::int64_t> rows) {
  Vector3<double> mean{};
  Vector3<double> spread{};
  for (const Point& point : points) mean = mean + cast<double>(point.place);
  mean = (1 / static_cast<double>(points.size())) * mean;
  if (rows.size() == 1) {
    rows[0] = std::ranges::min(points, {}, [&](const Point& point) {
                return std::pair(norm(cast<double>(point.place) - mean), point.row);
              }).row;
    return;
  }
  for (const Point& point : points) {
    for (int axis = 0; axis < 3; ++axis)
      spread[axis] += (point.place[axis] - mean[axis]) * (point.place[axis] - mean[axis]);
  }
  const auto axis = static_cast<int>(std::ranges::max_element(spread.values) - spread.values);
  const std::int64_t half = std::ssize(rows) / 2;
  const double width = bounds.back() - bounds.front();
  const double share = width > 0 ? (bounds[half] - bounds.front()) / width : 0;
  const auto cut = std::clamp<std::int64_t>(std::llround(share * static_cast<double>(points.size())), half,
                                            std::ssize(points) - (std::ssize(rows) - half));
  std::ranges::nth_element(points, points.begin() + cut, {},
                           [&](const Point& point) { return std::pair(point.place[axis], point.row); });
  divide(points.first(cut), bounds.first(half + 1), rows.first(half));
  divide(points.subspan(cut), bounds.subspan(half), rows.subspan(half));
}

}  // namespace

std::vector<std::int64_t> evenlyDrawnRows(const Texture& texture, std::int64_t count, std::uint64_t seed) {
  std::int64_t last = texture.size() - 1;
  while (texture.weight(last) == 0) --last;
  std::vector<std::int64_t> rows(count);
  std::int64_t row = 0;
  double reached = texture.weight(0);
  for (std::int64_t draw = 0; draw < count; ++draw) {
    // A fixed offset could keep in step with the rows of a map, or of an ODF's grid.
    const double offset = toUniform(randomBits(seed, RandomPurpose::AuditSample, draw, 1)[0]);
    const double wanted = (static_cast<double>(draw) + offset) / static_cast<double>(count);
    if (texture.hasEqualWeights()) {
      row = std::min(static_cast<std::int64_t>(wanted * static_cast<double>(texture.size())), last);
    } else {
      while (reached < wanted && row < last) reached += texture.weight(++row);
    }
    rows[draw] = row;
  }
  return rows;
}

std::vector<std::int64_t> stratifiedRows(const Texture& texture, Lattice lattice,
                                         std::span<const double> shares, std::uint64_t seed) {
  const std::int64_t draws = std::max(leastDraws, leastDrawsPerRegion * std::ssize(shares));
  std::vector<Point> points;
  points.reserve(draws);
  for (const std::int64_t row : evenlyDrawnRows(texture, draws, seed))
    points.push_back({placeInZone(texture.orientation(row), lattice), row});
  std::vector<double> bounds(shares.size() + 1);
  std::partial_sum(shares.begin(), shares.end(), bounds.begin() + 1);
  std::vector<std::int64_t> rows(shares.size());
  divide(points, bounds, rows);
  return rows;
}

}  // namespace hpp::detail::inline texture
