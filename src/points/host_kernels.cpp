// A point's grains on the CPU, compiled once for each instruction set.
#include "database/simd_lookup.hpp"
#include "points/grain_passes.hpp"

namespace hpp::detail::inline points {
namespace {

template <class T, int Width>
struct Packed {
  using Type [[gnu::vector_size(Width * sizeof(T))]] = T;
};

/// Lanes past the last grain repeat it, weigh nothing and are not written.
template <class T>
struct BatchTeam {
  using Real = Batch<T>;
  using Lanes = Lookup<T>;
  static constexpr int width = laneCount<T>;
  using Doubles = typename Packed<double, width>::Type;
  using Register = typename Packed<T, width>::Type;

  double* first;
  std::int64_t count;
  std::int64_t left;

  [[nodiscard]] HPP_HD bool hasGrains() const { return left > 0; }

  HPP_HD void next() {
    first += math::smaller<std::int64_t>(width, left);
    left -= width;
  }

  [[nodiscard]] HPP_HD Real read(int row) const { return narrowed(load(row, first[row * count + left - 1])); }
  [[nodiscard]] HPP_HD Real weight() const { return narrowed(load(GrainRow::weight, 0)); }
  HPP_HD void write(int row, Real value) const { store(row, widened(value)); }

  HPP_HD void add(int firstRow, const Vector<Real, 5>& values) const {
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) store(firstRow + i, load(firstRow + i, 0) + widened(values[i]));
  }

  HPP_HD static double total(Real value) {
    const Doubles lanes = widened(value);
    double sum = 0;
    for (int lane = 0; lane < width; ++lane) sum += lanes[lane];
    return sum;
  }

  HPP_HD static Real narrowed(const Doubles& lanes) {
    return __builtin_bit_cast(Real, __builtin_convertvector(lanes, Register));
  }

  HPP_HD static Doubles widened(Real value) {
    return __builtin_convertvector(__builtin_bit_cast(Register, value), Doubles);
  }

  [[nodiscard]] HPP_HD Doubles load(int row, double padding) const {
    double padded[width];
    const double* source = left < width ? pad(padded, row, padding) : first + row * count;
    Doubles lanes;
    std::memcpy(&lanes, source, sizeof lanes);
    return lanes;
  }

  [[gnu::noinline]] const double* pad(double* lanes, int row, double padding) const {
    for (int lane = 0; lane < width; ++lane) lanes[lane] = lane < left ? first[row * count + lane] : padding;
    return lanes;
  }

  HPP_HD void store(int row, const Doubles& lanes) const {
    if (left < width) {
      std::memcpy(first + row * count, &lanes, left * sizeof(double));
    } else {
      std::memcpy(first + row * count, &lanes, sizeof lanes);
    }
  }
};

}  // namespace

template <InstructionSet Set, class Grains>
[[gnu::flatten]] GrainMeans passOnHost(const Grains& grains, double* rows, int count, const GrainStep& step,
                                       bool commits) {
  return grains.pass(BatchTeam<typename Grains::Scalar>{rows, count, count}, step, commits);
}

#define HPP_INSTANTIATE(...) \
  template GrainMeans passOnHost<compiledSet>(const __VA_ARGS__&, double*, int, const GrainStep&, bool)
HPP_FOR_EACH_GRAINS(HPP_INSTANTIATE);

}  // namespace hpp::detail::inline points
