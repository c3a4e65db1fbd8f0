#include "core/whole_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail {

std::string readWholeFile(const std::filesystem::path& path, double maxBytes,
                          const std::function<void(std::string_view)>& inspect) {
  // A pipe does not tell its size, so an endless one costs this much before it is refused.
  constexpr double maxPipeBytes = 1e9;
  constexpr std::size_t smallBytes = 1 << 24;
  std::ifstream stream = openInput(path);
  std::error_code sizeUnknown;
  const std::uintmax_t size = std::filesystem::file_size(path, sizeUnknown);
  const double limit = sizeUnknown ? std::min(maxBytes, maxPipeBytes) : maxBytes;
  std::string content;
  const auto makeRoom = [&](std::size_t bytes) {
    if (static_cast<double>(bytes) > limit) {
      throw InputError(fmt::format("{}: it is larger than the limit of {:g} MB{}", path.string(), limit / 1e6,
                                   limit < maxBytes ? " for a pipe; save it as a file" : ""));
    }
    if (bytes <= content.capacity()) return;
    const std::size_t room = std::max(bytes, 2 * content.capacity());
    if (room > smallBytes) requireMemory(Device::Cpu, static_cast<double>(room), path.string());
    content.reserve(room);
  };
  if (!sizeUnknown) makeRoom(size);
  for (char block[1 << 16]; stream.read(block, sizeof block).gcount() > 0;) {
    const std::string_view part(block, stream.gcount());
    if (inspect) inspect(part);
    makeRoom(content.size() + part.size());
    content.append(part);
  }
  if (stream.bad()) throw InputError(path.string() + ": cannot read it to the end");
  return content;
}

}  // namespace hpp::detail
