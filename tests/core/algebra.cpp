#include <random>

#include "hpp/core/random.hpp"
#include "hpp/core/rotation.hpp"
#include "support/support.hpp"

using namespace hpp;

namespace {

template <int N>
Vector<double, N> gaussian(std::mt19937& generator) {
  Vector<double, N> result{};
  for (double& value : result.values) value = std::normal_distribution<>()(generator);
  return result;
}

double distance(const Matrix3<double>& a, const Matrix3<double>& b) {
  return norm(a[0] - b[0]) + norm(a[1] - b[1]) + norm(a[2] - b[2]);
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("an orientation is Rz(phi1) Rx(Phi) Rz(phi2)") {
  const auto aboutZ = [](double a) {
    return Matrix3<double>{{{std::cos(a), -std::sin(a), 0}, {std::sin(a), std::cos(a), 0}, {0, 0, 1}}};
  };
  const Matrix3<double> aboutX{
      {{1, 0, 0}, {0, std::cos(1.1), -std::sin(1.1)}, {0, std::sin(1.1), std::cos(1.1)}}};
  CHECK(distance(rotationMatrix(fromEuler<double>({0.3, 1.1, 4.0})),
                 product(aboutZ(0.3), product(aboutX, aboutZ(4.0)))) < 1e-14);
}

TEST_CASE("Euler angles at Phi = 180 keep their sign") {
  const Quaternion<double> q = normalized(Quaternion<double>{0, 0.866025, 0.5, 0});
  const EulerAngles<double> angles = toEuler(q);
  CHECK(norm((1 / degree) * angles - EulerAngles<double>{60, 180, 0}) < 1e-4);
  CHECK(distance(rotationMatrix(fromEuler(angles)), rotationMatrix(q)) < 1e-14);
}

TEST_CASE("random rotations compose, convert and carry tensors as their matrices do") {
  std::mt19937 generator(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Quaternion<double> a = normalized(gaussian<4>(generator));
    const Quaternion<double> b = gaussian<4>(generator);
    const Matrix3<double> matrix = rotationMatrix(a);
    CHECK(distance(rotationMatrix(compose(a, b)), product(matrix, rotationMatrix(b))) < 1e-13);
    CHECK(distance(rotationMatrix(fromEuler(toEuler(a))), matrix) < 1e-13);
    CHECK(distance(rotationMatrix(fromRodrigues(toRodrigues(a))), matrix) < 1e-13);
    const Deviator<double> d = gaussian<5>(generator);
    CHECK(distance(toMatrix(rotated(matrix, d)), product(matrix, product(toMatrix(d), transposed(matrix)))) <
          1e-13);
    CHECK(norm(toDeviator(toMatrix(d)) - d) < 1e-14);
    const Vector3<double> turn = 0.5 * gaussian<3>(generator);
    CHECK(norm(axialVector(rotationMatrix(fromRotationVector(turn))) -
               std::sin(norm(turn)) * normalized(turn)) < 1e-14);
  }
}

TEST_CASE("Cholesky solves random positive definite systems") {
  std::mt19937 generator(2);
  for (int trial = 0; trial < 50; ++trial) {
    Vector<Vector<double, 5>, 5> a{};
    const Vector<double, 5> x = gaussian<5>(generator);
    Vector<double, 5> b{};
    for (int term = 0; term < 12; ++term) {
      const Vector<double, 5> v = gaussian<5>(generator);
      for (int i = 0; i < 5; ++i) a[i] = a[i] + v[i] * v;
      b = b + dot(v, x) * v;
    }
    CHECK(norm(solvePositiveDefinite(a, b) - x) < 1e-12);
  }
}

TEST_CASE("Philox gives its published known answers") {
  CHECK(philox({0, 0, 0, 0}, 0) == RandomBits{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox({~0U, ~0U, ~0U, ~0U}, ~0ULL) == RandomBits{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
}

TEST_SUITE_END();
