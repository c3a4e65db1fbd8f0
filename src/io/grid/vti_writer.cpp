#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <ostream>

#include "hpp/core/error.hpp"
#include "hpp/io/vti.hpp"
#include "io/grid/vtk_array_writer.hpp"

namespace hpp {
namespace {

void requireFilled(const std::string& name, std::int64_t values, int components, std::int64_t cells) {
  if (components < 1 || values != cells * components) {
    throw InputError(fmt::format("array \"{}\" has {} values, not {} for each of {} cells", name, values,
                                 components, cells));
  }
}

template <class T>
void requireFinite(const std::string& name, std::span<const T> values) {
  if (!std::all_of(values.begin(), values.end(), [](T value) { return std::isfinite(value); }))
    throw Error(fmt::format("array \"{}\" holds a value that is not finite", name));
}

}  // namespace

VtiWriter::VtiWriter(const std::filesystem::path& path, const GridGeometry& geometry, bool lengthsAreKnown)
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
        "  <ImageData WholeExtent=\"0 {1}\" Origin=\"{2}\" Spacing=\"{3}\"{4}>\n"
        "    <Piece Extent=\"0 {1}\">\n"
        "      <CellData>\n",
        std::endian::native == std::endian::little ? "Little" : "Big",
        fmt::join(geometry.cells.values, " 0 "), fmt::join(geometry.origin.values, " "),
        fmt::join(geometry.spacing.values, " "), lengthsAreKnown ? "" : " LengthUnit=\"unknown\"");
  });
}

template <class T>
void VtiWriter::add(const std::string& name, std::span<const T> values, int components) {
  requireFilled(name, std::ssize(values), components, cellCount_);
  requireFinite(name, values);
  addInParts<T>(name, components, [&](const Append<T>& append) { append(values); });
}

template <class T>
void VtiWriter::addInParts(const std::string& name, int components,
                           const std::function<void(const Append<T>&)>& produce) {
  if (components < 1) requireFilled(name, 0, components, cellCount_);
  detail::writeVtkArray<T>(file_, name, components, cellCount_, [&](const Append<T>& append) {
    std::int64_t count = 0;
    produce([&](std::span<const T> values) {
      count += std::ssize(values);
      if (count > cellCount_ * components) requireFilled(name, count, components, cellCount_);
      requireFinite(name, values);
      append(values);
    });
    requireFilled(name, count, components, cellCount_);
  });
}

AtomicFile& VtiWriter::finish() {
  file_.write(
      [](std::ostream& out) { out << "      </CellData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n"; });
  return file_;
}

#define HPP_INSTANTIATE(T)                                                   \
  template void VtiWriter::add(const std::string&, std::span<const T>, int); \
  template void VtiWriter::addInParts<T>(const std::string&, int,            \
                                         const std::function<void(const Append<T>&)>&)
HPP_INSTANTIATE(float);
HPP_INSTANTIATE(double);
HPP_INSTANTIATE(std::int32_t);

}  // namespace hpp
