// From an ODF's densities at nodes to weighted orientations.
#pragma once

#include "io/formats/readers.hpp"

namespace hpp::detail::inline io {

/// Whether the nodes are every combination of several values of each angle.
bool fillsEulerGrid(const std::vector<EulerAngles<double>>& nodes);

/// Turns the densities in scan.weights into volumes, and adds the rows that the sample's symmetry implies.
/// The nodes are the rows' angles in radians, or empty if they have none. The symmetry may be empty.
void integrateOdf(const TextFile& file, const std::vector<EulerAngles<double>>& nodes,
                  const std::string& sampleSymmetry, std::optional<OdfNodes> spread, Scan& scan);

}  // namespace hpp::detail::inline io
