// Voxel grids and fields in VTK's XML image format, which DAMASK and ParaView use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/tensor.hpp"

namespace hpp {

/// Cell (i, j, k) is entry i + nx (j + ny k) of every array on the grid.
struct GridGeometry {
  Vector3<std::int64_t> cells{1, 1, 1};
  Vector3<double> spacing{1, 1, 1};
  Vector3<double> origin{0, 0, 0};  ///< The lowest corner of the first cell.

  [[nodiscard]] std::int64_t cellCount() const { return cells[0] * cells[1] * cells[2]; }
  bool operator==(const GridGeometry&) const = default;
};

struct VoxelGrid {
  GridGeometry geometry;
  std::vector<std::int32_t> material;
  std::string source;  ///< For messages, as in: cell array "material".
  /// False for a grid made from a map that does not give its unit of length. Otherwise lengths are metres.
  bool lengthsAreKnown = true;
};

/// Reads an array of whole numbers: the one named, or else "material", or else the file's only array.
/// A point array counts as one voxel around each point. ASCII, base64 and appended data are read, plain or
/// packed with zlib. Throws InputError with the cause.
VoxelGrid readVti(const std::filesystem::path& path, const std::string& arrayName = "");

/// The same for a named array of any numbers.
std::vector<double> readVtiValues(const std::filesystem::path& path, const std::string& arrayName);

/// Throws InputError, naming the first offending cell, unless every id is from 0 to count - 1.
void requireMaterialsBelow(const VoxelGrid& grid, std::int64_t count);

/// Writes cell arrays one at a time. The file appears at commit().
class VtiWriter {
 public:
  VtiWriter(const std::filesystem::path& path, const GridGeometry& geometry, bool lengthsAreKnown = true);

  /// T is float, double or std::int32_t. A cell's components are adjacent. Throws Error if a value is not
  /// finite.
  template <class T>
  void add(const std::string& name, std::span<const T> values, int components = 1);

  template <class T>
  using Append = std::function<void(std::span<const T>)>;

  /// The same for values that `produce` hands over in order, in parts of any size.
  template <class T>
  void addInParts(const std::string& name, int components,
                  const std::function<void(const Append<T>&)>& produce);

  /// Ends the file, which takes no more arrays, and hands it over to be committed together with others.
  AtomicFile& finish();

  void commit() { finish().commit(); }

 private:
  AtomicFile file_;
  std::int64_t cellCount_;
};

}  // namespace hpp
