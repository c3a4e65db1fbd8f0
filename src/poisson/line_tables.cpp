#include "poisson/line_tables.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "hpp/core/error.hpp"
#include "hpp/core/fft.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail::inline poisson {
namespace {

struct Term {
  int mode;
  double amplitude;
};

enum class Series { CosinesAtCentres, SinesAtFaces };

/// A term of a series times the slope. Modes beyond 0 to n - 1 alias to ones within, or vanish on the grid.
std::array<Term, 3> timesSlope(const Term& term, const CosineSlope& slope, Series series, int n) {
  std::array<Term, 3> product{Term{term.mode - slope.waves, slope.ripple}, Term{term.mode, slope.mean},
                              Term{term.mode + slope.waves, slope.ripple}};
  for (Term& each : product) {
    int& mode = each.mode;
    double& amplitude = each.amplitude;
    amplitude *= term.amplitude;
    while (mode < 0 || mode > n) {
      if (mode > n || series == Series::SinesAtFaces) amplitude = -amplitude;
      mode = mode < 0 ? -mode : 2 * n - mode;
    }
    if (mode == n || (mode == 0 && series == Series::SinesAtFaces)) amplitude = 0;
  }
  return product;
}

/// For each cosine, its mean over the cells, weighted by their widths.
std::vector<double> meansOfCosines(const AxisMetric& metric) {
  // With the widths at the odd points of 4 n, the real part of an FFT is the sum that is wanted.
  const std::int64_t n = std::ssize(metric.atCentres);
  const ExecutionContext host{Device::Cpu, nullptr, 1};
  Buffer<double> widths(Device::Cpu, 4 * n);
  widths.zero(host);
  for (std::int64_t j = 0; j < n; ++j) widths.data()[2 * j + 1] = 1 / metric.atCentres[j];
  Buffer<std::complex<double>> sums(Device::Cpu, 2 * n + 1);
  RealFft<double>(host, {4 * n}, FftDirection::Forward).forward(widths.data(), sums.data(), nullptr);
  std::vector<double> means(n);
  for (std::int64_t k = 0; k < n; ++k) means[k] = sums.data()[k].real() / sums.data()[0].real();
  return means;
}

}  // namespace

template <class T>
std::vector<typename CosineSystem<T>::Row> cosineRows(const PoissonGrid& grid,
                                                      const CosineStretching& stretching) {
  // The rounding error grows as the square of the ratio, and is about 1e-4 here.
  constexpr double maxSingleRatio = 100;
  if (std::is_same_v<T, float> && stretching.ratio > maxSingleRatio) {
    throw InputError(fmt::format("a stretching ratio above {} needs double precision", maxSingleRatio));
  }
  const CosineSlope slope(stretching);
  const auto n = static_cast<int>(grid.cells[1]);
  const auto wavenumber = [&](int mode) { return modifiedWavenumber(grid.scheme, pi * mode / n); };
  const auto amplitudePerCoefficient = [](int mode) { return mode == 0 ? 1.0 : 2.0; };
  std::vector<Vector<double, 5>> bands(n);
  for (int column = 1; column < n; ++column) {
    const Term derivative{column, amplitudePerCoefficient(column) * wavenumber(column)};
    for (const Term& flux : timesSlope(derivative, slope, Series::SinesAtFaces, n)) {
      const Term second{flux.mode, flux.amplitude * wavenumber(flux.mode)};
      for (const auto& [row, amplitude] : timesSlope(second, slope, Series::CosinesAtCentres, n)) {
        if (amplitude != 0)
          bands[row][2 + (column - row) / slope.waves] += amplitude / amplitudePerCoefficient(row);
      }
    }
  }
  const std::vector<double> means = meansOfCosines(AxisMetric(grid, 1));
  std::vector<typename CosineSystem<T>::Row> rows(n);
  for (int k = 0; k < n; ++k) {
    for (int band = 0; band < 5; ++band) rows[k].bands[band] = static_cast<T>(bands[k][band]);
    rows[k].transferSquared = static_cast<T>(std::pow(transferFunction(grid.scheme, pi * k / n), 2));
    rows[k].meanWeight = static_cast<T>(amplitudePerCoefficient(k) * means[k]);
  }
  return rows;
}

template <class T>
std::vector<typename FaceSystem<T>::Row> faceRows(const PoissonGrid& grid) {
  const std::int64_t n = grid.cells[1];
  const Boundary boundary = grid.boundaries[1];
  const AxisMetric metric(grid, 1);
  std::vector<typename FaceSystem<T>::Row> rows(n);
  for (std::int64_t j = 0; j < n; ++j) {
    if (!(std::pow(metric.atCentres[j], 4) < std::numeric_limits<T>::max())) {
      throw InputError(fmt::format("cell {} along y is too thin for this precision", j));
    }
    double wall = 0;
    const auto coupling = [&](Side side) {
      const double across = metric.atCentres[j] * metric.atFaces[side == Side::Low ? j : j + 1];
      if (boundary == Boundary::Periodic || j != (side == Side::Low ? 0 : n - 1))
        return static_cast<T>(across);
      if (isDirichlet(boundary, side)) wall += 2 * across;
      return T(0);
    };
    rows[j].below = coupling(Side::Low);
    rows[j].above = coupling(Side::High);
    rows[j].wall = static_cast<T>(wall);
    rows[j].meanWeight = static_cast<T>(1 / (metric.atCentres[j] * static_cast<double>(n)));
  }
  return rows;
}

template std::vector<CosineSystem<float>::Row> cosineRows<float>(const PoissonGrid&, const CosineStretching&);
template std::vector<CosineSystem<double>::Row> cosineRows<double>(const PoissonGrid&,
                                                                   const CosineStretching&);
template std::vector<FaceSystem<float>::Row> faceRows<float>(const PoissonGrid&);
template std::vector<FaceSystem<double>::Row> faceRows<double>(const PoissonGrid&);

}  // namespace hpp::detail::inline poisson
