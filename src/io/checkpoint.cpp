// A checkpoint is a signature line, the integrator's archive, and the CRC-32 of both.
#include "hpp/io/checkpoint.hpp"

#include <zlib.h>

#include <fstream>
#include <optional>
#include <sstream>

#include "core/ranks.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

constexpr std::string_view signature = "hpp run checkpoint\n";

std::uint32_t checksum(std::istream& stream, std::uintmax_t bytes) {
  std::vector<char> block(1 << 20);
  uLong crc = 0;
  while (bytes > 0 && stream.read(block.data(), static_cast<std::streamsize>(
                                                    std::min<std::uintmax_t>(bytes, block.size())))) {
    crc = crc32(crc, reinterpret_cast<const Bytef*>(block.data()), stream.gcount());
    bytes -= stream.gcount();
  }
  return static_cast<std::uint32_t>(crc);
}

void seal(AtomicFile& file, const std::filesystem::path& path) {
  const std::uintmax_t bytes = std::filesystem::file_size(file.temporaryPath());
  if (bytes == signature.size()) return;  // This is not the first of the integrator's ranks.
  std::ifstream written = openInput(file.temporaryPath());
  const std::uint32_t crc = checksum(written, bytes);
  if (!written) throw Error(path.string() + ": cannot read back what was written");
  file.write([&](std::ostream& stream) { stream.write(reinterpret_cast<const char*>(&crc), sizeof crc); });
  file.commit();
}

void requireSealed(std::istream& stream, std::uintmax_t bytes) {
  std::string opening(signature.size(), '\0');
  if (!stream.read(opening.data(), std::ssize(opening)) || opening != signature) {
    throw InputError("this is not a checkpoint of a run");
  }
  std::uint32_t stored = 0;
  const std::uint32_t crc = checksum(stream.seekg(0), bytes - sizeof stored);
  if (!stream.read(reinterpret_cast<char*>(&stored), sizeof stored) || crc != stored) {
    throw InputError("the checkpoint is cut short or damaged");
  }
}

}  // namespace

void writeCheckpoint(const std::filesystem::path& path, const Integrator& integrator) {
  writeCheckpoint({}, path, integrator);
}

void readCheckpoint(const std::filesystem::path& path, Integrator& integrator) {
  readCheckpoint({}, path, integrator);
}

void writeCheckpoint(const ExecutionContext& context, const std::filesystem::path& path,
                     const Integrator& integrator) {
  std::optional<AtomicFile> file;
  detail::onFirstRank(context, [&] { file.emplace(path); });
  if (file) {
    file->write([&](std::ostream& stream) { integrator.save(stream << signature); });
  } else {
    std::ostringstream unused;
    integrator.save(unused);
  }
  detail::onFirstRank(context, [&] { seal(*file, path); });
}

void readCheckpoint(const ExecutionContext& context, const std::filesystem::path& path,
                    Integrator& integrator) {
  std::ifstream stream;
  detail::failTogether(context, [&] { stream = openInput(path); });
  try {
    detail::onFirstRank(context, [&] { requireSealed(stream, std::filesystem::file_size(path)); });
    integrator.restore(stream.seekg(signature.size()));
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

}  // namespace hpp
