#include "hpp/core/detail/cuda_check.cuh"
#include "streams.hpp"

namespace hpp::test {

void onOwnStream(const std::function<void(Stream)>& work) {
  cudaStream_t stream = nullptr;
  HPP_CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  work(stream);
  HPP_CHECK_CUDA(cudaStreamDestroy(stream));
}

void replayAsGraph(Stream stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  HPP_CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  HPP_CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  HPP_CHECK_CUDA(cudaGraphInstantiate(&executable, graph));
  HPP_CHECK_CUDA(cudaGraphLaunch(executable, stream));
  HPP_CHECK_CUDA(cudaStreamSynchronize(stream));
  HPP_CHECK_CUDA(cudaGraphExecDestroy(executable));
  HPP_CHECK_CUDA(cudaGraphDestroy(graph));
}

}  // namespace hpp::test
