// Shared by the benchmarks of the databases and the Taylor integrator.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>

#include "hpp/io/presets.hpp"
#include "hpp/taylor/integrator.hpp"

namespace hpp::bench {

/// Wall-clock seconds that the action takes.
template <class Action>
double seconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace hpp::bench
