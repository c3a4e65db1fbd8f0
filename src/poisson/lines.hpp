// Along a stretched y the operator is banded instead of diagonal. Each real column and z slot of the split
// spectrum is a line with its own system, and a thread of its own.
#pragma once

#include "hpp/field/cells.hpp"
#include "poisson/modes.hpp"

namespace hpp::detail::inline poisson {

/// A line's matrix is derivative * (minus the second derivative along y) + rest * T^2 + screening.
template <class T>
struct LineTerms {
  T derivative;
  T rest;
  T screening;
  bool singular;  ///< Constants solve its homogeneous equation.
};

template <class T>
struct Strided {
  T* first;
  std::int64_t stride;

  HPP_HD T& operator[](int index) const { return first[index * stride]; }
};

/// Cosine stretching: pentadiagonal in steps of `waves`, on the cosine coefficients.
template <class T>
struct CosineSystem {
  struct Row {
    T bands[5];
    T transferSquared;
    T meanWeight;  ///< Of this coefficient in the mean over volume, relative to coefficient 0.
  };

  const Row* rows;
  int size;
  int waves;

  /// The inverse pivot, and the first superdiagonal of U.
  [[nodiscard]] HPP_HD int factorsPerRow() const { return 2; }

  /// The last two rows of U.
  struct Elimination {
    T inversePivot[2]{};
    T upper[2]{};

    /// The entries of L one and two steps left of the diagonal.
    [[nodiscard]] HPP_HD Vector<T, 2> multipliers(const Row& row, T derivative) const {
      const T far = derivative * row.bands[0] * inversePivot[1];
      return {(derivative * row.bands[1] - far * upper[1]) * inversePivot[0], far};
    }

    HPP_HD void advance(T newInversePivot, T newUpper) {
      *this = {{newInversePivot, inversePivot[0]}, {newUpper, upper[0]}};
    }
  };

  HPP_HD void factorise(const LineTerms<T>& terms, Strided<T> factors) const {
    for (int first = 0; first < waves; ++first) {
      Elimination last;
      T outer[2]{};
      for (int k = first; k < size; k += waves) {
        const Row row = rows[k];
        const Vector<T, 2> lower = last.multipliers(row, terms.derivative);
        const T pivot = terms.derivative * row.bands[2] + terms.rest * row.transferSquared + terms.screening -
                        lower[0] * last.upper[0] - lower[1] * outer[1];
        last.advance(terms.singular && k == 0 ? 0 : 1 / pivot,
                     terms.derivative * row.bands[3] - lower[0] * outer[0]);
        outer[1] = outer[0];
        outer[0] = terms.derivative * row.bands[4];
        factors[2 * k] = last.inversePivot[0];
        factors[2 * k + 1] = last.upper[0];
      }
    }
  }

  HPP_HD void solve(const LineTerms<T>& terms, Strided<const T> factors, Strided<T> line, T factor) const {
    for (int first = 0; first < waves; ++first) {
      Elimination last;
      T previous[2]{};
      int k = first;
      for (; k < size; k += waves) {
        const Vector<T, 2> lower = last.multipliers(rows[k], terms.derivative);
        const T value = factor * line[k] - lower[0] * previous[0] - lower[1] * previous[1];
        last.advance(factors[2 * k], factors[2 * k + 1]);
        previous[1] = previous[0];
        line[k] = previous[0] = value;
      }
      T next[2]{};
      for (k -= waves; k >= 0; k -= waves) {
        const T value =
            (line[k] - factors[2 * k + 1] * next[0] - terms.derivative * rows[k].bands[4] * next[1]) *
            factors[2 * k];
        next[1] = next[0];
        line[k] = next[0] = value;
      }
    }
  }

  HPP_HD void subtractConstant(Strided<T> line, T constant) const { line[0] -= constant; }
};

/// Stretching by faces: tridiagonal on the cells. A periodic line solves for its last cell separately.
/// Pivots are built from sums of positive terms, so a nearly singular line keeps its digits.
template <class T>
struct FaceSystem {
  struct Row {
    T below;  ///< The coupling to a neighbour; 0 at a wall.
    T above;
    T wall;  ///< What Dirichlet walls add to the diagonal.
    T meanWeight;
  };

  const Row* rows;
  int size;
  bool periodic;

  /// The inverse pivot; and on a periodic line the lag, by which a cell falls short of a last cell of 1.
  [[nodiscard]] HPP_HD int factorsPerRow() const { return periodic ? 2 : 1; }
  [[nodiscard]] HPP_HD int eliminated() const { return periodic ? size - 1 : size; }

  HPP_HD void factorise(const LineTerms<T>& terms, Strided<T> factors) const {
    const Strided<T> inversePivots{factors.first, factors.stride * factorsPerRow()};
    const T shift = terms.rest + terms.screening;
    T carried = 1;
    for (int j = 0; j < eliminated(); ++j) {
      const T excess = shift + terms.derivative * (rows[j].wall + rows[j].below * carried);
      const T inverse = terms.singular && j == size - 1 ? 0 : 1 / (excess + terms.derivative * rows[j].above);
      inversePivots[j] = inverse;
      carried = excess * inverse;
    }
    if (!periodic) return;
    const Strided<T> lags{factors.first + factors.stride, inversePivots.stride};
    for (int j = 0; j < eliminated(); ++j) lags[j] = shift;
    substitute(terms, {inversePivots.first, inversePivots.stride}, lags, 1);
    inversePivots[size - 1] = terms.singular ? 0 : 1 / (shift + pullOnLastCell(terms, lags));
  }

  HPP_HD void solve(const LineTerms<T>& terms, Strided<const T> factors, Strided<T> line, T factor) const {
    const Strided<const T> inversePivots{factors.first, factors.stride * factorsPerRow()};
    substitute(terms, inversePivots, line, factor);
    if (!periodic) return;
    const T last = (factor * line[size - 1] + pullOnLastCell(terms, line)) * inversePivots[size - 1];
    for (int j = 0; j < eliminated(); ++j) line[j] += last * (1 - factors[2 * j + 1]);
    line[size - 1] = last;
  }

  HPP_HD void substitute(const LineTerms<T>& terms, Strided<const T> inversePivots, Strided<T> line,
                         T factor) const {
    T neighbour = 0;
    for (int j = 0; j < eliminated(); ++j) {
      line[j] = neighbour =
          (factor * line[j] + terms.derivative * rows[j].below * neighbour) * inversePivots[j];
    }
    for (int j = eliminated() - 2; j >= 0; --j) {
      line[j] = neighbour = line[j] + terms.derivative * rows[j].above * inversePivots[j] * neighbour;
    }
  }

  [[nodiscard]] HPP_HD T pullOnLastCell(const LineTerms<T>& terms, Strided<T> line) const {
    return size == 1
               ? 0
               : terms.derivative * (rows[size - 1].below * line[size - 2] + rows[size - 1].above * line[0]);
  }

  HPP_HD void subtractConstant(Strided<T> line, T constant) const {
    for (int j = 0; j < size; ++j) line[j] -= constant;
  }
};

enum class LinePass { Factorise, Solve };

/// Runs over cells (matrix or real column, z slot, 0). Along a periodic x the real and the imaginary part
/// share a matrix.
template <class T, class System, LinePass pass>
struct VisitLines {
  Spectrum<T> spectrum;
  Coefficients<T> coefficients;
  System system;
  bool hasDirichletWall;  ///< Along y.
  T* factors;             ///< Indexed by z slot from `firstPlane`, factor, and matrix.
  int firstPlane;
  T* origin;  ///< Receives the mean of the line that is constant along x and z.

  HPP_HD void operator()(const Cell& cell) const {
    const SpectrumShare& share = spectrum.share;
    const int columnsPerMatrix = spectrum.walled[0] ? 1 : 2;
    const int column = static_cast<int>(cell[0]) * (pass == LinePass::Factorise ? columnsPerMatrix : 1);
    const int plane = static_cast<int>(cell[1]);
    const int mirror = mirrorOf(plane, share.slotsZ);
    const Mode<T> x = spectrum.modes[0][share.firstColumn + column / 2].members[column % 2];
    const Mode<T> z =
        plane <= mirror ? spectrum.modes[2][plane].members[0] : spectrum.modes[2][mirror].members[1];
    const auto [derivative, rest] = coefficients.termsAlong(1, z, x);
    const bool dropped = coefficients.drops(x.tally + z.tally);
    const bool singular =
        !dropped && !hasDirichletWall && coefficients.drops(x.tally + tallies::constant + z.tally);
    const LineTerms<T> terms{derivative, rest, coefficients.screening, singular};

    const std::int64_t matrices = share.rowStride() / columnsPerMatrix;
    T* own = factors + (plane - firstPlane) * matrices * system.factorsPerRow() * system.size +
             column / columnsPerMatrix;
    if constexpr (pass == LinePass::Factorise) {
      if (!dropped) system.factorise(terms, {own, matrices});
    } else {
      const Strided<T> line{spectrum.values + plane * share.planeStride + column, share.rowStride()};
      const bool isOrigin = share.firstColumn == 0 && column == 0 && plane == 0;
      const T mean = isOrigin || terms.singular ? meanOf(line) : 0;
      if (isOrigin) *origin = mean;
      if (dropped) {
        for (int j = 0; j < system.size; ++j) line[j] = 0;
        return;
      }
      if (terms.singular) system.subtractConstant(line, mean);
      system.solve(terms, {own, matrices}, line, coefficients.factor);
      if (terms.singular) system.subtractConstant(line, meanOf(line));
    }
  }

  [[nodiscard]] HPP_HD T meanOf(Strided<T> line) const {
    double sum = 0;
    for (int j = 0; j < system.size; ++j) sum += static_cast<double>(system.rows[j].meanWeight) * line[j];
    return static_cast<T>(sum);
  }
};

}  // namespace hpp::detail::inline poisson
