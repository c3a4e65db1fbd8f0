// The rigid crystals of one phase of a grid, or its pores.
#pragma once

#include <variant>

#include "database/return_map_model.hpp"
#include "grains/cell_list.hpp"
#include "grains/store.hpp"
#include "hpp/voxel/mechanics.hpp"
#include "voxel/rigid/kernels.hpp"

namespace hpp::detail::inline voxel {

using Sums = Vector<double, SumRow::end>;

/// Sums over audited cells, each weighted by the cells that it stands for.
struct AuditSums {
  double work = 0;  ///< To first order, exact solves would add this to the work of the stress.
  double workVariance = 0;
  double squaredError = 0;
  double squaredStress = 0;
  double cells = 0;
};

/// Sums are of this rank's cells alone.
template <class T>
class RigidCells {
 public:
  /// The pores are phase -1, and take the material of a solid. `cells` are the phase's in this rank's slab.
  RigidCells(const ExecutionContext& context, const Microstructure& grid, int phase,
             std::span<const std::int64_t> cells, const Material& material, const MechanicsOptions& options);

  static double bytesPerCell(const Material& material);

  [[nodiscard]] bool readsDatabase() const { return fastMap_.has_value(); }

  /// An activation energy above 0 stands in for the material's, with the constants given at `temperature`.
  void setConditions(const LogUnits& units, double temperature, double activationEnergy);

  /// While there is a copy of the iterate, sweeps change only that.
  void copyIterate();
  void dropCopy() { copy_ = {}; }

  Sums sweep(Sweep<T> sweep, bool exactly);
  void findRates(T powerUnit, const T* oldPower, T* field);

  /// Collective. Returns the mean unevenness of the hardening, over the least m.
  double advance(Motion<T> motion, const Vector<T, 2>& meanWeights);

  [[nodiscard]] AuditSums audit(Motion<T> motion);

  /// Writes a quantity of the grains in a run of cells into `values`, which is [component][cell of the run].
  void read(VoxelQuantity quantity, const Share& cells, T scale, std::vector<T>& values) const;

  /// See writeQuantity().
  void writeField(std::string_view quantity, std::span<float> field) const;

  /// Collective.
  [[nodiscard]] std::vector<double> meanQuantities() { return store_.meanQuantities(layout_.quantities); }
  [[nodiscard]] double total() const { return static_cast<double>(store_.total()); }

  [[nodiscard]] std::vector<PoleFigure> poleFigures() const;

  /// Collective.
  [[nodiscard]] std::vector<StateField> fields() const;

  /// Starts from zero, or stops, the sum of each cell's stretching over time.
  void trackStrain(bool tracks);

  /// Adds the stretching at the last call and the present one, with these weights, if strain is tracked.
  void addStrain(const Vector<T, 2>& weights);

  /// Writes that sum into `strains`, which has an entry for each cell of the slab.
  void readStrains(std::span<Deviator<float>> strains) const;

  /// Takes the orientations and slips from a field of five components.
  void setState(const Buffer<T>& field);

 private:
  struct Layout : CrystalLayout {
    Layout(const Material& material, bool isPore);
    int rateRows;
    int rates;
    int iterate;
  };

  using Map = std::variant<PoreMap<T>, ProportionalMap<ReturnMapSolve<T>>, UnrolledMap<float>, GeneralMap<T>,
                           ProportionalMap<ReturnMapSeries<T>>, ProportionalMap<ReturnMapTable<T>>>;

  [[nodiscard]] Map exactMap(bool isPore) const;
  [[nodiscard]] CellArrays<T> arraysOver(Tiles<T> state, std::int64_t count, const GridPlaces& grid) const;
  [[nodiscard]] CellArrays<T> arrays() const;
  void useDatabase(const ExecutionContext& context, const MechanicsOptions& options);
  void chooseAudited(const MechanicsOptions& options);
  Sums run(Map& map, const CellArrays<T>& cells, Sweep<T> sweep);

  ExecutionContext context_;
  Material material_;
  Layout layout_;
  CellList cells_;
  HardeningTables<T> tables_;
  HardeningModel<T> hardening_;
  mutable GrainStore<T> store_;
  Map exactMap_;
  std::optional<ReturnMapModel<T>> database_;
  std::optional<Map> fastMap_;
  LogUnits units_;
  mutable Buffer<T> copy_;
  bool tracksStrain_ = false;
  mutable Buffer<T> strain_;  ///< These two are [grain][5], and empty unless strain is tracked.
  Buffer<T> lastStretching_;
  Buffer<std::int64_t> audited_;
  double auditWeight_ = 0;  ///< An audited cell stands for so many.
  Buffer<T> auditState_;
  Buffer<T> auditField_;
  Buffer<T> auditRises_;
  Buffer<T> auditPairs_;  ///< Each cell's stretching and stress, on their way to the host.
  Buffer<T> partials_;
  ColumnSums sum_;
};

}  // namespace hpp::detail::inline voxel
