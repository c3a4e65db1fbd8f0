// A checkpoint is a signature line, the integrator's saved states, and the CRC-32 of both.
#include "hpp/run/checkpoint.hpp"

#include <zlib.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <vector>

#include "core/ranks.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/error.hpp"
#include "loading/history.hpp"
#include "run/checkpoint_file.hpp"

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

/// Sums up the bytes as it passes them on. It hides a failed write, which the file reports afterwards, so
/// that the first rank does not leave the others in the middle of saving.
class SummingBuffer : public std::streambuf {
 public:
  uLong crc = 0;
  std::size_t bytes = 0;

  explicit SummingBuffer(std::ostream& target) : target_(target) {}

 protected:
  std::streamsize xsputn(const char* data, std::streamsize count) override {
    if (count > 0 && target_.write(data, count))
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(data), count);
    bytes += count;
    return count;
  }

  int_type overflow(int_type byte) override {
    const char data = traits_type::to_char_type(byte);
    if (byte != traits_type::eof()) xsputn(&data, 1);
    return traits_type::not_eof(byte);
  }

 private:
  std::ostream& target_;
};

bool readSignature(std::istream& stream) {
  std::string opening(signature.size(), '\0');
  return stream.read(opening.data(), std::ssize(opening)) && opening == signature;
}

void requireSealed(std::istream& stream, std::uintmax_t bytes) {
  if (!readSignature(stream)) throw InputError("this is not a checkpoint of a run");
  std::uint32_t stored = 0;
  const std::uint32_t crc = checksum(stream.seekg(0), bytes - sizeof stored);
  if (!stream.read(reinterpret_cast<char*>(&stored), sizeof stored) || crc != stored) {
    throw InputError("the checkpoint is cut short or damaged");
  }
}

}  // namespace

bool detail::fillCheckpoint(const ExecutionContext& context, std::optional<AtomicFile>& file,
                            const Integrator& integrator) {
  bool saved = false;
  bool holdsState = false;
  const auto save = [&](std::ostream& target) {
    SummingBuffer buffer(target);
    std::ostream stream(&buffer);
    integrator.save(stream << signature);
    saved = true;
    holdsState = buffer.bytes > signature.size();  // Not so on the later ranks of an integrator.
    const auto crc = static_cast<std::uint32_t>(buffer.crc);
    target.write(reinterpret_cast<const char*>(&crc), sizeof crc);
  };
  std::exception_ptr failure;
  try {
    if (std::ostringstream unused; file) {
      file->write(save);
    } else {
      save(unused);
    }
  } catch (const Error&) {
    if (!saved) throw;
    failure = std::current_exception();
  }
  onFirstRank(context, [&] {
    if (failure) std::rethrow_exception(failure);
  });
  return holdsState;
}

std::optional<detail::SavedHead> detail::peekCheckpoint(const std::filesystem::path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return {};
  std::ifstream stream(path, std::ios::binary);
  if (!readSignature(stream)) return {};
  try {
    StateReader reader(stream);
    SavedHead head{reader.identity, {}};
    std::vector<StepResult> history;
    restoreHistory(reader.values, head.loads, history, true);
    head.steps = std::ssize(history);
    return head;
  } catch (const InputError&) {
    return {};
  }
}

bool detail::isWholeCheckpoint(const std::filesystem::path& path) {
  try {
    std::ifstream stream = openInput(path);
    requireSealed(stream, file_size(path));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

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
  const bool holdsState = detail::fillCheckpoint(context, file, integrator);
  detail::onFirstRank(context, [&] {
    if (holdsState) file->commit();
  });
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
