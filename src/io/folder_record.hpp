// Which files of a result folder hpp wrote, and whether they are still as it wrote them.
#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>

namespace hpp::detail::inline io {

inline constexpr const char* summaryName = "summary.json";

/// Where a command's summary goes when another command writes to its folder.
std::string keptSummaryName(const std::string& command);

/// A hidden list of fingerprints that stands in for the summary while a command's files are being replaced.
std::string journalName(const std::string& command);

/// The size and the CRC-32, as in "1204 bytes, crc32 0a1b2c3d".
std::string fingerprintOf(const std::filesystem::path& file);

using Fingerprints = std::multimap<std::string, std::string>;  ///< By the file's name.

/// The text of a summary that lists these files, and then its own checksum.
std::string signedSummary(nlohmann::ordered_json summary, const Fingerprints& files);

std::string journalText(const Fingerprints& files);

/// Whether there is anything of that name, be it a broken link.
bool isTaken(const std::filesystem::path& path);

/// Whether the file is older than the other, or as good as written together with it.
bool isNoNewer(const std::filesystem::path& file, const std::filesystem::path& other);

/// Whether a file's first bytes are these.
bool startsWith(const std::filesystem::path& file, std::string_view opening);

struct StoredSummary {
  std::filesystem::path path;
  std::string command;
  nlohmann::ordered_json content;
  bool unchanged = false;
};

/// Empty if the file is missing, or is no summary of hpp's.
std::optional<StoredSummary> readSummary(const std::filesystem::path& path);

/// A command's summary, be it the folder's summary.json or a kept one.
std::optional<StoredSummary> summaryOf(const std::filesystem::path& folder, const std::string& command);

/// What the summaries and journals of a folder say at the time of its making.
class FolderRecord {
 public:
  explicit FolderRecord(std::filesystem::path folder);

  /// Whether hpp wrote the file, and it has not changed since. Not for summaries.
  [[nodiscard]] bool owns(const std::string& name);

  /// The command's files that owns() holds for.
  [[nodiscard]] Fingerprints filesOf(const std::string& command);

 private:
  const std::string& fingerprint(const std::string& name);
  [[nodiscard]] bool isUnlistedResult(const std::string& name) const;

  std::filesystem::path folder_;
  Fingerprints recorded_;
  std::map<std::string, std::set<std::string>> namesByCommand_;
  std::map<std::string, std::string> measured_;
};

}  // namespace hpp::detail::inline io
