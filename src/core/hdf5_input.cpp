#include "core/hdf5_input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "core/guarded_process.hpp"

namespace hpp::detail {
namespace {

using Kind = Hdf5Question::Kind;
using Sides = std::vector<hsize_t>;

/// A dataset may be packed, or left unwritten where it is zero, so a small file can claim any size.
double mostValues(double fileBytes) { return std::max(0x1p27, 1e4 * fileBytes); }

/// HDF5 takes some 4 kB for each chunk that it reads, written or not.
double mostChunks(double fileBytes) { return 0x1p16 + fileBytes / 8; }
constexpr double bytesPerChunk = 8e3;

/// HDF5 visits groups by recursion.
constexpr int maxGroupDepth = 100;

/// Groups, attributes and texts take some ten times more room in memory than in the file.
double metadataBytes(const std::filesystem::path& path) {
  std::error_code unknown;
  const auto fileBytes = static_cast<double>(file_size(path, unknown));
  return unknown ? 0 : std::min(16 * fileBytes, 512e6);
}

struct FixedPart {
  Kind kind;
  NumberType type;
  std::int64_t firstRow;
  std::int64_t rows;
  std::size_t objectBytes;
};

double product(const Sides& sides) {
  return std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies());
}

/// The product, as if no side were empty.
double volume(const Sides& sides) {
  return std::accumulate(sides.begin(), sides.end(), 1.0, [](double sofar, hsize_t side) {
    return sofar * std::max(static_cast<double>(side), 1.0);
  });
}

void appendText(std::string& list, std::string_view text) {
  list.append(text.substr(0, text.find('\0'))).push_back('\0');
}

/// The errno of asking for a reader's lock on the file, or 0.
int lockFailure(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int failure = flock(descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
  close(descriptor);
  return failure;
}

hid_t openFile(const std::filesystem::path& path) {
  const Hdf5Handle access(check(H5Pcreate(H5P_FILE_ACCESS), "start HDF5"));
  // With the default driver, HDF5 would share its state with a host program that has the same file open. The
  // other one often loses the cause of an error, so it serves only where that could happen.
  if (check(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL & ~H5F_OBJ_DATATYPE), "start HDF5") > 0)
    check(H5Pset_fapl_stdio(access), "start HDF5");
  // The lock keeps out a file that is half written, on those file systems that have locks.
  const int failure = lockFailure(path);
  check(H5Pset_file_locking(access, failure == 0 || failure == EWOULDBLOCK, true), "start HDF5");
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  if (file < 0 && failure == EWOULDBLOCK)
    throw Hdf5Failure("a program has it open for writing; close it there");
  return check(file, "open this as a complete HDF5 file");
}

/// An open dataset whose size its file can account for.
class Dataset {
 public:
  Dataset(hid_t file, const Hdf5Question& question)
      : name_(question.object),
        action_(question.action()),
        data_(check(H5Dopen2(file, name_.c_str(), H5P_DEFAULT), action_)),
        space_(check(H5Dget_space(data_), action_)),
        type_(check(H5Dget_type(data_), action_)),
        sides_(sidesOf(space_, action_)) {
    Sides largest(sides_.size());
    check(H5Sget_simple_extent_dims(space_, nullptr, largest.data()), action_);
    if (!std::ranges::equal(sides_, largest, std::less_equal()))
      fail("is damaged: it exceeds its largest shape");
    checkStorage();
  }

  [[nodiscard]] std::string shape() const {
    return {reinterpret_cast<const char*>(sides_.data()), sides_.size() * sizeof(hsize_t)};
  }

  [[nodiscard]] std::string values(hid_t type) const { return read(type, product(sides_), H5S_ALL, H5S_ALL); }

  [[nodiscard]] std::string rows(hid_t type, std::int64_t first, std::int64_t rows) const {
    Sides count = sides_;
    count.at(0) = rows;
    Sides start(count.size());
    start[0] = first;
    check(H5Sselect_hyperslab(space_, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), action_);
    const Hdf5Handle target(
        check(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), action_));
    return read(type, product(count), target, space_);
  }

  [[nodiscard]] std::string member(const std::string& member) const {
    // HDF5 would skip a member that the file lacks.
    if (H5Tget_member_index(type_, member.c_str()) < 0) fail("has no member " + member);
    const Hdf5Handle type(check(H5Tcreate(H5T_COMPOUND, sizeof(double)), action_));
    check(H5Tinsert(type, member.c_str(), 0, H5T_NATIVE_DOUBLE), action_);
    return values(type);
  }

  [[nodiscard]] std::string texts() const {
    if (check(H5Tget_class(type_), action_) != H5T_STRING) fail("is not text");
    const bool variable = check(H5Tis_variable_str(type_), action_) > 0;
    const std::size_t length = variable ? sizeof(char*) : H5Tget_size(type_);
    // Each text also costs its reader a std::string.
    if (product(sides_) * static_cast<double>(length + sizeof(std::string)) > mostValues(0))
      fail("holds too much text");
    const std::string all = values(type_);
    std::string list;
    for (std::size_t at = 0; at < all.size(); at += length) {
      char* characters = nullptr;
      if (variable) std::memcpy(static_cast<void*>(&characters), &all[at], length);
      const std::unique_ptr<char, herr_t (*)(void*)> owned(characters, H5free_memory);
      appendText(list, variable ? (owned ? owned.get() : "") : std::string_view(&all[at], length));
    }
    return list;
  }

 private:
  [[noreturn]] void fail(const std::string& complaint) const {
    throw Hdf5Failure(fmt::format("dataset {} {}", name_, complaint));
  }

  void checkStorage() {
    const Hdf5Handle layout(check(H5Dget_create_plist(data_), action_));
    const auto kind = check(H5Pget_layout(layout), action_);
    const auto valueBytes = static_cast<double>(H5Tget_size(type_));
    constexpr double widestNumber = 16;
    // The values of virtual and external datasets lie in other files, so this one's size says nothing of
    // them.
    if (kind == H5D_VIRTUAL || check(H5Pget_external_count(layout), action_) > 0) {
      workBytes_ = 1e9 + 4 * widestNumber * product(sides_);
      return;
    }
    hsize_t size = 0;
    const Hdf5Handle holder(check(H5Iget_file_id(data_), action_));  // Another file, if a link led there.
    check(H5Fget_filesize(holder, &size), action_);
    const auto fileBytes = static_cast<double>(size);
    const auto require = [&](double count, double most, const char* what) {
      if (count > most)
        fail(fmt::format("claims {:.3g} {}, more than the limit of {:.3g} for a file of its size", count,
                         what, most));
    };
    require(volume(sides_), mostValues(fileBytes), "values");
    if (kind != H5D_CHUNKED) {
      const auto stored = static_cast<double>(H5Dget_storage_size(data_));  // Zero if it was never written.
      if (stored > fileBytes || (stored > 0 && stored < product(sides_) * valueBytes))
        fail("is damaged: its shape does not fit its bytes");
      return;
    }
    Sides chunk(sides_.size());
    check(H5Pget_chunk(layout, static_cast<int>(chunk.size()), chunk.data()), action_);
    require(volume(chunk), mostValues(fileBytes), "values in a chunk");
    require(volume(sides_) / volume(chunk), mostChunks(fileBytes), "chunks");
    double chunks = 1;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis)
      chunks *= std::ceil(volume({sides_[axis]}) / volume({chunk[axis]}));
    // A chunk is held packed and unpacked, in a buffer that grows by doubling.
    workBytes_ = 4 * volume(chunk) * std::min(valueBytes, widestNumber) + bytesPerChunk * chunks;
  }

  [[nodiscard]] std::string read(hid_t type, double count, hid_t target, hid_t source) const {
    const double bytes = count * static_cast<double>(H5Tget_size(type));
    GuardedProcess::allow(bytes + workBytes_);
    std::string values(static_cast<std::size_t>(bytes), '\0');
    if (!values.empty()) check(H5Dread(data_, type, target, source, H5P_DEFAULT, values.data()), action_);
    return values;
  }

  std::string name_;
  std::string action_;
  Hdf5Handle data_;
  Hdf5Handle space_;
  Hdf5Handle type_;
  Sides sides_;
  double workBytes_ = 0;  ///< What HDF5 may take for itself in reading it.
};

std::string listDatasets(hid_t file) {
  std::string paths;
  const auto collect = [](hid_t, const char* name, const H5O_info_t* info, void* list) -> herr_t {
    if (std::ranges::count(std::string_view(name), '/') >= maxGroupDepth) return 1;
    if (info->type == H5O_TYPE_DATASET) appendText(*static_cast<std::string*>(list), std::string("/") + name);
    return 0;
  };
#if H5_VERSION_GE(1, 12, 0)
  const herr_t stopped = H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths, H5O_INFO_BASIC);
#else
  const herr_t stopped = H5Ovisit2(file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths, H5O_INFO_BASIC);
#endif
  if (check(stopped, "list the datasets") > 0)
    throw Hdf5Failure(fmt::format("its groups are nested deeper than the limit of {} levels", maxGroupDepth));
  return paths;
}

std::string listAttributes(hid_t file, const Hdf5Question& question) {
  std::string names;
  if (!hasObject(file, question.object)) return names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    appendText(*static_cast<std::string*>(list), name);
    return 0;
  };
  check(H5Aiterate_by_name(file, question.object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect,
                           &names, H5P_DEFAULT),
        question.action());
  return names;
}

std::string readAttribute(hid_t file, const Hdf5Question& question) {
  const std::string action = question.action();
  const auto require = [&](bool condition, const char* complaint) {
    if (!condition) throw Hdf5Failure(fmt::format("attribute {} {}", question.name, complaint));
  };
  const Hdf5Handle attribute(
      check(H5Aopen_by_name(file, question.object.c_str(), question.name.c_str(), H5P_DEFAULT, H5P_DEFAULT),
            action));
  const Hdf5Handle space(check(H5Aget_space(attribute), action));
  const hssize_t count = check(H5Sget_simple_extent_npoints(space), action);
  require(count == 1 || question.kind == Kind::AttributeValues, "is not one value");
  require(static_cast<double>(count) <= mostValues(0), "holds too many values");
  const auto read = [&](hid_t type) {
    std::string values(count * H5Tget_size(type), '\0');
    if (count > 0) check(H5Aread(attribute, type, values.data()), action);
    return values;
  };
  if (question.kind != Kind::AttributeText) return read(nativeType(question.type));
  const Hdf5Handle type(check(H5Aget_type(attribute), action));
  require(check(H5Tget_class(type), action) == H5T_STRING, "is not text");
  if (check(H5Tis_variable_str(type), action) == 0) {
    const std::string padded = read(type);
    return padded.substr(0, padded.find('\0'));
  }
  char* characters = nullptr;
  check(H5Aread(attribute, type, static_cast<void*>(&characters)), action);
  const std::unique_ptr<char, herr_t (*)(void*)> owned(characters, H5free_memory);
  return owned ? owned.get() : "";
}

}  // namespace

std::string Hdf5Question::packed() const {
  const FixedPart fixed{kind, type, firstRow, rows, object.size()};
  return std::string(reinterpret_cast<const char*>(&fixed), sizeof fixed) + object + name;
}

Hdf5Question Hdf5Question::unpacked(std::string_view bytes) {
  FixedPart fixed{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&fixed), sizeof fixed));
  return {.kind = fixed.kind,
          .object = std::string(bytes.substr(0, fixed.objectBytes)),
          .name = std::string(bytes.substr(fixed.objectBytes)),
          .type = fixed.type,
          .firstRow = fixed.firstRow,
          .rows = fixed.rows};
}

std::string Hdf5Question::action() const {
  switch (kind) {
    case Kind::Open:
      return "open it";
    case Kind::Contains:
      return "look for " + object;
    case Kind::HasAttribute:
      return "look for attribute " + name;
    case Kind::Datasets:
      return "list the datasets";
    case Kind::AttributeNames:
      return "list the attributes of " + object;
    case Kind::AttributeText:
    case Kind::AttributeValue:
    case Kind::AttributeValues:
      return "read attribute " + name;
    default:
      return name.empty() ? "read dataset " + object
                          : fmt::format("read member {} of dataset {}", name, object);
  }
}

std::string Hdf5Input::answer(const Hdf5Question& question) {
  const QuietHdf5 quiet;
  GuardedProcess::allow(metadataBytes(path_));
  try {
    return dispatch(question);
  } catch (const std::bad_alloc&) {
    throw Hdf5Failure(
        fmt::format("cannot {} (it is damaged, or too large for the memory)", question.action()));
  }
}

std::string Hdf5Input::dispatch(const Hdf5Question& question) {
  if (question.kind == Kind::Open) {
    file_.emplace(openFile(path_));
    return {};
  }
  const hid_t file = file_.value();
  const auto flag = [](bool value) { return std::string(1, static_cast<char>(value)); };
  switch (question.kind) {
    case Kind::Contains:
      return flag(hasObject(file, question.object));
    case Kind::HasAttribute:
      return flag(hasObject(file, question.object) &&
                  check(H5Aexists_by_name(file, question.object.c_str(), question.name.c_str(), H5P_DEFAULT),
                        question.action()) > 0);
    case Kind::Shape:
      return Dataset(file, question).shape();
    case Kind::Values:
      return question.name.empty() ? Dataset(file, question).values(nativeType(question.type))
                                   : Dataset(file, question).member(question.name);
    case Kind::Rows:
      return Dataset(file, question).rows(nativeType(question.type), question.firstRow, question.rows);
    case Kind::Texts:
      return Dataset(file, question).texts();
    case Kind::Datasets:
      return listDatasets(file);
    case Kind::AttributeNames:
      return listAttributes(file, question);
    default:
      return readAttribute(file, question);
  }
}

}  // namespace hpp::detail
