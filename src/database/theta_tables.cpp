#include "database/theta_tables.hpp"

#include "database/table.hpp"

namespace hpp::detail::inline database {
namespace {

/// Nodes 2.9 degrees apart. A hexagonal table must keep its offsets below 2^24.
constexpr int nodesPerUnit = 40;

/// Linear interpolation on a spacing h weakens a wave k by (k h)^2 / 12 on average, which would bias the
/// stress upwards where crystals settle into its cusps. This strengthens each wave by as much.
template <class T>
FourierSeries<T> sharpened(FourierSeries<T> series, double thetaSpacing) {
  for (std::int64_t term = 0; term < series.terms(); ++term) {
    double gain = 1;
    for (int axis = 0; axis < 4; ++axis) {
      const double k = 2 * pi * series.wave(term)[axis] / series.axes[axis].period;
      gain += std::pow(k * (axis < 3 ? 2.0 / nodesPerUnit : thetaSpacing), 2) / 12;
    }
    for (int function = 0; function < series.width; ++function)
      series.coefficients[term * series.width + function] *= static_cast<T>(gain);
  }
  return series;
}

}  // namespace

template <class T>
TableReader<T> fillThetaTables(const ExecutionContext& context, Lattice lattice,
                               const FourierSeries<T>& series, Buffer<TableNode<T>>& nodes) {
  constexpr int slices = TableReader<T>::slices;
  ResponseTable<T> table(context, lattice, SeriesSlicer<T>(sharpened(series, pi / 3 / (slices - 1))),
                         {nodesPerUnit, slices, true});
  TableResponder<T> tables{};
  for (int slice = 0; slice < slices; ++slice) tables = table.fill(slice * pi / 3 / (slices - 1), slice);
  context.synchronize();
  nodes = table.release();
  tables.lastCell -= 1;  // A read takes the next slice too.
  return {tables};
}

template TableReader<float> fillThetaTables(const ExecutionContext&, Lattice, const FourierSeries<float>&,
                                            Buffer<TableNode<float>>&);
template TableReader<double> fillThetaTables(const ExecutionContext&, Lattice, const FourierSeries<double>&,
                                             Buffer<TableNode<double>>&);

}  // namespace hpp::detail::inline database
