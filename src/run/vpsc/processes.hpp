// What VPSC can be told to do with an aggregate, and the files that describe it.
#pragma once

#include <filesystem>
#include <variant>
#include <vector>

#include "hpp/core/rotation.hpp"
#include "hpp/loading/load.hpp"

namespace hpp::detail::inline run {

struct VpscLoad {
  static constexpr int byTime = 7;  ///< Under this control of version 7's, the increment is a time.

  /// It has the conditions, steps and temperatures. Its free components of L are first guesses.
  Load load;
  int control = 0;  ///< This is 0 for the von Mises strain, or else a place in symmetricComponents, from 1.
  double increment = 0;
  bool isCreep = false;  ///< The controlling component has its stress given, so the increment is a time.
};

struct VpscHistory {
  struct Row {
    Matrix3<double> velocityGradient;
    double time;
  };
  std::vector<Row> rows;
};

struct VpscYieldProbes {
  int first;  ///< These are places in VPSC's basis of deviators, from 0.
  int second;
};

struct VpscLankfordProbes {
  double step;  ///< In degrees.
};

struct VpscRotation {
  Quaternion<double> turn;
};

using VpscProcess = std::variant<VpscLoad, VpscHistory, VpscYieldProbes, VpscLankfordProbes, VpscRotation>;

// These throw InputError with the file and line.
VpscLoad readVpscLoad(const std::filesystem::path& path);
VpscHistory readVpscHistory(const std::filesystem::path& path);
VpscRotation readVpscRotation(const std::filesystem::path& path);

/// How many states it solves.
std::int64_t solvesOf(const VpscProcess& process);

}  // namespace hpp::detail::inline run
