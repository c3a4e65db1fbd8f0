// The flags that say how to read an orientation file, for every command that takes one.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "hpp/io/texture_file.hpp"

namespace hpp::cli {

/// `options` must outlive the parsing.
inline void addTextureFlags(CLI::App& command, TextureOptions& options) {
  command.add_option("--phase", options.phase, "A map's phase, by name or number");
  command.add_option("--min-confidence", options.minConfidence,
                     "Keep a map's points above this confidence index");
  command.add_flag("--drop-errors", options.dropErrors, "Keep only a .ctf map's points with Error = 0");
  command.add_option("--block", options.block, "One of a VPSC file's textures, from 1");
  command.add_option_function<std::string>(
      "--materials", [&options](const std::string& path) { options.materials = path; },
      "The orientations of a .vti grid's ids (default: material.yaml or NAME.csv beside it)");
  for (const detail::TextureChoice& choice : detail::textureChoices()) {
    command.add_option_function<std::string>(
        std::string(choice.flag), [&options, &choice](const std::string& word) { choice.set(options, word); },
        fmt::format("{}: {}", choice.help, fmt::join(choice.words, ", ")));
  }
  for (const detail::TextureSetting& setting : detail::textureSettings()) {
    command.add_option_function<std::string>(
        std::string(setting.flag),
        [&options, &setting](const std::string& text) { setting.set(options, text); },
        std::string(setting.help));
  }
  command.add_flag("--inverse", options.inverse, "The file holds the inverse rotations (Neper's \"active\")");
}

}  // namespace hpp::cli
