// Chooses among the variants of a CPU kernel at run time.
#pragma once

#include <string>
#include <type_traits>

#include "core/built_sets.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail {

template <InstructionSet Set>
using InstructionSetTag = std::integral_constant<InstructionSet, Set>;

/// Calls visitor(tag), where decltype(tag)::value is `set` as a constant.
template <std::size_t At = 0, class Visitor>
decltype(auto) dispatch(InstructionSet set, Visitor&& visitor) {
  if (At == 0 && !supported(set))
    throw InputError("this processor, or this build, does not run " + std::string(name(set)));
  if constexpr (At + 1 < builtSets.size()) {
    if (set != builtSets[At]) return dispatch<At + 1>(set, visitor);
  }
  return visitor(InstructionSetTag<builtSets[At]>{});
}

}  // namespace hpp::detail
