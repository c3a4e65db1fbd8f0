// Expands a return-map database into the table that ReturnMapTable reads.
#pragma once

#include "database/return_map_readers.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/spectral/series.hpp"

namespace hpp::detail::inline database {

/// Gives `nodes` the table, on the context's device. The work is done on its threads.
template <class T>
ReturnMapTable<T> fillReturnMapTable(const ExecutionContext& context, const ReturnMapChart<T>& chart,
                                     const FourierSeries<double>& series, Buffer<ReturnMapNode>& nodes);

}  // namespace hpp::detail::inline database
