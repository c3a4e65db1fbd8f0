// The slip families that DAMASK's lists refer to by their place.
#pragma once

#include <algorithm>

#include "hpp/crystal/lattice.hpp"

namespace hpp::detail::inline crystal {

/// Spelled as by canonicalFamily().
inline std::vector<std::string_view> numberedFamilies(Lattice lattice) {
  if (lattice == Lattice::Fcc) return {"{111}<110>", "{110}<110>"};
  if (lattice == Lattice::Bcc) return {"{110}<111>", "{211}<111>", "{321}<111>"};
  return {"{0001}<11-20>", "{10-10}<11-20>", "{10-11}<11-20>", "{10-11}<11-23>", "{11-22}<11-23>"};
}

/// The family that holds a single system such as (111)[01-1], or else the family itself. Spelled as by
/// canonicalFamily().
inline std::string wholeFamily(Lattice lattice, std::string_view family) {
  std::string text = canonicalFamily(lattice, family);
  for (const char* brackets : {"({", ")}", "[<", "]>"})
    std::replace(text.begin(), text.end(), brackets[0], brackets[1]);
  return canonicalFamily(lattice, text);
}

}  // namespace hpp::detail::inline crystal
