#include "hpp/spectral/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "hpp/core/error.hpp"
#include "hpp/spectral/database.hpp"
#include "spectral/spectrum.hpp"

namespace hpp {

std::int64_t detail::checkedNodeCount(const std::vector<SpectralAxis>& axes) {
  if (axes.empty() || axes.size() > maxSpectralRank) {
    throw InputError(fmt::format("a database has 1 to {} axes, not {}", maxSpectralRank, axes.size()));
  }
  double nodes = 1;
  double nodesInTurn = 1;
  for (const SpectralAxis& axis : axes) {
    if (axis.kind == AxisKind::Bounded || axis.kind == AxisKind::Even) {
      if (axis.points < 2 || axis.points > 1 << 28 || !std::isnormal(axis.period) || axis.period < 0 ||
          !std::isfinite(axis.upper())) {
        throw InputError("a bounded axis needs 2 to 2^28 points, and finite bounds with the lower one first");
      }
    } else if (!axis.isPeriodic() || axis.lower != 0) {
      throw InputError("an axis of a database must be bounded, or be periodic and start at 0");
    } else if (axis.points < 1 || axis.points > 1 << 30 || !std::isnormal(axis.period) || axis.period < 0) {
      throw InputError("each axis of a database needs 1 to 2^30 points and a positive period");
    }
    nodes *= axis.points;
    nodesInTurn *= axis.pointsInTurn();
  }
  if (nodesInTurn > 0x1p52) throw InputError(fmt::format("a grid of {:.3g} nodes is too large", nodes));
  return static_cast<std::int64_t>(nodes);
}

void detail::requireSpectralSize(const char* what, std::int64_t found, std::int64_t expected) {
  if (found != expected)
    throw InputError(fmt::format("the database has {} {}, not {}", found, what, expected));
}

void detail::requireDataset(int dataset, int count) {
  if (dataset < 0 || dataset >= count) {
    throw InputError(
        fmt::format("there is no dataset {}: the database has {}, counted from 0", dataset, count));
  }
}

template <class T>
void FourierSeries<T>::validate() const {
  detail::checkedNodeCount(axes);
  if (width < 1 || coefficients.size() % width != 0 || std::ssize(waves) != terms() * rank()) {
    throw InputError("the database's waves and coefficients differ in number");
  }
  for (std::size_t index = 0; index < waves.size(); ++index) {
    if (2 * std::abs(std::int64_t{waves[index]}) > axes[index % rank()].pointsInTurn()) {
      throw InputError(fmt::format("the database's wave number {} does not fit its grid", waves[index]));
    }
  }
  for (const std::complex<T>& value : coefficients) {
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
      throw InputError("the database holds a coefficient that is not finite");
    }
  }
}

template <class T>
FourierSeries<T> FourierSeries<T>::truncated(std::int64_t maxTerms) const {
  if (maxTerms < 1) throw InputError("a database needs at least one term");
  std::int64_t kept = std::min(maxTerms, terms());
  const auto splitsSet = [&] {
    return std::equal(wave(kept).begin(), wave(kept).end(), wave(kept - 1).begin(),
                      [](std::int32_t a, std::int32_t b) { return std::abs(a) == std::abs(b); });
  };
  while (mirrorSets && kept > 0 && kept < terms() && splitsSet()) --kept;
  return {axes,
          width,
          {waves.begin(), waves.begin() + kept * rank()},
          {coefficients.begin(), coefficients.begin() + kept * width},
          mirrorSets};
}

template <class T>
FourierSeries<T> unite(std::span<const FourierSeries<T>> parts) {
  if (parts.empty()) throw InputError("a database needs at least one dataset");
  if (parts.size() == 1) return parts[0];
  FourierSeries<T> whole{parts[0].axes, 0, {}, {}, false};
  std::int64_t longest = 0;
  for (const FourierSeries<T>& part : parts) {
    if (part.axes != whole.axes) throw InputError("the datasets of a database must share one grid");
    whole.width += part.width;
    longest = std::max(longest, part.terms());
  }
  // Taking the parts' terms in turn keeps the dominant ones first.
  std::map<std::vector<std::int32_t>, std::int64_t> places;
  for (std::int64_t term = 0; term < longest; ++term) {
    int column = 0;
    for (const FourierSeries<T>& part : parts) {
      if (term < part.terms()) {
        const auto wave = part.wave(term);
        const auto [entry, isNew] = places.try_emplace({wave.begin(), wave.end()}, whole.terms());
        if (isNew) {
          whole.waves.insert(whole.waves.end(), wave.begin(), wave.end());
          whole.coefficients.resize(whole.coefficients.size() + whole.width);
        }
        for (int function = 0; function < part.width; ++function) {
          whole.coefficients[entry->second * whole.width + column + function] +=
              part.coefficients[term * part.width + function];
        }
      }
      column += part.width;
    }
  }
  return whole;
}

template struct FourierSeries<float>;
template struct FourierSeries<double>;
template FourierSeries<float> unite(std::span<const FourierSeries<float>>);
template FourierSeries<double> unite(std::span<const FourierSeries<double>>);

}  // namespace hpp
