#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <sstream>

#include "hpp/spectral/serialization.hpp"
#include "spectral/fixtures.hpp"

using namespace hpp;

TEST_SUITE_BEGIN("host");

TEST_CASE_TEMPLATE("databases come back whole from HDF5 and from Boost archives", Database,
                   SpectralDatabase<float, 2>, SpectralDatabaseUnified<float, 2, 3>) {
  using S = test::Shape<float, 2, 3>;
  const Database original =
      Database::build({}, S::axes(0), S::noise(3 * S::nodes(0).size()), {.maxTerms = 11}, {"a", "b/c", ""},
                      {{"source", "noise"}, {"seed", "1"}});
  const test::ScratchFolder folder;
  original.save(folder / "a.h5");
  CHECK(Database::load(folder / "a.h5").contents() == original.contents());
  CHECK(SpectralContents<double>::load(folder / "a.h5").series[0] ==
        cast<double>(original.contents().series[0]));

  std::stringstream bytes;
  boost::archive::binary_oarchive(bytes) << original;
  Database restored;
  boost::archive::binary_iarchive(bytes) >> restored;
  CHECK(restored.contents() == original.contents());
  CHECK(restored.view().grid.points[1] == S::axes(0)[1].points);

  std::filesystem::resize_file(folder / "a.h5", 3000);
  test::checkRefused([&] { Database::load(folder / "a.h5"); }, "a.h5: cannot open");
  test::checkRefused([&] { Database::load(folder / "b.h5"); }, "b.h5: cannot read: No such file");
}

TEST_SUITE_END();
