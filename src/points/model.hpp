// A law for material points: holds what its kernels read, and launches them on state that others own.
#pragma once

#include <variant>

#include "points/grain_passes.hpp"
#include "points/point_update.hpp"

namespace hpp::detail::inline points {

/// Of a default database. No audit corrects a point's stress, so it has more terms than a run's.
inline constexpr std::int64_t pointTerms = 262144;

/// Throws InputError on more than a point may have.
void requireFewGrains(std::int64_t grains);

struct PointTable;

/// Immutable, so any number of threads may share one.
class PointModel {
 public:
  PointModel(const ExecutionContext& context, const PointMaterial& material);

  [[nodiscard]] int grains() const { return constants_.grains; }
  [[nodiscard]] std::int64_t stateSize() const { return constants_.stateSize; }
  [[nodiscard]] bool dependsOnTemperature() const { return material_.dependsOnTemperature(); }

  /// Throws InputError unless the texture has grains() orientations.
  [[nodiscard]] std::vector<double> initialState(const Texture& texture) const;

  /// From a point's state in host memory.
  [[nodiscard]] Texture texture(const double* state) const;

  void run(PointTask task, const PointBatch& batch) const;

 private:
  ExecutionContext context_;
  Material material_;
  ElasticCrystal<double> crystal_;
  CrystalLayout layout_;
  std::shared_ptr<const PointTable> table_;
  std::variant<TablePass, RigidPass<ExactLaw<float>>, RigidPass<ExactLaw<double>>, ElasticPass<true>,
               ElasticPass<false>>
      grains_;
  PointConstants constants_{};
};

}  // namespace hpp::detail::inline points
