#include "database/table.hpp"

#include <numeric>

#include "core/for_each.hpp"
#include "database/zone.hpp"

namespace hpp::detail::inline database {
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
                                const SeriesSlicer<T>& database, const TableLayout& layout)
    : context_(context),
      thetaAxis_(database.whole_.axes.back()),
      shape_(splineShape(database.slice_.axes)),
      expander_(context, database.slice_, shape_),
      spline_(context.device, storageForNodes<T>(context.device, shape_[0] * shape_[1] * shape_[2])) {
  planFold(database);
  for (int axis = 0; axis < 3; ++axis) {
    resample_.splineShape[axis] = static_cast<int>(shape_[axis]);
    resample_.nodesPerRadian[axis] =
        static_cast<T>(static_cast<double>(shape_[axis]) / database.slice_.axes[axis].period);
    resample_.centre[axis] = static_cast<int>(std::ceil(zoneLimits(lattice)[axis] * layout.nodesPerUnit));
    nodesPerSlice_ *= 2 * resample_.centre[axis] + 1;
  }
  const Vector3<int> shape = 2 * resample_.centre + filled<int, 3>(1);
  resample_.isSplit = layout.slices == 1 && context.onGpu() && std::is_same_v<T, float>;
  const Vector3<int> strides = resample_.strides =
      resample_.isSplit ? splitStrides(shape)
                        : layout.slices * Vector3<int>{shape[1] * shape[2], shape[2], 1};
  lastCell_ = dot(shape - filled<int, 3>(2), strides) + layout.slices - 1;
  const std::int64_t places = std::int64_t{shape[0]} * strides[0];
  table_ = {context.device, storageForNodes<T>(context.device, resample_.isSplit ? places / 2 : places)};
  resample_.table = table_.data();
  resample_.lookups = {{DatabaseLookup<T>::of(lattice), {{0, 1, 0}}, {{0, 0, 0}}}};
  resample_.lookupCount = layout.averaged && lattice != Lattice::Hcp ? 3 : 1;
  resample_.nodesPerUnit = static_cast<T>(layout.nodesPerUnit);
  resample_.spline = spline_.data();
}

template <class T>
void ResponseTable<T>::planFold(const SeriesSlicer<T>& database) {
  const FourierSeries<T>& whole = database.whole_;
  const FourierSeries<T>& slice = database.slice_;
  std::vector<T> gains;
  for (std::int64_t term = 0; term < slice.terms(); ++term) {
    double gain = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double half = pi * slice.wave(term)[axis] / static_cast<double>(shape_[axis]);
      if (half != 0) gain *= std::pow(half / std::sin(half), 4);
    }
    gains.push_back(static_cast<T>(gain));
  }

  const auto placeOf = [&](std::int64_t term) {
    return std::max(database.targets_[term], ~database.targets_[term]);
  };
  std::vector<std::int32_t> starts(slice.terms() + 1);
  for (std::int64_t term = 0; term < whole.terms(); ++term) ++starts[placeOf(term)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<FoldMember> members(whole.terms());
  std::vector<Vector<T, 2>> coefficients(whole.coefficients.size());
  // Each run fills from its end, so that the smallest members are added first.
  for (std::int64_t term = 0; term < whole.terms(); ++term) {
    const std::int64_t at = --starts[placeOf(term)];
    members[at] = {whole.wave(term).back() + thetaAxis_.points / 2, database.targets_[term] < 0 ? -1 : 1};
    for (int function = 0; function < 9; ++function) {
      const std::complex<T> value = whole.coefficients[term * 9 + function];
      coefficients[at * 9 + function] = {value.real(), value.imag()};
    }
  }
  gains_ = {context_, gains};
  starts_ = {context_, starts};
  members_ = {context_, members};
  coefficients_ = {context_, coefficients};
  phases_ = {context_.device, thetaAxis_.points / 2 * 2 + 1};
  folded_ = {context_.device, slice.terms() * 9};
}

template <class T>
TableResponder<T> ResponseTable<T>::fill(double theta, int slice) {
  std::vector<Vector<T, 2>> phases;
  for (int k = -thetaAxis_.points / 2; k <= thetaAxis_.points / 2; ++k) {
    const double angle = 2 * pi * k * theta / thetaAxis_.period;
    phases.push_back(cast<T>(Vector<double, 2>{std::cos(angle), std::sin(angle)}));
  }
  copyBytes(context_, phases_.data(), phases.data(), phases_.bytes());
  forEach(context_, folded_.size(),
          FoldTheta<T>{starts_.data(), members_.data(), coefficients_.data(), phases_.data(), gains_.data(),
                       folded_.data()});
  const Buffer<T>& values = expander_.expand(
      {reinterpret_cast<const std::complex<T>*>(folded_.data()), static_cast<std::size_t>(folded_.size())});
  const std::int64_t nodes = values.size() / 9;
  forEach(context_, nodes, InterleaveNodes<T>{values.data(), nodes, spline_.data()});
  resample_.slice = slice;
  forEach(context_, nodesPerSlice_, resample_);
  return {table_.data(),
          resample_.nodesPerUnit,
          cast<T>(resample_.centre),
          cast<T>(resample_.strides),
          static_cast<T>(lastCell_),
          resample_.strides,
          static_cast<unsigned>(lastCell_)};
}

template class ResponseTable<float>;
template class ResponseTable<double>;

}  // namespace hpp::detail::inline database
