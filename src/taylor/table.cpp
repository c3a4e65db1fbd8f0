#include "taylor/table.hpp"

#include "core/for_each.hpp"
#include "taylor/zone.hpp"

namespace hpp::detail {
namespace {

/// The database's own grid, refined by a whole factor to 3 degrees or less.
std::vector<std::int64_t> splineShape(const std::vector<SpectralAxis>& axes) {
  std::vector<std::int64_t> shape;
  for (const SpectralAxis& axis : axes) {
    const double refinement = std::ceil(axis.period / axis.points / (3 * degree) - 1e-6);
    shape.push_back(axis.points * static_cast<std::int64_t>(std::max(refinement, 1.0)));
  }
  return shape;
}

}  // namespace

template <class T>
ResponseTable<T>::ResponseTable(const ExecutionContext& context, Lattice lattice,
                                const FourierSeries<T>& pattern, const TableLayout& layout)
    : context_(context),
      shape_(splineShape(pattern.axes)),
      expander_(context, pattern, shape_),
      spline_(context.device, shape_[0] * shape_[1] * shape_[2]) {
  for (std::int64_t term = 0; term < pattern.terms(); ++term) {
    double gain = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double half = pi * pattern.wave(term)[axis] / static_cast<double>(shape_[axis]);
      if (half != 0) gain *= std::pow(half / std::sin(half), 4);
    }
    gains_.push_back(static_cast<T>(gain));
  }
  for (int axis = 0; axis < 3; ++axis) {
    resample_.splineShape[axis] = static_cast<int>(shape_[axis]);
    resample_.nodesPerRadian[axis] =
        static_cast<T>(static_cast<double>(shape_[axis]) / pattern.axes[axis].period);
    resample_.centre[axis] = static_cast<int>(std::ceil(zoneLimits(lattice)[axis] * layout.nodesPerUnit));
    nodesPerSlice_ *= 2 * resample_.centre[axis] + 1;
  }
  table_ = {context.device, nodesPerSlice_ * layout.slices};
  resample_.lookups = {{DatabaseLookup<T>::of(lattice), {{0, 1, 0}}, {{0, 0, 0}}}};
  resample_.lookupCount = layout.averaged && lattice != Lattice::Hcp ? 3 : 1;
  resample_.nodesPerUnit = static_cast<T>(layout.nodesPerUnit);
  resample_.spline = spline_.data();
}

template <class T>
TableResponder<T> ResponseTable<T>::fill(const FourierSeries<T>& series, int slice) {
  std::vector<std::complex<T>> coefficients = series.coefficients;
  for (std::size_t at = 0; at < coefficients.size(); ++at) coefficients[at] *= gains_[at / 9];
  const Buffer<T>& values = expander_.expand(coefficients);
  forEach(context_, spline_.size(), InterleaveNodes<T>{values.data(), spline_.size(), spline_.data()});
  resample_.table = table_.data() + slice * nodesPerSlice_;
  forEach(context_, nodesPerSlice_, resample_);
  const Vector3<int>& centre = resample_.centre;
  const Vector3<int> strides{(2 * centre[1] + 1) * (2 * centre[2] + 1), 2 * centre[2] + 1, 1};
  return {table_.data(), resample_.nodesPerUnit, cast<T>(centre), cast<T>(strides),
          static_cast<T>(table_.size() - 1 - strides[0] - strides[1] - strides[2])};
}

template class ResponseTable<float>;
template class ResponseTable<double>;

}  // namespace hpp::detail
