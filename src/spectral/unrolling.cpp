#include "spectral/unrolling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/core/error.hpp"
#include "spectral/spectrum.hpp"

namespace hpp::detail::inline spectral {
namespace {

/// Lagrange's polynomial through the even nodes nearest a place, which counts in their spacing. Unlike one
/// through all the nodes, it does not swing near the ends.
template <class T>
Stencil<T> stencilAt(double place, std::int32_t points) {
  const std::int32_t count = std::min(Stencil<T>::most, points);
  Stencil<T> stencil{
      std::clamp(static_cast<std::int32_t>(place) + 1 - count / 2, 0, points - count), count, {}};
  for (int own = 0; own < count; ++own) {
    double weight = 1;
    for (int other = 0; other < count; ++other) {
      if (other != own) weight *= (place - stencil.first - other) / (own - other);
    }
    stencil.weights[own] = static_cast<T>(weight);
  }
  return stencil;
}

template <class T>
std::vector<Stencil<T>> stencilsOf(const SpectralAxis& axis) {
  const std::int32_t turn = axis.pointsInTurn();
  std::vector<Stencil<T>> stencils;
  for (std::int32_t at = 0; at < turn; ++at) {
    const std::int32_t mirrored = std::min(at, turn - at);
    const double share = (1 - std::cos(2 * pi * mirrored / turn)) / 2;
    stencils.push_back(axis.kind == AxisKind::Even ? stencilAt<T>(share * (axis.points - 1), axis.points)
                                                   : Stencil<T>{mirrored, 1, {1}});
  }
  return stencils;
}

/// The sum of squares of the steps from each node of an axis to the next; the last wraps to the first node.
template <class T>
std::vector<double> squaredSteps(std::span<const T> samples, std::int64_t points, std::int64_t inner) {
  std::vector<double> sums(points);
  for (std::int64_t row = 0; row * inner < std::ssize(samples); ++row) {
    const std::int64_t node = row % points;
    const T* here = &samples[row * inner];
    const T* next = here + (node + 1 < points ? 1 : 1 - points) * inner;
    for (std::int64_t at = 0; at < inner; ++at) {
      const double step = next[at] - here[at];
      sums[node] += step * step;
    }
  }
  return sums;
}

}  // namespace

template <class T>
Buffer<T> unrolled(const ExecutionContext& context, const std::vector<SpectralAxis>& axes,
                   Buffer<T> samples) {
  std::int64_t inner = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); inner *= axis->pointsInTurn(), ++axis) {
    if (axis->isPeriodic()) continue;
    const Buffer<Stencil<T>> stencils(context, stencilsOf<T>(*axis));
    Buffer<T> target(context.device, samples.size() / axis->points * stencils.size());
    const UnrollAxis<T> unroll{stencils.data(), axis->points,   stencils.size(),
                               inner,           samples.data(), target.data()};
    forEach(context, target.size() / inner * unroll.runsInRow(), unroll);
    context.synchronize();  // The arrays that it reads are freed next.
    samples = std::move(target);
  }
  return samples;
}

template <class T>
void requireNoJumps(const std::vector<SpectralAxis>& axes, std::span<const T> samples) {
  // A ramp on six nodes passes this, and noise all but never does.
  constexpr double plainJump = 4.5;
  const std::int64_t nodes = checkedNodeCount(axes);
  for (std::int64_t function = 0; function * nodes < std::ssize(samples); ++function) {
    const std::span<const T> values = samples.subspan(function * nodes, nodes);
    double squares = 0;
    for (const double value : values) squares += value * value;
    // A function that is constant along an axis steps by rounding alone.
    const double rounding = std::pow(100 * std::numeric_limits<T>::epsilon(), 2) * squares;
    std::int64_t inner = nodes;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      inner /= axes[axis].points;
      if (!axes[axis].isPeriodic() || axes[axis].points < 2) continue;
      const std::vector<double> steps = squaredSteps(values, axes[axis].points, inner);
      const double largest = *std::max_element(steps.begin(), steps.end() - 1);
      if (!(steps.back() > plainJump * plainJump * largest + rounding)) continue;
      throw InputError(fmt::format(
          "dataset {} is not periodic along axis {}: from its last node to its first it jumps {:.3g} times "
          "as "
          "far as between any others, which would spoil it between nodes; give that axis bounds, or allow "
          "jumps if this one is real",
          function, axis, std::sqrt(steps.back() / largest)));
    }
  }
}

template Buffer<float> unrolled(const ExecutionContext&, const std::vector<SpectralAxis>&, Buffer<float>);
template Buffer<double> unrolled(const ExecutionContext&, const std::vector<SpectralAxis>&, Buffer<double>);
template void requireNoJumps(const std::vector<SpectralAxis>&, std::span<const float>);
template void requireNoJumps(const std::vector<SpectralAxis>&, std::span<const double>);

}  // namespace hpp::detail::inline spectral
