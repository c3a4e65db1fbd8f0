#include "hpp/lb/parameters.hpp"

#include <fmt/format.h>

#include "hpp/core/error.hpp"
#include "lb/checks.hpp"

namespace hpp {
namespace {

/// The factor g for which (1 + g) / (1 - g) is `ratio`.
double factorOf(double ratio) { return (ratio - 1) / (ratio + 1); }

template <class T>
double checkedFactor(double factor, const char* modes, const char* source) {
  if (!(std::abs(static_cast<T>(factor)) < 1)) {
    throw InputError(
        fmt::format("the {} modes' relaxation factor must lie between -1 and 1, but is {}; change {}", modes,
                    static_cast<T>(factor), source));
  }
  return factor;
}

}  // namespace

void detail::requirePositive(double value, std::string_view what) {
  if (!(value > 0) || std::isinf(value)) {
    throw InputError(fmt::format("{} must be positive and finite, not {}", what, value));
  }
}

void detail::requireNotNegative(double value, std::string_view what) {
  if (!(value >= 0) || std::isinf(value)) {
    throw InputError(fmt::format("{} must be finite and not negative, not {}", what, value));
  }
}

void detail::requireSubsonic(const Vector3<double>& velocity, const LatticeUnits& units,
                             std::string_view what) {
  const double sound = units.velocity() / std::sqrt(3.0);
  if (!(norm(velocity) < sound)) {
    throw InputError(fmt::format("{} is {:g}, but must be below the lattice's speed of sound, {:g}", what,
                                 norm(velocity), sound));
  }
}

Cell cellsInBox(const Vector3<double>& sides, double spacing) {
  detail::requirePositive(spacing, "the spacing");
  Cell cells;
  for (int axis = 0; axis < 3; ++axis) {
    const double count = std::round(sides[axis] / spacing);
    if (!(count >= 1 && count < 0x1p53 && std::abs(sides[axis] / spacing - count) <= 1e-9 * count)) {
      throw InputError(
          fmt::format("the box's side along {}, {}, is not a positive multiple of the spacing, {}",
                      "xyz"[axis], sides[axis], spacing));
    }
    cells[axis] = static_cast<std::int64_t>(count);
  }
  return cells;
}

template <class T>
d3q19::Collision<T> makeCollision(const FluidParameters& parameters, const LatticeUnits& units) {
  using detail::requirePositive;
  requirePositive(units.spacing, "the spacing");
  requirePositive(units.timeStep, "the time step");
  requirePositive(units.density, "the density");
  requirePositive(parameters.viscosity, "the viscosity");
  requirePositive(parameters.bulkViscosity.value_or(1), "the bulk viscosity");
  requirePositive(parameters.magicNumber, "the magic number");
  detail::requireNotNegative(parameters.thermalEnergy, "kT");
  if (!std::isfinite(norm(parameters.forceDensity))) throw InputError("the force density must be finite");

  const double viscosity = parameters.viscosity / units.viscosity();
  const double shear = checkedFactor<T>(factorOf(6 * viscosity), "shear", "the viscosity or the time step");
  const double bulk = checkedFactor<T>(
      parameters.bulkViscosity ? factorOf(9 * *parameters.bulkViscosity / units.viscosity()) : shear, "bulk",
      "the bulk viscosity");
  const double odd = checkedFactor<T>(
      parameters.oddGhostFactor.value_or(factorOf(2 * parameters.magicNumber / (3 * viscosity))), "odd ghost",
      "oddGhostFactor or the magic number");
  const double even =
      checkedFactor<T>(parameters.evenGhostFactor.value_or(shear), "even ghost", "evenGhostFactor");

  const double thermalEnergy = parameters.thermalEnergy / units.energy();
  d3q19::Collision<T> collision{};
  collision.inertia = parameters.stokes ? 0 : 1;
  for (int k = 0; k < d3q19::relaxedModeCount; ++k) {
    const int mode = d3q19::firstRelaxedMode + k;
    collision.factor[k] = static_cast<T>(mode == 4 ? bulk : mode <= 9 ? shear : mode <= 15 ? odd : even);
    const double factor = collision.factor[k];  // The noise must balance the factor as it was rounded.
    collision.noise[k] =
        static_cast<T>(std::sqrt(3 * thermalEnergy * d3q19::modeNorm(mode) * (1 - factor * factor)));
  }
  return collision;
}

template d3q19::Collision<float> makeCollision(const FluidParameters&, const LatticeUnits&);
template d3q19::Collision<double> makeCollision(const FluidParameters&, const LatticeUnits&);

}  // namespace hpp
