// The one form into which every orientation format is read, and from which textures and grids are made.
#pragma once

#include "hpp/io/texture_file.hpp"
#include "hpp/io/vti.hpp"

namespace hpp::detail {

/// Stands in Scan::phaseOf for a row that is not kept.
enum Dropped : std::int32_t { Unindexed = -1, LowConfidence = -2, MarkedWithError = -3, OtherPhase = -4 };

struct Scan {
  std::string format;
  std::vector<FilePhase> phases = {};

  // One entry for each row. All but the first two may be empty.
  std::vector<Quaternion<double>> orientations = {};
  std::vector<std::int32_t> phaseOf = {};  ///< A place in `phases`, or a Dropped.
  std::vector<double> weights = {};
  std::vector<Vector3<double>> positions = {};  ///< In micrometres.
  std::vector<std::int32_t> grainOf = {};       ///< A DREAM.3D cell's feature, or a constituent's material.

  std::optional<VoxelGrid> grid = {};
  bool isMap = false;  ///< The rows are places: `positions` or the cells of `grid`. Otherwise they are ids.
  Vector3<double> declaredSteps = {};  ///< From a map's header; 0 where it has none.
  HexAxis hexAxis = HexAxis::A;        ///< The format's custom.
  std::int64_t ignoredRows = 0;
  std::vector<std::string> notes = {};
  std::vector<std::filesystem::path> inputs = {};  ///< The file that was asked for comes first.

  [[nodiscard]] std::int64_t rows() const { return std::ssize(orientations); }
  [[nodiscard]] double weight(std::int64_t row) const { return weights.empty() ? 1 : weights[row]; }
  [[noreturn]] void fail(const std::string& message) const;
};

/// Reads a file of any format as it is stored, and counts its phases' points.
Scan readScan(const std::filesystem::path& path, const TextureOptions& options);

/// Sets each phase's points and share. Refuses a scan with nothing in it.
void countPhases(Scan& scan);

/// Marks the rows of all phases but the one wanted, or the only one, and returns its place.
std::size_t keepPhase(Scan& scan, const std::string& wanted);

/// Turns the stored rotations into hpp's orientations, and says how.
std::vector<std::string> applyConventions(Scan& scan, const TextureOptions& options);

/// A note for each reason why rows are dropped.
std::vector<std::string> droppedNotes(const Scan& scan);

/// The crystal system of an EDAX code or a Hermann-Mauguin symbol.
std::string symmetryName(std::string_view code);

}  // namespace hpp::detail
