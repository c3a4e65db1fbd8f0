// Holds the crystals that an orientation file states against the material's.
#pragma once

#include "hpp/io/texture_file.hpp"

namespace hpp::detail {

/// Throws InputError for another symmetry. FCC for BCC, or the reverse, only adds a warning to the notes: the
/// orientations are valid for both, but the wrong phase may have been chosen.
void checkStatedLattice(const FilePhase& phase, Lattice lattice, std::vector<std::string>& notes);

/// readTexture(), with that check. Its refusal starts with `origin`, if that is given.
TextureFile readTextureOf(Lattice lattice, const std::filesystem::path& path, const TextureOptions& options,
                          const std::string& origin = {});

}  // namespace hpp::detail
