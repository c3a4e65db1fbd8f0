// Values that tell where they came from.
#pragma once

#include <vector>

#include "hpp/field/field.hpp"

namespace hpp::test {

inline double tag(const Cell& cell, std::int64_t component) {
  return static_cast<double>(1000 + cell[0] + 23 * cell[1] + 541 * cell[2] + 20011 * component);
}

inline std::vector<Cell> cellsOf(const CellInterval& interval) {
  std::vector<Cell> cells;
  for (std::int64_t index = 0; index < interval.count(); ++index) cells.push_back(interval.cellAt(index));
  return cells;
}

/// Sets every value, ghosts included, to valueAt(cell, component).
template <class T, class Function>
void assign(const ExecutionContext& context, Field<T>& field, const Function& valueAt) {
  HostField<T> values(field.shape());
  for (const Cell& cell : cellsOf(field.withGhosts())) {
    for (std::int64_t i = 0; i < field.size(3); ++i) values(cell, i) = valueAt(cell, i);
  }
  copyField<T>(context, field, values);
}

/// How many values, ghosts included, differ from valueAt(cell, component).
template <class T, class Function>
int mismatches(const ExecutionContext& context, const Field<T>& field, const Function& valueAt) {
  const HostField<T> values = toHost(context, field);
  int count = 0;
  for (const Cell& cell : cellsOf(field.withGhosts())) {
    for (std::int64_t i = 0; i < field.size(3); ++i) count += !(values(cell, i) == valueAt(cell, i));
  }
  return count;
}

}  // namespace hpp::test
