// A program with settings of its own for MPI and FFTW, which hpp must leave as they are.
#include <fftw3.h>

#include <iostream>

#include "core/mpi_ranks.hpp"
#include "hpp/core/fft.hpp"
#include "hpp/core/mpi.hpp"

namespace {

bool keepsThreadLevel() {
  int before = 0;
  int after = 0;
  HPP_CHECK_MPI(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &before));
  {
    const hpp::MpiJob job;
    hpp::detail::cudaSupportIsOn();
  }
  HPP_CHECK_MPI(MPI_Query_thread(&after));
  HPP_CHECK_MPI(MPI_Finalize());
  std::cout << "MPI's thread level was " << before << " and is " << after << '\n';
  return after == before;
}

bool keepsPlannerThreads() {
  if (fftw_init_threads() == 0) return false;
  fftw_plan_with_nthreads(5);
  const hpp::ExecutionContext context = hpp::makeContext("cpu", 2);
  const hpp::RealFft<double> real(context, {8, 8}, hpp::FftDirection::Forward);
  const hpp::ColumnFft<float> columns(context, 8, 4, 4);
  std::cout << "FFTW's planners had 5 and 1 threads, and have " << fftw_planner_nthreads() << " and "
            << fftwf_planner_nthreads() << '\n';
  return fftw_planner_nthreads() == 5 && fftwf_planner_nthreads() == 1;
}

}  // namespace

int main() try {
  return keepsThreadLevel() && keepsPlannerThreads() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
