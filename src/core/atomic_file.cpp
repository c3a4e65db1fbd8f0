#include "hpp/core/atomic_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/partial_files.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

std::string cannot(const char* action, const std::filesystem::path& path, int code = errno) {
  return fmt::format("{}: cannot {}: {}", path.string(), action, std::strerror(code));
}

/// Keeps the errno of the first failed write, which later calls would overwrite.
class WatchedBuffer : public std::filebuf {
 public:
  int failure = 0;

  void note(bool succeeded) {
    if (!succeeded && failure == 0) failure = errno != 0 ? errno : EIO;
  }

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    const std::streamsize taken = std::filebuf::xsputn(bytes, count);
    note(taken == count);
    return taken;
  }

  int_type overflow(int_type byte) override {
    const int_type result = std::filebuf::overflow(byte);
    note(result != traits_type::eof());
    return result;
  }
};

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path target) : target_(std::move(target)) {
  if (target_.empty()) throw InputError("the output needs a name");
  if (std::error_code ignored; std::filesystem::is_directory(target_, ignored)) {
    throw InputError(cannot("write", target_, EISDIR));
  }
  temporary_ = detail::partialFileFor(target_);
  if (const int failure = detail::createEmpty(temporary_); failure != 0) {
    if (detail::meansFullDisk(failure)) fail(failure);
    throw InputError(cannot("write", target_, failure));
  }
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

void AtomicFile::fail(int code) const { throw Error(cannot("write", target_, code)); }

void AtomicFile::write(const std::function<void(std::ostream&)>& writer) {
  isFlushed_ = false;
  WatchedBuffer buffer;
  if (buffer.open(temporary_, std::ios::binary | std::ios::app) == nullptr) fail(errno);
  std::ostream stream(&buffer);
  try {
    writer(stream);
  } catch (const std::exception&) {
    if (buffer.failure == 0) throw;  // Otherwise the writer has only noticed the failed write.
  }
  buffer.note(buffer.close() != nullptr && stream);
  if (buffer.failure != 0) fail(buffer.failure);
}

void AtomicFile::flush() {
  if (isFlushed_) return;
  if (const int failure = detail::flushToDisk(temporary_); failure != 0) fail(failure);
  isFlushed_ = true;
}

void AtomicFile::commit() { commitAs(target_); }

void AtomicFile::commitAs(const std::filesystem::path& name) {
  flush();
  if (std::rename(temporary_.c_str(), name.c_str()) != 0) throw Error(cannot("replace", name));
}

std::ifstream openInput(const std::filesystem::path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw InputError(cannot("read", path, EISDIR));
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError(cannot("read", path));
  return stream;
}

}  // namespace hpp
