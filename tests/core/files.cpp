#include <fstream>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "support/support.hpp"

using namespace hpp;
using detail::Hdf5File;

TEST_SUITE_BEGIN("host");

TEST_CASE("an atomic file replaces its target only when committed") {
  const test::ScratchFolder folder;
  const auto target = folder.write("a.txt", "old");
  const auto content = [&] {
    std::string word;
    openInput(target) >> word;
    return word;
  };
  for (const bool commit : {false, true}) {
    {
      AtomicFile file(target);
      file.write([](std::ostream& out) { out << "new"; });
      CHECK(content() == "old");
      if (commit) file.commit();
    }
    CHECK(content() == (commit ? "new" : "old"));
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  }
  test::checkRefused([&] { AtomicFile file(folder / "missing/a.txt"); }, "cannot write");
}

TEST_CASE("HDF5 files round trip, and damage is refused") {
  const test::ScratchFolder folder;
  const auto path = folder / "a.h5";
  const std::vector<double> values(60000, 1.25);
  Hdf5File output(path, Hdf5File::Mode::Create);
  output.setFormat("hpp test", 2);
  output.write<double>("group/values", {20000, 3}, values);
  output.setText("notes/inner", "units", "\xC2\xB5m");
  output.close();
  const auto open = [&] { return Hdf5File(path, Hdf5File::Mode::Read); };
  CHECK(open().requireFormat("hpp test", 3) == 2);
  CHECK(open().read<double>("group/values") == values);
  CHECK(open().shape("group/values") == Hdf5File::Shape{20000, 3});
  CHECK(open().text("notes/inner", "units") == "\xC2\xB5m");
  CHECK_FALSE(open().contains("no/such/thing"));
  test::checkRefused([&] { open().requireFormat("hpp test", 1); }, "format version is 2");
  test::checkRefused([&] { open().requireFormat("hpp other", 2); }, "not an hpp other");

  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(200000).put('x');
  test::checkRefused([&] { static_cast<void>(open().read<double>("group/values")); }, "group/values");
  std::filesystem::resize_file(path, 100000);
  test::checkRefused(open, "truncated");
}

TEST_SUITE_END();
