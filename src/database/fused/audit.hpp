// An audit: a random sample of the grains, each with a twin that is evolved more accurately. Exact twins
// measure a database's error, and twins in double precision measure the error of single precision.
#pragma once

#include "database/fused/grain_set.hpp"

namespace hpp::detail::inline database {

using Covariance = DeviatorMap<double>;

/// A phase's mean stress at one step, and what the audit found.
struct PhaseStep {
  Deviator<double> stress{};  ///< Without the correction.
  Deviator<double> correction{};
  Covariance covariance{};  ///< Of the correction.
  double squaredError = 0;  ///< The mean over grains.
  double squaredStress = 0;
  double misorientation = 0;
};

/// Weighted sums over twins: the difference in stress, the lower triangle of its outer product, the twin's
/// squared stress, and the misorientation.
using TwinSums = Vector<double, 5 + 15 + 2>;

template <class T, class Twin = T>
struct CompareTwins {
  static constexpr std::int64_t grainsPerSum = 8;

  /// A rank with no grains still has a run, of zeros.
  static std::int64_t runsOf(std::int64_t grains) {
    return std::max<std::int64_t>(grains - 1, 0) / grainsPerSum + 1;
  }

  Zone<T> zone;
  const GrainRecord<T>* originals;
  const GrainRecord<Twin>* twins;
  const double* weights;
  std::int64_t count;
  int steps;
  TwinSums* sums;  ///< [run of grains][step].

  HPP_HD void operator()(std::int64_t index) const {
    const std::int64_t first = index / steps * grainsPerSum;
    const std::int64_t offset = index % steps * count;
    TwinSums total{};
    for (std::int64_t grain = first; grain < math::smaller(first + grainsPerSum, count); ++grain) {
      const GrainRecord<T> original = originals[offset + grain];
      const GrainRecord<Twin> twin = twins[offset + grain];
      const Deviator<double> difference = cast<double>(twin.stress - cast<Twin>(original.stress));
      const Deviator<double> weighted = weights[grain] * difference;
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) {
        total[i] += weighted[i];
        HPP_UNROLL
        for (int j = 0; j <= i; ++j) total[5 + i * (i + 1) / 2 + j] += weighted[i] * difference[j];
      }
      total[20] += weights[grain] * dot(twin.stress, twin.stress);
      Quaternion<T> between =
          compose(conjugate(fromRodrigues(original.orientation)), fromRodrigues(cast<T>(twin.orientation)));
      // Within about 25 degrees, no symmetric equivalent can be nearer.
      if (between[0] * between[0] < T(0.95) * dot(between, between))
        between = compose(between, zone.choose(between).rotation);
      total[21] += weights[grain] * rotationAngle(between);
    }
    sums[index] = total;
  }
};

/// The originals are in precision T. Where the twins are too, the originals read a database; otherwise both
/// are solved exactly.
template <class T, class Twin = T>
class Audit {
 public:
  /// Takes every grain if there are no more than `size`.
  Audit(const ExecutionContext& context, const Material& material, const Texture& texture, std::int64_t size,
        std::uint64_t seed);

  /// Takes the steps that `steps` holds results for, and adds what it finds to each. `model` evolves the
  /// originals. A failed solve leaves NaN in its step's correction.
  void advance(const ResponseModel<T>& model, const PrincipalLoad& load, bool startsLoad,
               std::span<PhaseStep> steps);

  // These three take one step in parts, where the originals and the twins each have a path of their own. The
  // first two only queue their work.
  template <class... Load>
  void advanceOriginals(const ResponseModel<T>& model, const Load&... load) {
    originals_.advance(model, load..., originalRecords_.data());
  }
  void advanceTwins(const UnsteadyLoad& load) { twins_.advance(exact_, load, twinRecords_.data()); }
  void compare(std::span<PhaseStep> steps);

  GrainSet<T>& originals() { return originals_; }
  GrainSet<Twin>& twins() { return twins_; }
  [[nodiscard]] const ResponseModel<Twin>& twinModel() const { return exact_; }

  /// The grains drawn, as they were at the start, and their ids in the texture.
  [[nodiscard]] const Texture& sample() const { return sample_; }
  [[nodiscard]] const std::vector<std::int64_t>& ids() const { return ids_; }

  /// From a covariance over the sample to that of its mean.
  [[nodiscard]] double varianceFactor() const { return varianceFactor_; }

 private:
  ExecutionContext context_;
  std::vector<std::int64_t> ids_;
  Texture sample_;
  int stepsPerPass_;
  double varianceFactor_ = 0;
  ResponseModel<Twin> exact_;
  ZoneStorage<T> zone_;
  GrainSet<T> originals_;
  GrainSet<Twin> twins_;
  Buffer<double> weights_;
  Buffer<GrainRecord<T>> originalRecords_;
  Buffer<GrainRecord<Twin>> twinRecords_;
  Buffer<TwinSums> partials_;
  ColumnSums sum_;
};

}  // namespace hpp::detail::inline database
