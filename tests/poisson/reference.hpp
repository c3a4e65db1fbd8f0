// A slow Laplacian in real space that shares no code with the library, and helpers for the Poisson tests.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hpp/poisson/solver.hpp"
#include "support/support.hpp"

namespace hpp::test {

/// One for each cell, with x running fastest.
using Values = std::vector<double>;

inline constexpr PoissonScheme schemes[] = {PoissonScheme::Fd2, PoissonScheme::C6, PoissonScheme::C6i};

/// The specified limits of a round trip's residual, relative to max |f|.
template <class T>
inline constexpr double residualLimit = std::is_same_v<T, float> ? 1e-5 : 1e-12;

/// L as dense matrices along each axis.
class ReferenceLaplacian {
 public:
  explicit ReferenceLaplacian(const PoissonGrid& grid);

  /// L u - screening u.
  [[nodiscard]] Values apply(const Values& u, double screening) const;

  /// Weighted by cell volume.
  [[nodiscard]] double mean(const Values& u) const;

 private:
  using Matrix = std::vector<Values>;  ///< By column.
  [[nodiscard]] Values applyAlong(int axis, const Matrix& matrix, const Values& u) const;

  Cell cells_;
  Matrix secondDerivative_[3];
  Matrix smoothing_[3];
  Values widthsAlongY_;
};

/// With the spacings 0.3, 0.11 and 0.7.
PoissonGrid gridOf(const Cell& cells, const std::string& code, PoissonScheme scheme = PoissonScheme::Fd2);

/// All 27 of P, N and D.
std::vector<std::string> everyCode();

/// Any size up to 9, any boundaries, any scheme and any stretching that goes with them.
PoissonGrid randomGrid(unsigned seed);
FaceStretching randomFaces(std::int64_t cells, unsigned seed);

/// runRanksInProcess(). On a GPU the ranks take turns between their exchanges, because compute-sanitizer's
/// racecheck hangs when several threads launch kernels at once.
void onRanks(int rankCount, const std::function<void(Transport&)>& work);

/// For a failure's message.
std::string describe(const PoissonGrid& grid);

Values randomValues(const Cell& cells, unsigned seed);
Values sampled(const PoissonGrid& grid, const std::function<double(double, double, double)>& function);

/// Both return NaN if any value is.
double maxMagnitude(const Values& values);
double maxDifference(const Values& a, const Values& b);

template <class T>
Buffer<T> upload(const Values& values) {
  return Buffer<T>(context(), std::vector<T>(values.begin(), values.end()));
}

template <class T>
Values download(const Buffer<T>& buffer) {
  const std::vector<T> values = buffer.toHost(context());
  return {values.begin(), values.end()};
}

template <class T>
Values solved(PoissonSolver<T>& solver, const Values& f, double screening = 0) {
  Buffer<T> values = upload<T>(f);
  solver.solve(values, screening);
  return download(values);
}

template <class T = double>
Values solved(const PoissonGrid& grid, const Values& f, double screening = 0,
              const PoissonOptions& options = {}) {
  return solved(*makePoissonSolver<T>(context(), grid, options), f, screening);
}

/// Forms f from a random u, solves, and checks the residual; without screening and with it.
template <class T>
void checkRoundTrip(const PoissonGrid& grid) {
  const ReferenceLaplacian laplacian(grid);
  const auto solver = makePoissonSolver<T>(context(), grid);
  for (const double screening : {0.0, 2.5}) {
    const Values f = laplacian.apply(randomValues(grid.cells, 1), screening);
    const Values u = solved(*solver, f, screening);
    INFO(describe(grid), ", screening ", screening);
    CHECK(maxDifference(laplacian.apply(u, screening), f) <= residualLimit<T> * maxMagnitude(f));
  }
}

}  // namespace hpp::test
