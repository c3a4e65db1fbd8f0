// The CPU back end of SumStresses, compiled once for each instruction set.
#include "calibration/stress_sums.hpp"
#include "core/simd_pow.hpp"

namespace hpp::detail::inline calibration {
namespace {

template <class T>
struct ManyGrains {
  using Real = Batch<T>;
  static constexpr int width = laneCount<T>;
  HPP_HD static Real load(const T* source) { return loadLanes(source); }
  HPP_HD static void store(T* target, Real value) { storeLanes(target, value); }
};

template <class T>
[[gnu::flatten]] void sumBlock(const SumStresses<T>& body, std::int64_t item) {
  body.template sumBlock<ManyGrains<T>>(item);
}

}  // namespace

template <InstructionSet Set, class T>
void sumStressesOnHost(int threads, std::int64_t items, const SumStresses<T>& body) {
#pragma omp parallel for schedule(guided) num_threads(threads) if (items * body.count > 1024)
  for (std::int64_t item = 0; item < items; ++item) sumBlock(body, item);
}

template void sumStressesOnHost<compiledSet>(int, std::int64_t, const SumStresses<float>&);
template void sumStressesOnHost<compiledSet>(int, std::int64_t, const SumStresses<double>&);

}  // namespace hpp::detail::inline calibration
