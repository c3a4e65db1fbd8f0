// Kernels on the shapes of a grid's elastic cells.
#pragma once

#include "grains/tiles.hpp"

namespace hpp::detail::inline grains {

/// Leaves how far a cell's volume is from the mean shape's, and the fourth power of its distortion from that
/// shape.
template <class T>
struct MeasureShapes {
  using Scalar = T;
  Tiles<const T> state;
  int deformationRow;
  Matrix3<T> mean;
  Matrix3<T> inverseMean;
  Tiles<T> response;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    using Real = typename L::Real;
    const Matrix3<Real> own = unflattened(state.of(lanes).template read<9>(deformationRow));
    const Matrix3<Real> distortion = product(own - castMatrix<Real>(mean), castMatrix<Real>(inverseMean));
    const Real squared = contract(distortion, distortion);
    // The mean of the first invariant is zero, and would only add rounding.
    const Real second = math::constant<Real>(0.5) * (trace(distortion) * trace(distortion) -
                                                     contract(distortion, transposed(distortion)));
    response.of(lanes).write(0, Vector<Real, 2>{second + determinant(distortion), squared * squared});
  }
};

/// Takes a cell's shape a share of the way to the mean one. The crystal stays as it is, and its whole
/// deformation stays the product of the shape and `released`.
template <class T>
struct EaseShapes {
  using Scalar = T;
  Tiles<T> state;
  int deformationRow;
  Matrix3<T> mean;
  T share;
  Tiles<T> released;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    using Real = typename L::Real;
    const Matrix3<Real> before = unflattened(state.of(lanes).template read<9>(deformationRow));
    const Matrix3<Real> removed = scaled(Real(share), before - castMatrix<Real>(mean));
    const Matrix3<Real> after = before - removed;
    const Matrix3<Real> rest = unflattened(released.of(lanes).template read<9>());
    state.of(lanes).write(deformationRow, flattened(after));
    released.of(lanes).write(0, flattened(rest + product(product(inverse(after), removed), rest)));
  }
};

}  // namespace hpp::detail::inline grains
