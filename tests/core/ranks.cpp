#include "core/ranks.hpp"

#include <fstream>
#include <numeric>
#include <random>

#include "core/cores.hpp"
#include "core/same_inputs.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"
#include "support/support.hpp"

using namespace hpp;
using namespace hpp::detail;

TEST_SUITE("host") {
  TEST_CASE("shares are consecutive, cover everything and differ by at most one") {
    for (const std::int64_t total : {0L, 1L, 5L, 64L, 3'000'000'001L}) {
      for (int parts = 1; parts < 9; ++parts) {
        std::int64_t next = 0;
        for (int part = 0; part < parts; ++part) {
          const Share share = shareOf(total, part, parts);
          CHECK(share.first == next);
          CHECK(std::abs(share.count * parts - total) < parts);
          next = share.end();
        }
        CHECK(next == total);
      }
    }
  }

  TEST_CASE("ranks divide the cores that they have in common, and keep those that are their own") {
    const auto share = [](std::vector<int> allowed, std::vector<int> sharers) {
      return shareOfCores(allowed, sharers);
    };
    CHECK(share({1, 1, 1, 1, 0, 0, 0, 0}, {2, 2, 2, 2, 0, 0, 0, 0}) == 2);
    CHECK(share({1, 1, 1, 0}, {1, 1, 1, 1}) == 3);
    CHECK(share({1, 1, 0, 0}, {5, 5, 0, 0}) == 1);
    CHECK(share({0, 1, 1, 1}, {1, 2, 2, 1}) == 2);
    for (int ranks = 1; ranks < 50; ++ranks)
      CHECK(share(std::vector(3 * ranks, 1), std::vector(3 * ranks, ranks)) == 3);
  }
}

TEST_SUITE("ranks") {
  TEST_CASE("copies of an input pass if they are equal, and not if any byte differs") {
    const ExecutionContext context = test::context();
    if (context.rankCount() == 1) return;
    const test::ScratchFolder folder;
    const auto shared = folder.write("shared", "one file for all");
    const auto own = folder / std::to_string(context.rank());
    std::string content(2'500'000, 'x');
    std::ofstream(own) << content;
    CHECK_NOTHROW(requireSameInputs(context, {shared, own, folder / "absent"}));

    std::mt19937 generator(1);
    for (const std::size_t place : {std::size_t{0}, generator() % content.size(), content.size() - 1}) {
      const auto odd = static_cast<int>(1 + generator() % (context.rankCount() - 1));
      content[place] = context.rank() == odd ? 'y' : 'x';
      std::ofstream(own) << content;
      content[place] = 'x';
      test::checkRefused(
          [&] {
            requireSameInputs(context, {shared, own});
          },
          "ranks 0 and " + std::to_string(odd) + " have different copies");
    }
    test::checkRefused(
        [&] { requireSameInputs(context, {context.rank() == 1 ? folder / "absent" : shared}); },
        "rank 1 cannot read");
    test::checkRefused([&] { requireSameInputs(context, std::vector(context.rank(), shared)); },
                       "different input files");
  }

  TEST_CASE("reductions and gathers") {
    const ExecutionContext context = test::context();
    const int count = context.rankCount();
    CHECK(reducedOverRanks(context, context.rank() + 1.0) == count * (count + 1) / 2);
    CHECK(reducedOverRanks<std::int64_t>(context, context.rank(), Reduction::Max) == count - 1);
    CHECK(onAnyRank(context, context.rank() == count - 1));
    CHECK(!onAnyRank(context, false));

    const Share share = shareOf(context, 3);
    std::vector<std::int64_t> mine(share.count);
    std::iota(mine.begin(), mine.end(), share.first);
    CHECK(gatherToAll(context, mine) == std::vector<std::int64_t>{0, 1, 2});
    CHECK(gatherToFirst(context, mine).size() == (context.rank() == 0 ? 3 : 0));
  }

  TEST_CASE("arrays on the device go both ways round a ring, in order") {
    const ExecutionContext context = test::context();
    const int above = (context.rank() + 1) % context.rankCount();
    const int below = (context.rank() + context.rankCount() - 1) % context.rankCount();
    for (const std::int64_t half : {3, 200'000}) {
      const auto valuesOf = [&](int rank) {
        std::vector<int> values(2 * half);
        std::iota(values.begin(), values.end(), 7 * rank);
        return values;
      };
      const Buffer<int> sent(context, valuesOf(context.rank()));
      Buffer<int> received(context.device, 2 * half);
      const auto bytes = static_cast<std::int64_t>(half * sizeof(int));
      const Outgoing sends[] = {{above, sent.data(), bytes}, {below, sent.data() + half, bytes}};
      const Incoming receives[] = {{below, received.data(), bytes}, {above, received.data() + half, bytes}};
      exchange(context, sends, receives);
      std::vector<int> expected = valuesOf(above);
      std::iota(expected.begin(), expected.begin() + half, 7 * below);
      CHECK(received.toHost(context) == expected);
    }
  }

  TEST_CASE("one rank's failure is thrown on all, with its kind") {
    const ExecutionContext context = test::context();
    const auto failOnLast = [&] {
      if (context.rank() == context.rankCount() - 1) throw NotConverged("stalled");
    };
    CHECK_THROWS_WITH_AS(failTogether(context, failOnLast), "stalled", NotConverged);
    test::checkRefused([&] { onFirstRank(context, [] { throw InputError("no such file"); }); },
                       "no such file");
  }
}
