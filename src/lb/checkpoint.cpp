// A checkpoint is a signature, a format version and a series of records, in the machine's byte order. The
// first record is a Boost archive of Header. Each later one holds one field for a run of global node ids, so
// nothing depends on the blocks. A record's checksum is tested before anything reads its content.
#include "lb/checkpoint.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>

#include "lb/fluid_state.hpp"

namespace boost::serialization {

template <class Archive>
void serialize(Archive& archive, hpp::Particle& p, unsigned /*version*/) {
  archive& p.position& p.velocity& p.mass& p.friction& p.drift;
}

template <class Archive>
void serialize(Archive& archive, hpp::detail::ExactSum& sum, unsigned /*version*/) {
  for (std::int64_t& digit : sum.digits) archive& digit;
}

template <class Archive>
void serialize(Archive& archive, hpp::FluidParameters& p, unsigned /*version*/) {
  archive& p.viscosity& p.magicNumber& p.stokes& p.forceDensity& p.thermalEnergy& p.seed;
  for (std::optional<double>* rate : {&p.bulkViscosity, &p.oddGhostFactor, &p.evenGhostFactor}) {
    bool given = rate->has_value();
    double value = rate->value_or(0);
    archive& given& value;
    *rate = given ? std::optional(value) : std::nullopt;
  }
}

}  // namespace boost::serialization

namespace hpp::detail {
namespace {

constexpr std::string_view signature = "hpp fluid\n";
constexpr std::uint32_t formatVersion = 1;

struct Header {
  std::int32_t valueBytes = 0;
  Cell cells{};
  LatticeUnits units{};
  FluidParameters parameters{};
  std::int64_t steps = 0;
  std::int64_t couplings = 0;
  std::int32_t parity = 0;
  bool hasWalls = false;
  bool hasNodeForce = false;
  bool hasPendingForce = false;
  std::vector<Vector3<double>> wallVelocities{};
  std::vector<Vector3<double>> wallForces{};
  std::vector<Vector3<ExactSum>> pendingWallShares{};
  std::vector<Particle> particles{};
  std::vector<Vector3<double>> particleForces{};

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& valueBytes& cells& units.spacing& units.timeStep& units.density& parameters;
    archive& steps& couplings& parity& hasWalls& hasNodeForce& hasPendingForce;
    archive& wallVelocities& wallForces& pendingWallShares& particles& particleForces;
  }
};

enum class Content : std::uint32_t { Header, Populations, Words, NodeForce, PendingForce };

struct RecordLabel {
  Content content;
  std::uint32_t checksum;
  std::int64_t firstNode;
  std::uint64_t bytes;
};

std::uint32_t checksumOf(std::string_view data) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size());
}

template <class V>
void put(std::ostream& stream, const V& value) {
  stream.write(reinterpret_cast<const char*>(&value), sizeof(V));
}

void writeRecord(std::ostream& stream, Content content, std::int64_t firstNode, std::string_view data) {
  put(stream, RecordLabel{content, checksumOf(data), firstNode, data.size()});
  stream << data;
}

[[noreturn]] void refuseDamaged() { throw InputError("the fluid checkpoint is cut short or damaged"); }

class RecordReader {
 public:
  explicit RecordReader(std::istream& stream) : stream_(stream) {
    const std::streampos start = stream.tellg();
    end_ = stream.seekg(0, std::ios::end).tellg();
    if (!stream.seekg(start)) throw InputError("a fluid checkpoint needs a stream that can seek");
    if (take(signature.size()) != signature) throw InputError("this is not a fluid checkpoint");
    if (const auto version = get<std::uint32_t>(); version != formatVersion) {
      throw InputError(fmt::format("the fluid checkpoint's format version is {}, but this hpp reads {}",
                                   version, formatVersion));
    }
  }

  std::string read(Content content, std::int64_t firstNode) {
    const auto label = get<RecordLabel>();
    std::string data = take(label.bytes);
    if (label.content != content || label.firstNode != firstNode || label.checksum != checksumOf(data))
      refuseDamaged();
    return data;
  }

 private:
  std::string take(std::uint64_t bytes) {
    if (bytes > static_cast<std::uint64_t>(end_ - stream_.tellg())) refuseDamaged();
    std::string data(bytes, '\0');
    if (!stream_.read(data.data(), static_cast<std::streamsize>(bytes))) refuseDamaged();
    return data;
  }

  template <class V>
  V get() {
    V value;
    take(sizeof(V)).copy(reinterpret_cast<char*>(&value), sizeof(V));
    return value;
  }

  std::istream& stream_;
  std::streampos end_;
};

/// Calls visit(content, field) for each optional field that the checkpoint holds, in its order.
template <class T, class Visit>
void forEachOptionalField(const Header& header, FluidState<T>& state, const Visit& visit) {
  if (header.hasWalls) visit(Content::Words, state.words);
  if (header.hasNodeForce) visit(Content::NodeForce, state.nodeForce);
  if (header.hasPendingForce) visit(Content::PendingForce, state.pendingForce);
}

template <class V, class T, class Stage>
void saveField(std::ostream& stream, FluidState<T>& state, Content content, int components,
               const Stage& stage) {
  state.template forEachChunk<V>({0, state.nodeCount()}, components,
                                 [&](const NodeSelection& chunk, V* staged) {
                                   stage(chunk, staged);
                                   state.requireStable();
                                   std::string data(chunk.count * components * sizeof(V), '\0');
                                   copyBytes(state.context, data.data(), staged, data.size());
                                   writeRecord(stream, content, chunk.first, data);
                                 });
}

/// With no handle, only checks the records.
template <class V, class T>
void loadField(RecordReader& reader, FluidState<T>& state, Content content, int components,
               std::optional<FieldHandle<V>> handle) {
  state.template forEachChunk<V>({0, state.nodeCount()}, components,
                                 [&](const NodeSelection& chunk, V* staged) {
                                   const std::string data = reader.read(content, chunk.first);
                                   if (data.size() != chunk.count * components * sizeof(V)) refuseDamaged();
                                   if (!handle) return;
                                   copyBytes(state.context, staged, data.data(), data.size());
                                   state.copyNodes(*handle, chunk, staged, true);
                                 });
}

template <class T>
void loadFields(RecordReader& reader, const Header& header, FluidState<T>& state, bool apply) {
  loadField<T>(reader, state, Content::Populations, d3q19::size,
               apply ? std::optional(state.populations) : std::nullopt);
  forEachOptionalField(header, state, [&]<class V>(Content content, OptionalField<V>& field) {
    if (apply) state.use(field);
    loadField<V>(reader, state, content, field.components, apply ? field.handle : std::nullopt);
  });
}

template <class T>
void requireMatch(const Header& header, const FluidState<T>& state, const Particles* particles) {
  if (header.valueBytes != sizeof(T)) {
    throw InputError(fmt::format("the checkpoint is of a fluid in {} precision",
                                 header.valueBytes == 4 ? "single" : "double"));
  }
  if (header.cells != state.domain.cells) {
    throw InputError(fmt::format("the checkpoint is of a fluid of {} x {} x {} nodes", header.cells[0],
                                 header.cells[1], header.cells[2]));
  }
  if (header.units != state.domain.units) {
    throw InputError(fmt::format("the checkpoint is of a fluid with spacing {}, time step {} and density {}",
                                 header.units.spacing, header.units.timeStep, header.units.density));
  }
  if (particles == nullptr && !header.particles.empty()) {
    throw InputError(fmt::format("the checkpoint holds {} particles, but no set was given to take them",
                                 header.particles.size()));
  }
}

}  // namespace

template <class T>
void saveCheckpoint(std::ostream& stream, FluidState<T>& state, const Particles* particles) {
  state.requireStable();
  state.settleWallForces();
  const Header header{sizeof(T),
                      state.domain.cells,
                      state.domain.units,
                      state.parameters,
                      state.steps,
                      state.couplings,
                      state.parity(),
                      state.words.inUse,
                      state.nodeForce.inUse,
                      state.pendingForce.inUse,
                      state.wallVelocities,
                      state.wallForces,
                      state.pendingWallShares.toHost(state.context, std::ssize(state.wallVelocities)),
                      particles != nullptr ? particles->download() : std::vector<Particle>(),
                      particles != nullptr ? particles->forces() : std::vector<Vector3<double>>()};
  std::ostringstream archived;
  boost::archive::binary_oarchive(archived) << header;
  stream << signature;
  put(stream, formatVersion);
  writeRecord(stream, Content::Header, 0, archived.str());

  saveField<T>(stream, state, Content::Populations, d3q19::size, [&](const NodeSelection& chunk, T* staged) {
    state.readNodes(FluidQuantity::Populations, chunk, staged);
  });
  forEachOptionalField(header, state, [&]<class V>(Content content, OptionalField<V>& field) {
    saveField<V>(stream, state, content, field.components, [&](const NodeSelection& chunk, V* staged) {
      state.copyNodes(field.handle.value(), chunk, staged, false);
    });
  });
  if (!stream) throw Error("the fluid checkpoint could not be written");
}

template <class T>
void loadCheckpoint(std::istream& stream, FluidState<T>& state, Particles* particles) {
  RecordReader reader(stream);
  Header header;
  try {
    std::istringstream archived(reader.read(Content::Header, 0));
    boost::archive::binary_iarchive(archived) >> header;
  } catch (const boost::archive::archive_exception& error) {
    throw InputError(fmt::format("the fluid checkpoint is from an incompatible build: {}", error.what()));
  }
  requireMatch(header, state, particles);
  const std::streampos firstField = stream.tellg();
  loadFields(reader, header, state, false);

  state.setParameters(header.parameters);
  state.wallVelocities = header.wallVelocities;
  state.uploadWalls();
  state.restart();
  state.drop(state.words);
  state.drop(state.nodeForce);
  stream.seekg(firstField);
  loadFields(reader, header, state, true);
  state.findWallLinks();
  if (header.parity == 1) state.flipParity();
  state.steps = header.steps;
  state.couplings = header.couplings;
  state.wallForces = header.wallForces;
  copyBytes(state.context, state.pendingWallShares.data(), header.pendingWallShares.data(),
            std::span(header.pendingWallShares).size_bytes());
  if (particles != nullptr) {
    particles->upload(header.particles);
    copyBytes(particles->context(), particles->forceData(), header.particleForces.data(),
              std::span(header.particleForces).size_bytes());
  }
}

template void saveCheckpoint(std::ostream&, FluidState<float>&, const Particles*);
template void saveCheckpoint(std::ostream&, FluidState<double>&, const Particles*);
template void loadCheckpoint(std::istream&, FluidState<float>&, Particles*);
template void loadCheckpoint(std::istream&, FluidState<double>&, Particles*);

}  // namespace hpp::detail
