// The spectral databases of github.com/mmalahe/hpp, unified or not (docs/database.md).
#pragma once

#include "hpp/database/crystal_database.hpp"

namespace hpp {

/// The nine functions as stored, with the terms in the file's order. `terms` cuts each series as that program
/// does, counting a term's conjugate too. Throws InputError.
SpectralContents<double> readForeignDatabase(const std::filesystem::path& path,
                                             std::optional<std::int64_t> terms = {});

/// The same in hpp's components and units, for the material that the other program has built in.
CrystalDatabase importForeignDatabase(const std::filesystem::path& path,
                                      std::optional<std::int64_t> terms = {});

}  // namespace hpp
