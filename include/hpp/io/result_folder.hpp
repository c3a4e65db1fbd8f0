// A folder for a few small text files that belong together.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace hpp {

class ResultFolder {
 public:
  /// Changes nothing yet. Throws InputError if one of the files would replace an input.
  ResultFolder(std::filesystem::path path, std::vector<std::string> names,
               const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// One text for each name. No file is replaced until all are written, and the last name is replaced last.
  void write(const std::vector<std::string>& texts) const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;
};

/// If the folder's summary.json is another command's, copies it to summary_COMMAND.json, so that writing this
/// command's loses nothing.
void keepOtherSummary(const std::filesystem::path& folder, const std::string& command);

namespace detail {

/// Throws InputError if a file of one of these names in the folder is an input.
void protectInputs(std::span<const std::filesystem::path> inputs, const std::filesystem::path& folder,
                   const std::vector<std::string>& names);

/// Throws InputError.
void makeFolder(const std::filesystem::path& folder);

/// The command that wrote the folder's summary.json. Empty if there is none, or it is not hpp's.
std::string commandOfSummary(const std::filesystem::path& folder);

/// A folder is complete while it has a summary.json. So call this once every new file is written, then commit
/// them, the summary last. It takes the old summary away, but keeps another command's.
void beginReplacingResults(const std::filesystem::path& folder, const std::string& command);

}  // namespace detail

}  // namespace hpp
