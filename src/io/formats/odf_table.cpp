#include "io/formats/odf_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace hpp::detail::inline io {
namespace {

/// Above the rounding of angles that are written as radians with three decimals.
constexpr double tolerance = 0.1 * degree;

bool near(double a, double b) { return std::abs(a - b) < tolerance; }

/// The values that one angle takes, in order.
using Axis = std::vector<double>;
using Axes = std::array<Axis, 3>;

Axes axesOf(const std::vector<EulerAngles<double>>& nodes) {
  Axes axes;
  for (int angle = 0; angle < 3; ++angle) {
    Axis& axis = axes[angle];
    for (const EulerAngles<double>& node : nodes) axis.push_back(node[angle]);
    std::sort(axis.begin(), axis.end());
    axis.erase(std::unique(axis.begin(), axis.end(), near), axis.end());
  }
  return axes;
}

/// Makes the rows that repeat a node, as where 360 degrees is written as 0, share its weight. Returns the
/// number of nodes that differ. `phaseOf` and `weights` may be empty.
std::size_t shareRepeatedNodes(const std::vector<EulerAngles<double>>& nodes,
                               const std::vector<std::int32_t>& phaseOf, std::span<double> weights) {
  const auto node = [&](std::size_t row) { return std::tuple(nodes[row][0], nodes[row][1], nodes[row][2]); };
  const auto key = [&](std::size_t row) { return std::pair(node(row), phaseOf.empty() ? 0 : phaseOf[row]); };
  std::vector<std::size_t> rows(nodes.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, key);
  std::size_t distinct = 0;
  for (std::size_t first = 0, last = 0; first < rows.size(); first = last) {
    while (last < rows.size() && key(rows[last]) == key(rows[first])) ++last;
    for (std::size_t at = first; at < last && !weights.empty(); ++at)
      weights[rows[at]] /= static_cast<double>(last - first);
    if (first == 0 || node(rows[first]) != node(rows[first - 1])) ++distinct;
  }
  return distinct;
}

bool isFull(const Axes& axes, std::size_t nodes) {
  return std::all_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.size() > 1; }) &&
         axes[0].size() * axes[1].size() * axes[2].size() == nodes;
}

/// Fills in the values that a table left out. False unless all are whole steps of at least half a degree
/// apart.
bool completeSteps(Axis& axis) {
  if (axis.size() < 2) return false;
  const double span = axis.back() - axis[0];
  double least = span;
  for (std::size_t at = 1; at < axis.size(); ++at) least = std::min(least, axis[at] - axis[at - 1]);
  const auto steps = static_cast<std::size_t>(std::round(span / least));
  const double step = span / static_cast<double>(steps);
  const auto onStep = [&](double value) { return near(std::remainder(value - axis[0], step), 0); };
  if (step < 4.9 * tolerance || !std::all_of(axis.begin(), axis.end(), onStep)) return false;
  axis.resize(steps + 1);
  for (std::size_t at = 1; at <= steps; ++at) axis[at] = axis[0] + step * static_cast<double>(at);
  return true;
}

/// Whether the nodes lie on a grid. One with every combination of its values may have unequal steps, but a
/// gap wider than any useful step is where zeros were left out.
bool completeGrid(Axes& axes, std::size_t nodes) {
  if (!isFull(axes, nodes)) return std::all_of(axes.begin(), axes.end(), completeSteps);
  const auto isWide = [](double low, double high) { return high - low > 15 * degree + tolerance; };
  for (Axis& axis : axes) {
    if (std::adjacent_find(axis.begin(), axis.end(), isWide) != axis.end()) completeSteps(axis);
  }
  return true;
}

/// The bounds of the nodes' cells: half way between nodes, and as far beyond the end nodes. An end node that
/// lies on the border of the Euler space, which it shares with an equivalent, has half a cell.
Axis boundsOf(const Axis& axis, bool isTilt) {
  const std::size_t last = axis.size() - 1;
  Axis bounds{1.5 * axis[0] - 0.5 * axis[1]};
  for (std::size_t at = 0; at < last; ++at) bounds.push_back((axis[at] + axis[at + 1]) / 2);
  bounds.push_back(1.5 * axis[last] - 0.5 * axis[last - 1]);
  if (isTilt) {
    bounds[0] = std::max(bounds[0], 0.0);
    bounds.back() = std::min(bounds.back(), near(axis[last], pi / 2) ? pi / 2 : pi);
    return bounds;
  }
  for (const double period : {60, 90, 120, 180, 360}) {
    if (!near(axis[last] - axis[0], period * degree)) continue;
    bounds[0] = axis[0];
    bounds.back() = axis[last];
  }
  return bounds;
}

/// Multiplies each weight by the volume of its node's cell, and returns the range of phi1.
double weighByCells(const std::vector<EulerAngles<double>>& nodes, const Axes& axes,
                    std::vector<double>& weights) {
  const Axes bounds{boundsOf(axes[0], false), boundsOf(axes[1], true), boundsOf(axes[2], false)};
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    for (int angle = 0; angle < 3; ++angle) {
      const Axis& axis = axes[angle];
      const auto at =
          std::lower_bound(axis.begin(), axis.end() - 1, nodes[row][angle] - tolerance) - axis.begin();
      const double low = bounds[angle][at];
      const double high = bounds[angle][at + 1];
      weights[row] *= std::abs(angle == 1 ? std::cos(low) - std::cos(high) : high - low);
    }
  }
  return bounds[0].back() - bounds[0][0];
}

void weighScattered(const TextFile& file, std::optional<OdfNodes> spread, Scan& scan) {
  // Of nodes with Phi below 40 degrees, a quarter are below 20 if they are even over rotations, and half if
  // they are even over Euler angles.
  std::int64_t below20 = 0;
  std::int64_t below40 = 0;
  for (std::int64_t row = 0; row < scan.rows(); ++row) {
    const double tilt = toEuler(scan.orientations[row])[1];
    below20 += tilt < 20 * degree ? 1 : 0;
    below40 += tilt < 40 * degree ? 1 : 0;
    if (spread == OdfNodes::Euler) scan.weights[row] *= std::sin(tilt);
  }
  if (!spread && below40 >= 100 && 8 * below20 > 3 * below40) {
    file.fail(
        "its nodes form no grid and crowd near Phi = 0; set odf_nodes in [texture], or pass --odf-nodes: "
        "euler "
        "weighs each density by sin Phi, and even takes it as it is");
  }
  scan.notes.emplace_back(spread == OdfNodes::Euler
                              ? "weights are density times sin Phi"
                              : "weights are the densities, for nodes that are spread evenly over rotations");
}

/// The half turns of the sample's symmetry. Without a stated one, a grid's range of phi1 implies it.
std::vector<Quaternion<double>> halfTurnsOf(const TextFile& file, const std::string& symmetry, double range) {
  const Quaternion<double> x{0, 1, 0, 0};
  const Quaternion<double> y{0, 0, 1, 0};
  const Quaternion<double> z{0, 0, 0, 1};
  const std::string system = symmetryName(symmetry);
  const std::string symbol = simplified(symmetry);
  if (system == "orthorhombic" || (system.empty() && near(range, pi / 2))) return {x, y, z};
  if (symbol == "211" || symbol == "2m11") return {x};
  if (symbol == "121" || symbol == "12m1") return {y};
  if (symbol.starts_with("112") || ((system.empty() || system == "monoclinic") && near(range, pi)))
    return {z};
  if (!system.empty() && system != "triclinic") {
    file.fail(fmt::format("its specimen symmetry is {}; hpp knows 1, 112, 121, 211 and 222 or mmm",
                          excerpt(symmetry)));
  }
  return {};
}

}  // namespace

bool fillsEulerGrid(const std::vector<EulerAngles<double>>& nodes) {
  return isFull(axesOf(nodes), shareRepeatedNodes(nodes, {}, {}));
}

void integrateOdf(const TextFile& file, const std::vector<EulerAngles<double>>& nodes,
                  const std::string& sampleSymmetry, std::optional<OdfNodes> spread, Scan& scan) {
  const auto [least, most] = std::minmax_element(scan.weights.begin(), scan.weights.end());
  scan.notes.push_back(fmt::format("densities run from {:g} to {:g}{}", *least, *most,
                                   *least < 0 ? ", and negative ones count as 0" : ""));
  for (double& density : scan.weights) density = std::max(density, 0.0);

  const std::size_t distinct = shareRepeatedNodes(nodes, scan.phaseOf, scan.weights);
  if (distinct < nodes.size() && scan.phases.size() == 1)
    scan.notes.push_back(fmt::format("{} rows repeat a node, and share its weight", nodes.size() - distinct));
  Axes axes = axesOf(nodes);
  double range = 0;
  if ((!spread || (spread == OdfNodes::Euler && isFull(axes, distinct))) && completeGrid(axes, distinct)) {
    range = weighByCells(nodes, axes, scan.weights);
    scan.notes.push_back(
        fmt::format("weights are density times cell volume, on an Euler grid of {} x {} x {}", axes[0].size(),
                    axes[1].size(), axes[2].size()));
  } else {
    weighScattered(file, spread, scan);
  }

  const std::vector<Quaternion<double>> turns = halfTurnsOf(file, sampleSymmetry, range);
  const std::int64_t rows = scan.rows();
  for (const Quaternion<double>& turn : turns) {
    for (std::int64_t row = 0; row < rows; ++row) {
      scan.orientations.push_back(compose(turn, scan.orientations[row]));
      scan.phaseOf.push_back(scan.phaseOf[row]);
      scan.weights.push_back(scan.weights[row]);
    }
  }
  if (!turns.empty()) {
    scan.notes.push_back(fmt::format(
        "each of the {} nodes stands {} times, for the sample symmetry that {}", rows, turns.size() + 1,
        sampleSymmetry.empty() ? "the range of phi1 implies" : "the header states"));
  } else if (range > 0 && range < pi + tolerance) {
    scan.notes.push_back(fmt::format(
        "warning: phi1 covers only {:g} degrees, and no sample symmetry is applied", range / degree));
  }
}

}  // namespace hpp::detail::inline io
