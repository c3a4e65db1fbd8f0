// The work on one elastic point, or on a SIMD batch of them. An Access gives the type Real, and reads and
// writes a point's rows and its cell's components.
#pragma once

#include "core/constants.hpp"
#include "hpp/core/context.hpp"
#include "hpp/crystal/elastic_flow.hpp"

namespace hpp::detail::inline grains {

/// Points are stored as [tile][row][point in the tile], so all of a batch's or a warp's data is adjacent.
struct Tiles {
  static constexpr int width = 32;

  HPP_HD static std::int64_t offset(std::int64_t point, int rows) {
    return point / width * rows * width + point % width;
  }
  static std::int64_t padded(std::int64_t points) { return (points + width - 1) / width * width; }
};

/// Resistances, drives and any back stresses follow, a row for each system, and then F on a grid.
struct StateRow {
  static constexpr int orientation = 0;
  static constexpr int stretch = 4;
  static constexpr int slip = 13;
  static constexpr int systems = 14;
};

/// What an update leaves for sums and for the solver.
struct ResponseRow {
  static constexpr int stress = 0;    ///< Kirchhoff's; NaN if the update failed.
  static constexpr int measures = 6;  ///< Slip, shifted slip, elastic strain and the size of the stress.
  static constexpr int stiffness = 10;
  static constexpr int end = 31;
};

template <class T>
struct PointArrays {
  std::int64_t count;
  int stateRows;
  const T* accepted;
  T* trial;
  T* response;
  std::int64_t cellCount;     ///< 0 without a grid.
  const std::int64_t* cells;  ///< Ascending; null if point i is cell i.
};

template <class T>
struct PointStep {
  /// On a grid, the mean change of F. Otherwise F becomes (I + increment) F.
  Matrix3<T> increment;
  T time;
  bool warm;  ///< The trial state is from this same step, and makes the better guess.
  bool wantsStiffness;

  // On a grid.
  T* field = nullptr;       ///< [9][cell]: the rest of the change of F in, and the first Piola stress out.
  T* power = nullptr;       ///< Plastic, in W/m^3.
  const T* rise = nullptr;  ///< Of the temperature; null for none.
  T initialTemperature = 0;
  T activation = 0;  ///< Q / (R T0).
};

template <class T>
HPP_HD Matrix3<T> unflattened(const Vector<T, 9>& a) {
  return {{{a[0], a[1], a[2]}, {a[3], a[4], a[5]}, {a[6], a[7], a[8]}}};
}

template <class T>
HPP_HD Vector<T, 9> flattened(const Matrix3<T>& a) {
  return {a[0][0], a[0][1], a[0][2], a[1][0], a[1][1], a[1][2], a[2][0], a[2][1], a[2][2]};
}

template <int N, class Access, class T>
HPP_HD Vector<typename Access::Real, N> readRows(const T* point, int first) {
  Vector<typename Access::Real, N> values;
  HPP_UNROLL
  for (int i = 0; i < N; ++i) values[i] = Access::load(point + (first + i) * Tiles::width);
  return values;
}

template <class Access, class T, int N>
HPP_HD void writeRows(T* point, int first, const Vector<typename Access::Real, N>& values) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) Access::store(point + (first + i) * Tiles::width, values[i]);
}

template <class Access, class T>
HPP_HD void updatePoint(const Access& access, const PointArrays<T>& arrays, const PointStep<T>& step,
                        const ElasticFlow<T>& flow) {
  using Real = typename Access::Real;
  using One = Vector<Real, 1>;
  const T* accepted = arrays.accepted + Tiles::offset(access.point, arrays.stateRows);
  T* trial = arrays.trial + Tiles::offset(access.point, arrays.stateRows);
  T* response = arrays.response + Tiles::offset(access.point, ResponseRow::end);
  const int systems = flow.systemCount();

  ElasticState<Real> state;
  Real drives[maxSlipSystems];
  state.orientation = readRows<4, Access>(accepted, StateRow::orientation);
  state.stretch = unflattened(readRows<9, Access>(accepted, StateRow::stretch));
  state.slip = readRows<1, Access>(accepted, StateRow::slip)[0];
  for (int s = 0, row = StateRow::systems; s < systems; ++s, ++row) {
    state.resistance[s] = readRows<1, Access>(accepted, row)[0];
    state.drive[s] = readRows<1, Access>(accepted, row + systems)[0];
    drives[s] = step.warm ? readRows<1, Access>(trial, row + systems)[0] : state.drive[s];
    if (flow.hasBackStress()) state.backStress[s] = readRows<1, Access>(accepted, row + 2 * systems)[0];
  }

  Matrix3<Real> increment{
      {cast<Real>(step.increment[0]), cast<Real>(step.increment[1]), cast<Real>(step.increment[2])}};
  Matrix3<Real> gradient = identityMatrix<Real>();
  Real time = Real(step.time);
  if (step.field != nullptr) {
    const Matrix3<Real> before = unflattened(readRows<9, Access>(accepted, arrays.stateRows - 9));
    const Matrix3<Real> change = increment + unflattened(access.template gather<9>(step.field));
    increment = product(change, inverse(before));
    gradient = before + change;
    writeRows<Access>(trial, arrays.stateRows - 9, flattened(gradient));
    if (step.rise != nullptr) {
      const Real rise = access.template gather<1>(step.rise)[0];
      time *= math::quickPow(math::constant<Real>(2.71828182845904523536),
                             Real(step.activation) * rise / (Real(step.initialTemperature) + rise));
    }
  }

  const ElasticStep<Real> taken = flow.update(state, increment, time, drives);

  writeRows<Access>(trial, StateRow::orientation, state.orientation);
  writeRows<Access>(trial, StateRow::stretch, flattened(state.stretch));
  writeRows<Access>(trial, StateRow::slip, One{state.slip});
  for (int s = 0, row = StateRow::systems; s < systems; ++s, ++row) {
    writeRows<Access>(trial, row, One{state.resistance[s]});
    writeRows<Access>(trial, row + systems, One{state.drive[s]});
    if (flow.hasBackStress()) writeRows<Access>(trial, row + 2 * systems, One{state.backStress[s]});
  }
  Symmetric<Real> stress = flow.kirchhoffStress(state.orientation, state.stretch);
  stress[0] = math::where(taken.converged && determinant(gradient) > math::constant<Real>(0), stress[0],
                          math::constant<Real>(NAN));
  writeRows<Access>(response, ResponseRow::stress, stress);
  // Errors count against the deviator, but the rounding of a pressure must not keep a solve from ending.
  const Real size = norm(deviatorOf(stress)) + math::constant<Real>(0.05) * math::abs(stress[5]);
  writeRows<Access>(response, ResponseRow::measures,
                    Vector<Real, 4>{taken.slip, taken.shiftedSlip, norm(toDeviator(state.stretch)), size});
  if (step.wantsStiffness)
    writeRows<Access>(response, ResponseRow::stiffness, flow.stiffness(state.orientation, taken));
  if (step.field != nullptr)
    access.scatter(step.field, flattened(product(toMatrix(stress), transposed(inverse(gradient)))));
  if (step.power != nullptr)
    access.scatter(step.power, One{Real(T(pascalsPerMegapascal) / step.time) * taken.work});
}

/// Turns a change of F into the change of the first Piola stress, by the last update's stiffness.
template <class Access, class T>
HPP_HD void stiffenPoint(const Access& access, const PointArrays<T>& arrays, T* field) {
  const auto undo = inverse(unflattened(readRows<9, Access>(
      arrays.trial + Tiles::offset(access.point, arrays.stateRows), arrays.stateRows - 9)));
  const auto stiffness = readRows<21, Access>(arrays.response + Tiles::offset(access.point, ResponseRow::end),
                                              ResponseRow::stiffness);
  const auto stretching = toSymmetric(product(unflattened(access.template gather<9>(field)), undo));
  access.scatter(field, flattened(product(toMatrix(product(stiffness, stretching)), transposed(undo))));
}

template <InstructionSet Set, class T>
struct HostPointKernels {
  static void update(int threads, const PointArrays<T>& arrays, const PointStep<T>& step,
                     const ElasticFlow<T>& flow);
  static void stiffen(int threads, const PointArrays<T>& arrays, T* field);
};

template <class T>
struct DevicePointKernels {
  static void update(Stream stream, const PointArrays<T>& arrays, const PointStep<T>& step,
                     const ElasticFlow<T>& flow);
  static void stiffen(Stream stream, const PointArrays<T>& arrays, T* field);
};

}  // namespace hpp::detail::inline grains
