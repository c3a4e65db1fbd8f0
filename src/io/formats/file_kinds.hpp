// Kinds of file that a case tells apart by name, in any letter case.
#pragma once

#include "io/text_file.hpp"

namespace hpp::detail::inline io {

inline bool isVti(const std::filesystem::path& path) {
  return simplified(path.extension().string()) == "vti";
}

inline bool isYaml(const std::filesystem::path& path) {
  const std::string extension = simplified(path.extension().string());
  return extension == "yaml" || extension == "yml";
}

}  // namespace hpp::detail::inline io
