// Writes an array into one of VTK's XML files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "hpp/core/atomic_file.hpp"

namespace hpp::detail::inline io {

/// The opening tag of a DataArray element.
std::string vtkArrayTag(const char* type, const std::string& name, int components);

using VtkSink = std::function<void(std::span<const std::byte>)>;

/// Adds a DataArray element to a file, as base64 text of zlib blocks behind a header of 64-bit numbers in
/// this machine's byte order. `produce` hands over all the bytes in order, in parts of any size. Unless it
/// `packs` them, the blocks hold the bytes as they are.
void writeVtkBytes(AtomicFile& file, const std::string& openingTag, std::uint64_t byteCount, bool packs,
                   const std::function<void(const VtkSink&)>& produce);

/// Only whole numbers are packed. Packing would take a sixth off a field of reals, in many times the time.
template <class T, class Produce>
void writeVtkArray(AtomicFile& file, const std::string& name, int components, std::int64_t items,
                   const Produce& produce) {
  const char* type = std::is_integral_v<T> ? "Int32" : (sizeof(T) == 4 ? "Float32" : "Float64");
  writeVtkBytes(
      file, vtkArrayTag(type, name, components), items * components * sizeof(T), std::is_integral_v<T>,
      [&](const VtkSink& sink) { produce([&](std::span<const T> values) { sink(std::as_bytes(values)); }); });
}

}  // namespace hpp::detail::inline io
