// Reading a file into memory, within the limits of docs/limits.md.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace hpp::detail {

/// Of the formats that hold a row or a value for each grain or cell.
inline constexpr double maxBulkBytes = 16e9;

/// `inspect` sees each block as it arrives, and may throw to refuse the rest. Throws InputError.
std::string readWholeFile(const std::filesystem::path& path, double maxBytes,
                          const std::function<void(std::string_view)>& inspect = {});

}  // namespace hpp::detail
