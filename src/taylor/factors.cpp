#include "hpp/taylor/factors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/core/memory.hpp"
#include "taylor/factor_loop.hpp"
#include "texture/grain_chunk.hpp"

namespace hpp {
namespace {

using Tensors = std::vector<Deviator<double>>;

Deviator<double> symmetricDyad(const Vector3<double>& a, const Vector3<double>& b) {
  return toDeviator(Matrix3<double>{{a[0] * b, a[1] * b, a[2] * b}});
}

/// Tries every five independent faces of the yield surface, |face : stress| <= 1, for a common point on it.
class VertexSearch {
 public:
  explicit VertexSearch(Tensors faces) : faces_(std::move(faces)) {
    extend(0, 0, faces_, {Deviator<double>{}});
  }

  Tensors vertices;

 private:
  /// `points` lie on the faces chosen so far, one for each choice of their signs. `free` holds the part of
  /// each later face that is normal to those faces, along which a point can move and stay on them.
  void extend(int chosen, std::size_t first, const Tensors& free, const Tensors& points) {
    Tensors moved;
    Tensors stillFree(chosen < 4 ? free.size() : 0);
    for (std::size_t face = first; face < faces_.size(); ++face) {
      const double square = dot(free[face], free[face]);
      if (square < 1e-14 * dot(faces_[face], faces_[face])) continue;
      moved.clear();
      for (const Deviator<double>& point : points) {
        for (const double sign : {1, -1}) {
          moved.push_back(point + (sign - dot(faces_[face], point)) / square * free[face]);
          if (chosen == 0) break;  // The other sign gives the opposite vertices.
        }
      }
      if (chosen == 4) {
        for (const Deviator<double>& point : moved) keepIfNewVertex(point);
        continue;
      }
      for (std::size_t later = face + 1; later < free.size(); ++later) {
        stillFree[later] = free[later] - dot(free[later], free[face]) / square * free[face];
      }
      extend(chosen + 1, face + 1, stillFree, moved);
    }
  }

  void keepIfNewVertex(const Deviator<double>& point) {
    const auto excludes = [&](const Deviator<double>& face) { return std::abs(dot(face, point)) > 1 + 1e-9; };
    // Successive points tend to lie beyond the same face.
    if (excludes(faces_[lastToExclude_])) return;
    if (const auto face = std::ranges::find_if(faces_, excludes); face != faces_.end()) {
      lastToExclude_ = face - faces_.begin();
      return;
    }
    const auto isSame = [&](const Deviator<double>& known) {
      const Deviator<double> gap = known - std::copysign(1.0, dot(known, point)) * point;
      return dot(gap, gap) < 1e-16 * dot(point, point);
    };
    if (std::ranges::none_of(vertices, isSame)) vertices.push_back(point);
  }

  Tensors faces_;
  std::size_t lastToExclude_ = 0;
};

GrainFactors largestProducts(const ExecutionContext& context, const Texture& texture,
                             const Tensors& ofCrystal, const Deviator<double>& ofSample, Keep keep) {
  GrainFactors factors;
  if (keep == Keep::Values) {
    requireMemory(Device::Cpu, static_cast<double>(texture.size()) * sizeof(double),
                  fmt::format("the factors of {} grains", texture.size()));
    factors.values.reserve(texture.size());
  }
  const Buffer<Deviator<double>> tensors(context, ofCrystal);
  Buffer<double> results(context.device, std::min(texture.size(), detail::grainsPerChunk));
  // Sums of w^2, w^2 x and w^2 x^2. x is measured from the first grain's factor, to spare digits.
  Vector3<double> moments{};
  double origin = 0;
  detail::forEachChunk(context, texture, [&](const detail::GrainChunk& grains) {
    detail::forEach(context, grains.count,
                    detail::LargestProduct{grains.orientations, ofSample, tensors.data(),
                                           static_cast<int>(tensors.size()), results.data()});
    const std::vector<double> values = results.toHost(context, grains.count);
    if (grains.first == 0) origin = values[0];
    for (std::int64_t at = 0; at < grains.count; ++at) {
      const double weight = texture.weight(grains.first + at);
      const double x = values[at] - origin;
      factors.mean += weight * x;
      moments = moments + weight * weight * Vector3<double>{1, x, x * x};
    }
    if (keep == Keep::Values) factors.values.insert(factors.values.end(), values.begin(), values.end());
  });
  const double squares = moments[2] - factors.mean * (2 * moments[1] - factors.mean * moments[0]);
  factors.standardError = moments[0] < 1 ? std::sqrt(std::max(squares, 0.0) / (1 - moments[0])) : NAN;
  factors.mean += origin;
  return factors;
}

}  // namespace

std::vector<Deviator<double>> yieldVertices(const Material& material) {
  material.validate();
  Tensors faces;
  for (const SlipSystem& system :
       (material.isProportional() ? material : material.unhardened()).slipSystems())
    faces.push_back(1 / system.ratio * symmetricDyad(system.direction, system.normal));
  return VertexSearch(std::move(faces)).vertices;
}

GrainFactors taylorFactors(const ExecutionContext& context, const Material& material, const Texture& texture,
                           const Matrix3<double>& strain, Keep keep) {
  const Deviator<double> deviator = toDeviator(strain);
  if (!std::isnormal(norm(deviator)))
    throw InputError("the strain must be finite, and must change the shape");
  // By duality, the least slip is the most work that a stress within the yield surface does.
  return largestProducts(context, texture, yieldVertices(material), std::sqrt(1.5) * normalized(deviator),
                         keep);
}

GrainFactors schmidFactors(const ExecutionContext& context, std::span<const SlipSystem> systems,
                           const Texture& texture, const Vector3<double>& direction, Keep keep) {
  if (!std::isnormal(norm(direction))) throw InputError("the direction must be finite and not zero");
  Tensors dyads;
  for (const SlipSystem& system : systems) {
    dyads.push_back(symmetricDyad(normalized(system.direction), normalized(system.normal)));
  }
  return largestProducts(context, texture, dyads, symmetricDyad(normalized(direction), normalized(direction)),
                         keep);
}

}  // namespace hpp
