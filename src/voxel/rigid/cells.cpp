#include "voxel/rigid/cells.hpp"

#include "core/constants.hpp"
#include "core/threads.hpp"
#include "grains/quantity_field.hpp"
#include "hpp/core/random.hpp"
#include "voxel/array_loops.hpp"
#include "voxel/own_cells.hpp"

namespace hpp::detail::inline voxel {
namespace {

constexpr int tileWidth = Tiles<float>::width;

/// A GPU needs many runs to stay busy, and a CPU few. It does not depend on the number of threads.
int tilesPerRun(const ExecutionContext& context, std::int64_t count) {
  constexpr std::int64_t mostRuns = 32768;
  return static_cast<int>(std::max<std::int64_t>(count / tileWidth / mostRuns, context.onGpu() ? 1 : 8));
}

std::int64_t runsFor(const ExecutionContext& context, std::int64_t count) {
  const std::int64_t length = std::int64_t{tileWidth} * tilesPerRun(context, count);
  return (count + length - 1) / length;
}

}  // namespace

template <class T>
RigidCells<T>::Layout::Layout(const Material& material, bool isPore)
    : CrystalLayout(material, isPore || material.isProportional() ? Kind::Tabulated : Kind::Rigid),
      rateRows(RateRow::systems +
               (isPore || material.isProportional() ? 0 : static_cast<int>(material.slipSystems().size()))),
      rates(add("rates", rateRows)),
      iterate(add("iterate", IterateRow::end)) {
  initial.resize(rows());
}

template <class T>
RigidCells<T>::RigidCells(const ExecutionContext& context, const Microstructure& grid, int phase,
                          std::span<const std::int64_t> cells, const Material& material,
                          const MechanicsOptions& options)
    : context_(suitedToCells(context, ownCells(context, grid.cells).count)),
      material_(material),
      layout_(material, phase < 0),
      cells_(context, ownCells(context, grid.cells).count, cells),
      tables_(context, material),
      hardening_(tables_.model()),
      store_(context_, layout_, layout_.initial, layout_.rateRows, std::ssize(cells),
             [&, first = ownCells(context, grid.cells).first](std::int64_t at) {
               if (phase < 0) return InitialGrain{{1, 0, 0, 0}};
               return grainOfCell(grid.texture.orientation(grid.values[first + cells[at]]), material,
                                  first + cells[at]);
             }),
      exactMap_(exactMap(phase < 0)),
      sum_(context_.alone(), SumRow::end * tileWidth) {
  if (phase >= 0) useDatabase(context, options);
}

template <class T>
void RigidCells<T>::useDatabase(const ExecutionContext& context, const MechanicsOptions& options) {
  const Evaluator evaluator = options.evaluatorFor(material_);
  if (evaluator == Evaluator::Exact) return;
  const std::optional<CrystalDatabase> given = options.databaseFor(material_);
  database_.emplace(
      context.alone(), evaluator,
      given ? *given : CrystalDatabase::build(context, material_, DatabaseSettings::forReturnMap()));
  const auto take = [&]<class Reader>(const Reader& reader) {
    fastMap_ = ProportionalMap<Reader>{HardeningCurve<T>(material_.hardening),
                                       static_cast<T>(material_.rateSensitivity), reader};
  };
  std::visit(take, database_->reader());
  chooseAudited(options);
}

/// One cell from each of equal runs of the whole phase.
template <class T>
void RigidCells<T>::chooseAudited(const MechanicsOptions& options) {
  const Split split = splitOf(context_, store_.count());
  const std::int64_t samples = options.auditedAmong(split.total);
  auditWeight_ = static_cast<double>(split.total) / static_cast<double>(samples);
  std::vector<std::int64_t> grains;
  for (std::int64_t run = 0; run < samples; ++run) {
    const double place =
        static_cast<double>(run) + toUniform(randomBits(0, RandomPurpose::AuditSample, run)[0]);
    const std::int64_t grain = static_cast<std::int64_t>(place * auditWeight_) - split.own.first;
    if (grain >= 0 && grain < split.own.count) grains.push_back(grain);
  }
  audited_ = {context_, grains};
  auditState_ = {context_.device, Tiles<T>::padded(audited_.size()) * layout_.rows()};
  auditField_ = {context_.device, 5 * audited_.size()};
  auditRises_ = {context_.device, audited_.size()};
  auditPairs_ = {context_.device, 10 * audited_.size()};
}

template <class T>
double RigidCells<T>::bytesPerCell(const Material& material) {
  const Layout layout(material, false);
  return static_cast<double>(sizeof(T)) * (layout.rows() + layout.rateRows + IterateRow::end + 1);
}

template <class T>
auto RigidCells<T>::exactMap(bool isPore) const -> Map {
  if (isPore) return PoreMap<T>();
  if (!material_.isProportional()) return GeneralMap<T>{RigidFlow<T>(material_)};
  const HardeningCurve<T> curve(material_.hardening);
  const auto sensitivity = static_cast<T>(material_.rateSensitivity);
  const RigidFlow<T> flow(material_);
  if constexpr (std::is_same_v<T, float>) {
    if (flow.systemCount() == 12) return UnrolledMap<T>{curve, sensitivity, {flow}};
  }
  return ProportionalMap<ReturnMapSolve<T>>{curve, sensitivity, {flow}};
}

template <class T>
void RigidCells<T>::setConditions(const LogUnits& units, double temperature, double activationEnergy) {
  units_ = units;
  hardening_ = tables_.model();
  if (activationEnergy == 0) return;
  hardening_.activation = static_cast<T>(activationEnergy / gasConstant);
  hardening_.referenceTemperature = static_cast<T>(temperature);
}

template <class T>
CellArrays<T> RigidCells<T>::arraysOver(Tiles<T> state, std::int64_t count, const GridPlaces& grid) const {
  return {
      {grid, hardening_, layout_.places.hardening, state, state.fromRow(layout_.rates), store_.response()},
      count,
      state.fromRow(layout_.iterate)};
}

template <class T>
CellArrays<T> RigidCells<T>::arrays() const {
  CellArrays<T> cells = arraysOver(store_.mutableState(), store_.count(), cells_.places());
  if (copy_.size() > 0) cells.iterate = {copy_.data(), IterateRow::end};
  return cells;
}

template <class T>
void RigidCells<T>::copyIterate() {
  dropCopy();
  const Tiles<T> iterate = arrays().iterate;
  copy_ = {context_.device, Tiles<T>::padded(store_.count()) * IterateRow::end};
  forEach(context_, store_.count(), PickGrains<T>{iterate, nullptr, arrays().iterate});
}

template <class T>
Sums RigidCells<T>::run(Map& map, const CellArrays<T>& cells, Sweep<T> sweep) {
  const std::int64_t runs = runsFor(context_, cells.count);
  if (runs == 0) return {};
  constexpr int columns = SumRow::end * tileWidth;
  if (partials_.size() < runs * columns) partials_ = {context_.device, runs * columns};
  sweep.motion.temperature = static_cast<T>(material_.temperatureOr(sweep.motion.temperature));
  const auto launch = [&]<class Chosen>(Chosen& chosen) {
    if constexpr (std::is_same_v<typename Chosen::Scalar, T>) {
      chosen.setUnits(material_, units_);
      forEachLanes(
          context_, runs * tileWidth,
          SweepCells<Chosen>{
              cells, sweep, tilesPerRun(context_, cells.count), {partials_.data(), SumRow::end}, chosen});
    }
  };
  std::visit(launch, map);
  const std::vector<double> byLane = sum_(partials_.data(), runs, columns);
  Sums sums{};
  for (int column = 0; column < columns; ++column) sums[column / tileWidth] += byLane[column];
  return sums;
}

template <class T>
Sums RigidCells<T>::sweep(Sweep<T> sweep, bool exactly) {
  return run(fastMap_ && !exactly ? *fastMap_ : exactMap_, arrays(), sweep);
}

template <class T>
void RigidCells<T>::findRates(T powerUnit, const T* oldPower, T* field) {
  forEachLanes(context_, store_.count(), FindRates<T>{arrays(), powerUnit, oldPower, field});
}

template <class T>
double RigidCells<T>::advance(Motion<T> motion, const Vector<T, 2>& meanWeights) {
  motion.temperature = static_cast<T>(material_.temperatureOr(motion.temperature));
  forEachLanes(context_, store_.count(), TakeMotion<T>{arrays(), motion, meanWeights});
  if (layout_.rateRows == RateRow::systems) return 0;
  return store_.meanResponse(1)[0] /
         std::ranges::min(material_.slipSystems(), {}, &SlipSystem::rateSensitivity).rateSensitivity;
}

// The strain rates of the grid are stationary for its work, so a change in the flow rule reaches the mean
// stress only through the work that it adds at those rates. At the same drive an exact solve has a stress
// that is larger by e and a stretching d that is smaller by e, and the power law makes that work e : (d + m
// stress).
template <class T>
AuditSums RigidCells<T>::audit(Motion<T> motion) {
  const std::int64_t samples = audited_.size();
  if (samples == 0) return {};
  const CellArrays<T> sample = arraysOver({auditState_.data(), layout_.rows()}, samples, {samples, nullptr});
  if (motion.rise != nullptr) {
    forEach(context_, samples,
            PickValues<T>{cells_.places(), audited_.data(), motion.rise, auditRises_.data()});
    motion.rise = auditRises_.data();
  }
  const auto respond = [&](Map& map) {
    forEach(context_, samples, PickGrains<T>{store_.mutableState(), audited_.data(), sample.state});
    run(map, sample, {motion, {}, 0, false, auditField_.data()});
    std::vector<Deviator<T>> pairs(2 * samples);
    forEach(context_, auditPairs_.size(),
            CopyRows<T>{sample.iterate, 0, IterateRow::stretching, 10, auditPairs_.data(), true});
    copyBytes(context_, pairs.data(), auditPairs_.data(), auditPairs_.bytes());
    return pairs;
  };
  const std::vector<Deviator<T>> fast = respond(fastMap_.value());
  const std::vector<Deviator<T>> exact = respond(exactMap_);
  AuditSums sums;
  for (std::int64_t at = 0; at < samples; ++at) {
    const Deviator<double> stress = cast<double>(exact[2 * at + 1]);
    const Deviator<double> error = stress - cast<double>(fast[2 * at + 1]);
    const double work = dot(error, cast<double>(exact[2 * at]) + material_.rateSensitivity * stress);
    sums.work += auditWeight_ * work;
    sums.workVariance += auditWeight_ * (auditWeight_ - 1) * work * work;
    sums.squaredError += auditWeight_ * dot(error, error);
    sums.squaredStress += auditWeight_ * dot(stress, stress);
    sums.cells += auditWeight_;
  }
  return sums;
}

template <class T>
void RigidCells<T>::read(VoxelQuantity quantity, const Share& cells, T scale, std::vector<T>& values) const {
  const CellArrays<T> all = arrays();
  const Tiles<T> source =
      quantity == VoxelQuantity::Stress ? all.iterate.fromRow(IterateRow::stress)
      : quantity == VoxelQuantity::StrainRate
          ? all.iterate.fromRow(IterateRow::stretching)
          : all.state.fromRow(quantity == VoxelQuantity::Slip ? CrystalRows::slip : CrystalRows::orientation);
  const int rows = componentsOf(quantity);
  forEachPiece(cells_.grainsIn(cells), 1 << 16, [&](const Share& grains) {
    Buffer<T> staged(context_.device, grains.count * rows);
    forEach(context_, staged.size(), CopyRows<T>{source, grains.first, 0, rows, staged.data(), true});
    const std::vector<T> found = staged.toHost(context_);
    const std::vector<std::int64_t> places = cells_.cellsOf(grains);
    for (std::int64_t at = 0; at < grains.count; ++at) {
      for (int row = 0; row < rows; ++row)
        values[row * cells.count + places[at] - cells.first] = scale * found[at * rows + row];
    }
  });
}

template <class T>
std::vector<StateField> RigidCells<T>::fields() const {
  std::vector<StateField> fields = store_.fields();
  if (!tracksStrain_) return fields;
  fields.push_back(splitField<T>(
      context_, "strain", splitOf(context_, store_.count()), 5,
      [this](const Share& grains) {
        std::vector<T> values(5 * grains.count);
        copyBytes(context_, values.data(), strain_.data() + 5 * grains.first, values.size() * sizeof(T));
        return values;
      },
      [this](const Share& grains, const T* values) {
        copyBytes(context_, strain_.data() + 5 * grains.first, values, 5 * grains.count * sizeof(T));
      }));
  return fields;
}

template <class T>
void RigidCells<T>::trackStrain(bool tracks) {
  tracksStrain_ = tracks;
  for (Buffer<T>* array : {&strain_, &lastStretching_}) {
    *array = {context_.device, tracks ? 5 * store_.count() : 0};
    array->zero(context_);
  }
}

template <class T>
void RigidCells<T>::addStrain(const Vector<T, 2>& weights) {
  if (strain_.size() == 0) return;
  const auto add = [&](T weight) {
    forEach(context_, strain_.size(),
            Combine<T>{strain_.data(), 1, strain_.data(), weight, lastStretching_.data()});
  };
  add(weights[0]);
  forEach(context_, strain_.size(),
          CopyRows<T>{arrays().iterate, 0, IterateRow::stretching, 5, lastStretching_.data(), true});
  add(weights[1]);
}

template <class T>
void RigidCells<T>::readStrains(std::span<Deviator<float>> strains) const {
  const std::vector<T> values = strain_.toHost(context_);
  const std::vector<std::int64_t> places = cells_.cellsOf({0, store_.count()});
  for (std::size_t at = 0; at < values.size(); ++at)
    strains[places[at / 5]][static_cast<int>(at % 5)] = static_cast<float>(values[at]);
}

template <class T>
void RigidCells<T>::writeField(std::string_view quantity, std::span<float> field) const {
  writeQuantity(store_, layout_, cells_, quantity, field);
}

template <class T>
std::vector<PoleFigure> RigidCells<T>::poleFigures() const {
  PoleFigureCounter counter(context_, material_.lattice, material_.cell());
  store_.countPoles({1, 0, 0, 0}, counter);
  return counter.figures();
}

template <class T>
void RigidCells<T>::setState(const Buffer<T>& field) {
  forEach(context_, store_.count(), TakeState<T>{arrays(), field.data()});
}

template class RigidCells<float>;
template class RigidCells<double>;

}  // namespace hpp::detail::inline voxel
