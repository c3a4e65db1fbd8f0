#include "hpp/spectral/contents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "hpp/core/error.hpp"
#include "hpp/spectral/database.hpp"
#include "spectral/seal.hpp"

namespace hpp {
namespace {

using detail::Hdf5File;

constexpr const char* fileKind = "hpp spectral database";
/// Version 2 adds bounded axes. A file without any keeps version 1, which earlier releases read.
constexpr int formatVersion = 2;

std::string seriesGroup(std::size_t index) { return fmt::format("series/{}", index); }

void writeAxes(Hdf5File& file, const std::vector<SpectralAxis>& axes) {
  const bool periodic = std::ranges::all_of(axes, &SpectralAxis::isPeriodic);
  file.setFormat(fileKind, periodic ? 1 : formatVersion);
  const auto write = [&]<class Value>(const char* name, Value /*type*/, auto member) {
    std::vector<Value> values;
    values.reserve(axes.size());
    for (const SpectralAxis& axis : axes) values.push_back(static_cast<Value>(axis.*member));
    file.write<Value>(name, {std::ssize(values)}, values);
  };
  write("grid/points", std::int32_t(), &SpectralAxis::points);
  write("grid/periods", double(), &SpectralAxis::period);
  if (periodic) return;
  write("grid/kinds", std::int32_t(), &SpectralAxis::kind);
  write("grid/lowers", double(), &SpectralAxis::lower);
}

std::vector<SpectralAxis> readAxes(const Hdf5File& file) {
  const bool periodic = file.requireFormat(fileKind, formatVersion) == 1;
  const auto points = file.read<std::int32_t>("grid/points");
  const auto periods = file.read<double>("grid/periods");
  if (points.size() != periods.size()) file.fail("grid/points and grid/periods differ in length");
  std::vector<SpectralAxis> axes;
  for (std::size_t axis = 0; axis < points.size(); ++axis) axes.push_back({points[axis], periods[axis]});
  if (periodic) return axes;
  const auto kinds = file.read<std::int32_t>("grid/kinds");
  const auto lowers = file.read<double>("grid/lowers");
  if (kinds.size() != axes.size() || lowers.size() != axes.size())
    file.fail("grid/kinds and grid/lowers need one value for each axis");
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis].kind = static_cast<AxisKind>(kinds[axis]);
    axes[axis].lower = lowers[axis];
  }
  return axes;
}

template <class T>
FourierSeries<T> readSeries(const Hdf5File& file, const std::string& group,
                            const std::vector<SpectralAxis>& axes) {
  const Hdf5File::Shape shape = file.shape(group + "/coefficients");
  if (shape.size() != 3 || shape[1] > INT32_MAX || shape[2] != 2) {
    file.fail(group + "/coefficients is not shaped (terms, datasets, 2)");
  }
  FourierSeries<T> series{axes,
                          static_cast<int>(shape[1]),
                          file.read<std::int32_t>(group + "/waves"),
                          {},
                          file.number<std::int32_t>(group, "mirror_sets") != 0};
  const std::vector<T> parts = file.read<T>(group + "/coefficients");
  series.coefficients.reserve(parts.size() / 2);
  for (std::size_t at = 0; at < parts.size(); at += 2)
    series.coefficients.emplace_back(parts[at], parts[at + 1]);
  return series;
}

}  // namespace

template <class T>
void SpectralContents<T>::validate() const {
  if (series.empty()) throw InputError("a database needs at least one dataset");
  for (const FourierSeries<T>& part : series) {
    part.validate();
    if (part.axes != series[0].axes || (!unified() && part.width != 1)) {
      throw InputError("the series of a per-dataset database must share one grid and hold one dataset each");
    }
  }
  if (!names.empty()) detail::requireSpectralSize("names", std::ssize(names), datasetCount());
}

template <class T>
SpectralContents<T> SpectralContents<T>::truncated(std::int64_t maxTerms) const {
  SpectralContents result{{}, names, provenance};
  for (const FourierSeries<T>& part : series) result.series.push_back(part.truncated(maxTerms));
  return result;
}

template <class T>
SpectralContents<T> SpectralContents<T>::separated() const {
  if (!unified()) return *this;
  const FourierSeries<T>& whole = series[0];
  SpectralContents result{{}, names, provenance};
  for (int dataset = 0; dataset < whole.width; ++dataset) {
    FourierSeries<T> part{whole.axes, 1, whole.waves, {}, whole.mirrorSets};
    for (std::int64_t term = 0; term < whole.terms(); ++term) {
      part.coefficients.push_back(whole.coefficients[term * whole.width + dataset]);
    }
    result.series.push_back(std::move(part));
  }
  return result;
}

template <class T>
void SpectralContents<T>::save(const std::filesystem::path& path) const {
  validate();
  AtomicFile output(path);
  Hdf5File file(output);
  writeAxes(file, series[0].axes);
  file.setNumber<std::int64_t>("series", "count", std::ssize(series));
  for (std::size_t index = 0; index < series.size(); ++index) {
    const FourierSeries<T>& part = series[index];
    const std::string group = seriesGroup(index);
    file.write<std::int32_t>(group + "/waves", {part.terms(), part.rank()}, part.waves);
    file.write<T>(group + "/coefficients", {part.terms(), part.width, 2},
                  {reinterpret_cast<const T*>(part.coefficients.data()), 2 * part.coefficients.size()});
    file.setNumber<std::int32_t>(group, "mirror_sets", part.mirrorSets ? 1 : 0);
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    file.setText("names", std::to_string(index), names[index]);
  }
  for (const auto& [key, value] : provenance) file.setText("provenance", key, value);
  file.close();
  detail::seal(output);
  output.commit();
}

template <class T>
SpectralContents<T> SpectralContents<T>::load(const std::filesystem::path& path) {
  const Hdf5File file(path, detail::checkSeal(path) ? Hdf5File::Mode::ReadSealed : Hdf5File::Mode::Read);
  const std::vector<SpectralAxis> axes = readAxes(file);
  SpectralContents contents;
  for (auto count = file.number<std::int64_t>("series", "count"); std::ssize(contents.series) < count;) {
    contents.series.push_back(readSeries<T>(file, seriesGroup(contents.series.size()), axes));
  }
  for (const std::size_t count = file.attributeNames("names").size(); contents.names.size() < count;) {
    contents.names.push_back(file.text("names", std::to_string(contents.names.size())));
  }
  for (const std::string& key : file.attributeNames("provenance")) {
    contents.provenance[key] = file.text("provenance", key);
  }
  try {
    contents.validate();
  } catch (const InputError& error) {
    file.fail(error.what());
  }
  return contents;
}

template struct SpectralContents<float>;
template struct SpectralContents<double>;

}  // namespace hpp
