// Gives a checkpoint of any content the right checksums.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <cstring>
#include <string>

namespace hpp::fuzz {

inline std::uint32_t checksumOf(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// Any number of saved states, one after another.
inline std::string sealedStates(std::string bytes) {
  // After the signature and the version, each record is a checksum, a kind, the length of its name, an item,
  // the length of its data, the name and the data.
  constexpr std::size_t labelBytes = 24;
  for (std::size_t at = 0; at + labelBytes <= bytes.size();) {
    if (std::string_view(bytes).substr(at).starts_with("hpp state\n")) {
      at += 14;
      continue;
    }
    std::uint16_t nameBytes = 0;
    std::uint64_t dataBytes = 0;
    std::memcpy(&nameBytes, &bytes[at + 6], sizeof nameBytes);
    std::memcpy(&dataBytes, &bytes[at + 16], sizeof dataBytes);
    const std::string_view record = std::string_view(bytes).substr(
        at, labelBytes + nameBytes + std::min<std::uint64_t>(dataBytes, bytes.size()));
    const std::uint32_t checksum = checksumOf(record.substr(sizeof checksum));
    std::memcpy(&bytes[at], &checksum, sizeof checksum);
    at += record.size();
  }
  return bytes;
}

/// The file around an integrator's saved state.
inline std::string runCheckpoint(const std::string& state) {
  std::string file =
      "hpp run checkpoint\n" + (state.starts_with("hpp state\n") ? sealedStates(state) : state);
  const std::uint32_t checksum = checksumOf(file);
  return file.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

/// In either format.
inline std::string fluidCheckpoint(std::string bytes) {
  if (!bytes.starts_with("hpp fluid\n")) return sealedStates(std::move(bytes));
  // After the signature and the version, each record is a kind, a checksum, a node, a length and its bytes.
  constexpr std::size_t labelBytes = 24;
  for (std::size_t at = 14; at + labelBytes <= bytes.size();) {
    std::uint64_t length = 0;
    std::memcpy(&length, &bytes[at + 16], sizeof length);
    const std::string_view record = std::string_view(bytes).substr(at + labelBytes, length);
    const std::uint32_t checksum = checksumOf(record);
    std::memcpy(&bytes[at + 4], &checksum, sizeof checksum);
    at += labelBytes + record.size();
  }
  return bytes;
}

}  // namespace hpp::fuzz
