#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "hpp/core/error.hpp"
#include "support/support.hpp"

namespace hpp::test {
namespace {

std::string deviceName;
std::filesystem::path referenceFolder;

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

ExecutionContext context() { return makeContext(deviceName); }

std::filesystem::path referenceFile(const std::string& relativePath) {
  return referenceFolder / relativePath;
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "hpp-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name, const std::string& content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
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
  return runner.run();
}
