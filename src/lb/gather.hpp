// Brings the values of any nodes to the rank that asks for them.
#pragma once

#include <functional>

#include "hpp/field/blocks.hpp"
#include "lb/node_loops.hpp"

namespace hpp::detail::inline lb {

/// Fills `values`, on the host or the device, for a run of nodes that each rank chooses for itself.
/// stage(part, staged) puts the values of some of this rank's nodes on the device. All ranks call check()
/// together, before each piece is handed over.
void gatherNodes(const BlockStore& blocks, const NodeSelection& nodes, std::size_t nodeBytes, void* values,
                 const std::function<void(const NodeSelection&, void*)>& stage,
                 const std::function<void()>& check);

}  // namespace hpp::detail::inline lb
