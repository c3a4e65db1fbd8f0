// The grains of one phase under one evaluator. Each rank holds a run of their ids on its device.
#pragma once

#include <algorithm>

#include "core/column_sums.hpp"
#include "core/saved_state.hpp"
#include "database/fused/grain_loops.hpp"
#include "database/response_model.hpp"
#include "hpp/texture/pole_figure.hpp"

namespace hpp::detail::inline database {

/// What the grains need of a load. Their orientations are held in its principal frame.
struct PrincipalLoad {
  double theta = 0;
  Vector3<double> turn{};  ///< The imposed spin over a substep.
  double strain = 0;       ///< |D| over a substep.
  int substeps = 1;
  bool hasOneStep = false;
};

/// A substep of exact solves under a velocity gradient that changes, in the components that are stored.
struct UnsteadyLoad {
  Vector3<double> turn{};  ///< These two are what the gradient at its start would give over the substep.
  double strain = 0;
  UnsteadySubstep<double> substep{};
  bool restarts = false;  ///< The last turns are no guide, so it takes a midpoint step.
};

/// What to do to the grains before a load's first step.
struct LoadChange {
  Quaternion<double> turn;  ///< From the old frame's components to the new one's.
  bool keepGuesses;         ///< The stretching has changed little, so the last stresses are a good start.
  bool sort;
};

template <class T>
class GrainSet {
 public:
  GrainSet(const ExecutionContext& context, const Material& material, const Texture& texture, bool exact);

  static constexpr double bytesPerGrain(bool exact, bool weighted) {
    return sizeof(std::uint32_t) + sizeof(T) * ((exact ? Column::end : Column::guess) + (weighted ? 1 : 0));
  }

  /// Over all ranks.
  [[nodiscard]] std::int64_t size() const { return total_; }
  [[nodiscard]] const Share& share() const { return share_; }

  /// An advance() that starts a load must come next.
  void change(const LoadChange& change);

  /// Queues up to maxStepsPerPass steps. `records`, on the device, may be null.
  void advance(const ResponseModel<T>& model, const PrincipalLoad& load, int steps, bool startsLoad,
               GrainRecord<T>* records = nullptr);

  /// Queues one step of a set that is solved exactly.
  void advance(const ResponseModel<T>& model, const UnsteadyLoad& load, GrainRecord<T>* records = nullptr);

  /// After each of those steps, before the rate factor. A failed solve leaves NaN in its step's mean.
  std::vector<Deviator<double>> meanStresses(int steps);

  [[nodiscard]] std::vector<Quaternion<double>> orientations(const Quaternion<double>& frame,
                                                             std::int64_t first, std::int64_t count) const;

  /// Accumulated, in the order of the ids.
  [[nodiscard]] std::vector<double> slips() const;

  void countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const;

  /// The first is the order of summation, which matters only to the last bit. The rest are by id: the
  /// symmetry that each grain has taken, and then the columns.
  [[nodiscard]] std::vector<StateField> fields() const;

 private:
  void sort();

  /// Fills in what the set knows of the pass.
  void launch(const ResponseModel<T>& model, Pass<T> pass, GrainRecord<T>* records);
  void restoreOrder(const Share& chunk, const std::vector<std::uint32_t>& order) const;

  /// The ids that this rank holds of each chunk that overlaps `ids`.
  [[nodiscard]] std::vector<Share> pieces(const Share& ids) const;
  void setTags(const Share& piece, const std::vector<std::uint32_t>& tags) const;
  [[nodiscard]] Share pieceOfChunk(std::int64_t firstId) const {
    return overlap(share_, {firstId, chunkGrains});
  }

  /// The ids are all this rank's.
  void exportRange(const Quaternion<double>& frame, const Share& ids, Quaternion<double>* orientations,
                   double* weights) const;
  [[nodiscard]] std::vector<std::uint32_t> tagsOf(const Share& piece) const;
  [[nodiscard]] std::vector<T> columnById(int column, const Share& piece,
                                          std::span<const std::uint32_t> tags) const;

  ExecutionContext context_;
  std::int64_t total_;
  Share share_;
  bool exact_;
  int columns_;  ///< With the weights.
  HardeningCurve<T> hardening_;
  ZoneStorage<T> zone_;
  ZoneStorage<double> exportZone_;
  Blocks blocks_;
  Buffer<T> state_;
  Buffer<std::uint32_t> tags_;
  Buffer<T> partials_;
  ColumnSums sum_;
  Buffer<std::uint32_t>
      sortArrays_;  ///< A GPU keeps these two, since freeing them would stall all its streams.
  Buffer<char> sortScratch_;
  mutable bool mayHaveSlipped_ =
      false;  ///< It has been advanced, or has given out its fields to be restored.
  GrainArrays<T> grains_{};
  std::optional<Quaternion<T>> frameChange_;  ///< Left for the next pass, which saves a trip through memory.
};

}  // namespace hpp::detail::inline database
