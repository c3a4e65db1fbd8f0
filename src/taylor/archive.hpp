// What the integrators' saved states have in common. The order of the fields is the format.
#pragma once

#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/vector.hpp>
#include <boost/serialization/version.hpp>

#include "core/checked_archive.hpp"
#include "hpp/grains/diffraction.hpp"
#include "hpp/taylor/integrator.hpp"
#include "taylor/saved_head.hpp"

BOOST_CLASS_VERSION(hpp::LoadRecord, 1)
BOOST_CLASS_VERSION(hpp::StepResult, 1)

namespace hpp {

template <class Archive>
void serialize(Archive& archive, LoadRecord& record, unsigned version) {
  Load& load = record.load;
  archive& load.velocityGradient& load.time& load.steps& record.stepsTaken;
  if (version == 0) return;
  archive& load.stressGiven& load.stress& load.stressPath& load.stressMeasure;
  archive& load.kinematics& load.deformation& load.axes;
}

template <class Archive>
void serialize(Archive& archive, LatticeStrain& entry, unsigned /*version*/) {
  archive& entry.strain& entry.fraction;
}

template <class Archive>
void serialize(Archive& archive, StepResult& step, unsigned version) {
  archive& step.time& step.strain& step.stress& step.deformationGradient& step.correction;
  archive& step.stressError& step.componentErrors& step.grainStressError& step.textureError;
  if (version > 0) archive& step.pressure& step.velocityGradient& step.latticeStrains;
}

namespace detail::inline taylor {

using OutputArchive = boost::archive::binary_oarchive;
using InputArchive = CheckedArchive;

std::string describe(const Texture& texture);
std::string describe(const Material& material);
std::string describeElastic(const Material& material);
std::string describe(const CrystalDatabase& database);
std::string describe(const Diffraction& diffraction);

/// Every rank runs `write`, and only the first rank's stream gets anything.
void writeArchive(const ExecutionContext& context, std::ostream& stream, std::int32_t version,
                  const Identity& identity, const std::function<void(OutputArchive&)>& write);

/// Takes any version from 1 to `version`, and tells `read` which it is. Throws InputError for a later one,
/// for another identity, or for a damaged archive.
void readArchive(std::istream& stream, std::int32_t version, const Identity& identity,
                 const std::function<void(InputArchive&, std::int32_t)>& read);

/// The same, where the identity depends on the version that is found.
void readArchive(std::istream& stream, std::int32_t version,
                 const std::function<Identity(std::int32_t)>& identityOf,
                 const std::function<void(InputArchive&, std::int32_t)>& read);

void requireConsistent(const std::vector<LoadRecord>& loads, const std::vector<StepResult>& history,
                       bool elastic);

}  // namespace detail::inline taylor
}  // namespace hpp
