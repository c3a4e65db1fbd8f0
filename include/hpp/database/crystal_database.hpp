// The Fourier database of one flow rule (docs/database.md).
#pragma once

#include <memory>

#include "hpp/crystal/material.hpp"
#include "hpp/spectral/contents.hpp"

namespace hpp {

struct DatabaseSettings {
  static constexpr int minGrid = 4;
  static constexpr int maxGrid = 512;

  int grid = 120;  ///< Nodes in a full turn of each angle; even.
  std::int64_t terms = 65536;
  bool perDataset = false;
  bool returnMap = false;  ///< Builds the response against a spring, which grids read.

  /// The defaults of a return-map database. Its angles are the drive's own, so it needs a coarser grid.
  static DatabaseSettings forReturnMap() { return {.grid = 48, .terms = 131072, .returnMap = true}; }

  /// Throws InputError.
  void validate() const;
};

/// The members of CrystalResponse as nine functions. They are of (phi1, Phi, phi2, theta), in the principal
/// frame of the stretching; or, for a return map, of a softness and four angles of the drive, in crystal
/// axes. Immutable; copies share their storage.
class CrystalDatabase {
 public:
  static constexpr int datasets = 9;

  static CrystalDatabase build(const ExecutionContext& context, const Material& material,
                               const DatabaseSettings& settings = {}, const Progress& progress = {});

  /// Throws InputError unless the contents are those of a crystal database.
  explicit CrystalDatabase(SpectralContents<double> contents);

  static CrystalDatabase load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  /// At most that many terms in each series.
  [[nodiscard]] CrystalDatabase truncated(std::int64_t maxTerms) const;

  [[nodiscard]] const SpectralContents<double>& contents() const { return storage_->contents; }

  /// Of the longest series.
  [[nodiscard]] std::int64_t terms() const;

  /// The name and the flow rule that it was built for; the other constants have their defaults.
  [[nodiscard]] const Material& material() const { return storage_->material; }

  [[nodiscard]] bool isReturnMap() const { return softnessScale() > 0; }

  /// The softness in the middle of a return map's axis, or else 0.
  [[nodiscard]] double softnessScale() const { return storage_->softnessScale; }

  /// A text that tells a material's databases apart.
  [[nodiscard]] std::string fingerprint() const;

  /// Throws InputError, naming both materials, unless their flow rules agree.
  void requireMaterial(const Material& wanted) const;

  /// Throws InputError, naming `user` and how to build the right kind, unless isReturnMap() is as wanted.
  void requireKind(bool returnMap, std::string_view user) const;

 private:
  struct Storage {
    SpectralContents<double> contents;
    Material material;
    double softnessScale;
  };
  std::shared_ptr<const Storage> storage_;
};

/// RMS errors against exact solves, as fractions of the exact values' RMS. For a return map's spin and slip,
/// that is their RMS at a softness of 0.
struct DatabaseError {
  std::int64_t terms;
  double stress;
  double spin;
  double slip;

  // These are for a return map.
  double softness = 0;
  bool throughTable = false;  ///< Otherwise the series was summed.
  double bias = 0;            ///< The fraction by which the stress is too large on average.
};

/// Errors at 256, 1024, ... terms and at all of them, over seeded random orientations and thetas. A return
/// map's are at all its terms, for several softnesses, through the series and then through the table.
std::vector<DatabaseError> checkDatabase(const ExecutionContext& context, const CrystalDatabase& database,
                                         std::int64_t samples = 8192);

}  // namespace hpp
