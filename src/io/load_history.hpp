// A history of the velocity gradient in a CSV file.
#pragma once

#include <filesystem>

#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline io {

/// A load of `steps` steps for each interval. `isochoric` takes the trace out of L. Throws InputError with
/// the file and line.
std::vector<Load> readLoadHistory(const std::filesystem::path& path, std::int64_t steps, bool isochoric,
                                  bool elastic);

}  // namespace hpp::detail::inline io
