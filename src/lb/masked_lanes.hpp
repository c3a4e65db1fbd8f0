// Loads and stores of some of a batch's lanes, which xsimd lacks. The other lanes' memory is not touched: it
// may be another thread's, or outside the array. loadSome() takes its other lanes from `others`, which must
// be zero in the lanes that it loads.
#pragma once

#include <cstdint>

#include "core/simd.hpp"

namespace hpp::detail::inline lb {
namespace {

/// Bit k stands for lane k.
using LaneSet = unsigned;

template <class T>
constexpr LaneSet allLanes = (1U << laneCount<T>)-1;

HPP_HD LaneSet firstLanes(int count) { return (1U << count) - 1; }

#if defined(__AVX512F__)

HPP_HD Batch<float> loadSome(const float* source, LaneSet lanes, const Batch<float>& others) {
  return _mm512_mask_loadu_ps(others, lanes, source);
}
HPP_HD Batch<double> loadSome(const double* source, LaneSet lanes, const Batch<double>& others) {
  return _mm512_mask_loadu_pd(others, lanes, source);
}
HPP_HD void storeSome(float* target, LaneSet lanes, const Batch<float>& values) {
  _mm512_mask_storeu_ps(target, lanes, values);
}
HPP_HD void storeSome(double* target, LaneSet lanes, const Batch<double>& values) {
  _mm512_mask_storeu_pd(target, lanes, values);
}

/// These are like loadSome() and storeSome(), but in memory the lanes' values lie side by side.
HPP_HD Batch<float> loadPacked(const float* source, LaneSet lanes, const Batch<float>& others) {
  return _mm512_mask_expandloadu_ps(others, lanes, source);
}
HPP_HD Batch<double> loadPacked(const double* source, LaneSet lanes, const Batch<double>& others) {
  return _mm512_mask_expandloadu_pd(others, lanes, source);
}
HPP_HD void storePacked(float* target, LaneSet lanes, const Batch<float>& values) {
  storeSome(target, firstLanes(__builtin_popcount(lanes)), _mm512_maskz_compress_ps(lanes, values));
}
HPP_HD void storePacked(double* target, LaneSet lanes, const Batch<double>& values) {
  storeSome(target, firstLanes(__builtin_popcount(lanes)), _mm512_maskz_compress_pd(lanes, values));
}

/// A 32-bit word for each of some lanes, and 0 for the others.
class LaneWords {
 public:
  LaneWords(const std::uint32_t* source, LaneSet lanes) : words_(_mm512_maskz_loadu_epi32(lanes, source)) {}

  [[nodiscard]] LaneSet withAnyOf(std::uint32_t bits) const {
    return _mm512_test_epi32_mask(words_, _mm512_set1_epi32(static_cast<int>(bits)));
  }

 private:
  __m512i words_;
};

#elif defined(__AVX2__)

/// Moves each lane's bit to its sign, which is all that the masked instructions look at.
HPP_HD __m256i narrowMask(LaneSet lanes) {
  return _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(lanes)),
                           _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
}
HPP_HD __m256i wideMask(LaneSet lanes) {
  return _mm256_sllv_epi64(_mm256_set1_epi64x(lanes), _mm256_setr_epi64x(63, 62, 61, 60));
}

HPP_HD Batch<float> loadSome(const float* source, LaneSet lanes, const Batch<float>& others) {
  return _mm256_or_ps(others, _mm256_maskload_ps(source, narrowMask(lanes)));
}
HPP_HD Batch<double> loadSome(const double* source, LaneSet lanes, const Batch<double>& others) {
  return _mm256_or_pd(others, _mm256_maskload_pd(source, wideMask(lanes)));
}
HPP_HD void storeSome(float* target, LaneSet lanes, const Batch<float>& values) {
  if (lanes != 0) _mm256_maskstore_ps(target, narrowMask(lanes), values);
}
HPP_HD void storeSome(double* target, LaneSet lanes, const Batch<double>& values) {
  if (lanes != 0) _mm256_maskstore_pd(target, wideMask(lanes), values);
}

class LaneWords {
 public:
  LaneWords(const std::uint32_t* source, LaneSet lanes)
      : words_(_mm256_maskload_epi32(reinterpret_cast<const int*>(source), narrowMask(lanes))) {}

  [[nodiscard]] LaneSet withAnyOf(std::uint32_t bits) const {
    const __m256i chosen = _mm256_and_si256(words_, _mm256_set1_epi32(static_cast<int>(bits)));
    return 0xFF ^ _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(chosen, _mm256_setzero_si256())));
  }

 private:
  __m256i words_;
};

#else

template <class T>
__attribute__((noinline)) Batch<T> loadSome(const T* source, LaneSet lanes, Batch<T> others) {
  if (lanes == 0) return others;
  if (lanes == allLanes<T>) return loadLanes(source);
  T values[laneCount<T>];
  for (int lane = 0; lane < laneCount<T>; ++lane) values[lane] = (lanes >> lane & 1) != 0 ? source[lane] : 0;
  return others + loadLanes(values);
}

template <class T>
__attribute__((noinline)) void storeSome(T* target, LaneSet lanes, Batch<T> batch) {
  T values[laneCount<T>];
  storeLanes(values, batch);
  for (; lanes != 0; lanes &= lanes - 1) target[__builtin_ctz(lanes)] = values[__builtin_ctz(lanes)];
}

class LaneWords {
 public:
  LaneWords(const std::uint32_t* source, LaneSet lanes) {
    for (int lane = 0; lane < laneCount<float>; ++lane)
      words_[lane] = (lanes >> lane & 1) != 0 ? source[lane] : 0;
  }

  [[nodiscard]] LaneSet withAnyOf(std::uint32_t bits) const {
    LaneSet lanes = 0;
    for (int lane = 0; lane < laneCount<float>; ++lane) lanes |= LaneSet{(words_[lane] & bits) != 0} << lane;
    return lanes;
  }

 private:
  std::uint32_t words_[laneCount<float>];
};

#endif

}  // namespace
}  // namespace hpp::detail::inline lb
