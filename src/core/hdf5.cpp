#include "hpp/core/detail/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

template <class T>
hid_t nativeType() {
  if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, std::uint8_t>) return H5T_NATIVE_UINT8;
  if constexpr (std::is_same_v<T, std::int32_t>) return H5T_NATIVE_INT32;
  return H5T_NATIVE_INT64;
}

/// The innermost entry of HDF5's error stack, which names the cause.
std::string lastCause() {
  std::string cause = "unknown cause";
  const auto keepFirst = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepFirst, &cause) < 0) return "unknown cause";
  std::replace(cause.begin(), cause.end(), '\n', ' ');
  return cause;
}

/// A dataset may be packed, or left unwritten where it is zero, so a small file can claim any size.
double mostValues(double fileBytes) { return std::max(0x1p27, 1e4 * fileBytes); }

/// HDF5 takes some 4 kB for each chunk that it reads, written or not.
double mostChunks(double fileBytes) { return 0x1p16 + fileBytes / 8; }

/// HDF5 visits groups by recursion.
constexpr int maxGroupDepth = 100;

}  // namespace

Hdf5Handle::~Hdf5Handle() {
  if (id_ >= 0) H5Idec_ref(id_);  // A destructor cannot report; Hdf5File::close() does.
}

std::int64_t Hdf5Handle::release() { return std::exchange(id_, -1); }

void Hdf5File::fail(const std::string& message) const {
  const std::string located = path_.string() + ": " + message;
  if (mode_ == Mode::Read) throw InputError(located);
  throw Error(located);
}

template <class Result>
Result Hdf5File::check(Result result, const std::string& action) const {
  if (result < 0) fail(fmt::format("cannot {} ({})", action, lastCause()));
  return result;
}

std::int64_t Hdf5File::open() const {
  // After a failed write, HDF5's exit handler crashes on the file that it could not close. This call
  // only fails when the host program has used HDF5 first, and then the choice is the host's.
  static const herr_t withoutExitHandler [[maybe_unused]] = H5dont_atexit();
  check(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr), "start HDF5");
  const Hdf5Handle access(check(H5Pcreate(H5P_FILE_ACCESS), "start HDF5"));
  if (mode_ == Mode::Create) {
    // From the 1.8 format on, metadata carries checksums.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110), "choose the HDF5 format");
    return check(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "create this HDF5 file");
  }
  openInput(path_);
  return check(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access), "open this as a complete HDF5 file");
}

Hdf5File::Hdf5File(const std::filesystem::path& path, Mode mode) : path_(path), mode_(mode), file_(open()) {}

void Hdf5File::close() {
  check(H5Fflush(file_, H5F_SCOPE_LOCAL), "finish writing");
  check(H5Fclose(file_.release()), "finish writing");
}

bool Hdf5File::contains(const std::string& object) const {
  if (object == "/") return true;
  // H5Lexists fails, rather than answers, when a group on the way is missing.
  const std::size_t slash = object.rfind('/');
  if (slash != std::string::npos && slash > 0 && !contains(object.substr(0, slash))) return false;
  return check(H5Lexists(file_, object.c_str(), H5P_DEFAULT), "look for " + object) > 0;
}

Hdf5File::Shape Hdf5File::shape(const std::string& dataset) const {
  const std::string action = "read dataset " + dataset;
  const Hdf5Handle data(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), action));
  const Hdf5Handle space(check(H5Dget_space(data), action));
  std::vector<hsize_t> sizes(check(H5Sget_simple_extent_ndims(space), action));
  check(H5Sget_simple_extent_dims(space, sizes.data(), nullptr), action);

  const Hdf5Handle layout(check(H5Dget_create_plist(data), action));
  const auto kind = check(H5Pget_layout(layout), action);
  // The values of virtual and external datasets lie in other files, so this one's size says nothing of them.
  if (mode_ == Mode::Create || kind == H5D_VIRTUAL || check(H5Pget_external_count(layout), action) > 0)
    return {sizes.begin(), sizes.end()};

  hsize_t fileBytes = 0;
  const Hdf5Handle holder(check(H5Iget_file_id(data), action));  // Another file, if a link led there.
  check(H5Fget_filesize(holder, &fileBytes), action);
  const auto require = [&](double count, double most, const char* what) {
    if (count <= most) return;
    fail(fmt::format("dataset {} claims {:.3g} {}, more than the limit of {:.3g} for a file of its size",
                     dataset, count, what, most));
  };
  const auto volume = [](const std::vector<hsize_t>& sides) {
    return std::accumulate(sides.begin(), sides.end(), 1.0, [](double product, hsize_t side) {
      return product * std::max(static_cast<double>(side), 1.0);
    });
  };
  require(volume(sizes), mostValues(static_cast<double>(fileBytes)), "values");
  if (kind == H5D_CHUNKED) {
    std::vector<hsize_t> chunk(sizes.size());
    check(H5Pget_chunk(layout, static_cast<int>(chunk.size()), chunk.data()), action);
    require(volume(chunk), mostValues(static_cast<double>(fileBytes)), "values in a chunk");
    require(volume(sizes) / volume(chunk), mostChunks(static_cast<double>(fileBytes)), "chunks");
  }
  return {sizes.begin(), sizes.end()};
}

template <class T>
void Hdf5File::createDataset(const std::string& dataset, const Shape& shape) {
  const std::string action = "create dataset " + dataset;
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const int rank = static_cast<int>(sizes.size());
  const Hdf5Handle space(check(H5Screate_simple(rank, sizes.data(), nullptr), action));
  const Hdf5Handle links(check(H5Pcreate(H5P_LINK_CREATE), action));
  check(H5Pset_create_intermediate_group(links, 1), action);
  const Hdf5Handle layout(check(H5Pcreate(H5P_DATASET_CREATE), action));
  check(H5Pset_obj_track_times(layout, false), action);
  if (std::count(sizes.begin(), sizes.end(), 0) == 0) {
    std::vector<hsize_t> chunk = sizes;
    hsize_t room = (hsize_t{1} << 20) / sizeof(T);
    for (int axis = rank - 1; axis >= 0; --axis) {
      chunk[axis] = std::min(chunk[axis], room);
      room /= chunk[axis];
    }
    check(H5Pset_chunk(layout, rank, chunk.data()), action);
    check(H5Pset_fletcher32(layout), action);
  }
  const Hdf5Handle data(
      check(H5Dcreate2(file_, dataset.c_str(), nativeType<T>(), space, links, layout, H5P_DEFAULT), action));
}

template <class T>
void Hdf5File::writeRows(const std::string& dataset, std::int64_t firstRow, std::span<const T> values) {
  if (values.empty()) return;
  const std::string action = "write dataset " + dataset;
  const Shape whole = shape(dataset);
  std::vector<hsize_t> count(whole.begin(), whole.end());
  count[0] = values.size() / std::accumulate(count.begin() + 1, count.end(), hsize_t{1}, std::multiplies{});
  std::vector<hsize_t> start(count.size());
  start[0] = firstRow;
  Hdf5Handle data(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), action));
  const Hdf5Handle target(check(H5Dget_space(data), action));
  check(H5Sselect_hyperslab(target, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), action);
  const Hdf5Handle source(
      check(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), action));
  check(H5Dwrite(data, nativeType<T>(), source, target, H5P_DEFAULT, values.data()), action);
  check(H5Dclose(data.release()), action);  // Closing writes the cached chunks.
}

template <class T>
std::vector<T> Hdf5File::readAs(const std::string& dataset, std::int64_t type, std::size_t perValue) const {
  const std::string action = "read dataset " + dataset;
  const Shape sizes = shape(dataset);
  const double count =
      std::accumulate(sizes.begin(), sizes.end(), static_cast<double>(perValue), std::multiplies<double>{});
  if (count > mostValues(0) && perValue > 1) fail("dataset " + dataset + " holds too much text");
  requireMemory(Device::Cpu, count * sizeof(T), fmt::format("dataset {} of {}", dataset, path_.string()));
  std::vector<T> values(static_cast<std::size_t>(count));
  const Hdf5Handle data(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), action));
  if (!values.empty()) {
    check(H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), action);
  }
  return values;
}

template <class T>
std::vector<T> Hdf5File::read(const std::string& dataset) const {
  return readAs<T>(dataset, nativeType<T>());
}

template <class T>
std::vector<T> Hdf5File::readRows(const std::string& dataset, std::int64_t firstRow,
                                  std::int64_t rows) const {
  const std::string action = "read dataset " + dataset;
  const Shape whole = shape(dataset);
  std::vector<hsize_t> count(whole.begin(), whole.end());
  count.at(0) = rows;
  std::vector<hsize_t> start(count.size());
  start[0] = firstRow;
  const double size = std::accumulate(count.begin(), count.end(), 1.0, std::multiplies<double>{});
  requireMemory(Device::Cpu, size * sizeof(T), fmt::format("dataset {} of {}", dataset, path_.string()));
  std::vector<T> values(static_cast<std::size_t>(size));
  const Hdf5Handle data(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), action));
  const Hdf5Handle source(check(H5Dget_space(data), action));
  check(H5Sselect_hyperslab(source, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), action);
  const Hdf5Handle target(
      check(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), action));
  check(H5Dread(data, nativeType<T>(), target, source, H5P_DEFAULT, values.data()), action);
  return values;
}

std::vector<double> Hdf5File::readMember(const std::string& dataset, const std::string& member) const {
  const std::string action = fmt::format("read member {} of dataset {}", member, dataset);
  const Hdf5Handle data(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), action));
  const Hdf5Handle stored(check(H5Dget_type(data), action));
  // HDF5 would skip a member that the file lacks.
  if (H5Tget_member_index(stored, member.c_str()) < 0)
    fail(fmt::format("dataset {} has no member {}", dataset, member));
  const Hdf5Handle type(check(H5Tcreate(H5T_COMPOUND, sizeof(double)), action));
  check(H5Tinsert(type, member.c_str(), 0, H5T_NATIVE_DOUBLE), action);
  return readAs<double>(dataset, type);
}

std::vector<std::string> Hdf5File::readTexts(const std::string& dataset) const {
  const std::string action = "read dataset " + dataset;
  const Hdf5Handle data(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), action));
  const Hdf5Handle type(check(H5Dget_type(data), action));
  if (check(H5Tget_class(type), action) != H5T_STRING) fail("dataset " + dataset + " is not text");
  std::vector<std::string> texts;
  if (check(H5Tis_variable_str(type), action) > 0) {
    for (char* characters : readAs<char*>(dataset, type)) {
      const std::unique_ptr<char, herr_t (*)(void*)> owned(characters, H5free_memory);
      texts.emplace_back(owned ? owned.get() : "");
    }
    return texts;
  }
  const std::size_t length = H5Tget_size(type);
  const std::vector<char> all = readAs<char>(dataset, type, length);
  for (const char* first = all.data(); first != all.data() + all.size(); first += length)
    texts.emplace_back(first, std::find(first, first + length, '\0'));
  return texts;
}

std::vector<std::string> Hdf5File::datasets() const {
  std::vector<std::string> paths;
  const auto collect = [](hid_t, const char* name, const H5O_info_t* info, void* list) -> herr_t {
    if (std::ranges::count(std::string_view(name), '/') >= maxGroupDepth) return 1;
    if (info->type == H5O_TYPE_DATASET)
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
#if H5_VERSION_GE(1, 12, 0)
  const herr_t stopped = H5Ovisit3(file_, H5_INDEX_NAME, H5_ITER_INC, collect, &paths, H5O_INFO_BASIC);
#else
  const herr_t stopped = H5Ovisit2(file_, H5_INDEX_NAME, H5_ITER_INC, collect, &paths, H5O_INFO_BASIC);
#endif
  if (check(stopped, "list the datasets") > 0)
    fail(fmt::format("its groups are nested deeper than the limit of {} levels", maxGroupDepth));
  return paths;
}

bool Hdf5File::hasAttribute(const std::string& object, const std::string& name) const {
  return contains(object) && check(H5Aexists_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT),
                                   "look for attribute " + name) > 0;
}

std::vector<std::string> Hdf5File::attributeNames(const std::string& object) const {
  std::vector<std::string> names;
  if (!contains(object)) return names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate_by_name(file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names,
                           H5P_DEFAULT),
        "list the attributes of " + object);
  return names;
}

void Hdf5File::writeAttribute(const std::string& object, const std::string& name, std::int64_t type,
                              const void* value) {
  const std::string action = "write attribute " + name;
  if (!contains(object)) {
    const Hdf5Handle links(check(H5Pcreate(H5P_LINK_CREATE), action));
    check(H5Pset_create_intermediate_group(links, 1), action);
    const Hdf5Handle group(check(H5Gcreate2(file_, object.c_str(), links, H5P_DEFAULT, H5P_DEFAULT), action));
  }
  const Hdf5Handle owner(check(H5Oopen(file_, object.c_str(), H5P_DEFAULT), action));
  const Hdf5Handle space(check(H5Screate(H5S_SCALAR), action));
  const Hdf5Handle attribute(
      check(H5Acreate2(owner, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT), action));
  check(H5Awrite(attribute, type, value), action);
}

std::int64_t Hdf5File::openAttribute(const std::string& object, const std::string& name) const {
  const std::string action = "read attribute " + name;
  Hdf5Handle attribute(
      check(H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), action));
  const Hdf5Handle space(check(H5Aget_space(attribute), action));
  if (check(H5Sget_simple_extent_npoints(space), action) != 1)
    fail("attribute " + name + " is not one value");
  return attribute.release();
}

void Hdf5File::setText(const std::string& object, const std::string& name, const std::string& text) {
  const std::string action = "write attribute " + name;
  const Hdf5Handle type(check(H5Tcopy(H5T_C_S1), action));
  check(H5Tset_size(type, H5T_VARIABLE), action);
  check(H5Tset_cset(type, H5T_CSET_UTF8), action);
  const char* characters = text.c_str();
  writeAttribute(object, name, type, &characters);
}

std::string Hdf5File::text(const std::string& object, const std::string& name) const {
  const std::string action = "read attribute " + name;
  const Hdf5Handle attribute(openAttribute(object, name));
  const Hdf5Handle type(check(H5Aget_type(attribute), action));
  if (check(H5Tget_class(type), action) != H5T_STRING) fail("attribute " + name + " is not text");
  if (check(H5Tis_variable_str(type), action) == 0) {
    std::vector<char> fixed(H5Tget_size(type) + 1);
    check(H5Aread(attribute, type, fixed.data()), action);
    return fixed.data();
  }
  char* characters = nullptr;
  check(H5Aread(attribute, type, &characters), action);
  const std::unique_ptr<char, herr_t (*)(void*)> owned(characters, H5free_memory);
  return owned ? owned.get() : "";
}

template <class T>
void Hdf5File::setNumber(const std::string& object, const std::string& name, T value) {
  writeAttribute(object, name, nativeType<T>(), &value);
}

template <class T>
T Hdf5File::number(const std::string& object, const std::string& name) const {
  const Hdf5Handle attribute(openAttribute(object, name));
  T value{};
  check(H5Aread(attribute, nativeType<T>(), &value), "read attribute " + name);
  return value;
}

std::vector<double> Hdf5File::numbers(const std::string& object, const std::string& name) const {
  const std::string action = "read attribute " + name;
  const Hdf5Handle attribute(
      check(H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), action));
  const Hdf5Handle space(check(H5Aget_space(attribute), action));
  std::vector<double> values(check(H5Sget_simple_extent_npoints(space), action));
  if (!values.empty()) check(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), action);
  return values;
}

void Hdf5File::setFormat(const std::string& kind, int formatVersion) {
  setText("/", "format", kind);
  setNumber<std::int32_t>("/", "format_version", formatVersion);
  setText("/", "hpp_version", version);
}

int Hdf5File::requireFormat(const std::string& kind, int newestVersion) const {
  if (!hasAttribute("/", "format") || text("/", "format") != kind) fail("this is not an " + kind + " file");
  const int found = number<std::int32_t>("/", "format_version");
  if (found < 1 || found > newestVersion) {
    fail(fmt::format("its format version is {}, and this hpp reads 1 to {}", found, newestVersion));
  }
  return found;
}

#define HPP_INSTANTIATE(T)                                                                             \
  template void Hdf5File::createDataset<T>(const std::string&, const Shape&);                          \
  template void Hdf5File::writeRows<T>(const std::string&, std::int64_t, std::span<const T>);          \
  template std::vector<T> Hdf5File::read<T>(const std::string&) const;                                 \
  template std::vector<T> Hdf5File::readRows<T>(const std::string&, std::int64_t, std::int64_t) const; \
  template void Hdf5File::setNumber<T>(const std::string&, const std::string&, T);                     \
  template T Hdf5File::number<T>(const std::string&, const std::string&) const
HPP_INSTANTIATE(float);
HPP_INSTANTIATE(double);
HPP_INSTANTIATE(std::uint8_t);
HPP_INSTANTIATE(std::int32_t);
HPP_INSTANTIATE(std::int64_t);

}  // namespace hpp::detail
