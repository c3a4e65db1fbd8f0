#include "hpp/spectral/expansion.hpp"
#include "spectral/fixtures.hpp"

using namespace hpp;

namespace {

/// Samples f(x, y) on a grid over [0, 2 pi)^2.
template <class Function>
std::vector<double> sampled(int rows, int columns, const Function& f) {
  std::vector<double> values;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) values.push_back(f(2 * pi * i / rows, 2 * pi * j / columns));
  }
  return values;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("with every term, the nodes come back and the rest equals the direct sum", S,
                   HPP_SPECTRAL_SHAPES) {
  using T = typename S::T;
  for (const int parity : {0, 1}) {
    const auto nodes = S::nodes(parity);
    const auto samples = S::noise(nodes.size() * S::P);
    const Truncation all{.mirrorSets = S::P > 2};
    const auto unified =
        SpectralDatabaseUnified<T, S::N, S::P>::build(test::context(), S::axes(parity), samples, all);
    const auto separate = SpectralDatabase<T, S::N>::build(test::context(), S::axes(parity), samples, all);
    const SpectralDatabaseUnified<T, S::N, S::P> reunited(separate.contents());
    double worst = 0;
    const auto compare = [&](const auto& position, int p, double expected) {
      for (const T found : {unified.getIDFTReal(position)[p], separate.getIDFTReal(p, position),
                            reunited.getIDFTReal(position)[p]}) {
        if (!(std::abs(found - expected) <= worst)) worst = std::abs(found - expected);
        REQUIRE(std::isfinite(found));
      }
    };
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      GridIndex<S::N> wrapped = nodes[node];
      wrapped[0] -= 3 * S::axes(parity)[0].points;
      compare(wrapped, node % S::P, samples[node % S::P * nodes.size() + node]);
    }
    for (const auto& position : S::positions(20)) {
      for (int p = 0; p < S::P; ++p)
        compare(position, p, test::directSum(unified.contents().series[0], p, position));
    }
    CHECK(worst < S::tolerance);
  }
}

TEST_CASE("a trigonometric polynomial is found exactly, Nyquist content included") {
  const auto f = [](double x, double y) {
    return 3 + 2 * std::sin(2 * x - y) + std::cos(4 * x) * std::cos(y) +
           0.5 * std::cos(3 * y) * std::cos(4 * x);
  };
  const auto database = SpectralDatabase<double, 2>::build(test::context(), {{{8}, {6}}}, sampled(8, 6, f),
                                                           {.tolerance = 1e-10});
  const FourierSeries<double>& series = database.contents().series[0];
  CHECK(series.terms() == 6);
  CHECK(database.getIDFTReal(0, Vector<double, 2>{0.37, -2.2}) ==
        doctest::Approx(f(0.37, -2.2)).epsilon(1e-12));
  CHECK(database.truncated(2).getIDFTReal(0, Vector<double, 2>{1, 1}) ==
        doctest::Approx(3 + 2 * std::sin(1.0)));
  CHECK(std::isnan(database.getIDFTReal(0, Vector<double, 2>{INFINITY, 1})));

  for (const auto& [rows, columns] : {std::pair{8, 6}, {24, 18}, {9, 13}, {3, 4}}) {
    SeriesExpander<double> expander(test::context(), series, {rows, columns});
    const auto found = expander.expand(series.coefficients).toHost(test::context());
    const auto expected = sampled(rows, columns, f);
    for (std::size_t node = 0; node < found.size(); ++node)
      CHECK(std::abs(found[node] - expected[node]) < 1e-13);
  }
  SeriesSlicer<double> slicer(series);
  CHECK(test::directSum<double, 1>(slicer.at(0.8), 0, {2.1}) == doctest::Approx(f(2.1, 0.8)).epsilon(1e-12));
  CHECK(slicer.at(0).terms() == 3);
}

TEST_CASE("a tolerance is met with no term to spare") {
  const auto samples =
      sampled(31, 32, [](double x, double y) { return 1 / (2.3 + std::cos(x) + std::sin(x + 2 * y)); });
  double mean = 0;
  double meanSquare = 0;
  for (const double value : samples) {
    mean += value / 992;
    meanSquare += value * value / 992;
  }
  const auto relativeError = [&](const SpectralDatabase<double, 2>& database) {
    double sum = 0;
    for (int node = 0; node < 992; ++node) {
      sum += std::pow(database.getIDFTReal(0, GridIndex<2>{node / 32, node % 32}) - samples[node], 2);
    }
    return std::sqrt(sum / 992 / (meanSquare - mean * mean));
  };
  for (const double tolerance : {1e-1, 1e-2}) {
    const auto database = SpectralDatabase<double, 2>::build(test::context(), {{{31}, {32}}}, samples,
                                                             {.tolerance = tolerance});
    CHECK(relativeError(database) <= tolerance);
    CHECK(relativeError(database.truncated(database.contents().series[0].terms() - 1)) > tolerance);
  }
}

TEST_CASE("a unified ranking scales each dataset by its variance and ignores constant ones") {
  auto samples = sampled(8, 7, [](double x, double y) { return 1e6 * (std::cos(x) + 0.1 * std::cos(y)); });
  for (const double value : sampled(8, 7, [](double x, double) { return 1e-6 * std::sin(3 * x); })) {
    samples.push_back(value);
  }
  samples.resize(3 * 56, 0.1);
  const auto database =
      SpectralDatabaseUnified<double, 2, 3>::build(test::context(), {{{8}, {7}}}, samples, {.maxTerms = 3});
  const Vector<double, 3> values = database.getIDFTReal(Vector<double, 2>{0.4, 0.9});
  CHECK(values[0] == doctest::Approx(1e6 * std::cos(0.4)));
  CHECK(1e6 * values[1] == doctest::Approx(std::sin(1.2)));
  CHECK(values[2] == doctest::Approx(0.1));
}

TEST_CASE("mirror sets keep a truncated function's symmetry, and truncating later changes nothing") {
  const auto samples =
      sampled(16, 16, [](double x, double y) { return std::abs(std::cos(x) + std::cos(y) / 3); });
  using Database = SpectralDatabase<double, 2>;
  const auto whole = Database::build(test::context(), {{{16}, {16}}}, samples, {.mirrorSets = true});
  for (int terms = 1; terms < 30; ++terms) {
    const auto cut =
        Database::build(test::context(), {{{16}, {16}}}, samples, {.maxTerms = terms, .mirrorSets = true});
    CHECK(cut.contents() == whole.truncated(terms).contents());
    CHECK(std::abs(cut.getIDFTReal(0, Vector<double, 2>{0.3, 1.1}) -
                   cut.getIDFTReal(0, Vector<double, 2>{-0.3, 1.1})) < 1e-14);
  }
}

TEST_CASE("bad samples and shapes are refused") {
  using Database = SpectralDatabase<float, 1>;
  const std::vector<float> samples{1, 2, NAN, 4};
  test::checkRefused([&] { Database::build(test::context(), {{{4}}}, samples); }, "not finite");
  test::checkRefused([&] { Database::build(test::context(), {{{3}}}, samples); }, "do not fill whole grids");
  test::checkRefused([&] { Database::build(test::context(), {{{0}}}, samples); }, "each axis");
  const auto database = Database::build(test::context(), {{{2}}}, std::span(samples).first(2));
  test::checkRefused([&] { static_cast<void>(database.getIDFTReal(1, GridIndex<1>{0})); }, "no dataset 1");
  test::checkRefused([&] { SpectralDatabase<float, 2>{database.contents()}; }, "has 1 axes, not 2");
  test::checkRefused([&] { SpectralDatabaseUnified<float, 1, 9>{database.contents()}; }, "1 datasets, not 9");
}

TEST_SUITE_END();
