#include "lb/rectangular_collision.hpp"

#include <cmath>

namespace hpp::detail::inline lb {
namespace {

/// The part of a mode that a step leaves, from its relaxation time less 1/2.
double factorOf(double time) { return (time - 0.5) / (time + 0.5); }

/// The two ghost modes of a momentum are its parts on the diagonals towards two axes with the shares `t`,
/// less those of the equilibrium. They are not orthogonal, so their times form a matrix K over their products
/// G, and the factors are (K - G / 2) (K + G / 2)^-1. The diagonal of K puts a flat wall midway between
/// nodes. The rest is that of cubes, scaled so that a duct's flow does not depend on the cells' length along
/// it.
template <class T>
void findGhostFactors(const double (&t)[2], double shearTime, T (&factors)[2][2]) {
  double falling[2][2];
  double rising[2][2];
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) {
      const double product = t[i] * ((i == j ? 1 : 0) - t[j]);
      const double time = std::sqrt(t[i] * t[j]) * (i == j ? 1 : -0.5) / (8 * shearTime);
      falling[i][j] = time - product / 2;
      rising[i][j] = time + product / 2;
    }
  }
  const double determinant = rising[0][0] * rising[1][1] - rising[0][1] * rising[1][0];
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) {
      factors[i][j] = static_cast<T>(
          (falling[i][j] * rising[1 - j][1 - j] - falling[i][1 - j] * rising[1 - j][j]) / determinant);
    }
  }
}

}  // namespace

template <class T>
RectangularCollision<T> makeRectangularCollision(const Vector3<double>& edges, double viscosity) {
  Vector3<double> moving;
  for (int a = 0; a < 3; ++a) moving[a] = 1 / (3 * edges[a] * edges[a]);
  const double shearTime = 3 * viscosity;
  RectangularCollision<T> collision{};
  collision.moving = cast<T>(moving);
  collision.shearFactor = static_cast<T>(factorOf(shearTime));
  for (int a = 0; a < 3; ++a) {
    const double t = moving[a];
    const double others[2] = {moving[otherAxis(a, 0)], moving[otherAxis(a, 1)]};
    collision.axialWeights[a] = static_cast<T>(t * (1 - others[0] - others[1]));
    collision.planeWeights[planeOf(otherAxis(a, 0), otherAxis(a, 1))] = static_cast<T>(others[0] * others[1]);
    // This time gives a stretching along the axis the same viscosity as a shear.
    const double normalTime = shearTime * 2 * t / (1 - t);
    collision.normalExcess[a] =
        static_cast<T>((factorOf(normalTime) - collision.shearFactor) / (t * (1 - t)));
    findGhostFactors(others, shearTime, collision.ghostFactors[a]);
  }
  return collision;
}

template RectangularCollision<float> makeRectangularCollision(const Vector3<double>&, double);
template RectangularCollision<double> makeRectangularCollision(const Vector3<double>&, double);

}  // namespace hpp::detail::inline lb
