#include "hpp/poisson/operators.hpp"

#include <limits>

#include "field/for_each_cell.hpp"
#include "poisson/discretisation.hpp"
#include "poisson/filter.hpp"

namespace hpp {
namespace {

using namespace detail;

std::int64_t faceCount(const PoissonGrid& grid, int axis) {
  return grid.cells[axis] + (grid.boundaries[axis] == Boundary::Periodic ? 0 : 1);
}

CellInterval boxOf(const Cell& sizes) { return {{0, 0, 0}, sizes - Cell{1, 1, 1}}; }

/// All but the arrays.
template <class T>
FilterLine<T> filterAlong(const PoissonGrid& grid, int axis, bool toFaces, bool derivative) {
  FilterLine<T> filter{};
  filter.axis = axis;
  filter.cells = static_cast<int>(grid.cells[axis]);
  filter.outputSize = toFaces ? static_cast<int>(faceCount(grid, axis)) : filter.cells;
  filter.toFaces = toFaces;
  filter.periodic = grid.boundaries[axis] == Boundary::Periodic;
  // A derivative on the way back acts on a derivative of u, whose image has the other sign.
  const bool opposite = derivative && !toFaces;
  filter.imageSigns = {T(isDirichlet(grid.boundaries[axis], Side::Low) != opposite ? -1 : 1),
                       T(isDirichlet(grid.boundaries[axis], Side::High) != opposite ? -1 : 1)};

  const auto [coupling, inner, outer] = derivative ? derivativeStencil(grid.scheme) : interpolationStencil;
  const double root = std::sqrt(1 - 4 * coupling * coupling);
  const double decay = -2 * coupling / (1 + root);
  const double scale = 1 / (root * (derivative ? grid.spacing(axis) : 1));
  filter.weights = {static_cast<T>(scale * inner), static_cast<T>(scale * outer)};
  filter.signBelow = derivative ? -1 : 1;
  filter.decay = static_cast<T>(decay);
  if (decay != 0)
    filter.runUp = 1 + static_cast<int>(std::log(std::numeric_limits<T>::epsilon()) / std::log(-decay));
  return filter;
}

template <class T>
Buffer<T> upload(const ExecutionContext& context, const std::vector<double>& values) {
  return Buffer<T>(context, std::vector<T>(values.begin(), values.end()));
}

template <class T>
void requireApart(const FieldAccessor<const T>& input, const FieldAccessor<T>& output) {
  if (input.origin == output.origin) throw InputError("an operator cannot write over its input");
}

}  // namespace

template <class T>
PoissonOperators<T>::PoissonOperators(const ExecutionContext& context, PoissonGrid grid)
    : context_(context), grid_(std::move(grid)) {
  grid_.validate();
  if (!isStretched(grid_)) return;
  const AxisMetric metric(grid_, 1);
  slopeAtFaces_ = upload<T>(context, metric.atFaces);
  slopeAtCentres_ = upload<T>(context, metric.atCentres);
}

template <class T>
Cell PoissonOperators<T>::componentSizes(int axis) const {
  requireAxis(axis);
  Cell sizes = grid_.cells;
  for (int other = 0; other < 3; ++other) {
    if (other == axis || grid_.scheme == PoissonScheme::C6i) sizes[other] = faceCount(grid_, other);
  }
  return sizes;
}

template <class T>
void PoissonOperators<T>::gradient(int axis, GridValues<const T> u, GridValues<T> component) {
  const auto input = u.accessor(context_.device, grid_.cells, "u");
  const auto output = component.accessor(context_.device, componentSizes(axis), "the gradient's component");
  requireApart(input, output);
  differentiate(axis, Target::Faces, input, output, false);
}

template <class T>
void PoissonOperators<T>::divergence(const std::array<GridValues<const T>, 3>& components,
                                     GridValues<T> result) {
  const auto output = result.accessor(context_.device, grid_.cells, "the divergence");
  std::array<FieldAccessor<const T>, 3> inputs;
  for (int axis = 0; axis < 3; ++axis) {
    inputs[axis] = components[axis].accessor(context_.device, componentSizes(axis), "a vector's component");
    requireApart(inputs[axis], output);
  }
  for (int axis = 0; axis < 3; ++axis) differentiate(axis, Target::Centres, inputs[axis], output, axis > 0);
}

template <class T>
void PoissonOperators<T>::apply(GridValues<const T> u, GridValues<T> result, double screening) {
  requireScreening(screening);
  const auto input = u.accessor(context_.device, grid_.cells, "u");
  const auto output = result.accessor(context_.device, grid_.cells, "the result");
  requireApart(input, output);
  forEachCell(context_, boxOf(grid_.cells), ScaleValues<T>{input, output, static_cast<T>(-screening)});
  for (int axis = 0; axis < 3; ++axis) {
    const FieldAccessor<T> component = scratch(2, componentSizes(axis));
    differentiate(axis, Target::Faces, input, component, false);
    differentiate(axis, Target::Centres, component, output, true);
  }
}

template <class T>
void PoissonOperators<T>::setLengths(const Vector3<double>& lengths) {
  requireLengths(lengths);
  grid_.lengths = lengths;
}

template <class T>
void PoissonOperators<T>::differentiate(int axis, Target target, FieldAccessor<const T> input,
                                        FieldAccessor<T> output, bool accumulate) {
  const bool toFaces = target == Target::Faces;
  Cell sizes = toFaces ? grid_.cells : componentSizes(axis);
  // The derivative is the last of the three steps.
  for (int step = grid_.scheme == PoissonScheme::C6i ? 0 : 2; step < 3; ++step) {
    const int along = (axis + step + 1) % 3;
    const bool last = step == 2;
    FilterLine<T> filter = filterAlong<T>(grid_, along, toFaces, last);
    sizes[along] = filter.outputSize;
    filter.input = input;
    filter.output = last ? output : scratch(step, sizes);
    filter.accumulate = last && accumulate;
    if (last && along == 1) filter.scales = (toFaces ? slopeAtFaces_ : slopeAtCentres_).data();
    CellInterval starts = boxOf(sizes);
    if (filter.decay != 0) starts.max[along] = 0;
    forEachCell(context_, starts, filter, boxOf(sizes).count() / starts.count());
    input = filter.output;
  }
}

template <class T>
FieldAccessor<T> PoissonOperators<T>::scratch(int index, const Cell& sizes) {
  if (scratch_[index].size() == 0) {
    scratch_[index] =
        Buffer<T>(context_.device, faceCount(grid_, 0) * faceCount(grid_, 1) * faceCount(grid_, 2));
  }
  return {scratch_[index].data(), {1, sizes[0], sizes[0] * sizes[1], 0}};
}

template class PoissonOperators<float>;
template class PoissonOperators<double>;

}  // namespace hpp
