#include "io/formats/texture_keys.hpp"

namespace hpp::detail {

TomlSection::Words textureOptionKeys() { return {"angles", "phase", "min_confidence", "block"}; }

TextureOptions readTextureOptions(const TomlSection& section) {
  TextureOptions options;
  if (const auto unit = section.choice("angles", {"degrees", "radians"}))
    options.angles = static_cast<AngleUnit>(*unit);
  if (section.has("phase")) {
    options.phase = section.node("phase")->is_string() ? *section.text("phase")
                                                       : std::to_string(*section.integer("phase", 0));
  }
  options.minConfidence = section.number("min_confidence");
  options.block = section.integer("block", 1);
  return options;
}

}  // namespace hpp::detail
