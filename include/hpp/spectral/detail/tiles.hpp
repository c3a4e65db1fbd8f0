// A single-precision series laid out for tensor cores.
#pragma once

#include <algorithm>
#include <span>

#include "hpp/spectral/terms.hpp"

namespace hpp::detail::inline spectral {

/// Eight terms as the A operand of mma.m16n8k16: a row for each dataset, and a cosine's and a sine's column
/// for each term. A coefficient is the sum of a high and a low half-precision part.
template <int N>
struct TermTile {
  static constexpr int terms = 8;
  static constexpr int maxDatasets = 16;

  struct alignas(16) Fragment {
    std::uint32_t pairs[4];
  };
  struct alignas(16) Wave {
    float k[N];
  };

  Fragment high[32];  ///< By lane.
  Fragment low[32];
  Wave waves[terms];

  HPP_HD static std::int64_t countFor(std::int64_t termCount) { return (termCount + terms - 1) / terms; }
};

template <int N, int P>
struct TiledSeries {
  static_assert(P <= TermTile<N>::maxDatasets);
  SpectralUnifiedView<float, N, P> plain;
  TermTile<N>* tiles;
  Vector<float, P> units;  ///< Of each dataset's coefficients in the tiles.
};

/// Powers of two that bring each dataset's largest coefficient near the top of half precision's range.
template <int N, int P>
Vector<float, P> tileUnits(std::span<const SpectralDataUnifiedCUDA<float, N, P>> terms) {
  Vector<float, P> units;
  for (int p = 0; p < P; ++p) {
    float largest = 0x1p-100F;
    for (const auto& term : terms)
      largest = std::max({largest, std::abs(term.coeffs[p].re), std::abs(term.coeffs[p].nim)});
    units[p] = std::ldexp(1.0F, std::ilogb(largest) - 14);
  }
  return units;
}

}  // namespace hpp::detail::inline spectral
