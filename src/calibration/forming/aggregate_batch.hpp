// Many small Taylor aggregates of rigid crystals, each on its own path, that share their kernel launches.
#pragma once

#include "calibration/forming/move_by_rates.hpp"
#include "hpp/loading/integrator.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline calibration {

/// Aggregates share materials and textures by their places in these lists.
struct BatchContents {
  struct Phase {
    std::size_t material;
    std::size_t texture;
    double fraction;  ///< An aggregate's sum to 1.
  };
  std::vector<Material> materials;
  std::vector<Texture> textures;
  std::vector<std::vector<Phase>> aggregates;
  bool keepsRates = false;  ///< Jobs need it to step by rates. It takes about twice the memory.
};

/// How grains move whose strengths do not stay in proportion.
enum class Stepping {
  Midpoint,

  /// It takes a third of the solves, on a path that bends gently at one temperature. Unless the job is only a
  /// probe, the aggregate's last job must have been by rates too.
  ByRates,

  /// The same in single precision, which is three times as quick but can miss a sharp texture's stress.
  RoughlyByRates
};

/// An aggregate moves at a velocity gradient for a time, which may be 0, and then gives its stress.
struct BatchJob {
  std::size_t aggregate = 0;
  Deviator<double> probe{};  ///< The stress is for this stretching, which must not be zero.
  Matrix3<double> velocityGradient{};
  double time = 0;
  Vector<double, 2> temperature{};  ///< These are at the start and the end, or 0 for none.
  bool startsLoad = false;          ///< The last probe is no guide to this move.
  Stepping stepping = Stepping::Midpoint;
  bool isAside = false;  ///< It is a probe off the path, whose rates are not kept.
};

/// It works on one rank. An aggregate's results do not depend on the others.
class AggregateBatch {
 public:
  /// Throws InputError.
  AggregateBatch(const ExecutionContext& context, BatchContents contents);

  [[nodiscard]] const ExecutionContext& context() const { return context_; }
  [[nodiscard]] std::int64_t grainCount(std::size_t aggregate) const;

  /// The least of its materials' largestTwinStep().
  [[nodiscard]] double largestTwinStep(std::size_t aggregate) const;

  [[nodiscard]] bool reorientsTwins(std::size_t aggregate) const;

  /// Whether Stepping matters to it.
  [[nodiscard]] bool hasOwnStrengths(std::size_t aggregate) const;

  /// It is unset unless the stress goes as one power of the rate.
  [[nodiscard]] std::optional<double> rateSensitivity(std::size_t aggregate) const;

  /// Each job's stress in MPa, which is NaN if a grain's solve failed. No two may have the same aggregate.
  std::vector<Deviator<double>> run(std::span<const BatchJob> jobs);

  /// Whether it has several phases, or one with quantities.
  [[nodiscard]] bool hasPhaseResults(std::size_t aggregate) const {
    const std::vector<Part>& parts = members_[aggregate].parts;
    return parts.size() > 1 || !crystals_[parts[0].material].layout.quantities.empty();
  }

  /// For each of these aggregates, its phases' stresses at its last job, and their quantities.
  std::vector<std::vector<PhaseResult>> phaseResults(std::span<const std::size_t> aggregates);

  /// Gives an aggregate the state of another that has the same phases.
  void copy(std::size_t source, std::size_t target);

  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::size_t aggregate, std::size_t phase);

 private:
  struct Crystal {
    bool isProportional;
    double largestTwinStep;
    CrystalLayout layout;
  };
  struct Part : BatchContents::Phase {
    GrainRun grains;
    const double* weights;
    Deviator<double> stress{};
  };
  struct Member {
    std::vector<Part> parts;
    Deviator<double> lastProbe{};  ///< It has unit norm.
    double lastStrain = 0;         ///< This is |D| dt of the last move, or 0 if that is no guide.
  };

  template <class T>
  struct RatedMaterials {
    std::vector<HardeningTables<T>> tables;
    Buffer<RatedMaterial<T>> onDevice;
  };

  void uploadMaterials();
  template <class T>
  void upload(RatedMaterials<T>& rated);
  template <class T>
  [[nodiscard]] typename MoveByRates<T>::Task taskFor(const RatedMaterials<T>& rated, const BatchJob& job,
                                                      const Part& part) const;
  void startGrains(const std::vector<std::int64_t>& firstOfTexture);
  Tiles<double> state() { return {state_.data(), rows_}; }
  Tiles<double> response() { return {response_.data(), 5}; }

  /// The copy lasts until the next one.
  template <class Task>
  const Task* staged(const std::vector<Task>& tasks);
  template <class Body>
  void launch(std::vector<typename Body::Task>& tasks);
  std::vector<double> means(const std::vector<MeanOfRows::Task>& tasks, int rows, Tiles<double> source);

  ExecutionContext context_;
  BatchContents contents_;
  std::vector<Crystal> crystals_;
  std::vector<Member> members_;
  std::vector<HardeningTables<double>> tables_;
  int rows_ = 0;
  Buffer<BatchMaterial> materials_;
  RatedMaterials<double> rated_;
  RatedMaterials<float> roughlyRated_;
  Buffer<double> weights_;
  Buffer<double> state_;
  Buffer<double> response_;
  Buffer<std::byte> tasks_;
  Buffer<double> means_;
};

}  // namespace hpp::detail::inline calibration
