// What reading and writing share in calling HDF5.
#pragma once

#include <hdf5.h>

#include <stdexcept>
#include <string>

#include "hpp/core/detail/hdf5.hpp"

namespace hpp::detail {

static_assert(std::is_same_v<hid_t, std::int64_t>);

/// Its text does not name the file. Hdf5File adds that.
struct Hdf5Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class NumberType : std::int32_t { Float, Double, UInt8, Int32, Int64 };

template <class T>
constexpr NumberType numberType = std::is_same_v<T, float>          ? NumberType::Float
                                  : std::is_same_v<T, double>       ? NumberType::Double
                                  : std::is_same_v<T, std::uint8_t> ? NumberType::UInt8
                                  : std::is_same_v<T, std::int32_t> ? NumberType::Int32
                                                                    : NumberType::Int64;

inline hid_t nativeType(NumberType type) {
  const hid_t types[] = {H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_UINT8, H5T_NATIVE_INT32,
                         H5T_NATIVE_INT64};
  return types[static_cast<int>(type)];
}

/// Keeps HDF5 from printing its errors while it lives, and then puts the host program's handler back.
class QuietHdf5 {
 public:
  QuietHdf5();
  ~QuietHdf5();
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;

 private:
  H5E_auto2_t handler_ = nullptr;
  void* data_ = nullptr;
  bool replaced_ = false;
};

/// Throws Hdf5Failure with the innermost entry of HDF5's error stack, which names the cause.
[[noreturn]] void failInHdf5(const std::string& action);

template <class Result>
Result check(Result result, const std::string& action) {
  if (result < 0) failInHdf5(action);
  return result;
}

bool hasObject(hid_t file, const std::string& object);

std::vector<hsize_t> sidesOf(hid_t space, const std::string& action);

}  // namespace hpp::detail
