// Where a computation runs.
#pragma once

#include <string>
#include <string_view>

struct CUstream_st;

namespace hpp {

namespace detail {
class Ranks;
}

enum class Device { Cpu, Cuda };

/// The same type as cudaStream_t; null is the default stream.
using Stream = CUstream_st*;

/// Variants of the CPU kernels, narrowest first. Baseline is SSE2 on x86-64 and NEON on 64-bit Arm.
enum class InstructionSet { Scalar, Baseline, Avx2, Avx512 };

/// The widest set that this processor runs, or a narrower one named by the variable HPP_SIMD.
InstructionSet defaultInstructionSet();

/// Whether this processor runs the set.
bool supported(InstructionSet set);

struct ExecutionContext {
  Device device = Device::Cpu;
  Stream stream = nullptr;
  int threads = 0;  ///< CPU threads; 0 takes OpenMP's default.
  InstructionSet instructionSet = defaultInstructionSet();
  const detail::Ranks* ranks = nullptr;  ///< Set by MpiJob::context (core/mpi.hpp); null for one process.

  [[nodiscard]] bool onGpu() const { return device == Device::Cuda; }
  [[nodiscard]] int threadCount() const;

  [[nodiscard]] int rank() const;
  [[nodiscard]] int rankCount() const;

  /// The same settings for work in host memory.
  [[nodiscard]] ExecutionContext host() const {
    return {Device::Cpu, nullptr, threads, instructionSet, ranks};
  }

  /// The same settings for work that this rank does by itself.
  [[nodiscard]] ExecutionContext alone() const { return {device, stream, threads, instructionSet, nullptr}; }

  /// Waits for the work queued on the stream.
  void synchronize() const;

  /// The GPU's name, or the instruction set and thread count.
  [[nodiscard]] std::string describe() const;
};

/// Whether CUDA is built and a GPU that can run its kernels is present.
bool cudaAvailable();

/// A context for "auto", "cpu" or "cuda". Throws InputError, with the reason, if "cuda" cannot be had.
ExecutionContext makeContext(std::string_view device = "auto", int threads = 0);

std::string_view name(Device device);
std::string_view name(InstructionSet set);

}  // namespace hpp
