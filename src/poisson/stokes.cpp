#include "hpp/poisson/stokes.hpp"

#include "core/for_each.hpp"
#include "hpp/core/error.hpp"
#include "poisson/stokes_modes.hpp"

namespace hpp {

template <class T>
StokesProjector<T>::StokesProjector(const ExecutionContext& context, const Cell& cells)
    : context_(context),
      cells_(cells),
      forward_(context, {cells[2], cells[1], cells[0]}, FftDirection::Forward, 5),
      inverse_(context, {cells[2], cells[1], cells[0]}, FftDirection::Inverse, 5),
      spectra_(context.device, 5 * (cells[0] / 2 + 1) * cells[1] * cells[2]) {
  std::vector<Vector<T, 2>> table;
  for (const std::int64_t size : cells.values) {
    for (std::int64_t k = 0; k < size; ++k) {
      const double half = pi * static_cast<double>(k) / static_cast<double>(size);
      table.push_back(cast<T>(Vector<double, 2>{std::sin(half), 2 * k == size ? 0 : std::cos(half)}));
    }
  }
  halfAngles_ = {context, table};
}

template <class T>
void StokesProjector<T>::setCellEdges(const Matrix3<double>& edges) {
  const double volume = dot(edges[0], cross(edges[1], edges[2]));
  if (!std::isnormal(volume)) throw InputError("a cell's edges must be finite and enclose a volume");
  const double unit = 1 / std::cbrt(volume);
  toWaveVector_ = transposed(inverse(Matrix3<double>{{unit * edges[0], unit * edges[1], unit * edges[2]}}));
}

template <class T>
void StokesProjector<T>::apply(const T* input, T* output, bool wantSpin) {
  forward_.forward(input, spectra_.data(), context_.stream);
  detail::forEach(context_, spectra_.size() / 5,
                  detail::ProjectModes<T>{
                      cells_,
                      halfAngles_.data(),
                      {{cast<T>(toWaveVector_[0]), cast<T>(toWaveVector_[1]), cast<T>(toWaveVector_[2])}},
                      1 / static_cast<T>(cells_[0] * cells_[1] * cells_[2]),
                      wantSpin,
                      reinterpret_cast<Vector<T, 2>*>(spectra_.data())});
  inverse_.inverse(spectra_.data(), output, context_.stream);
}

template <class T>
void StokesProjector<T>::project(const T* deviators, T* projected) {
  apply(deviators, projected, false);
}

template <class T>
void StokesProjector<T>::spin(const T* deviators, T* spins) {
  apply(deviators, spins, true);
}

template class StokesProjector<float>;
template class StokesProjector<double>;

}  // namespace hpp
