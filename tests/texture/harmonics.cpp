#include <algorithm>
#include <numeric>

#include "hpp/texture/odf.hpp"
#include "hpp/texture/uniform_grid.hpp"
#include "texture/fixtures.hpp"

using namespace hpp;
using test::around;
using test::bunge;
using test::ideal;
using Complex = Harmonics::Complex;

namespace {

WignerMatrix wigner(int l, double angle) {
  WignerMatrix d(angle);
  while (d.degree() < l) d.raiseDegree();
  return d;
}

/// The largest difference of any coefficient, over 2 l + 1.
double distance(const Harmonics& a, const Harmonics& b) {
  double largest = 0;
  for (int l = 0; l <= a.order(); ++l) {
    for (std::size_t at = 0; at < a.ofDegree(l).size(); ++at) {
      const double gap = std::abs(a.ofDegree(l)[at] - b.ofDegree(l)[at]) / (2 * l + 1);
      if (!(gap <= largest)) largest = std::isnan(gap) ? INFINITY : gap;
    }
  }
  return largest;
}

/// The definition: a sum over the grains and their equivalents.
Harmonics directCoefficients(const Texture& texture, Lattice lattice, int order) {
  Harmonics sums(order);
  for (std::int64_t id = 0; id < texture.size(); ++id) {
    for (const Quaternion<double>& operation : symmetry(lattice)) {
      const Harmonics functions = harmonicFunctions(order, compose(texture.orientation(id), operation));
      for (int l = 1; l <= order; ++l) {
        const double scale = (2 * l + 1) * texture.weight(id) / static_cast<double>(symmetry(lattice).size());
        std::ranges::transform(sums.ofDegree(l), functions.ofDegree(l), sums.ofDegree(l).begin(),
                               [&](Complex sum, Complex value) { return sum + scale * std::conj(value); });
      }
    }
  }
  return sums;
}

Harmonics coefficientsOf(const Texture& texture, int order, Lattice lattice = Lattice::Fcc) {
  return harmonicCoefficients(test::context(), texture, lattice, order);
}

TextureIndex indexOf(const Texture& texture, int order, Lattice lattice = Lattice::Fcc) {
  return textureIndex(test::context(), texture, lattice, coefficientsOf(texture, order, lattice));
}

/// What a normally distributed rotation vector does to the coefficients of a degree.
double damping(int l, double spread) {
  double sum = 0;
  for (int m = -l; m <= l; ++m) sum += (1 - std::pow(m * spread, 2)) * std::exp(-std::pow(m * spread, 2) / 2);
  return sum / (2 * l + 1);
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("harmonics of low degree have their closed forms") {
  const double phi1 = 0.3, tilt = 1.1, phi2 = 2.5;
  const Harmonics t = harmonicFunctions(2, fromEuler<double>({phi1, tilt, phi2}));
  const double c = std::cos(tilt), s = std::sin(tilt);
  const auto check = [&](int l, int m, int n, Complex p) {
    CHECK(std::abs(t(l, m, n) - p * std::polar(1.0, m * phi2 + n * phi1)) < 1e-14);
  };
  check(0, 0, 0, 1);
  check(1, 0, 0, c);
  check(1, 1, 1, (1 + c) / 2);
  check(1, 1, -1, -(1 - c) / 2);
  check(1, 1, 0, {0, -s / std::sqrt(2)});
  check(1, 0, 1, {0, -s / std::sqrt(2)});
  check(2, 2, 0, -std::sqrt(0.375) * s * s);
  check(2, 2, 1, {0, -s * (1 + c) / 2});
  check(2, -1, -1, (1 + c) * (2 * c - 1) / 2);
}

TEST_CASE("at degree 300, Wigner's d has its closed forms and orthonormal rows") {
  constexpr int l = 300;
  for (const double angle : {0.01, 2.2}) {
    const WignerMatrix d = wigner(l, angle);
    double formError = 0, rowError = 0, trace = 0;
    for (int m = -l; m <= l; ++m) {
      const double edge =
          std::exp(0.5 * (std::lgamma(2 * l + 1) - std::lgamma(l + m + 1) - std::lgamma(l - m + 1)) +
                   (l + m) * std::log(std::cos(angle / 2)) + (l - m) * std::log(std::sin(angle / 2)));
      formError += std::abs(d(m, l) - edge);
      if (m >= 0)
        formError += std::abs(d(m, 0) - std::sqrt(4 * pi / (2 * l + 1)) * std::sph_legendre(l, m, angle));
      trace += d(m, m);
      for (const int other : {-l, -17, 0, 123}) {
        double product = 0;
        for (int n = -l; n <= l; ++n) product += d(m, n) * d(other, n);
        rowError = test::worse(rowError, std::abs(product - (m == other ? 1 : 0)));
      }
    }
    CHECK(formError < 1e-10);
    CHECK(rowError < 1e-12);
    CHECK(trace == doctest::Approx(std::sin((l + 0.5) * angle) / std::sin(angle / 2)).epsilon(1e-10));
  }
}

TEST_CASE("harmonics up to degree 64 are orthogonal over the rotations") {
  // phi1 and phi2 separate different m and n. Fejer's rule is exact for the products that remain.
  constexpr int order = 64, nodes = 2 * order + 1;
  const std::pair<int, int> indices[] = {{0, 0}, {4, -3}, {-40, 33}};
  std::vector<double> products(std::size(indices) * (order + 1) * (order + 1));
  for (int node = 0; node < nodes; ++node) {
    const double tilt = pi * (node + 0.5) / nodes;
    double weight = 1.0 / nodes;
    for (int k = 1; k <= nodes / 2; ++k) weight -= 2 * std::cos(2 * k * tilt) / (4 * k * k - 1) / nodes;
    double values[std::size(indices)][order + 1] = {};
    for (WignerMatrix d(tilt); d.degree() <= order; d.raiseDegree()) {
      for (int at = 0; const auto& [m, n] : indices) {
        values[at++][d.degree()] = std::abs(m) <= d.degree() ? std::sqrt(2 * d.degree() + 1) * d(m, n) : 0;
      }
    }
    for (double* product = products.data(); const auto& row : values) {
      for (const double first : row) {
        for (const double second : row) *product++ += weight * first * second;
      }
    }
  }
  double error = 0;
  for (const double* product = products.data(); const auto& [m, n] : indices) {
    for (int l = 0; l <= order; ++l) {
      for (int other = 0; other <= order; ++other) {
        error = test::worse(error, std::abs(*product++ - (l == other && l >= std::abs(m) ? 1 : 0)));
      }
    }
  }
  CHECK(error < 1e-12);
}

TEST_CASE("harmonics of degree 40 multiply as rotations do") {
  constexpr int l = 40;
  const Quaternion<double> a = randomOrientation(1, 0), b = randomOrientation(1, 1);
  const Harmonics first = harmonicFunctions(l, a), second = harmonicFunctions(l, b);
  const Harmonics both = harmonicFunctions(l, compose(a, b));
  double error = 0;
  for (int m = -l; m <= l; ++m) {
    for (int n = -l; n <= l; ++n) {
      Complex product;
      for (int k = -l; k <= l; ++k) product += second(l, m, k) * first(l, k, n);
      error += std::abs(product - both(l, m, n));
    }
  }
  CHECK(error < 1e-9);
}

TEST_CASE("the symmetric harmonics have their textbook counts") {
  const int cubic[] = {1, 0, 0, 0, 1, 0, 1, 0, 1, 1, 1, 0, 2};
  const int hexagonal[] = {1, 0, 1, 0, 1, 0, 2, 1, 2, 1, 2, 1, 3};
  for (int l = 0; l <= 12; ++l) {
    CHECK(symmetricHarmonicCount(Lattice::Bcc, l) == cubic[l]);
    CHECK(symmetricHarmonicCount(Lattice::Hcp, l) == hexagonal[l]);
  }
}

TEST_CASE("coefficients that no texture of the lattice has are refused") {
  const auto sample = [](const Harmonics& c) { sampleHarmonics({}, c, Lattice::Fcc, 10, 1); };
  const auto with = [](int l, int m, int n, Complex value) {
    Harmonics c(4);
    c(l, m, n) = value;
    return c;
  };
  test::checkRefused([&] { sample(with(0, 0, 0, 2)); }, "degree 0");
  test::checkRefused([&] { sample(with(2, 0, 0, 1)); }, "symmetry of fcc");
  test::checkRefused([&] { sample(with(4, 4, 0, 1)); }, "real ODF");
  test::checkRefused([&] { sample(with(4, 0, 0, NAN)); }, "(4, 0, 0)");
  test::checkRefused([] { coefficientsOf(Texture::random(1, 1), -1); }, "negative");
  test::checkRefused([] { coefficientsOf(Texture::random(1, 1), INT32_MAX); }, "memory");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("coefficients are the sums that define them, on the edges of Euler space too") {
  const Texture edges({bunge(0, 0, 0), bunge(60, 180, 0), bunge(360, 90, 90), bunge(-1e-15, 90, -1e-15),
                       randomOrientation(2, 0), randomOrientation(2, 1)},
                      {1, 2, 3, 4, 5, 6});
  for (const Lattice lattice : {Lattice::Fcc, Lattice::Hcp}) {
    for (const int order : {0, 5, 23}) {
      CHECK(distance(coefficientsOf(edges, order, lattice), directCoefficients(edges, lattice, order)) <
            1e-6);
    }
    const Texture one({randomOrientation(3, 0)});
    CHECK(distance(coefficientsOf(one, 62, lattice), directCoefficients(one, lattice, 62)) < 1e-6);
  }
  const Harmonics cube = coefficientsOf(Texture({bunge(0, 0, 0)}), 4);
  CHECK(cube(4, 0, 0).real() == doctest::Approx(9 * 7.0 / 12).epsilon(1e-6));
  CHECK(cube(4, 4, -4).real() == doctest::Approx(9 * 5.0 / 24).epsilon(1e-6));
}

TEST_CASE("no bit of the coefficients depends on threads or on the order of the grains") {
  std::vector<Quaternion<double>> grains(1025);
  for (int id = 0; id < 1025; ++id) grains[id] = randomOrientation(4, id);
  ExecutionContext context = test::context();
  context.threads = 1;
  const Harmonics first = harmonicCoefficients(context, Texture(grains), Lattice::Fcc, 8);
  std::ranges::reverse(grains);
  context.threads = 3;
  CHECK(distance(first, harmonicCoefficients(context, Texture(grains), Lattice::Fcc, 8)) == 0);
}

TEST_CASE("orthotropic coefficients are those of a grain's four variants") {
  const Quaternion<double> q = randomOrientation(5, 0);
  const Texture variants({q, compose({0, 1, 0, 0}, q), compose({0, 0, 1, 0}, q), compose({0, 0, 0, 1}, q)});
  CHECK(distance(coefficientsOf(Texture({q}), 13).orthotropic(), coefficientsOf(variants, 13)) < 1e-6);
}

TEST_CASE("one grain's smoothed ODF is the heat kernel about each of its equivalents") {
  constexpr double width = 6 * degree;
  const Quaternion<double> grain = bunge(40, 30, 70);
  const EulerGrid grid{
      {35 * degree, 40 * degree, 200 * degree}, {28 * degree, 100 * degree}, {1.2, 1.3, 2.8, 6}};
  for (const Lattice lattice : {Lattice::Fcc, Lattice::Hcp}) {
    const Harmonics c = coefficientsOf(Texture({grain}), Harmonics::orderFor(width), lattice).smoothed(width);
    const std::vector<double> values = odfOnGrid(test::context(), c, lattice, grid);
    const double peak = std::sqrt(8 * pi) / std::pow(width, 3) * std::exp(width * width / 8) /
                        static_cast<double>(symmetry(lattice).size());
    for (int at = 0; at < 24; ++at) {
      const Quaternion<double> q =
          fromEuler<double>({grid.phi1[at / 8], grid.tilt[at / 4 % 2], grid.phi2[at % 4]});
      const double angle = misorientation(lattice, q, grain);
      const double expected =
          peak * angle / 2 / std::sin(angle / 2) * std::exp(-std::pow(angle / width, 2) / 2);
      CHECK(std::abs(values[at] - expected) < 1e-3 * peak);
      CHECK(std::abs(odfAt(test::context(), c, lattice, {&q, 1})[0] - values[at]) < 1e-10);
    }
  }
}

TEST_CASE("the texture index of small samples is unbiased, and has an honest error") {
  constexpr int order = 12, trials = 100;
  for (const double fraction : {0.0, 0.6}) {
    double expected = 1;
    for (int l = 1; l <= order; ++l) {
      expected += (2 * l + 1) * symmetricHarmonicCount(Lattice::Fcc, l) *
                  std::pow(fraction * damping(l, 8 * degree), 2);
    }
    double mean = 0, squares = 0, stated = 0, plain = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Texture drawn = around(ideal("10 20 30"), 8, 60, fraction, trial);
      std::vector<Quaternion<double>> grains(60);
      std::vector<double> weights(60);
      for (int id = 0; id < 60; ++id)
        std::tie(grains[id], weights[id]) = std::pair(drawn.orientation(id), 1 + id % 4);
      const TextureIndex index = indexOf(Texture(grains, weights), order);
      mean += index.unbiased / trials;
      squares += std::pow(index.unbiased - expected, 2) / trials;
      stated += index.standardError / trials;
      plain += index.ofSeries / trials;
    }
    CHECK(std::abs(mean - expected) < 4 * std::sqrt(squares / trials));
    CHECK(plain > expected + 1.5);
    CHECK(stated > 0.8 * std::sqrt(squares));
    CHECK(stated < 1.8 * std::sqrt(squares));
  }
  CHECK(std::isnan(indexOf(Texture::random(1, 1), 4).unbiased));
}

TEST_CASE("uniform grids have any count, no gaps, and far less texture than random samples") {
  for (const Lattice lattice : {Lattice::Fcc, Lattice::Hcp}) {
    for (int count = 1; count < 70; ++count) CHECK(uniformGrid(count, lattice).size() == count);
    const Texture grid = uniformGrid(2000, lattice);
    CHECK(indexOf(grid, 12, lattice).ofSeries - 1 <
          0.2 * (indexOf(Texture::random(2000, 1), 12, lattice).ofSeries - 1));
    // The radius of a ball with one node's share of the zone.
    const double radius = std::cbrt(6 * pi / 2000 / static_cast<double>(symmetry(lattice).size()));
    for (int probe = 0; probe < 100; ++probe) {
      double gap = pi;
      for (int id = 0; id < 2000; ++id) {
        gap = std::min(gap, misorientation(lattice, randomOrientation(6, probe), grid.orientation(id)));
      }
      CHECK(gap < 1.6 * radius);
    }
  }
  // Over all rotations, the mean rotation matrix is zero; a random sample would leave 0.02 in each row.
  const Texture whole = uniformGrid(2500);
  Matrix3<double> sum{};
  for (int id = 0; id < 2500; ++id) sum = sum + rotationMatrix(whole.orientation(id));
  for (const Vector3<double>& row : sum.values) CHECK(norm(row) / 2500 < 0.002);
}

TEST_CASE("grains drawn from coefficients have those coefficients, even where the series is negative") {
  constexpr int grains = 50000, order = 10;
  for (const Lattice lattice : {Lattice::Fcc, Lattice::Hcp}) {
    const Harmonics wanted = coefficientsOf(around(ideal("25 40 15"), 7, 2000, 0.8), order, lattice);
    const EulerGrid line{{25 * degree}, {0, 0.2, 0.4, 1, 1.2, 1.4}, {15 * degree}};
    CHECK(std::ranges::min(odfOnGrid(test::context(), wanted, lattice, line)) < -0.5);
    const HarmonicSample sample = sampleHarmonics(test::context(), wanted, lattice, grains, 1);
    CHECK(sample.misfit < 0.005);
    CHECK(distance(coefficientsOf(sample.texture, order, lattice), wanted) < 2 / std::sqrt(grains));
  }
}

TEST_SUITE_END();
