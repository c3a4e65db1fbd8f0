// From samples to the dominant terms.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/for_each.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/fft.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/spectral/database.hpp"
#include "spectral/spectrum.hpp"
#include "spectral/unrolling.hpp"

namespace hpp {
namespace {

using detail::HalfSpectrum;
using detail::SetEnergy;
using detail::Wave;

/// One over the variance, in the units of the unnormalised spectrum.
template <class T>
double energyScale(const ExecutionContext& context, const HalfSpectrum& layout,
                   Buffer<std::complex<T>>& spectrum) {
  using Sum = detail::SumVariance<T>;
  const std::int64_t rows = layout.slotCount() / layout.slotExtent(layout.rank - 1);
  Buffer<double> sums(context.device, (rows + Sum::rowsPerSum - 1) / Sum::rowsPerSum);
  detail::forEach(context, sums.size(), Sum{layout, detail::asPairs(spectrum.data()), sums.data()});
  const std::vector<double> parts = sums.toHost(context);
  const double variance = std::accumulate(parts.begin(), parts.end(), 0.0);
  const double meanSquared = std::norm(std::complex<double>(spectrum.toHost(context, 1)[0]));
  if (!std::isfinite(variance + meanSquared)) throw InputError("the samples hold a value that is not finite");
  // A constant function varies by rounding alone, which must not be scaled up to compete with real terms.
  const double noise = std::pow(100 * std::numeric_limits<T>::epsilon(), 2) * meanSquared;
  const double reference = variance > noise ? variance : meanSquared;
  return reference > 0 ? 1 / reference : 0;
}

/// The sets that the truncation could keep, largest first.
std::vector<std::int64_t> rankSets(const std::vector<SetEnergy>& energies, const Truncation& truncation) {
  std::vector<std::int64_t> sets;
  for (std::size_t set = 0; set < energies.size(); ++set) {
    if (energies[set].slots > 0) sets.push_back(static_cast<std::int64_t>(set));
  }
  const auto larger = [&](std::int64_t a, std::int64_t b) {
    return std::pair(energies[b].perSlot, a) < std::pair(energies[a].perSlot, b);
  };
  const auto candidates = sets.begin() + std::min(std::ssize(sets), truncation.maxTerms);
  std::nth_element(sets.begin(), candidates, sets.end(), larger);
  std::sort(sets.begin(), candidates, larger);
  auto kept = sets.end();
  for (double dropped = 0; kept > sets.begin() + 1; --kept) {
    dropped += static_cast<double>(energies[kept[-1]].perSlot) * energies[kept[-1]].slots;
    if (dropped > truncation.tolerance * truncation.tolerance) break;
  }
  sets.erase(std::min(kept, candidates), sets.end());
  return sets;
}

struct Term {
  Wave wave;
  double weight;  ///< From the slot's value to the term's coefficient.
};

/// The terms that stand for a set: one of each conjugate pair, with Nyquist content shared between signs.
std::vector<Term> termsOfSet(const HalfSpectrum& layout, std::int64_t set) {
  const Wave wave = layout.waveOfSet(set);
  int nyquistAxes = 0;
  int nonzeroAxes = 0;
  for (int axis = 0; axis < layout.rank; ++axis) {
    if (wave[axis] == 0) continue;
    nonzeroAxes |= 1 << axis;
    if (layout.isOwnMirror(axis, wave[axis])) nyquistAxes |= 1 << axis;
  }
  int freeAxes = layout.mirrorSets ? nonzeroAxes : nyquistAxes;
  // When every sign is free the images come in conjugate pairs; holding the last sign keeps one of each.
  if (freeAxes == nonzeroAxes) freeAxes -= static_cast<int>(std::bit_floor<unsigned>(freeAxes));
  const double weight = std::ldexp(nonzeroAxes == 0 ? 1 : 2, -std::popcount<unsigned>(nyquistAxes));
  std::vector<Term> terms;
  for (int image = 0; image <= freeAxes; ++image) {
    if ((image & ~freeAxes) == 0) terms.push_back({layout.mirrored(wave, image), weight});
  }
  return terms;
}

std::vector<Term> selectTerms(const HalfSpectrum& layout, const std::vector<SetEnergy>& energies,
                              const Truncation& truncation) {
  std::vector<Term> terms;
  for (const std::int64_t set : rankSets(energies, truncation)) {
    const std::vector<Term> members = termsOfSet(layout, set);
    if (std::ssize(terms) + std::ssize(members) > truncation.maxTerms) break;
    terms.insert(terms.end(), members.begin(), members.end());
  }
  return terms;
}

int checkedWidth(const std::vector<SpectralAxis>& axes, std::size_t sampleCount) {
  const auto nodes = static_cast<std::size_t>(detail::checkedNodeCount(axes));
  if (sampleCount == 0 || sampleCount % nodes != 0) {
    throw InputError(fmt::format("{} samples do not fill whole grids of {} nodes", sampleCount, nodes));
  }
  return static_cast<int>(sampleCount / nodes);
}

}  // namespace

template <class T>
FourierSeries<T> analyse(const ExecutionContext& context, const std::vector<SpectralAxis>& axes, int width,
                         const Sampler<T>& sampler, const Truncation& truncation, const Progress& progress) {
  const std::int64_t nodes = detail::checkedNodeCount(axes);
  if (width < 1 || truncation.maxTerms < 1 || !(truncation.tolerance >= 0)) {
    throw InputError("a database needs at least one dataset and one term, and a tolerance of 0 or more");
  }
  HalfSpectrum layout{static_cast<int>(axes.size()), {}, truncation.mirrorSets};
  std::vector<std::int64_t> shape(layout.rank);
  double nodesInTurn = 1;
  for (int axis = 0; axis < layout.rank; ++axis) {
    shape[axis] = layout.points[axis] = axes[axis].pointsInTurn();
    nodesInTurn *= layout.points[axis];
  }
  const bool periodic = std::ranges::all_of(axes, &SpectralAxis::isPeriodic);
  // Unrolling the last bounded axis takes half an array more.
  requireMemory(context.device,
                2.0 * sizeof(T) * (width + (periodic ? 1 : 1.5)) * static_cast<double>(layout.slotCount()),
                "the database's spectra");

  std::vector<Buffer<std::complex<T>>> spectra;
  std::vector<const Vector<T, 2>*> addresses;
  std::vector<double> scales;
  {
    RealFft<T> fft(context, shape, FftDirection::Forward);
    Buffer<T> samples(context.device, nodes);
    for (int function = 0; function < width; ++function) {
      if (samples.size() != nodes) samples = {context.device, nodes};
      sampler(function, samples.data());
      samples = detail::unrolled(context, axes, std::move(samples));
      auto& spectrum = spectra.emplace_back(context.device, layout.slotCount());
      fft.forward(samples.data(), spectrum.data(), context.stream);
      addresses.push_back(detail::asPairs(spectrum.data()));
      scales.push_back(energyScale(context, layout, spectrum));
      if (progress) progress((function + 1.0) / (width + 1));
    }
  }

  const Buffer<const Vector<T, 2>*> addressBuffer(context, addresses);
  const Buffer<double> scaleBuffer(context, scales);
  Buffer<SetEnergy> energies(context.device, layout.setCount());
  detail::forEach(
      context, energies.size(),
      detail::MeasureSets<T>{layout, width, addressBuffer.data(), scaleBuffer.data(), energies.data()});
  const std::vector<Term> terms = selectTerms(layout, energies.toHost(context), truncation);

  FourierSeries<T> series{axes, width, {}, {}, truncation.mirrorSets};
  std::vector<std::int64_t> slots;
  for (const Term& term : terms) {
    series.waves.insert(series.waves.end(), term.wave.values, term.wave.values + layout.rank);
    slots.push_back(layout.slot(term.wave));
  }
  const Buffer<std::int64_t> slotBuffer(context, slots);
  Buffer<std::complex<T>> gathered(context.device, slotBuffer.size() * width);
  detail::forEach(context, gathered.size(),
                  detail::GatherTerms<T>{width, addressBuffer.data(), slotBuffer.data(),
                                         detail::asPairs(gathered.data())});
  series.coefficients = gathered.toHost(context);
  for (std::size_t index = 0; index < series.coefficients.size(); ++index) {
    series.coefficients[index] *= static_cast<T>(terms[index / width].weight / nodesInTurn);
  }
  if (progress) progress(1);
  return series;
}

template <class T>
FourierSeries<T> analyse(const ExecutionContext& context, const std::vector<SpectralAxis>& axes,
                         std::span<const T> samples, const Truncation& truncation) {
  const int width = checkedWidth(axes, samples.size());
  if (!truncation.allowsJumps) detail::requireNoJumps(axes, samples);
  const std::size_t nodes = samples.size() / width;
  const auto copy = [&](int function, T* target) {
    copyBytes(context, target, samples.data() + function * nodes, nodes * sizeof(T));
  };
  return analyse<T>(context, axes, width, copy, truncation);
}

template <class T>
std::vector<FourierSeries<T>> detail::spectral::analyseEach(const ExecutionContext& context,
                                                            const std::vector<SpectralAxis>& axes,
                                                            std::span<const T> samples,
                                                            const Truncation& truncation) {
  std::vector<FourierSeries<T>> series(checkedWidth(axes, samples.size()));
  // The datasets are checked together, so that a refusal gives the right one's number.
  if (!truncation.allowsJumps) requireNoJumps(axes, samples);
  Truncation unchecked = truncation;
  unchecked.allowsJumps = true;
  const std::size_t nodes = samples.size() / series.size();
  for (std::size_t dataset = 0; dataset < series.size(); ++dataset) {
    series[dataset] = analyse<T>(context, axes, samples.subspan(dataset * nodes, nodes), unchecked);
  }
  return series;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define HPP_INSTANTIATE(T)                                                                          \
  template FourierSeries<T> analyse(const ExecutionContext&, const std::vector<SpectralAxis>&, int, \
                                    const Sampler<T>&, const Truncation&, const Progress&);         \
  template FourierSeries<T> analyse(const ExecutionContext&, const std::vector<SpectralAxis>&,      \
                                    std::span<const T>, const Truncation&);                         \
  template std::vector<FourierSeries<T>> detail::spectral::analyseEach(                             \
      const ExecutionContext&, const std::vector<SpectralAxis>&, std::span<const T>, const Truncation&)
// NOLINTEND(bugprone-macro-parentheses)
HPP_INSTANTIATE(float);
HPP_INSTANTIATE(double);

}  // namespace hpp
