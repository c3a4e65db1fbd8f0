// Loop bodies that set up, reorder and read out the grains' arrays.
#pragma once

#include "database/fused/stepping.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline database {

/// Grains are sorted, exported and stored within chunks of this many consecutive ids, which bounds scratch
/// memory and lets a tag name a grain in 32 bits. Checkpoints depend on it. The part of a chunk that one rank
/// holds is a piece.
inline constexpr std::int64_t chunkGrains = 1 << 22;

/// Moves a grain to the zone and writes it, given its orientation in the frame that the arrays will have.
template <class T>
HPP_HD auto placeGrain(const GrainArrays<T>& grains, const Zone<T>& zone, std::int64_t grain,
                       const Quaternion<T>& orientation, std::uint32_t tag) {
  const auto choice = zone.choose(orientation);
  const Vector3<T> r = Zone<T>::moved(orientation, choice);
  for (int i = 0; i < 3; ++i) *grains.at(Column::orientation + i, grain) = r[i];
  grains.tags[grain] = zone.retagged(tag, static_cast<int>(choice.place));
  return choice;
}

template <class T>
HPP_HD Vector3<T> orientationOf(const GrainArrays<T>& grains, std::int64_t grain) {
  return {*grains.at(Column::orientation, grain), *grains.at(Column::orientation + 1, grain),
          *grains.at(Column::orientation + 2, grain)};
}

template <class T>
struct SeedGrains {
  GrainArrays<T> grains;
  Zone<T> zone;
  std::int64_t idOfGrainZero;
  std::int64_t first;
  const Quaternion<double>* given;  ///< Null for random orientations.
  std::uint64_t seed;

  HPP_HD void operator()(std::int64_t index) const {
    const std::int64_t grain = first + index;
    const std::int64_t id = idOfGrainZero + grain;
    placeGrain(grains, zone, grain, cast<T>(given != nullptr ? given[index] : randomOrientation(seed, id)),
               static_cast<std::uint32_t>(math::smaller(id % chunkGrains, grain)));
  }
};

template <class T>
struct ChangeFrame {
  GrainArrays<T> grains;
  Zone<T> zone;
  Quaternion<T> turn;
  bool hasGuess;

  HPP_HD void operator()(std::int64_t grain) const {
    const Quaternion<T> orientation = compose(turn, fromRodrigues(orientationOf(grains, grain)));
    const auto choice = placeGrain(grains, zone, grain, orientation, grains.tags[grain]);
    if (!hasGuess) return;
    Deviator<T> guess;
    for (int i = 0; i < 5; ++i) guess[i] = *grains.at(Column::guess + i, grain);
    guess = Zone<T>::moved(guess, choice);
    for (int i = 0; i < 5; ++i) *grains.at(Column::guess + i, grain) = guess[i];
  }
};

/// Morton codes over the zone's box: grains near each other in this order read the same table nodes and take
/// the same number of Newton steps.
template <class T>
struct MakeSortKeys {
  GrainArrays<T> grains;
  Vector3<T> limits;
  int bitsPerAxis;  ///< At most 8.
  std::int64_t first;
  std::uint32_t* keys;
  std::uint32_t* places;

  HPP_HD void operator()(std::int64_t index) const {
    const Vector3<T> r = orientationOf(grains, first + index);
    const int cells = 1 << bitsPerAxis;
    std::uint32_t key = 0;
    for (int axis = 0; axis < 3; ++axis) {
      auto spread =
          static_cast<std::uint32_t>(static_cast<int>((r[axis] / limits[axis] + 1) * T(0.499) * T(cells)));
      spread &= cells - 1;
      spread = (spread | spread << 8) & 0x00F00FU;
      spread = (spread | spread << 4) & 0x0C30C3U;
      key = key << 1 | ((spread | spread << 2) & 0x249249U);
    }
    keys[index] = key;
    places[index] = static_cast<std::uint32_t>(index);
  }
};

template <class Value>
struct Gather {
  const Value* source;
  const std::uint32_t* order;
  Value* target;

  HPP_HD void operator()(std::int64_t index) const { target[index] = source[order[index]]; }
};

/// Visits a piece, and writes those of its grains whose ids, counted from this rank's first, are in a range:
/// in sample components, in the order of their ids, and with the symmetries that were applied to them undone.
template <class T>
struct ExportGrains {
  GrainArrays<T> grains;
  Zone<double> zone;
  Quaternion<double> frame;
  std::int64_t pieceStart;
  std::int64_t firstId;
  std::int64_t count;
  Quaternion<double>* orientations;
  double* weights;  ///< Null if they are equal.

  HPP_HD void operator()(std::int64_t index) const {
    const std::int64_t grain = pieceStart + index;
    const std::uint32_t tag = grains.tags[grain];
    const std::int64_t at = pieceStart + (tag & tagPlaceMask) - firstId;
    if (at < 0 || at >= count) return;
    const Quaternion<double> stored = fromRodrigues(cast<double>(orientationOf(grains, grain)));
    orientations[at] =
        normalized(compose(compose(frame, stored), conjugate(zone.symmetry[tag >> tagPlaceBits])));
    if (weights != nullptr) weights[at] = grains.weights[grain];
  }
};

}  // namespace hpp::detail::inline database
