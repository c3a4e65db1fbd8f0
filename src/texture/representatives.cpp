// Kernel herding (Chen, Welling and Smola, 2010), for grains of unequal volumes.
#include "hpp/texture/representatives.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "hpp/core/error.hpp"
#include "texture/strata.hpp"

namespace hpp {
namespace {

/// Herding takes a time that goes with the square of this. More grains than this are only stratified.
constexpr std::int64_t mostCandidates = 4096;

/// Passes in which each grain chooses again, given all the others. Further ones gain little.
constexpr int revisions = 3;

/// These two take values, not references, so that the loop over the candidates is vectorised.
inline float larger(float a, float b) { return a > b ? a : b; }
inline float smaller(float a, float b) { return a < b ? a : b; }

/// Takes the cosine of half a misorientation. Three bells in that angle, with half widths of 17, 6 and 2
/// degrees. The widest matches the ODF that sets the stress; the others keep the shape of a sharp component,
/// and discourage repeats.
inline float bells(float cosine) {
  const auto eighthPower = [](float value) {
    value *= value;
    value *= value;
    return value * value;
  };
  constexpr float clearOfUnderflow = 1e-4F;
  const float wide = eighthPower(eighthPower(cosine));
  const float middle = eighthPower(wide + clearOfUnderflow);
  return wide + 0.1F * middle + 0.02F * eighthPower(middle + clearOfUnderflow);
}

/// The bells of a misorientation's nearest equivalents, from the sizes of its quaternion's components.
template <bool hexagonal>
float likeness(float w, float x, float y, float z) {
  if constexpr (hexagonal) {
    // Equivalents are only 60 degrees apart about c, so the bells of the nearest two overlap. The nearer
    // one alone would give a kernel with a kink, which herding exploits.
    constexpr float cos30 = std::numbers::sqrt3_v<float> / 2;
    const auto oneSide = [](float a, float b) { return cos30 * larger(a, b) + smaller(a, b) / 2; };
    const auto otherSide = [](float a, float b) {
      return larger(larger(a, b), larger(a, b) / 2 + cos30 * smaller(a, b));
    };
    return bells(larger(oneSide(w, z), oneSide(x, y))) + bells(larger(otherSide(w, z), otherSide(x, y)));
  } else {
    const float topTwo = larger(larger(w + x, y + z), larger(w, x) + larger(y, z));
    return bells(larger(larger(larger(w, x), larger(y, z)),
                        larger(topTwo * (std::numbers::sqrt2_v<float> / 2), (w + x + y + z) / 2)));
  }
}

/// The rows to choose from, whose weights stand for the whole texture.
class Candidates {
 public:
  std::vector<std::int64_t> rows;
  std::vector<double> weights;

  Candidates(const Texture& texture, Lattice lattice, std::uint64_t seed) : lattice_(lattice) {
    if (texture.size() > mostCandidates) {
      weights.assign(mostCandidates, 1.0 / mostCandidates);
      rows = detail::stratifiedRows(texture, lattice, weights, seed);
    }
    for (std::int64_t row = 0; texture.size() <= mostCandidates && row < texture.size(); ++row) {
      if (texture.weight(row) == 0) continue;
      rows.push_back(row);
      weights.push_back(texture.weight(row));
    }
    for (const std::int64_t row : rows) {
      const Quaternion<float> orientation = cast<float>(texture.orientation(row));
      for (int part = 0; part < 4; ++part) parts_[part].push_back(orientation[part]);
    }
  }

  /// Adds one candidate's smoothed ODF, times a weight, to the values at all of them.
  void addBell(std::size_t centre, double weight, std::vector<float>& values) const {
    if (hasLowSymmetry(lattice_)) return addEachEquivalent(centre, static_cast<float>(weight), values);
    lattice_ == Lattice::Hcp ? add<true>(centre, static_cast<float>(weight), values)
                             : add<false>(centre, static_cast<float>(weight), values);
  }

 private:
  [[nodiscard]] Quaternion<float> orientation(std::size_t at) const {
    return {parts_[0][at], parts_[1][at], parts_[2][at], parts_[3][at]};
  }

  template <bool hexagonal>
  void add(std::size_t centre, float weight, std::vector<float>& values) const {
    const Quaternion<float> inverse = conjugate(orientation(centre));
    for (std::size_t at = 0; at < values.size(); ++at) {
      const Quaternion<float> turn = compose(inverse, orientation(at));
      values[at] += weight * likeness<hexagonal>(std::abs(turn[0]), std::abs(turn[1]), std::abs(turn[2]),
                                                 std::abs(turn[3]));
    }
  }

  void addEachEquivalent(std::size_t centre, float weight, std::vector<float>& values) const {
    for (const Quaternion<double>& operation : symmetry(lattice_)) {
      const Quaternion<float> equivalent = compose(orientation(centre), cast<float>(operation));
      for (std::size_t at = 0; at < values.size(); ++at)
        values[at] += weight * bells(larger(std::abs(dot(equivalent, orientation(at))), 0.5F));
    }
  }

  Lattice lattice_;
  std::array<std::vector<float>, 4> parts_;
};

/// Each grain in turn goes where the smoothed ODF of those before it falls furthest short. The target grows
/// with their volume, so that large and small grains have the same texture.
std::vector<std::int64_t> herdedRows(const Candidates& candidates, std::span<const double> shares) {
  const std::size_t count = candidates.rows.size();
  std::vector<float> target(count);
  for (std::size_t at = 0; at < count; ++at) candidates.addBell(at, candidates.weights[at], target);
  std::vector<float> shortfall(count);
  std::vector<std::int64_t> chosen(shares.size());
  for (int pass = 0; pass <= revisions; ++pass) {
    for (std::size_t grain = 0; grain < shares.size(); ++grain) {
      if (pass > 0) {
        candidates.addBell(chosen[grain], shares[grain], shortfall);
      } else {
        for (std::size_t at = 0; at < count; ++at)
          shortfall[at] += static_cast<float>(shares[grain]) * target[at];
      }
      chosen[grain] = std::ranges::max_element(shortfall) - shortfall.begin();
      candidates.addBell(chosen[grain], -shares[grain], shortfall);
    }
  }
  for (std::int64_t& at : chosen) at = candidates.rows[at];
  return chosen;
}

std::vector<std::size_t> shuffled(std::size_t count, std::uint64_t seed) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t at = 1; at < count; ++at)
    std::swap(order[at], order[randomBits(seed, RandomPurpose::AuditSample, at, 2)[0] % (at + 1)]);
  return order;
}

}  // namespace

std::vector<std::int64_t> representativeRows(const Texture& texture, Lattice lattice,
                                             std::span<const double> volumes, std::uint64_t seed) {
  const double total = std::accumulate(volumes.begin(), volumes.end(), 0.0);
  if (!std::isfinite(total) || std::ranges::any_of(volumes, [](double volume) { return volume < 0; }))
    throw InputError("the grains' volumes must be finite and not negative");
  std::vector<std::size_t> solid;
  std::vector<std::size_t> empty;
  for (const std::size_t grain : shuffled(volumes.size(), seed))
    (volumes[grain] > 0 ? solid : empty).push_back(grain);
  std::vector<std::int64_t> rows(volumes.size());
  const auto give = [&](const std::vector<std::size_t>& grains, const std::vector<std::int64_t>& chosen) {
    for (std::size_t at = 0; at < grains.size(); ++at) rows[grains[at]] = chosen[at];
  };
  give(empty, detail::evenlyDrawnRows(texture, std::ssize(empty), seed));
  if (solid.empty()) return rows;

  const bool herds = std::ssize(solid) <= mostCandidates;
  // The smallest grains come last, to make up what the large ones miss.
  if (herds)
    std::ranges::stable_sort(solid, std::greater(), [&](std::size_t grain) { return volumes[grain]; });
  std::vector<double> shares(solid.size());
  std::ranges::transform(solid, shares.begin(), [&](std::size_t grain) { return volumes[grain] / total; });
  give(solid, herds ? herdedRows(Candidates(texture, lattice, seed), shares)
                    : detail::stratifiedRows(texture, lattice, shares, seed));
  return rows;
}

}  // namespace hpp
