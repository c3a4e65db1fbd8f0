#include <fmt/compile.h>
#include <fmt/format.h>

#include <ostream>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/error.hpp"
#include "io/formats/texture_readers.hpp"

namespace hpp {

EulerAngles<double> detail::readAngles(TextFile& file, std::string_view phi1, std::string_view tilt,
                                       std::string_view phi2) {
  const EulerAngles<double> angles{file.number(phi1, "phi1"), file.number(tilt, "Phi"),
                                   file.number(phi2, "phi2")};
  for (const double angle : angles.values) {
    if (std::abs(angle) > 720)
      file.failHere(fmt::format("{} is not an Euler angle: it is beyond 720", angle));
  }
  return angles;
}

double detail::readWeight(TextFile& file, std::string_view field) {
  const double weight = file.number(field, "the weight");
  if (weight < 0) file.failHere(fmt::format("the weight is negative: {}", weight));
  return weight;
}

Texture detail::makeTexture(const TextFile& file, const std::vector<EulerAngles<double>>& angles, double unit,
                            std::vector<double> weights) {
  std::vector<Quaternion<double>> orientations;
  orientations.reserve(angles.size());
  for (const EulerAngles<double>& row : angles) orientations.push_back(fromEuler(unit * row));
  try {
    return Texture(std::move(orientations), std::move(weights));
  } catch (const InputError& error) {
    file.fail(error.what());
  }
}

std::string TextureFile::describe() const {
  std::string text = fmt::format("{} orientations ({})", texture.size(), format);
  for (const std::string& note : notes) text += "; " + note;
  return text;
}

void TextureFile::requireLattice(Lattice lattice) const {
  if (symmetry.empty() || symmetry == (lattice == Lattice::Hcp ? "hexagonal" : "cubic")) return;
  throw InputError(
      fmt::format("the map's crystal symmetry is {}, but the material is {}", symmetry, name(lattice)));
}

TextureFile readTexture(const std::filesystem::path& path, const TextureOptions& options) {
  detail::TextFile file(path);
  const std::string extension = detail::simplified(path.extension().string());
  if (extension == "ctf" || extension == "ori") {
    file.fail(fmt::format("hpp does not read .{} files; export Bunge angles as CSV or .ang", extension));
  }
  const bool isMap = extension == "ang";
  const bool isVpsc = !isMap && (extension == "tex" || detail::looksLikeVpsc(file));
  const auto refuseIf = [&](bool given, const char* option, const char* format) {
    if (given) file.fail(fmt::format("the option {} applies only to {}", option, format));
  };
  refuseIf(isVpsc && !options.phase.empty(), "phase", "maps and tables");
  refuseIf(!isMap && options.minConfidence, "min_confidence", ".ang maps");
  refuseIf(!isVpsc && options.block, "block", "VPSC files");
  return (isMap ? detail::readAng : isVpsc ? detail::readVpsc : detail::readOrientationTable)(file, options);
}

void detail::writeTextureRows(std::ostream& stream, std::span<const EulerAngles<double>> degrees,
                              std::span<const double> weights, char separator) {
  fmt::memory_buffer text;
  for (std::size_t row = 0; row < degrees.size(); ++row) {
    // Rounding first lets the fast shortest-form printer do the work.
    for (const double angle : degrees[row].values) {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("{}{}"), std::round(angle * 1e7) / 1e7, separator);
    }
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}\n"), weights[row]);
  }
  stream.write(text.data(), static_cast<std::streamsize>(text.size()));
}

void writeTexture(const std::filesystem::path& path, const Texture& texture) {
  const std::string extension = detail::simplified(path.extension().string());
  if (extension != "csv" && extension != "tex")
    throw InputError(path.string() + ": a texture's name must end in .csv or .tex");
  std::vector<EulerAngles<double>> degrees;
  std::vector<double> weights;
  for (std::int64_t id = 0; id < texture.size(); ++id) {
    degrees.push_back((1 / degree) * toEuler(texture.orientation(id)));
    weights.push_back(texture.weight(id));
  }
  AtomicFile output(path);
  output.write([&](std::ostream& stream) {
    if (extension == "csv") {
      stream << detail::textureCsvHeader;
    } else {
      stream << fmt::format("written by hpp\nBunge angles in degrees\nphi1 Phi phi2 weight\nB {}\n",
                            texture.size());
    }
    detail::writeTextureRows(stream, degrees, weights, extension == "csv" ? ',' : ' ');
  });
  output.commit();
}

}  // namespace hpp
