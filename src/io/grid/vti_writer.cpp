#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ostream>
#include <pugixml.hpp>
#include <sstream>

#include "hpp/core/error.hpp"
#include "hpp/io/vti.hpp"
#include "io/grid/vtk_bytes.hpp"

namespace hpp {
namespace {

template <class T>
constexpr const char* typeName = std::is_integral_v<T> ? "Int32" : (sizeof(T) == 4 ? "Float32" : "Float64");

/// The element's opening tag. Only the tag goes through pugixml, so that the data can be streamed.
std::string arrayTag(const char* type, const std::string& name, int components) {
  pugi::xml_document document;
  pugi::xml_node array = document.append_child("DataArray");
  array.append_attribute("type") = type;
  array.append_attribute("Name") = name.c_str();
  array.append_attribute("NumberOfComponents") = components;
  array.append_attribute("format") = "binary";
  std::ostringstream out;
  array.print(out, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  const std::string element = out.str();
  return element.substr(0, element.rfind('<'));
}

}  // namespace

VtiWriter::VtiWriter(const std::filesystem::path& path, const GridGeometry& geometry)
    : file_(path), cellCount_(geometry.cellCount()) {
  for (int axis = 0; axis < 3; ++axis) {
    if (geometry.cells[axis] < 1 || !(geometry.spacing[axis] > 0) ||
        !std::isfinite(geometry.spacing[axis] + geometry.origin[axis])) {
      throw InputError(path.string() + ": a grid needs cells, a positive spacing and a finite origin");
    }
  }
  file_.write([&](std::ostream& out) {
    out << fmt::format(
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"{0}Endian\" header_type=\"UInt64\""
        " compressor=\"vtkZLibDataCompressor\">\n"
        "  <ImageData WholeExtent=\"0 {1}\" Origin=\"{2}\" Spacing=\"{3}\">\n"
        "    <Piece Extent=\"0 {1}\">\n"
        "      <CellData>\n",
        std::endian::native == std::endian::little ? "Little" : "Big",
        fmt::join(geometry.cells.values, " 0 "), fmt::join(geometry.origin.values, " "),
        fmt::join(geometry.spacing.values, " "));
  });
}

template <class T>
void VtiWriter::add(const std::string& name, std::span<const T> values, int components) {
  if (components < 1 || std::ssize(values) != cellCount_ * components) {
    throw InputError(fmt::format("array \"{}\" has {} values, not {} for each of {} cells", name,
                                 values.size(), components, cellCount_));
  }
  if (!std::all_of(values.begin(), values.end(), [](T value) { return std::isfinite(value); })) {
    throw Error(fmt::format("array \"{}\" holds a value that is not finite", name));
  }
  file_.write([&](std::ostream& out) {
    out << "        " << arrayTag(typeName<T>, name, components) << "\n          ";
    detail::encodeVtkBytes(out, std::as_bytes(values));
    out << "\n        </DataArray>\n";
  });
}

void VtiWriter::commit() {
  file_.write(
      [](std::ostream& out) { out << "      </CellData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n"; });
  file_.commit();
}

template void VtiWriter::add(const std::string&, std::span<const float>, int);
template void VtiWriter::add(const std::string&, std::span<const double>, int);
template void VtiWriter::add(const std::string&, std::span<const std::int32_t>, int);

}  // namespace hpp
