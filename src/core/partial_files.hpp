// The temporary files behind AtomicFile. Each name tells which process of which machine is writing it.
#pragma once

#include <filesystem>

namespace hpp::detail {

/// A fresh name beside the target. The first call for a folder clears away what killed processes left there.
std::filesystem::path partialFileFor(const std::filesystem::path& target);

/// Returns 0, or else the errno.
int flushToDisk(const std::filesystem::path& path);

/// Puts all that this process has written to the folder on the disk. Some file systems tell only now that
/// they are full, and the commits that follow take no time. Throws Error.
void flushPartialFiles(const std::filesystem::path& folder);

}  // namespace hpp::detail
