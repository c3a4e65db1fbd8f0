// The step between the forward and the inverse transform.
#pragma once

#include <memory>

#include "hpp/core/context.hpp"
#include "poisson/modes.hpp"

namespace hpp::detail::inline poisson {

template <class T>
class SpectralStage {
 public:
  virtual ~SpectralStage() = default;

  /// Turns the spectrum of f into that of u. The rank that holds the constant mode also writes to `origin`,
  /// on the device, the mean of f over volume times the size of the transform. That is finite only if all of
  /// f is.
  virtual void run(const ExecutionContext& context, T* values, const Coefficients<T>& coefficients,
                   T* origin) = 0;

  /// If so, run() takes and leaves the spectra of the planes.
  [[nodiscard]] virtual bool transformsZ() const { return false; }

  [[nodiscard]] virtual std::int64_t bytesHeld() const = 0;
};

/// `order` is how the transform took the cells.
template <class T>
std::unique_ptr<SpectralStage<T>> makeSpectralStage(const ExecutionContext& context, const PoissonGrid& grid,
                                                    const Vector3<AxisOrder>& order,
                                                    const SpectrumShare& share, bool lowMemory);

}  // namespace hpp::detail::inline poisson
