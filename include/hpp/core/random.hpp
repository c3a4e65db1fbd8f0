// Counter-based random numbers: a value depends on its seed and ids, never on who draws it or when.
#pragma once

#include <cstdint>

#include "hpp/core/tensor.hpp"

namespace hpp {

using RandomBits = Vector<std::uint32_t, 4>;

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (2011).
HPP_HD RandomBits philox(RandomBits counter, std::uint64_t seed) {
  auto keyLow = static_cast<std::uint32_t>(seed);
  auto keyHigh = static_cast<std::uint32_t>(seed >> 32);
  HPP_UNROLL
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {
        static_cast<std::uint32_t>(second >> 32) ^ counter[1] ^ keyLow, static_cast<std::uint32_t>(second),
        static_cast<std::uint32_t>(first >> 32) ^ counter[3] ^ keyHigh, static_cast<std::uint32_t>(first)};
    keyLow += 0x9E3779B9;
    keyHigh += 0xBB67AE85;
  }
  return counter;
}

/// Keeps apart the numbers that different users of one seed draw. Stored results depend on these values.
enum class RandomPurpose : std::uint32_t {
  Orientation = 1,
  AuditSample = 2,
  DatabaseCheck = 3,
  VoronoiSeed = 4,
  TwinThreshold = 5,
  FluidNoise = 16,
  ParticleNoise = 17
};

HPP_HD RandomBits randomBits(std::uint64_t seed, RandomPurpose purpose, std::uint64_t id,
                             std::uint32_t draw = 0) {
  return philox({static_cast<std::uint32_t>(id), static_cast<std::uint32_t>(id >> 32), draw,
                 static_cast<std::uint32_t>(purpose)},
                seed);
}

/// Uniform in (0, 1), in steps of 2^-32.
HPP_HD double toUniform(std::uint32_t bits) { return (bits + 0.5) * 0x1p-32; }

/// Uniform in [0, 1), in steps of 2^-53.
HPP_HD double toUniform(std::uint32_t high, std::uint32_t low) {
  return static_cast<double>((std::uint64_t{high} << 32 | low) >> 11) * 0x1p-53;
}

}  // namespace hpp
