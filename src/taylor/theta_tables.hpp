// Expands a database into a table for each theta.
#pragma once

#include "hpp/spectral/series.hpp"
#include "taylor/sample_laws.hpp"

namespace hpp::detail {

/// The reader points into `nodes`.
template <class T>
TableReader<T> fillThetaTables(const ExecutionContext& context, Lattice lattice,
                               const FourierSeries<T>& series, Buffer<TableNode<T>>& nodes);

}  // namespace hpp::detail
