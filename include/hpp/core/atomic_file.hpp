// Files that appear whole or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace hpp {

/// A temporary name beside the target. What is written there replaces the target at commit(), and is
/// removed if that never comes.
class AtomicFile {
 public:
  /// Throws InputError if nothing can be written there.
  explicit AtomicFile(std::filesystem::path target);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  [[nodiscard]] const std::filesystem::path& temporaryPath() const { return temporary_; }

  /// Appends through a binary stream; a failed write throws.
  void write(const std::function<void(std::ostream&)>& writer);

  /// Flushes to the disk and renames.
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

/// Opens a file for binary reading. Throws InputError with the cause.
std::ifstream openInput(const std::filesystem::path& path);

}  // namespace hpp
