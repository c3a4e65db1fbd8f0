// A thin, checked layer over HDF5. Failures in a file that is being read throw InputError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace hpp::detail {

/// Owns one HDF5 identifier.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(std::int64_t id) : id_(id) {}
  ~Hdf5Handle();
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;

  operator std::int64_t() const { return id_; }
  std::int64_t release();

 private:
  std::int64_t id_;
};

/// Objects are named by their path in the file, and missing groups are made on writing. T is float,
/// double, std::uint8_t, std::int32_t or std::int64_t; HDF5 converts on reading.
class Hdf5File {
 public:
  enum class Mode { Read, Create };
  using Shape = std::vector<std::int64_t>;

  Hdf5File(const std::filesystem::path& path, Mode mode);

  /// A written file is complete only when this has returned.
  void close();

  [[nodiscard]] bool contains(const std::string& object) const;
  [[nodiscard]] Shape shape(const std::string& dataset) const;

  /// The paths of all datasets, each with a leading slash.
  [[nodiscard]] std::vector<std::string> datasets() const;

  /// Makes a dataset with checksums, to be filled by writeRows().
  template <class T>
  void createDataset(const std::string& dataset, const Shape& shape);

  /// Writes whole entries of the first axis.
  template <class T>
  void writeRows(const std::string& dataset, std::int64_t firstRow, std::span<const T> values);

  template <class T>
  void write(const std::string& dataset, const Shape& shape, std::span<const T> values) {
    createDataset<T>(dataset, shape);
    writeRows<T>(dataset, 0, values);
  }

  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& dataset) const;

  /// Whole entries of the first axis.
  template <class T>
  [[nodiscard]] std::vector<T> readRows(const std::string& dataset, std::int64_t firstRow,
                                        std::int64_t rows) const;

  /// One member of a dataset of compounds.
  [[nodiscard]] std::vector<double> readMember(const std::string& dataset, const std::string& member) const;
  [[nodiscard]] std::vector<std::string> readTexts(const std::string& dataset) const;

  [[nodiscard]] bool hasAttribute(const std::string& object, const std::string& name) const;
  [[nodiscard]] std::vector<std::string> attributeNames(const std::string& object) const;

  void setText(const std::string& object, const std::string& name, const std::string& text);
  [[nodiscard]] std::string text(const std::string& object, const std::string& name) const;

  template <class T>
  void setNumber(const std::string& object, const std::string& name, T value);
  template <class T>
  [[nodiscard]] T number(const std::string& object, const std::string& name) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& object, const std::string& name) const;

  /// Stamps the root with the kind of file, its format version and the version of hpp.
  void setFormat(const std::string& kind, int formatVersion);

  /// Returns the format version. Refuses another kind of file, or one newer than `newestVersion`.
  int requireFormat(const std::string& kind, int newestVersion) const;

  /// Throws this file's kind of exception, with its name before the message.
  [[noreturn]] void fail(const std::string& message) const;

 private:
  template <class Result>
  Result check(Result result, const std::string& action) const;
  std::int64_t open() const;
  template <class T>
  std::vector<T> readAs(const std::string& dataset, std::int64_t type, std::size_t perValue = 1) const;
  void writeAttribute(const std::string& object, const std::string& name, std::int64_t type,
                      const void* value);
  std::int64_t openAttribute(const std::string& object, const std::string& name) const;

  std::filesystem::path path_;
  Mode mode_;
  Hdf5Handle file_;
};

}  // namespace hpp::detail
