// The CPU back end, compiled once for each instruction set.
#include "database/fused/kernels.hpp"
#include "database/simd_lookup.hpp"

namespace hpp::detail::inline database {
namespace {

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
struct BatchIo : Lookup<CpuLanes<T>> {
  using Real = Batch<T>;
  static constexpr int together = 1;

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

  HPP_HD static void endStep(int /*step*/) {}

  HPP_HD void report(int /*at*/, int step, Real strength, const Deviator<Real>& unitStress,
                     const Vector3<Real>& orientation) {
    const Deviator<Real> stress = strength * unitStress;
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
      BatchIo<T> lanes{{}, grains, pass.records, sums, grain, laneWeights(grains, grain)};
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
  const CrystalResponse<Real> response = responder.template respond<Lookup<CpuLanes<T>>, Real>(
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
  // Runs of neighbouring blocks share table nodes. A guided schedule's first runs are too long to even out.
  const std::int64_t run = blocks.count / (std::int64_t{64} * threads) + 1;
#pragma omp parallel for schedule(dynamic, run) num_threads(threads) if (blocks.count > 1)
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

}  // namespace hpp::detail::inline database
