// Databases that are built on first use and kept.
#pragma once

#include "hpp/database/crystal_database.hpp"

namespace hpp {

/// Takes one line for the user. May be empty.
using Messages = std::function<void(const std::string&)>;

/// $XDG_CACHE_HOME/hpp, or else ~/.cache/hpp. Empty if neither variable is set.
std::filesystem::path databaseCacheFolder();

/// Whether the first rank's cache has an entry for it. It is collective.
bool isDatabaseCached(const ExecutionContext& context, const Material& material,
                      const DatabaseSettings& settings = {});

/// Reads the database from the cache, or builds it and leaves it there. Of several processes that want the
/// same one, one builds while the others wait. A damaged entry is rebuilt, and a cache that cannot be
/// written only draws a message.
CrystalDatabase cachedDatabase(const ExecutionContext& context, const Material& material,
                               const DatabaseSettings& settings = {}, const Messages& messages = {},
                               const Progress& progress = {});

}  // namespace hpp
