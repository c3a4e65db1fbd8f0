// A folder for a few small text files that belong together.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hpp {

class ResultFolder {
 public:
  /// Changes nothing yet. Throws InputError if one of the files would replace an input.
  ResultFolder(std::filesystem::path path, std::vector<std::string> names,
               const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// One text for each name. No file is replaced until all are written.
  void write(const std::vector<std::string>& texts) const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;
};

/// If the folder's summary.json is another command's, copies it to summary_COMMAND.json, so that writing this
/// command's loses nothing.
void keepOtherSummary(const std::filesystem::path& folder, const std::string& command);

}  // namespace hpp
