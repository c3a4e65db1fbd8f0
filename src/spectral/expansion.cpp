#include "hpp/spectral/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/for_each.hpp"
#include "hpp/core/error.hpp"
#include "hpp/spectral/database.hpp"
#include "spectral/spectrum.hpp"

namespace hpp {
namespace {

detail::Wave toWave(std::span<const std::int32_t> numbers) {
  detail::Wave wave{};
  std::copy(numbers.begin(), numbers.end(), wave.values);
  return wave;
}

}  // namespace

template <class T>
SeriesSlicer<T>::SeriesSlicer(FourierSeries<T> series) : whole_(std::move(series)), targets_(whole_.terms()) {
  whole_.validate();
  const int rank = whole_.rank() - 1;
  if (rank < 1) throw InputError("a series needs two axes to be sliced");
  slice_.axes.assign(whole_.axes.begin(), whole_.axes.end() - 1);
  slice_.width = whole_.width;

  // A wave and its negative fold into one term: the one that comes later in this numbering.
  std::vector<std::pair<std::int64_t, std::int64_t>> keyed;
  for (std::int64_t term = 0; term < whole_.terms(); ++term) {
    std::int64_t key = 0;
    for (int axis = rank - 1; axis >= 0; --axis)
      key = key * (slice_.axes[axis].pointsInTurn() + 1) + whole_.wave(term)[axis];
    keyed.emplace_back(std::abs(key), term);
    targets_[term] = key < 0 ? -1 : 0;
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::int64_t> firstOfKey(keyed.size());
  for (std::size_t at = 0; at < keyed.size(); ++at) {
    const bool repeats = at > 0 && keyed[at].first == keyed[at - 1].first;
    firstOfKey[keyed[at].second] = repeats ? firstOfKey[keyed[at - 1].second] : keyed[at].second;
  }
  std::vector<std::int64_t> places(keyed.size());
  std::int64_t count = 0;
  for (std::int64_t term = 0; term < whole_.terms(); ++term) {
    const bool conjugated = targets_[term] < 0;
    if (firstOfKey[term] == term) {
      places[term] = count++;
      for (const std::int32_t k : whole_.wave(term).first(rank)) slice_.waves.push_back(conjugated ? -k : k);
    }
    const std::int64_t place = places[firstOfKey[term]];
    targets_[term] = conjugated ? ~place : place;
  }
  slice_.coefficients.resize(count * slice_.width);
}

template <class T>
const FourierSeries<T>& SeriesSlicer<T>::at(double lastCoordinate) {
  const SpectralAxis& axis = whole_.axes.back();
  SpectralGrid<double, 1> grid{};
  grid.setAxis(0, axis);
  const double share = (lastCoordinate - axis.lower) / axis.period;
  const double turns = axis.isPeriodic() ? share : detail::boundedTurns(share, grid.slack(0));
  if (!axis.isPeriodic() && std::isnan(turns)) {
    throw InputError(
        fmt::format("{} is beyond the axis' bounds, {} and {}", lastCoordinate, axis.lower, axis.upper()));
  }
  const int highest = axis.pointsInTurn() / 2;
  std::vector<std::complex<T>> phases;
  for (int k = -highest; k <= highest; ++k) {
    phases.emplace_back(std::polar(1.0, 2 * pi * k * turns));
  }
  std::fill(slice_.coefficients.begin(), slice_.coefficients.end(), std::complex<T>());
  const int width = whole_.width;
  for (std::int64_t term = whole_.terms() - 1; term >= 0; --term) {
    const std::complex<T> phase = phases[whole_.wave(term).back() + highest];
    const T sign = targets_[term] < 0 ? -1 : 1;
    const std::complex<T>* source = &whole_.coefficients[term * width];
    std::complex<T>* target = &slice_.coefficients[std::max(targets_[term], ~targets_[term]) * width];
    for (int function = 0; function < width; ++function) {
      const std::complex<T> turned = source[function] * phase;
      target[function] += std::complex<T>(turned.real(), sign * turned.imag());
    }
  }
  return slice_;
}

template <class T>
SeriesExpander<T>::SeriesExpander(const ExecutionContext& context, const FourierSeries<T>& pattern,
                                  const std::vector<std::int64_t>& shape)
    : context_(context), width_(pattern.width), fft_(context, shape, FftDirection::Inverse, pattern.width) {
  pattern.validate();
  detail::requireSpectralSize("axes", pattern.rank(), std::ssize(shape));
  if (!std::ranges::all_of(pattern.axes, &SpectralAxis::isPeriodic))
    throw InputError("only a series whose axes are all periodic can be expanded by an FFT");
  detail::HalfSpectrum layout{pattern.rank()};
  std::vector<SpectralAxis> axes;
  for (int axis = 0; axis < layout.rank; ++axis) {
    layout.points[axis] = static_cast<std::int32_t>(std::min<std::int64_t>(shape[axis], INT32_MAX));
    axes.push_back({layout.points[axis]});
  }
  values_ = {context.device, detail::checkedNodeCount(axes) * width_};
  spectrum_ = {context.device, layout.slotCount() * width_};
  coefficients_ = {context.device, std::ssize(pattern.coefficients)};

  std::vector<std::pair<std::int64_t, std::int64_t>> landings;
  for (std::int64_t term = 0; term < pattern.terms(); ++term) {
    const detail::Wave wave = toWave(pattern.wave(term));
    if (const std::int64_t slot = layout.slot(wave); slot >= 0) landings.emplace_back(slot, term);
    if (const std::int64_t slot = layout.slot(layout.mirrored(wave, ~0)); slot >= 0) {
      landings.emplace_back(slot, ~term);
    }
  }
  std::sort(landings.begin(), landings.end());
  std::vector<std::int64_t> slots;
  std::vector<std::int64_t> offsets;
  std::vector<std::int64_t> sources;
  for (const auto& [slot, source] : landings) {
    if (slots.empty() || slots.back() != slot) {
      slots.push_back(slot);
      offsets.push_back(std::ssize(sources));
    }
    sources.push_back(source);
  }
  offsets.push_back(std::ssize(sources));
  slots_ = {context, slots};
  offsets_ = {context, offsets};
  sources_ = {context, sources};
}

template <class T>
const Buffer<T>& SeriesExpander<T>::expand(std::span<const std::complex<T>> coefficients) {
  detail::requireSpectralSize("coefficients", std::ssize(coefficients), coefficients_.size());
  copyBytes(context_, coefficients_.data(), coefficients.data(), coefficients_.bytes());
  spectrum_.zero(context_);
  detail::forEach(context_, slots_.size() * width_,
                  detail::ScatterTerms<T>{width_, spectrum_.size() / width_, slots_.data(), offsets_.data(),
                                          sources_.data(), detail::asPairs(coefficients_.data()),
                                          detail::asPairs(spectrum_.data())});
  fft_.inverse(spectrum_.data(), values_.data(), context_.stream);
  return values_;
}

template class SeriesSlicer<float>;
template class SeriesSlicer<double>;
template class SeriesExpander<float>;
template class SeriesExpander<double>;

}  // namespace hpp
