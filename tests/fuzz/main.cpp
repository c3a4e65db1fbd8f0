// One libFuzzer program for all the readers. HPP_FUZZ names the target; without it, the names are listed.
// With HPP_FUZZ_CORPUS, the target's own seeds are first written to that folder. HPP_FUZZ_VERBOSE
// shows the refusals.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <random>

#include "fuzz/targets.hpp"
#include "hpp/core/error.hpp"

namespace hpp::fuzz {
namespace {

Target chosen;

struct Scratch {
  std::string folder = std::filesystem::temp_directory_path() / "hpp-fuzz-XXXXXX";

  Scratch() { expect(mkdtemp(folder.data()) != nullptr, "a scratch folder"); }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }
};

}  // namespace

std::filesystem::path scratchFile(const std::string& name) {
  static const Scratch scratch;
  return std::filesystem::path(scratch.folder) / name;
}

std::filesystem::path writeScratch(const std::string& name, const std::string& content) {
  std::filesystem::path path = scratchFile(name);
  std::filesystem::remove(path);  // Some file systems flush a file that is truncated and written again.
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

void expect(bool condition, const char* what) {
  if (condition) return;
  std::cerr << "expected " << what << '\n';
  std::abort();
}

}  // namespace hpp::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace hpp::fuzz;
  Targets targets = textTargets();
  targets.merge(caseTargets());
  targets.merge(folderTargets());
  targets.merge(hdf5Targets());
  targets.merge(stateTargets());
  const char* name = std::getenv("HPP_FUZZ");
  if (name == nullptr || !targets.contains(name)) {
    for (const auto& entry : targets) std::cout << entry.first << '\n';
    std::exit(name == nullptr ? 0 : 2);
  }
  chosen = targets[name];
  if (const char* corpus = std::getenv("HPP_FUZZ_CORPUS"); corpus != nullptr && chosen.seeds) {
    for (int number = 0; const std::string& seed : chosen.seeds())
      std::ofstream(std::filesystem::path(corpus) / std::to_string(++number), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// Half of the time, swaps a whole number of the text for one at an edge, which bytewise changes seldom do.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  constexpr std::string_view edges[] = {"0",
                                        "-1",
                                        "1",
                                        "2",
                                        "0.5",
                                        "nan",
                                        "inf",
                                        "1e308",
                                        "-1e308",
                                        "1e-308",
                                        "5e-324",
                                        "1e154",
                                        "1e30",
                                        "1e-30",
                                        "1e12",
                                        "2147483647",
                                        "2147483648",
                                        "4294967296",
                                        "9223372036854775807",
                                        "-9223372036854775808"};
  constexpr std::string_view marks = "0123456789.e+-";
  std::minstd_rand random(seed);
  std::string text(reinterpret_cast<const char*>(data), size);
  const std::size_t digit = text.find_first_of(marks.substr(0, 10), random() % (size + 1));
  if (random() % 2 == 0 || digit == std::string::npos) return LLVMFuzzerMutate(data, size, room);
  const std::size_t first = text.find_last_not_of(marks, digit) + 1;
  text.replace(first, text.find_first_not_of(marks, digit) - first, edges[random() % std::size(edges)]);
  return text.copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    hpp::fuzz::chosen.read({reinterpret_cast<const char*>(data), size});
  } catch (const hpp::InputError& refusal) {
    static const bool verbose = std::getenv("HPP_FUZZ_VERBOSE") != nullptr;
    if (verbose) std::cerr << refusal.what() << '\n';
  }
  return 0;
}
