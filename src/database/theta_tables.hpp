// Expands a database into a table for each theta.
#pragma once

#include "database/sample_laws.hpp"
#include "hpp/spectral/series.hpp"

namespace hpp::detail::inline database {

/// The reader points into `nodes`.
template <class T>
TableReader<T> fillThetaTables(const ExecutionContext& context, Lattice lattice,
                               const FourierSeries<T>& series, Buffer<TableNode<T>>& nodes);

}  // namespace hpp::detail::inline database
