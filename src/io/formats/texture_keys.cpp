#include "io/formats/texture_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/text_file.hpp"

namespace hpp::detail {

std::span<const TextureChoice> textureChoices() {
  using Word = std::ptrdiff_t;
  static const TextureChoice choices[] = {
      {"angles",
       "--angles",
       "The angles' unit, where the file leaves it open",
       {"degrees", "radians"},
       [](TextureOptions& options, Word word) { options.angles = static_cast<AngleUnit>(word); }},
      {"representation",
       "--representation",
       "What the numbers of a table without names are",
       {"bunge", "kocks", "roe", "rodrigues", "quaternion", "axis-angle", "matrix"},
       [](TextureOptions& options, Word word) {
         options.representation = static_cast<Representation>(word);
       }},
      {"odf_nodes",
       "--odf-nodes",
       "How an ODF's nodes are spread if they form no grid",
       {"even", "euler"},
       [](TextureOptions& options, Word word) { options.odfNodes = static_cast<OdfNodes>(word); }},
      {"frame",
       "--frame",
       "Turn a vendor's Euler axes to its map axes",
       {"stored", "edax1", "edax2", "edax3", "edax4", "oxford", "oxford-dream3d"},
       [](TextureOptions& options, Word word) { options.frame = static_cast<FrameCorrection>(word); }},
      {"hex_axis",
       "--hex-axis",
       "The direction of x in the file's hexagonal crystals",
       {"a", "a*", "a-star"},
       [](TextureOptions& options, Word word) {
         options.hexAxis = word == 0 ? HexAxis::A : HexAxis::AStar;
       }}};
  return choices;
}

void TextureChoice::set(TextureOptions& options, std::string word) const {
  std::transform(word.begin(), word.end(), word.begin(),
                 [](unsigned char letter) { return letter == '_' ? '-' : std::tolower(letter); });
  const auto found = std::find(words.begin(), words.end(), trimmed(word));
  if (found == words.end()) {
    throw InputError(fmt::format("{} must be one of {}, not {}", key, fmt::join(words, ", "), excerpt(word)));
  }
  choose(options, found - words.begin());
}

TomlSection::Words textureOptionKeys() {
  TomlSection::Words keys{"phase", "min_confidence", "drop_errors", "block", "inverse", "materials"};
  for (const TextureChoice& choice : textureChoices()) keys.push_back(choice.key);
  return keys;
}

TextureOptions readTextureOptions(const TomlSection& section) {
  TextureOptions options;
  for (const TextureChoice& choice : textureChoices()) {
    if (const auto word = section.text(choice.key))
      section.check(choice.key, [&] { choice.set(options, *word); });
  }
  if (section.has("phase")) {
    options.phase = section.node("phase")->is_string() ? *section.text("phase")
                                                       : std::to_string(*section.integer("phase", 0));
  }
  options.minConfidence = section.number("min_confidence");
  options.dropErrors = section.flag("drop_errors").value_or(false);
  options.block = section.integer("block", 1);
  options.inverse = section.flag("inverse").value_or(false);
  if (const auto file = section.text("materials")) {
    const toml::source_path_ptr& casePath = section.node("materials")->source().path;
    options.materials = std::filesystem::path(casePath ? *casePath : "").parent_path() / *file;
  }
  return options;
}

}  // namespace hpp::detail
