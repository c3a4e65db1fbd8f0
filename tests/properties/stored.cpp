// What the library hands to users' programs to store must keep opening. The files are never written again.
#include <boost/archive/text_iarchive.hpp>
#include <fstream>
#include <iterator>

#include "hpp/core/detail/matrix.hpp"
#include "hpp/points/material_points.hpp"
#include "hpp/spectral/serialization.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {
namespace {

std::ifstream storedFile(const std::string& name) { return std::ifstream(HPP_STORED "/" + name); }

Vector<double, 6> stressAfter(MaterialPoints& point, const Matrix3<double>& gradient, int steps) {
  Vector<double, 6> stress{};
  for (int step = 0; step < steps; ++step) {
    PointStatus status{};
    point.update({detail::flattened(gradient).values, 2, stress.values, {&status, 1}});
    REQUIRE(status == PointStatus::Ok);
    point.commit();
  }
  return stress;
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a point's stored state goes on under each law") {
    struct Stored {
      const char* file;
      const char* preset;
      PointLaw law;
    };
    for (const Stored& stored : {Stored{"default_point_2.txt", "aluminium", PointLaw::ReturnMap},
                                 Stored{"per_grain_point_2.txt", "az31", PointLaw::PerGrain},
                                 Stored{"self_consistent_point_2.txt", "az31", PointLaw::SelfConsistent}}) {
      INFO(std::string(stored.file));
      const PointMaterial material{materialPreset(stored.preset), Texture::random(4, 1), stored.law};
      MaterialPoints fresh(context(), material, 1);
      MaterialPoints resumed(context(), material, 1);
      stressAfter(fresh, generalFlow, 20);
      std::ifstream file = storedFile(stored.file);
      const std::vector<double> state(std::istream_iterator<double>(file), {});
      REQUIRE((file.eof() && !state.empty() && state.size() <= resumed.state().size()));
      std::ranges::copy(state, resumed.state().begin());

      // The limits leave room for other substeps than those of the release that wrote the state.
      const Vector<double, 6> expected = stressAfter(fresh, planeStrain, 1);
      CHECK(norm(stressAfter(resumed, planeStrain, 1) - expected) < 1e-3 * norm(expected));
      CHECK(meanAngle(orientationsOf(resumed.texture(0)), orientationsOf(fresh.texture(0))) < 1e-2);
      for (int at = 0; at < 4; ++at) CHECK(std::abs(resumed.state()[at] / fresh.state()[at] - 1) < 1e-3);
    }
  }

  TEST_CASE("a database's Boost archive opens, with periodic axes alone and with bounded ones") {
    for (const int version : {0, 1}) {
      const SpectralAxis second =
          version == 0 ? SpectralAxis{6, 3} : SpectralAxis{6, 3, AxisKind::Bounded, -1};
      const SpectralContents<double> expected{
          {{{{4, 2.5}, second}, 1, {0, 0, 1, 2}, {{1.5, 0}, {0.25, -2}}, false}}, {"f"}, {{"by", "a test"}}};
      std::ifstream file = storedFile("boost_axes_" + std::to_string(version) + ".txt");
      SpectralContents<double> found;
      boost::archive::text_iarchive(file) >> found;
      CHECK(found == expected);
    }
  }
}

}  // namespace hpp::test
