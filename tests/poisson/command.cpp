// What a user sees: the command `hpp poisson`, and the example in the manual.
#include <fmt/format.h>
#include <sys/wait.h>

#include <fstream>
#include <limits>
#include <sstream>

#include "hpp/core/detail/hdf5.hpp"
#include "reference.hpp"

using namespace hpp;
using namespace hpp::test;
using detail::Hdf5File;

namespace {

struct Outcome {
  int status;
  std::string messages;
};

std::string textOf(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Outcome runIn(const ScratchFolder& folder, const std::string& arguments) {
  const int status =
      std::system(fmt::format("cd '{}' && '{}' poisson {} --device {} 2> messages", folder.path().string(),
                              HPP_COMMAND, arguments, name(context().device))
                      .c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, textOf(folder / "messages")};
}

void write(const std::filesystem::path& path, const std::string& dataset, const Hdf5File::Shape& shape,
           const Values& values) {
  Hdf5File file(path, Hdf5File::Mode::Create);
  file.write<double>(dataset, shape, values);
  file.close();
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("the manual shows the example that is compiled") {
  const std::filesystem::path sources = HPP_SOURCES;
  const std::string example = textOf(sources / "examples/poisson.cpp");
  REQUIRE_FALSE(example.empty());
  CHECK(textOf(sources / "docs/poisson.md").find(example) != std::string::npos);
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("the command solves a (z, y, x) dataset with options in the order x y z") {
  const ScratchFolder folder;
  const PoissonGrid grid = gridOf({7, 6, 5}, "PND", PoissonScheme::C6);
  const Values u = randomValues(grid.cells, 1);
  write(folder / "in.h5", "f", {5, 6, 7}, ReferenceLaplacian(grid).apply(u, 2.5));
  const std::string arguments = "in.h5 -o out.h5 --bc PND --spacing 0.3 0.11 0.7 --scheme c6 --screening 2.5";
  for (const bool single : {false, true}) {
    REQUIRE(runIn(folder, arguments + (single ? " --precision single --low-memory" : "")).status == 0);
    const Hdf5File result(folder / "out.h5", Hdf5File::Mode::Read);
    CHECK(result.shape("u") == Hdf5File::Shape{5, 6, 7});
    CHECK(maxDifference(result.read<double>("u"), u) <=
          (single ? residualLimit<float> : residualLimit<double>));
    CHECK(result.text("u", "boundaries") == "PND");
  }
}

TEST_CASE("the command reports the mean that it removes") {
  const ScratchFolder folder;
  write(folder / "in.h5", "f", {1, 1, 2}, {5, 1});
  const Outcome outcome = runIn(folder, "in.h5 -o out.h5 --bc 100");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.messages.find("mean of f, 3,") != std::string::npos);
  const Hdf5File result(folder / "out.h5", Hdf5File::Mode::Read);
  CHECK(maxDifference(result.read<double>("u"), {-1, 1}) <= 1e-14);
  CHECK(result.number<double>("u", "removed_mean") == doctest::Approx(3));
}

TEST_CASE("bad input gets one line and status 2, and no file changes") {
  const ScratchFolder folder;
  write(folder / "in.h5", "f", {1, 2, 3}, Values(6, 1));
  write(folder / "named.h5", "g", {1, 2, 3}, Values(6, 1));
  write(folder / "flat.h5", "f", {2, 3}, Values(6, 1));
  write(folder / "empty.h5", "f", {2, 0, 3}, {});
  write(folder / "nan.h5", "f", {1, 2, 3}, {0, 0, 0, 0, 0, std::numeric_limits<double>::quiet_NaN()});
  write(folder / "huge.h5", "f", {1, 1, 1}, {1e300});
  folder.write("text.h5", "not HDF5");
  folder.write("out.h5", "an earlier result");
  const std::pair<const char*, const char*> cases[] = {
      {"missing.h5 -o out.h5 --bc PPP", "missing.h5: cannot read"},
      {"text.h5 -o out.h5 --bc PPP", "HDF5"},
      {"named.h5 -o out.h5 --bc PPP", "no dataset \"f\""},
      {"flat.h5 -o out.h5 --bc PPP", "three axes"},
      {"empty.h5 -o out.h5 --bc PPP", "cells along y"},
      {"nan.h5 -o out.h5 --bc PPP", "(z, y, x) = (0, 1, 2)"},
      {"huge.h5 -o out.h5 --bc DDD --precision single", "single precision"},
      {"huge.h5 -o out.h5 --bc DDD --spacing 1e9 1e9 1e9", "u overflows"},
      {"in.h5 -o out.h5", "--bc"},
      {"in.h5 -o out.h5 --bc PQP", "bad boundary code"},
      {"in.h5 -o out.h5 --bc PPP --spacing 1 -1 1", "spacing along y"},
      {"in.h5 -o out.h5 --bc PPP --spacing 1 1", "--spacing"},
      {"in.h5 -o out.h5 --bc PPP --scheme fd4", "unknown scheme"},
      {"in.h5 -o out.h5 --bc PPP --screening -1", "screening"},
      {"in.h5 -o out.h5 --bc PPP --strict", "has the mean 1"},
      {"in.h5 -o '' --bc PPP", "needs a name"},
      {"in.h5 -o ./in.h5 --bc PPP", "is the input"},
      {"in.h5 -o nowhere/out.h5 --bc PPP", "cannot write"}};
  for (const auto& each : cases) {
    const Outcome outcome = runIn(folder, each.first);
    INFO(std::string(each.first), ": ", outcome.messages);
    CHECK(outcome.status == 2);
    CHECK(outcome.messages.find(each.second) != std::string::npos);
    CHECK(outcome.messages.find('\n') == outcome.messages.size() - 1);
  }
  CHECK(std::filesystem::file_size(folder / "out.h5") == 17);
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 9);
}

TEST_SUITE_END();
