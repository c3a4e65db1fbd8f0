// What the integrators' saved states have in common. The order of the fields is the format.
#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/vector.hpp>

#include "hpp/taylor/integrator.hpp"

namespace hpp {

template <class Archive>
void serialize(Archive& archive, LoadRecord& record, unsigned /*version*/) {
  archive& record.load.velocityGradient& record.load.time& record.load.steps& record.stepsTaken;
}

template <class Archive>
void serialize(Archive& archive, StepResult& step, unsigned /*version*/) {
  archive& step.time& step.strain& step.stress& step.deformationGradient& step.correction;
  archive& step.stressError& step.componentErrors& step.grainStressError& step.textureError;
}

namespace detail {

using OutputArchive = boost::archive::binary_oarchive;
using InputArchive = boost::archive::binary_iarchive;

/// Named facts that must be the same on restoring.
using Identity = std::vector<std::pair<std::string, std::string>>;

std::string describe(const Texture& texture);
std::string describe(const Material& material);
std::string describe(const CrystalDatabase& database);

void writeArchive(std::ostream& stream, std::int32_t version, const Identity& identity,
                  const std::function<void(OutputArchive&)>& write);

/// Throws InputError for another version or identity, or a damaged archive.
void readArchive(std::istream& stream, std::int32_t version, const Identity& identity,
                 const std::function<void(InputArchive&)>& read);

void requireConsistent(const std::vector<LoadRecord>& loads, const std::vector<StepResult>& history);

}  // namespace detail
}  // namespace hpp
