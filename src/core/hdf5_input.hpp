// Every call that reads an HDF5 file. Questions and answers are bytes, so that they can cross processes.
#pragma once

#include <optional>

#include "core/hdf5_calls.hpp"

namespace hpp::detail {

struct Hdf5Question {
  /// With the form of each answer. Texts each end in a zero byte.
  enum class Kind : std::int32_t {
    Open,            ///< Nothing.
    Contains,        ///< One byte, 0 or 1.
    HasAttribute,    ///< Likewise.
    Shape,           ///< 64-bit integers.
    Values,          ///< Numbers of `type`: the whole dataset, or its member `name`.
    Rows,            ///< Likewise, of `rows` entries of the first axis.
    Texts,           ///< Texts.
    Datasets,        ///< Texts.
    AttributeNames,  ///< Texts.
    AttributeText,   ///< The text alone.
    AttributeValue,  ///< One number of `type`.
    AttributeValues  ///< Numbers of `type`.
  };

  Kind kind = Kind::Open;
  std::string object = {};
  std::string name = {};
  NumberType type = NumberType::Double;
  std::int64_t firstRow = 0;
  std::int64_t rows = 0;

  [[nodiscard]] std::string packed() const;
  static Hdf5Question unpacked(std::string_view bytes);

  /// For messages, as in "read dataset f".
  [[nodiscard]] std::string action() const;
};

class Hdf5Input {
 public:
  explicit Hdf5Input(std::filesystem::path path) : path_(std::move(path)) {}

  /// The first question must be Open. Throws Hdf5Failure.
  std::string answer(const Hdf5Question& question);

 private:
  std::string dispatch(const Hdf5Question& question);

  std::filesystem::path path_;
  std::optional<Hdf5Handle> file_;
};

}  // namespace hpp::detail
