#include "hpp/texture/texture.hpp"

#include <set>

#include "hpp/texture/pole_figure.hpp"
#include "support/support.hpp"

using namespace hpp;

namespace {

std::vector<PoleFigure> figuresOf(const Texture& texture, Lattice lattice) {
  std::vector<Quaternion<double>> orientations;
  std::vector<double> weights;
  for (std::int64_t id = 0; id < texture.size(); ++id) {
    orientations.push_back(texture.orientation(id));
    weights.push_back(texture.weight(id));
  }
  const ExecutionContext context = test::context();
  const Buffer<Quaternion<double>> onDevice(context, orientations);
  const Buffer<double> weightsOnDevice(context, weights);
  PoleFigureCounter counter(context, lattice, 1.6);
  counter.add(onDevice.data(), weightsOnDevice.data(), 1, texture.size());
  return counter.figures();
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("a sample has no repeats when weights are equal, and follows them when they are not") {
  const Texture sample = Texture::random(100, 1).sample(99, 2);
  std::set<double> distinct;
  for (int id = 0; id < 99; ++id) distinct.insert(sample.orientation(id)[0]);
  CHECK(distinct.size() == 99);

  const Texture weighted = Texture({{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 2, 0, 0}}, {3, 0, 1}).sample(10000, 3);
  Quaternion<double> mean{};
  for (int id = 0; id < 10000; ++id) mean = mean + weighted.weight(id) * weighted.orientation(id);
  CHECK(mean[2] == 0);
  CHECK(std::abs(mean[0] - 0.75) < 4 * std::sqrt(0.75 * 0.25 / 10000));
  test::checkRefused([] { Texture({{1, 0, 0, 0}}, {-1}); }, "not negative");
  test::checkRefused([] { Texture({{NAN, 0, 0, 0}}); }, "not finite");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("a random texture's pole figures are 1 everywhere, the rim included") {
  constexpr int grains = 100000;
  for (const Lattice lattice : {Lattice::Fcc, Lattice::Hcp}) {
    for (const PoleFigure& figure : figuresOf(Texture::random(grains, 5), lattice)) {
      double weights[25] = {};
      double areas[25] = {};
      for (int cell = 0; cell < 10000; ++cell) {
        weights[cell / 2000 * 5 + cell % 100 / 20] += figure.weight[cell];
        areas[cell / 2000 * 5 + cell % 100 / 20] += figure.area[cell];
      }
      for (int patch = 0; patch < 25; ++patch) {
        CHECK(std::abs(weights[patch] - areas[patch]) < 4 * std::sqrt(areas[patch] / grains));
      }
    }
  }
}

TEST_CASE("a pole lands at its equal-area position, with its weight") {
  // Bunge (phi1, Phi, 0) puts c at azimuth phi1 - 90 and polar angle Phi; the second grain's c points down.
  const Texture texture(
      {fromEuler<double>({120 * degree, 60 * degree, 0}), fromEuler<double>({50 * degree, 160 * degree, 0})},
      {3, 1});
  const PoleFigure basal = figuresOf(texture, Lattice::Hcp)[0];
  const auto weightAt = [&](double azimuth, double polar) {
    const double radius = std::sqrt(2) * std::sin(polar * degree / 2);
    return basal.weight[int(50 + 50 * radius * std::sin(azimuth * degree)) * 100 +
                        int(50 + 50 * radius * std::cos(azimuth * degree))];
  };
  CHECK(basal.plane == "0001");
  CHECK(weightAt(30, 60) == doctest::Approx(0.75));
  CHECK(weightAt(140, 20) == doctest::Approx(0.25));
}

TEST_SUITE_END();
