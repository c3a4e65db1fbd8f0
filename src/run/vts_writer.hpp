// A deformed grid and its fields, in VTK's XML format for structured grids.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <ostream>

#include "hpp/io/vti.hpp"
#include "io/grid/vtk_array_writer.hpp"

namespace hpp::detail::inline run {

/// Takes any cell arrays, and then the corners.
class VtsWriter {
 public:
  template <class T>
  using Produce = std::function<void(const VtiWriter::Append<T>&)>;

  VtsWriter(const std::filesystem::path& path, const Vector3<std::int64_t>& cells)
      : file_(path), cells_(cells) {
    put(fmt::format(
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"StructuredGrid\" version=\"1.0\" byte_order=\"{0}Endian\" header_type=\"UInt64\""
        " compressor=\"vtkZLibDataCompressor\">\n"
        "<StructuredGrid WholeExtent=\"0 {1}\">\n<Piece Extent=\"0 {1}\">\n"
        "<CellData Scalars=\"von_mises_stress\">\n",
        std::endian::native == std::endian::little ? "Little" : "Big", fmt::join(cells.values, " 0 ")));
  }

  /// T is float or std::int32_t. `produce` hands over all the values in order, in parts of any size.
  template <class T>
  void addInParts(const std::string& name, int components, const Produce<T>& produce) {
    writeVtkArray<T>(file_, name, components, cells_[0] * cells_[1] * cells_[2], produce);
  }

  /// Ends the file with x, y and z of each corner, and hands it over to be committed.
  AtomicFile& finish(const Produce<float>& corners) {
    put("</CellData>\n<Points>\n");
    writeVtkArray<float>(file_, "Points", 3, (cells_[0] + 1) * (cells_[1] + 1) * (cells_[2] + 1), corners);
    put("</Points>\n</Piece>\n</StructuredGrid>\n</VTKFile>\n");
    return file_;
  }

 private:
  void put(const std::string& text) {
    file_.write([&](std::ostream& out) { out << text; });
  }

  AtomicFile file_;
  Vector3<std::int64_t> cells_;
};

}  // namespace hpp::detail::inline run
