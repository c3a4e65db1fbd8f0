// A small polycrystal at each of many points of another program's mesh (docs/material-points.md).
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "hpp/core/memory.hpp"
#include "hpp/database/cache.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {
namespace detail::inline points {
class PointModel;
}  // namespace detail::inline points

enum class PointLaw {
  Database,  ///< The aggregate's elasticity in series with rigid crystals, read from the database.
  Exact,     ///< The same, with each crystal's flow rule solved.
  PerGrain   ///< Every grain is elasto-viscoplastic.
};

/// What a point's nine numbers are.
enum class Motion {
  VelocityGradient,    ///< L, constant over the step.
  RelativeDeformation  ///< F at the end of the step times the inverse of F at its start.
};

enum class PointStatus : std::int32_t {
  Ok,
  StepTooLarge,  ///< The strain is more than MaterialPoints::maxStrainStep.
  NotConverged,
  BadInput  ///< The motion is not finite or turns the point inside out, or the temperature is out of range.
};

struct PointMaterial {
  Material material;  ///< With elastic constants.
  Texture texture;    ///< Every point's, until it is given another.
  PointLaw law = PointLaw::Database;
  std::optional<CrystalDatabase> database = {};  ///< Unset: cachedDatabase(), if the law needs one.
};

/// Reads a case's [material], [texture] and [solver]. Throws InputError with the file and line.
PointMaterial readPointMaterial(const ExecutionContext& context, const std::filesystem::path& path,
                                const Messages& messages = {});

/// One step. The arrays are on the context's device, point after point, and each matrix is by rows.
/// Symmetric tensors are in the order 11, 22, 33, 23, 13, 12.
struct PointUpdate {
  std::span<const double> gradients;  ///< 9 a point.
  double time = 0;                    ///< The step's length, in seconds.
  std::span<double> stress;           ///< 6 a point: Cauchy's, in MPa.
  std::span<PointStatus> status;      ///< Unless it is Ok, the point's stress and tangent are NaN.

  /// 36 a point, or empty: the change in Kirchhoff stress, over det F, when F becomes (I + strain) F. Shear
  /// strains are engineering ones.
  std::span<double> tangent = {};
  Motion motion = Motion::VelocityGradient;

  /// One a point, in kelvin at the end of the step; or empty for the material's reference temperature.
  std::span<const double> temperatures = {};
};

/// A step is update(), any number of times, and then commit(). Both are queued on the context's stream, and
/// neither allocates or waits. One thread at a time may use an object.
class MaterialPoints {
 public:
  static constexpr double maxStrainStep = 0.05;  ///< The norm of a step's logarithmic strain.
  static constexpr std::int64_t maxGrains = 65536;

  /// The points start free of stress. Throws InputError.
  MaterialPoints(const ExecutionContext& context, const PointMaterial& material, std::int64_t count);

  /// Tries a step from the committed state. Throws InputError on a wrong size or a negative time.
  void update(const PointUpdate& step);

  /// Accepts the last update at every point whose status was Ok. The others stay as they were.
  void commit();

  [[nodiscard]] std::int64_t size() const { return count_; }

  /// At each point.
  [[nodiscard]] std::int64_t grains() const;

  /// Starts a point afresh, with a texture of grains() orientations.
  void setTexture(std::int64_t point, const Texture& texture);

  /// As committed, in the host's axes. Waits for the stream.
  [[nodiscard]] Texture texture(std::int64_t point) const;

  /// The committed state, on the context's device, with an equal share for each point in turn. Copy it to
  /// restart or to move points, between a commit and the next update. A share begins with the grains' mean
  /// accumulated slip and det F.
  [[nodiscard]] std::span<double> state() { return {state_.data(), static_cast<std::size_t>(state_.size())}; }

 private:
  [[nodiscard]] std::int64_t offsetOf(std::int64_t point) const;

  ExecutionContext context_;
  std::int64_t count_;
  std::shared_ptr<const detail::PointModel> model_;
  Buffer<double> state_;
  Buffer<std::byte> trials_;
};

}  // namespace hpp
