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

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path target) : target_(std::move(target)) {
  if (target_.empty()) throw InputError("the output needs a name");
  if (std::error_code ignored; std::filesystem::is_directory(target_, ignored)) {
    throw InputError(cannot("write", target_, EISDIR));
  }
  temporary_ = detail::partialFileFor(target_);
  if (!std::ofstream(temporary_)) throw InputError(cannot("write", target_));
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

void AtomicFile::write(const std::function<void(std::ostream&)>& writer) {
  std::ofstream stream(temporary_, std::ios::binary | std::ios::app);
  writer(stream);
  stream.close();
  if (!stream) throw Error(cannot("write", target_));
}

void AtomicFile::commit() {
  const int failure = detail::flushToDisk(temporary_);
  if (failure != 0) throw Error(cannot("write", target_, failure));
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) throw Error(cannot("replace", target_));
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
