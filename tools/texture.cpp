// hpp texture
#include <fmt/core.h>

#include <CLI/App.hpp>

#include "console.hpp"
#include "texture_flags.hpp"

namespace hpp::cli {
namespace {

struct Arguments {
  std::string input;
  std::string output;
  TextureOptions options;
};

void inspect(const Arguments& arguments) {
  const TextureFile file = readTexture(arguments.input, arguments.options);
  if (!arguments.output.empty()) {
    refuseToOverwrite(arguments.input, arguments.output);
    writeTexture(arguments.output, file.texture);
  }
  const EulerAngles<double> first = (1 / degree) * toEuler(file.texture.orientation(0));
  fmt::print("{}\nthe first is ({:.3f}, {:.3f}, {:.3f}) in Bunge degrees; the weights are {}\n",
             file.describe(), first[0], first[1], first[2],
             file.texture.hasEqualWeights() ? "equal" : "unequal");
}

}  // namespace

void addTextureCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("texture", "Say what an orientation file holds, and convert it");
  command.add_option("file", arguments->input, "A CSV, VPSC or .ang file")->required();
  command.add_option("-o,--output", arguments->output, "Write it as .csv or .tex (VPSC)");
  addTextureFlags(command, arguments->options);
  command.callback([arguments] { inspect(*arguments); });
}

}  // namespace hpp::cli
