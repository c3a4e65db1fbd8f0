// Boost.Serialization for the host databases.
#pragma once

#include <boost/serialization/complex.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>
#include <boost/serialization/version.hpp>

#include "hpp/spectral/database.hpp"

// Version 0 has only periodic axes.
BOOST_CLASS_VERSION(hpp::SpectralAxis, 1)

namespace hpp {

template <class Archive>
void serialize(Archive& archive, SpectralAxis& axis, unsigned version) {
  archive& axis.points& axis.period;
  if (version > 0) archive& axis.kind& axis.lower;
}

template <class Archive, class T>
void serialize(Archive& archive, FourierSeries<T>& series, unsigned /*version*/) {
  archive& series.axes& series.width& series.waves& series.coefficients& series.mirrorSets;
}

template <class Archive, class T>
void serialize(Archive& archive, SpectralContents<T>& contents, unsigned /*version*/) {
  archive& contents.series& contents.names& contents.provenance;
}

namespace detail::inline spectral {
template <class Archive, class Database>
void serializeDatabase(Archive& archive, Database& database) {
  if constexpr (Archive::is_saving::value) {
    archive << database.contents();
  } else {
    std::remove_cvref_t<decltype(database.contents())> contents;
    archive >> contents;
    database = contents.series.empty() ? Database() : Database(contents);
  }
}
}  // namespace detail::inline spectral

template <class Archive, class T, int N>
void serialize(Archive& archive, SpectralDatabase<T, N>& database, unsigned /*version*/) {
  detail::serializeDatabase(archive, database);
}

template <class Archive, class T, int N, int P>
void serialize(Archive& archive, SpectralDatabaseUnified<T, N, P>& database, unsigned /*version*/) {
  detail::serializeDatabase(archive, database);
}

}  // namespace hpp
