// hpp permeability and the example, as a user runs them.
#include <sys/wait.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "hpp/io/vti.hpp"
#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// For a shell. The variable HPP_BUILD finds programs that were built elsewhere.
std::string program(const std::string& name) { return "\"${HPP_BUILD:-" HPP_BUILD "}/" + name + "\""; }

/// A folder with a slit of id 3, six cells wide, between layers of id 0, and one sealed cell of id 5.
struct Sample {
  ScratchFolder folder;
  std::vector<std::int32_t> ids = tabulate({4, 3, 10}, [](const Cell& cell) -> std::int32_t {
    return cell[2] < 6 ? 3 : (cell == Cell{1, 1, 7} ? 5 : 0);
  });

  explicit Sample(const Vector3<double>& spacing = {0.5, 0.5, 0.5}) {
    VtiWriter writer(folder / "grid.vti", {{4, 3, 10}, spacing});
    writer.add<std::int32_t>("material", ids);
    writer.commit();
  }

  void check(const std::string& arguments, int status, const std::string& message) const {
    const std::string command = "cd '" + folder.path().string() + "' && " + program("hpp") +
                                " permeability --device " + std::string(name(context().device)) + " " +
                                arguments + " 2> log";
    const int result = std::system(command.c_str());
    std::string log;
    std::getline(openInput(folder / "log"), log, '\0');
    INFO(arguments, " said: ", log);
    CHECK(WEXITSTATUS(result) == status);
    CHECK(log.find(message) != std::string::npos);
    if (status == 2) CHECK(std::ranges::count(log, '\n') == 1);
  }

  [[nodiscard]] nlohmann::json summary() const {
    return nlohmann::json::parse(openInput(folder / "results/grid/summary.json"));
  }
};

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("the command writes a slit's permeability in the grid's units, and its flow") {
  const Sample sample;
  sample.check("--pore 3,5 grid.vti", 0, "do not percolate along z");
  const nlohmann::json summary = sample.summary();
  CHECK(relativeError(summary["permeability"][1][1], 0.25 * 0.6 * 36.5 / 12) < 1e-5);
  CHECK(summary["permeability"][2][2] == 0);
  CHECK(summary["converged"] == true);
  CHECK(summary["porosity"] == 73.0 / 120);
  CHECK(summary["connected_porosity"] == 0.6);
  CHECK(readVti(sample.folder / "results/grid/flow.vti").material == sample.ids);
  checkRefused([&] { readVti(sample.folder / "results/grid/flow.vti", "velocity_y"); }, "3 components");
}

TEST_CASE("the command says when pores are sealed or a run is unfinished") {
  const Sample sample;
  sample.check("grid.vti --pore 5", 0, "do not percolate, so the permeability is zero");
  CHECK(sample.summary()["permeability"][0][0] == 0);
  sample.check("grid.vti --pore 3 --max-steps 5", 1, "after 5 steps");
  CHECK(sample.summary()["converged"] == false);
}

TEST_CASE("mirroring joins a channel whose ends do not meet") {
  const Sample sample;
  VtiWriter writer(sample.folder / "ramp.vti", {{6, 6, 1}});
  writer.add<std::int32_t>("material", tabulate({6, 6, 1}, [](const Cell& cell) -> std::int32_t {
                             return cell[1] == 1 + cell[0] / 2;
                           }));
  writer.commit();
  sample.check("ramp.vti --pore 1", 0, "do not percolate along x");
  sample.check("ramp.vti --pore 1 --mirror -o results/grid", 0, "12 x 12 x 1 cells");
  CHECK(sample.summary()["porosity"] == 1.0 / 6);
  CHECK(sample.summary()["permeability"][0][0] > 0);
  // The slit lies at a face, so it joins its image.
  sample.check("grid.vti --pore 3 --mirror", 0, "converged");
  CHECK(relativeError(sample.summary()["permeability"][0][0], 0.25 * 0.6 * 144.5 / 12) < 1e-5);
}

TEST_CASE("a sample cut from a larger one is not taken as periodic without asking") {
  const Sample sample;
  constexpr Cell cells{12, 48, 1};
  VtiWriter writer(sample.folder / "cut.vti", {cells});
  writer.add<std::int32_t>("material", tabulate(cells, [](const Cell& cell) -> std::int32_t {
                             return (cell[1] + cell[0] / 2) % 12 < 6;
                           }));
  writer.commit();
  sample.check("cut.vti --pore 1", 2, "across x do not match; give --mirror");
  CHECK(!std::filesystem::exists(sample.folder / "results/cut"));
  sample.check("cut.vti --pore 1 --periodic --mirror", 2, "--periodic");
  sample.check("cut.vti --pore 1 --periodic -o results/grid", 0, "converged");
  const double joined = sample.summary()["permeability"][0][0];
  sample.check("cut.vti --pore 1 --mirror -o results/grid", 0, "converged");
  CHECK(sample.summary()["permeability"][0][0] > 1.5 * joined);
}

TEST_SUITE_END();

TEST_CASE("the command refuses bad input in one line, and keeps earlier results" *
          doctest::test_suite("host")) {
  const Sample sample;
  sample.check("grid.vti --pore 3 --precision single", 0, "converged to 1e-05");
  const nlohmann::json before = sample.summary();
  sample.check("grid.vti", 2, "--pore");
  sample.check("grid.vti --pore 4", 2, "no cell has the pore id 4");
  sample.check("grid.vti --pore 0,3,5", 2, "infinite");
  sample.check("grid.vti --pore 3 --tolerance 0", 2, "tolerance");
  sample.check("grid.vti --pore 3 --max-steps 0", 2, "step limit");
  sample.check("grid.vti --pore 3 -o grid.vti", 2, "cannot make this folder");
  sample.check("results/grid/flow.vti --pore 3 -o results/grid", 2, "is an input");
  sample.check("results/grid/summary.json --pore 3", 2, ".vti file");
  CHECK(sample.summary() == before);
  Sample({1, 1, 2}).check("grid.vti --pore 3", 2, "cubic cells");
}

TEST_CASE("the command keeps another command's summary, however often it runs" *
          doctest::test_suite("host")) {
  const Sample sample;
  const std::filesystem::path results = sample.folder / "results/grid";
  create_directories(results);
  const nlohmann::json ofRun{{"hpp_version", "0.1.0"}, {"grain_steps_per_second", 3}};
  sample.folder.write("results/grid/summary.json", ofRun.dump(2) + "\n");
  for (int run = 0; run < 3; ++run) {
    sample.check("grid.vti --pore 3", 0, "converged");
    CHECK(nlohmann::json::parse(openInput(results / "summary_run.json")) == ofRun);
    // The first release did not name the command.
    nlohmann::json unnamed = sample.summary();
    CHECK(unnamed.erase("command") + unnamed.erase("files") + unnamed.erase("checksum") == 3);
    if (run == 1) sample.folder.write("results/grid/summary.json", unnamed.dump(2) + "\n");
  }
}

TEST_CASE("the example's particles follow the shear at the fluid's temperature" *
          doctest::test_suite("slow")) {
  const ScratchFolder folder;
  const std::string command = program("examples/sheared_channel") + " " +
                              std::string(name(context().device)) + " > '" + (folder / "log").string() + "'";
  REQUIRE(std::system(command.c_str()) == 0);
  std::ifstream log = openInput(folder / "log");
  std::string word;
  std::getline(log, word);
  std::vector<double> numbers;
  while (log >> word) {
    if (std::isdigit(word.back()) != 0) numbers.push_back(std::stod(word));
  }
  REQUIRE(numbers.size() == 20);
  for (int layer = 0; layer < 5; ++layer) {
    CHECK(std::abs(numbers[3 * layer + 1] - 10 * (numbers[3 * layer] / 120 - 1)) < 0.1);
  }
  CHECK(relativeError(numbers[15], 300) < 0.01);
  CHECK(relativeError(numbers[16], 300) < 0.06);
  CHECK(relativeError(numbers[18], 1e-3 * 20 / 240e-9 / 1000) < 0.1);
}
