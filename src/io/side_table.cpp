#include "io/side_table.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/partial_files.hpp"
#include "hpp/core/error.hpp"
#include "io/folder_record.hpp"

namespace hpp::detail::inline io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view noteOpening = "<!-- hpp wrote this grid's table: ";

std::string noteOn(const fs::path& table) {
  return fmt::format("{}{} -->\n", noteOpening, fingerprintOf(table));
}

std::string endingOf(const fs::path& grid) {
  std::string ending(200, '\0');
  std::ifstream stream(grid, std::ios::binary);
  return stream.seekg(-std::ssize(ending), std::ios::end).read(ending.data(), std::ssize(ending)) ? ending
                                                                                                  : "";
}

bool isTableOf(const fs::path& grid, const fs::path& table, const std::string& newNote) {
  if (!is_regular_file(symlink_status(table))) return false;
  const std::string note = noteOn(table);
  const std::string ending = endingOf(grid);
  if (note == newNote || ending.ends_with(note)) return true;
  // The grids of hpp 0.1.0 have no note.
  return !ending.empty() && ending.find(noteOpening) == std::string::npos && isNoNewer(table, grid) &&
         startsWith(table, "phi1,Phi,phi2,weight,phase,phase_name,symmetry\n");
}

}  // namespace

void commitWithTable(VtiWriter& grid, AtomicFile& table) {
  const std::string note = noteOn(table.temporaryPath());
  AtomicFile& image = grid.finish();
  image.write([&](std::ostream& stream) { stream << note; });
  image.flush();
  table.flush();
  const FolderTurn turn(table.target().parent_path());
  if (isTaken(table.target()) && !isTableOf(image.target(), table.target(), note)) {
    throw InputError(
        table.target().string() +
        " is a file that hpp did not write, or that has changed since, and the grid's table would "
        "replace it; move it away, or choose another name for the grid (-o)");
  }
  remove(table.target());  // An old table would give the new grid's ids other orientations.
  image.commit();
  table.commit();
}

}  // namespace hpp::detail::inline io
