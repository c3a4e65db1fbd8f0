#include "hpp/database/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "core/ranks.hpp"
#include "database/broadcast.hpp"

namespace hpp {
namespace {

/// Keeps a second process from repeating a build. Entries appear by renaming, so where the file system has
/// no locks only time is lost. The system releases the lock if its holder dies.
class BuildLock {
 public:
  explicit BuildLock(const std::filesystem::path& entry)
      : descriptor_(open((entry.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {}
  ~BuildLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  BuildLock(const BuildLock&) = delete;
  BuildLock& operator=(const BuildLock&) = delete;

  void acquire(const Messages& say) const {
    if (descriptor_ < 0 || flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    say("waiting for another run that is building the same database");
    if (flock(descriptor_, LOCK_EX) != 0) throw Error("interrupted while waiting for the database");
  }

 private:
  int descriptor_;
};

std::string entryName(const Material& material, const DatabaseSettings& settings) {
  const std::string rule = material.flowRule();
  return fmt::format("{}-{:08x}-grid{}-terms{}{}{}.h5", name(material.lattice),
                     crc32(0, reinterpret_cast<const Bytef*>(rule.data()), rule.size()), settings.grid,
                     settings.terms, settings.perDataset ? "-per-dataset" : "",
                     settings.returnMap ? "-return-map" : "");
}

std::optional<CrystalDatabase> readEntry(const std::filesystem::path& entry, const Material& material,
                                         const DatabaseSettings& settings, const Messages& onDamage) {
  if (std::error_code ignored; !std::filesystem::exists(entry, ignored)) return {};
  try {
    CrystalDatabase database = CrystalDatabase::load(entry);
    database.requireMaterial(material);
    database.requireKind(settings.returnMap, "this entry");
    return database;
  } catch (const InputError& error) {
    if (onDamage)
      onDamage(fmt::format("the cached database cannot be used, and will be rebuilt: {}", error.what()));
    return {};
  }
}

}  // namespace

std::filesystem::path databaseCacheFolder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "hpp"}, {"HOME", ".cache/hpp"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::filesystem::path(value) / below;
  }
  return {};
}

bool isDatabaseCached(const ExecutionContext& context, const Material& material,
                      const DatabaseSettings& settings) {
  const std::filesystem::path folder = databaseCacheFolder();
  std::error_code ignored;
  return detail::onAnyRank(context,
                           context.rank() == 0 && !folder.empty() &&
                               std::filesystem::exists(folder / entryName(material, settings), ignored));
}

CrystalDatabase cachedDatabase(const ExecutionContext& context, const Material& material,
                               const DatabaseSettings& settings, const Messages& messages,
                               const Progress& progress) {
  material.requireProportional("a database");
  settings.validate();
  const Messages say = messages ? messages : [](const std::string&) {};
  const std::filesystem::path folder = databaseCacheFolder();
  if (detail::onAnyRank(context, folder.empty())) {
    say("neither XDG_CACHE_HOME nor HOME is set, so the database will not be kept");
    return CrystalDatabase::build(context, material, settings, progress);
  }
  const std::filesystem::path entry = folder / entryName(material, settings);
  std::optional<BuildLock> lock;
  const auto cached = detail::databaseFromFirstRank(context, [&] {
    if (auto database = readEntry(entry, material, settings, {})) return database;
    std::error_code ignored;  // Saving reports it.
    std::filesystem::create_directories(folder, ignored);
    lock.emplace(entry).acquire(say);
    return readEntry(entry, material, settings, say);
  });
  if (cached) return *cached;
  // Announced with the first progress, so that a build which is refused leaves one line.
  bool announced = false;
  CrystalDatabase database = CrystalDatabase::build(context, material, settings, [&](double fraction) {
    if (!std::exchange(announced, true))
      say(fmt::format("building the database for {}, to be kept as {}", material.name, entry.string()));
    if (progress) progress(fraction);
  });
  try {
    if (context.rank() == 0) database.save(entry);
  } catch (const Error& error) {
    say(fmt::format("warning: the database was not kept: {}", error.what()));
  }
  return database;
}

}  // namespace hpp
