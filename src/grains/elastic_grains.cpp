#include "grains/elastic_grains.hpp"

#include "core/dispatch.hpp"
#include "grains/grain_loops.hpp"
#include "loading/kinematics.hpp"
#include "taylor/archive.hpp"

namespace hpp::detail::inline grains {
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

/// Between arrays of tiles.
template <class T>
void copyPoint(const T* source, std::int64_t from, T* target, std::int64_t to, int rows) {
  source += Tiles::offset(from, rows);
  target += Tiles::offset(to, rows);
  for (int at = 0; at < rows * Tiles::width; at += Tiles::width) target[at] = source[at];
}

/// The CPU's kernels work on the padding too.
template <class T>
void padWithLast(std::vector<T>& tiles, std::int64_t points, int rows) {
  for (std::int64_t at = points; at < Tiles::padded(points); ++at)
    copyPoint(tiles.data(), points - 1, tiles.data(), at, rows);
}

/// From [point][row].
template <class T>
std::vector<T> tiled(const std::vector<T>& values, int rows) {
  const std::int64_t points = std::ssize(values) / rows;
  std::vector<T> tiles(Tiles::padded(points) * rows);
  for (std::int64_t at = 0; at < points; ++at) {
    for (int row = 0; row < rows; ++row)
      tiles[Tiles::offset(at, rows) + row * Tiles::width] = values[at * rows + row];
  }
  return tiles;
}

}  // namespace

template <class T>
ElasticPoints<T>::ElasticPoints(const ExecutionContext& context, const Material& material, std::int64_t count,
                                const std::function<InitialPoint(std::int64_t)>& initialPoint,
                                const Diffraction& diffraction, std::int64_t cellCount,
                                std::span<const std::int64_t> cells)
    : context_(context),
      material_(material),
      flow_(std::make_unique<ElasticFlow<T>>(material)),
      count_(count),
      split_(splitOf(context, count)),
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
      sum_(context.alone(), std::max(ResponseRow::end, 2 * channels_)) {
  response_.zero(context);
  const ElasticState<T> initial = flow_->initialState({});
  for (std::int64_t first = 0; first < count_; first += stagedPoints) {
    const std::int64_t points = Tiles::padded(std::min(stagedPoints, count_ - first));
    std::vector<T> state(points * stateRows_);
    std::vector<T> weights(points);
    for (std::int64_t at = 0; at < points; ++at) {
      T* rows = state.data() + Tiles::offset(at, stateRows_);
      const InitialPoint point = initialPoint(std::min(first + at, count_ - 1));
      writeRows<ScalarRows<T>>(rows, StateRow::orientation, cast<T>(point.orientation));
      for (int s = 0; s < flow_->systemCount(); ++s)
        writeRows<ScalarRows<T>>(rows, StateRow::systems + s, Vector<T, 1>{initial.resistance[s]});
      if (cellCount > 0) writeRows<ScalarRows<T>>(rows, stateRows_ - 9, flattened(identityMatrix<T>()));
      if (first + at < count_) weights[at] = static_cast<T>(point.weight);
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
std::vector<double> ElasticPoints<T>::sumPartials(std::int64_t rows, int columns) {
  std::vector<double> sums = rows > 0 ? sum_(partials_.data(), rows, columns) : std::vector<double>(columns);
  reduceOverRanks(context_, sums);
  return sums;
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
  std::vector<double> means = sumPartials(runs * groups, rows);
  for (double& value : means) value /= static_cast<double>(size());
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
  requireRange(first, count, size());
  const Share part = split_.localPart({first, count});
  Buffer<Quaternion<double>> staged(context_.device, part.count);
  forEach(context_, part.count,
          ExportPoints<T>{accepted_.data(), stateRows_, weights_.data(), part.first, staged.data(), nullptr});
  return gatherToAll(context_, staged.toHost(context_));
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
    counter.add(staged.data(), shares.data(), 1 / static_cast<double>(size()), points);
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
  const std::vector<double> sums = sumPartials(runs, 2 * channels_);
  for (std::size_t at = 0; at < sums.size(); at += 2)
    strains.push_back({sums[at] > 0 ? sums[at + 1] / sums[at] : NAN, sums[at] / static_cast<double>(size())});
}

/// A binary search that leaves the list of cells on the device.
template <class T>
std::int64_t ElasticPoints<T>::pointsBefore(std::int64_t cell) const {
  if (cells_.size() == 0) return std::min(cell, count_);
  std::int64_t low = 0;
  for (std::int64_t high = count_; low < high;) {
    const std::int64_t middle = (low + high) / 2;
    std::int64_t found = 0;
    copyBytes(context_, &found, cells_.data() + middle, sizeof found);
    if (found < cell) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <class T>
template <int N>
std::vector<Vector<T, N>> ElasticPoints<T>::acceptedRows(const Share& points, int firstRow) const {
  static_assert(sizeof(Vector<T, N>) == N * sizeof(T));
  Buffer<Vector<T, N>> staged(context_.device, points.count);
  forEach(context_, N * points.count,
          ExportRows<T>{accepted_.data(), stateRows_, points.first, firstRow, N,
                        reinterpret_cast<T*>(staged.data())});
  return staged.toHost(context_);
}

template <class T>
void ElasticPoints<T>::visit(const Share& cells, const Readings& wanted, const PointVisitor& visitor) const {
  const std::int64_t first = pointsBefore(cells.first);
  forEachPiece({first, pointsBefore(cells.end()) - first}, stagedPoints / 2, [&](const Share& points) {
    const auto pointsIf = [&](bool needed) { return needed ? points : Share{}; };
    const auto orientations =
        acceptedRows<4>(pointsIf(wanted.orientation || wanted.stress), StateRow::orientation);
    const auto stretches = acceptedRows<9>(pointsIf(wanted.stress), StateRow::stretch);
    const auto gradients = acceptedRows<9>(pointsIf(wanted.deformation), stateRows_ - 9);
    const auto slips = acceptedRows<1>(pointsIf(wanted.slip), StateRow::slip);
    std::vector<std::int64_t> places(points.count);
    if (cells_.size() == 0) {
      std::iota(places.begin(), places.end(), points.first);
    } else {
      copyBytes(context_, places.data(), cells_.data() + points.first, places.size() * sizeof(std::int64_t));
    }
    for (std::int64_t at = 0; at < points.count; ++at) {
      PointReading reading{};
      if (wanted.orientation) reading.orientation = normalized(cast<double>(orientations[at]));
      if (wanted.stress)
        reading.kirchhoffStress =
            toMatrix(cast<double>(flow_->kirchhoffStress(orientations[at], unflattened(stretches[at]))));
      if (wanted.deformation) reading.deformationGradient = unflattened(cast<double>(gradients[at]));
      if (wanted.slip) reading.slip = slips[at][0];
      visitor(places[at], reading);
    }
  });
}

template <class T>
std::vector<T> ElasticPoints<T>::tilesAround(const Share& points) const {
  const std::int64_t first = points.first - points.first % Tiles::width;
  std::vector<T> tiles((Tiles::padded(points.end()) - first) * stateRows_);
  copyBytes(context_, tiles.data(), accepted_.data() + first * stateRows_, tiles.size() * sizeof(T));
  return tiles;
}

// The saved tiles are those of one rank that holds all the points.
template <class T>
void ElasticPoints<T>::save(std::ostream& stream) const {
  const bool alone = context_.rankCount() == 1;
  const auto read = [&](const Share& points) {
    std::vector<T> tiles = tilesAround(points);
    if (alone) return tiles;
    std::vector<T> values(points.count * stateRows_);
    const ExportRows<T> untile{tiles.data(), stateRows_,   points.first % Tiles::width, 0,
                               stateRows_,   values.data()};
    forEach(context_.host(), std::ssize(values), untile);
    return values;
  };
  const auto write = [&](OutputArchive& archive) {
    streamToFirst(context_, split_, stagedPoints, read, [&](const Share& piece, std::vector<T>& state) {
      if (!alone) state = tiled(state, stateRows_);
      padWithLast(state, piece.count, stateRows_);
      archive << piece.first << std::as_const(state);
    });
  };
  writeArchive(context_, stream, formatVersion, {{"stage", "elastic points"}}, write);
}

template <class T>
void ElasticPoints<T>::restore(std::istream& stream) {
  const auto read = [&](InputArchive& archive, std::int32_t /*version*/) {
    forEachPiece({0, size()}, stagedPoints, [&](const Share& piece) {
      std::int64_t savedFirst = 0;
      std::vector<T> state;
      archive >> savedFirst >> state;
      if (savedFirst != piece.first || std::ssize(state) != Tiles::padded(piece.count) * stateRows_)
        throw InputError("the saved crystals are damaged");
      const Share part = split_.localPart(piece);
      if (part.count == 0) return;
      const std::int64_t from = split_.own.first + part.first - piece.first;
      const std::int64_t to = part.first % Tiles::width;
      if (from != 0 || to != 0) {
        std::vector<T> tiles = tilesAround(part);
        for (std::int64_t at = 0; at < part.count; ++at)
          copyPoint(state.data(), from + at, tiles.data(), to + at, stateRows_);
        state = std::move(tiles);
      }
      padWithLast(state, to + part.count, stateRows_);
      copyBytes(context_, accepted_.data() + (part.first - to) * stateRows_, state.data(),
                Tiles::padded(to + part.count) * stateRows_ * sizeof(T));
    });
  };
  readArchive(stream, formatVersion, {{"stage", "elastic points"}}, read);
}

template class ElasticPoints<float>;
template class ElasticPoints<double>;

}  // namespace hpp::detail::inline grains
