// The rigid grains of one phase of a Taylor aggregate.
#pragma once

#include "database/fused/audit.hpp"
#include "hpp/taylor/integrator.hpp"
#include "taylor/grain_balance.hpp"

namespace hpp::detail::inline taylor {

/// Some steps at one velocity gradient. With a time of 0 they only find the stress.
struct PhaseLoad {
  PrincipalLoad principal;
  double rate;  ///< The norm of the stretching, in 1/s.
  double substepTime;
  bool startsLoad;
  std::span<const double>
      temperatures;  ///< One is for the start and one for the end of each step; 0 is none.
};

/// A phase whose exact solves follow a velocity gradient that changes all the time. Those are all its grains,
/// or the twins of a database's audit. The database's own grains run ahead, under a HeldFlow.
class UnsteadyPhase {
 public:
  /// Takes the database's grains through some more steps, and keeps their mean stresses.
  virtual void runAhead(const PrincipalLoad& load, int steps, bool startsLoad) = 0;

  /// Takes the audited ones among them to the next of those steps.
  virtual void catchUp(const PrincipalLoad& load, bool startsLoad) = 0;

  /// Where the audited grains stand at the end of an unsteady substep.
  enum class Audited { NotStarted, Ahead, Level };

  /// Gives the stress at the end, in MPa, where |D| is `rate`. A database's errors are known only if its
  /// audited grains are Level.
  virtual PhaseStep advance(const UnsteadyLoad& load, double rate, double temperature, Audited audited) = 0;

 protected:
  ~UnsteadyPhase() = default;
};

/// The grains' orientations are stored in the components of a frame that the integrator keeps.
class PhaseSolver {
 public:
  /// `options` has no Auto precision, and the phase has its database if it needs one.
  static std::unique_ptr<PhaseSolver> make(const ExecutionContext& context, const Phase& phase,
                                           const TaylorOptions& options);
  static double bytesPerGrain(const Phase& phase, const TaylorOptions& options);

  virtual ~PhaseSolver() = default;

  /// Whether the errors that advance() gives are known.
  [[nodiscard]] virtual bool isMeasured() const = 0;

  /// An advance() that starts a load must come next.
  virtual void change(const LoadChange& change) = 0;

  /// Null unless the phase has exact solves on the fused path.
  virtual UnsteadyPhase* unsteady() { return nullptr; }

  /// The results are in MPa. A failed solve leaves NaN in its step.
  virtual std::vector<PhaseStep> advance(const PhaseLoad& load) = 0;

  [[nodiscard]] virtual std::vector<Quaternion<double>> orientations(const Quaternion<double>& frame,
                                                                     std::int64_t first,
                                                                     std::int64_t count) const = 0;
  virtual void countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const = 0;

  /// See PhaseResult.
  virtual std::vector<double> meanQuantities() { return {}; }

  /// The grains as they are now, or the audit's exact sample of them. Throws NotConverged if neither will do.
  virtual GrainGroup exactGroup(const Quaternion<double>& frame, double rate, double temperature) = 0;

  /// The state of an earlier format lacks some fields; call completeImport() once the rest are restored.
  virtual std::vector<StateField> fields(bool imported) = 0;
  virtual void completeImport() {}
};

/// This keeps a strength, or whatever else the law needs, for each slip system.
std::unique_ptr<PhaseSolver> makeGeneralPhase(const ExecutionContext& context, const Phase& phase);

}  // namespace hpp::detail::inline taylor
