#include "taylor/archive.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <sstream>

namespace hpp::detail::inline taylor {

std::string describe(const Texture& texture) {
  if (const auto seed = texture.seed())
    return fmt::format("{} random grains of seed {}", texture.size(), *seed);
  uLong checksum = 0;
  for (std::int64_t id = 0; id < texture.size(); ++id) {
    // Rounded, so that another machine's sines and cosines give the same text.
    const Quaternion<float> orientation = cast<float>(texture.orientation(id));
    const auto weight = static_cast<float>(texture.weight(id));
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(&orientation), sizeof orientation);
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(&weight), sizeof weight);
  }
  return fmt::format("{} grains with checksum {:08x}", texture.size(), checksum);
}

std::string describe(const Material& material) {
  const Hardening& law = material.hardening;
  return fmt::format("{}, reference rate {}, hardening {} {} {} {}", material.flowRule(),
                     material.referenceRate, law.initial, law.modulus, law.saturation, law.exponent);
}

std::string describeElastic(const Material& material) {
  const auto [c11, c12, c44, c13, c33] = material.elastic.value_or(ElasticConstants());
  std::string text =
      fmt::format("{}, elastic {} {} {} {} {}, latent {} [{}], back stress {} {}", describe(material), c11,
                  c12, c44, c13, c33, material.latent, fmt::join(material.interactions, " "),
                  material.backStress.modulus, material.backStress.recovery);
  // The order of the families is the order of the saved resistances.
  for (const SlipFamily& family : material.slip) {
    const Hardening law = family.hardening.value_or(material.hardening);
    text += fmt::format(", {} {} {} {} {} {} {}", canonicalFamily(material.lattice, family.family),
                        family.rateSensitivity.value_or(material.rateSensitivity),
                        family.referenceRate.value_or(material.referenceRate), law.initial, law.modulus,
                        law.saturation, law.exponent);
  }
  return text;
}

std::string describe(const Diffraction& diffraction) {
  std::string text = fmt::format("[{}] within {:g} degrees of", fmt::join(diffraction.reflections, ", "),
                                 diffraction.window / degree);
  for (const Vector3<double>& direction : diffraction.directions)
    text += fmt::format(" ({})", fmt::join(direction.values, ", "));
  return text;
}

std::string describe(const CrystalDatabase& database) {
  const auto& series = database.contents().series;
  return fmt::format("{} series of {} terms on a grid of {}", series.size(), database.terms(),
                     series[0].axes[0].points);
}

void writeArchive(const ExecutionContext& context, std::ostream& stream, std::int32_t version,
                  const Identity& identity, const std::function<void(OutputArchive&)>& write) {
  try {
    std::ostringstream discarded;
    OutputArchive archive(ArchiveHeader::write(context.rank() == 0 ? stream : discarded),
                          boost::archive::no_header);
    archive << version << identity;
    write(archive);
  } catch (const boost::archive::archive_exception& error) {
    throw Error(fmt::format("cannot write the saved state ({})", error.what()));
  }
}

void readArchive(std::istream& stream, std::int32_t version, const Identity& identity,
                 const std::function<void(InputArchive&, std::int32_t)>& read) {
  readArchive(
      stream, version, [&](std::int32_t /*found*/) { return identity; }, read);
}

void readArchive(std::istream& stream, std::int32_t version,
                 const std::function<Identity(std::int32_t)>& identityOf,
                 const std::function<void(InputArchive&, std::int32_t)>& read) {
  try {
    InputArchive archive(stream);
    std::int32_t savedVersion = 0;
    archive >> savedVersion;
    if (savedVersion < 1 || savedVersion > version) {
      throw InputError(fmt::format("the saved state has format version {}, and this hpp reads up to {}",
                                   savedVersion, version));
    }
    const Identity identity = identityOf(savedVersion);
    Identity saved;
    archive >> saved;
    const auto [was, is] = std::mismatch(saved.begin(), saved.end(), identity.begin(), identity.end());
    if (was != saved.end() && is != identity.end() && was->first == is->first) {
      throw InputError(fmt::format("it was saved for another {}: \"{}\", not \"{}\"", was->first, was->second,
                                   is->second));
    }
    if (saved != identity) throw InputError("it was saved for another model");
    read(archive, savedVersion);
  } catch (const boost::archive::archive_exception& error) {
    throw InputError(fmt::format("the saved state is cut short or damaged ({})", error.what()));
  }
}

SavedHead readSavedHead(std::istream& stream) {
  SavedHead head;
  try {
    std::int32_t version = 0;
    InputArchive(stream) >> version >> head.identity >> head.loads;
  } catch (const boost::archive::archive_exception& error) {
    throw InputError(fmt::format("the saved state is cut short or damaged ({})", error.what()));
  }
  for (const LoadRecord& record : head.loads) {
    if (record.stepsTaken < 0 || record.stepsTaken > INT32_MAX)
      throw InputError("the saved state is damaged");
    head.steps += record.stepsTaken;
  }
  return head;
}

void requireConsistent(const std::vector<LoadRecord>& loads, const std::vector<StepResult>& history,
                       bool elastic) {
  std::int64_t steps = 0;
  for (const LoadRecord& record : loads) {
    record.load.validate(elastic);
    if (record.stepsTaken < 0 || record.stepsTaken > std::ssize(history))
      throw InputError("the saved state is damaged");
    steps += record.stepsTaken;
  }
  if (steps != std::ssize(history)) throw InputError("the saved state is damaged");
}

}  // namespace hpp::detail::inline taylor
