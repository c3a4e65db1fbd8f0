// Chooses among the variants of a CPU kernel at run time.
#pragma once

#include <string>
#include <type_traits>

#include "hpp/core/context.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail {

template <InstructionSet Set>
using InstructionSetTag = std::integral_constant<InstructionSet, Set>;

/// Calls visitor(tag), where decltype(tag)::value is `set` as a constant.
template <class Visitor>
decltype(auto) dispatch(InstructionSet set, Visitor&& visitor) {
  if (!supported(set)) throw InputError("this processor does not run " + std::string(name(set)));
#ifdef __x86_64__
  if (set == InstructionSet::Avx512) return visitor(InstructionSetTag<InstructionSet::Avx512>{});
  if (set == InstructionSet::Avx2) return visitor(InstructionSetTag<InstructionSet::Avx2>{});
#endif
  if (set == InstructionSet::Baseline) return visitor(InstructionSetTag<InstructionSet::Baseline>{});
  return visitor(InstructionSetTag<InstructionSet::Scalar>{});
}

}  // namespace hpp::detail
