// What a crystal database says about itself. These texts are part of the file format.
#pragma once

#include "hpp/database/crystal_database.hpp"

namespace hpp::detail::inline database {

std::vector<std::string> datasetNames();
Provenance describeBuild(const Material& material, const DatabaseSettings& settings);

std::vector<std::string> returnMapDatasetNames();
Provenance describeReturnMap(const Material& material, const DatabaseSettings& settings,
                             double softnessScale);

}  // namespace hpp::detail::inline database
