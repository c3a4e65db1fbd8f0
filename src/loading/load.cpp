// Checks loads, and makes them from their names.
#include <fmt/format.h>

#include "hpp/core/error.hpp"
#include "loading/kinematics.hpp"

namespace hpp {
namespace {

using detail::frobeniusNorm;

void validateStress(const Load& load, bool elastic) {
  if (load.kinematics != Kinematics::VelocityGradient && load.isMixed() &&
      load.stressMeasure != StressMeasure::FirstPiola)
    throw InputError("dot_F and F go with the first Piola stress P, not with the Cauchy stress");
  if (!elastic && (load.kinematics != Kinematics::VelocityGradient ||
                   (load.isMixed() && load.stressMeasure != StressMeasure::Cauchy)))
    throw InputError("dot_F, F and P need elastic = true; rigid crystals take L and stress");
  for (int at = 0; at < 9; ++at) {
    const int i = at / 3;
    const int j = at % 3;
    if (!load.stressGiven[i][j]) continue;
    if (!(std::abs(load.stress[i][j]) < 1e15))
      throw InputError(fmt::format("stress component {}{} must be finite, and below 1e15", i + 1, j + 1));
    if (load.stressGiven[j][i] && load.stress[i][j] != load.stress[j][i])
      throw InputError(fmt::format("stress components {0}{1} and {1}{0} must be equal", i + 1, j + 1));
  }
}

Vector3<double> unit(const Vector3<double>& vector, const char* name) {
  if (!std::isnormal(norm(vector))) throw InputError(fmt::format("the {} must be finite and not zero", name));
  return normalized(vector);
}

/// The first of the sample's axes, in the order given, that is not along `fixed`, made perpendicular to it.
Vector3<double> nearestPerpendicular(const Vector3<double>& fixed, int first, int second) {
  const int axis = std::abs(fixed[first]) < 1 - 1e-9 ? first : second;
  return normalized(identityMatrix<double>()[axis] - fixed[axis] * fixed);
}

Matrix3<double> axesOf(const NamedLoad& named) {
  const bool shear = named.type == LoadType::Shear;
  const int normalAxis = shear ? 1 : 2;
  Vector3<double> direction{1, 0, 0};
  if (named.direction) {
    direction = unit(*named.direction, "direction");
  } else if (named.normal) {
    direction = nearestPerpendicular(unit(*named.normal, "normal"), 0, 1);
  }
  Vector3<double> normal =
      named.normal ? unit(*named.normal, "normal") : nearestPerpendicular(direction, normalAxis, 0);
  // The allowance is for components that were rounded to four figures.
  if (std::abs(dot(direction, normal)) > 1e-3)
    throw InputError("the direction and the normal must be perpendicular");
  normal = normalized(normal - dot(direction, normal) * direction);
  return transposed(shear ? Matrix3<double>{{direction, normal, cross(direction, normal)}}
                          : Matrix3<double>{{direction, cross(normal, direction), normal}});
}

}  // namespace

bool Load::imposesRate() const {
  Matrix3<double> given = kinematics == Kinematics::VelocityGradient ? velocityGradient : deformation;
  for (int at = 0; at < 9; ++at) given[at / 3][at % 3] *= stressGiven[at / 3][at % 3] ? 0 : 1;
  return kinematics == Kinematics::Deformation ||
         norm(toDeviator(given)) > 1e-14 * detail::frobeniusNorm(given);
}

void Load::validate(bool elastic) const {
  const bool byGradient = kinematics == Kinematics::VelocityGradient;
  const char* symbol = byGradient ? "L" : kinematics == Kinematics::DeformationRate ? "dot_F" : "F";
  Matrix3<double> given = byGradient ? velocityGradient : deformation;
  for (int at = 0; at < 9; ++at) {
    if (stressGiven[at / 3][at % 3]) given[at / 3][at % 3] = 0;
  }
  const double size = frobeniusNorm(given);
  if (!std::isfinite(size)) throw InputError(fmt::format("{} must be finite", symbol));
  if (given != Matrix3<double>{} && !(size > 1e-30 && size < 1e30))
    throw InputError(fmt::format("|{}| must be zero, or from 1e-30 to 1e30", symbol));
  if (!std::isnormal(time) || time < 0) throw InputError(fmt::format("time must be positive, not {}", time));
  if (steps < 1 || steps > maxSteps)
    throw InputError(fmt::format("steps must be from 1 to {}, not {}", maxSteps, steps));
  if (!(frobeniusNorm(product(axes, transposed(axes)) - identityMatrix<double>()) < 1e-9))
    throw InputError("a load's axes must be perpendicular unit vectors");
  validateStress(*this, elastic);
  for (const double kelvin : temperature.values) {
    if (temperature != Vector<double, 2>{} && !(kelvin >= minTemperature && kelvin <= maxTemperature))
      throw InputError(fmt::format("temperature must be from {:g} to {:g} K, not {}", minTemperature,
                                   maxTemperature, kelvin));
  }
  if (stressPath > StressPath::Rate || stressMeasure > StressMeasure::FirstPiola ||
      kinematics > Kinematics::Deformation ||
      std::min({int(stressPath), int(stressMeasure), int(kinematics)}) < 0)
    throw InputError("a load's kinds of motion and stress must be among those that exist");

  const bool volumeIsGiven = !stressGiven[0][0] && !stressGiven[1][1] && !stressGiven[2][2];
  // The allowance is for components that were rounded to six figures.
  if (const double trace = detail::trace(given); !elastic && volumeIsGiven && std::abs(trace) > 1e-5 * size) {
    throw InputError(
        fmt::format("L has a trace of {:.3g}, but the rigid model keeps volume: make its diagonal "
                    "sum to zero",
                    trace));
  }
  if (kinematics == Kinematics::Deformation) {
    if (!isMixed() && !(detail::determinant(given) > 0))
      throw InputError("F must have a positive determinant");
    if (size > maxDeformation) throw InputError(fmt::format("|F| may be {} at most", maxDeformation));
  } else if (size * time > maxDeformation) {
    throw InputError(fmt::format("|{}| times the time is {:.4g}, and the limit for one load is {}", symbol,
                                 size * time, maxDeformation));
  }
}

Load namedLoad(const NamedLoad& named) {
  Load load{.time = named.time, .steps = named.steps, .axes = axesOf(named)};
  if (named.stress && named.type == LoadType::Rolling) throw InputError("rolling takes a rate, not a stress");
  const auto drive = [&](int i, int j, double sign) {
    load.stressGiven[i][j] = named.stress.has_value();
    (named.stress ? load.stress : load.velocityGradient)[i][j] = sign * named.stress.value_or(named.rate);
  };
  switch (named.type) {
    case LoadType::Tension:
      load.stressGiven = {{{false, true, true}, {false, true, true}, {false, true, true}}};
      drive(0, 0, 1);
      break;
    case LoadType::Compression:
      load.stressGiven = {{{false, false, false}, {true, true, true}, {true, true, true}}};
      drive(0, 0, -1);
      break;
    case LoadType::Rolling:
      drive(0, 0, 1);
      drive(2, 2, -1);
      break;
    case LoadType::Shear:
      drive(0, 1, 1);
      break;
    case LoadType::Biaxial:
      load.stressGiven = {{{false, false, true}, {false, false, true}, {false, false, true}}};
      drive(0, 0, 1);
      drive(1, 1, 1);
      break;
  }
  if (!load.isMixed()) {
    load.velocityGradient = detail::fromAxes(load.axes, load.velocityGradient);
    load.axes = identityMatrix<double>();
  }
  load.validate();
  return load;
}

}  // namespace hpp
