#include "voxel/voxel_law.hpp"

#include "database/theta_tables.hpp"
#include "hpp/spectral/database.hpp"

namespace hpp::detail::inline voxel {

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
  law_ =
      DatabaseLaw<TableReader<T>>{zone_.view(), fillThetaTables(context, material.lattice, series, nodes_)};
}

template <class T>
void VoxelLaw<T>::evaluate(const LawArrays<T>& arrays) const {
  std::visit(
      [&]<class Law>(const Law& law) {
        forEachLanes(context_, arrays.count, EvaluateVoxels<Law>{arrays, law});
      },
      law_);
}

template class VoxelLaw<float>;
template class VoxelLaw<double>;

}  // namespace hpp::detail::inline voxel
