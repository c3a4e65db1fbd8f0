#include "hpp/database/foreign_database.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "database/provenance.hpp"
#include "hpp/core/detail/hdf5.hpp"

namespace hpp {
namespace {

using detail::Hdf5File;
using Series = FourierSeries<double>;

constexpr int rank = 4;

/// The stored functions, in the other program's order. A tensor's indices count from 0.
struct Component {
  const char* quantity;
  int row = -1;
  int column = -1;

  [[nodiscard]] std::string name() const {
    return row < 0 ? quantity : fmt::format("{}_{}{}", quantity, row, column);
  }
};
constexpr Component components[] = {{"sigma_prime", 0, 0}, {"sigma_prime", 1, 1}, {"sigma_prime", 1, 2},
                                    {"sigma_prime", 0, 2}, {"sigma_prime", 0, 1}, {"W_p", 0, 1},
                                    {"W_p", 1, 2},         {"W_p", 0, 2},         {"gammadot_abs_sum"}};

std::int32_t readGrid(const Hdf5File& file) {
  const std::vector<std::int32_t> points = file.read<std::int32_t>("grid_dims");
  if (points.size() != rank || std::count(points.begin(), points.end(), points[0]) != rank || points[0] < 2 ||
      points[0] % 2 != 0) {
    file.fail("grid_dims must be four equal, even numbers");
  }
  for (const auto& [name, expected] : {std::pair{"grid_starts", 0.0}, std::pair{"grid_ends", 2 * pi}}) {
    for (const double angle : file.read<double>(name)) {
      if (!(std::abs(angle - expected) < 1e-6)) file.fail("every axis of its grid must run from 0 to 2 pi");
    }
  }
  return points[0];
}

/// One function, from the half spectrum along theta.
Series readSeries(const Hdf5File& file, const Component& component, bool unified, std::int32_t points,
                  std::optional<std::int64_t> terms) {
  const std::string wavesName = unified ? "unified_coords" : component.quantity + std::string("_coords");
  const std::string valuesName = (unified ? component.name() : component.quantity) + "_vals";
  const bool ofTensor = !unified && component.row >= 0;
  Hdf5File::Shape shape = file.shape(valuesName);
  const std::int64_t rows = shape.empty() ? 0 : shape.back();
  const bool valuesFit = shape == (ofTensor ? Hdf5File::Shape{3, 3, rows} : Hdf5File::Shape{rows});
  shape.push_back(rank);
  if (rows == 0 || !valuesFit || file.shape(wavesName) != shape)
    file.fail(fmt::format("the shapes of {} and {} do not fit the layout", wavesName, valuesName));
  if (terms && (*terms < 1 || *terms > rows))
    file.fail(fmt::format("the number of terms must be from 1 to {}, not {}", rows, *terms));

  const std::vector<std::int32_t> waves = file.read<std::int32_t>(wavesName);
  const std::vector<double> real = file.readMember(valuesName, "r");
  const std::vector<double> imaginary = file.readMember(valuesName, "i");
  const std::int64_t first = ofTensor ? (3 * component.row + component.column) * rows : 0;
  Series series{std::vector<SpectralAxis>(rank, {points}), 1, {}, {}};
  std::int64_t left = terms.value_or(INT64_MAX);
  for (std::int64_t row = first; row < first + rows && left > 0; ++row) {
    for (int axis = 0; axis < rank; ++axis) {
      const std::int32_t k = waves[rank * row + axis];
      if (k < 0 || k > (axis + 1 < rank ? points - 1 : points / 2))
        file.fail(fmt::format("the wave number {} in {} does not fit its grid", k, wavesName));
      series.waves.push_back(k < points / 2 ? k : k - points);
    }
    // Where theta's wave number is 0 or Nyquist, the conjugate has a row of its own.
    const std::int64_t weight = std::min<std::int64_t>(series.waves.back() > 0 ? 2 : 1, left);
    series.coefficients.push_back(static_cast<double>(weight) * std::complex(real[row], imaginary[row]));
    left -= weight;
  }
  return series;
}

/// Series of one function each, all with the same waves, as one.
Series interleaved(const std::vector<Series>& parts) {
  Series whole{parts[0].axes, static_cast<int>(parts.size()), parts[0].waves, {}};
  for (std::int64_t term = 0; term < parts[0].terms(); ++term) {
    for (const Series& part : parts) whole.coefficients.push_back(part.coefficients[term]);
  }
  return whole;
}

Series scaled(Series series, double factor) {
  for (std::complex<double>& value : series.coefficients) value *= factor;
  return series;
}

/// first + sign * second.
Series combined(const Series& first, const Series& second, double sign) {
  const std::vector<Series> parts{first, second};
  const Series both = first.waves == second.waves ? interleaved(parts) : unite<double>(parts);
  Series sum{both.axes, 1, both.waves, {}};
  for (std::int64_t term = 0; term < both.terms(); ++term)
    sum.coefficients.push_back(both.coefficients[2 * term] + sign * both.coefficients[2 * term + 1]);
  return sum;
}

}  // namespace

SpectralContents<double> readForeignDatabase(const std::filesystem::path& path,
                                             std::optional<std::int64_t> terms) {
  const Hdf5File file(path, Hdf5File::Mode::Read);
  const bool unified = file.contains("unified_coords");
  if (!unified && !file.contains("sigma_prime_coords")) {
    file.fail(
        file.contains("sigma_prime")
            ? "it holds raw samples; import the spectral file that its program makes from them"
            : "it has neither unified_coords nor sigma_prime_coords, so it is no database of mmalahe/hpp");
  }
  const std::int32_t points = readGrid(file);
  SpectralContents<double> contents{{},
                                    {},
                                    {{"axes", "phi1, Phi, phi2, theta"},
                                     {"model", "elasto-viscoplastic power law, at a strain of 0.02"},
                                     {"imported from", path.filename().string()}}};
  for (const Component& component : components) {
    contents.series.push_back(readSeries(file, component, unified, points, terms));
    contents.names.push_back(component.name());
  }
  if (unified) contents.series = {interleaved(contents.series)};
  try {
    contents.validate();
  } catch (const InputError& error) {
    file.fail(error.what());
  }
  return contents;
}

CrystalDatabase importForeignDatabase(const std::filesystem::path& path, std::optional<std::int64_t> terms) {
  const Material copper{
      .name = "copper", .slip = {{"{111}<110>"}}, .rateSensitivity = 0.012, .referenceRate = 1e-3};
  const SpectralContents<double> stored = readForeignDatabase(path, terms);
  const std::vector<Series> parts = stored.separated().series;
  // Their stress is for a rate of 1/s, and ours for the reference rate.
  const double stress = std::pow(copper.referenceRate, copper.rateSensitivity);
  const double shear = std::sqrt(2) * stress;
  SpectralContents<double> contents{
      {scaled(combined(parts[0], parts[1], -1), std::sqrt(0.5) * stress),
       scaled(combined(parts[0], parts[1], 1), -std::sqrt(1.5) * stress), scaled(parts[2], shear),
       scaled(parts[3], shear), scaled(parts[4], shear), scaled(parts[6], -1), parts[7], scaled(parts[5], -1),
       parts[8]},
      detail::datasetNames(),
      stored.provenance};
  if (stored.unified()) contents.series = {interleaved(contents.series)};
  contents.provenance["material"] = detail::describeBuild(copper, {}).at("material");
  return CrystalDatabase(std::move(contents));
}

}  // namespace hpp
