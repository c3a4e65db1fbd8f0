// From the FFT of the reordered cells to the coefficients of the Laplacian's eigenvectors, and back.
// A mirror set is the four values at one x slot whose y and z slots mirror each other. It is closed under
// these steps, so one thread owns it and works in place.
#pragma once

#include "poisson/modes.hpp"

namespace hpp::detail::inline poisson {

/// Indexed by member along y, then along z. After split(), a value's real part belongs to its own x slot,
/// and its imaginary part to the mirror of that slot, which the half spectrum does not store.
template <class T>
struct MirrorSet {
  Complex<T> at[2][2];
};

template <class T>
HPP_HD Complex<T> times(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
HPP_HD Complex<T> conjugate(Complex<T> a) {
  return {a.re, -a.im};
}

/// V(k), V(n - k) to the cosine coefficients C(k), C(n - k).
template <class T>
HPP_HD void splitPair(Complex<T>& low, Complex<T>& high, Complex<T> twiddle) {
  const Complex<T> half{T(0.5) * twiddle.re, T(0.5) * twiddle.im};
  const Complex<T> a = times(half, low);
  const Complex<T> b = times(conjugate(half), high);
  low = {a.re + b.re, a.im + b.im};
  high = {b.im - a.im, a.re - b.re};
}

template <class T>
HPP_HD void mergePair(Complex<T>& low, Complex<T>& high, Complex<T> twiddle) {
  const Complex<T> minus{low.re + high.im, low.im - high.re};
  const Complex<T> plus{low.re - high.im, low.im + high.re};
  low = times(conjugate(twiddle), minus);
  high = times(twiddle, plus);
}

/// Along a walled x, a twiddled value is C(k) - i C(n - k), and each C is the conjugate of its partner at the
/// negated periodic slots. This stores Re C + Im C of each, which loses nothing. It is its own inverse.
template <bool wallsY, bool wallsZ, class T>
HPP_HD MirrorSet<T> separateAlongX(const MirrorSet<T>& set) {
  MirrorSet<T> result;
  HPP_UNROLL
  for (int j = 0; j < 2; ++j) {
    HPP_UNROLL
    for (int l = 0; l < 2; ++l) {
      const Complex<T> own = set.at[j][l];
      const Complex<T> partner = set.at[wallsY ? j : 1 - j][wallsZ ? l : 1 - l];
      result.at[j][l] = {T(0.5) * ((own.re + partner.re) + (own.im - partner.im)),
                         T(0.5) * ((own.re - partner.re) - (own.im + partner.im))};
    }
  }
  return result;
}

/// A uniform grid takes one pass over the spectrum. A stretched one solves its lines between two.
enum class SetPass { SplitDivideMerge, Split, Merge };

/// Runs over the columns, the pairs of y and the pairs of z. Bit a of `walls` is set if axis a is walled.
template <class T, SetPass pass, int walls>
struct VisitMirrorSets {
  static constexpr bool wallsX = (walls & 1) != 0;
  static constexpr bool wallsY = (walls & 2) != 0;
  static constexpr bool wallsZ = (walls & 4) != 0;
  static constexpr int loadsInFlight = 1;

  Spectrum<T> spectrum;
  Coefficients<T> coefficients;

  struct Row {
    Complex<T>* rows[2][2];
    const ModePair<T>* modesX;
    ModePair<T> y;
    ModePair<T> z;
    Coefficients<T> coefficients;

    [[nodiscard]] HPP_HD bool active() const { return true; }

    [[nodiscard]] HPP_HD MirrorSet<T> load(int x) const {
      return {{{rows[0][0][x], rows[0][1][x]}, {rows[1][0][x], rows[1][1][x]}}};
    }

    HPP_HD void store(int x, MirrorSet<T> set) const {
      const ModePair<T>& modes = modesX[x];
      if (pass != SetPass::Merge) split(set, modes.twiddle);
      if (pass == SetPass::SplitDivideMerge) divide(set, modes);
      if (pass == SetPass::Merge) clearSlotN(set);
      if (pass != SetPass::Split) merge(set, modes.twiddle);
      // Where a slot is its own mirror, the low member must be written last.
      rows[1][1][x] = set.at[1][1];
      rows[1][0][x] = set.at[1][0];
      rows[0][1][x] = set.at[0][1];
      rows[0][0][x] = set.at[0][0];
    }

    HPP_HD void split(MirrorSet<T>& set, Complex<T> twiddleX) const {
      if (wallsY) {
        splitPair(set.at[0][0], set.at[1][0], y.twiddle);
        splitPair(set.at[0][1], set.at[1][1], y.twiddle);
      }
      if (wallsZ) {
        splitPair(set.at[0][0], set.at[0][1], z.twiddle);
        splitPair(set.at[1][0], set.at[1][1], z.twiddle);
      }
      if (wallsX) set = separateAlongX<wallsY, wallsZ>(rotated(set, twiddleX));
    }

    HPP_HD void merge(MirrorSet<T>& set, Complex<T> twiddleX) const {
      if (wallsX) set = rotated(separateAlongX<wallsY, wallsZ>(set), conjugate(twiddleX));
      if (wallsZ) {
        mergePair(set.at[0][0], set.at[0][1], z.twiddle);
        mergePair(set.at[1][0], set.at[1][1], z.twiddle);
      }
      if (wallsY) {
        mergePair(set.at[0][0], set.at[1][0], y.twiddle);
        mergePair(set.at[0][1], set.at[1][1], y.twiddle);
      }
    }

    static HPP_HD MirrorSet<T> rotated(const MirrorSet<T>& set, Complex<T> by) {
      return {{{times(by, set.at[0][0]), times(by, set.at[0][1])},
               {times(by, set.at[1][0]), times(by, set.at[1][1])}}};
    }

    /// Slot n shares its storage with slot 0, so what was loaded for it is not its value.
    HPP_HD void clearSlotN(MirrorSet<T>& set) const {
      if (wallsY && y.members[1].tally == tallies::absent) set.at[1][0] = set.at[1][1] = {0, 0};
      if (wallsZ && z.members[1].tally == tallies::absent) set.at[0][1] = set.at[1][1] = {0, 0};
    }

    HPP_HD void divide(MirrorSet<T>& set, const ModePair<T>& x) const {
      // The members of a periodic axis share a division.
      Complex<T> gains[2][2];
      HPP_UNROLL
      for (int j = 0; j < 2; ++j) {
        HPP_UNROLL
        for (int l = 0; l < 2; ++l) {
          Complex<T>& gain = gains[j][l];
          if (j == 1 && !wallsY) {
            gain = gains[0][l];
          } else if (l == 1 && !wallsZ) {
            gain = gains[j][0];
          } else {
            gain.re = gainOf(x.members[0], y.members[j], z.members[l]);
            gain.im = wallsX ? gainOf(x.members[1], y.members[j], z.members[l]) : gain.re;
          }
          set.at[j][l] = {gain.re * set.at[j][l].re, gain.im * set.at[j][l].im};
        }
      }
    }

    [[nodiscard]] HPP_HD T gainOf(const Mode<T>& alongX, const Mode<T>& alongY, const Mode<T>& alongZ) const {
      const auto [derivative, rest] = coefficients.termsAlong(0, alongY, alongZ);
      const T eigenvalue =
          derivative * alongX.wavenumberSquared + rest * alongX.transferSquared + coefficients.screening;
      // A choice between constants, unlike a branch round the division, lets the loop vectorise.
      const T dropped = coefficients.drops(alongX.tally + alongY.tally + alongZ.tally) ? 1 : 0;
      return (1 - dropped) * coefficients.factor / (eigenvalue + dropped);
    }
  };

  [[nodiscard]] HPP_HD Row row(int localPair, int pairZ) const {
    const SpectrumShare& share = spectrum.share;
    const auto rowAt = [&](int memberY, int memberZ) {
      const int plane = memberZ == 0 ? pairZ : mirrorOf(pairZ, share.slotsZ);
      return reinterpret_cast<Complex<T>*>(spectrum.values + plane * share.planeStride +
                                           std::int64_t{share.rowOf(localPair, memberY)} * share.rowStride());
    };
    // Rows that were not transformed have no modes, and no pass that runs on them needs any.
    const int pairY = share.rowOrder == RowOrder::Cells ? 0 : share.firstPair + localPair;
    return {{{rowAt(0, 0), rowAt(0, 1)}, {rowAt(1, 0), rowAt(1, 1)}},
            spectrum.modes[0] + share.firstColumn,
            spectrum.modes[1][pairY],
            spectrum.modes[2][pairZ],
            coefficients};
  }
};

}  // namespace hpp::detail::inline poisson
