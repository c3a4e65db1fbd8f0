// The gradient, divergence and Laplacian that a PoissonSolver on the same grid inverts exactly.
#pragma once

#include <array>

#include "hpp/poisson/grid.hpp"
#include "hpp/poisson/values.hpp"

namespace hpp {

/// Works in real space on a whole box, in the order of the context's stream. T is float or double.
/// Stencils reach past a wall through the even (Neumann) or odd (Dirichlet) image of u. An output must not
/// share storage with an input.
template <class T>
class PoissonOperators {
 public:
  PoissonOperators(const ExecutionContext& context, PoissonGrid grid);

  /// The sizes of a vector's component. It lies on faces along its own axis, and for C6i along all three.
  /// Face j is on the low side of cell j; a periodic axis has n faces, and any other n + 1.
  [[nodiscard]] Cell componentSizes(int axis) const;

  /// Writes one component of the gradient.
  void gradient(int axis, GridValues<const T> u, GridValues<T> component);

  /// With a compact scheme, a component must be zero on a wall where the gradient's is.
  void divergence(const std::array<GridValues<const T>, 3>& components, GridValues<T> result);

  /// Writes L u - screening u.
  void apply(GridValues<const T> u, GridValues<T> result, double screening = 0);

  void setLengths(const Vector3<double>& lengths);

 private:
  enum class Target { Faces, Centres };

  /// The derivative along `axis`, with C6i's interpolations along the other two. Adds if `accumulate`.
  void differentiate(int axis, Target target, FieldAccessor<const T> input, FieldAccessor<T> output,
                     bool accumulate);
  FieldAccessor<T> scratch(int index, const Cell& sizes);

  ExecutionContext context_;
  PoissonGrid grid_;
  Buffer<T> slopeAtFaces_;  ///< Of the uniform coordinate along a stretched y.
  Buffer<T> slopeAtCentres_;
  std::array<Buffer<T>, 3> scratch_;  ///< Made on first use.
};

}  // namespace hpp
