// Each target hands any bytes to one reader, which must throw InputError or give a result that makes sense.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace hpp::fuzz {

struct Target {
  std::function<void(std::string)> read;

  /// Inputs to start from, besides those in seeds/NAME.
  std::function<std::vector<std::string>()> seeds = {};
};

using Targets = std::map<std::string, Target>;

Targets textTargets();
Targets caseTargets();
Targets folderTargets();
Targets hdf5Targets();
Targets stateTargets();

/// In this process's scratch folder.
std::filesystem::path scratchFile(const std::string& name);
std::filesystem::path writeScratch(const std::string& name, const std::string& content);

/// Aborts, which the fuzzer reports.
void expect(bool condition, const char* what);

}  // namespace hpp::fuzz
