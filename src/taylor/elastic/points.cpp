#include "taylor/elastic/points.hpp"

#include "core/dispatch.hpp"
#include "taylor/archive.hpp"
#include "taylor/elastic/point_loops.hpp"
#include "taylor/kinematics.hpp"

namespace hpp::detail {
namespace {

constexpr std::int32_t formatVersion = 1;

/// Points that pass between host and device at a time. Checkpoints depend on it.
constexpr std::int64_t stagedPoints = 1 << 16;

int stateRowsOf(const Material& material, bool onGrid) {
  return StateRow::systems +
         static_cast<int>(material.slipSystems().size()) * (material.backStress.modulus > 0 ? 3 : 2) +
         (onGrid ? 9 : 0);
}

/// Of the runs that a sum is split into. The split depends on the back end, but not on the thread count.
std::int64_t mostRuns(const ExecutionContext& context) { return context.onGpu() ? 8192 : 64; }

}  // namespace

template <class T>
ElasticPoints<T>::ElasticPoints(const ExecutionContext& context, const Material& material,
                                const Texture& texture, const Diffraction& diffraction,
                                std::int64_t cellCount, std::span<const std::int64_t> cells)
    : context_(context),
      material_(material),
      flow_(std::make_unique<ElasticFlow<T>>(material)),
      count_(texture.size()),
      cellCount_(cellCount),
      stateRows_(stateRowsOf(material, cellCount > 0)),
      cells_(context, cells),
      accepted_(context.device, Tiles::padded(count_) * stateRows_),
      trial_(context.device, accepted_.size()),
      response_(context.device, Tiles::padded(count_) * ResponseRow::end),
      weights_(context.device, Tiles::padded(count_)),
      leastCosine_(static_cast<T>(std::cos(diffraction.window))),
      channels_(static_cast<int>(diffraction.reflectionsOf(material.lattice).size() *
                                 diffraction.directions.size())),
      partials_(context.device, mostRuns(context) * std::max(ResponseRow::end, 2 * channels_)),
      sum_(context, std::max(ResponseRow::end, 2 * channels_)) {
  response_.zero(context);
  const ElasticState<T> initial = flow_->initialState({});
  for (std::int64_t first = 0; first < count_; first += stagedPoints) {
    const std::int64_t points = Tiles::padded(std::min(stagedPoints, count_ - first));
    std::vector<T> state(points * stateRows_);
    std::vector<T> weights(points);
    for (std::int64_t at = 0; at < points; ++at) {
      T* rows = state.data() + Tiles::offset(at, stateRows_);
      writeRows<ScalarRows<T>>(rows, StateRow::orientation,
                               cast<T>(texture.orientation(std::min(first + at, count_ - 1))));
      for (int s = 0; s < flow_->systemCount(); ++s)
        writeRows<ScalarRows<T>>(rows, StateRow::systems + s, Vector<T, 1>{initial.resistance[s]});
      if (cellCount > 0) writeRows<ScalarRows<T>>(rows, stateRows_ - 9, flattened(identityMatrix<T>()));
      if (first + at < count_)
        weights[at] = static_cast<T>(texture.weight(first + at) * static_cast<double>(count_));
    }
    for (Buffer<T>* copy : {&accepted_, &trial_})
      copyBytes(context, copy->data() + first * stateRows_, state.data(), state.size() * sizeof(T));
    copyBytes(context, weights_.data() + first, weights.data(), weights.size() * sizeof(T));
  }

  std::vector<Vector3<T>> normals;
  std::vector<int> firstNormals{0};
  for (const std::string& reflection : diffraction.reflectionsOf(material.lattice)) {
    for (const Vector3<double>& normal : planeNormals(material.lattice, material.cOverA, reflection))
      normals.push_back(cast<T>(normal));
    firstNormals.push_back(static_cast<int>(normals.size()));
  }
  std::vector<Vector3<T>> directions;
  directions.reserve(diffraction.directions.size());
  for (const Vector3<double>& direction : diffraction.directions)
    directions.push_back(cast<T>(normalized(direction)));
  normals_ = {context, normals};
  firstNormals_ = {context, firstNormals};
  directions_ = {context, directions};
}

template <class T>
double ElasticPoints<T>::bytesPerPoint(const Material& material, bool onGrid) {
  return static_cast<double>(sizeof(T)) * (2 * stateRowsOf(material, onGrid) + ResponseRow::end + 1);
}

/// Calls launch(kernels, stream or thread count, arrays) for the back end in use.
template <class T>
template <class Launch>
void ElasticPoints<T>::launch(const Launch& launch) {
  const PointArrays<T> arrays{count_,           stateRows_, accepted_.data(), trial_.data(),
                              response_.data(), cellCount_, cells_.data()};
  if constexpr (cudaBuilt) {
    if (context_.onGpu()) return launch(DevicePointKernels<T>(), context_.stream, arrays);
  }
  dispatch(context_.instructionSet, [&](auto set) {
    launch(HostPointKernels<decltype(set)::value, T>(), context_.threadCount(), arrays);
  });
}

template <class T>
PointSums ElasticPoints<T>::update(const PointStep<T>& step) {
  launch([&](auto kernels, auto where, const PointArrays<T>& arrays) {
    kernels.update(where, arrays, step, *flow_);
  });
  const int rows = step.wantsStiffness ? ResponseRow::end : ResponseRow::stiffness;
  const int groups = context_.onGpu() ? Tiles::width : 1;
  const std::int64_t tiles = weights_.size() / Tiles::width;
  const std::int64_t tilesPerRun =
      std::max<std::int64_t>((tiles * groups + mostRuns(context_) - 1) / mostRuns(context_), 4);
  const std::int64_t runs = (tiles + tilesPerRun - 1) / tilesPerRun;
  forEach(
      context_, runs * groups * rows,
      SumResponses<T>{response_.data(), weights_.data(), tiles, tilesPerRun, rows, groups, partials_.data()});
  std::vector<double> means = sum_(partials_.data(), runs * groups, rows);
  for (double& value : means) value /= static_cast<double>(count_);
  const double* measures = &means[ResponseRow::measures];
  PointSums sums{{}, {}, measures[0], measures[1], measures[2], measures[3]};
  std::copy_n(means.begin() + ResponseRow::stress, 6, sums.stress.values);
  std::copy(means.begin() + ResponseRow::stiffness, means.end(), sums.stiffness.values);
  return sums;
}

template <class T>
void ElasticPoints<T>::stiffen(T* field) {
  launch(
      [&](auto kernels, auto where, const PointArrays<T>& arrays) { kernels.stiffen(where, arrays, field); });
}

template <class T>
std::vector<Quaternion<double>> ElasticPoints<T>::orientations(std::int64_t first, std::int64_t count) const {
  requireRange(first, count, count_);
  Buffer<Quaternion<double>> staged(context_.device, count);
  forEach(context_, count,
          ExportPoints<T>{accepted_.data(), stateRows_, weights_.data(), first, staged.data(), nullptr});
  return staged.toHost(context_);
}

template <class T>
std::vector<PoleFigure> ElasticPoints<T>::poleFigures() const {
  PoleFigureCounter counter(context_, material_.lattice, material_.cOverA);
  Buffer<Quaternion<double>> staged(context_.device, std::min(count_, stagedPoints));
  Buffer<double> shares(context_.device, staged.size());
  for (std::int64_t first = 0; first < count_; first += stagedPoints) {
    const std::int64_t points = std::min(stagedPoints, count_ - first);
    forEach(
        context_, points,
        ExportPoints<T>{accepted_.data(), stateRows_, weights_.data(), first, staged.data(), shares.data()});
    counter.add(staged.data(), shares.data(), 1 / static_cast<double>(count_), points);
  }
  return counter.figures();
}

template <class T>
void ElasticPoints<T>::addLatticeStrains(std::vector<LatticeStrain>& strains) {
  if (channels_ == 0) return;
  const std::int64_t runs = std::min(mostRuns(context_), count_);
  forEach(context_, runs,
          SumLatticeStrains<T>{accepted_.data(), stateRows_, weights_.data(), count_, runs, context_.onGpu(),
                               normals_.data(), firstNormals_.data(),
                               static_cast<int>(firstNormals_.size()) - 1, directions_.data(),
                               static_cast<int>(directions_.size()), leastCosine_, partials_.data()});
  const std::vector<double> sums = sum_(partials_.data(), runs, 2 * channels_);
  for (std::size_t at = 0; at < sums.size(); at += 2)
    strains.push_back({sums[at] > 0 ? sums[at + 1] / sums[at] : NAN, sums[at] / static_cast<double>(count_)});
}

template <class T>
void ElasticPoints<T>::visit(const std::function<void(std::int64_t, const PointReading&)>& visitor) const {
  const std::vector<std::int64_t> cells = cells_.toHost(context_);
  for (std::int64_t first = 0; first < count_; first += stagedPoints) {
    const std::int64_t points = std::min(stagedPoints, count_ - first);
    std::vector<T> state(Tiles::padded(points) * stateRows_);
    copyBytes(context_, state.data(), accepted_.data() + first * stateRows_, state.size() * sizeof(T));
    for (std::int64_t at = 0; at < points; ++at) {
      const T* rows = state.data() + Tiles::offset(at, stateRows_);
      const Quaternion<T> orientation = readRows<4, ScalarRows<T>>(rows, StateRow::orientation);
      const Symmetric<T> stress = flow_->kirchhoffStress(
          orientation, unflattened(readRows<9, ScalarRows<T>>(rows, StateRow::stretch)));
      visitor(cells.empty() ? first + at : cells[first + at],
              {normalized(cast<double>(orientation)), toMatrix(cast<double>(stress)),
               unflattened(cast<double>(readRows<9, ScalarRows<T>>(rows, stateRows_ - 9))),
               readRows<1, ScalarRows<T>>(rows, StateRow::slip)[0]});
    }
  }
}

template <class T>
void ElasticPoints<T>::save(std::ostream& stream) const {
  writeArchive(stream, formatVersion, {{"stage", "elastic points"}}, [&](OutputArchive& archive) {
    for (std::int64_t first = 0; first < count_; first += stagedPoints) {
      const std::int64_t points = std::min(stagedPoints, count_ - first);
      std::vector<T> state(Tiles::padded(points) * stateRows_);
      copyBytes(context_, state.data(), accepted_.data() + first * stateRows_, state.size() * sizeof(T));
      archive << first << std::as_const(state);
    }
  });
}

template <class T>
void ElasticPoints<T>::restore(std::istream& stream) {
  readArchive(stream, formatVersion, {{"stage", "elastic points"}},
              [&](InputArchive& archive, std::int32_t /*version*/) {
                for (std::int64_t first = 0; first < count_; first += stagedPoints) {
                  std::int64_t savedFirst = 0;
                  std::vector<T> state;
                  archive >> savedFirst >> state;
                  if (savedFirst != first ||
                      std::ssize(state) != Tiles::padded(std::min(stagedPoints, count_ - first)) * stateRows_)
                    throw InputError("the saved crystals are damaged");
                  copyBytes(context_, accepted_.data() + first * stateRows_, state.data(),
                            state.size() * sizeof(T));
                }
              });
}

template class ElasticPoints<float>;
template class ElasticPoints<double>;

}  // namespace hpp::detail
