// The elastic points of one phase on one device: a Taylor aggregate's grains, or some of a grid's cells.
#pragma once

#include <functional>

#include "hpp/taylor/diffraction.hpp"
#include "hpp/taylor/loading.hpp"
#include "hpp/texture/texture.hpp"
#include "taylor/column_sums.hpp"
#include "taylor/elastic/point_kernels.hpp"
#include "taylor/elastic/point_sums.hpp"

namespace hpp::detail {

struct PointReading {
  Quaternion<double> orientation;
  Matrix3<double> kirchhoffStress;
  Matrix3<double> deformationGradient;
  double slip;
};

/// A step is update(), any number of times, and then accept().
template <class T>
class ElasticPoints {
 public:
  /// The texture has a grain for each point. On a grid, `cellCount` is its size, and `cells` says which are
  /// the points', unless all are.
  ElasticPoints(const ExecutionContext& context, const Material& material, const Texture& texture,
                const Diffraction& diffraction, std::int64_t cellCount = 0,
                std::span<const std::int64_t> cells = {});

  static double bytesPerPoint(const Material& material, bool onGrid);

  [[nodiscard]] std::int64_t size() const { return count_; }
  [[nodiscard]] double yieldStrain() const { return flow_->yieldStrain(); }

  PointSums update(const PointStep<T>& step);

  /// See stiffenPoint().
  void stiffen(T* field);

  void accept() { std::swap(accepted_, trial_); }

  // These read the accepted state.
  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] std::vector<PoleFigure> poleFigures() const;
  void addLatticeStrains(std::vector<LatticeStrain>& strains);

  /// For points on a grid. Calls visitor(cell, reading) in the order of the cells.
  void visit(const std::function<void(std::int64_t, const PointReading&)>& visitor) const;

  void save(std::ostream& stream) const;
  void restore(std::istream& stream);

 private:
  template <class Launch>
  void launch(const Launch& launch);

  ExecutionContext context_;
  Material material_;
  std::unique_ptr<const ElasticFlow<T>> flow_;
  std::int64_t count_;
  std::int64_t cellCount_;
  int stateRows_;
  Buffer<std::int64_t> cells_;
  Buffer<T> accepted_;
  Buffer<T> trial_;
  Buffer<T> response_;
  Buffer<T> weights_;  ///< With a mean of 1.
  Buffer<Vector3<T>> normals_;
  Buffer<int> firstNormals_;
  Buffer<Vector3<T>> directions_;
  T leastCosine_;
  int channels_;
  Buffer<double> partials_;
  ColumnSums sum_;
};

}  // namespace hpp::detail
