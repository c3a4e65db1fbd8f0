#include <fmt/format.h>

#include <algorithm>

#include "hpp/lb/permeability.hpp"

namespace hpp {
namespace {

/// Which periodic image of a cell a search came to. The counts may wrap round, since only equality matters.
using Image = Vector3<std::uint16_t>;

constexpr std::int32_t connected = 0;
constexpr std::int32_t closed = 1;
constexpr std::int32_t unvisited = 2;

/// Fills `cluster` with the pores joined to its one cell, and flags them connected. A cluster percolates
/// along an axis if it holds a cell in two images that differ on that axis.
std::array<bool, 3> explore(std::vector<std::int64_t>& cluster, PoreSpace& pores,
                            std::vector<Image>& images) {
  const Cell& cells = pores.cells;
  const CellInterval box{{0, 0, 0}, cells - Cell{1, 1, 1}};
  std::array<bool, 3> percolates{};
  pores.flags[cluster[0]] = connected;
  for (std::size_t next = 0; next < cluster.size(); ++next) {
    const Cell cell = box.cellAt(cluster[next]);
    const Image cellImage = images[cluster[next]];
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) {
      Cell target = cell + cast<std::int64_t>(d3q19::velocity(i));
      Image image = cellImage;
      for (int axis = 0; axis < 3; ++axis) {
        const int crossing = target[axis] < 0 ? -1 : (target[axis] == cells[axis] ? 1 : 0);
        target[axis] -= crossing * cells[axis];
        image[axis] += crossing;
      }
      const std::int64_t id = target[0] + cells[0] * (target[1] + cells[1] * target[2]);
      if (pores.flags[id] == unvisited) {
        pores.flags[id] = connected;
        images[id] = image;
        cluster.push_back(id);
      } else if (pores.flags[id] == connected) {
        for (int axis = 0; axis < 3; ++axis) percolates[axis] |= image[axis] != images[id][axis];
      }
    }
  }
  return percolates;
}

}  // namespace

PoreSpace findPoreSpace(const Cell& cells, std::span<const std::int32_t> material,
                        std::span<const std::int32_t> poreIds) {
  const Vector3<double> sizes = cast<double>(cells);
  const auto count = static_cast<double>(material.size());
  if (std::min({cells[0], cells[1], cells[2]}) < 1 || sizes[0] * sizes[1] * sizes[2] != count) {
    throw InputError(fmt::format("{} values do not fill {} x {} x {} cells", material.size(), cells[0],
                                 cells[1], cells[2]));
  }
  PoreSpace pores{cells, std::vector<std::int32_t>(material.size())};
  std::ranges::transform(material, pores.flags.begin(), [&](std::int32_t id) {
    return std::ranges::find(poreIds, id) != poreIds.end() ? unvisited : closed;
  });
  pores.porosity = static_cast<double>(std::ranges::count(pores.flags, unvisited)) / count;

  std::vector<Image> images(material.size());
  std::vector<std::int64_t> cluster;
  for (std::int64_t seed = 0; seed < std::ssize(material); ++seed) {
    if (pores.flags[seed] != unvisited) continue;
    cluster.assign(1, seed);
    const std::array<bool, 3> percolates = explore(cluster, pores, images);
    for (int axis = 0; axis < 3; ++axis) pores.percolates[axis] |= percolates[axis];
    if (percolates != std::array<bool, 3>{}) continue;
    for (const std::int64_t id : cluster) pores.flags[id] = closed;
  }
  pores.connectedPorosity = static_cast<double>(std::ranges::count(pores.flags, connected)) / count;
  return pores;
}

// A mismatch shows as many more changes between pore and solid across the join than between any two planes
// inside.
std::optional<int> unmatchedFaces(const Cell& cells, std::span<const std::int32_t> values,
                                  std::span<const std::int32_t> poreIds) {
  const auto isPore = [&](std::int64_t id) {
    return std::ranges::find(poreIds, values[id]) != poreIds.end();
  };
  std::int64_t stride = 1;
  for (int axis = 0; axis < 3; stride *= cells[axis++]) {
    if (cells[axis] == 1) continue;
    const std::int64_t period = stride * cells[axis];
    std::vector<double> changes(cells[axis]);  // From each plane to the next.
    for (std::int64_t start = 0; start < std::ssize(values); start += period) {
      for (std::int64_t plane = 0; plane < cells[axis]; ++plane) {
        const std::int64_t here = start + plane * stride;
        const std::int64_t next = start + (plane + 1) % cells[axis] * stride;
        for (std::int64_t i = 0; i < stride; ++i)
          changes[plane] += isPore(here + i) != isPore(next + i) ? 1 : 0;
      }
    }
    const double inside = *std::max_element(changes.begin(), changes.end() - 1);
    // The margin allows for the scatter among planes, and for three deviations of a count.
    if (changes.back() > 1.5 * inside + 3 * std::sqrt(inside)) return axis;
  }
  return {};
}

}  // namespace hpp
