// Streaming on its own, for users who build a scheme from sweeps. Fluid does not need it.
#pragma once

#include "hpp/field/sweep.hpp"

namespace hpp {

/// Pulls each population from the cell behind it, and writes the velocity (j + F/2) / density. All is in
/// lattice units, and the populations are less their weights. They need fresh ghosts on every axis, one layer
/// more than is swept. T is float or double.
template <class T>
class StreamSweep : public Sweep<T> {
 public:
  /// The fields have 3, 19 and 3 components.
  StreamSweep(FieldHandle<T> itsForce, FieldHandle<T> itsPopulations, FieldHandle<T> itsVelocity)
      : Sweep<T>(itsPopulations), force(itsForce), populations(itsPopulations), velocity(itsVelocity) {}

  const FieldHandle<T> force;
  const FieldHandle<T> populations;
  const FieldHandle<T> velocity;

 protected:
  void apply(const ExecutionContext& context, Block& block, const Field<T>& source, Field<T>& target,
             const CellInterval& cells) override;
};

}  // namespace hpp
