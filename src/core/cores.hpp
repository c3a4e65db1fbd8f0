// How the ranks of one machine share its cores.
#pragma once

#include <span>
#include <vector>

namespace hpp::detail {

/// By a core's number, 1 if this process may run on it and 0 if not. Every process gets the same length.
std::vector<int> allowedCores();

/// The threads for a rank that has an equal part of each of its allowed cores, and at least one. `sharers` is
/// the sum of allowedCores() over the machine's ranks.
int shareOfCores(std::span<const int> allowed, std::span<const int> sharers);

}  // namespace hpp::detail
