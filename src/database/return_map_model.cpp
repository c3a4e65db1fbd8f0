#include "database/return_map_model.hpp"

#include "database/return_map_table.hpp"
#include "hpp/spectral/database.hpp"

namespace hpp::detail::inline database {

template <class T>
ReturnMapModel<T>::ReturnMapModel(const ExecutionContext& context, Evaluator evaluator,
                                  const CrystalDatabase& database) {
  database.requireKind(true, "a crystal against a spring");
  const ReturnMapChart<T> chart{database.material().lattice == Lattice::Hcp,
                                static_cast<T>(database.softnessScale())};
  const SpectralContents<double>& contents = database.contents();
  const FourierSeries<double> united =
      contents.unified() ? FourierSeries<double>() : unite<double>(contents.series);
  const FourierSeries<double>& series = contents.unified() ? contents.series[0] : united;
  if (evaluator == Evaluator::Table) {
    reader_ = fillReturnMapTable(context, chart, series, nodes_);
  } else if (evaluator == Evaluator::Series) {
    const FourierSeries<T> narrowed = cast<T>(series);
    terms_ = {context, packTerms<SpectralDataUnifiedCUDA<T, returnMapRank, 9>>(narrowed)};
    reader_ = ReturnMapSeries<T>{chart, {packGrid<returnMapRank>(narrowed), terms_.data(), terms_.size()}};
  } else {
    throw InputError("a return-map database is read through the series or the table");
  }
}

template class ReturnMapModel<float>;
template class ReturnMapModel<double>;

}  // namespace hpp::detail::inline database
