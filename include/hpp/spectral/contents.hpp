// What a database holds, whatever its rank and layout, and its HDF5 file (docs/database.md).
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "hpp/spectral/series.hpp"

namespace hpp {

/// What a database was built from, as free text by key.
using Provenance = std::map<std::string, std::string>;

template <class T>
struct SpectralContents {
  /// One series for all the datasets (unified), or one of width 1 for each.
  std::vector<FourierSeries<T>> series;
  std::vector<std::string> names = {};  ///< One for each dataset, or none.
  Provenance provenance = {};

  [[nodiscard]] bool unified() const { return series.size() == 1; }
  [[nodiscard]] int datasetCount() const {
    return unified() ? series[0].width : static_cast<int>(series.size());
  }

  /// Throws InputError unless the series are valid, share a grid and match the names.
  void validate() const;

  /// Cuts each series to at most that many terms.
  [[nodiscard]] SpectralContents truncated(std::int64_t maxTerms) const;

  /// The same functions with one series for each dataset.
  [[nodiscard]] SpectralContents separated() const;

  /// Replaces the file atomically.
  void save(const std::filesystem::path& path) const;

  /// Reads a file of either precision. Throws InputError if it is missing, damaged or something else.
  static SpectralContents load(const std::filesystem::path& path);

  bool operator==(const SpectralContents&) const = default;
};

}  // namespace hpp
