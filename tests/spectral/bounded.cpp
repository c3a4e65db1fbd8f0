// Axes that are not periodic.
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <sstream>

#include "hpp/core/detail/hdf5.hpp"
#include "hpp/spectral/expansion.hpp"
#include "hpp/spectral/serialization.hpp"
#include "spectral/fixtures.hpp"

using namespace hpp;
using test::checkRefused;
using test::samplesOf;

namespace {

using Point = Vector<double, 3>;

double smooth(const Point& x) { return std::exp(x[0]) * (2 + std::sin(x[1])) / x[2]; }

std::array<SpectralAxis, 3> axesOf(SpectralAxis (*make)(std::int32_t, double, double), int points) {
  return {make(points, -1, 0.5), {5}, make(points + 1, 2, 3)};
}

/// Over seeded points, and the corners.
template <class T, class Function>
double worstError(const SpectralDatabaseUnified<T, 3, 1>& database, const Function& f) {
  std::vector<Vector<T, 3>> points{{-1, 0, 2}, {0.5, 1, 3}};
  for (const Vector<T, 3>& x : test::Shape<T, 3, 1>::positions(200))
    points.push_back(cast<T>(Point{0.15 * x[0] - 0.25, 3.0 * x[1], 2.5 + 0.1 * x[2]}));
  double worst = 0;
  for (const Vector<T, 3>& x : points)
    worst = test::worse(worst, std::abs(database.getIDFTReal(x)[0] - f(cast<double>(x))));
  return worst;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("a polynomial on bounded axes is found exactly, with few terms", T, float, double) {
  const auto f = [](const Point& x) { return x[0] * x[0] * x[0] - x[2] * std::cos(x[1]); };
  for (const auto make : {SpectralAxis::bounded, SpectralAxis::even}) {
    for (const int points : {4, 9}) {
      const auto axes = axesOf(make, points);
      const auto database = SpectralDatabaseUnified<T, 3, 1>::build(
          test::context(), axes, samplesOf<T, 3>(axes, f), {.tolerance = 1e-5});
      CHECK(database.terms() == 7);
      CHECK(worstError(database, f) < test::Shape<T, 3, 1>::tolerance);
    }
  }
}

TEST_CASE("a smooth function converges spectrally on crowded nodes, and to the sixth order on even ones") {
  const auto error = [](auto make, int points) {
    const auto axes = axesOf(make, points);
    return worstError(SpectralDatabaseUnified<double, 3, 1>::build(test::context(), axes,
                                                                   samplesOf<double, 3>(axes, smooth)),
                      smooth);
  };
  CHECK(error(SpectralAxis::bounded, 15) < 1e-13);
  CHECK(error(SpectralAxis::even, 21) < 1e-7);
  CHECK(error(SpectralAxis::even, 41) < error(SpectralAxis::even, 21) / 40);
}

TEST_CASE("an index gives its node, and what is beyond the bounds gives NaN") {
  for (const auto make : {SpectralAxis::bounded, SpectralAxis::even}) {
    const auto axes = axesOf(make, 21);
    const auto database =
        SpectralDatabase<double, 3>::build(test::context(), axes, samplesOf<double, 3>(axes, smooth));
    for (const int node : {0, 3, 20}) {
      CHECK(std::abs(database.getIDFTReal(0, GridIndex<3>{node, 7, 21 - node}) -
                     smooth({axes[0].node(node), axes[1].node(2), axes[2].node(21 - node)})) < 1e-8);
    }
    CHECK(std::isnan(database.getIDFTReal(0, GridIndex<3>{21, 0, 0})));
    CHECK(std::isnan(database.getIDFTReal(0, GridIndex<3>{0, 0, -1})));
    CHECK(std::isnan(database.getIDFTReal(0, Point{0.5001, 0, 2})));
    CHECK(std::isnan(database.getIDFTReal(0, Point{0, 0, NAN})));
    CHECK(std::isfinite(database.getIDFTReal(0, Point{0, 0, std::nextafter(3.0, 4.0)})));
  }
}

TEST_CASE("a bounded coordinate can be fixed") {
  const auto axes = axesOf(SpectralAxis::bounded, 15);
  SeriesSlicer<double> slicer(
      analyse<double>(test::context(), {axes.begin(), axes.end()}, samplesOf<double, 3>(axes, smooth), {}));
  const SpectralDatabase<double, 2> slice({{slicer.at(2.3)}});
  CHECK(std::abs(slice.getIDFTReal(0, Vector<double, 2>{0.2, 1}) - smooth({0.2, 1, 2.3})) < 1e-13);
  checkRefused([&] { slicer.at(3.1); }, "beyond the axis' bounds");
  checkRefused([&] { SeriesExpander<double>(test::context(), slicer.at(2), {4, 4}); }, "periodic");
}

TEST_CASE("samples that plainly do not repeat are refused on a periodic axis") {
  const std::array<SpectralAxis, 2> axes{{{12}, {16}}};
  std::vector<double> samples = samplesOf<double, 2>(axes, [](const auto& x) { return x[0] < pi ? 1 : -1; });
  for (const double value : samplesOf<double, 2>(axes, [](const auto& x) { return std::sin(x[0]) + x[1]; }))
    samples.push_back(value);
  const auto* const message = "dataset 1 is not periodic along axis 1";
  checkRefused([&] { SpectralDatabase<double, 2>::build(test::context(), axes, samples); }, message);
  checkRefused([&] { SpectralDatabaseUnified<double, 2, 2>::build(test::context(), axes, samples); },
               message);
  CHECK(SpectralDatabase<double, 2>::build(test::context(), axes, samples, {.allowsJumps = true})
            .datasetCount() == 2);
}

TEST_CASE("bad bounds are refused") {
  const std::vector<double> samples(4);
  for (const SpectralAxis& axis :
       {SpectralAxis::bounded(1, 0, 1), SpectralAxis::even(4, 1, 1), SpectralAxis::even(4, 2, 1),
        SpectralAxis::bounded(4, 0, INFINITY), SpectralAxis::bounded(4, NAN, 1),
        SpectralAxis{4, 1, AxisKind::Periodic, 2}, SpectralAxis{4, 1, AxisKind{7}}}) {
    checkRefused([&] { SpectralDatabase<double, 1>::build(test::context(), {axis}, samples); }, "bounded");
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("host");

TEST_CASE("bounds come back from files and archives, and only they need format version 2") {
  const test::ScratchFolder folder;
  for (const SpectralAxis& axis :
       {SpectralAxis::bounded(4, -1, 2), SpectralAxis::even(4, 3, 4), SpectralAxis{4}}) {
    const auto original =
        SpectralDatabase<double, 1>::build(test::context(), {axis}, std::vector{1.0, 3.0, 2.0, 0.0});
    original.save(folder / "a.h5");
    CHECK(SpectralContents<double>::load(folder / "a.h5") == original.contents());
    CHECK(detail::Hdf5File(folder / "a.h5", detail::Hdf5File::Mode::Read)
              .number<std::int32_t>("/", "format_version") == (axis.isPeriodic() ? 1 : 2));

    std::stringstream bytes;
    boost::archive::binary_oarchive(bytes) << original;
    SpectralDatabase<double, 1> restored;
    boost::archive::binary_iarchive(bytes) >> restored;
    CHECK(restored.contents() == original.contents());
  }
}

TEST_SUITE_END();
