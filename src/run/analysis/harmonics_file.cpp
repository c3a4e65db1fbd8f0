#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <set>

#include "hpp/run/analysis.hpp"
#include "io/table/number_table.hpp"

namespace hpp {

Harmonics readHarmonics(const std::filesystem::path& path) {
  constexpr int highestDegree = 10000;
  constexpr int highestSparseDegree = 256;
  const detail::NumberTable table = detail::readNumberTable(
      path, {{{"l", "degree"}}, {{"m"}}, {{"n"}}, {{"real", "re"}}, {{"imaginary", "imag", "im"}}});
  for (const auto& column : table.columns) {
    if (column->unit.empty()) continue;
    throw InputError(fmt::format("{}: the column {:?} has a unit, but coefficients have none", path.string(),
                                 column->heading));
  }
  const auto value = [&](int column, std::size_t row) { return table.columns[column]->values[row]; };
  std::vector<std::array<int, 3>> places;
  std::set<std::array<int, 3>> seen;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const auto refuse = [&](const std::string& reason) {
      throw InputError(fmt::format("{}:{}: ({:g}, {:g}, {:g}) {}", path.string(), table.lines[row],
                                   value(0, row), value(1, row), value(2, row), reason));
    };
    std::array<int, 3>& place = places.emplace_back();
    for (int column = 0; column < 3; ++column) {
      const double index = value(column, row);
      if (index != std::round(index) || std::abs(index) > std::min<double>(value(0, row), highestDegree)) {
        refuse(fmt::format("must be whole numbers, with l from 0 to {} and m and n from -l to l",
                           highestDegree));
      }
      place[column] = static_cast<int>(index);
    }
    if (!seen.insert(place).second) refuse("is given twice");
  }
  // Every coefficient takes memory, listed or not.
  const int order = seen.rbegin()->front();
  if (order > highestSparseDegree && std::pow(order, 3) > 1000 * static_cast<double>(places.size())) {
    throw InputError(fmt::format(
        "{}: it reaches degree {} in {} rows; past the limit of degree {}, a file needs l^3 / 1000 rows",
        path.string(), order, places.size(), highestSparseDegree));
  }
  Harmonics coefficients(order);
  for (std::size_t row = 0; const auto& [l, m, n] : places) {
    coefficients(l, m, n) = {value(3, row), value(4, row)};
    ++row;
  }
  return coefficients;
}

void writeHarmonics(std::ostream& stream, const Harmonics& coefficients) {
  const auto rounded = [](double value) { return std::round(value * 1e8) / 1e8 + 0.0; };  // Never -0.
  stream << "l,m,n,real,imaginary\n";
  for (int l = 0; l <= coefficients.order(); ++l) {
    for (int m = -l; m <= l; ++m) {
      for (int n = -l; n <= l; ++n) {
        const Harmonics::Complex value = coefficients(l, m, n);
        if (value == 0.0) continue;
        stream << fmt::format("{},{},{},{},{}\n", l, m, n, rounded(value.real()), rounded(value.imag()));
      }
    }
  }
}

}  // namespace hpp
