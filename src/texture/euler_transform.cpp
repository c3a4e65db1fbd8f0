#include "texture/euler_transform.hpp"

#include "texture/host_loop.hpp"

namespace hpp::detail::inline texture {
namespace {

using Complex = Harmonics::Complex;

/// Without the operator's recovery from infinities, which keeps loops from being vectorised.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Complex times(double a, Complex b) { return a * b; }

/// A linear map along one axis, indexed [from][to].
struct AxisMap {
  std::int64_t from;
  std::int64_t to;
  std::vector<Complex> factors;
};

enum class Towards { Angles, Frequencies };

/// For the frequencies first, first + step, and so on.
AxisMap waves(Towards target, int first, int step, int count, std::span<const double> angles,
              const Gain& gain) {
  const std::int64_t nodes = std::ssize(angles);
  const bool forward = target == Towards::Angles;
  AxisMap map{forward ? count : nodes, forward ? nodes : count, std::vector<Complex>(count * nodes)};
  for (int wave = 0; wave < count; ++wave) {
    const int frequency = first + wave * step;
    const double scale = gain ? gain(frequency) : 1;
    for (std::int64_t node = 0; node < nodes; ++node) {
      map.factors[forward ? wave * nodes + node : node * count + wave] =
          scale * std::polar(1.0, (forward ? frequency : -frequency) * angles[node]);
    }
  }
  return map;
}

/// Maps the first axis of an array and makes it the last, so three calls map every axis.
template <class T>
std::vector<Complex> mapFirstAxis(const ExecutionContext& context, std::span<const T> values,
                                  const AxisMap& map) {
  constexpr std::int64_t linesPerCall = 16;  // Neighbouring lines share cache lines of the input.
  const std::int64_t lines = std::ssize(values) / map.from;
  std::vector<Complex> result(lines * map.to);
  forEachOnHost(context, (lines + linesPerCall - 1) / linesPerCall, [&](std::int64_t call) {
    for (std::int64_t from = 0; from < map.from; ++from) {
      const Complex* factors = &map.factors[from * map.to];
      for (std::int64_t line = call * linesPerCall; line < std::min(lines, (call + 1) * linesPerCall);
           ++line) {
        const T value = values[from * lines + line];
        if (value == T()) continue;
        Complex* sums = &result[line * map.to];
        for (std::int64_t to = 0; to < map.to; ++to) sums[to] += times(value, factors[to]);
      }
    }
  });
  return result;
}

}  // namespace

std::vector<double> evenlySpaced(double first, double step, int count) {
  std::vector<double> values(count);
  for (int at = 0; at < count; ++at) values[at] = first + at * step;
  return values;
}

EulerTransform::EulerTransform(const ExecutionContext& context, Lattice lattice, int order)
    : context_(context), lattice_(lattice), order_(order), fold_(foldOf(lattice)), rows_(order / fold_ + 1) {}

EulerTransform::Terms EulerTransform::fourierTerms(const Harmonics& coefficients) const {
  Terms terms(place(order_, order_) + rows_);
  for (WignerMatrix d(pi / 2); d.degree() <= order_; d.raiseDegree()) {
    const int l = d.degree();
    forEachOnHost(context_, 2 * l + 1, [&](std::int64_t call) {
      const int n = static_cast<int>(call) - l;
      for (int m = 0; m <= l; m += fold_) {
        const Complex c = (m == 0 ? 1.0 : 2.0) * coefficients(l, m, n);
        for (int k = -l; k <= l; ++k) terms[place(n, k) + m / fold_] += d(m, k) * d(n, k) * c;
      }
    });
  }
  return terms;
}

std::vector<double> EulerTransform::sum(const Terms& terms, const EulerGrid& grid, const Gain& gain) const {
  if (grid.phi1.empty() || grid.tilt.empty() || grid.phi2.empty()) return {};
  const int span = 2 * order_ + 1;
  Terms values =
      mapFirstAxis<Complex>(context_, terms, waves(Towards::Angles, -order_, 1, span, grid.phi1, gain));
  values = mapFirstAxis<Complex>(context_, values, waves(Towards::Angles, order_, -1, span, grid.tilt, gain));
  values = mapFirstAxis<Complex>(context_, values, waves(Towards::Angles, 0, fold_, rows_, grid.phi2, gain));
  std::vector<double> sums(values.size());
  for (std::size_t at = 0; at < sums.size(); ++at) sums[at] = values[at].real();
  return sums;
}

Harmonics EulerTransform::analyse(std::span<const double> masses, const EulerGrid& grid,
                                  const Gain& gain) const {
  // Mapping phi2 first shrinks the array most, so that axis is brought to the front.
  const std::int64_t last = std::ssize(grid.phi2);
  const std::int64_t lines = std::ssize(masses) / last;
  std::vector<double> turned(masses.size());
  for (std::int64_t line = 0; line < lines; ++line) {
    for (std::int64_t at = 0; at < last; ++at) turned[at * lines + line] = masses[line * last + at];
  }
  const int span = 2 * order_ + 1;
  Terms terms =
      mapFirstAxis<double>(context_, turned, waves(Towards::Frequencies, 0, fold_, rows_, grid.phi2, gain));
  terms =
      mapFirstAxis<Complex>(context_, terms, waves(Towards::Frequencies, -order_, 1, span, grid.phi1, gain));
  terms =
      mapFirstAxis<Complex>(context_, terms, waves(Towards::Frequencies, order_, -1, span, grid.tilt, gain));

  Harmonics coefficients(order_);
  for (WignerMatrix d(pi / 2); d.degree() <= order_; d.raiseDegree()) {
    const int l = d.degree();
    forEachOnHost(context_, 2 * l + 1, [&](std::int64_t call) {
      const int n = static_cast<int>(call) - l;
      for (int m = 0; m <= l; m += fold_) {
        // The terms are now indexed [m / fold][n + order][k + order].
        const Complex* row = &terms[(std::int64_t{m / fold_} * span + n + order_) * span + order_];
        Complex c;
        for (int k = -l; k <= l; ++k) c += d(m, k) * d(n, k) * row[k];
        coefficients(l, m, n) = (2.0 * l + 1) * c;
        if (m > 0) coefficients(l, -m, -n) = (n % 2 == 0 ? 1.0 : -1.0) * std::conj(coefficients(l, m, n));
      }
    });
  }
  return coefficients.withSymmetry(lattice_);
}

}  // namespace hpp::detail::inline texture
