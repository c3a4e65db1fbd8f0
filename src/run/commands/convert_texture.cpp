#include "hpp/io/grain_map.hpp"
#include "hpp/run/textures.hpp"
#include "run/commands/support.hpp"

namespace hpp {

std::vector<std::filesystem::path> convertTexture(const std::filesystem::path& input,
                                                  const std::filesystem::path& output,
                                                  const TextureOptions& options, const Messages& messages) {
  if (!detail::lowerCase(output).ends_with(".vti")) {
    const TextureFile file = readTexture(input, options);
    for (const std::filesystem::path& source : file.inputs) detail::refuseToOverwrite(source, output);
    writeTexture(output, file.texture);
    detail::say(messages, "wrote {}: {}", output.string(), file.describe());
    return {output};
  }
  const GrainMap map = readGrainMap(input, options);
  const std::filesystem::path table = std::filesystem::path(output).replace_extension(".csv");
  for (const std::filesystem::path& source : map.inputs) {
    detail::refuseToOverwrite(source, output);
    detail::refuseToOverwrite(source, table);
  }
  writeGrainMap(output, table, map);
  detail::say(messages, "wrote {} and {}: {}", output.string(), table.string(), map.describe());
  return {output, table};
}

}  // namespace hpp
