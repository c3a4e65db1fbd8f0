// The keys of a case file that say how to read an orientation file.
#pragma once

#include "hpp/io/texture_file.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline io {

TomlSection::Words textureOptionKeys();
TextureOptions readTextureOptions(const TomlSection& section);

}  // namespace hpp::detail::inline io
