#include <optional>

#include "hpp/spectral/tensor_cores.cuh"
#include "spectral/fixtures.hpp"

using namespace hpp;

namespace {

/// A user's kernel: one sum through each view, and one made of getExpVal() alone.
template <class T, int N, int P>
__global__ void userKernel(SpectralView<T, N> separate, SpectralUnifiedView<T, N, P> unified,
                           Vector<T, N> position, T* values) {
  const SpectralPoint<T, N> point = unified.grid.locate(position);
  values[0] = getIDFTReal(separate, P - 1, point);
  values[1] = getIDFTReal(unified, point)[P - 1];
  values[2] = 0;
  for (std::int64_t term = 0; term < unified.nTerms; ++term) {
    const SpectralExp<T> wave = getExpVal(unified.data[term].coord, point);
    values[2] +=
        unified.data[term].coeffs[P - 1].re * wave.cos + unified.data[term].coeffs[P - 1].nim * wave.sin;
  }
}

}  // namespace

TEST_SUITE_BEGIN("gpu");

TEST_CASE("every CUDA class reads bounded axes") {
  const std::array<SpectralAxis, 3> axes{SpectralAxis::bounded(6, -1, 0.5), {5}, SpectralAxis::even(7, 2, 3)};
  const auto f = [](const Vector<double, 3>& x) { return x[0] * x[0] * x[0] - x[2] * std::cos(x[1]); };
  const ExecutionContext context = test::context();
  const auto host =
      SpectralDatabaseUnified<float, 3, 1>::build(context, axes, test::samplesOf<float, 3>(axes, f));
  const SpectralDatabaseUnifiedCUDA<float, 3, 1> unified(host);
  const SpectralDatabaseCUDA<float, 3> separate{SpectralDatabase<float, 3>(host.contents())};
  const SpectralDatabaseTensorCUDA<3, 1> tensor(host);
  const std::vector<Vector<float, 3>> points{{-1, 0, 2}, {0.5F, 1, 3}, {0.1F, -7, 2.45F}, {0.6F, 0, 2}};
  const Buffer<Vector<float, 3>> input(context, points);
  Buffer<float> output(Device::Cuda, input.size());
  tensor.getIDFTReal(input.data(), input.size(), output.data(), context.stream);
  const std::vector<float> byTensorCores = output.toHost(context);
  for (std::size_t at = 0; at < points.size(); ++at) {
    for (const float found :
         {unified.getIDFTReal(points[at])[0], separate.getIDFTReal(0, points[at]), byTensorCores[at]}) {
      const bool inBounds = points[at][0] <= 0.5F;
      CHECK((inBounds ? std::abs(found - f(cast<double>(points[at]))) < 2e-5 : std::isnan(found)));
    }
  }
  CHECK(std::abs(unified.getIDFTReal(GridIndex<3>{2, 6, 1})[0] -
                 f({axes[0].node(2), axes[1].node(1), axes[2].node(1)})) < 2e-5);
}

TEST_CASE_TEMPLATE("GET_IDFT_REAL equals the direct sum", S, HPP_SPECTRAL_SHAPES) {
  using T = typename S::T;
  constexpr int N = S::N;
  constexpr int P = S::P;
  static_assert(alignof(SpectralDataUnifiedCUDA<T, N, P>) == 16);
  static_assert(std::is_trivially_copyable_v<SpectralView<T, N>>);
  static_assert(std::is_trivially_copyable_v<SpectralUnifiedView<T, N, P>>);
  ExecutionContext context = test::context();
  HPP_CHECK_CUDA(cudaStreamCreateWithFlags(&context.stream, cudaStreamNonBlocking));
  for (const int parity : {0, 1}) {
    const auto nodes = S::nodes(parity);
    const auto samples = S::noise(nodes.size() * P);
    const auto host = SpectralDatabaseUnified<T, N, P>::build(context, S::axes(parity), samples);
    const SpectralDatabaseUnifiedCUDA<T, N, P> unified(host);
    const SpectralDatabaseCUDA<T, N> separate(
        SpectralDatabase<T, N>::build(context, S::axes(parity), samples));
    int wrong = 0;
    const auto compare = [&](T found, double expected) {
      wrong += !(std::abs(found - expected) < S::tolerance);
    };

    const auto checkBatch = [&](const auto& positions, const auto& expected) {
      const auto count = std::ssize(positions);
      const Buffer<std::decay_t<decltype(positions[0])>> input(context, positions);
      Buffer<T> all(Device::Cuda, count * P);
      Buffer<T> last(Device::Cuda, count);
      fillBytes(context, all.data(), 0xFF, all.bytes());
      fillBytes(context, last.data(), 0xFF, last.bytes());
      unified.getIDFTReal(input.data(), count, all.data(), context.stream);
      separate.getIDFTReal(P - 1, input.data(), count, last.data(), context.stream);
      const auto allValues = all.toHost(context);
      const auto lastValues = last.toHost(context);
      for (std::int64_t i = 0; i < count; ++i) {
        compare(allValues[i * P + i % P], expected(i, i % P));
        compare(lastValues[i], expected(i, P - 1));
      }
      compare(unified.getIDFTReal(positions[0])[0], expected(0, 0));
      compare(separate.getIDFTReal(0, positions[0], context.stream), expected(0, 0));
      // A launch with too few threads must still cover every position.
      fillBytes(context, all.data(), 0xFF, all.bytes());
      GET_IDFT_REAL<<<1, 7, 0, context.stream>>>(unified.view(), input.data(), count, all.data());
      detail::checkLaunch("GET_IDFT_REAL");
      CHECK(all.toHost(context) == allValues);
    };
    checkBatch(nodes, [&](std::int64_t i, int p) { return samples[p * nodes.size() + i]; });
    for (const int count : {1, 33, 515}) {
      const auto positions = S::positions(count);
      checkBatch(positions, [&](std::int64_t i, int p) {
        return test::directSum(host.contents().series[0], p, positions[i]);
      });
    }

    Buffer<T> values(Device::Cuda, 3);
    const Vector<T, N> position = S::positions(1)[0];
    userKernel<<<1, 1, 0, context.stream>>>(separate.view(), unified.view(), position, values.data());
    detail::checkLaunch("userKernel");
    for (const T value : values.toHost(context))
      compare(value, test::directSum(host.contents().series[0], P - 1, position));
    CHECK(wrong == 0);
  }
  HPP_CHECK_CUDA(cudaStreamDestroy(context.stream));
}

TEST_CASE_TEMPLATE("tensor cores give the direct sum, at any scale of the data", S, test::Shape<float, 1, 1>,
                   test::Shape<float, 3, 16>, test::Shape<float, 4, 9>) {
  constexpr int P = S::P;
  const ExecutionContext context = test::context();
  for (const float scale : {1e-12F, 1.0F, 3e9F}) {
    auto samples = S::noise(S::nodes(1).size() * P);
    for (float& sample : samples) sample *= scale;
    const auto host = SpectralDatabaseUnified<float, S::N, P>::build(context, S::axes(1), samples);
    auto positions = S::positions(163);
    positions.back()[0] = NAN;
    const Buffer<Vector<float, S::N>> input(context, positions);
    Buffer<float> output(Device::Cuda, input.size() * P);
    SpectralDatabaseTensorCUDA<S::N, P>(host).getIDFTReal(input.data(), input.size(), output.data());
    const std::vector<float> values = output.toHost(context);
    int wrong = 0;
    for (std::size_t at = 0; at + P < values.size(); ++at) {
      const double expected = test::directSum(host.contents().series[0], at % P, positions[at / P]);
      wrong += !(std::abs(values[at] - expected) < S::tolerance * scale);
    }
    CHECK(wrong == 0);
    CHECK(std::isnan(values.back()));
  }
}

TEST_CASE_TEMPLATE(
    "copies share device memory, and the last one frees it", Pair,
    std::pair<SpectralDatabase<float, 1>, SpectralDatabaseCUDA<float, 1>>,
    std::pair<SpectralDatabaseUnified<float, 1, 1>, SpectralDatabaseUnifiedCUDA<float, 1, 1>>) {
  const std::vector<float> samples{1, 5, 2, 7};
  const std::int64_t before = memoryUse(Device::Cuda).current;
  std::optional<typename Pair::second_type> first(std::in_place,
                                                  Pair::first_type::build({}, {{{4}}}, samples));
  const std::int64_t held = memoryUse(Device::Cuda).current;
  CHECK(held > before);
  auto second = first;
  first.reset();
  CHECK(memoryUse(Device::Cuda).current == held);
  second.reset();
  CHECK(memoryUse(Device::Cuda).current == before);
}

TEST_SUITE_END();
