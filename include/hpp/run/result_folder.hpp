// The one way in which results enter a folder (docs/results.md).
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace hpp {

class AtomicFile;

/// The files of one command, and a summary.json that lists their checksums. By those, a later command
/// replaces or removes only what hpp wrote and nobody has changed since.
class ResultFolder {
 public:
  /// `names` are the files that will be written, summary.json last. Changes nothing yet. Throws InputError if
  /// the folder cannot be written, or if one of the files would replace an input or a user's own file.
  ResultFolder(std::filesystem::path path, std::vector<std::string> names,
               const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Makes the folder if it is missing. Throws InputError.
  void make() const;

  /// Makes the folder, and commits one text for each name.
  void write(const std::vector<std::string>& texts) const;

  /// Puts complete files in place of the command's earlier ones. The summary is a JSON object whose "command"
  /// names that command. If a user's file has come into the way, the results go to a new subfolder instead,
  /// and an Error says which.
  void commit(std::span<AtomicFile* const> files, const std::string& summary) const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;
  std::vector<std::filesystem::path> inputs_;
};

}  // namespace hpp
