// The slip and twin families that DAMASK's lists refer to by their place.
#pragma once

#include <algorithm>

#include "hpp/crystal/lattice.hpp"

namespace hpp::detail::inline crystal {

/// Spelled as by canonicalFamily().
inline std::vector<std::string_view> numberedFamilies(Lattice lattice) {
  if (hasLowSymmetry(lattice)) return {};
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

/// One system of each usual twin family, in the sense that it has in the usual metals.
inline std::vector<std::string_view> numberedTwins(Lattice lattice) {
  if (hasLowSymmetry(lattice)) return {};
  if (lattice == Lattice::Fcc) return {"(111)[-211]"};
  if (lattice == Lattice::Bcc) return {"(21-1)[1-11]"};
  return {"(10-12)[-1011]", "(11-21)[-1-126]", "(10-11)[10-1-2]", "(11-22)[11-2-3]"};
}

/// In numberedTwins(), or -1.
inline int placeOfTwin(Lattice lattice, std::string_view family) {
  const std::vector<std::string_view> known = numberedTwins(lattice);
  const auto found = std::ranges::find(known, wholeFamily(lattice, family),
                                       [&](std::string_view system) { return wholeFamily(lattice, system); });
  return found == known.end() ? -1 : static_cast<int>(found - known.begin());
}

}  // namespace hpp::detail::inline crystal
