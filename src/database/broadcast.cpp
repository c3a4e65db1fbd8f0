#include "database/broadcast.hpp"

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <sstream>

#include "core/ranks.hpp"
#include "hpp/spectral/serialization.hpp"

namespace hpp::detail::inline database {

std::optional<CrystalDatabase> databaseFromFirstRank(
    const ExecutionContext& context, const std::function<std::optional<CrystalDatabase>()>& obtain) {
  std::optional<CrystalDatabase> database;
  onFirstRank(context, [&] { database = obtain(); });
  if (context.rankCount() == 1) return database;

  std::ostringstream packed;
  if (database) boost::archive::binary_oarchive(packed) << database->contents();
  std::string bytes = std::move(packed).str();
  broadcast(context, bytes);
  if (database || bytes.empty()) return database;

  std::istringstream stream(std::move(bytes));
  SpectralContents<double> contents;
  boost::archive::binary_iarchive(stream) >> contents;
  return CrystalDatabase(std::move(contents));
}

}  // namespace hpp::detail::inline database
