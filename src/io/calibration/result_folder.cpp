#include "hpp/io/result_folder.hpp"

#include <fmt/core.h>

#include <deque>
#include <fstream>
#include <nlohmann/json.hpp>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/error.hpp"

namespace hpp {

ResultFolder::ResultFolder(std::filesystem::path path, std::vector<std::string> names,
                           const std::vector<std::filesystem::path>& inputs)
    : path_(std::move(path)), names_(std::move(names)) {
  std::error_code ignored;
  if (exists(path_, ignored) && !is_directory(path_, ignored))
    throw InputError(path_.string() + " is not a folder; choose another for the output");
  for (const std::filesystem::path& input : inputs) {
    for (const std::string& name : names_) {
      if (equivalent(input, path_ / name, ignored)) {
        throw InputError(input.string() +
                         " is an input, and the results would replace it; choose another output folder");
      }
    }
  }
}

void ResultFolder::write(const std::vector<std::string>& texts) const {
  std::error_code failure;
  create_directories(path_, failure);
  if (failure)
    throw InputError(fmt::format("{}: cannot make this folder: {}", path_.string(), failure.message()));
  std::deque<AtomicFile> files;
  for (std::size_t at = 0; at < names_.size(); ++at)
    files.emplace_back(path_ / names_[at]).write([&](std::ostream& stream) { stream << texts.at(at); });
  for (AtomicFile& file : files) file.commit();
}

void keepOtherSummary(const std::filesystem::path& folder, const std::string& command) {
  const std::filesystem::path path = folder / "summary.json";
  if (std::error_code ignored; !is_regular_file(path, ignored)) return;
  const auto summary = nlohmann::json::parse(openInput(path), nullptr, false);
  // A run's summary does not name its command, and nor does an older permeability's.
  const char* const unnamed =
      summary.contains("permeability") ? "permeability" : (summary.contains("solve_seconds") ? "run" : "");
  for (const std::string other : {"run", "yield", "fit", "analyse", "permeability"}) {
    const bool isOther = summary.contains("command") ? summary["command"] == other : other == unnamed;
    if (isOther && other != command)
      copy_file(path, folder / fmt::format("summary_{}.json", other),
                std::filesystem::copy_options::overwrite_existing);
  }
}

}  // namespace hpp
