// Runs a case file, as `hpp run` does, and prints the last stress. Usage: run_case CASE.toml FOLDER
#include <cstdio>
#include <hpp/io/run.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw hpp::InputError("usage: run_case CASE.toml FOLDER");
  const hpp::Case problem = hpp::readCase(argv[1]);
  const hpp::RunSummary summary = hpp::runCase(hpp::makeContext(), problem, {.output = argv[2]});
  std::printf("%.9g\n", hpp::vonMises(summary.last.stress));
  return 0;
} catch (const hpp::InputError& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
