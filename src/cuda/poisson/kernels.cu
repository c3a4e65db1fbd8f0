// Every pass of the Poisson part, compiled for the GPU.
#include "cuda/field/for_each_cell.cuh"
#include "cuda/poisson/for_each_row.cuh"
#include "poisson/filter.hpp"
#include "poisson/lines.hpp"
#include "poisson/mirror_sets.hpp"
#include "poisson/reorder.hpp"
#include "poisson/sources.hpp"

namespace hpp::detail {

#define HPP_INSTANTIATE_WALLS(T, walls)                                      \
  HPP_DEVICE_ROW_LOOP(VisitMirrorSets<T, SetPass::SplitDivideMerge, walls>); \
  HPP_DEVICE_ROW_LOOP(VisitMirrorSets<T, SetPass::Split, walls>);            \
  HPP_DEVICE_ROW_LOOP(VisitMirrorSets<T, SetPass::Merge, walls>)

#define HPP_INSTANTIATE(T)                                                   \
  HPP_DEVICE_ROW_LOOP(Reorder<T, Way::Forward>);                             \
  HPP_DEVICE_ROW_LOOP(Reorder<T, Way::Back>);                                \
  HPP_DEVICE_ROW_LOOP(PackShare<T, Way::Forward>);                           \
  HPP_DEVICE_ROW_LOOP(PackShare<T, Way::Back>);                              \
  HPP_DEVICE_ROW_LOOP(PackComponents<T, Way::Forward>);                      \
  HPP_DEVICE_ROW_LOOP(PackComponents<T, Way::Back>);                         \
  HPP_DEVICE_ROW_LOOP(VisitMirrorSets<T, SetPass::SplitDivideMerge, 0>);     \
  HPP_INSTANTIATE_WALLS(T, 1);                                               \
  HPP_INSTANTIATE_WALLS(T, 2);                                               \
  HPP_INSTANTIATE_WALLS(T, 3);                                               \
  HPP_INSTANTIATE_WALLS(T, 4);                                               \
  HPP_INSTANTIATE_WALLS(T, 5);                                               \
  HPP_INSTANTIATE_WALLS(T, 6);                                               \
  HPP_INSTANTIATE_WALLS(T, 7);                                               \
  HPP_DEVICE_CELL_LOOP(VisitLines<T, CosineSystem<T>, LinePass::Factorise>); \
  HPP_DEVICE_CELL_LOOP(VisitLines<T, CosineSystem<T>, LinePass::Solve>);     \
  HPP_DEVICE_CELL_LOOP(VisitLines<T, FaceSystem<T>, LinePass::Factorise>);   \
  HPP_DEVICE_CELL_LOOP(VisitLines<T, FaceSystem<T>, LinePass::Solve>);       \
  HPP_DEVICE_CELL_LOOP(AddWallTerm<T>);                                      \
  HPP_DEVICE_CELL_LOOP(SumMagnitudes<T>);                                    \
  HPP_DEVICE_CELL_LOOP(FilterLine<T>);                                       \
  HPP_DEVICE_CELL_LOOP(ScaleValues<T>)
HPP_INSTANTIATE(float);
HPP_INSTANTIATE(double);

}  // namespace hpp::detail
