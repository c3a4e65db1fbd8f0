#include "poisson/slabs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/ranks.hpp"
#include "hpp/core/error.hpp"
#include "poisson/for_each_row.hpp"
#include "poisson/reorder.hpp"
#include "poisson/transforms.hpp"

namespace hpp::detail::inline poisson {

CellInterval slabOf(const Cell& cells, int rank, int rankCount) {
  if (rankCount > cells[2]) {
    throw InputError(
        fmt::format("{} ranks need at least as many cells along z, not {}", rankCount, cells[2]));
  }
  const Share planes = shareOf(cells[2], rank, rankCount);
  return {{0, 0, planes.first}, {cells[0] - 1, cells[1] - 1, planes.end() - 1}};
}

template <class T>
SlabExchange<T>::SlabExchange(const ExecutionContext& context, Transport& transport,
                              const SpectrumShare& planes, const AxisOrder& orderZ, bool wholeLines)
    : transport_(transport), planes_(planes), orderZ_(orderZ) {
  const int ranks = transport.rankCount();
  for (int rank = 0; rank < ranks; ++rank) {
    SpectrumShare other = planes;
    const Share part = shareOf(wholeLines ? planes.columns : planes.pairs, rank, ranks);
    (wholeLines ? other.firstColumn : other.firstPair) = static_cast<int>(part.first);
    (wholeLines ? other.columns : other.pairs) = static_cast<int>(part.count);
    if (!wholeLines) other.rowOrder = RowOrder::Pairs;
    other.slotsZ = orderZ.slots();
    other.planeStride = planeStrideOn<T>(context.device, other.realsPerPlane());
    shares_.push_back(other);
  }
  constexpr auto bytes = static_cast<std::int64_t>(sizeof(T));
  for (int rank = 0; rank < ranks; ++rank) {
    slabOffsets_.push_back(slabOffsets_.back() + planes.slotsZ * shares_[rank].realsPerPlane() * bytes);
    shareOffsets_.push_back(shareOffsets_.back() +
                            shareOf(orderZ.cells, rank, ranks).count * share().realsPerPlane() * bytes);
  }
  spare_ =
      Buffer<T>(context.device, std::max({planes.slotsZ * planes.planeStride, slabOffsets_.back() / bytes,
                                          share().slotsZ * share().planeStride}));
}

template <class T>
template <Way way>
void SlabExchange<T>::pack(const ExecutionContext& context, T* planes, T* messages) const {
  for (std::size_t rank = 0; rank < shares_.size(); ++rank) {
    const SpectrumShare& other = shares_[rank];
    forEachRow(context, {other.rowStride(), other.rows(), planes_.slotsZ},
               PackShare<T, way>{planes, planes_, messages + slabOffsets_[rank] / sizeof(T), other});
  }
}

template <class T>
template <Way way>
void SlabExchange<T>::orderAlongZ(const ExecutionContext& context, T* messages, T* spectrum) const {
  const SpectrumShare& own = share();
  const FieldAccessor<T> arrived{messages, {1, own.rowStride(), own.realsPerPlane(), 0}};
  const Vector3<AxisOrder> order{AxisOrder::natural(own.rowStride()), AxisOrder::natural(own.rows()),
                                 orderZ_};
  forEachRow(context, {own.rowStride(), own.rows(), own.slotsZ},
             Reorder<T, way>{arrived, spectrum, own.planeStride, order, 0});
}

template <class T>
T* SlabExchange<T>::forward(const ExecutionContext& context, T* planes) {
  pack<Way::Forward>(context, planes, spare_.data());
  transport_.allToAll(context, spare_.data(), slabOffsets_, planes, shareOffsets_);
  orderAlongZ<Way::Forward>(context, planes, spare_.data());
  return spare_.data();
}

template <class T>
void SlabExchange<T>::back(const ExecutionContext& context, T* planes) {
  orderAlongZ<Way::Back>(context, planes, spare_.data());
  transport_.allToAll(context, planes, shareOffsets_, spare_.data(), slabOffsets_);
  pack<Way::Back>(context, planes, spare_.data());
}

template class SlabExchange<float>;
template class SlabExchange<double>;

}  // namespace hpp::detail::inline poisson
