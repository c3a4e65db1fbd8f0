// The elastic points of one phase: a Taylor aggregate's grains, or some of a grid's cells.
#pragma once

#include <functional>

#include "core/column_sums.hpp"
#include "core/split.hpp"
#include "grains/elastic_kernels.hpp"
#include "grains/elastic_sums.hpp"
#include "hpp/grains/diffraction.hpp"
#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline grains {

struct PointReading {
  Quaternion<double> orientation;
  Matrix3<double> kirchhoffStress;
  Matrix3<double> deformationGradient;
  double slip;
};

/// The members of a PointReading that are wanted. Only those leave the device.
struct Readings {
  bool orientation = false;
  bool stress = false;
  bool deformation = false;
  bool slip = false;
};

using PointVisitor = std::function<void(std::int64_t cell, const PointReading&)>;

struct InitialPoint {
  Quaternion<double> orientation;
  double weight = 1;  ///< With a mean of 1 over all ranks.
};

/// A step is update(), any number of times, and then accept(). The ranks hold consecutive runs of the points,
/// and all but stiffen(), accept() and visit() are collective.
template <class T>
class ElasticPoints {
 public:
  /// This rank has `count` points, perhaps none. On a grid, `cellCount` is the size of its slab, and `cells`
  /// says which of those are the points', unless all are.
  ElasticPoints(const ExecutionContext& context, const Material& material, std::int64_t count,
                const std::function<InitialPoint(std::int64_t)>& initialPoint, const Diffraction& diffraction,
                std::int64_t cellCount = 0, std::span<const std::int64_t> cells = {});

  static double bytesPerPoint(const Material& material, bool onGrid);

  /// Over all ranks.
  [[nodiscard]] std::int64_t size() const { return split_.total; }
  [[nodiscard]] double yieldStrain() const { return flow_->yieldStrain(); }

  PointSums update(const PointStep<T>& step);

  /// See stiffenPoint().
  void stiffen(T* field);

  void accept() { std::swap(accepted_, trial_); }

  // These read the accepted state.
  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] std::vector<PoleFigure> poleFigures() const;
  void addLatticeStrains(std::vector<LatticeStrain>& strains);

  /// For points on a grid. Visits, in order, those in a run of the slab's cells.
  void visit(const Share& cells, const Readings& wanted, const PointVisitor& visitor) const;

  void save(std::ostream& stream) const;
  void restore(std::istream& stream);

 private:
  template <class Launch>
  void launch(const Launch& launch);

  /// Sums the rows of partials_, over all ranks.
  std::vector<double> sumPartials(std::int64_t rows, int columns);

  [[nodiscard]] std::int64_t pointsBefore(std::int64_t cell) const;
  template <int N>
  [[nodiscard]] std::vector<Vector<T, N>> acceptedRows(const Share& points, int firstRow) const;

  /// The accepted tiles that hold those points.
  [[nodiscard]] std::vector<T> tilesAround(const Share& points) const;

  ExecutionContext context_;
  Material material_;
  std::unique_ptr<const ElasticFlow<T>> flow_;
  std::int64_t count_;
  Split split_;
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

}  // namespace hpp::detail::inline grains
