#include "voxel/voxel_law.hpp"

#include "core/dispatch.hpp"
#include "hpp/core/config.hpp"
#include "hpp/spectral/database.hpp"
#include "taylor/table.hpp"

namespace hpp::detail {
namespace {

/// Nodes 2.9 degrees apart. A hexagonal table must keep its offsets below 2^24.
constexpr int nodesPerUnit = 40;

/// Linear interpolation on a spacing h weakens a wave k by (k h)^2 / 12 on average, which would bias the
/// stress upwards where voxels settle into its cusps. This strengthens each wave by as much.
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
VoxelLaw<T>::VoxelLaw(const ExecutionContext& context, const Material& material, Evaluator evaluator,
                      const std::optional<CrystalDatabase>& database)
    : context_(context), zone_(context, material.lattice) {
  if (evaluator == Evaluator::Exact) {
    law_ = ExactLaw<T>{RigidFlow<T>(material)};
    return;
  }
  database.value().requireMaterial(material);
  const FourierSeries<T> series = cast<T>(unite<double>(database->contents().series));
  if (evaluator == Evaluator::Series) {
    terms_ = {context, packTerms<SpectralDataUnifiedCUDA<T, 4, 9>>(series)};
    law_ = DatabaseLaw<SeriesReader<T>>{
        zone_.view(),
        {DatabaseLookup<T>::of(material.lattice), {packGrid<4>(series), terms_.data(), terms_.size()}}};
    return;
  }
  constexpr int slices = TableReader<T>::slices;
  SeriesSlicer<T> slicer(sharpened(series, pi / 3 / (slices - 1)));
  ResponseTable<T> table(context, material.lattice, slicer.at(0), {nodesPerUnit, slices, true});
  TableResponder<T> tables{};
  for (int slice = 0; slice < slices; ++slice)
    tables = table.fill(slicer.at(slice * pi / 3 / (slices - 1)), slice);
  context.synchronize();
  nodes_ = table.release();
  law_ = DatabaseLaw<TableReader<T>>{zone_.view(), {tables, static_cast<T>(table.nodesPerSlice())}};
}

template <class T>
void VoxelLaw<T>::evaluate(const LawArrays<T>& arrays) const {
  const auto onBackEnd = [&](const auto& law) {
    if constexpr (cudaBuilt) {
      if (context_.onGpu()) return evaluateOnDevice(context_.stream, arrays, law);
    }
    dispatch(context_.instructionSet,
             [&](auto set) { evaluateOnHost<decltype(set)::value>(context_.threadCount(), arrays, law); });
  };
  std::visit(onBackEnd, law_);
}

template class VoxelLaw<float>;
template class VoxelLaw<double>;

}  // namespace hpp::detail
