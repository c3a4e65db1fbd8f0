// One evaluator for voxels that each have their own strain rate: holds what its kernel reads, and launches
// it.
#pragma once

#include <variant>

#include "hpp/database/evaluator.hpp"
#include "voxel/point_law.hpp"

namespace hpp::detail::inline voxel {

template <class T>
class VoxelLaw {
 public:
  /// `evaluator` is not Auto. Series and Table need a database.
  VoxelLaw(const ExecutionContext& context, const Material& material, Evaluator evaluator,
           const std::optional<CrystalDatabase>& database);

  void evaluate(const LawArrays<T>& arrays) const;

 private:
  ExecutionContext context_;
  ZoneStorage<T> zone_;
  Buffer<TableNode<T>> nodes_;
  Buffer<SpectralDataUnifiedCUDA<T, 4, 9>> terms_;
  std::variant<DatabaseLaw<SeriesReader<T>>, DatabaseLaw<TableReader<T>>, ExactLaw<T>> law_;
};

}  // namespace hpp::detail::inline voxel
