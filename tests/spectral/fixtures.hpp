// Random data and the plain long-double sum that the database tests compare against.
#pragma once

#include <random>

#include "hpp/spectral/database.hpp"
#include "support/support.hpp"

namespace hpp::test {

template <class Scalar, int Rank, int Width>
struct Shape {
  using T = Scalar;
  static constexpr int N = Rank;
  static constexpr int P = Width;
  static constexpr double tolerance = sizeof(T) == 4 ? 1e-5 : 1e-13;

  /// Odd and even sizes with unequal periods; `parity` swaps which axes are which.
  static std::array<SpectralAxis, N> axes(int parity) {
    std::array<SpectralAxis, N> result;
    for (int axis = 0; axis < N; ++axis) result[axis] = {12 / N + 1 + (axis + parity) % 2, 1.5 + axis};
    return result;
  }

  static std::vector<GridIndex<N>> nodes(int parity) {
    std::vector<GridIndex<N>> result(1);
    for (int axis = 0; axis < N; ++axis) {
      std::vector<GridIndex<N>> longer;
      for (GridIndex<N> index : result) {
        for (; index[axis] < axes(parity)[axis].points; ++index[axis]) longer.push_back(index);
      }
      result = longer;
    }
    return result;
  }

  static std::vector<T> noise(std::size_t count, double amplitude = 1) {
    std::mt19937 generator(static_cast<unsigned>(count));
    std::vector<T> values(count);
    for (T& value : values) value = std::uniform_real_distribution<>(-amplitude, amplitude)(generator);
    return values;
  }

  static std::vector<Vector<T, N>> positions(std::size_t count) {
    const std::vector<T> values = noise(count * N, 5);
    std::vector<Vector<T, N>> result(count);
    for (std::size_t at = 0; at < values.size(); ++at) result[at / N][at % N] = values[at];
    return result;
  }
};

#define HPP_SPECTRAL_SHAPES                                                                                 \
  test::Shape<float, 1, 1>, test::Shape<double, 1, 3>, test::Shape<float, 2, 2>, test::Shape<double, 2, 1>, \
      test::Shape<float, 3, 13>, test::Shape<double, 3, 4>, test::Shape<float, 4, 9>,                       \
      test::Shape<double, 4, 9>

/// f at every node, in row-major order.
template <class T, int N, class Function>
std::vector<T> samplesOf(const std::array<SpectralAxis, N>& axes, const Function& f) {
  int count = 1;
  for (const SpectralAxis& axis : axes) count *= axis.points;
  std::vector<T> samples(count);
  for (int node = 0; node < count; ++node) {
    Vector<double, N> x{};
    for (int axis = N - 1, rest = node; axis >= 0; rest /= axes[axis--].points)
      x[axis] = axes[axis].node(rest % axes[axis].points);
    samples[node] = static_cast<T>(f(x));
  }
  return samples;
}

template <class T, int N>
double directSum(const FourierSeries<T>& series, int function, const Vector<T, N>& position) {
  long double sum = 0;
  for (std::int64_t term = 0; term < series.terms(); ++term) {
    long double phase = 0;
    for (int axis = 0; axis < N; ++axis) {
      phase += 2 * acosl(-1) * series.wave(term)[axis] * position[axis] / series.axes[axis].period;
    }
    const std::complex<T> value = series.coefficients[term * series.width + function];
    sum += value.real() * cosl(phase) - value.imag() * sinl(phase);
  }
  return static_cast<double>(sum);
}

}  // namespace hpp::test
