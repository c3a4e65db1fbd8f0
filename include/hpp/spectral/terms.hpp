// A database as kernels see it: plain terms, views of raw pointers, and the sum itself. Everything here is
// trivially copyable and runs on the host too.
#pragma once

#include <cstdint>

#include "hpp/core/tensor.hpp"
#include "hpp/spectral/axis.hpp"

namespace hpp {

/// Signed wave numbers.
template <int N>
struct SpectralCoordCUDA {
  std::int32_t k[N];
};

/// The imaginary part is stored negated, so that a term adds re cos + nim sin.
template <class T>
struct alignas(2 * sizeof(T)) SpectralCoeffCUDA {
  T re;
  T nim;
};

template <class T, int N>
struct SpectralDataCUDA {
  SpectralCoordCUDA<N> coord;
  SpectralCoeffCUDA<T> coeff;
};

template <class T, int N>
struct SpectralDatasetCUDA {
  const SpectralDataCUDA<T, N>* data;
  std::int64_t nTerms;
};

/// Aligned so that a kernel reads it in 16-byte loads.
template <class T, int N, int P>
struct alignas(16) SpectralDataUnifiedCUDA {
  SpectralCoordCUDA<N> coord;
  SpectralCoeffCUDA<T> coeffs[P];
};

/// A node of the grid. Indices wrap on a periodic axis; past the end of a bounded one they give NaN.
template <int N>
using GridIndex = Vector<std::int32_t, N>;

/// A position as fixed-point fractions of a turn of each angle. Integer overflow then reduces a phase
/// exactly.
template <class T, int N>
struct SpectralPoint {
  using Real = T;
  using Fraction = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  Fraction fractions[N];
  T zeroOrNaN;  ///< Starts the sum, so that a coordinate that is not on its axis gives NaN.
};

template <class T, int N>
struct SpectralGrid {
  std::int32_t points[N];
  double inversePeriods[N];
  AxisKind kinds[N] = {};
  double lowers[N] = {};

  void setAxis(int axis, const SpectralAxis& source) {
    points[axis] = source.points;
    inversePeriods[axis] = 1 / source.period;
    kinds[axis] = source.kind;
    lowers[axis] = source.lower;
  }

  /// How far rounding may take a coordinate past the end of a bounded axis, as a share of its length.
  [[nodiscard]] HPP_HD double slack(int axis) const {
    return (sizeof(T) == 4 ? 0x1p-21 : 0x1p-50) * (1 + math::abs(lowers[axis]) * inversePeriods[axis]);
  }

  HPP_HD SpectralPoint<T, N> locate(const GridIndex<N>& index) const {
    SpectralPoint<T, N> point{};
    HPP_UNROLL
    for (int axis = 0; axis < N; ++axis) {
      const std::int64_t count = points[axis];
      if (kinds[axis] != AxisKind::Periodic) {
        const double share = index[axis] / static_cast<double>(count - 1);
        const double turns = detail::boundedTurns(share, 0.0);
        place(point, axis, kinds[axis] == AxisKind::Even ? turns : share / 2 + 0 * turns);
        continue;
      }
      const auto node = static_cast<std::uint64_t>((index[axis] % count + count) % count);
      const std::uint64_t high = (node << 32) / count;
      const std::uint64_t low = (((node << 32) % count) << 32) / count;
      point.fractions[axis] = narrow(high << 32 | low);
    }
    return point;
  }

  /// Any coordinates, in the units of the axes. One beyond the bounds of its axis gives NaN.
  HPP_HD SpectralPoint<T, N> locate(const Vector<T, N>& coordinates) const {
    SpectralPoint<T, N> point{};
    HPP_UNROLL
    for (int axis = 0; axis < N; ++axis) {
      const double share = (coordinates[axis] - lowers[axis]) * inversePeriods[axis];
      place(point, axis,
            kinds[axis] == AxisKind::Periodic ? share : detail::boundedTurns(share, slack(axis)));
    }
    return point;
  }

 private:
  HPP_HD static void place(SpectralPoint<T, N>& point, int axis, double turns) {
    const double fraction = turns - math::floor(turns);
    point.fractions[axis] = fraction < 1 ? narrow(static_cast<std::uint64_t>(fraction * 0x1p64)) : 0;
    point.zeroOrNaN += static_cast<T>(fraction) * T(0);
  }

  HPP_HD static auto narrow(std::uint64_t fraction) {
    if constexpr (sizeof(T) == 4) {
      return static_cast<std::uint32_t>((fraction + 0x80000000U) >> 32);
    } else {
      return fraction;
    }
  }
};

template <class T, int N>
struct SpectralView {
  SpectralGrid<T, N> grid;
  const SpectralDatasetCUDA<T, N>* datasets;
  int nDatasets;
};

template <class T, int N, int P>
struct SpectralUnifiedView {
  SpectralGrid<T, N> grid;
  const SpectralDataUnifiedCUDA<T, N, P>* data;
  std::int64_t nTerms;
};

template <class Real>
struct SpectralExp {
  Real cos;
  Real sin;
};

/// exp(i k.x).
template <class T, int N>
HPP_HD SpectralExp<T> getExpVal(const SpectralCoordCUDA<N>& coord, const SpectralPoint<T, N>& point) {
  using Fraction = typename SpectralPoint<T, N>::Fraction;
  Fraction phase = 0;
  HPP_UNROLL
  for (int axis = 0; axis < N; ++axis) phase += static_cast<Fraction>(coord.k[axis]) * point.fractions[axis];
  constexpr T halfTurn = sizeof(T) == 4 ? 0x1p31 : 0x1p63;
  const auto signedPhase = static_cast<T>(static_cast<std::make_signed_t<Fraction>>(phase));
  constexpr T toRadians = T(pi) / halfTurn;
  SpectralExp<T> result;
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    __sincosf(signedPhase * toRadians, &result.sin, &result.cos);  // Within 2^-21 on [-pi, pi].
  } else {
    sincospi(signedPhase / halfTurn, &result.sin, &result.cos);
  }
#else
  result = {std::cos(signedPhase * toRadians), std::sin(signedPhase * toRadians)};
#endif
  return result;
}

namespace detail::inline spectral {

template <class T, int N>
HPP_HD const SpectralCoeffCUDA<T>& coefficient(const SpectralDataCUDA<T, N>& term, int /*dataset*/) {
  return term.coeff;
}

template <class T, int N, int P>
HPP_HD const SpectralCoeffCUDA<T>& coefficient(const SpectralDataUnifiedCUDA<T, N, P>& term, int dataset) {
  return term.coeffs[dataset];
}

/// Adds terms to P sums at each of M points, which share each term's loads. A Point is anything that
/// getExpVal() takes. The smallest terms are added first, which keeps rounding small.
template <class Term, class Count, class Point, int M, class Real, int P>
HPP_HD void addTerms(const Term* terms, Count count, const Vector<Point, M>& points,
                     Vector<Vector<Real, P>, M>& sums) {
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
  for (Count index = count - 1; index >= 0; --index) {
    const Term term = terms[index];
    HPP_UNROLL
    for (int m = 0; m < M; ++m) {
      const SpectralExp<Real> wave = getExpVal(term.coord, points[m]);
      HPP_UNROLL
      for (int p = 0; p < P; ++p) {
        sums[m][p] += Real(coefficient(term, p).re) * wave.cos;
        sums[m][p] += Real(coefficient(term, p).nim) * wave.sin;
      }
    }
  }
}

template <int P, class Term, class Point>
HPP_HD Vector<typename Point::Real, P> sumTerms(const Term* terms, std::int64_t count, const Point& point) {
  using Real = typename Point::Real;
  Vector<Vector<Real, P>, 1> sums{{filled<Real, P>(point.zeroOrNaN)}};
  addTerms(terms, count, Vector<Point, 1>{point}, sums);
  return sums[0];
}

}  // namespace detail::inline spectral

/// One dataset at a point from view.grid.locate().
template <class T, int N>
HPP_HD T getIDFTReal(const SpectralView<T, N>& view, int dataset, const SpectralPoint<T, N>& point) {
  const SpectralDatasetCUDA<T, N> terms = view.datasets[dataset];
  return detail::sumTerms<1>(terms.data, terms.nTerms, point)[0];
}

/// All P datasets at a point from view.grid.locate().
template <class T, int N, int P, class Point>
HPP_HD Vector<typename Point::Real, P> getIDFTReal(const SpectralUnifiedView<T, N, P>& view,
                                                   const Point& point) {
  return detail::sumTerms<P>(view.data, view.nTerms, point);
}

}  // namespace hpp
