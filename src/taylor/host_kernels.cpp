// The CPU back end, compiled once for each instruction set.
#include <cstring>
#include <utility>

#include "core/simd_pow.hpp"
#include "taylor/kernels.hpp"

namespace hpp::detail {
namespace {

template <class T>
struct BatchPoint {
  using Real = Batch<T>;
  Vector3<Real> turns;
  Real zeroOrNaN;
};

/// cos x from Power = 0, and sin x / x from Power = 1, given x^2.
template <class T, int Power>
HPP_HD Batch<T> alternatingSeries(Batch<T> square, double coefficient = 1) {
  if constexpr (Power >= (sizeof(T) == 4 ? 11 : 20)) {
    return Batch<T>(T(coefficient));
  } else {
    return T(coefficient) +
           square * alternatingSeries<T, Power + 2>(square, -coefficient / ((Power + 1) * (Power + 2)));
  }
}

template <class T>
HPP_HD SpectralExp<Batch<T>> getExpVal(const SpectralCoordCUDA<3>& coord, const BatchPoint<T>& point) {
  using Real = Batch<T>;
  const Real phase = dot(cast<Real>(Vector3<std::int32_t>{coord.k[0], coord.k[1], coord.k[2]}), point.turns);
  // Half the reduced angle is within pi / 2, where a short Taylor series reaches rounding with no branches.
  const Real half = T(pi) * (phase - xsimd::nearbyint(phase));
  const Real sine = half * alternatingSeries<T, 1>(half * half);
  const Real cosine = alternatingSeries<T, 0>(half * half);
  return {Real(1) - (sine + sine) * sine, (sine + sine) * cosine};
}

template <class T>
struct ManyLanes {
  using Real = Batch<T>;
  static constexpr int width = laneCount<T>;
  using Register [[gnu::vector_size(sizeof(Real))]] = T;
  using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;

  HPP_HD static BatchPoint<T> locate(const SpectralGrid<T, 3>& grid, const EulerAngles<Real>& angles) {
    BatchPoint<T> point{{}, Real(0)};
    for (int axis = 0; axis < 3; ++axis) point.turns[axis] = angles[axis] * T(grid.inversePeriods[axis]);
    return point;
  }

  /// Each lane sums whole nodes, four values at a time, and the sums are then transposed. That is several
  /// times faster than a gather for each value.
  HPP_HD static Vector<Real, 9> interpolate(const TableNode<T>* nodes, const Vector<Real, 4>& places,
                                            const Vector<Real, 4>& weights) {
    T laneWeights[4][width];
    T lanePlaces[4][width];
    std::int32_t offsets[4][width];
    for (int corner = 0; corner < 4; ++corner) {
      storeLanes(laneWeights[corner], weights[corner]);
      storeLanes(lanePlaces[corner], places[corner] * T(sizeof(TableNode<T>) / 16));
#pragma omp simd
      for (int lane = 0; lane < width; ++lane) offsets[corner][lane] = std::int32_t(lanePlaces[corner][lane]);
    }
    Quad sums[2][width];
    T slips[width];
    for (int lane = 0; lane < width; ++lane) {
      Quad first{};
      Quad second{};
      T slip = 0;
      HPP_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const T* values =
            reinterpret_cast<const T*>(nodes) + std::int64_t{offsets[corner][lane]} * (16 / sizeof(T));
        Quad quads[2];
        std::memcpy(&quads[0], values, sizeof(Quad));
        std::memcpy(&quads[1], values + 4, sizeof(Quad));
        const T weight = laneWeights[corner][lane];
        first += weight * quads[0];
        second += weight * quads[1];
        slip += weight * values[8];
      }
      sums[0][lane] = first;
      sums[1][lane] = second;
      slips[lane] = slip;
    }
    Vector<Real, 9> result;
    transpose(sums[0], &result[0]);
    transpose(sums[1], &result[4]);
    result[8] = loadLanes(slips);
    return result;
  }

 private:
  template <int Offset, std::size_t... Lane>
  HPP_HD static Register everyOther(Register a, Register b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * Lane + Offset)...);
  }

  HPP_HD static void transpose(const Quad* quads, Real* columns) {
    constexpr auto lanes = std::make_index_sequence<width>();
    Register in[4];
    std::memcpy(in, quads, sizeof in);
    const Register even[2] = {everyOther<0>(in[0], in[1], lanes), everyOther<0>(in[2], in[3], lanes)};
    const Register odd[2] = {everyOther<1>(in[0], in[1], lanes), everyOther<1>(in[2], in[3], lanes)};
    columns[0] = everyOther<0>(even[0], even[1], lanes);
    columns[1] = everyOther<0>(odd[0], odd[1], lanes);
    columns[2] = everyOther<1>(even[0], even[1], lanes);
    columns[3] = everyOther<1>(odd[0], odd[1], lanes);
  }
};

template <class T>
using Lookup = std::conditional_t<laneCount<T> == 1, OneLane<T>, ManyLanes<T>>;

/// Copies the first `count` lanes of N consecutive Reals to the places that target(lane) gives.
template <class T, int N, class Target>
HPP_HD void scatterLanes(const Vector<Batch<T>, N>& values, std::int64_t count, const Target& target) {
  T lanes[N][laneCount<T>];
  for (int i = 0; i < N; ++i) storeLanes(lanes[i], values[i]);
  for (int lane = 0; lane < laneCount<T> && lane < count; ++lane) {
    for (int i = 0; i < N; ++i) target(lane)[i] = lanes[i][lane];
  }
}

template <class T>
struct HostLanes : Lookup<T> {
  using Real = Batch<T>;

  const GrainArrays<T>& grains;
  GrainRecord<T>* records;
  Deviator<Real>* sums;
  std::int64_t grain;
  Real weight;

  HPP_HD static Real load(const T* source) { return loadLanes(source); }
  HPP_HD static void store(T* target, Real value) { storeLanes(target, value); }

  HPP_HD static void retag(const Zone<T>& zone, std::uint32_t* tags, Real places) {
    T lanes[laneCount<T>];
    storeLanes(lanes, places);
    for (int lane = 0; lane < laneCount<T>; ++lane) tags[lane] = zone.retagged(tags[lane], int(lanes[lane]));
  }

  HPP_HD void report(int step, const Deviator<Real>& stress, const Vector3<Real>& orientation) {
    sums[step] = sums[step] + weight * stress;
    if (records == nullptr) return;
    const auto record = [&](int lane) HPP_INLINE_LAMBDA {
      return records + step * grains.count + (grains.tags[grain + lane] & tagPlaceMask);
    };
    scatterLanes<T>(stress, grains.count - grain, [&](int lane) { return record(lane)->stress.values; });
    scatterLanes<T>(orientation, grains.count - grain,
                    [&](int lane) { return record(lane)->orientation.values; });
  }
};

/// Zero for padding.
template <class T>
HPP_HD Batch<T> laneWeights(const GrainArrays<T>& grains, std::int64_t grain) {
  T weights[laneCount<T>];
  for (int lane = 0; lane < laneCount<T>; ++lane) {
    weights[lane] = grain + lane >= grains.count ? 0
                    : grains.weights != nullptr  ? grains.weights[grain + lane]
                                                 : 1;
  }
  return loadLanes(weights);
}

template <class T, class Responder>
[[gnu::flatten]] void advanceBlock(const GrainArrays<T>& grains, std::int64_t first, std::int64_t end,
                                   const Pass<T>& pass, const Responder& responder, T* partial) {
  // Lanes hand their sums to double precision often enough that single precision loses nothing.
  constexpr std::int64_t span = 256 * laneCount<T>;
  double totals[maxStepsPerPass * 5] = {};
  Deviator<Batch<T>> sums[maxStepsPerPass];
  for (; first < end; first += span) {
    for (int step = 0; step < pass.steps; ++step) sums[step] = filled<Batch<T>, 5>(Batch<T>(0));
    for (std::int64_t grain = first; grain < first + span && grain < end; grain += laneCount<T>) {
      HostLanes<T> lanes{{}, grains, pass.records, sums, grain, laneWeights(grains, grain)};
      advanceGrain(lanes, grains, grain, pass, responder);
    }
    for (int at = 0; at < 5 * pass.steps; ++at) {
      T lanes[laneCount<T>];
      storeLanes(lanes, sums[at / 5][at % 5]);
      T total = 0;
#pragma omp simd reduction(+ : total)
      for (int lane = 0; lane < laneCount<T>; ++lane) total += lanes[lane];
      totals[at] += total;
    }
  }
  for (int at = 0; at < 5 * pass.steps; ++at) partial[at] = static_cast<T>(totals[at]);
}

template <class T, class Responder>
[[gnu::flatten]] void respondLanes(const ResponseBatch<T>& batch, std::int64_t first,
                                   const Responder& responder) {
  using Real = Batch<T>;
  T lanes[3][laneCount<T>] = {};
  for (int lane = 0; lane < laneCount<T> && first + lane < batch.count; ++lane) {
    for (int i = 0; i < 3; ++i) lanes[i][lane] = batch.orientations[first + lane][i];
  }
  Deviator<Real> guess = filled<Real, 5>(Real(0));
  const CrystalResponse<Real> response = responder.template respond<Lookup<T>, Real>(
      {loadLanes(lanes[0]), loadLanes(lanes[1]), loadLanes(lanes[2])}, guess);
  CrystalResponse<T>* out = batch.responses + first;
  scatterLanes<T>(response.stress, batch.count - first, [&](int lane) { return out[lane].stress.values; });
  scatterLanes<T>(response.spin, batch.count - first, [&](int lane) { return out[lane].spin.values; });
  scatterLanes<T, 1>({response.slip}, batch.count - first, [&](int lane) { return &out[lane].slip; });
}

}  // namespace

template <InstructionSet Set, class Responder>
void HostKernels<Set, Responder>::advance(int threads, const GrainArrays<T>& grains, const Blocks& blocks,
                                          const Pass<T>& pass, const Responder& responder, T* partials) {
#pragma omp parallel for schedule(guided) num_threads(threads) if (blocks.count > 1)
  for (std::int64_t block = 0; block < blocks.count; ++block) {
    advanceBlock(grains, block * blocks.size, math::smaller((block + 1) * blocks.size, grains.count), pass,
                 responder, partials + block * pass.steps * 5);
  }
}

template <InstructionSet Set, class Responder>
void HostKernels<Set, Responder>::respond(int threads, const ResponseBatch<T>& batch,
                                          const Responder& responder) {
#pragma omp parallel for schedule(guided) num_threads(threads)
  for (std::int64_t first = 0; first < batch.count; first += laneCount<T>)
    respondLanes(batch, first, responder);
}

template struct HostKernels<compiledSet, SeriesResponder<float>>;
template struct HostKernels<compiledSet, SeriesResponder<double>>;
template struct HostKernels<compiledSet, TableResponder<float>>;
template struct HostKernels<compiledSet, TableResponder<double>>;
template struct HostKernels<compiledSet, ExactResponder<float>>;
template struct HostKernels<compiledSet, ExactResponder<double>>;

}  // namespace hpp::detail
