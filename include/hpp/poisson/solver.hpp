// The FFT solver of L u - screening u = f, with L a discrete Laplacian.
#pragma once

#include <memory>
#include <optional>

#include "hpp/poisson/grid.hpp"
#include "hpp/poisson/transport.hpp"
#include "hpp/poisson/values.hpp"

namespace hpp {

struct PoissonOptions {
  /// Transforms a few planes at a time, and rebuilds a stretched axis's factors in every solve.
  bool lowMemory = false;

  /// Makes solve() refuse an f whose mean has to be removed, unless that mean is below 1e-12 (float: 1e-5)
  /// of the mean of |f|.
  bool strict = false;

  /// Takes the place of the context's ranks. It must outlive the solver.
  Transport* transport = nullptr;
};

/// T is float or double. On several ranks, values cover slab() and every rank makes the same calls.
/// Where no stream is given, the context's is used. A solver runs one solve at a time.
template <class T>
class PoissonSolver {
 public:
  using OptionalStream = std::optional<Stream>;

  virtual ~PoissonSolver() = default;

  /// Replaces f by u, and allocates nothing. Without screening or a Dirichlet wall, the mean of f is removed
  /// and returned, and u has zero mean; otherwise it returns 0. Means are weighted by cell volume.
  /// Throws InputError, with f intact, for a non-finite f. To check that, it waits for the forward
  /// transform; the rest is left queued on the stream.
  virtual double solve(GridValues<T> values, double screening = 0, OptionalStream stream = {}) = 0;

  /// The same result as solve(), but it does not check the values of f, and so waits only for other ranks.
  virtual void enqueue(GridValues<T> values, double screening = 0, OptionalStream stream = {}) = 0;

  /// Moves a wall's data into f, ahead of a solve: the value of u on a Dirichlet wall, or its outward
  /// derivative on a Neumann wall. Only Fd2 takes data other than zero.
  virtual void addWallData(GridValues<T> f, int axis, Side side, double data, OptionalStream stream = {}) = 0;

  /// The same for data that vary over the wall. They have the shape of slab(), with size 1 along `axis`.
  virtual void addWallData(GridValues<T> f, int axis, Side side, GridValues<const T> data,
                           OptionalStream stream = {}) = 0;

  /// Takes effect from the next call. Needs no new plans, tables or memory.
  virtual void setLengths(const Vector3<double>& lengths) = 0;

  [[nodiscard]] virtual const PoissonGrid& grid() const = 0;

  /// This rank's cells in global indices. Slabs differ in thickness by at most one plane.
  [[nodiscard]] virtual CellInterval slab() const = 0;

  /// On the context's device, cuFFT's work areas included.
  [[nodiscard]] virtual std::int64_t bytesHeld() const = 0;
};

/// A solver on the context's device. Throws InputError, naming the choice that is not supported.
template <class T>
std::unique_ptr<PoissonSolver<T>> makePoissonSolver(const ExecutionContext& context, const PoissonGrid& grid,
                                                    const PoissonOptions& options = {});

}  // namespace hpp
