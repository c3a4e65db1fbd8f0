#include "core/ranks.hpp"

#include <numeric>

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
}

TEST_SUITE("ranks") {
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
