#include "core/hdf5_calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hpp::detail {

Hdf5Handle::~Hdf5Handle() {
  if (id_ < 0) return;
  const QuietHdf5 quiet;
  H5Idec_ref(id_);  // A destructor cannot report; Hdf5File::close() does.
}

std::int64_t Hdf5Handle::release() { return std::exchange(id_, -1); }

QuietHdf5::QuietHdf5() {
  // A handler that the host has set through HDF5's first interface cannot be read by the second, and stays.
  unsigned current = 0;
  replaced_ = H5Eauto_is_v2(H5E_DEFAULT, &current) >= 0 && current != 0 &&
              H5Eget_auto2(H5E_DEFAULT, &handler_, &data_) >= 0 &&
              H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) >= 0;
}

QuietHdf5::~QuietHdf5() {
  if (replaced_) H5Eset_auto2(H5E_DEFAULT, handler_, data_);
}

void failInHdf5(const std::string& action) {
  std::string cause;
  const auto keepFirst = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepFirst, &cause) < 0 || cause.empty()) cause = "unknown cause";
  std::ranges::replace(cause, '\n', ' ');
  throw Hdf5Failure(fmt::format("cannot {} ({})", action, cause));
}

bool hasObject(hid_t file, const std::string& object) {
  if (object == "/") return true;
  // H5Lexists fails, rather than answers, when a group on the way is missing.
  const std::size_t slash = object.rfind('/');
  if (slash != std::string::npos && slash > 0 && !hasObject(file, object.substr(0, slash))) return false;
  return check(H5Lexists(file, object.c_str(), H5P_DEFAULT), "look for " + object) > 0;
}

std::vector<hsize_t> sidesOf(hid_t space, const std::string& action) {
  std::vector<hsize_t> sides(check(H5Sget_simple_extent_ndims(space), action));
  check(H5Sget_simple_extent_dims(space, sides.data(), nullptr), action);
  return sides;
}

}  // namespace hpp::detail
