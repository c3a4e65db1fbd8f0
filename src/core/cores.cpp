#include "core/cores.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>

#include "hpp/core/error.hpp"

namespace hpp::detail {

std::vector<int> allowedCores() {
  constexpr int mostCores = 8192;  // The most that Linux can be built for.
  std::vector<int> allowed(mostCores);
  // Under OMP_PROC_BIND or OMP_PLACES this thread is already bound to one place, and the places hold the
  // rest.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) allowed.at(core) = 1;
  }
  cpu_set_t mask[mostCores / CPU_SETSIZE];
  if (sched_getaffinity(0, sizeof mask, mask) != 0)
    throw Error("cannot find which cores this process may use");
  for (int core = 0; core < mostCores; ++core) {
    if (CPU_ISSET_S(core, sizeof mask, mask)) allowed[core] = 1;
  }
  return allowed;
}

int shareOfCores(std::span<const int> allowed, std::span<const int> sharers) {
  double share = 1e-9;  // Keeps a sum such as six sixths from rounding down.
  for (std::size_t core = 0; core < allowed.size(); ++core) {
    if (allowed[core] != 0) share += 1.0 / sharers[core];
  }
  return std::max(static_cast<int>(share), 1);
}

}  // namespace hpp::detail
