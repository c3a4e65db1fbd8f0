#include "hpp/texture/representatives.hpp"

#include <algorithm>
#include <numeric>

#include "hpp/core/error.hpp"
#include "hpp/texture/components.hpp"
#include "hpp/texture/harmonics.hpp"
#include "support/support.hpp"

namespace hpp::test {
namespace {

/// Spread about as those of a Voronoi polycrystal are.
std::vector<double> volumesOf(int grains) {
  std::vector<double> volumes(grains);
  for (int grain = 0; grain < grains; ++grain) {
    for (const std::uint32_t bits : randomBits(7, RandomPurpose::VoronoiSeed, grain).values)
      volumes[grain] -= std::log(toUniform(bits));
  }
  return volumes;
}

Texture grainsAt(const Texture& texture, const std::vector<std::int64_t>& rows, std::vector<double> volumes) {
  std::vector<Quaternion<double>> orientations(rows.size());
  std::ranges::transform(rows, orientations.begin(),
                         [&](std::int64_t row) { return texture.orientation(row); });
  return Texture(std::move(orientations), std::move(volumes));
}

Harmonics odfOf(const Texture& texture, Lattice lattice) {
  return harmonicCoefficients(context(), texture, lattice, 20).smoothed(8.5 * degree);
}

/// The RMS difference between two ODFs, over the RMS of the second.
double misfit(const Harmonics& found, const Harmonics& wanted) {
  double apart = 0;
  double whole = 0;
  for (int l = 0; l <= wanted.order(); ++l) {
    for (std::size_t at = 0; at < wanted.ofDegree(l).size(); ++at)
      apart += std::norm(found.ofDegree(l)[at] - wanted.ofDegree(l)[at]) / (2 * l + 1);
    whole += wanted.power(l);
  }
  return std::sqrt(apart / whole);
}

Texture componentOf(Lattice lattice, const char* name, double fraction, double spread, std::int64_t rows) {
  const std::vector<TextureComponent> components{
      {idealOrientation(lattice, 1.624, name), fraction, spread * degree}};
  return sampleComponents(components, rows, 3);
}

Texture withUnevenWeights(const Texture& texture) {
  std::vector<std::int64_t> rows(texture.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<double> weights(rows.size());
  for (const std::int64_t row : rows) weights[row] = std::pow(texture.orientation(row)[0], 8);
  return grainsAt(texture, rows, weights);
}

TEST_SUITE_BEGIN("host");

TEST_CASE("representative grains match an ODF far better than a random draw") {
  struct Trial {
    const char* name;
    Texture texture;
    Lattice lattice;
    int grains;
    double gain;
  };
  const std::vector<Trial> trials{
      {"uniform", Texture::random(300000, 1), Lattice::Fcc, 1000, 5},
      {"as many rows as grains", Texture::random(1000, 1), Lattice::Fcc, 1000, 5},
      {"few rows", Texture::random(30, 1), Lattice::Bcc, 1000, 5},
      {"few grains", componentOf(Lattice::Fcc, "S", 0.7, 8, 20000), Lattice::Fcc, 100, 2.5},
      {"rolled", componentOf(Lattice::Fcc, "S", 0.7, 8, 20000), Lattice::Fcc, 1000, 5},
      {"sharp", componentOf(Lattice::Fcc, "cube", 1, 2, 20000), Lattice::Fcc, 1000, 5},
      {"weighted", withUnevenWeights(Texture::random(50000, 2)), Lattice::Fcc, 1000, 5},
      {"basal", componentOf(Lattice::Hcp, "{0001}||ND", 0.8, 12, 20000), Lattice::Hcp, 1000, 5},
      {"uniform hexagonal", Texture::random(300000, 1), Lattice::Hcp, 1000, 5},
      {"many grains", componentOf(Lattice::Hcp, "{0001}||ND", 0.8, 12, 50000), Lattice::Hcp, 10000, 4}};
  for (const Trial& trial : trials) {
    INFO(std::string(trial.name));
    const Texture& texture = trial.texture;
    const std::vector<double> volumes = volumesOf(trial.grains);
    const Harmonics wanted = odfOf(texture, trial.lattice);
    const auto misfitOf = [&](const std::vector<std::int64_t>& rows) {
      return misfit(odfOf(grainsAt(texture, rows, volumes), trial.lattice), wanted);
    };
    // A weight that differs in its last digits makes the draw one with replacement.
    std::vector<std::int64_t> all(texture.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<double> weights = texture.weights(0, texture.size());
    weights[0] *= 1 + 1e-9;
    const double drawn = misfitOf(grainsAt(texture, all, weights).sampleIds(trial.grains, 1));
    const double matched = misfitOf(representativeRows(texture, trial.lattice, volumes, 1));
    CHECK(matched < drawn / trial.gain);
  }
}

TEST_CASE("representative grains keep the spread of a sharp component") {
  const Texture texture = componentOf(Lattice::Fcc, "cube", 1, 2, 20000);
  const std::vector<double> volumes = volumesOf(500);
  const Texture grains = grainsAt(texture, representativeRows(texture, Lattice::Fcc, volumes, 1), volumes);
  const std::vector ideal{idealOrientation(Lattice::Fcc, 1, "cube")};
  for (const double angle : {2.0, 3.0, 5.0}) {
    const auto within = [&](const Texture& own) {
      return volumeFractions(context(), own, Lattice::Fcc, ideal, angle * degree)[0].within;
    };
    CHECK(std::abs(within(grains) - within(texture)) < 0.03);
  }
}

TEST_CASE("a grain's place in the list says nothing of its orientation") {
  const Texture texture = Texture::random(20000, 1);
  const auto meanAngle = [&](const std::vector<std::int64_t>& rows) {
    double sum = 0;
    for (std::size_t at = 1; at < rows.size(); ++at)
      sum += misorientation(Lattice::Fcc, texture.orientation(rows[at - 1]), texture.orientation(rows[at]));
    return sum / static_cast<double>(rows.size() - 1) / degree;
  };
  // Mackenzie's distribution has a mean of 40.74 degrees, and a standard deviation of 11.3.
  for (const int grains : {1000, 6000}) {
    const double mean = meanAngle(representativeRows(texture, Lattice::Fcc, std::vector(grains, 1.0), 1));
    CHECK(std::abs(mean - 40.74) < 3 * 11.3 / std::sqrt(grains));
  }
}

TEST_CASE("representative grains take no row without weight, and need no volume") {
  for (const std::int64_t size : {3, 5000}) {
    std::vector<std::int64_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    std::vector<double> weights(size);
    weights[1] = 1;
    const Texture texture = grainsAt(Texture::random(size, 1), rows, weights);
    CHECK(representativeRows(texture, Lattice::Hcp, std::vector{2.0, 0.0, 1.0}, 1) ==
          std::vector<std::int64_t>(3, 1));
    CHECK(representativeRows(texture, Lattice::Fcc, std::vector{0.0}, 1) == std::vector<std::int64_t>{1});
  }
  CHECK(representativeRows(Texture::random(std::int64_t{1} << 50, 1), Lattice::Fcc, volumesOf(5), 1).size() ==
        5);
  CHECK_THROWS_AS(representativeRows(Texture::random(5, 1), Lattice::Fcc, std::vector{1.0, -1.0}, 1),
                  InputError);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hpp::test
