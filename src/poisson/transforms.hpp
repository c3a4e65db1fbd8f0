// The three-dimensional FFT in two steps: of each z plane, and then along z.
#pragma once

#include <algorithm>
#include <memory>

#include "hpp/core/fft.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/field/accessor.hpp"
#include "poisson/layout.hpp"

namespace hpp::detail::inline poisson {

/// The reals from one plane of a spectrum to the next.
template <class T>
std::int64_t planeStrideOn(Device device, std::int64_t realsPerPlane);

/// The half spectra of planes that are transformed along x, and along y too if `alongY`.
template <class T>
SpectrumShare wholePlanes(Device device, const Vector3<AxisOrder>& order, bool alongY) {
  SpectrumShare planes;
  planes.columns = order[0].slots() / 2 + 1;
  planes.slotsY = order[1].slots();
  planes.slotsZ = order[2].slots();
  planes.pairs = alongY ? planes.slotsY / 2 + 1 : planes.slotsY;
  planes.rowOrder = alongY ? RowOrder::Slots : RowOrder::Cells;
  planes.planeStride = planeStrideOn<T>(device, planes.realsPerPlane());
  return planes;
}

/// Equal batches of independent transforms, and a shorter last one. CPU threads take a batch each if there
/// are enough, and otherwise share every transform.
struct Batches {
  Batches(const ExecutionContext& context, std::int64_t itemCount, std::int64_t itemsPerBatch,
          std::int64_t valuesPerItem);

  [[nodiscard]] std::int64_t count() const { return (items + size - 1) / size; }
  [[nodiscard]] std::int64_t sizeOf(std::int64_t batch) const { return std::min(size, items - batch * size); }

  /// 0 for a whole batch, and 1 for a shorter one.
  [[nodiscard]] int kindOf(std::int64_t batch) const { return sizeOf(batch) == size ? 0 : 1; }

  /// The context for the work within one batch.
  [[nodiscard]] ExecutionContext within(ExecutionContext context) const {
    context.threads = threadsPerWorker;
    return context;
  }

  std::int64_t items;
  std::int64_t size;
  int workers = 1;
  int threadsPerWorker = 1;
};

/// Between the caller's cells and the half spectra of the planes. Reordered cells pass through a buffer of
/// one batch; cells that are already dense and in order skip it.
template <class T>
class PlaneTransform {
 public:
  /// `planes` describes the whole half spectrum of order[2].slots() planes.
  PlaneTransform(const ExecutionContext& context, const Vector3<AxisOrder>& order,
                 const SpectrumShare& planes, bool lowMemory);

  /// Leaves the cells intact.
  void forward(const ExecutionContext& context, const FieldAccessor<T>& cells, T* spectrum);
  void back(const ExecutionContext& context, T* spectrum, const FieldAccessor<T>& cells);

  [[nodiscard]] std::int64_t bytesHeld() const;

 private:
  struct Plans {
    Plans(const ExecutionContext& context, const Vector3<AxisOrder>& order, RowOrder rowOrder,
          std::int64_t planesPerBatch);
    [[nodiscard]] std::int64_t workspaceBytes() const;

    Batches batches;
    std::unique_ptr<RealFft<T>> ffts[2][2];  ///< By direction and kind of batch.
  };

  template <FftDirection direction>
  void run(const ExecutionContext& context, const FieldAccessor<T>& cells, T* spectrum);

  Vector3<AxisOrder> order_;
  std::int64_t planeStride_;
  std::int64_t slotsPerPlane_;
  Plans batched_;
  std::unique_ptr<Plans> allAtOnce_;  ///< On a GPU, for cells that skip the buffer.
  std::int64_t stagingStride_;
  Buffer<T> staging_;
};

/// In place along z, on a rank's share of the spectrum.
template <class T>
class DepthTransform {
 public:
  DepthTransform(const ExecutionContext& context, const SpectrumShare& share, bool lowMemory);

  void run(const ExecutionContext& context, T* spectrum, FftDirection direction);

  [[nodiscard]] std::int64_t bytesHeld() const;

 private:
  Batches batches_;
  std::unique_ptr<ColumnFft<T>> plans_[2];  ///< By kind of batch.
};

}  // namespace hpp::detail::inline poisson
