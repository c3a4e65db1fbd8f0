// The pore flow on several ranks, against the same on one.
#include <sstream>

#include "core/ranks.hpp"
#include "hpp/voxel/pore_flow.hpp"
#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr Cell cells{6, 5, 7};
constexpr FlowSettings settings{1e-3, {-2e3, 1e3, 3e3}};

Microstructure porousGrid() {
  std::mt19937 random(3);
  return {cells, 1e-4 * cast<double>(cells),
          tabulate(cells, [&](const Cell&) -> std::int32_t { return random() % 3 == 0 ? 1 : 0; }),
          Texture::random(2, 1), 0};
}

/// The fluxes and then the velocities, each over its largest value, in this rank's planes.
template <class T>
std::vector<double> fieldsOf(const PoreFlow<T>& flow, const ExecutionContext& where) {
  const std::int64_t plane = cells[0] * cells[1];
  const detail::Share held = detail::shareOf(where, cells[2]);
  const detail::Share wanted = detail::shareOf(context(), cells[2]);
  std::vector<T> flux(3 * plane * held.count);
  copyBytes(where, flux.data(), flow.flux(), flux.size() * sizeof(T));
  std::vector<double> values;
  for (const std::vector<T>& field : {flux, flow.velocity()}) {
    REQUIRE(field.size() == flux.size());
    const double largest =
        detail::reducedOverRanks<double>(where, std::ranges::max(field), detail::Reduction::Max);
    for (int axis = 0; axis < 3; ++axis) {
      for (std::int64_t at = wanted.first * plane; at < wanted.end() * plane; ++at)
        values.push_back(field[(axis * held.count - held.first) * plane + at] / largest);
    }
  }
  return values;
}

template <class T>
std::string stateOf(const PoreFlow<T>& flow, const ExecutionContext& where) {
  std::ostringstream stream;
  flow.save(stream);
  std::string bytes = stream.str();
  detail::broadcast(where, bytes);
  return bytes;
}

}  // namespace

TEST_SUITE_BEGIN("ranks");

TEST_CASE_TEMPLATE("the pore flow does not depend on the ranks, and resumes on others", T, float, double) {
  const double rounding = sizeof(T) == 4 ? 2e-5 : 1e-11;
  const Microstructure grid = porousGrid();
  const ExecutionContext one = context().alone();
  PoreFlow<T> spread(context(), grid, settings);
  PoreFlow<T> alone(one, grid, settings);
  const auto checkSame = [&](const PoreFlow<T>& flow) {
    for (int axis = 0; axis < 3; ++axis) {
      CHECK(norm(flow.permeability()[axis] - alone.permeability()[axis]) <
            rounding * alone.permeability()[axis][axis]);
    }
    CHECK(largestDifference(fieldsOf(flow, context()), fieldsOf(alone, one)) < rounding);
  };
  for (const Vector3<double>& sides : {grid.size, Vector3<double>{7e-4, 5e-4, 11e-4}}) {
    spread.solve(sides);
    alone.solve(sides);
    checkSame(spread);
  }

  const std::string saved = stateOf(spread, context());
  std::istringstream stream(saved);
  alone.restore(stream);
  CHECK((stateOf(alone, one) == saved));
  PoreFlow<T> resumed(context(), grid, settings);
  resumed.restore(stream.seekg(0));
  checkSame(resumed);
  resumed.solve({6e-4, 6e-4, 9e-4});
  alone.solve({6e-4, 6e-4, 9e-4});
  checkSame(resumed);
  CHECK_THROWS_AS(resumed.solve({1, 5e-4, 7e-4}), NotConverged);
}

TEST_SUITE_END();
