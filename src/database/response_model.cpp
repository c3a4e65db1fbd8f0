#include "database/response_model.hpp"

#include <fmt/format.h>

#include "core/dispatch.hpp"
#include "hpp/core/config.hpp"
#include "hpp/spectral/database.hpp"

namespace hpp::detail::inline database {

template <class T>
ResponseModel<T>::ResponseModel(const ExecutionContext& context, const Material& material,
                                Evaluator evaluator, const std::optional<CrystalDatabase>& database)
    : context_(context),
      hostZone_(context.host(), material.lattice),
      lookup_(DatabaseLookup<T>::of(material.lattice)) {
  material.requireProportional("this evaluator");
  if (evaluator == Evaluator::Exact) {
    responder_ = ExactResponder<T>{{}, RigidFlow<T>(material)};
    return;
  }
  if (!database) throw InputError(fmt::format("the {} evaluator needs a database", name(evaluator)));
  database->requireKind(false, "a Taylor model");
  database->requireMaterial(material);
  SeriesSlicer<T> slicer(cast<T>(unite<double>(database->contents().series)));
  if (evaluator == Evaluator::Table) {
    table_.emplace(context, material.lattice, slicer);
  } else {
    terms_ = {context.device, slicer_.emplace(std::move(slicer)).at(0).terms()};
  }
}

template <class T>
void ResponseModel<T>::setTheta(double theta) {
  if (std::exchange(theta_, theta) == theta) return;
  if (table_) {
    responder_ = table_->fill(theta);
  } else if (slicer_) {
    responder_ = upload(slicer_->at(theta));
  } else {
    std::get<ExactResponder<T>>(responder_).stretching = cast<T>(unitStretching(theta));
  }
}

template <class T>
SeriesResponder<T> ResponseModel<T>::upload(const FourierSeries<T>& series) {
  const auto terms = packTerms<SpectralDataUnifiedCUDA<T, 3, 9>>(series);
  copyBytes(context_, terms_.data(), terms.data(), terms_.bytes());
  SeriesResponder<T> responder{lookup_, {packGrid<3>(series), terms_.data(), terms_.size()}};
  if constexpr (cudaBuilt && std::is_same_v<T, float>) {
    if (context_.onGpu()) {
      if (tiles_.size() == 0) tiles_ = {Device::Cuda, TermTile<3>::countFor(terms_.size())};
      responder.tiled = {responder.series, tiles_.data(), tileUnits<3, 9>(terms)};
      fillTilesOnDevice(context_.stream, responder.tiled);
    }
  }
  return responder;
}

/// Calls launch(kernels, stream or thread count, responder) for the back end and evaluator in use.
template <class T>
template <class Launch>
void ResponseModel<T>::launch(const ExecutionContext& context, const Launch& launch) const {
  const auto onBackEnd = [&]<class Responder>(const Responder& responder) {
    if constexpr (cudaBuilt) {
      if constexpr (Responder::usesGuess) {
        // The commonest count is unrolled, which keeps the solve in registers.
        using Unrolled = ExactResponder<T, 12>;
        if (context.onGpu() && responder.flow.systemCount() == 12) {
          return launch(DeviceKernels<Unrolled>(), context.stream,
                        Unrolled{responder.stretching, responder.flow});
        }
      }
      if (context.onGpu()) return launch(DeviceKernels<Responder>(), context.stream, responder);
    }
    dispatch(context.instructionSet, [&](auto set) {
      launch(HostKernels<decltype(set)::value, Responder>(), context.threadCount(), responder);
    });
  };
  std::visit(onBackEnd, responder_);
}

template <class T>
void ResponseModel<T>::advance(const ExecutionContext& where, const GrainArrays<T>& grains,
                               const Blocks& blocks, const Pass<T>& pass, T* partials) const {
  launch(where, [&](auto kernels, auto streamOrThreads, const auto& responder) {
    kernels.advance(streamOrThreads, grains, blocks, pass, responder, partials);
  });
}

template <class T>
std::vector<CrystalResponse<T>> ResponseModel<T>::respond(
    std::span<const Quaternion<double>> orientations) const {
  const Zone<double> zone = hostZone_.view();
  std::vector<Vector3<T>> reduced(orientations.size());
#pragma omp parallel for num_threads(context_.threadCount())
  for (std::size_t at = 0; at < reduced.size(); ++at) {
    reduced[at] = cast<T>(Zone<double>::moved(orientations[at], zone.choose(orientations[at])));
  }
  const Buffer<Vector3<T>> input(context_, reduced);
  Buffer<CrystalResponse<T>> output(context_.device, input.size());
  launch(context_, [&](auto kernels, auto where, const auto& responder) {
    kernels.respond(where, {input.data(), output.data(), input.size()}, responder);
  });
  std::vector<CrystalResponse<T>> responses = output.toHost(context_);
  for (std::size_t at = 0; at < responses.size(); ++at) {
    if (std::isfinite(norm(responses[at].stress))) continue;
    const EulerAngles<double> angles = (1 / degree) * toEuler(orientations[at]);
    throw Error(fmt::format("no stress was found for the crystal at ({}, {}, {}) degrees and theta {}",
                            angles[0], angles[1], angles[2], theta_.value() / degree));
  }
  return responses;
}

template class ResponseModel<float>;
template class ResponseModel<double>;

}  // namespace hpp::detail::inline database
