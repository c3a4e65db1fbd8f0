// Every term is a product of one wave along each axis, so the series is summed over the table an axis at a
// time. Each wave is first replaced by the broken line that fits it best. Its plain values at the nodes would
// cut the corners of the yield surface, and bias the stress low.
#include "database/return_map_table.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace hpp::detail::inline database {
namespace {

constexpr int functions = 9;
constexpr int last = returnMapRank - 1;
using Counts = std::array<int, returnMapRank>;

/// Cells along each axis, all even. They give the axes about equal shares of the error, in some 20 MB.
Counts cellsOf(bool hexagonal) { return hexagonal ? Counts{24, 20, 12, 4, 36} : Counts{24, 16, 8, 6, 48}; }

/// The values at cells + 1 even nodes of the broken line nearest to cos(wave angle), in least squares, along
/// a bounded axis.
std::vector<float> fitBoundedWave(int wave, int cells) {
  // The normal equations are tridiagonal. They are in units of a sixth of a cell.
  constexpr int samplesPerCell = 32;
  std::vector<double> values(cells + 1);
  for (int sample = 0; sample < cells * samplesPerCell; ++sample) {
    const double position = (sample + 0.5) / samplesPerCell;
    const int cell = sample / samplesPerCell;
    const double part = 6.0 / samplesPerCell * std::cos(wave * std::acos(1 - 2 * position / cells));
    values[cell] += (cell + 1 - position) * part;
    values[cell + 1] += (position - cell) * part;
  }
  std::vector<double> pivots(cells + 1, 2);
  for (int node = 1; node <= cells; ++node) {
    pivots[node] = (node < cells ? 4 : 2) - 1 / pivots[node - 1];
    values[node] -= values[node - 1] / pivots[node - 1];
  }
  for (int node = cells; node >= 0; --node)
    values[node] = (values[node] - (node < cells ? values[node + 1] : 0)) / pivots[node];
  return {values.begin(), values.end()};
}

/// The same for cos(wave angle - lag) along a periodic axis, where the fit has a closed form.
std::vector<float> fitPeriodicWave(int wave, double lag, int cells) {
  const double step = 2 * pi * wave / cells;
  const double gain = wave == 0 ? 1 : 6 * (1 - std::cos(step)) / (step * step * (2 + std::cos(step)));
  std::vector<float> values(cells + 1);
  for (int node = 0; node <= cells; ++node)
    values[node] = static_cast<float>(gain * std::cos(step * node - lag));
  return values;
}

void addScaled(float* target, float factor, const float* source, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) target[at] += factor * source[at];
}

/// Sums a series over one slice of the table at a time, which has one softness.
class SliceExpander {
 public:
  SliceExpander(const FourierSeries<double>& series, const Counts& cells) : cells_(cells) {
    // Terms that differ only in the signs of bounded waves add up to a product of cosines. The periodic axis
    // has a cosine and a sine for each wave, which get the numbers 2 k and 2 k + 1.
    for (std::int64_t term = 0; term < series.terms(); ++term) {
      const auto wave = series.wave(term);
      const Key key{std::abs(wave[1]), std::abs(wave[2]), std::abs(wave[3]), std::abs(wave[last]),
                    std::abs(wave[0])};
      Coefficients& sums = sets_[key];
      for (int function = 0; function < functions; ++function) {
        const std::complex<double> value = series.coefficients[term * functions + function];
        sums[function] += static_cast<float>(value.real());
        sums[functions + function] += static_cast<float>(wave[last] < 0 ? value.imag() : -value.imag());
      }
      for (int axis = 0; axis < last; ++axis) {
        for (auto& fits = waves_[axis]; std::ssize(fits) <= std::abs(wave[axis]);)
          fits.push_back(fitBoundedWave(static_cast<int>(fits.size()), cells[axis]));
      }
      for (auto& fits = waves_[last]; std::ssize(fits) / 2 <= std::abs(wave[last]);) {
        const auto number = static_cast<int>(fits.size());
        fits.push_back(fitPeriodicWave(number / 2, number % 2 * pi / 2, cells[last]));
      }
    }
  }

  /// The values, indexed by the nodes of the three bounded angles, then the function, then the azimuth's
  /// node.
  [[nodiscard]] std::vector<float> expand(int slice) const {
    auto set = sets_.begin();
    return sumFrom(1, slice, set);
  }

 private:
  /// The magnitudes of the waves along the four angles, and then along the softness.
  using Key = std::array<int, returnMapRank>;
  /// Each function's coefficient of the azimuth's cosine, and then of its sine.
  using Coefficients = std::array<float, std::size_t{2} * functions>;
  using Sets = std::map<Key, Coefficients>;

  /// Sums, over the nodes of `axis` and the later ones, the run of sets that have the same waves as `set`
  /// along the earlier angles. Moves `set` past them.
  // NOLINTNEXTLINE(misc-no-recursion): one level for each angle.
  std::vector<float> sumFrom(int axis, int slice, Sets::const_iterator& set) const {
    std::size_t inner = functions;
    for (int later = axis + 1; later <= last; ++later) inner *= cells_[later] + 1;
    const std::size_t nodes = cells_[axis] + 1;
    std::vector<float> sums(nodes * inner);
    const Sets::const_iterator first = set;
    const auto sharesWaves = [&](int count, const Key& key) {
      return set != sets_.end() && std::equal(key.begin(), key.begin() + count, set->first.begin());
    };
    while (set != sets_.end() && sharesWaves(axis - 1, first->first)) {
      const Key& key = set->first;
      const std::size_t wave = key[axis - 1];
      if (axis < last) {
        const std::vector<float> part = sumFrom(axis + 1, slice, set);
        for (std::size_t node = 0; node < nodes; ++node)
          addScaled(&sums[node * inner], waves_[axis][wave][node], part.data(), inner);
        continue;
      }
      Coefficients part{};
      for (; sharesWaves(last, key); ++set)
        addScaled(part.data(), waves_[0][set->first[last]][slice], set->second.data(), part.size());
      for (std::size_t at = 0; at < part.size(); ++at)
        addScaled(&sums[at % functions * nodes], part[at], waves_[last][2 * wave + at / functions].data(),
                  nodes);
    }
    return sums;
  }

  Counts cells_;
  Sets sets_;
  std::array<std::vector<std::vector<float>>, returnMapRank> waves_;  ///< [axis][wave][node].
};

/// The units that fit every node into its fields, from the slice of softness 0. A spring only lessens the
/// stress and the slip, while it adds at most the drive to the scaled stress. A system's spin is half its
/// slip.
Vector<float, functions> unitsOf(const std::vector<float>& rigid, std::size_t row) {
  constexpr float margin = 1.25;
  Vector<float, functions> sizes{};
  for (std::size_t start = 0; start < rigid.size(); start += row) {
    float& size = sizes[static_cast<int>(start / row % functions)];
    for (std::size_t at = start; at < start + row; ++at) size = std::max(size, std::abs(rigid[at]));
  }
  const float stress = 1 + *std::max_element(sizes.values, sizes.values + 5);
  const float slip = std::max(sizes[8], 1.0F);
  Vector<float, functions> units{};
  for (int function = 0; function < functions; ++function) {
    const float size = function < 5 ? stress : function < 8 ? slip / 2 : slip;
    units[function] = margin * size / static_cast<float>(ReturnMapNode::largest(function));
  }
  return units;
}

void pack(const std::vector<float>& values, std::size_t row, const Vector<float, functions>& units,
          ReturnMapNode* nodes) {
  for (std::size_t start = 0; start < values.size(); start += functions * row, nodes += row) {
    for (std::size_t at = 0; at < row; ++at) {
      ReturnMapNode node{};
      HPP_UNROLL
      for (int function = 0; function < functions; ++function) {
        const auto largest = static_cast<float>(ReturnMapNode::largest(function));
        const float number = values[start + function * row + at] * (1 / units[function]);
        // The offset makes the conversion round to the nearest number, and the limits also take a NaN.
        const float offset = std::min(2 * largest + 0.5F, std::max(0.5F, number + (largest + 0.5F)));
        node.put(function, static_cast<std::int32_t>(offset) - ReturnMapNode::largest(function));
      }
      nodes[at] = node;
    }
  }
}

}  // namespace

template <class T>
ReturnMapTable<T> fillReturnMapTable(const ExecutionContext& context, const ReturnMapChart<T>& chart,
                                     const FourierSeries<double>& series, Buffer<ReturnMapNode>& nodes) {
  const Counts cells = cellsOf(chart.hexagonal);
  ReturnMapTable<T> table{chart, nullptr, {}, {}, {}};
  std::int64_t count = 1;
  for (int axis = last; axis >= 0; count *= cells[axis--] + 1) {
    table.strides[axis] = static_cast<T>(count);
    table.cellsPerUnit[axis] = static_cast<T>(cells[axis] * (1 - 0x1p-21) / chart.limits()[axis]);
  }

  const SliceExpander expander(series, cells);
  const std::size_t row = cells[last] + 1;
  const Vector<float, functions> units = unitsOf(expander.expand(0), row);
  nodes = {Device::Cpu, count};
  const std::int64_t nodesPerSlice = count / (cells[0] + 1);
#pragma omp parallel for num_threads(context.threadCount())
  for (int slice = 0; slice <= cells[0]; ++slice)
    pack(expander.expand(slice), row, units, nodes.data() + slice * nodesPerSlice);
  if (context.onGpu())
    nodes = Buffer<ReturnMapNode>(context, {nodes.data(), static_cast<std::size_t>(count)});
  table.nodes = nodes.data();
  table.units = cast<T>(units);
  return table;
}

template ReturnMapTable<float> fillReturnMapTable(const ExecutionContext&, const ReturnMapChart<float>&,
                                                  const FourierSeries<double>&, Buffer<ReturnMapNode>&);
template ReturnMapTable<double> fillReturnMapTable(const ExecutionContext&, const ReturnMapChart<double>&,
                                                   const FourierSeries<double>&, Buffer<ReturnMapNode>&);

}  // namespace hpp::detail::inline database
