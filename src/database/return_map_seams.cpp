#include "database/return_map_seams.hpp"

#include <algorithm>
#include <functional>

#include "database/responders.hpp"

namespace hpp::detail::inline database {
namespace {

constexpr int ringFunctions = 9;
enum Axis { Chi = 1, Beta, Gamma, Alpha };
using Response = CrystalResponse<float>;

/// A symmetry that maps a face of the region onto itself, where it moves only the azimuth.
struct Face {
  Axis axis;
  bool upper;  ///< Which end of the axis it is.
  Response (*apply)(const Response&);
  int direction;  ///< The azimuth goes to direction * alpha + sixths * pi / 3.
  int sixths;
};

template <int First, int Second, int Third>
Response signShears(const Response& r) {
  return withSigns(r, {First, Second, Third});
}

Response mirrorAt30Degrees(const Response& r) { return basalMirror(r, 0.5); }

// The last two of each list are the only ones that spoil each other's symmetry where they meet.
constexpr Face cubicFaces[] = {{Chi, false, signShears<-1, 1, 1>, 1, 3},
                               {Beta, false, signShears<1, -1, 1>, 1, 3},
                               {Gamma, false, signShears<1, 1, -1>, 1, 3},
                               {Beta, true, swapXY<float>, -1, 3},
                               {Gamma, true, swapYZ<float>, -1, 5}};

constexpr Face hexagonalFaces[] = {{Chi, false, signShears<-1, -1, 1>, 1, 0},
                                   {Beta, false, signShears<1, 1, -1>, 1, 3},
                                   {Gamma, false, signShears<-1, 1, -1>, -1, 0},
                                   {Gamma, true, mirrorAt30Degrees, -1, 2}};

/// Replaces `count` consecutive runs of values by their mean.
void average(float* values, std::size_t count, std::size_t length) {
  for (std::size_t run = 1; run < count; ++run)
    std::transform(values, values + length, values + run * length, values, std::plus());
  for (std::size_t at = 0; at < length; ++at) values[at] /= static_cast<float>(count);
  for (std::size_t run = 1; run < count; ++run) std::copy_n(values, length, values + run * length);
}

/// Averages a ring of nodes, [function][alpha], with its image. Its last node repeats its first.
void averageWithImage(const Face& face, int cells, float* ring) {
  const int nodes = cells + 1;
  const auto read = [&](int node) {
    Vector<float, ringFunctions> values{};
    for (int function = 0; function < ringFunctions; ++function)
      values[function] = ring[function * nodes + node];
    return toResponse(values);
  };
  const auto write = [&](int node, const Response& response) {
    for (int i = 0; i < 5; ++i) ring[i * nodes + node] = response.stress[i];
    for (int i = 0; i < 3; ++i) ring[(5 + i) * nodes + node] = response.spin[i];
    ring[8 * nodes + node] = response.slip;
  };
  for (int node = 0; node < cells; ++node) {
    const int other = (cells + face.direction * node + face.sixths * cells / 6) % cells;
    if (other < node) continue;
    const Response own = read(node);
    const Response image = face.apply(read(other));
    const Response mean{0.5F * (own.stress + image.stress), 0.5F * (own.spin + image.spin),
                        0.5F * (own.slip + image.slip)};
    write(node, mean);
    write(other, face.apply(mean));
  }
  write(cells, read(0));
}

}  // namespace

void closeSeams(bool hexagonal, const TableCells& cells, int chi, std::span<float> values) {
  const std::size_t ringSize = ringFunctions * (cells[Alpha] + std::size_t{1});
  const std::size_t gammas = cells[Gamma] + 1;
  const auto faces = hexagonal ? std::span<const Face>(hexagonalFaces) : cubicFaces;
  // An angle is idle where the drive does not depend on it.
  const bool betaIdle = chi == (hexagonal ? cells[Chi] : 0);
  if (betaIdle) average(values.data(), cells[Beta] + 1, gammas * ringSize);
  for (int beta = 0; beta <= cells[Beta]; ++beta) {
    float* rings = &values[beta * gammas * ringSize];
    const bool gammaIdle = chi == 0 || (!hexagonal && beta == 0);
    if (gammaIdle) average(rings, gammas, ringSize);
    if (chi == cells[Chi] || (hexagonal && beta == cells[Beta])) {
      for (std::size_t row = 0; row < gammas * ringFunctions; ++row)
        average(rings + row * (cells[Alpha] + 1), cells[Alpha] + 1, 1);
    }
    for (int gamma = 0; gamma <= cells[Gamma]; ++gamma) {
      const auto isOn = [&](const Face& face) {
        const int end = face.upper ? cells[face.axis] : 0;
        if (face.axis == Chi) return chi == end;
        return face.axis == Beta ? betaIdle || beta == end : gammaIdle || gamma == end;
      };
      for (const Face& face : faces) {
        if (isOn(face)) averageWithImage(face, cells[Alpha], rings + gamma * ringSize);
      }
      // Each further round of those two leaves a quarter of the difference.
      for (int round = 0; round < 3 && std::ranges::all_of(faces.last(2), isOn); ++round) {
        for (const Face& face : faces.last(2)) averageWithImage(face, cells[Alpha], rings + gamma * ringSize);
      }
    }
  }
}

}  // namespace hpp::detail::inline database
