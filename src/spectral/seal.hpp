// A checksum of a whole HDF5 file, kept past its end, where HDF5 ignores it and an edit through HDF5 drops
// it. HDF5's own checksums leave out the heap of texts, and one wrong bit there can crash or hang the
// library.
#pragma once

#include "hpp/core/atomic_file.hpp"

namespace hpp::detail::inline spectral {

void seal(AtomicFile& file);

/// Returns whether the file has a seal. Throws InputError if that does not fit it.
bool checkSeal(const std::filesystem::path& path);

}  // namespace hpp::detail::inline spectral
