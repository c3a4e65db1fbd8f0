#include "voxel/displacements.hpp"

#include "core/for_each.hpp"
#include "voxel/displacement_modes.hpp"
#include "voxel/own_cells.hpp"

namespace hpp::detail {
namespace {

/// The symbol of the gradient, less a factor that its components share.
Vector3<double> waveVector(const Cell& slot, const Cell& cells, const Vector3<double>& size,
                           bool finiteDifferences) {
  Vector3<double> wave{};
  Vector3<double> cosine{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto count = static_cast<double>(cells[axis]);
    const auto k = static_cast<double>(2 * slot[axis] > cells[axis] ? slot[axis] - cells[axis] : slot[axis]);
    // A sampled wave of the highest frequency has no continuous derivative that is real.
    const bool highest = 2 * slot[axis] == cells[axis];
    wave[axis] = (finiteDifferences ? count * std::sin(pi * k / count) : highest ? 0 : k) / size[axis];
    cosine[axis] = !finiteDifferences ? 1 : highest ? 0 : std::cos(pi * k / count);
  }
  return {wave[0] * cosine[1] * cosine[2], cosine[0] * wave[1] * cosine[2], cosine[0] * cosine[1] * wave[2]};
}

template <class T>
Matrix3<T> rounded(const Matrix3<double>& a) {
  return {{cast<T>(a[0]), cast<T>(a[1]), cast<T>(a[2])}};
}

}  // namespace

template <class T>
Displacements<T>::Displacements(const ExecutionContext& context, const Cell& cells,
                                const Vector3<double>& size, bool finiteDifferences)
    : context_(context),
      cells_(cells),
      fft_(context, cells, 9),
      modes_(fft_.modes()),
      field_(context.device, 9 * ownCells(context, cells).count),
      mean_(context.device, 9) {
  const std::int64_t width = cells[0] / 2 + 1;
  const Share rows = fft_.rows();
  std::vector<T> waves(3 * modes_);
#pragma omp parallel for num_threads(context.threadCount())
  for (std::int64_t mode = 0; mode < modes_; ++mode) {
    const Cell slot{mode % width, rows.first + mode / width % rows.count, mode / width / rows.count};
    const Vector3<double> wave = waveVector(slot, cells, size, finiteDifferences);
    const double weight = slot[0] == 0 || 2 * slot[0] == cells[0] ? 1 : std::sqrt(2.0);
    if (norm(wave) > 0) writeCell(waves.data(), modes_, mode, cast<T>(weight * normalized(wave)));
  }
  waves_ = {context, waves};
}

template <class T>
void Displacements<T>::expand(const Buffer<T>& amplitudes, const Matrix3<double>& mean) {
  forEach(context_, modes_,
          ExpandModes<T>{modes_, waves_.data(), amplitudes.data(), rounded<T>(mean), context_.rank() == 0,
                         reinterpret_cast<T*>(fft_.spectra())});
  fft_.inverse(field_.data());
}

template <class T>
Matrix3<double> Displacements<T>::contract(Buffer<T>& forces) {
  fft_.forward(field_.data());
  forEach(
      context_, modes_,
      ContractModes<T>{modes_, waves_.data(), reinterpret_cast<const T*>(fft_.spectra()),
                       1 / static_cast<T>(cells_[0] * cells_[1] * cells_[2]), forces.data(), mean_.data()});
  std::vector<T> values = mean_.toHost(context_);
  broadcastBytes(context_, std::as_writable_bytes(std::span(values)));
  Matrix3<double> mean{};
  for (int at = 0; at < 9; ++at) mean[at / 3][at % 3] = values[at];
  return mean;
}

template <class T>
void Displacements<T>::comply(const Buffer<T>& forces, const Matrix3<double>& meanGradient,
                              double shearModulus, double bulkModulus, Buffer<T>& amplitudes) const {
  forEach(context_, modes_,
          ComplyModes<T>{modes_, waves_.data(), forces.data(), rounded<T>(transposed(inverse(meanGradient))),
                         static_cast<T>(1 / shearModulus),
                         static_cast<T>(1 / (bulkModulus + 4 * shearModulus / 3)), amplitudes.data()});
}

template class Displacements<float>;
template class Displacements<double>;

}  // namespace hpp::detail
