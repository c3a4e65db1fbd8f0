#include "hpp/io/result_folder.hpp"

#include <fmt/format.h>

#include <deque>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/partial_files.hpp"
#include "core/whole_file.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

constexpr const char* summaryName = "summary.json";
constexpr int maxSummaryBytes = 16000000;

std::string keptName(const std::string& command) { return fmt::format("summary_{}.json", command); }

std::string commandOf(const nlohmann::json& summary) {
  // A run's summary does not name its command, and nor does an older permeability's.
  if (!summary.contains("command"))
    return summary.contains("permeability") ? "permeability" : summary.contains("solve_seconds") ? "run" : "";
  for (const char* command : {"run", "yield", "fit", "analyse", "permeability"}) {
    if (summary["command"] == command) return command;
  }
  return {};
}

}  // namespace

ResultFolder::ResultFolder(std::filesystem::path path, std::vector<std::string> names,
                           const std::vector<std::filesystem::path>& inputs)
    : path_(std::move(path)), names_(std::move(names)) {
  std::error_code ignored;
  if (exists(path_, ignored) && !is_directory(path_, ignored))
    throw InputError(path_.string() + " is not a folder; choose another for the output");
  detail::protectInputs(inputs, path_, names_);
}

void ResultFolder::write(const std::vector<std::string>& texts) const {
  detail::makeFolder(path_);
  std::deque<AtomicFile> files;
  for (std::size_t at = 0; at < names_.size(); ++at)
    files.emplace_back(path_ / names_[at]).write([&](std::ostream& stream) { stream << texts.at(at); });
  if (!names_.empty() && names_.back() == summaryName) {
    detail::beginReplacingResults(
        path_, commandOf(nlohmann::json::parse(texts.at(names_.size() - 1), nullptr, false)));
  } else {
    detail::flushPartialFiles(path_);
  }
  for (AtomicFile& file : files) file.commit();
}

void keepOtherSummary(const std::filesystem::path& folder, const std::string& command) {
  const std::string other = detail::commandOfSummary(folder);
  if (other.empty() || other == command) return;
  AtomicFile copy(folder / keptName(other));
  copy.write(
      [&](std::ostream& stream) { stream << detail::readWholeFile(folder / summaryName, maxSummaryBytes); });
  copy.commit();
}

void detail::protectInputs(std::span<const std::filesystem::path> inputs, const std::filesystem::path& folder,
                           const std::vector<std::string>& names) {
  for (const std::filesystem::path& input : inputs) {
    for (const std::string& name : names) {
      if (std::error_code ignored; equivalent(input, folder / name, ignored)) {
        throw InputError(input.string() +
                         " is an input, and the results would replace it; choose another output folder");
      }
    }
  }
}

void detail::makeFolder(const std::filesystem::path& folder) {
  if (std::error_code failure; !create_directories(folder, failure) && failure)
    throw InputError(fmt::format("{}: cannot make this folder: {}", folder.string(), failure.message()));
}

std::string detail::commandOfSummary(const std::filesystem::path& folder) {
  std::error_code failure;
  if (file_size(folder / summaryName, failure) > maxSummaryBytes || failure) return {};
  return commandOf(nlohmann::json::parse(openInput(folder / summaryName), nullptr, false));
}

void detail::beginReplacingResults(const std::filesystem::path& folder, const std::string& command) {
  flushPartialFiles(folder);
  keepOtherSummary(folder, command);
  // One that was kept for this command tells of the files that are about to go.
  if (!command.empty()) remove(folder / keptName(command));
  remove(folder / summaryName);
}

}  // namespace hpp
