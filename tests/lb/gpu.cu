// What only a GPU can get wrong.
#include "hpp/core/detail/cuda_check.cuh"
#include "hpp/lb/stream_sweep.hpp"
#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// A context on a stream that does not wait for the default one, so that work on the wrong stream races.
struct OwnStream {
  ExecutionContext context = test::context();

  OwnStream() { HPP_CHECK_CUDA(cudaStreamCreateWithFlags(&context.stream, cudaStreamNonBlocking)); }
  ~OwnStream() { CHECK(cudaStreamDestroy(context.stream) == cudaSuccess); }
};

}  // namespace

TEST_SUITE_BEGIN("gpu");

TEST_CASE("a fluid on its own stream gives the same bits") {
  const OwnStream own;
  BusyScene<float> expected(context(), {2, 1, 2});
  BusyScene<float> scene(own.context, {2, 1, 2});
  expected.run(31);
  scene.run(31);
  CHECK(scene.state() == expected.state());
  checkRefused([&] { scene.fluid.couple(expected.particles, tau); }, "device and stream");
}

TEST_CASE("the stream sweep queues its work on the stream that it is given") {
  const OwnStream own;
  BlockStore blocks(context(), {8, 4, 4});
  StreamSweep<float> sweep(blocks.addField<float>(3), blocks.addField<float>(19, {1, 1, 1}),
                           blocks.addField<float>(3));
  sweep(blocks[0]);  // Allocates the scratch field, which a capture does not allow.
  context().synchronize();
  cudaGraph_t graph = nullptr;
  HPP_CHECK_CUDA(cudaStreamBeginCapture(own.context.stream, cudaStreamCaptureModeGlobal));
  sweep.asFunction(own.context.stream)(blocks[0]);
  HPP_CHECK_CUDA(cudaStreamEndCapture(own.context.stream, &graph));
  std::size_t queued = 0;
  HPP_CHECK_CUDA(cudaGraphGetNodes(graph, nullptr, &queued));
  CHECK(queued > 0);
  HPP_CHECK_CUDA(cudaGraphDestroy(graph));
}

TEST_CASE("offsets beyond 32 bits reach the right nodes") {
  constexpr std::int64_t side = 620;
  std::size_t free = 0;
  std::size_t total = 0;
  HPP_CHECK_CUDA(cudaMemGetInfo(&free, &total));
  if (free < 80 * side * side * side) {
    MESSAGE("not run: it needs 19 GB of GPU memory");
    return;
  }
  // In three steps a disturbance cannot tell a large box from a small one.
  const auto spread = [](std::int64_t n) {
    Fluid<float> fluid(context(), {{n, n, n}}, {.viscosity = 0.05});
    fluid.setVelocity({n - 1, n - 1, n - 1}, {0.01, 0.02, 0.03});
    fluid.step(3);
    return std::vector{fluid.populations({0, n - 2, 1}), fluid.populations({n - 2, 0, n - 2})};
  };
  const auto expected = spread(8);
  CHECK(norm(expected[0]) > 0);
  CHECK(spread(side) == expected);
}

TEST_SUITE_END();
