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
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

  /// Appends through a binary stream; a failed write throws Error, with the target and the cause.
  void write(const std::function<void(std::ostream&)>& writer);

  /// Puts what is written on the disk. Some file systems tell only now that they are full. Nothing more
  /// may then be written by way of the temporary path.
  void flush();

  /// Flushes and renames.
  void commit();

  /// The same to another name on the target's file system.
  void commitAs(const std::filesystem::path& name);

  /// Throws Error for a write that failed with this errno.
  [[noreturn]] void fail(int code) const;

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool isFlushed_ = false;
};

/// Opens a file for binary reading. Throws InputError with the cause.
std::ifstream openInput(const std::filesystem::path& path);

}  // namespace hpp
