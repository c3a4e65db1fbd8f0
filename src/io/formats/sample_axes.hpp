// Turning a specimen, so that the axes of a file become the rolling, transverse and normal directions.
#pragma once

#include "hpp/io/texture_file.hpp"
#include "hpp/io/vti.hpp"

namespace hpp::detail::inline io {

/// The rotation that the options ask for, which takes a vector's components in the file to its new ones.
/// Throws InputError if they contradict one another.
std::optional<Quaternion<double>> sampleTurn(const TextureOptions& options);

/// As in: sample axes turned, so that the file's [0 1 0] is RD (x) and its [1 0 0] is ND (z).
std::string describeTurn(const Quaternion<double>& turn);

/// Nothing unless the turn takes every axis of the grid onto an axis.
std::optional<VoxelGrid> turnedGrid(const VoxelGrid& grid, const Quaternion<double>& turn);

}  // namespace hpp::detail::inline io
