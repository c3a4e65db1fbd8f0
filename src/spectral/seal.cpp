#include "spectral/seal.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>

#include "hpp/core/error.hpp"

namespace hpp::detail::inline spectral {
namespace {

constexpr std::string_view mark = "hpp crc32 ";
constexpr std::streamsize sealBytes = mark.size() + 8;

/// Empty if the stream ends early.
std::string sealOf(std::istream& stream, std::streamsize bytes) {
  uLong checksum = 0;
  for (char block[1 << 16]; bytes > 0; bytes -= stream.gcount()) {
    if (!stream.read(block, std::min<std::streamsize>(bytes, sizeof block))) return {};
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block), stream.gcount());
  }
  return fmt::format("{}{:08x}", mark, checksum);
}

}  // namespace

void seal(AtomicFile& file) {
  std::ifstream written = openInput(file.temporaryPath());
  const std::string text = sealOf(written, static_cast<std::streamsize>(file_size(file.temporaryPath())));
  if (text.empty()) throw Error(file.temporaryPath().string() + ": cannot read back what was written");
  file.write([&](std::ostream& stream) { stream << text; });
}

bool checkSeal(const std::filesystem::path& path) {
  std::ifstream stream = openInput(path);
  const std::streamsize bytes = stream.seekg(-sealBytes, std::ios::end).tellg();
  std::string stored(sealBytes, ' ');
  if (!stream.read(stored.data(), sealBytes) || !stored.starts_with(mark)) return false;
  if (stored != sealOf(stream.seekg(0), bytes))
    throw InputError(path.string() + ": the file is damaged: its checksum does not fit");
  return true;
}

}  // namespace hpp::detail::inline spectral
