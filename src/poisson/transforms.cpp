#include "poisson/transforms.hpp"

#include "poisson/for_each_row.hpp"
#include "poisson/reorder.hpp"

namespace hpp::detail::inline poisson {
namespace {

constexpr std::int64_t cacheLineBytes = 64;

/// Low-memory mode cuts the work into this many batches, or more.
constexpr std::int64_t lowMemoryBatches = 16;

std::int64_t dividedUp(std::int64_t value, std::int64_t divisor) { return (value + divisor - 1) / divisor; }
std::int64_t roundedUp(std::int64_t value, std::int64_t unit) { return dividedUp(value, unit) * unit; }

bool allPeriodic(const Vector3<AxisOrder>& order) {
  return !order[0].walled() && !order[1].walled() && !order[2].walled();
}

bool aligned(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % fftAlignment == 0; }

/// A CPU thread takes one plane, which stays in its cache from the reordering to the end of the FFT. A GPU
/// gains a few percent from each doubling of the batch, and pays for it in memory; a periodic box needs the
/// buffer only for fields with ghosts or padding, so it gets a smaller one.
std::int64_t planesPerBatch(const ExecutionContext& context, const Vector3<AxisOrder>& order,
                            std::int64_t planeBytes, bool lowMemory) {
  if (!context.onGpu()) return 1;
  const std::int64_t planes = order[2].slots();
  const std::int64_t batchBytes = (allPeriodic(order) || lowMemory ? 32 : 256) << 20;
  const std::int64_t batches =
      std::max(dividedUp(planes * planeBytes, batchBytes), lowMemory ? lowMemoryBatches : 1);
  // An even count keeps every batch of a single-precision spectrum aligned.
  return roundedUp(dividedUp(planes, batches), 2);
}

std::int64_t columnsPerBatch(const ExecutionContext& context, std::int64_t columns, bool lowMemory) {
  constexpr std::int64_t unit = 32;
  return context.onGpu() ? roundedUp(dividedUp(columns, lowMemory ? lowMemoryBatches : 1), unit) : unit;
}

}  // namespace

template <class T>
std::int64_t planeStrideOn(Device device, std::int64_t realsPerPlane) {
  if (device == Device::Cuda) return realsPerPlane;
  // An odd number of cache lines spreads a line along z over all the cache's sets.
  constexpr std::int64_t realsPerLine = cacheLineBytes / sizeof(T);
  return (dividedUp(realsPerPlane, realsPerLine) | 1) * realsPerLine;
}

Batches::Batches(const ExecutionContext& context, std::int64_t itemCount, std::int64_t itemsPerBatch,
                 std::int64_t valuesPerItem)
    : items(itemCount), size(std::clamp<std::int64_t>(itemCount, 1, itemsPerBatch)) {
  if (context.onGpu() || items * valuesPerItem <= valuesWorthThreads) return;
  (count() >= context.threadCount() ? workers : threadsPerWorker) = context.threadCount();
}

template <class T>
PlaneTransform<T>::Plans::Plans(const ExecutionContext& context, const Vector3<AxisOrder>& order,
                                RowOrder rowOrder, std::int64_t planesPerBatch)
    : batches(context, order[2].slots(), planesPerBatch, std::int64_t{order[0].slots()} * order[1].slots()) {
  const bool rowsOnly = rowOrder == RowOrder::Cells || order[1].slots() == 1;
  std::vector<std::int64_t> shape{order[0].slots()};
  if (!rowsOnly) shape.insert(shape.begin(), order[1].slots());
  for (const std::int64_t batch : {std::int64_t{0}, batches.count() - 1}) {
    const std::int64_t transforms = batches.sizeOf(batch) * (rowsOnly ? order[1].slots() : 1);
    for (const FftDirection direction : {FftDirection::Forward, FftDirection::Inverse}) {
      auto& fft = ffts[static_cast<int>(direction)][batches.kindOf(batch)];
      if (!fft) fft = std::make_unique<RealFft<T>>(batches.within(context), shape, direction, transforms);
    }
  }
}

template <class T>
std::int64_t PlaneTransform<T>::Plans::workspaceBytes() const {
  std::int64_t bytes = 0;
  for (const auto& byKind : ffts) {
    for (const auto& fft : byKind) bytes += fft ? fft->workspaceBytes() : 0;
  }
  return bytes;
}

template <class T>
PlaneTransform<T>::PlaneTransform(const ExecutionContext& context, const Vector3<AxisOrder>& order,
                                  const SpectrumShare& planes, bool lowMemory)
    : order_(order),
      planeStride_(planes.planeStride),
      slotsPerPlane_(std::int64_t{order[0].slots()} * order[1].slots()),
      batched_(context, order, planes.rowOrder,
               planesPerBatch(context, order, slotsPerPlane_ * sizeof(T), lowMemory)),
      stagingStride_(roundedUp(batched_.batches.size * slotsPerPlane_, cacheLineBytes / sizeof(T))),
      staging_(context.device, batched_.batches.workers * stagingStride_) {
  if (context.onGpu() && allPeriodic(order) && !lowMemory && batched_.batches.count() > 1) {
    allAtOnce_ = std::make_unique<Plans>(context, order, planes.rowOrder, order[2].slots());
  }
}

template <class T>
template <FftDirection direction>
void PlaneTransform<T>::run(const ExecutionContext& context, const FieldAccessor<T>& cells, T* spectrum) {
  const bool inFftOrder = allPeriodic(order_) && cells.strides[0] == 1 &&
                          cells.strides[1] == order_[0].cells && cells.strides[2] == slotsPerPlane_;
  const Plans& plans = allAtOnce_ && inFftOrder && aligned(cells.origin) ? *allAtOnce_ : batched_;
  const Batches& batches = plans.batches;
  const ExecutionContext within = batches.within(context);
  forEachOnWorkers(batches.workers, batches.count(), [&](std::int64_t batch, int worker) {
    const auto first = static_cast<int>(batch * batches.size);
    const bool direct = inFftOrder && aligned(&cells(0, 0, first));
    T* slots = direct ? &cells(0, 0, first) : staging_.data() + worker * stagingStride_;
    auto* halves = reinterpret_cast<std::complex<T>*>(spectrum + first * planeStride_);
    RealFft<T>& plan = *plans.ffts[static_cast<int>(direction)][batches.kindOf(batch)];
    const RowExtents extents{order_[0].cells, order_[1].slots(), static_cast<int>(batches.sizeOf(batch))};
    if constexpr (direction == FftDirection::Forward) {
      if (!direct)
        forEachRow(within, extents, Reorder<T, Way::Forward>{cells, slots, slotsPerPlane_, order_, first});
      plan.forward(slots, halves, context.stream);
    } else {
      plan.inverse(halves, slots, context.stream);
      if (!direct)
        forEachRow(within, extents, Reorder<T, Way::Back>{cells, slots, slotsPerPlane_, order_, first});
    }
  });
}

template <class T>
void PlaneTransform<T>::forward(const ExecutionContext& context, const FieldAccessor<T>& cells, T* spectrum) {
  run<FftDirection::Forward>(context, cells, spectrum);
}

template <class T>
void PlaneTransform<T>::back(const ExecutionContext& context, T* spectrum, const FieldAccessor<T>& cells) {
  run<FftDirection::Inverse>(context, cells, spectrum);
}

template <class T>
std::int64_t PlaneTransform<T>::bytesHeld() const {
  return staging_.bytes() + batched_.workspaceBytes() + (allAtOnce_ ? allAtOnce_->workspaceBytes() : 0);
}

template <class T>
DepthTransform<T>::DepthTransform(const ExecutionContext& context, const SpectrumShare& share, bool lowMemory)
    : batches_(context, share.slotsZ > 1 ? share.realsPerPlane() / 2 : 0,
               columnsPerBatch(context, std::max<std::int64_t>(share.realsPerPlane() / 2, 1), lowMemory),
               share.slotsZ) {
  if (batches_.count() == 0) return;
  for (const std::int64_t batch : {std::int64_t{0}, batches_.count() - 1}) {
    auto& plan = plans_[batches_.kindOf(batch)];
    if (!plan)
      plan = std::make_unique<ColumnFft<T>>(batches_.within(context), share.slotsZ, batches_.sizeOf(batch),
                                            share.planeStride / 2);
  }
}

template <class T>
void DepthTransform<T>::run(const ExecutionContext& context, T* spectrum, FftDirection direction) {
  auto* values = reinterpret_cast<std::complex<T>*>(spectrum);
  forEachOnWorkers(batches_.workers, batches_.count(), [&](std::int64_t batch, int /*worker*/) {
    plans_[batches_.kindOf(batch)]->transform(values + batch * batches_.size, direction, context.stream);
  });
}

template <class T>
std::int64_t DepthTransform<T>::bytesHeld() const {
  std::int64_t bytes = 0;
  for (const auto& plan : plans_) bytes += plan ? plan->workspaceBytes() : 0;
  return bytes;
}

template std::int64_t planeStrideOn<float>(Device, std::int64_t);
template std::int64_t planeStrideOn<double>(Device, std::int64_t);
template class PlaneTransform<float>;
template class PlaneTransform<double>;
template class DepthTransform<float>;
template class DepthTransform<double>;

}  // namespace hpp::detail::inline poisson
