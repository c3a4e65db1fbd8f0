#include <functional>
#include <numeric>
#include <random>

#include "hpp/core/fft.hpp"
#include "hpp/core/math.hpp"
#include "hpp/core/memory.hpp"
#include "support/support.hpp"

using namespace hpp;

TEST_SUITE_BEGIN("device");

TEST_CASE("buffers are aligned, counted and freed") {
  const ExecutionContext context = test::context();
  const std::int64_t before = memoryUse(context.device).current;
  {
    const std::vector<int> values{1, 2, 3};
    const Buffer<int> buffer(context, values);
    CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % memoryAlignment == 0);
    CHECK(buffer.toHost(context) == values);
    CHECK(memoryUse(context.device).current == before + 12);
  }
  CHECK(memoryUse(context.device).current == before);
  test::checkRefused([&] { requireMemory(context.device, 1e18, "the test"); }, "memory for the test");
}

TEST_CASE_TEMPLATE("a real FFT of any rank equals the direct sum, and inverts", T, float, double) {
  const ExecutionContext context = test::context();
  const double tolerance = std::is_same_v<T, float> ? 1e-6 : 1e-14;
  std::mt19937 generator(3);
  for (const std::vector<std::int64_t>& shape :
       {std::vector<std::int64_t>{7}, {4, 6}, {3, 4, 5}, {5, 2, 3, 4}, {2, 3, 2, 3, 3}}) {
    const std::int64_t size = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
    const std::int64_t half = shape.back() / 2 + 1;
    const std::int64_t halfSize = size / shape.back() * half;
    std::vector<T> values(2 * size);
    for (T& value : values) value = std::uniform_real_distribution<T>(-1, 1)(generator);
    Buffer<T> samples(context, values);
    Buffer<std::complex<T>> spectrum(context.device, 2 * halfSize);
    RealFft<T>(context, shape, FftDirection::Forward, 2).forward(samples.data(), spectrum.data(), nullptr);
    const auto found = spectrum.toHost(context);
    for (std::int64_t slot = 0; slot < halfSize; ++slot) {
      std::complex<double> sum;
      for (std::int64_t node = 0; node < size; ++node) {
        std::int64_t k = slot / half * shape.back() + slot % half;
        std::int64_t j = node;
        double turns = 0;
        for (auto n = shape.rbegin(); n != shape.rend(); k /= *n, j /= *n, ++n) {
          turns += static_cast<double>(k % *n * (j % *n) % *n) / static_cast<double>(*n);
        }
        sum += static_cast<double>(values[size + node]) * std::polar(1.0, -2 * pi * turns);
      }
      CHECK(std::abs(std::complex<double>(found[halfSize + slot]) - sum) < tolerance * size);
    }
    RealFft<T>(context, shape, FftDirection::Inverse, 2).inverse(spectrum.data(), samples.data(), nullptr);
    const auto back = samples.toHost(context);
    for (std::size_t i = 0; i < values.size(); ++i) CHECK(std::abs(back[i] / size - values[i]) < tolerance);
  }
}

TEST_CASE_TEMPLATE("a column FFT equals the direct sum, and leaves the other columns alone", T, float,
                   double) {
  const ExecutionContext context = test::context();
  const double tolerance = std::is_same_v<T, float> ? 1e-5 : 1e-13;
  constexpr int rows = 6;
  constexpr int columns = 3;
  constexpr int stride = 5;
  std::vector<std::complex<T>> values(rows * stride);
  for (int i = 0; i < rows * stride; ++i) values[i] = std::polar<T>(1, i * i);
  ColumnFft<T> fft(context, rows, columns, stride);
  for (const FftDirection direction : {FftDirection::Forward, FftDirection::Inverse}) {
    Buffer<std::complex<T>> array(context, values);
    fft.transform(array.data(), direction, nullptr);
    const auto found = array.toHost(context);
    for (int i = 0; i < rows * stride; ++i) {
      const int slot = i / stride;
      const double step = (direction == FftDirection::Forward ? -2 : 2) * pi * slot / rows;
      std::complex<double> sum;
      for (int j = 0; j < rows; ++j)
        sum += std::complex<double>(values[j * stride + i % stride]) * std::polar(1.0, step * j);
      CHECK(std::abs(found[i] - (i % stride < columns ? std::complex<T>(sum) : values[i])) < tolerance);
    }
  }
  test::checkRefused([&] { ColumnFft<T>(context, rows, stride, columns); }, "overlap");
}

TEST_SUITE_END();
