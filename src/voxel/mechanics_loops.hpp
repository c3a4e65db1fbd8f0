// Loop bodies that move the voxels through time. A voxel's state is its orientation and slip, and its rates
// are its lattice spin, slip rate and plastic power.
#pragma once

#include "core/constants.hpp"
#include "hpp/core/rotation.hpp"
#include "hpp/crystal/hardening_model.hpp"
#include "voxel/array_loops.hpp"

namespace hpp::detail::inline voxel {

/// The state after `change`, which is a time times the first four rates.
template <class T>
HPP_HD Vector<T, 5> movedOn(const Vector<T, 5>& state, const Vector<T, 4>& change) {
  const Quaternion<T> q = turnedBy({state[0], state[1], state[2], state[3]},
                                   rodriguesOfTurn(Vector3<T>{change[0], change[1], change[2]}));
  return {q[0], q[1], q[2], q[3], state[4] + change[3]};
}

/// An Euler step, which gives the orientation and strength that the equilibrium is solved for.
template <class T>
struct PredictVoxels {
  std::int64_t count;
  const std::uint8_t* solid;
  const T* state;
  const T* rates;
  T time;
  HardeningCurve<T> hardening;
  T rateFactor;
  T poreViscosity;
  const T* rise;
  T initialTemperature;
  T softening;  ///< m Q / (R T0).
  T* orientation;
  T* strength;

  HPP_HD void operator()(std::int64_t cell) const {
    const Vector<T, 5> next =
        movedOn(readCell<5>(state, count, cell), time * readCell<4>(rates, count, cell));
    writeCell(orientation, count, cell, Quaternion<T>{next[0], next[1], next[2], next[3]});
    const T thermal =
        rise != nullptr ? std::exp(-softening * rise[cell] / (initialTemperature + rise[cell])) : 1;
    strength[cell] = thermal * (solid[cell] != 0 ? rateFactor * hardening.strength(next[4]) : -poreViscosity);
  }
};

template <class T>
struct AddMeanRate {
  std::int64_t count;
  Deviator<T> mean;
  T* rate;

  HPP_HD void operator()(std::int64_t cell) const {
    writeCell(rate, count, cell, readCell<5>(rate, count, cell) + mean);
  }
};

template <class T>
struct FindVoxelRates {
  std::int64_t count;
  T meanRate;
  Vector3<T> meanSpin;
  const T* rate;
  const T* stress;
  const T* localSpin;
  const T* plastic;
  const T* oldPower;
  T* rates;
  T* meanPower;

  HPP_HD void operator()(std::int64_t cell) const {
    const Vector3<T> spin =
        meanSpin + meanRate * (readCell<3>(localSpin, count, cell) - readCell<3>(plastic, count, cell));
    const T power = T(pascalsPerMegapascal) * meanRate *
                    dot(readCell<5>(stress, count, cell), readCell<5>(rate, count, cell));
    writeCell(rates, count, cell,
              Vector<T, 5>{spin[0], spin[1], spin[2], meanRate * plastic[3 * count + cell], power});
    meanPower[cell] = (oldPower[cell] + power) / 2;
  }
};

/// The trapezoid rule.
template <class T>
struct CorrectVoxels {
  std::int64_t count;
  T time;
  const T* oldRates;
  const T* newRates;
  T* state;

  HPP_HD void operator()(std::int64_t cell) const {
    const Vector<T, 4> change =
        time / 2 * (readCell<4>(oldRates, count, cell) + readCell<4>(newRates, count, cell));
    writeCell(state, count, cell, movedOn(readCell<5>(state, count, cell), change));
  }
};

/// Copies some cells of an array, component by component.
template <class T>
struct SampleVoxels {
  const T* source;
  std::int64_t count;
  const std::int64_t* cells;
  std::int64_t samples;
  T* target;

  HPP_HD void operator()(std::int64_t index) const {
    target[index] = source[index / samples * count + cells[index % samples]];
  }
};

template <class T>
struct ExportVoxels {
  std::int64_t count;
  const T* state;
  const std::uint8_t* solid;
  Quaternion<double>* orientations;
  double* weights;

  HPP_HD void operator()(std::int64_t cell) const {
    orientations[cell] = cast<double>(readCell<4>(state, count, cell));
    weights[cell] = solid[cell];
  }
};

}  // namespace hpp::detail::inline voxel
