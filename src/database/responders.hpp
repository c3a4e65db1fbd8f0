// The evaluators as kernels call them. Each maps an orientation in the zone to the response to D0(theta), in
// the principal frame. `Reads` is a Lookup.
#pragma once

#include "core/lanes.hpp"
#include "database/return_map_node.hpp"
#include "database/table_node.hpp"
#include "hpp/crystal/rigid_flow.hpp"
#include "hpp/spectral/detail/tiles.hpp"

namespace hpp::detail::inline database {

template <class Real>
HPP_HD CrystalResponse<Real> toResponse(const Vector<Real, 9>& v) {
  return {{v[0], v[1], v[2], v[3], v[4]}, {v[5], v[6], v[7]}, v[8]};
}

/// How some lanes read a series or a table. This is for those in which a thread has one crystal.
template <Lanes L>
struct Lookup {
  using T = typename L::Scalar;
  using Real = T;

  template <int N>
  HPP_HD static SpectralPoint<T, N> locate(const SpectralGrid<T, N>& grid, const Vector<T, N>& angles) {
    return grid.locate(angles);
  }

  template <bool Split = false, class Place>
  HPP_HD static Vector<T, 9> interpolate(const TableNode<T>* nodes, const Vector<Place, 4>& places,
                                         const Vector<T, 4>& weights) {
    Vector<T, 9> sum;
    HPP_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const Vector<T, 9> node = loadNode<Split>(nodes, static_cast<int>(places[corner]));
      sum = corner == 0 ? weights[0] * node : sum + weights[corner] * node;
    }
    return sum;
  }

  /// The result is in the units of the nodes' whole numbers.
  template <int Corners>
  HPP_HD static Vector<T, 9> interpolate(const ReturnMapNode* nodes, const Vector<T, Corners>& places,
                                         const Vector<T, Corners>& weights) {
    Vector<T, 9> sum{};
    HPP_UNROLL
    for (int corner = 0; corner < Corners; ++corner) {
      const ReturnMapNode node = loadNode(nodes, static_cast<int>(places[corner]));
      HPP_UNROLL
      for (int i = 0; i < 9; ++i) sum[i] += weights[corner] * T(ReturnMapNode::get(node.words.values, i));
    }
    return sum;
  }
};

/// Where the database is read for an orientation in the zone. A truncated series is not single-valued at
/// Phi = 0, so a cubic crystal is read at the equivalent a quarter turn about x away, near Phi = 90 degrees.
template <class T>
struct DatabaseLookup {
  Vector3<T> turn;  ///< To that equivalent, as a Rodrigues vector.

  static DatabaseLookup of(Lattice lattice) { return {{T(lattice != Lattice::Hcp), 0, 0}}; }

  template <class Real>
  HPP_HD EulerAngles<Real> angles(const Vector3<Real>& r) const {
    return toUnwrappedEuler(compose(fromRodrigues(r), fromRodrigues(cast<Real>(turn))));
  }
};

template <class T>
struct SeriesResponder {
  using Scalar = T;
  static constexpr bool usesGuess = false;

  DatabaseLookup<T> lookup;
  SpectralUnifiedView<T, 3, 9> series;  ///< The database with theta folded in.
  TiledSeries<3, 9> tiled{};            ///< The same, on a GPU in single precision.

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Vector3<Real>& r, Deviator<Real>& /*guess*/) const {
    const auto point = Reads::locate(series.grid, lookup.angles(r));
    if constexpr (requires { Reads::sumTogether(tiled, point); }) {
      return toResponse(Reads::sumTogether(tiled, point));
    } else {
      return toResponse(getIDFTReal(series, point));
    }
  }
};

template <class Real, int Corners = 4, class Place = Real>
struct Simplex {
  Vector<Place, Corners> places;
  Vector<Real, Corners> weights;
};

/// A regular grid over the zone's box, read in the simplex of four nodes that holds the point.
template <class T>
struct TableResponder {
  using Scalar = T;
  static constexpr bool usesGuess = false;

  const TableNode<T>* nodes;
  T nodesPerUnit;      ///< Of the Rodrigues vector.
  Vector3<T> centre;   ///< The identity's node.
  Vector3<T> strides;  ///< Node numbers stay below 2^24, so floating point holds them exactly.
  T lastCell;
  Vector3<int> wholeStrides;  ///< These two repeat those above, to spare a single lane their conversion.
  unsigned wholeLastCell;

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Vector3<Real>& r, Deviator<Real>& /*guess*/) const {
    using Place = std::conditional_t<std::is_class_v<Real>, Real, int>;
    const auto around = simplexOf<Real, Place>(r, math::constant<Real>(-0.0));  // Adding -0 costs nothing.
    return toResponse(Reads::template interpolate<true>(nodes, around.places, around.weights));
  }

  /// `slice` picks one of several tables whose nodes alternate.
  template <class Real, class Place = Real>
  HPP_HD Simplex<Real, 4, Place> simplexOf(const Vector3<Real>& r, Real slice) const {
    const Vector3<Real> position = Real(nodesPerUnit) * r + cast<Real>(centre);
    const Vector3<Real> corner{math::floor(position[0]), math::floor(position[1]), math::floor(position[2])};
    const Vector3<Real> f = position - corner;
    const Real cell = dot(corner, cast<Real>(strides)) + slice;
    // A NaN must reach the result, not the address.
    Vector3<Place> step;
    Place first;
    if constexpr (std::is_same_v<Place, int>) {
      step = wholeStrides;
#ifdef __CUDA_ARCH__
      first = min(static_cast<unsigned>(cell), wholeLastCell);  // A GPU's conversion saturates.
#else
      first = cell >= 0 && cell <= lastCell ? static_cast<int>(cell) : 0;
#endif
    } else {
      const Real zero = math::constant<Real>(0);
      step = cast<Real>(strides);
      first = math::where(cell >= zero && cell <= Real(lastCell), cell, zero);
    }
    const Place last = first + (step[0] + step[1] + step[2]);
    const Real high = math::larger(math::larger(f[0], f[1]), f[2]);
    const Real low = math::smaller(math::smaller(f[0], f[1]), f[2]);
    const Real middle = f[0] + f[1] + f[2] - high - low;
    const Place alongHigh = math::where(f[0] == high, step[0], math::where(f[1] == high, step[1], step[2]));
    const Place alongLow = math::where(f[2] == low, step[2], math::where(f[1] == low, step[1], step[0]));
    return {{first, first + alongHigh, last - alongLow, last},
            {math::constant<Real>(1) - high, high - middle, middle - low, low}};
  }
};

/// A nonzero `Count` is the number of slip systems.
template <class T, int Count = 0>
struct ExactResponder {
  using Scalar = T;
  static constexpr bool usesGuess = true;

  Deviator<T> stretching;
  RigidFlow<T> flow;

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Vector3<Real>& r, Deviator<Real>& guess) const {
    return respondTo(stretching, r, guess);
  }

  /// Unlike a database, it takes any stretching of unit norm.
  template <class Real>
  HPP_HD CrystalResponse<Real> respondTo(const Deviator<T>& unit, const Vector3<Real>& r,
                                         Deviator<Real>& guess) const {
    return solveCrystal<Count>(flow, rotationMatrix(fromRodrigues(r)), cast<Real>(unit), guess);
  }
};

}  // namespace hpp::detail::inline database
