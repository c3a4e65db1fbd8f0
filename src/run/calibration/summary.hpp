// What the results of `hpp yield` and `hpp fit` share.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "hpp/core/config.hpp"
#include "hpp/core/context.hpp"

namespace hpp::detail::inline run {

using Json = nlohmann::ordered_json;

inline Json startSummary(const char* command, const ExecutionContext& context, double seconds) {
  return {{"command", command},
          {"format_version", 1},
          {"hpp_version", version},
          {"device", name(context.device)},
          {"device_name", context.describe()},
          {"solve_seconds", seconds}};
}

/// A file's name need not be UTF-8.
inline std::string toText(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline std::string csvRow(std::initializer_list<double> values) {
  return fmt::format("{:.9g}\n", fmt::join(values.begin(), values.end(), ","));
}

}  // namespace hpp::detail::inline run
