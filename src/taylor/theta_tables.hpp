// Expands a database into a table for each theta.
#pragma once

#include "hpp/spectral/series.hpp"
#include "taylor/sample_laws.hpp"

namespace hpp::detail {

/// The reader points into `nodes`. By default they are 2.9 degrees apart; a hexagonal table must keep its
/// offsets below 2^24.
template <class T>
TableReader<T> fillThetaTables(const ExecutionContext& context, Lattice lattice,
                               const FourierSeries<T>& series, Buffer<TableNode<T>>& nodes,
                               int nodesPerUnit = 40);

}  // namespace hpp::detail
