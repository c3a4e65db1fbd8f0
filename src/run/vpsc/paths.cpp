#include "run/vpsc/paths.hpp"

#include "hpp/core/error.hpp"
#include "run/commands/support.hpp"

namespace hpp::detail::inline run {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> inAnyCase(fs::path found, std::span<const fs::path> parts) {
  std::error_code ignored;
  for (const fs::path& part : parts) {
    if (exists(found / part, ignored)) {
      found /= part;
      continue;
    }
    std::vector<fs::path> matches;
    for (const fs::directory_entry& entry : fs::directory_iterator(found / ".", ignored)) {
      if (lowerCase(entry.path().filename()) == lowerCase(part))
        matches.push_back(found / entry.path().filename());
    }
    if (matches.empty()) return {};
    if (matches.size() > 1)
      throw InputError(fmt::format("this could be {} or {}; spell it as one of them", matches[0].string(),
                                   matches[1].string()));
    found = matches[0];
  }
  if (!is_regular_file(found, ignored)) return {};
  return found;
}

}  // namespace

std::optional<fs::path> findVpscFile(const fs::path& folder, std::string name) {
  constexpr std::size_t longest = 1024;
  if (name.size() > longest) return {};
  std::ranges::replace(name, '\\', '/');
  const fs::path path(name);
  const std::vector<fs::path> parts(path.begin(), path.end());
  // A bare name in a folder above would more likely be another case's file.
  const std::vector<fs::path> bases{folder, "", folder / "..", folder / "../.."};
  for (const fs::path& base : std::span(bases).first(parts.size() > 1 ? 4 : 2)) {
    if (auto found = inAnyCase(base, parts)) return found;
  }
  for (std::size_t dropped = 1; dropped < parts.size(); ++dropped) {
    if (auto found = inAnyCase(folder, std::span(parts).subspan(dropped))) return found;
  }
  return {};
}

}  // namespace hpp::detail::inline run
