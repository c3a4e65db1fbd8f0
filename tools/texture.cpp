// hpp texture
#include <fmt/core.h>

#include <CLI/App.hpp>

#include "console.hpp"
#include "hpp/io/texture_file.hpp"

namespace hpp::cli {
namespace {

struct Arguments {
  std::string input;
  std::string output;
  std::string angles;
  TextureOptions options;
};

void inspect(Arguments arguments) {
  if (!arguments.angles.empty()) {
    arguments.options.angles = arguments.angles == "radians" ? AngleUnit::Radians : AngleUnit::Degrees;
  }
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
  command.add_option("--phase", arguments->options.phase, "A map's phase, by name or number");
  command.add_option("--min-confidence", arguments->options.minConfidence,
                     "Keep a map's points above this confidence index");
  command.add_option("--block", arguments->options.block, "One of a VPSC file's textures, from 1");
  command.add_option("--angles", arguments->angles, "The angles' unit, where the file leaves it open")
      ->transform(CLI::IsMember({"degrees", "radians"}, CLI::ignore_case));
  command.callback([arguments] { inspect(*arguments); });
}

}  // namespace hpp::cli
