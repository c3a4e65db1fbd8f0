#include <hdf5.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "core/guarded_process.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "hpp/core/error.hpp"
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

TEST_CASE("a reader that crashes, loops or takes all memory ends alone") {
  using detail::GuardedProcess;
  const auto serve = [](std::string_view request) {
    if (request == "crash") std::abort();
    for (volatile bool looping = request == "loop"; looping;) {
    }
    if (request == "large") GuardedProcess::allow(2e8);
    return std::string(request == "greedy" || request == "large" ? 160000001 : 3, 'x');
  };
  const auto bytesOf = [](GuardedProcess& process, const char* request) {
    std::int64_t count = 0;
    process.ask(request,
                [&](std::size_t, std::string_view block) { count += std::ranges::count(block, 'x'); });
    return count;
  };
  GuardedProcess process([] {}, serve);
  CHECK(bytesOf(process, "large") == 160000001);
  if (std::getenv("HPP_SANITIZED") == nullptr)
    CHECK_THROWS_AS(bytesOf(process, "greedy"), GuardedProcess::Refusal);
  CHECK(bytesOf(process, "") == 3);
  CHECK_THROWS_WITH(bytesOf(process, "crash"), "crashed");
  CHECK_THROWS_AS(bytesOf(process, ""), GuardedProcess::Lost);
  GuardedProcess second([] {}, serve);
  CHECK_THROWS_WITH(bytesOf(second, "loop"), "did not finish");
}

TEST_CASE("a host's use of HDF5 is left as it was") {
  const test::ScratchFolder folder;
  const auto path = folder / "a.h5";
  H5E_auto2_t before = nullptr;
  void* dataBefore = nullptr;
  REQUIRE(H5Eget_auto2(H5E_DEFAULT, &before, &dataBefore) >= 0);
  int calls = 0;
  const H5E_auto2_t count = [](hid_t, void* counter) -> herr_t { return ++*static_cast<int*>(counter); };
  REQUIRE(H5Eset_auto2(H5E_DEFAULT, count, &calls) >= 0);

  Hdf5File output(path, Hdf5File::Mode::Create);
  output.setNumber("/", "a", 1.5);
  CHECK_THROWS_AS(output.setNumber("/", "a", 2.5), Error);
  output.close();
  const detail::Hdf5Handle hosts(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  for (const auto mode : {Hdf5File::Mode::Read, Hdf5File::Mode::ReadSealed}) {
    const Hdf5File input(path, mode);
    CHECK(input.number<double>("/", "a") == 1.5);
    test::checkRefused([&] { static_cast<void>(input.shape("none")); }, "cannot read dataset none");
  }
  CHECK(calls == 0);
  CHECK(H5Dopen2(hosts, "none", H5P_DEFAULT) < 0);
  CHECK(calls == 1);
  REQUIRE(H5Eset_auto2(H5E_DEFAULT, before, dataBefore) >= 0);
}

TEST_CASE("files are read while another thread is inside HDF5") {
  hbool_t threadSafe = false;
  REQUIRE(H5is_library_threadsafe(&threadSafe) >= 0);
  if (!threadSafe) return;
  const test::ScratchFolder folder;
  Hdf5File output(folder / "a.h5", Hdf5File::Mode::Create);
  output.setNumber("/", "a", 1.5);
  output.close();
  const std::jthread host([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      H5Pclose(H5Pcreate(H5P_FILE_ACCESS));
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  });
  for (int time = 0; time < 30; ++time)
    CHECK(Hdf5File(folder / "a.h5", Hdf5File::Mode::Read).number<double>("/", "a") == 1.5);
}

TEST_SUITE_END();
