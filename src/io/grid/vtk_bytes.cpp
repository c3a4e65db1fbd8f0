#include "io/grid/vtk_bytes.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "hpp/core/error.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr std::uint64_t bestZlibRatio = 1032;

constexpr auto digitValues = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int i = 0; i < 64; ++i) values[static_cast<unsigned char>(base64Digits[i])] = i;
  return values;
}();

[[noreturn]] void refuseShort() { throw InputError("its data end early; the file is cut short or damaged"); }

/// Reads raw bytes, or base64 strings joined end to end, so that padding may come anywhere.
class ByteReader {
 public:
  ByteReader(std::string_view stored, const VtkEncoding& encoding) : rest_(stored), encoding_(encoding) {}

  [[nodiscard]] bool atEnd() const {
    return decoded_.empty() && rest_.find_first_not_of(xmlSpace) == std::string_view::npos;
  }

  std::string take(std::uint64_t count) {
    if (count > rest_.size() + decoded_.size()) refuseShort();
    if (!encoding_.base64) {
      std::string bytes(rest_.substr(0, count));
      rest_.remove_prefix(count);
      return bytes;
    }
    decoded_.reserve(count + 2);
    while (decoded_.size() < count) decodeGroup();
    std::string bytes = std::move(decoded_);
    decoded_ = bytes.substr(count);
    bytes.resize(count);
    return bytes;
  }

  std::uint64_t takeInteger() {
    std::string bytes = take(encoding_.headerBytes);
    if (encoding_.swapped != (std::endian::native == std::endian::little)) {
      std::reverse(bytes.begin(), bytes.end());
    }
    std::uint64_t value = 0;
    for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

 private:
  void decodeGroup() {
    std::uint32_t bits = 0;
    int padding = 0;
    for (int digits = 0; digits < 4; rest_.remove_prefix(1)) {
      if (rest_.empty()) refuseShort();
      const int value = digitValues[static_cast<unsigned char>(rest_[0])];
      if (value < 0 && xmlSpace.find(rest_[0]) != std::string_view::npos) continue;
      if (rest_[0] == '=' && digits >= 2) {
        ++padding;
      } else if (value < 0 || padding > 0) {
        throw InputError("its data are not valid base64");
      }
      bits = bits << 6 | std::max(value, 0);
      ++digits;
    }
    for (int i = 0; i < 3 - padding; ++i) decoded_.push_back(static_cast<char>(bits >> (16 - 8 * i)));
  }

  std::string_view rest_;
  VtkEncoding encoding_;
  std::string decoded_;
};

[[noreturn]] void refuseLength(const char* comparison, std::uint64_t expected) {
  throw InputError(
      fmt::format("it holds {} than the {} bytes that the extent calls for", comparison, expected));
}

void appendPlainPiece(ByteReader& reader, std::vector<char>& bytes, std::uint64_t expected) {
  const std::uint64_t count = reader.takeInteger();
  if (count > expected - bytes.size()) refuseLength("more", expected);
  const std::string piece = reader.take(count);
  bytes.insert(bytes.end(), piece.begin(), piece.end());
}

void appendPackedPiece(ByteReader& reader, std::vector<char>& bytes, std::uint64_t expected) {
  const std::uint64_t blockCount = reader.takeInteger();
  const std::uint64_t fullSize = reader.takeInteger();
  const std::uint64_t lastSize = reader.takeInteger();  // 0 means full.
  std::vector<std::uint64_t> packedSizes;
  while (packedSizes.size() < blockCount) packedSizes.push_back(reader.takeInteger());
  for (std::uint64_t block = 0; block < blockCount; ++block) {
    const std::uint64_t size = block + 1 == blockCount && lastSize != 0 ? lastSize : fullSize;
    const std::size_t start = bytes.size();
    if (size > expected - start) refuseLength("more", expected);
    const std::string packed = reader.take(packedSizes[block]);
    uLongf unpacked = std::min(size, bestZlibRatio * packed.size());
    bytes.resize(start + unpacked);
    const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data() + start), &unpacked,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    if (status != Z_OK || unpacked != size) {
      throw InputError(fmt::format("zlib block {} of {} is damaged", block + 1, blockCount));
    }
  }
}

}  // namespace

std::vector<char> decodeVtkBytes(std::string_view stored, const VtkEncoding& encoding, std::uint64_t expected,
                                 bool appended) {
  ByteReader reader(stored, encoding);
  std::vector<char> bytes;
  // A header cannot make us take more memory than its data could fill.
  bytes.reserve(std::min(expected, stored.size() * (encoding.compressed ? bestZlibRatio : 1)));
  do {
    (encoding.compressed ? appendPackedPiece : appendPlainPiece)(reader, bytes, expected);
  } while (!appended && !reader.atEnd());
  if (bytes.size() < expected) refuseLength("fewer", expected);
  return bytes;
}

}  // namespace hpp::detail::inline io
