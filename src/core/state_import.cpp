// Opens the states that hpp 0.1 saved: versions 1 and 2 of the runs' Boost archives, and of the fluid's
// records. Those hold everything by position, so the structures here must never change.
#include "core/state_import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>

#include "core/checked_archive.hpp"

namespace hpp {
template <class Archive, class T, int N>
void serialize(Archive& archive, Vector<T, N>& vector, unsigned /*version*/) {
  for (T& value : vector.values) archive& value;
}
}  // namespace hpp

namespace hpp::detail {
namespace {

using Fields = std::vector<StateField>;
using FieldReader = std::function<void(const Fields&)>;
using Matrix = Matrix3<double>;
using Triples = std::vector<Vector3<double>>;

/// Boost heads the first object of each class with that class's version, so each needs a type of its own.
template <void (*Read)(CheckedArchive&, unsigned)>
struct Stored {
  void serialize(CheckedArchive& archive, unsigned version) { Read(archive, version); }
};

}  // namespace
}  // namespace hpp::detail

namespace boost::serialization {
template <void (*Read)(hpp::detail::CheckedArchive&, unsigned)>
struct version<hpp::detail::Stored<Read>> : mpl::int_<1> {};
}  // namespace boost::serialization

namespace hpp::detail {
namespace {

/// Appends a member of each type to the column of its name.
template <class... Members>
void readColumns(CheckedArchive& archive, std::string_view table,
                 const std::array<const char*, sizeof...(Members)>& names) {
  const char* const* name = names.data();
  const auto read = [&](auto member) {
    archive >> member;
    archive.values(fmt::format("{}{}", table, *name++), member);
  };
  (read(Members{}), ...);
}

template <void (*Read)(CheckedArchive&, unsigned)>
std::int64_t readList(CheckedArchive& archive) {
  std::vector<Stored<Read>> rows;
  archive >> rows;
  return std::ssize(rows);
}

void put(CheckedArchive& archive, const std::string& name, std::int64_t number) {
  archive.values(name, number);
}

void readLoad(CheckedArchive& archive, unsigned version) {
  readColumns<Matrix, double, std::int64_t, std::int64_t>(
      archive, "load ", {"velocity gradient", "time", "steps", "steps taken"});
  if (version > 0) {
    return readColumns<Matrix3<bool>, Matrix, int, int, int, Matrix, Matrix>(
        archive, "load ",
        {"stress given", "stress", "stress path", "stress measure", "kinematics", "deformation", "axes"});
  }
  const Matrix axes = identityMatrix<double>();
  archive.values("load axes", axes);
}

void readLatticeStrain(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<double, double>(archive, "lattice ", {"strain", "fraction"});
}

void readStep(CheckedArchive& archive, unsigned version) {
  readColumns<double, double, Deviator<double>, Matrix, Deviator<double>, double, Vector<double, 6>, double,
              double>(archive, "step ",
                      {"time", "strain", "stress", "deformation gradient", "correction", "stress error",
                       "component errors", "grain stress error", "texture error"});
  if (version == 0) return;
  readColumns<double, Matrix>(archive, "step ", {"pressure", "velocity gradient"});
  readList<readLatticeStrain>(archive);
}

void readGridStep(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<std::int64_t, int, double, double, double, Matrix>(
      archive, "grid ",
      {"iterations", "cuts", "residual", "temperature", "peak temperature", "permeability"});
}

void readRigidPath(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<Matrix, double>(archive, "rigid ", {"slope", "next deformation"});
}

void readElasticPath(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<Matrix, Matrix, double, double, double>(
      archive, "elastic ", {"last rate", "last given rate", "last time", "next time", "peak stress"});
}

template <void (*Read)(CheckedArchive&, unsigned)>
void readObject(CheckedArchive& archive) {
  Stored<Read> object;
  archive >> object;
}

/// Hands a field its numbers in the pieces that it takes, however they were stored.
template <class T>
class Filler {
 public:
  explicit Filler(const StateField& field) : field_(field) {}

  void add(std::span<const T> numbers) {
    while (!numbers.empty()) {
      const Share piece{first_, std::min(field_.pieceItems, field_.items - first_)};
      if (piece.count == 0) refuseDamagedState();
      const auto part = numbers.first(std::min(numbers.size(), piece.count * field_.width - held_.size()));
      held_.insert(held_.end(), part.begin(), part.end());
      numbers = numbers.subspan(part.size());
      if (std::ssize(held_) < piece.count * field_.width) return;
      handOver(field_, piece, std::exchange(held_, {}));
      first_ = piece.end();
    }
  }

 private:
  const StateField& field_;
  std::int64_t first_ = 0;
  std::vector<T> held_;
};

template <class T>
struct GrainChunk {
  std::int64_t firstId = 0;
  std::vector<T> columns;
  std::vector<std::uint8_t> symmetry;
  std::vector<std::uint32_t> order;

  void serialize(CheckedArchive& archive, unsigned /*version*/) {
    archive >> firstId >> columns >> symmetry >> order;
  }
};

/// A set of Taylor grains has the fields "order" and "symmetry", and then one for each column.
template <class T>
void readGrainSets(CheckedArchive& archive, const Fields& fields) {
  const auto startsSet = [](const StateField& field) { return field.name.ends_with("order"); };
  for (auto set = fields.begin(), end = set; set != fields.end(); set = end) {
    end = std::find_if(set + 1, fields.end(), startsSet);
    forEachPiece({0, set->items}, set->pieceItems, [&](const Share& piece) {
      GrainChunk<T> chunk;
      archive >> chunk;
      if (chunk.firstId != piece.first || std::ssize(chunk.columns) != (end - set - 2) * piece.count)
        refuseDamagedState();
      handOver(set[0], piece, std::move(chunk.order));
      handOver(set[1], piece, std::vector<std::uint32_t>(chunk.symmetry.begin(), chunk.symmetry.end()));
      for (auto column = set + 2; column != end; ++column)
        handOver(*column, piece, itemsOf(chunk.columns, {column - set - 2, 1}, piece.count));
    });
  }
}

/// Elastic crystals were stored as [tile][row][crystal], with the stretch before the slip.
template <class T>
void readTiles(CheckedArchive& archive, Fields fields) {
  constexpr std::int64_t tile = 32;
  constexpr std::int64_t pieceItems = 1 << 16;
  std::swap(fields.at(1), fields.at(2));
  std::vector<Filler<T>> fillers(fields.begin(), fields.end());
  std::int64_t rows = 0;
  for (const StateField& field : fields) rows += field.width;
  forEachPiece({0, fields[0].items}, pieceItems, [&](const Share& piece) {
    std::int64_t first = 0;
    std::vector<T> tiles;
    archive >> first >> tiles;
    if (first != piece.first || std::ssize(tiles) != (piece.count + tile - 1) / tile * tile * rows)
      refuseDamagedState();
    for (std::size_t place = 0, row = 0; place < fields.size(); row += fields[place++].width) {
      std::vector<T> numbers;
      for (std::int64_t at = 0; at < piece.count; ++at) {
        for (int i = 0; i < fields[place].width; ++i)
          numbers.push_back(tiles[(at / tile * rows + row + i) * tile + at % tile]);
      }
      fillers[place].add(numbers);
    }
  });
}

/// An array of a grid is its length and its numbers. It spans the consecutive fields of its components.
template <class T>
void readArrays(StateInput& input, std::span<const StateField> fields) {
  for (std::uint64_t left = 0; const StateField& field : fields) {
    if (left == 0) left = input.get<std::uint64_t>();
    if (left < static_cast<std::uint64_t>(field.items)) throw InputError("it was saved for another grid");
    left -= field.items;
    forEachPiece({0, field.items}, field.pieceItems, [&](const Share& piece) {
      handOver(field, piece, input.take<std::vector<T>>(piece.count));
    });
    if (&field == &fields.back() && left > 0) throw InputError("it was saved for another grid");
  }
}

void requireKnownVersion(std::int64_t version) {
  if (version < 1 || version > 2) {
    throw InputError(fmt::format(
        "the saved state has format version {}, and of the formats of 0.1.0 this hpp reads 1 and 2",
        version));
  }
}

std::int32_t readVersion(CheckedArchive& archive, Identity& identity) {
  std::int32_t version = 0;
  archive >> version;
  requireKnownVersion(version);
  archive >> identity;
  if (identity.empty()) refuseDamagedState();
  return version;
}

FieldReader importStage(StateInput input, const std::shared_ptr<CheckedArchive>& archive,
                        const std::string& stage, bool single) {
  if (stage == "elastic points")
    return [=](const Fields& fields) {
      (fields.at(0).isSingle ? readTiles<float> : readTiles<double>)(*archive, fields);
    };
  std::vector<double> numbers;
  *archive >> numbers;
  const auto read = single ? readArrays<float> : readArrays<double>;
  if (stage == "mechanics") {
    // The orientations and slips come first. The other four arrays follow from them, by another solver.
    return [=](const Fields& fields) mutable {
      read(input, fields);
      for (int array = 0; array < 4; ++array) {
        const auto length = input.get<std::uint64_t>();
        if (length != 0 && length != fields.size() * fields.at(0).items) refuseDamagedState();
        input.skip(length * (single ? sizeof(float) : sizeof(double)));
      }
    };
  }
  if (stage != "flow") return [=](const Fields& fields) mutable { read(input, fields); };
  if (numbers.size() != 15) refuseDamagedState();
  archive->values.column("sides", std::span(numbers).first(3), std::identity());
  for (const double nodes : std::span(numbers).subspan(3, 3))
    put(*archive, "nodes", nodes >= 0 && nodes < 0x1p31 ? static_cast<std::int64_t>(nodes) : -1);
  archive->values.column("permeability", std::span(numbers).last(9), std::identity());
  // The flux's three components come first, and the lattice's flows follow in an archive of their own.
  return [=](const Fields& fields) mutable {
    read(input, std::span(fields).first(3));
    Identity ignored;
    CheckedArchive lattice(input.stream, archive->values);
    readVersion(lattice, ignored);
    lattice >> numbers;
    read(input, std::span(fields).subspan(3));
  };
}

/// Tells a file of another kind from a damaged one, and leaves the stream where it was.
void requireArchive(StateInput& input) {
  constexpr std::string_view opening{"\x16\0\0\0\0\0\0\0se", 10};  // It is as long as the other signatures.
  const std::streampos start = input.stream.tellg();
  if (input.take<std::string>(opening.size()) != opening)
    throw InputError("this is not a saved state of hpp");
  input.stream.seekg(start);
}

FieldReader importArchive(StateInput input, Identity& identity, StateValues& values) {
  const auto archive = std::make_shared<CheckedArchive>(input.stream, values);
  const std::int32_t version = readVersion(*archive, identity);
  const bool single = std::ranges::count(identity, Identity::value_type("precision", "single")) > 0;
  const std::string model = identity[0].first;
  if (model == "stage") return importStage(input, archive, identity[0].second, single);
  put(*archive, "load length", readList<readLoad>(*archive));
  put(*archive, "step length", readList<readStep>(*archive));
  put(*archive, "lattice length", std::ssize(archive->values.words["lattice strain"]));
  if (model == "number of phases") {
    readColumns<Vector<double, 4>, Deviator<double>, std::int64_t>(
        *archive, "", {"frame", "last direction", "substeps until sort"});
    if (version > 1) readObject<readRigidPath>(*archive);
    return [=](const Fields& fields) {
      (single ? readGrainSets<float> : readGrainSets<double>)(*archive, fields);
    };
  }
  // A grid's state serves every evaluator.
  if (model == "grid")
    std::erase_if(identity,
                  [](const auto& fact) { return fact.first == "evaluator" || fact.first == "database"; });
  if (model == "grid") put(*archive, "grid length", readList<readGridStep>(*archive));
  if (model == "grid" && version > 1) readObject<readRigidPath>(*archive);
  if (model != "grid" || version > 1) readObject<readElasticPath>(*archive);
  return [](const Fields& /*none*/) {};
}

void readParticle(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<Vector3<double>, Vector3<double>, double, double, Vector3<double>>(archive, "particles",
                                                                                 {"", "", "", "", ""});
}

void readExactSum(CheckedArchive& archive, unsigned /*version*/) {
  for (int digit = 0; digit < 5; ++digit) readColumns<std::int64_t>(archive, "wall ", {"pending share"});
}

void readFluidParameters(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<double, double, bool, Vector3<double>, double, std::uint64_t, bool, double, bool, double, bool,
              double>(archive, "",
                      {"viscosity", "magic number", "stokes", "force density", "thermal energy", "seed",
                       "has bulk viscosity", "bulk viscosity", "has odd ghost factor", "odd ghost factor",
                       "has even ghost factor", "even ghost factor"});
}

void readFluidHeader(CheckedArchive& archive, unsigned /*version*/) {
  readColumns<std::int32_t, Vector3<std::int64_t>, double, double, double>(
      archive, "", {"value bytes", "cells", "spacing", "time step", "density"});
  readObject<readFluidParameters>(archive);
  readColumns<std::int64_t, std::int64_t, std::int32_t, bool, bool, bool>(
      archive, "", {"steps", "couplings", "parity", "has walls", "has node force", "has pending force"});
  Triples velocities;
  Triples forces;
  Triples particleForces;
  std::vector<Vector3<Stored<readExactSum>>> shares;
  archive >> velocities >> forces >> shares;
  put(archive, "particle count", readList<readParticle>(archive));
  archive >> particleForces;
  archive.values.list("wall velocity", velocities);
  archive.values.list("wall force", forces);
  archive.values.column("particle forces", particleForces, std::identity());
}

/// A record of the fluid is a label and its data, of one kind of content for a run of nodes or particles.
template <class Container>
Container readFluidRecord(StateInput& input) {
  struct Label {
    std::uint32_t content;
    std::uint32_t checksum;
    std::int64_t firstId;
    std::uint64_t bytes;
  };
  const auto label = input.get<Label>();
  constexpr std::size_t each = sizeof(typename Container::value_type);
  auto data = input.take<Container>(label.bytes / each);
  if (label.bytes == 0 ||
      label.checksum != crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size() * each))
    refuseDamagedState();
  return data;
}

template <class T>
void readFluidField(StateInput& input, const StateField& field) {
  Filler<T> filler(field);
  for (std::int64_t left = field.items * field.width; left > 0;) {
    const auto numbers = readFluidRecord<std::vector<T>>(input);
    filler.add(numbers);
    left -= std::ssize(numbers);
  }
}

/// Version 1 holds the particles in its header. In version 2 they follow the fields, each after its id.
FieldReader importFluid(StateInput input, Identity& identity, StateValues& values) {
  const auto version = input.get<std::uint32_t>();
  requireKnownVersion(version);
  std::istringstream header(readFluidRecord<std::string>(input));
  CheckedArchive archive(header, values);
  readObject<readFluidHeader>(archive);
  identity = {{"model", "fluid"}};
  if (version == 2) values.words["particle count"] = readFluidRecord<std::vector<std::int64_t>>(input);
  const bool floats = values.words["value bytes"][0] == sizeof(float);
  const auto asReals = [](const std::vector<std::int64_t>& words) {
    std::vector<double> reals(words.size());
    std::ranges::transform(words, reals.begin(),
                           [](std::int64_t word) { return std::bit_cast<double>(word); });
    return reals;
  };
  return [=, particles = asReals(values.words["particles"]),
          forces = asReals(values.words["particle forces"])](const Fields& fields) mutable {
    for (const StateField& field : std::span(fields).first(fields.size() - 1)) {
      (field.name == "flags"           ? readFluidField<std::uint32_t>
       : field.name == "pending force" ? readFluidField<std::int64_t>
       : floats                        ? readFluidField<float>
                                       : readFluidField<double>)(input, field);
    }
    constexpr std::size_t width = 11;  // A particle's numbers; its force has three more.
    Filler<double> filler(fields.back());
    if (version == 1 && forces.size() * width != particles.size() * 3) refuseDamagedState();
    for (std::int64_t id = 0; id < fields.back().items && version == 1; ++id) {
      filler.add(std::span(particles).subspan(id * width, width));
      filler.add(std::span(forces).subspan(id * 3, 3));
    }
    for (std::int64_t id = 0; id < fields.back().items && version == 2;) {
      for (const auto& record : readFluidRecord<std::vector<Vector<double, 1 + width + 3>>>(input)) {
        if (std::bit_cast<std::int64_t>(record[0]) != id++) refuseDamagedState();
        filler.add(std::span(record.values).subspan(1));
      }
    }
  };
}

template <class Action>
auto refusingDamage(const Action& action) {
  try {
    return action();
  } catch (const boost::archive::archive_exception&) {
    refuseDamagedState();
  }
}

}  // namespace

FieldReader importState(StateInput input, Identity& identity, StateValues& values) {
  const FieldReader read = refusingDamage([&] {
    if (input.startsWith("hpp fluid\n")) return importFluid(input, identity, values);
    requireArchive(input);
    return importArchive(input, identity, values);
  });
  return [read](const Fields& fields) { refusingDamage([&] { read(fields); }); };
}

}  // namespace hpp::detail
