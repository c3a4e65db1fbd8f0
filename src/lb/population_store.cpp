#include "lb/population_store.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/for_each.hpp"
#include "lb/wall_loops.hpp"

namespace hpp {
namespace detail::inline lb {
namespace {

/// With more of the box open, finding the neighbours' places costs more than the skipped nodes do.
constexpr double mostOpenShareToPack = 0.75;

/// A CPU's caches hold much of a box of up to so many nodes, which makes skipping nodes worth less.
constexpr std::int64_t mostCachedNodes = 1 << 21;
constexpr double mostOpenShareToPackInCache = 0.5;

/// Asking the system for its free memory takes longer than a small change of the walls does.
constexpr double bytesWorthACheck = 1 << 20;

/// A packed node has its offset too.
double populationBytes(double nodes, bool packed, std::size_t valueBytes) {
  return nodes * static_cast<double>(d3q19::size * valueBytes + (packed ? sizeof(std::uint32_t) : 0));
}

/// Adds less than 1%, so that a small change of the walls seldom needs arrays of another size.
std::int64_t roundedUp(std::int64_t count) {
  const auto unit = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count) / 128 | 1));
  return (count + unit - 1) / unit * unit;
}

/// Addresses this far apart compete for the same set of a CPU's first cache, which holds far fewer than 19.
constexpr std::size_t cachePeriod = 4096;

/// Where array i starts in memory that has a period to spare: three cache lines later than the one before.
template <class T>
T* staggered(T* memory, int i) {
  return memory + (std::size_t{192} * i - reinterpret_cast<std::uintptr_t>(memory)) % cachePeriod / sizeof(T);
}

template <class T>
std::int64_t ghostCount(std::span<const PopulationStore<T>> stores) {
  std::int64_t count = 0;
  for (const auto& store : stores) count += store.geometry().sizeWithGhosts() - store.geometry().size();
  return count;
}

}  // namespace

template <class T>
PopulationStore<T>::PopulationStore(const Cell& size, const Cell& ghosts, const CellInterval& inner)
    : geometry_({.cells = size, .ghosts = ghosts, .pitched = false}, sizeof(T)) {
  const CellInterval interior = geometry_.interior();
  if (const CellInterval box = intersection(interior, inner); !box.empty())
    parts_.push_back({BlockPart::Inner, box});
  for (const CellInterval& box : difference(interior, inner)) parts_.push_back({BlockPart::Outer, box});
  for (const CellInterval& box : difference(geometry_.withGhosts(), interior))
    parts_.push_back({BlockPart::Ghosts, box});
}

template <class T>
std::int64_t PopulationStore<T>::listFluidNodes(const ExecutionContext& context, const BlockLattice& block) {
  std::vector<std::int64_t> firstPieces{0};
  for (const BlockPart& part : parts_)
    firstPieces.push_back(firstPieces.back() + 1 + (part.nodes.count() - 1) / ListFluidNodes::pieceNodes);
  Buffer<std::uint32_t> pieces(context.device, firstPieces.back());
  const auto pass = [&](std::uint32_t* offsets) {
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      forEach(context, firstPieces[at + 1] - firstPieces[at],
              ListFluidNodes{block, parts_[at].nodes, pieces.data() + firstPieces[at], offsets});
    }
  };
  pass(nullptr);
  std::vector<std::uint32_t> places = pieces.toHost(context);
  places.push_back(0);
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  for (std::size_t at = 0; at < parts_.size(); ++at) {
    parts_[at].firstPlace = places[firstPieces[at]];
    parts_[at].endPlace = places[firstPieces[at + 1]];
  }
  copyBytes(context, pieces.data(), places.data(), pieces.bytes());
  if (offsets_.size() != roundedUp(places.back())) offsets_ = {context.device, roundedUp(places.back())};
  pass(offsets_.data());
  context.synchronize();
  return places.back();
}

template <class T>
void PopulationStore<T>::arrange(const ExecutionContext& context, bool packs,
                                 const std::function<BlockView<T>()>& view) {
  if (!packs && !packed_ && count_ > 0) return;
  const BlockView<T> old = view();
  const std::int64_t origin = geometry_.offset({0, 0, 0});
  if (!packs) offsets_ = {};
  const std::int64_t count = packs ? listFluidNodes(context, old) : geometry_.sizeWithGhosts();
  constexpr std::int64_t period = cachePeriod / sizeof(T);
  const bool staggers = !context.onGpu() && count >= 8 * period;
  const std::int64_t capacity = (packs ? roundedUp(count) : count) + (staggers ? period : 0);
  Buffer<T> spare;
  for (int i = 0; i < d3q19::size; ++i) {
    if (spare.size() != capacity) {
      context.synchronize();
      spare = {};
      spare = {context.device, capacity};
    }
    T* const target = staggers ? staggered(spare.data(), i) : spare.data();
    if (count_ == 0) {
      spare.zero(context);
    } else {
      const T* const source = components_[i] - (packed_ ? 0 : origin);
      forEach(context, count,
              MovePopulations<T>{old.words - origin, offsets_.data(), packed_, source, count_, target});
    }
    components_[i] = target + (packs ? 0 : origin);
    std::swap(arrays_[i], spare);
  }
  packed_ = packs;
  count_ = count;
  if (old.words != nullptr) forEach(context, count, SettleNodes<T>{view()});
  context.synchronize();
}

template <class T>
void PopulationStore<T>::release() {
  packed_ = false;
  count_ = 0;
  offsets_ = {};
  arrays_ = {};
  components_ = {};
}

bool isWorthPacking(const FluidDomain& domain, Device device, double openShare) {
  if (domain.storage != FluidStorage::Automatic)
    return domain.storage == FluidStorage::FluidNodes && openShare < 1;
  const bool cached =
      device == Device::Cpu && domain.cells[0] * domain.cells[1] * domain.cells[2] <= mostCachedNodes;
  return openShare <= (cached ? mostOpenShareToPackInCache : mostOpenShareToPack);
}

template <class T>
bool canPack(std::span<const PopulationStore<T>> stores, std::int64_t openNodes) {
  return openNodes + ghostCount(stores) < openedMark && std::ranges::all_of(stores, [](const auto& store) {
           return store.geometry().sizeWithGhosts() <= std::numeric_limits<std::uint32_t>::max();
         });
}

template <class T>
void requireRoom(Device device, std::span<const PopulationStore<T>> stores, bool packs,
                 std::int64_t openNodes) {
  double held = 0;
  std::int64_t nodes = ghostCount(stores) + (packs ? roundedUp(openNodes) : 0);
  bool moves = packs;
  for (const auto& store : stores) {
    held += populationBytes(static_cast<double>(store.count()), store.packed(), sizeof(T));
    nodes += packs ? 0 : store.geometry().size();
    moves = moves || store.packed();
  }
  const double wanted = populationBytes(static_cast<double>(nodes), packs, sizeof(T));
  // While they move, one array and the offsets are held twice: a tenth of the whole.
  const double more = std::max(wanted - held, 0.0) + (moves ? std::min(wanted, held) / 10 : 0);
  if (more > bytesWorthACheck) requireMemory(device, more, "the fluid");
}

template class PopulationStore<float>;
template class PopulationStore<double>;
template bool canPack(std::span<const PopulationStore<float>>, std::int64_t);
template bool canPack(std::span<const PopulationStore<double>>, std::int64_t);
template void requireRoom(Device, std::span<const PopulationStore<float>>, bool, std::int64_t);
template void requireRoom(Device, std::span<const PopulationStore<double>>, bool, std::int64_t);

}  // namespace detail::inline lb

double fluidBytesPerNode(double openShare, std::size_t valueBytes) {
  const bool packed = openShare <= detail::mostOpenShareToPack;
  return sizeof(std::uint32_t) + detail::populationBytes(packed ? openShare : 1, packed, valueBytes);
}

}  // namespace hpp
