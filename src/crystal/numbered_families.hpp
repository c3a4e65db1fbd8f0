// The slip families that DAMASK's lists refer to by their place.
#pragma once

#include "hpp/crystal/lattice.hpp"

namespace hpp::detail {

/// Spelled as by canonicalFamily().
inline std::vector<std::string_view> numberedFamilies(Lattice lattice) {
  if (lattice == Lattice::Fcc) return {"{111}<110>", "{110}<110>"};
  if (lattice == Lattice::Bcc) return {"{110}<111>", "{211}<111>", "{321}<111>"};
  return {"{0001}<11-20>", "{10-10}<11-20>", "{10-11}<11-20>", "{10-11}<11-23>", "{11-22}<11-23>"};
}

}  // namespace hpp::detail
