// hpp texture
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "console.hpp"
#include "hpp/io/grain_map.hpp"
#include "texture_flags.hpp"

namespace hpp::cli {
namespace {

struct Arguments {
  std::string input;
  std::string output;
  TextureOptions options;
};

void convertToList(const Arguments& arguments) {
  const TextureFile file = readTexture(arguments.input, arguments.options);
  for (const std::filesystem::path& input : file.inputs) refuseToOverwrite(input, arguments.output);
  writeTexture(arguments.output, file.texture);
  fmt::print("wrote {}: {}\n", arguments.output, file.describe());
}

void convertToGrid(const Arguments& arguments) {
  const GrainMap map = readGrainMap(arguments.input, arguments.options);
  const std::string table = std::filesystem::path(arguments.output).replace_extension(".csv");
  for (const std::filesystem::path& input : map.inputs) {
    refuseToOverwrite(input, arguments.output);
    refuseToOverwrite(input, table);
  }
  writeGrainMap(arguments.output, table, map);
  fmt::print("wrote {} and {}: {}\n", arguments.output, table, map.describe());
}

void inspect(const Arguments& arguments) {
  if (arguments.output.empty()) {
    fmt::print("{}", describeTextureFile(arguments.input, arguments.options));
  } else if (CLI::ignore_case(arguments.output).ends_with(".vti")) {
    convertToGrid(arguments);
  } else {
    convertToList(arguments);
  }
}

}  // namespace

void addTextureCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("texture", "Say what an orientation file holds, and convert it");
  command
      .add_option("file", arguments->input,
                  "A table, ODF, VPSC, .ori, .ang, .ctf, .dream3d, .vti or material.yaml file")
      ->required();
  command.add_option("-o,--output", arguments->output,
                     "Write it as .csv, .tex (VPSC), or a .vti grid with a .csv of its grains");
  addTextureFlags(command, arguments->options);
  command.callback(onFirstRankOnly([arguments] { inspect(*arguments); }));
}

}  // namespace hpp::cli
