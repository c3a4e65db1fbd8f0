#include "hpp/texture/odf.hpp"

#include <limits>
#include <numeric>

#include "texture/euler_transform.hpp"
#include "texture/host_loop.hpp"

namespace hpp {
namespace {

/// The variance of the ODF's values at a sample of the grains.
double varianceAtGrains(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                        const Harmonics& coefficients) {
  constexpr std::int64_t most = 256;
  const Texture sample = texture.sample(texture.hasEqualWeights() ? std::min(most, texture.size()) : most, 1);
  std::vector<Quaternion<double>> orientations;
  for (std::int64_t id = 0; id < sample.size(); ++id) orientations.push_back(sample.orientation(id));
  const std::vector<double> values = odfAt(context, coefficients, lattice, orientations);
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (count - 1);
}

}  // namespace

std::vector<double> odfOnGrid(const ExecutionContext& context, const Harmonics& coefficients, Lattice lattice,
                              const EulerGrid& grid) {
  const detail::EulerTransform transform(context, lattice, coefficients.order());
  return transform.sum(transform.fourierTerms(coefficients), grid);
}

std::vector<double> odfAt(const ExecutionContext& context, const Harmonics& coefficients, Lattice lattice,
                          std::span<const Quaternion<double>> orientations) {
  const auto terms =
      detail::EulerTransform(context, lattice, coefficients.order()).fourierTerms(coefficients);
  const detail::EulerTransform onOneThread({.threads = 1}, lattice, coefficients.order());
  std::vector<double> values(orientations.size());
  detail::forEachOnHost(context, std::ssize(values), [&](std::int64_t at) {
    const EulerAngles<double> angles = toUnwrappedEuler(orientations[at]);
    values[at] = onOneThread.sum(terms, {{angles[0]}, {angles[1]}, {angles[2]}})[0];
  });
  return values;
}

TextureIndex textureIndex(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                          const Harmonics& coefficients) {
  double selfPairs = texture.hasEqualWeights() ? texture.weight(0) : 0;
  for (std::int64_t id = 0; !texture.hasEqualWeights() && id < texture.size(); ++id) {
    selfPairs += texture.weight(id) * texture.weight(id);
  }
  const double otherPairs = selfPairs < 1 - 1e-4 ? 1 - selfPairs : std::numeric_limits<double>::quiet_NaN();
  TextureIndex index{.effectiveGrains = 1 / selfPairs};
  for (int l = 0; l <= coefficients.order(); ++l) {
    // Every single crystal has this power, whatever its orientation.
    const double ofOneGrain = (2 * l + 1) * symmetricHarmonicCount(lattice, l);
    const double power = coefficients.power(l);
    index.ofSeries += power;
    index.unbiased += index.unbiasedByDegree.emplace_back((power - selfPairs * ofOneGrain) / otherPairs);
  }
  // The jackknife: leaving a grain out changes the index by twice its weight times the ODF at it.
  index.standardError =
      2 * std::sqrt(selfPairs * varianceAtGrains(context, texture, lattice, coefficients)) / otherPairs;
  return index;
}

}  // namespace hpp
