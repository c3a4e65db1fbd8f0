#include "hpp/texture/pole_figure.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/for_each.hpp"
#include "core/ranks.hpp"
#include "hpp/core/error.hpp"
#include "texture/count_poles.hpp"

namespace hpp {
namespace {

constexpr int cells = PoleFigure::cells;

std::vector<double> withUnitSum(std::vector<double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  if (total == 0) throw InputError("a pole figure needs at least one grain");
  for (double& value : values) value /= total;
  return values;
}

/// Each cell's overlap with the unit disc, by the midpoint rule across x.
std::vector<double> cellAreas() {
  static_assert(cells % 2 == 0);
  constexpr int strips = 64;
  std::vector<double> areas(cells * cells);
  constexpr double side = 2.0 / cells;
  for (int column = 0; column < cells; ++column) {
    std::array<double, strips> rims{};
    for (int strip = 0; strip < strips; ++strip) {
      const double x = side * (column + (strip + 0.5) / strips) - 1;
      rims[strip] = std::sqrt(1 - x * x);
    }
    const auto [lowest, highest] = std::ranges::minmax(rims);
    for (int row = 0; row < cells; ++row) {
      const double nearest = std::abs(side * (row + 0.5) - 1) - side / 2;  // Of the cell's edges, to y = 0.
      double& area = areas[row * cells + column];
      if (nearest + side <= lowest) {
        area = strips * side;
      } else if (nearest < highest) {
        for (const double rim : rims) area += std::clamp(rim - nearest, 0.0, side);
      }
    }
  }
  return withUnitSum(areas);
}

}  // namespace

PoleFigureCounter::PoleFigureCounter(const ExecutionContext& context, Lattice lattice, const UnitCell& cell,
                                     std::vector<std::string> planes)
    : context_(context), planes_(std::move(planes)), copies_(detail::copiesOfCounts(context)) {
  if (planes_.empty()) {
    using Planes = std::vector<std::string>;
    planes_ = hasFourIndices(lattice)          ? Planes{"0001", "10-10", "11-20"}
              : isCubic(lattice)               ? Planes{"111", "100", "110"}
              : lattice == Lattice::Tetragonal ? Planes{"001", "100", "110"}
                                               : Planes{"100", "010", "001"};
  }
  std::vector<Vector3<float>> poles;
  std::vector<std::int32_t> figureOfPole;
  for (std::size_t figure = 0; figure < planes_.size(); ++figure) {
    for (const Vector3<double>& normal : planeNormals(lattice, cell, planes_[figure])) {
      poles.push_back(cast<float>(normal));
      figureOfPole.push_back(static_cast<std::int32_t>(figure));
    }
  }
  poles_ = {context, poles};
  figureOfPole_ = {context, figureOfPole};
  counts_ = {context.device, copies_ * std::ssize(planes_) * cells * cells};
  counts_.zero(context);
}

void PoleFigureCounter::add(const Quaternion<double>* orientations, const double* weights, double scale,
                            std::int64_t count) {
  if (count <= 0) return;
  const std::int64_t calls = context_.onGpu() ? count : copies_;
  detail::forEach(context_, calls,
                  detail::CountPoles{orientations, weights, scale, count, (count + calls - 1) / calls,
                                     poles_.data(), figureOfPole_.data(), static_cast<int>(poles_.size()),
                                     counts_.data(), copies_, counts_.size() / copies_});
}

std::vector<PoleFigure> PoleFigureCounter::figures() const {
  std::vector<unsigned long long> counts = counts_.toHost(context_);
  if (context_.rankCount() > 1) {
    std::vector<std::int64_t> sums(counts.size() / copies_);
    for (std::size_t at = 0; at < counts.size(); ++at)
      sums[at % sums.size()] += static_cast<std::int64_t>(counts[at]);
    detail::reduceOverRanks(context_, sums);
    counts.assign(sums.begin(), sums.end());
  }
  return detail::figuresOf(std::move(counts), planes_);
}

std::vector<PoleFigure> detail::figuresOf(std::vector<unsigned long long> counts,
                                          std::span<const std::string> names) {
  const std::size_t perCopy = names.size() * cells * cells;
  for (std::size_t at = perCopy; at < counts.size(); ++at) counts[at % perCopy] += counts[at];
  const std::vector<double> areas = cellAreas();
  std::vector<PoleFigure> result;
  for (const std::string& name : names) {
    const auto first = counts.begin() + std::ssize(result) * cells * cells;
    result.push_back({name, withUnitSum({first, first + cells * cells}), areas});
  }
  return result;
}

}  // namespace hpp
