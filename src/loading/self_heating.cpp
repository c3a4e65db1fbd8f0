#include "hpp/loading/self_heating.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/constants.hpp"
#include "hpp/core/error.hpp"

namespace hpp {

void SelfHeating::validate() const {
  if (!(initial >= minTemperature && initial <= maxTemperature))
    throw InputError(
        fmt::format("initial must be from {:g} to {:g} K, not {}", minTemperature, maxTemperature, initial));
  if (capacity.empty() || !std::isnormal(capacity[0]) || capacity[0] < 0)
    throw InputError("density and specific_heat must be positive");
  if (!(fraction >= 0 && fraction <= 1))
    throw InputError(fmt::format("fraction must be from 0 to 1, not {}", fraction));
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source.size() < 2 || (at > 0 && !(source[at][0] > source[at - 1][0])))
      throw InputError("a source of heat needs two or more times, in rising order");
  }
}

double SelfHeating::after(double temperature, double work, double from, double to) const {
  double heat = detail::pascalsPerMegapascal * fraction * work;
  for (std::size_t at = 1; at < source.size(); ++at) {
    const Vector<double, 2>& left = source[at - 1];
    const Vector<double, 2>& right = source[at];
    const double first = at == 1 ? from : std::max(from, left[0]);
    const double last = at + 1 == source.size() ? to : std::min(to, right[0]);
    if (last > first)
      heat += (last - first) *
              std::lerp(left[1], right[1], ((first + last) / 2 - left[0]) / (right[0] - left[0]));
  }
  const auto capacityAt = [&](double warmed) {
    double sum = 0;
    for (auto term = capacity.rbegin(); term != capacity.rend(); ++term)
      sum = sum * (warmed - initial) + *term;
    return sum;
  };
  if (!(temperature >= minTemperature && temperature <= maxTemperature && capacityAt(temperature) > 0))
    throw NotConverged(
        fmt::format("the heat has taken the sample to {:.0f} K, which is out of range", temperature));
  return temperature + heat / capacityAt(temperature + heat / (2 * capacityAt(temperature)));
}

std::string SelfHeating::fingerprint() const {
  std::string text = fmt::format("from {} K, capacity {}, fraction {}", initial, capacity, fraction);
  for (const Vector<double, 2>& point : source) text += fmt::format(", {}", point.values);
  return text;
}

}  // namespace hpp
