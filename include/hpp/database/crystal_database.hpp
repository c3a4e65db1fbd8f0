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

  /// Throws InputError.
  void validate() const;
};

/// Nine functions of (phi1, Phi, phi2, theta): the members of CrystalResponse, in the principal frame of the
/// stretching. Immutable; copies share their storage.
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

  /// A text that tells a material's databases apart.
  [[nodiscard]] std::string fingerprint() const;

  /// Throws InputError, naming both materials, unless their flow rules agree.
  void requireMaterial(const Material& wanted) const;

 private:
  struct Storage {
    SpectralContents<double> contents;
    Material material;
  };
  std::shared_ptr<const Storage> storage_;
};

/// RMS errors of the series against exact solves, as fractions of the exact values' RMS.
struct DatabaseError {
  std::int64_t terms;
  double stress;
  double spin;
  double slip;
};

/// Errors at 256, 1024, ... terms and at all of them, over seeded random orientations and thetas.
std::vector<DatabaseError> checkDatabase(const ExecutionContext& context, const CrystalDatabase& database,
                                         std::int64_t samples = 8192);

}  // namespace hpp
