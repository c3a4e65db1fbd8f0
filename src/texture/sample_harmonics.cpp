#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"
#include "texture/euler_transform.hpp"
#include "texture/host_loop.hpp"

namespace hpp {
namespace {

/// Returns a + factor (b - c).
Harmonics shifted(Harmonics a, double factor, const Harmonics& b, const Harmonics& c) {
  for (int l = 0; l <= a.order(); ++l) {
    const auto values = a.ofDegree(l);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] += factor * (b.ofDegree(l)[at] - c.ofDegree(l)[at]);
  }
  return a;
}

/// The RMS of the ODF scale a - b, over that of b.
double relativeDistance(const Harmonics& a, const Harmonics& b, double scale = 1) {
  double apart = 0;
  double whole = 0;
  for (int l = 0; l <= a.order(); ++l) {
    for (std::size_t at = 0; at < a.ofDegree(l).size(); ++at) {
      apart += std::norm(scale * a.ofDegree(l)[at] - b.ofDegree(l)[at]) / (2 * l + 1);
    }
    whole += b.power(l);
  }
  return std::sqrt(apart / whole);
}

void validate(const Harmonics& coefficients, Lattice lattice) {
  constexpr double tolerance = 0.01;  // Of coefficients that were printed with few digits.
  if (!(std::abs(coefficients(0, 0, 0) - 1.0) < 1e-4))
    throw InputError("the coefficient of degree 0 must be 1");
  Harmonics ofConjugate(coefficients.order());
  for (int l = 0; l <= coefficients.order(); ++l) {
    for (int m = -l; m <= l; ++m) {
      for (int n = -l; n <= l; ++n) {
        if (!(std::abs(coefficients(l, m, n)) <= (1 + tolerance) * (2 * l + 1))) {
          throw InputError(fmt::format(
              "no texture has the coefficient ({}, {}, {}): its size is more than 2 l + 1", l, m, n));
        }
        ofConjugate(l, m, n) = ((m + n) % 2 == 0 ? 1.0 : -1.0) * std::conj(coefficients(l, -m, -n));
      }
    }
  }
  if (relativeDistance(ofConjugate, coefficients) > tolerance) {
    throw InputError(
        "the coefficients are not of a real ODF, in which C(l, -m, -n) = (-1)^(m + n) conj C(l, m, n)");
  }
  if (relativeDistance(coefficients.withSymmetry(lattice), coefficients) > tolerance) {
    throw InputError(fmt::format("the coefficients do not have the symmetry of {}", name(lattice)));
  }
}

/// Cells of Euler space with one step on every axis, over Phi to 90 degrees and one period of phi2.
struct Cells {
  Cells(Lattice lattice, int order) : perTurn(12 * std::max(order / 2, 12)), step(2 * pi / perTurn) {
    const auto centres = [&](int count) { return detail::evenlySpaced(step / 2, step, count); };
    grid = {centres(perTurn), centres(perTurn / 4), centres(perTurn / detail::foldOf(lattice))};
  }

  /// Turns densities into masses; negative ones count as zero.
  void weigh(std::vector<double>& values) const {
    const std::size_t row = grid.phi2.size();
    for (std::size_t line = 0; line < values.size() / row; ++line) {
      const double volume = 2 * std::sin(grid.tilt[line % grid.tilt.size()]) * std::sin(step / 2) /
                            static_cast<double>(grid.phi1.size() * row);
      for (double& value : std::span(values).subspan(line * row, row)) value = std::max(value, 0.0) * volume;
    }
  }

  /// Uniform within the cell.
  [[nodiscard]] Quaternion<double> draw(std::size_t cell, const RandomBits& bits) const {
    const std::size_t line = cell / grid.phi2.size();
    const double tilt = grid.tilt[line % grid.tilt.size()];
    const double cosine = std::lerp(std::cos(tilt - step / 2), std::cos(tilt + step / 2), toUniform(bits[0]));
    return fromEuler<double>({grid.phi1[line / grid.tilt.size()] + step * (toUniform(bits[1]) - 0.5),
                              std::acos(cosine),
                              grid.phi2[cell % grid.phi2.size()] + step * (toUniform(bits[2]) - 0.5)});
  }

  int perTurn;
  double step;
  EulerGrid grid;
};

/// The wanted ODF is the positive part of some series of the same order. That series maximises a concave dual
/// function whose gradient is the coefficients' misfit, and is found by Nesterov's accelerated ascent.
std::pair<std::vector<double>, double> fitMasses(const ExecutionContext& context, const Harmonics& wanted,
                                                 Lattice lattice, const Cells& cells) {
  constexpr int maxIterations = 60;
  constexpr double goodMisfit = 0.002;
  const detail::EulerTransform transform(context, lattice, wanted.order());
  const auto cellAverage = [&](int frequency) {
    const double half = frequency * cells.step / 2;
    return frequency == 0 ? 1 : std::sin(half) / half;
  };
  Harmonics series = wanted;
  Harmonics previous = wanted;
  std::pair<std::vector<double>, double> best{{}, INFINITY};
  for (int iteration = 0; iteration < maxIterations && best.second > goodMisfit; ++iteration) {
    std::vector<double> masses = transform.sum(transform.fourierTerms(series), cells.grid, cellAverage);
    cells.weigh(masses);
    const Harmonics reached = transform.analyse(masses, cells.grid, cellAverage);
    const double misfit = relativeDistance(reached, wanted, 1 / reached(0, 0, 0).real());
    if (misfit < best.second) best = {std::move(masses), misfit};
    Harmonics next = shifted(series, 1, wanted, reached);
    series = shifted(next, iteration / (iteration + 3.0), next, previous);
    previous = std::move(next);
  }
  return best;
}

}  // namespace

HarmonicSample sampleHarmonics(const ExecutionContext& context, const Harmonics& coefficients,
                               Lattice lattice, std::int64_t count, std::uint64_t seed) {
  if (count < 1) throw InputError("a texture needs at least one grain");
  validate(coefficients, lattice);
  requireMemory(
      Device::Cpu,
      static_cast<double>(count) * sizeof(Quaternion<double>) + 700 * std::pow(coefficients.order(), 3),
      fmt::format("{} grains from harmonics of order {}", count, coefficients.order()));
  const Cells cells(lattice, coefficients.order());
  auto fit = fitMasses(context, coefficients.withSymmetry(lattice), lattice, cells);
  std::vector<double>& cumulative = fit.first;
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  std::vector<Quaternion<double>> grains(count);
  detail::forEachOnHost(context, count, [&](std::int64_t id) {
    const RandomBits bits = randomBits(seed, RandomPurpose::Orientation, id, 1);
    const auto cell = std::upper_bound(cumulative.begin(), cumulative.end() - 1,
                                       toUniform(bits[0], bits[1]) * cumulative.back());
    grains[id] = cells.draw(cell - cumulative.begin(), randomBits(seed, RandomPurpose::Orientation, id, 2));
  });
  return {Texture(std::move(grains)), fit.second};
}

}  // namespace hpp
