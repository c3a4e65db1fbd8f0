// What `hpp db build` and `hpp db import` do (docs/database.md).
#pragma once

#include "hpp/io/run.hpp"

namespace hpp {

struct BuildDatabaseOptions {
  std::filesystem::path output;
  std::optional<int> grid = {};  ///< Unset: the case's, as are the terms.
  std::optional<std::int64_t> terms = {};
  bool perDataset = false;
  bool returnMap = false;
  Progress progress = {};
};

/// Builds the database of the case's one rigid material. The first rank writes it.
CrystalDatabase buildDatabase(const ExecutionContext& context, const Case& problem,
                              const BuildDatabaseOptions& options, const Messages& messages = {});

struct ImportDatabaseOptions {
  std::filesystem::path output;
  std::optional<std::int64_t> terms = {};  ///< As readForeignDatabase() counts them.
  bool asStored = false;                   ///< Keeps the file's components and units, which no run can use.
};

void importDatabase(const std::filesystem::path& input, const ImportDatabaseOptions& options,
                    const Messages& messages = {});

}  // namespace hpp
