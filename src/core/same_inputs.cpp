#include "core/same_inputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "core/ranks.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail {
namespace {

constexpr std::size_t unreadable = 0;

std::size_t hashOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

/// Equal for ranks that have the very same file on one machine.
std::size_t hashOfIdentity(const struct stat& file) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return hashOf(fmt::format("{} {} {} {} {} {}", boot, file.st_dev, file.st_ino, file.st_size,
                            file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
}

std::size_t hashOfContents(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string block(std::size_t{1} << 20, '\0');
  std::string hashes;
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0)
    hashes += fmt::format("{:x} ", hashOf(std::string_view(block.data(), stream.gcount())));
  return stream.eof() ? hashOf(hashes) : unreadable;
}

void requireSameFile(const ExecutionContext& context, const std::filesystem::path& path) {
  struct stat file {};
  const bool exists = stat(path.c_str(), &file) == 0;
  if (onAnyRank(context, exists && S_ISFIFO(file.st_mode))) {
    throw InputError(path.string() + ": several ranks cannot all read one pipe; save it as a file");
  }
  const bool regular = exists && S_ISREG(file.st_mode);
  const auto identities = gatherToAll(context, std::vector{regular ? hashOfIdentity(file) : unreadable});
  if (std::ranges::count(identities, identities[0]) == context.rankCount()) return;

  // Of the ranks that have one file, only the lowest reads it.
  const auto readerFor = [&](int rank) {
    return std::ranges::find(identities, identities[rank]) - identities.begin();
  };
  const bool reads = regular && readerFor(context.rank()) == context.rank();
  const auto contents = gatherToAll(context, std::vector{reads ? hashOfContents(path) : unreadable});
  for (int rank = 1; rank < context.rankCount(); ++rank) {
    const std::size_t own = contents[readerFor(rank)];
    if (own == contents[0]) continue;
    const std::string fault = own == unreadable || contents[0] == unreadable
                                  ? fmt::format("rank {} cannot read this file", own == unreadable ? rank : 0)
                                  : fmt::format("ranks 0 and {} have different copies of this file", rank);
    throw InputError(fmt::format("{}: {}; put it in a folder that all ranks share", path.string(), fault));
  }
}

}  // namespace

void requireSameInputs(const ExecutionContext& context, const std::vector<std::filesystem::path>& files) {
  if (context.rankCount() == 1) return;
  std::vector<std::filesystem::path> distinct;
  for (const std::filesystem::path& file : files) {
    if (std::ranges::find(distinct, file) == distinct.end()) distinct.push_back(file);
  }
  // Files can name other files, so copies that differ may have given the ranks lists of different lengths.
  const auto count = reducedOverRanks<std::int64_t>(context, std::ssize(distinct), Reduction::Min);
  for (std::int64_t at = 0; at < count; ++at) requireSameFile(context, distinct[at]);
  if (onAnyRank(context, std::ssize(distinct) > count))
    throw InputError("the ranks have found different input files; put them in a folder that all ranks share");
}

}  // namespace hpp::detail
