// The grains of one phase in a medium, on a device.
#pragma once

#include "grains/store.hpp"
#include "hpp/grains/constituent.hpp"
#include "self_consistent/kernels.hpp"

namespace hpp::detail::inline self_consistent {

/// Two of these take the grains only near their drive, in that precision.
enum class PassKind { Single, Double, Exact };

/// All but the accessors are collective. Each runs the kernel that its comment names, and gives its means.
class EmbeddedPhase {
 public:
  /// Throws InputError, for one if the grains cannot fit on the device.
  EmbeddedPhase(const ExecutionContext& context, const Constituent& phase);

  /// PrepareGrains. The unit of rate is `unitRate` per second.
  Vector<double, PrepareGrains::sumCount> prepare(Motion<double> motion, double unitRate, bool limitsTwins,
                                                  bool startsCold);

  /// SolveGrains.
  Vector<double, PassSum::end> solve(const Coupling& coupling, PassKind kind, bool needsSecant);

  /// FindGrainRates.
  Vector<double, RateSum::end> findRates(const Coupling& coupling, const Deviator<double>& meanStretching,
                                         const Vector3<Deviator<double>>& inclusionSpin);

  /// MeasureScatter.
  Modulus<double> scatterAbout(const Deviator<double>& mean);

  /// MeasureActivity. The material may have ActivitySum::maxFamilies.
  Vector<double, ActivitySum::end> activity();

  /// TakeMotion. It returns the unevenness of the hardening, over the least rate sensitivity, or 0 for a step
  /// by Euler, whose size is fixed.
  double move(Motion<double> motion);

  /// The material may differ from the phase's own only in the constants of its law.
  void takeConstantsOf(const Material& material) { tables_ = {store_.context(), material}; }

  [[nodiscard]] std::vector<PoleFigure> poleFigures() const;

  [[nodiscard]] const Material& material() const { return material_; }
  [[nodiscard]] const CrystalLayout& layout() const { return layout_; }
  [[nodiscard]] const std::vector<SlipSystem>& systems() const { return systems_; }
  [[nodiscard]] const GrainStore<double>& store() const { return store_; }
  GrainStore<double>& store() { return store_; }

 private:
  struct Layout : CrystalLayout {
    Layout(const Material& material, int systems);

    int rates;
    int linear;
  };

  MovingCrystals<double> crystals();
  EmbeddedGrains grains();

  template <class Body>
  Vector<double, Body::sumCount> meansOf(const Body& body);

  Material material_;
  std::vector<SlipSystem> systems_;
  bool isProportional_;
  Layout layout_;
  HardeningTables<double> tables_;
  RigidFlow<double> flow_;
  RigidFlow<float> singleFlow_;
  GrainStore<double> store_;
  int tilesPerRun_;
  std::int64_t runs_;
  Buffer<double> sums_;
  Buffer<double> totals_;
};

}  // namespace hpp::detail::inline self_consistent
