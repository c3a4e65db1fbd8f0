#include "io/load_history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hpp/core/detail/matrix.hpp"
#include "hpp/core/error.hpp"
#include "io/table/number_table.hpp"
#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

void requireUnit(const std::filesystem::path& path, const NumberColumn& column,
                 std::initializer_list<std::string_view> known) {
  if (column.unit.empty() || std::find(known.begin(), known.end(), column.unit) != known.end()) return;
  throw InputError(
      fmt::format("{}: the column {} must be in {}", path.string(), excerpt(column.heading), *known.begin()));
}

}  // namespace

std::vector<Load> readLoadHistory(const std::filesystem::path& path, std::int64_t steps, bool isochoric,
                                  bool elastic) {
  std::vector<WantedColumn> wanted;
  wanted.reserve(11);
  for (int at = 0; at < 9; ++at)
    wanted.push_back(
        {{fmt::format("L{}{}", at / 3 + 1, at % 3 + 1), fmt::format("L{}{}", "xyz"[at / 3], "xyz"[at % 3])}});
  wanted.push_back({{"time", "t"}, false});
  wanted.push_back({{"duration", "dt"}, false});
  const NumberTable table = readNumberTable(path, wanted);
  const bool sampled = table.columns[9].has_value();
  if (sampled == table.columns[10].has_value()) {
    throw InputError(path.string() +
                     ": it needs either a column time, for samples of L, or a column duration, for values "
                     "that are held; not both");
  }
  const NumberColumn& clock = *table.columns[sampled ? 9 : 10];
  requireUnit(path, clock, {"s", "sec", "secs", "second", "seconds"});
  for (int at = 0; at < 9; ++at)
    requireUnit(path, *table.columns[at], {"1/s", "/s", "s-1", "s^-1", "s⁻¹", "1/sec"});

  std::vector<Load> loads;
  for (std::size_t row = sampled ? 1 : 0; row < table.lines.size(); ++row) {
    const std::size_t before = sampled ? row - 1 : row;
    Load load{.time = clock.values[row] - (sampled ? clock.values[before] : 0), .steps = steps};
    if (sampled && load.time == 0) continue;  // A time that repeats marks a jump.
    for (int at = 0; at < 9; ++at)
      load.velocityGradient[at / 3][at % 3] =
          (table.columns[at]->values[before] + table.columns[at]->values[row]) / 2;
    const auto fail = [&](std::string_view message, std::string_view advice) {
      throw InputError(fmt::format("{}:{}: {}{}", path.string(), table.lines[row], message, advice));
    };
    if (sampled && load.time < 0) fail("the time goes backwards", "");
    if (Matrix3<double>& gradient = load.velocityGradient; isochoric) {
      const double mean = trace(gradient) / 3;
      gradient[0][0] -= mean;
      gradient[1][1] -= mean;
      gradient[2][2] = -gradient[0][0] - gradient[1][1];  // Leaves no rounding in the trace.
    }
    // Whatever an elastic run accepts and a rigid one does not is the trace.
    for (const bool asElastic : {true, elastic}) {
      try {
        load.validate(asElastic);
      } catch (const InputError& error) {
        fail(error.what(), asElastic ? "" : ", or give isochoric = true");
      }
    }
    loads.push_back(load);
  }
  if (loads.empty()) throw InputError(path.string() + ": it needs rows at two different times");
  return loads;
}

}  // namespace hpp::detail::inline io
