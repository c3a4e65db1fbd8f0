#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "core/ranks.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/mpi.hpp"
#include "support/support.hpp"

namespace hpp::test {
namespace {

std::string deviceName;
std::filesystem::path referenceFolder;
const MpiJob* job = nullptr;
ExecutionContext everyRank;

/// A misspelt or emptied suite must not pass.
struct RequireTests : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;
  void test_run_end(const doctest::TestRunStats& stats) override {
    ConsoleReporter::test_run_end(stats);
    if (stats.numTestCasesPassingFilters == 0) std::exit(EXIT_FAILURE);
  }
};
DOCTEST_REGISTER_REPORTER("checked", 0, RequireTests);

int skip(const char* reason) {
  std::cout << "skipped: " << reason << '\n';
  return 77;
}

}  // namespace

ExecutionContext context() { return job != nullptr ? everyRank : makeContext(deviceName); }

std::filesystem::path referenceFile(const std::string& relativePath) {
  return referenceFolder / relativePath;
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "hpp-test-XXXXXX";
  detail::onFirstRank(everyRank, [&] {
    if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make " + pattern);
  });
  detail::broadcast(everyRank, pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (std::uncaught_exceptions() == 0) detail::meet(everyRank);
  if (everyRank.rank() == 0) std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name, const std::string& content) const {
  detail::onFirstRank(everyRank, [&] { std::ofstream(path_ / name, std::ios::binary) << content; });
  return path_ / name;
}

void checkRefused(const std::function<void()>& action, const std::string& expected) {
  std::string message = "(nothing was thrown)";
  try {
    action();
  } catch (const InputError& error) {
    message = error.what();
  }
  CHECK_MESSAGE(message.find(expected) != std::string::npos, "expected \"", expected, "\" in: ", message);
}

}  // namespace hpp::test

int main(int argc, char** argv) {
  using namespace hpp::test;
  if (argc < 3) {
    std::cerr << "usage: " << argv[0] << " SUITE cpu|cuda [REFERENCE_DATA] [doctest options]\n";
    return 2;
  }
  const std::string suite = argv[1];
  deviceName = argv[2];
  if (argc > 3) referenceFolder = argv[3];
  if (deviceName == "cuda" && !hpp::cudaAvailable()) return skip("no GPU");
  if (suite == "reference" && !std::filesystem::is_directory(referenceFolder))
    return skip("no reference data");
  doctest::Context runner(argc, argv);
  runner.addFilter("test-suite", suite.c_str());
  runner.addFilter("reporters", "checked");
  if (suite != "ranks") return runner.run();

  hpp::MpiJob ranks;
  job = &ranks;
  everyRank = ranks.context(deviceName);
  // A rank that left one test early would otherwise meet the others in a different one.
  if (ranks.rankCount() > 1) runner.setOption("abort-after", 1);
  runner.setOption("minimal", ranks.rank() > 0);
  return ranks.conclude(runner.run(), [&] { std::cerr << "rank " << ranks.rank() << " failed\n"; });
}
