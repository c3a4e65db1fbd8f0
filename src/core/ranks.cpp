#include "core/ranks.hpp"

#include <algorithm>
#include <exception>
#include <string>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail {
namespace {

struct NothingPending final : Exchange {
  void finish() override {}
};

/// Moves this rank's own messages into `own`, and returns the others, leaving out the empty ones.
template <class Message>
std::vector<Message> setOwnAside(std::span<const Message> messages, int rank, std::vector<Message>& own) {
  std::vector<Message> others;
  for (const Message& message : messages) {
    if (message.bytes > 0) (message.rank == rank ? own : others).push_back(message);
  }
  return others;
}

}  // namespace

Share shareOf(std::int64_t total, int part, int parts) {
  const std::int64_t each = total / parts;
  const std::int64_t longer = total % parts;
  return {part * each + std::min<std::int64_t>(part, longer), each + (part < longer ? 1 : 0)};
}

Share overlap(const Share& a, const Share& b) {
  const std::int64_t first = std::max(a.first, b.first);
  return {first, std::max<std::int64_t>(std::min(a.end(), b.end()) - first, 0)};
}

void reduceOverRanks(const ExecutionContext& context, std::span<double> values, Reduction reduction) {
  if (context.rankCount() > 1) context.ranks->reduce(values, reduction);
}

void reduceOverRanks(const ExecutionContext& context, std::span<std::int64_t> values, Reduction reduction) {
  if (context.rankCount() > 1) context.ranks->reduce(values, reduction);
}

bool onAnyRank(const ExecutionContext& context, bool condition) {
  return reducedOverRanks<std::int64_t>(context, condition ? 1 : 0) > 0;
}

void broadcastBytes(const ExecutionContext& context, std::span<std::byte> bytes, int root) {
  if (context.rankCount() > 1) context.ranks->broadcast(bytes, root);
}

std::vector<std::int64_t> transposeOverRanks(const ExecutionContext& context,
                                             std::span<const std::int64_t> values) {
  if (context.rankCount() > 1) return context.ranks->transpose(values);
  return {values.begin(), values.end()};
}

std::unique_ptr<Exchange> beginExchange(const ExecutionContext& context, std::span<const Outgoing> sends,
                                        std::span<const Incoming> receives) {
  std::vector<Outgoing> ownSends;
  std::vector<Incoming> ownReceives;
  const std::vector<Outgoing> otherSends = setOwnAside(sends, context.rank(), ownSends);
  const std::vector<Incoming> otherReceives = setOwnAside(receives, context.rank(), ownReceives);
  if (!std::ranges::equal(ownSends, ownReceives, {}, &Outgoing::bytes, &Incoming::bytes))
    throw Error("a rank's messages to itself do not pair up");

  std::unique_ptr<Exchange> pending = otherSends.empty() && otherReceives.empty()
                                          ? std::make_unique<NothingPending>()
                                          : context.ranks->begin(context, otherSends, otherReceives);
  for (std::size_t at = 0; at < ownSends.size(); ++at)
    copyBytes(context, ownReceives[at].data, ownSends[at].data, ownSends[at].bytes);
  return pending;
}

void failTogether(const ExecutionContext& context, const std::function<void()>& work) {
  if (context.rankCount() == 1) return work();
  constexpr char badInput = 'i';
  constexpr char notConverged = 'c';
  constexpr char other = 'e';
  std::string failure;  // The kind, then the message.
  try {
    work();
  } catch (const InputError& error) {
    failure = badInput + std::string(error.what());
  } catch (const NotConverged& error) {
    failure = notConverged + std::string(error.what());
  } catch (const std::bad_alloc&) {
    failure = badInput + std::string("not enough host memory for this problem");
  } catch (const std::exception& error) {
    failure = other + std::string(error.what());
  }
  const auto lowest = reducedOverRanks<std::int64_t>(
      context, failure.empty() ? context.rankCount() : context.rank(), Reduction::Min);
  if (lowest == context.rankCount()) return;
  broadcast(context, failure, static_cast<int>(lowest));
  if (failure[0] == badInput) throw InputError(failure.substr(1));
  if (failure[0] == notConverged) throw NotConverged(failure.substr(1));
  throw Error(failure.substr(1));
}

void onFirstRank(const ExecutionContext& context, const std::function<void()>& work) {
  failTogether(context, [&] {
    if (context.rank() == 0) work();
  });
}

}  // namespace hpp::detail
