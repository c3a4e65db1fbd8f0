// The flags that say how to read an orientation file, for every command that takes one.
#pragma once

#include <CLI/App.hpp>

#include "hpp/io/texture_file.hpp"

namespace hpp::cli {

/// `options` must outlive the parsing.
inline void addTextureFlags(CLI::App& command, TextureOptions& options) {
  command.add_option("--phase", options.phase, "A map's phase, by name or number");
  command.add_option("--min-confidence", options.minConfidence,
                     "Keep a map's points above this confidence index");
  command.add_option("--block", options.block, "One of a VPSC file's textures, from 1");
  command
      .add_option_function<std::string>(
          "--angles",
          [&options](const std::string& unit) {
            options.angles = unit == "radians" ? AngleUnit::Radians : AngleUnit::Degrees;
          },
          "The angles' unit, where the file leaves it open")
      ->transform(CLI::IsMember({"degrees", "radians"}, CLI::ignore_case));
}

}  // namespace hpp::cli
