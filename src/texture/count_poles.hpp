// The loop body that bins poles.
#pragma once

#include "hpp/texture/pole_figure.hpp"

namespace hpp::detail::inline texture {

/// Call i takes `grainsPerCall` grains into copy i % copies of the counts. CPU threads have a copy each;
/// CUDA threads share them, and add atomically.
struct CountPoles {
  const Quaternion<double>* orientations;
  const double* weights;
  double scale;
  std::int64_t count;
  std::int64_t grainsPerCall;
  const Vector3<float>* poles;
  const std::int32_t* figureOfPole;
  int poleCount;
  unsigned long long* counts;
  int copies;
  std::int64_t countsPerCopy;

  HPP_HD void operator()(std::int64_t call) const {
    constexpr int cells = PoleFigure::cells;
    unsigned long long* copy = counts + call % copies * countsPerCopy;
    const std::int64_t end = math::smaller((call + 1) * grainsPerCall, count);
    for (std::int64_t grain = call * grainsPerCall; grain < end; ++grain) {
      const Matrix3<float> rotation = rotationMatrix(cast<float>(orientations[grain]));
      const auto amount =
          static_cast<unsigned long long>(0x1p56 * scale * (weights != nullptr ? weights[grain] : 1));
      for (int pole = 0; pole < poleCount; ++pole) {
        const Vector3<float> v = product(rotation, poles[pole]);
        const float toCells =
            std::copysign(0.5F * cells, v[2]) * math::quickReciprocalSqrt(1 + math::abs(v[2]));
        const int column = math::smaller(static_cast<int>(0.5F * cells + toCells * v[0]), cells - 1);
        const int row = math::smaller(static_cast<int>(0.5F * cells + toCells * v[1]), cells - 1);
        unsigned long long* cell = copy + (figureOfPole[pole] * cells + row) * cells + column;
#ifdef __CUDA_ARCH__
        atomicAdd(cell, amount);
#else
        *cell += amount;
#endif
      }
    }
  }
};

inline int copiesOfCounts(const ExecutionContext& context) {
  return context.onGpu() ? 16 : context.threadCount();
}

/// Adds up counts that are indexed [copy][figure][y][x].
std::vector<PoleFigure> figuresOf(std::vector<unsigned long long> counts, std::span<const std::string> names);

}  // namespace hpp::detail::inline texture
