// Fourier databases: of any data, and of crystals.
#include <fmt/format.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

#include "hpp/database/cache.hpp"
#include "hpp/spectral/database.hpp"
#include "support.hpp"

namespace hpp::python {
namespace {

using Contents = SpectralContents<double>;

using Bounds = std::vector<std::optional<std::pair<double, double>>>;

Contents build(const ArrayLike& samples, const std::optional<std::vector<double>>& periods,
               const std::optional<Bounds>& bounds, const std::string& spacing, bool allowJumps,
               std::optional<std::int64_t> terms, double tolerance, const std::vector<std::string>& names,
               bool perDataset, const OptionalContext& context) {
  const auto array = hostArray<double>(samples, "samples");
  if (array.ndim() < 2 || array.size() == 0)
    throw InputError("samples must have the shape (datasets, n1, n2, ...); for one function, pass [samples]");
  std::vector<SpectralAxis> axes(array.ndim() - 1);
  if (periods) requireShape({periods->size()}, {axes.size()}, "periods");
  if (bounds) requireShape({bounds->size()}, {axes.size()}, "bounds");
  if (spacing != "even" && spacing != "cosine")
    throw InputError(fmt::format("spacing must be 'even' or 'cosine', not '{}'", spacing));
  const auto boundedAxis = spacing == "even" ? SpectralAxis::even : SpectralAxis::bounded;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (array.shape(axis + 1) > INT32_MAX) throw InputError("an axis may have 2^31 - 1 nodes at most");
    axes[axis] = {static_cast<std::int32_t>(array.shape(axis + 1)), periods ? (*periods)[axis] : 2 * pi};
    if (const auto ends = bounds ? (*bounds)[axis] : std::nullopt)
      axes[axis] = boundedAxis(axes[axis].points, ends->first, ends->second);
  }
  const Truncation truncation{
      .maxTerms = terms.value_or(Truncation().maxTerms), .tolerance = tolerance, .allowsJumps = allowJumps};
  const auto values = spanOf<const double>(array);
  return withoutGil([&] {
    const ExecutionContext where = resolve(context);
    Contents contents{perDataset ? detail::analyseEach(where, axes, values, truncation)
                                 : std::vector{analyse(where, axes, values, truncation)},
                      names};
    contents.validate();
    return contents;
  });
}

/// `values` is [point][dataset], from this series' first dataset on.
void sumSeries(const ExecutionContext& context, const FourierSeries<double>& series,
               std::span<const double> points, double* values, int datasets) {
  // Idle axes pad every rank to the largest.
  constexpr int padded = maxSpectralRank;
  const int rank = series.rank();
  SpectralGrid<double, padded> grid{};
  for (int axis = 0; axis < rank; ++axis) grid.setAxis(axis, series.axes[axis]);
  std::vector<SpectralCoordCUDA<padded>> waves(series.terms());
  for (std::int64_t term = 0; term < series.terms(); ++term)
    std::ranges::copy(series.wave(term), waves[term].k);

  const std::int64_t count = std::ssize(points) / rank;
  const std::int64_t chunk = context.threadCount() * (1 + (1 << 21) / (1 + series.terms()));
  for (std::int64_t first = 0; first < count; first += chunk) {
    const std::int64_t end = std::min(first + chunk, count);
#pragma omp parallel for num_threads(context.threadCount())
    for (std::int64_t at = first; at < end; ++at) {
      Vector<double, padded> position{};
      std::copy_n(&points[at * rank], rank, position.values);
      const auto point = grid.locate(position);
      double* sums = values + at * datasets;
      std::fill_n(sums, series.width, point.zeroOrNaN);
      for (std::int64_t term = series.terms() - 1; term >= 0; --term) {
        const auto wave = getExpVal(waves[term], point);
        const std::complex<double>* coefficients = &series.coefficients[term * series.width];
        for (int p = 0; p < series.width; ++p)
          sums[p] += coefficients[p].real() * wave.cos - coefficients[p].imag() * wave.sin;
      }
    }
    checkSignals();
  }
}

NumpyArray<double> evaluate(const Contents& contents, const ArrayLike& points,
                            const OptionalContext& context) {
  const auto array = hostArray<double>(points, "points");
  const std::size_t rank = contents.series[0].rank();
  Shape shape = shapeOf(array);
  if (shape.empty() || shape.back() != rank)
    throw InputError(fmt::format("points must have the shape (..., {})", rank));
  const int datasets = contents.datasetCount();
  shape.back() = datasets;
  std::vector<double> values(array.size() / rank * datasets);
  withoutGil([&] {
    for (std::size_t at = 0; at < contents.series.size() && !values.empty(); ++at) {
      sumSeries(context.value_or(ExecutionContext()), contents.series[at], spanOf<const double>(array),
                values.data() + at, datasets);
    }
  });
  return toNumpy(std::move(values), shape);
}

std::int64_t longestSeries(const Contents& contents) {
  return std::ranges::max(contents.series, {}, &FourierSeries<double>::terms).terms();
}

template <class Value>
std::vector<Value> alongAxes(const Contents& contents, Value SpectralAxis::*member) {
  std::vector<Value> values;
  for (const SpectralAxis& axis : contents.series[0].axes) values.push_back(axis.*member);
  return values;
}

Bounds boundsOf(const Contents& contents) {
  const std::vector<SpectralAxis>& axes = contents.series[0].axes;
  Bounds bounds(axes.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].isPeriodic()) bounds[axis] = {axes[axis].lower, axes[axis].upper()};
  }
  return bounds;
}

NumpyArray<double> cosineNodes(double lower, double upper, int count) {
  if (count < 2 || count > 1 << 28 || !(lower < upper) || !std::isfinite(upper - lower))
    throw InputError("a bounded axis needs 2 to 2^28 points, and finite bounds with the lower one first");
  std::vector<double> nodes(count);
  for (int index = 0; index < count; ++index)
    nodes[index] = SpectralAxis::bounded(count, lower, upper).node(index);
  return toNumpy(std::move(nodes), {static_cast<std::size_t>(count)});
}

using ErrorRows = std::vector<std::map<std::string, double>>;

ErrorRows check(const CrystalDatabase& database, std::int64_t samples, const OptionalContext& context) {
  if (samples < 16 || samples > 1 << 24) throw InputError("samples must be from 16 to 2^24");
  ErrorRows rows;
  for (const DatabaseError& error : checkDatabase(resolve(context), database, samples)) {
    rows.push_back(
        {{"terms", error.terms}, {"stress", error.stress}, {"spin", error.spin}, {"slip", error.slip}});
    if (!database.isReturnMap()) continue;
    rows.back().insert(
        {{"softness", error.softness}, {"table", error.throughTable ? 1 : 0}, {"bias", error.bias}});
  }
  return rows;
}

}  // namespace

void bindDatabases(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Contents>(module, "Database",
                       "The dominant Fourier terms of periodic or bounded functions. Immutable.")
      .def_static(
          "build", build, "samples"_a, nb::kw_only(), "periods"_a = nb::none(), "bounds"_a = nb::none(),
          "spacing"_a = "even", "allow_jumps"_a = false, "terms"_a = nb::none(), "tolerance"_a = 0.0,
          "names"_a = std::vector<std::string>(), "per_dataset"_a = false, "context"_a = nb::none(),
          "From samples shaped (datasets, n1, n2, ...), with node j of an axis at j * period / n.\n\n"
          "An axis whose entry in `bounds` is (lower, upper), not None, is not periodic. Its nodes are\n"
          "those of numpy.linspace, or of cosine_nodes if `spacing` is 'cosine'.")
      .def_static("cosine_nodes", cosineNodes, "lower"_a, "upper"_a, "count"_a,
                  "The best places to sample a bounded axis. They crowd towards its ends.")
      .def_static("load", &Contents::load, "path"_a, released)
      .def("save", &Contents::save, "path"_a, released)
      .def("truncated", &Contents::truncated, "terms"_a, released)
      .def("__call__", evaluate, "points"_a, nb::kw_only(), "context"_a = nb::none(),
           "From points shaped (..., rank) to values shaped (..., datasets), on the CPU.")
      .def_prop_ro("terms", longestSeries)
      .def_prop_ro("datasets", &Contents::datasetCount)
      .def_prop_ro("grid", [](const Contents& self) { return alongAxes(self, &SpectralAxis::points); })
      .def_prop_ro("periods", [](const Contents& self) { return alongAxes(self, &SpectralAxis::period); })
      .def_prop_ro("bounds", boundsOf)
      .def_ro("names", &Contents::names)
      .def_ro("provenance", &Contents::provenance);

  nb::class_<CrystalDatabase>(module, "CrystalDatabase", "The database of one flow rule. Immutable.")
      .def_static(
          "build",
          [](const Material& material, std::optional<int> grid, std::optional<std::int64_t> terms,
             bool perDataset, bool returnMap, bool cache, const OptionalContext& context) {
            const DatabaseSettings defaults =
                returnMap ? DatabaseSettings::forReturnMap() : DatabaseSettings();
            const DatabaseSettings settings{grid.value_or(defaults.grid), terms.value_or(defaults.terms),
                                            perDataset, returnMap};
            return cache ? cachedDatabase(resolve(context), material, settings, log, checkSignals)
                         : CrystalDatabase::build(resolve(context), material, settings, checkSignals);
          },
          "material"_a, nb::kw_only(), "grid"_a = nb::none(), "terms"_a = nb::none(), "per_dataset"_a = false,
          "return_map"_a = false, "cache"_a = true, "context"_a = nb::none(), released,
          "Builds it, or takes it from the cache that the command uses. The defaults are those of `hpp db "
          "build`.")
      .def_static("load", &CrystalDatabase::load, "path"_a, released)
      .def("save", &CrystalDatabase::save, "path"_a, released)
      .def("truncated", &CrystalDatabase::truncated, "terms"_a, released)
      .def("check", check, "samples"_a = 8192, nb::kw_only(), "context"_a = nb::none(), released,
           "RMS errors of one crystal against exact solves, as fractions, at several counts of terms.\n\n"
           "A return map's rows are by `softness`, with `table` 0 for the series and 1 for the table.")
      .def_prop_ro("terms", &CrystalDatabase::terms)
      .def_prop_ro("is_return_map", &CrystalDatabase::isReturnMap)
      .def_prop_ro("series", &CrystalDatabase::contents,
                   "Its nine functions of (phi1, Phi, phi2, theta), or of a return map's five coordinates.");
}

}  // namespace hpp::python
