// Databases on the host, for T float or double and any rank N up to maxSpectralRank. They are immutable, and
// copies share their storage. Include serialization.hpp to put one in a Boost archive.
#pragma once

#include <array>
#include <memory>
#include <utility>

#include "hpp/spectral/contents.hpp"
#include "hpp/spectral/terms.hpp"

namespace hpp {
namespace detail::inline spectral {

/// Throws InputError, naming `what`, unless the two are equal.
void requireSpectralSize(const char* what, std::int64_t found, std::int64_t expected);
void requireDataset(int dataset, int count);

/// Cuts host samples, [dataset][node], into one series for each dataset.
template <class T>
std::vector<FourierSeries<T>> analyseEach(const ExecutionContext& context,
                                          const std::vector<SpectralAxis>& axes, std::span<const T> samples,
                                          const Truncation& truncation);

template <int N, class T>
SpectralGrid<T, N> packGrid(const FourierSeries<T>& series) {
  requireSpectralSize("axes", series.rank(), N);
  SpectralGrid<T, N> grid{};
  for (int axis = 0; axis < N; ++axis) grid.setAxis(axis, series.axes[axis]);
  return grid;
}

/// The one place where imaginary parts are negated.
template <class Term, class T>
std::vector<Term> packTerms(const FourierSeries<T>& series) {
  std::vector<Term> terms(series.terms());
  const std::complex<T>* value = series.coefficients.data();
  const std::int32_t* wave = series.waves.data();
  for (Term& term : terms) {
    const auto pack = [&](SpectralCoeffCUDA<T>& coeff) {
      coeff = {value->real(), -value->imag()};
      ++value;
    };
    for (std::int32_t& k : term.coord.k) k = *wave++;
    if constexpr (requires { term.coeff; }) {
      pack(term.coeff);
    } else {
      for (auto& coeff : term.coeffs) pack(coeff);
    }
  }
  return terms;
}

}  // namespace detail::inline spectral

/// Each dataset has its own terms.
template <class T, int N>
class SpectralDatabase {
 public:
  /// Holds no datasets.
  SpectralDatabase() : storage_(std::make_shared<Storage>()) {}

  /// Takes contents of either layout.
  explicit SpectralDatabase(const SpectralContents<T>& contents) {
    contents.validate();
    auto storage = std::make_shared<Storage>();
    storage->contents = contents.separated();
    storage->grid = detail::packGrid<N>(contents.series[0]);
    for (const FourierSeries<T>& series : storage->contents.series) {
      storage->terms.push_back(detail::packTerms<SpectralDataCUDA<T, N>>(series));
      storage->datasets.push_back({storage->terms.back().data(), series.terms()});
    }
    storage_ = std::move(storage);
  }

  /// From host samples, indexed [dataset][node] with the nodes row-major. The FFT runs on the context.
  static SpectralDatabase build(const ExecutionContext& context, const std::array<SpectralAxis, N>& axes,
                                std::span<const T> samples, const Truncation& truncation = {},
                                std::vector<std::string> names = {}, Provenance provenance = {}) {
    return SpectralDatabase({detail::analyseEach(context, {axes.begin(), axes.end()}, samples, truncation),
                             std::move(names), std::move(provenance)});
  }

  static SpectralDatabase load(const std::filesystem::path& path) {
    return SpectralDatabase(SpectralContents<T>::load(path));
  }
  void save(const std::filesystem::path& path) const { contents().save(path); }

  [[nodiscard]] SpectralDatabase truncated(std::int64_t maxTerms) const {
    return SpectralDatabase(contents().truncated(maxTerms));
  }

  [[nodiscard]] const SpectralContents<T>& contents() const { return storage_->contents; }
  [[nodiscard]] int datasetCount() const { return contents().datasetCount(); }

  /// Over host memory; valid while any copy of this database lives.
  [[nodiscard]] SpectralView<T, N> view() const {
    return {storage_->grid, storage_->datasets.data(), datasetCount()};
  }

  /// At a GridIndex<N>, or at continuous coordinates Vector<T, N>.
  template <class Coordinate>
  [[nodiscard]] T getIDFTReal(int dataset, const Vector<Coordinate, N>& position) const {
    detail::requireDataset(dataset, datasetCount());
    return hpp::getIDFTReal(view(), dataset, storage_->grid.locate(position));
  }

 private:
  struct Storage {
    SpectralContents<T> contents;
    SpectralGrid<T, N> grid{};
    std::vector<std::vector<SpectralDataCUDA<T, N>>> terms;
    std::vector<SpectralDatasetCUDA<T, N>> datasets;
  };
  std::shared_ptr<const Storage> storage_;
};

/// P datasets that share one ordering of terms, so that one sine and cosine serve them all.
template <class T, int N, int P>
class SpectralDatabaseUnified {
 public:
  /// Holds no terms.
  SpectralDatabaseUnified() : storage_(std::make_shared<Storage>()) {}

  /// Takes contents of either layout.
  explicit SpectralDatabaseUnified(const SpectralContents<T>& contents) {
    contents.validate();
    detail::requireSpectralSize("datasets", contents.datasetCount(), P);
    auto storage = std::make_shared<Storage>();
    storage->contents = {{unite<T>(contents.series)}, contents.names, contents.provenance};
    storage->grid = detail::packGrid<N>(contents.series[0]);
    storage->terms = detail::packTerms<SpectralDataUnifiedCUDA<T, N, P>>(storage->contents.series[0]);
    storage_ = std::move(storage);
  }

  /// From host samples, indexed [dataset][node] with the nodes row-major. The FFT runs on the context.
  static SpectralDatabaseUnified build(const ExecutionContext& context,
                                       const std::array<SpectralAxis, N>& axes, std::span<const T> samples,
                                       const Truncation& truncation = {}, std::vector<std::string> names = {},
                                       Provenance provenance = {}) {
    return SpectralDatabaseUnified({{analyse<T>(context, {axes.begin(), axes.end()}, samples, truncation)},
                                    std::move(names),
                                    std::move(provenance)});
  }

  static SpectralDatabaseUnified load(const std::filesystem::path& path) {
    return SpectralDatabaseUnified(SpectralContents<T>::load(path));
  }
  void save(const std::filesystem::path& path) const { contents().save(path); }

  [[nodiscard]] SpectralDatabaseUnified truncated(std::int64_t maxTerms) const {
    return SpectralDatabaseUnified(contents().truncated(maxTerms));
  }

  [[nodiscard]] const SpectralContents<T>& contents() const { return storage_->contents; }
  [[nodiscard]] std::int64_t terms() const { return static_cast<std::int64_t>(storage_->terms.size()); }

  /// Over host memory; valid while any copy of this database lives.
  [[nodiscard]] SpectralUnifiedView<T, N, P> view() const {
    return {storage_->grid, storage_->terms.data(), terms()};
  }

  /// At a GridIndex<N>, or at continuous coordinates Vector<T, N>.
  template <class Coordinate>
  [[nodiscard]] Vector<T, P> getIDFTReal(const Vector<Coordinate, N>& position) const {
    detail::requireSpectralSize("datasets", contents().datasetCount(), P);
    return hpp::getIDFTReal(view(), storage_->grid.locate(position));
  }

 private:
  struct Storage {
    SpectralContents<T> contents;
    SpectralGrid<T, N> grid{};
    std::vector<SpectralDataUnifiedCUDA<T, N, P>> terms;
  };
  std::shared_ptr<const Storage> storage_;
};

}  // namespace hpp
