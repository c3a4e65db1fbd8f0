// Makes a return map's table continuous in the drive.
//
// Several nodes stand for one drive at the chart's poles, and for equivalent drives on the faces of its
// region. A truncated series differs among them by its error, which would make the stress jump there and an
// ideal orientation turn. So they all get their mean.
#pragma once

#include <array>
#include <span>

#include "database/return_map_chart.hpp"

namespace hpp::detail::inline database {

/// The cells along each axis of a table. The azimuth's are a multiple of 12, so that symmetry maps its nodes,
/// and its simplices, onto each other.
using TableCells = std::array<int, returnMapRank>;

/// `values` are those at one softness and at node `chi` of the first angle, indexed
/// [beta][gamma][function][alpha].
void closeSeams(bool hexagonal, const TableCells& cells, int chi, std::span<float> values);

}  // namespace hpp::detail::inline database
