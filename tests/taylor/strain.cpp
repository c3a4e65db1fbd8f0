// The logarithmic strain that curves and fields report.
#include "loading/logarithmic_strain.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {

TEST_CASE("the logarithmic strain is that of the stretches, small or large, in any axes" *
          doctest::test_suite("host")) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const double size = std::pow(10, static_cast<double>(seed) / 50 - 3.5);
    Matrix3<double> strain{};
    Matrix3<double> stretch{};
    for (int i = 0; i < 3; ++i) stretch[i][i] = std::exp(strain[i][i] = size * randomOrientation(seed, 0)[i]);
    const Matrix3<double> axes = rotationMatrix(randomOrientation(seed, 1));
    const Matrix3<double> error = detail::logarithmicStrain(product(
                                      product(axes, stretch), rotationMatrix(randomOrientation(seed, 2)))) -
                                  product(product(axes, strain), transposed(axes));
    CHECK(std::sqrt(detail::contract(error, error)) < 1e-13);
  }
}

}  // namespace hpp::test
