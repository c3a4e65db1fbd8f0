// Finds the files that a VPSC input names.
#pragma once

#include <filesystem>
#include <optional>

namespace hpp::detail::inline run {

/// Takes backslashes and any letter case. It looks from `folder`, which holds the input, then from the
/// working folder and the two above `folder`, and then from `folder` without the name's leading folders.
/// Throws InputError if only their letter case tells two files apart.
std::optional<std::filesystem::path> findVpscFile(const std::filesystem::path& folder, std::string name);

}  // namespace hpp::detail::inline run
