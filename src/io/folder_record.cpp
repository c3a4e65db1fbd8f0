#include "io/folder_record.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "core/whole_file.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail::inline io {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* commands[] = {"run",          "compare", "analyse", "yield", "fit",
                                    "permeability", "fields",  "forming", "sweep", "grains"};
constexpr int maxSummaryBytes = 16000000;

struct KnownFile {
  std::string_view command;
  const char* name;
  std::string_view opening;
};

constexpr std::string_view vtiOpening =
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"LittleEndian\" "
    "header_type=\"UInt64\" compressor=\"vtkZLibDataCompressor\">\n  <ImageData WholeExtent=\"0 ";

/// How to know the files of a folder that lists no checksums, as those of hpp 0.1.0 do not.
constexpr KnownFile knownFiles[] = {
    {"run", "result.h5", "\x89HDF"},
    {"run", "curve.csv", "time,strain,stress,s11,s22,s33,s23,s13,s12,F11,"},
    {"run", "texture.csv", "phi1,Phi,phi2,weight"},
    {"run", "fields.vti", vtiOpening},
    {"run", "grain_means.csv", "grain,phase,fraction,phi1,Phi,phi2,spread,"},
    {"run", "lattice_strains.csv", "phase,reflection,x,y,z,time,strain,stress,"},
    {"analyse", "pole_figures.csv", "x,y,area,pole_"},
    {"analyse", "inverse_pole_figures.csv", "x,y,area,along_x,"},
    {"analyse", "odf.csv", "phi1,Phi,phi2,density\n"},
    {"analyse", "harmonics.csv", "l,m,n,real,imaginary\n"},
    {"analyse", "spectrum.csv", "l,power,unbiased_power\n"},
    {"analyse", "components.csv", "name,kind,fraction,fraction_error,"},
    {"analyse", "misorientations.csv", "angle,fraction,random\n"},
    {"analyse", "factors.csv", "phi1,Phi,phi2,weight,taylor_tension,"},
    {"yield", "r_values.csv", "angle,r,yield_stress,r_error,"},
    {"yield", "locus_plane_stress.csv", "s11,s22,relative_error,"},
    {"yield", "locus_pi_plane.csv", "x,y,relative_error,"},
    {"fit", "material.toml", "# The hardening is fitted by hpp "},
    {"fit", "fit.csv", "curve,strain,stress,model\n"},
    {"fit", "points.csv", "curve,strain,stress,used\n"},
    {"permeability", "flow.vti", vtiOpening}};

/// A file's name, and so a summary, need not be UTF-8.
std::string toText(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string checksumOf(const Json& json) {
  const std::string text = toText(json);
  return fmt::format("{:08x}", libdeflate_crc32(0, text.data(), text.size()));
}

bool isPlainFile(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(symlink_status(path, ignored));
}

/// Empty for a file that cannot be a summary or a journal.
std::string smallText(const fs::path& path) {
  if (!isPlainFile(path)) return {};
  try {
    return readWholeFile(path, maxSummaryBytes);
  } catch (const InputError&) {
    return {};
  }
}

/// Null unless the text is JSON. Copying and printing are recursive, so deep nesting counts as none.
Json parsed(const std::string& text) {
  constexpr int maxDepth = 32;
  bool tooDeep = false;
  const auto watchDepth = [&](int depth, Json::parse_event_t, Json&) {
    tooDeep = tooDeep || depth > maxDepth;
    return !tooDeep;
  };
  Json json = Json::parse(text, watchDepth, false);
  return tooDeep || json.is_discarded() ? Json() : json;
}

std::string commandOf(const Json& summary) {
  // In hpp 0.1.0 these two did not name their command.
  if (summary.contains("version") && summary.contains("connected_porosity") && summary.contains("mirrored"))
    return "permeability";
  if (!summary.contains("hpp_version")) return {};
  if (summary.contains("grain_steps_per_second")) return "run";
  for (const char* command : commands) {
    if (summary.contains("command") && summary["command"] == command) return command;
  }
  return {};
}

/// Calls take(bytes) for each block of the file.
template <class Take>
void forEachBlock(const fs::path& file, const Take& take) {
  std::ifstream stream = openInput(file);
  for (char block[1 << 16]; stream.read(block, sizeof block).gcount() > 0;)
    take(std::string_view(block, stream.gcount()));
  if (stream.bad()) throw Error(file.string() + ": cannot read it to the end");
}

std::int64_t rowsIn(const fs::path& table) {
  std::int64_t lines = 0;
  forEachBlock(table, [&](std::string_view bytes) { lines += std::ranges::count(bytes, '\n'); });
  return lines - 1;
}

/// The copy of its summary that a run keeps in result.h5.
std::optional<StoredSummary> archivedSummary(const fs::path& archive) {
  if (!isPlainFile(archive)) return {};
  try {
    const Hdf5File file(archive, Hdf5File::Mode::Read);
    file.requireFormat("hpp result", 1);
    const Json content = parsed(file.text("/", "summary"));
    if (content.is_object()) return StoredSummary{archive, "run", content, true};
  } catch (const InputError&) {
    return {};
  }
  return {};
}

/// Whether a run with this summary could have written the file.
bool suitsRun(const fs::path& file, const Json& summary) {
  const auto says = [&](const char* key, const Json& value) { return summary.value(key, Json()) == value; };
  const fs::path name = file.filename();
  if (name == "curve.csv") return says("steps", rowsIn(file));
  if (name == "texture.csv") return says("grains", rowsIn(file));
  if (name == "lattice_strains.csv") return says("elastic", true);
  if (name == "result.h5") return archivedSummary(file).has_value();
  return says("model", "fft");
}

}  // namespace

std::string keptSummaryName(const std::string& command) { return fmt::format("summary_{}.json", command); }

std::string journalName(const std::string& command) { return fmt::format(".hpp-replacing-{}.json", command); }

std::string fingerprintOf(const fs::path& file) {
  std::uint32_t checksum = 0;
  std::size_t size = 0;
  forEachBlock(file, [&](std::string_view bytes) {
    checksum = libdeflate_crc32(checksum, bytes.data(), bytes.size());
    size += bytes.size();
  });
  return fmt::format("{} bytes, crc32 {:08x}", size, checksum);
}

std::string signedSummary(Json summary, const Fingerprints& files) {
  summary["files"] = Json::object();
  for (const auto& [name, fingerprint] : files) summary["files"][name] = fingerprint;
  const std::string checksum = checksumOf(summary);
  summary["checksum"] = checksum;
  return toText(summary);
}

std::string journalText(const Fingerprints& files) {
  Json journal = Json::object();
  for (const auto& [name, fingerprint] : files) journal[name].push_back(fingerprint);
  return toText(journal);
}

bool isTaken(const fs::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

bool isNoNewer(const fs::path& file, const fs::path& other) {
  constexpr std::chrono::seconds coarsestTimestamp(2);  // That of FAT.
  std::error_code first;
  std::error_code second;
  const fs::file_time_type written = last_write_time(file, first);
  const fs::file_time_type reference = last_write_time(other, second);
  return !first && !second && written <= reference + coarsestTimestamp;
}

bool startsWith(const fs::path& file, std::string_view opening) {
  std::string start(opening.size(), '\0');
  return isPlainFile(file) && std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)) &&
         start == opening;
}

std::optional<StoredSummary> readSummary(const fs::path& path) {
  const std::string text = smallText(path);
  Json content = parsed(text);
  const std::string command = commandOf(content);
  if (command.empty()) return {};
  bool unchanged = toText(content) == text;
  if (content.contains("files")) {
    const Json stated = content.value("checksum", Json());
    content.erase("checksum");
    unchanged = stated == checksumOf(content);
  }
  return StoredSummary{path, command, std::move(content), unchanged};
}

std::optional<StoredSummary> summaryOf(const fs::path& folder, const std::string& command) {
  for (const std::string& name : {std::string(summaryName), keptSummaryName(command)}) {
    if (auto summary = readSummary(folder / name); summary && summary->command == command) return summary;
  }
  return {};
}

FolderRecord::FolderRecord(fs::path folder) : folder_(std::move(folder)) {
  for (const char* command : commands) {
    const auto add = [&](const Json& files) {
      if (!files.is_object()) return;
      for (const auto& entry : files.items()) {
        const std::string& name = entry.key();
        if (name.find('/') != std::string::npos) continue;
        namesByCommand_[command].insert(name);
        for (const Json& fingerprint : entry.value()) {
          if (fingerprint.is_string()) recorded_.emplace(name, fingerprint.get<std::string>());
        }
      }
    };
    if (const auto summary = summaryOf(folder_, command)) add(summary->content.value("files", Json()));
    add(parsed(smallText(folder_ / journalName(command))));
  }
}

const std::string& FolderRecord::fingerprint(const std::string& name) {
  if (!measured_.contains(name)) measured_.emplace(name, fingerprintOf(folder_ / name));
  return measured_.at(name);
}

bool FolderRecord::isUnlistedResult(const std::string& name) const {
  const auto* known = std::ranges::find(knownFiles, name, &KnownFile::name);
  const fs::path file = folder_ / name;
  if (known == std::end(knownFiles) || !startsWith(file, known->opening)) return false;
  const std::string command(known->command);
  if (namesByCommand_.contains(command)) return false;
  std::optional<StoredSummary> summary = summaryOf(folder_, command);
  if (!summary && command == "run") summary = archivedSummary(folder_ / "result.h5");
  return summary && !summary->content.contains("files") && isNoNewer(file, summary->path) &&
         (command != "run" || suitsRun(file, summary->content));
}

bool FolderRecord::owns(const std::string& name) {
  if (!isPlainFile(folder_ / name)) return false;
  const auto [first, last] = recorded_.equal_range(name);
  return std::any_of(first, last, [&](const auto& entry) { return entry.second == fingerprint(name); }) ||
         isUnlistedResult(name);
}

Fingerprints FolderRecord::filesOf(const std::string& command) {
  std::set<std::string> names;
  if (namesByCommand_.contains(command)) names = namesByCommand_.at(command);
  for (const KnownFile& known : knownFiles) {
    if (known.command == command) names.insert(known.name);
  }
  Fingerprints files;
  for (const std::string& name : names) {
    if (owns(name)) files.emplace(name, fingerprint(name));
  }
  return files;
}

}  // namespace hpp::detail::inline io
