// Real transforms of any rank. cuFFT takes the last three axes; each further axis is a strided complex pass.
#include <cufft.h>
#include <cufftXt.h>
#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>

#include "core/cuda_runtime.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail::gpu {
namespace {

/// cuFFT is loaded for the first plan. It would add milliseconds to the start of every other run.
void* cufftFunction(const char* name) {
  static void* const library = dlopen(("libcufft.so." + std::to_string(CUFFT_VER_MAJOR)).c_str(), RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw Error("FFTs on a GPU need CUDA's libcufft.so." + std::to_string(CUFFT_VER_MAJOR) +
                ", which could not be loaded");
  return function;
}

#define HPP_CUFFT(name)                                 \
  [] {                                                  \
    static void* const function = cufftFunction(#name); \
    return reinterpret_cast<decltype(&name)>(function); \
  }()

void checkCufft(cufftResult status, const char* action) {
  if (status == CUFFT_ALLOC_FAILED) throw InputError("not enough GPU memory for an FFT plan");
  if (status != CUFFT_SUCCESS) {
    throw Error(std::string(action) + " failed with cuFFT status " + std::to_string(status));
  }
}

/// One cuFFT plan, run on `repeats` consecutive blocks of `blockSize` complex values.
struct Pass {
  Pass() { checkCufft(HPP_CUFFT(cufftCreate)(&handle), "cufftCreate"); }
  ~Pass() { static_cast<void>(HPP_CUFFT(cufftDestroy)(handle)); }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  /// A stride of 0 means contiguous transforms; otherwise they are interleaved. Returns the bytes of work
  /// area that the plan needs.
  [[nodiscard]] std::size_t plan(int rank, long long* sizes, long long stride, cufftType type,
                                 long long batch) {
    checkCufft(HPP_CUFFT(cufftSetAutoAllocation)(handle, 0), "cufftSetAutoAllocation");
    long long* embed = stride > 0 ? sizes : nullptr;
    const long long step = std::max(stride, 1LL);
    std::size_t bytes = 0;
    checkCufft(HPP_CUFFT(cufftMakePlanMany64)(handle, rank, sizes, embed, step, 1, embed, step, 1, type,
                                              batch, &bytes),
               "cufftMakePlanMany64");
    return std::max<std::size_t>(bytes, 1);
  }

  void run(void* input, void* output, bool forward) const {
    checkCufft(HPP_CUFFT(cufftXtExec)(handle, input, output, forward ? CUFFT_FORWARD : CUFFT_INVERSE),
               "cufftXtExec");
  }

  cufftHandle handle{};
  long long repeats = 1;
  long long blockSize = 0;
};

template <class T>
class CufftRealPlan final : public FftPlan {
  static constexpr bool single = std::is_same_v<T, float>;

 public:
  CufftRealPlan(const std::vector<std::int64_t>& shape, FftDirection direction, std::int64_t batch)
      : forward_(direction == FftDirection::Forward) {
    std::vector<long long> sizes(shape.begin(), shape.end());
    const int leading = std::max(static_cast<int>(sizes.size()) - 3, 0);
    const auto blocksBefore = [&](int axis) {
      return std::accumulate(sizes.begin(), sizes.begin() + axis, batch, std::multiplies{});
    };
    const cufftType realType = forward_ ? (single ? CUFFT_R2C : CUFFT_D2Z) : (single ? CUFFT_C2R : CUFFT_Z2D);
    addPass(static_cast<int>(sizes.size()) - leading, sizes.data() + leading, 0, realType,
            blocksBefore(leading));
    long long stride =
        std::accumulate(sizes.begin() + leading, sizes.end() - 1, sizes.back() / 2 + 1, std::multiplies{});
    for (int axis = leading - 1; axis >= 0; --axis) {
      Pass& pass = addPass(1, &sizes[axis], stride, single ? CUFFT_C2C : CUFFT_Z2Z, stride);
      stride *= sizes[axis];
      pass.repeats = blocksBefore(axis);
      pass.blockSize = stride;
    }
    workspace_ = Buffer<char>(Device::Cuda, static_cast<std::int64_t>(needed_));
    for (Pass& pass : passes_)
      checkCufft(HPP_CUFFT(cufftSetWorkArea)(pass.handle, workspace_.data()), "cufftSetWorkArea");
  }

  void execute(void* input, void* output, Stream stream) override {
    for (Pass& pass : passes_) checkCufft(HPP_CUFFT(cufftSetStream)(pass.handle, stream), "cufftSetStream");
    if (forward_) run(passes_.front(), input, output);
    auto* spectrum = static_cast<std::complex<T>*>(forward_ ? output : input);
    for (auto pass = passes_.begin() + 1; pass != passes_.end(); ++pass) {
      for (long long block = 0; block < pass->repeats; ++block) {
        run(*pass, spectrum + block * pass->blockSize, spectrum + block * pass->blockSize);
      }
    }
    if (!forward_) run(passes_.front(), input, output);
  }

  [[nodiscard]] std::int64_t workspaceBytes() const override { return workspace_.size(); }

 private:
  Pass& addPass(int rank, long long* sizes, long long stride, cufftType type, long long batch) {
    Pass& pass = passes_.emplace_back();
    needed_ = std::max(needed_, pass.plan(rank, sizes, stride, type, batch));
    return pass;
  }

  void run(const Pass& pass, void* input, void* output) const { pass.run(input, output, forward_); }

  bool forward_;
  std::size_t needed_ = 0;
  Buffer<char> workspace_;
  std::deque<Pass> passes_;
};

template <class T>
class CufftColumnPlan final : public InPlaceFftPlan {
 public:
  CufftColumnPlan(long long rows, long long columns, long long rowStride) {
    const std::size_t bytes =
        pass_.plan(1, &rows, rowStride, std::is_same_v<T, float> ? CUFFT_C2C : CUFFT_Z2Z, columns);
    workspace_ = Buffer<char>(Device::Cuda, static_cast<std::int64_t>(bytes));
    checkCufft(HPP_CUFFT(cufftSetWorkArea)(pass_.handle, workspace_.data()), "cufftSetWorkArea");
  }

  void execute(void* values, FftDirection direction, Stream stream) override {
    checkCufft(HPP_CUFFT(cufftSetStream)(pass_.handle, stream), "cufftSetStream");
    pass_.run(values, values, direction == FftDirection::Forward);
  }

  [[nodiscard]] std::int64_t workspaceBytes() const override { return workspace_.size(); }

 private:
  Buffer<char> workspace_;
  Pass pass_;
};

}  // namespace

template <class T>
std::unique_ptr<InPlaceFftPlan> planColumnFft(std::int64_t rows, std::int64_t columns,
                                              std::int64_t rowStride) {
  return std::make_unique<CufftColumnPlan<T>>(rows, columns, rowStride);
}

template <class T>
std::unique_ptr<FftPlan> planRealFft(const std::vector<std::int64_t>& shape, FftDirection direction,
                                     std::int64_t batch) {
  return std::make_unique<CufftRealPlan<T>>(shape, direction, batch);
}

template std::unique_ptr<FftPlan> planRealFft<float>(const std::vector<std::int64_t>&, FftDirection,
                                                     std::int64_t);
template std::unique_ptr<FftPlan> planRealFft<double>(const std::vector<std::int64_t>&, FftDirection,
                                                      std::int64_t);
template std::unique_ptr<InPlaceFftPlan> planColumnFft<float>(std::int64_t, std::int64_t, std::int64_t);
template std::unique_ptr<InPlaceFftPlan> planColumnFft<double>(std::int64_t, std::int64_t, std::int64_t);

}  // namespace hpp::detail::gpu
