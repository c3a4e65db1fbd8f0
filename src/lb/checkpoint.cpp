// A checkpoint is a signature, a format version and a series of records, in the machine's byte order. The
// first record is a Boost archive of Header. Each later one holds one field for a run of global node ids, so
// nothing depends on the blocks. A record's checksum is tested before anything reads its content.
//
// In version 1 the header holds the particles. Version 2 is for more than a rank should hold at once: a
// record of their number follows the header, and records for runs of their ids follow the fields.
#include "lb/checkpoint.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>

#include "core/checked_archive.hpp"
#include "lb/checks.hpp"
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

namespace hpp::detail::inline lb {
namespace {

constexpr std::string_view signature = "hpp fluid\n";
constexpr std::uint32_t particlesInHeader = 1;
constexpr std::uint32_t particlesInRecords = 2;
constexpr std::int64_t particlesPerChunk = 1 << 16;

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

enum class Content : std::uint32_t {
  Header,
  Populations,
  Words,
  NodeForce,
  PendingForce,
  ParticleCount,
  Particles
};

struct RecordLabel {
  Content content;
  std::uint32_t checksum;
  std::int64_t firstId;
  std::uint64_t bytes;
};

std::uint32_t checksumOf(std::string_view data) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size());
}

template <class V>
std::string_view bytesOf(const V* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(V)};
}

/// All ranks make the calls, and the first one's data is written.
struct RecordWriter {
  const ExecutionContext& context;
  const std::function<void(std::string_view)>& append;

  void start(std::uint32_t version) const {
    onFirstRank(context, [&] { append(std::string(signature).append(bytesOf(&version))); });
  }

  void write(Content content, std::int64_t firstId, std::string_view data) const {
    onFirstRank(context, [&] {
      const RecordLabel label{content, checksumOf(data), firstId, data.size()};
      append(bytesOf(&label));
      append(data);
    });
  }
};

[[noreturn]] void refuseDamaged() { throw InputError("the fluid checkpoint is cut short or damaged"); }

class RecordReader {
 public:
  explicit RecordReader(std::istream& stream) : stream_(stream) {
    const std::streampos start = stream.tellg();
    end_ = stream.seekg(0, std::ios::end).tellg();
    if (!stream.seekg(start)) throw InputError("a fluid checkpoint needs a stream that can seek");
    if (take(signature.size()) != signature) throw InputError("this is not a fluid checkpoint");
    version_ = get<std::uint32_t>();
    if (version_ != particlesInHeader && version_ != particlesInRecords) {
      throw InputError(
          fmt::format("the fluid checkpoint's format version is {}, but this hpp reads {} and {}", version_,
                      particlesInHeader, particlesInRecords));
    }
  }

  [[nodiscard]] std::uint32_t version() const { return version_; }

  std::string read(Content content, std::int64_t firstId) {
    const RecordLabel label = nextLabel(content, firstId);
    std::string data = take(label.bytes);
    if (label.checksum != checksumOf(data)) refuseDamaged();
    return data;
  }

  /// A record of `count` values; or, unless it is `wanted`, none.
  template <class V>
  std::vector<V> read(Content content, std::int64_t firstId, std::int64_t count, bool wanted = true) {
    const RecordLabel label = nextLabel(content, firstId);
    if (label.bytes != count * sizeof(V)) refuseDamaged();
    const auto bytes = static_cast<std::streamsize>(label.bytes);
    std::vector<V> values(wanted ? count : 0);
    if (!(wanted ? stream_.read(reinterpret_cast<char*>(values.data()), bytes)
                 : stream_.seekg(bytes, std::ios::cur)) ||
        (wanted && label.checksum != checksumOf(bytesOf(values.data(), count)))) {
      refuseDamaged();
    }
    return values;
  }

 private:
  RecordLabel nextLabel(Content content, std::int64_t firstId) {
    const auto label = get<RecordLabel>();
    if (label.content != content || label.firstId != firstId) refuseDamaged();
    requireLeft(label.bytes);
    return label;
  }

  void requireLeft(std::uint64_t bytes) {
    if (bytes > static_cast<std::uint64_t>(end_ - stream_.tellg())) refuseDamaged();
  }

  std::string take(std::uint64_t bytes) {
    requireLeft(bytes);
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
  std::uint32_t version_ = 0;
};

/// Calls visit(content, field) for each optional field that the checkpoint holds, in its order.
template <class T, class Visit>
void forEachOptionalField(const Header& header, FluidState<T>& state, const Visit& visit) {
  if (header.hasWalls) visit(Content::Words, state.words);
  if (header.hasNodeForce) visit(Content::NodeForce, state.nodeForce);
  if (header.hasPendingForce) visit(Content::PendingForce, state.pendingForce);
}

/// read(nodes, values) fills values for the nodes that a rank names.
template <class V, class T, class Read>
void saveField(const RecordWriter& writer, FluidState<T>& state, Content content, int components,
               const Read& read) {
  for (std::int64_t first = 0; first < state.nodeCount(); first += nodesPerChunk) {
    const NodeSelection chunk = state.allNodes().part(first, state.context.rank() == 0 ? nodesPerChunk : 0);
    std::vector<V> values(chunk.count * components);
    read(chunk, values.data());
    writer.write(content, first, bytesOf(values.data(), values.size()));
  }
}

/// With no handle, only checks the records. A rank passes over those that hold none of its nodes.
template <class V, class T>
void loadField(RecordReader& reader, const Header& header, FluidState<T>& state, Content content,
               int components, std::optional<FieldHandle<V>> handle) {
  for (std::int64_t first = 0; first < state.nodeCount(); first += nodesPerChunk) {
    const NodeSelection chunk = state.allNodes().part(first, nodesPerChunk);
    const std::vector<V> values =
        reader.read<V>(content, first, chunk.count * components, chunk.mayMeet(state.ownNodes));
    if constexpr (std::is_same_v<V, std::uint32_t>) {
      const auto isKnown = [&](V word) { return flagOfWord(word) < std::ssize(header.wallVelocities); };
      if (!std::ranges::all_of(values, isKnown)) refuseDamaged();
    }
    if (!handle || values.empty()) continue;
    Buffer<V> staged(state.context, values);
    state.copyNodes(*handle, chunk, staged.data(), true);
    state.context.synchronize();
  }
}

/// The chunk of all ranks' particles that starts at an id, on the first rank. Both are in order of id.
std::vector<ParticleRecord> gatherChunk(const ExecutionContext& context,
                                        const std::vector<ParticleRecord>& own, std::int64_t first) {
  const auto from = [&](std::int64_t id) {
    return std::ranges::lower_bound(own, id, {}, &ParticleRecord::id);
  };
  std::vector<ParticleRecord> chunk =
      gatherToFirst(context, std::vector<ParticleRecord>(from(first), from(first + particlesPerChunk)));
  std::ranges::sort(chunk, {}, &ParticleRecord::id);
  return chunk;
}

/// This rank's even share of them. The next coupling moves them to the ranks of their nodes.
std::vector<ParticleRecord> readParticles(RecordReader& reader, const Header& header, std::int64_t count,
                                          const ExecutionContext& context) {
  const Share share = shareOf(context, count);
  std::vector<ParticleRecord> own;
  if (reader.version() == particlesInHeader) {
    for (std::int64_t id = share.first; id < share.end(); ++id)
      own.push_back({id, header.particles[id], header.particleForces.at(id)});
    return own;
  }
  for (std::int64_t first = 0; first < count; first += particlesPerChunk) {
    const Share chunk{first, std::min(particlesPerChunk, count - first)};
    const Share wanted = overlap(chunk, share);
    const auto records =
        reader.read<ParticleRecord>(Content::Particles, first, chunk.count, wanted.count > 0);
    for (std::int64_t id = wanted.first; id < wanted.end(); ++id) {
      if (own.emplace_back(records[id - first]).id != id) refuseDamaged();
    }
  }
  return own;
}

Header readHeader(RecordReader& reader) {
  Header header;
  try {
    std::istringstream archived(reader.read(Content::Header, 0));
    CheckedArchive(archived) >> header;
  } catch (const boost::archive::archive_exception& error) {
    throw InputError(fmt::format("the fluid checkpoint is from an incompatible build: {}", error.what()));
  }
  const std::size_t walls = header.wallVelocities.size();
  const auto isCount = [](std::int64_t count) { return count >= 0 && count < std::int64_t{1} << 62; };
  if (walls == 0 || header.wallForces.size() != walls || header.pendingWallShares.size() != walls ||
      header.particleForces.size() != header.particles.size() || !isCount(header.steps) ||
      !isCount(header.couplings))
    refuseDamaged();
  return header;
}

template <class T>
void loadFields(RecordReader& reader, const Header& header, FluidState<T>& state, bool apply) {
  loadField<T>(reader, header, state, Content::Populations, d3q19::size,
               apply ? std::optional(state.populations) : std::nullopt);
  forEachOptionalField(header, state, [&]<class V>(Content content, OptionalField<V>& field) {
    loadField<V>(reader, header, state, content, field.components, apply ? field.handle : std::nullopt);
  });
}

template <class T>
void requireMatch(const Header& header, const FluidState<T>& state) {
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
}

}  // namespace

template <class T>
void saveCheckpoint(FluidState<T>& state, const Particles* particles,
                    const std::function<void(std::string_view)>& append) {
  const ExecutionContext& context = state.context;
  state.requireStable();
  state.settleWallForces();
  Header header{sizeof(T),
                state.domain.cells,
                state.domain.units,
                state.parameters,
                state.steps,
                state.couplings,
                state.parity,
                state.words.inUse,
                state.nodeForce.inUse,
                state.pendingForce.inUse,
                state.wallVelocities,
                state.wallForces,
                state.pendingWallShares.toHost(context, std::ssize(state.wallVelocities))};
  sumOverRanks(context, header.pendingWallShares);
  std::vector<ParticleRecord> own;
  if (particles != nullptr) {
    requireSameRanks(*particles, context);
    requireSound(*particles);
    own = recordsOf(particles->context(), arraysOf(*particles));
  }
  const std::int64_t particleCount = particles != nullptr ? particles->size() : 0;
  const bool inRecords = particleCount > particlesPerChunk;
  if (!inRecords) {
    for (const ParticleRecord& record : gatherChunk(context, own, 0)) {
      header.particles.push_back(record.particle);
      header.particleForces.push_back(record.force);
    }
  }
  std::ostringstream archived;
  boost::archive::binary_oarchive(detail::ArchiveHeader::write(archived), boost::archive::no_header)
      << header;
  const RecordWriter writer{context, append};
  writer.start(inRecords ? particlesInRecords : particlesInHeader);
  writer.write(Content::Header, 0, archived.str());
  if (inRecords) writer.write(Content::ParticleCount, 0, bytesOf(&particleCount));

  saveField<T>(writer, state, Content::Populations, d3q19::size, [&](const NodeSelection& chunk, T* values) {
    state.read(FluidQuantity::Populations, chunk, values);
  });
  forEachOptionalField(header, state, [&]<class V>(Content content, OptionalField<V>& field) {
    saveField<V>(writer, state, content, field.components, [&](const NodeSelection& chunk, V* values) {
      state.readStored(field.handle.value(), field.components, chunk, values);
    });
  });
  for (std::int64_t first = 0; inRecords && first < particleCount; first += particlesPerChunk) {
    const std::vector<ParticleRecord> chunk = gatherChunk(context, own, first);
    writer.write(Content::Particles, first, bytesOf(chunk.data(), chunk.size()));
  }
}

template <class T>
void loadCheckpoint(std::istream& stream, FluidState<T>& state, Particles* particles) {
  const ExecutionContext& context = state.context;
  if (particles != nullptr) requireSameRanks(*particles, context);
  std::optional<RecordReader> opened;
  Header header;
  std::streampos firstField;
  std::int64_t particleCount = 0;
  std::vector<ParticleRecord> own;
  failTogether(context, [&] {
    RecordReader& reader = opened.emplace(stream);
    header = readHeader(reader);
    requireMatch(header, state);
    particleCount = reader.version() == particlesInHeader
                        ? std::ssize(header.particles)
                        : reader.read<std::int64_t>(Content::ParticleCount, 0, 1)[0];
    if (particleCount < 0 || particleCount > std::int64_t{1} << 40) refuseDamaged();
    if (particles == nullptr && particleCount > 0) {
      throw InputError(
          fmt::format("the checkpoint holds {} particles, but no set was given to take them", particleCount));
    }
    firstField = stream.tellg();
    loadFields(reader, header, state, false);
    own = readParticles(reader, header, particleCount, context);
    for (const ParticleRecord& record : own) {
      if (!isSound(record.particle, record.force)) refuseDamaged();
    }
  });
  const std::streampos end = stream.tellg();

  state.setParameters(header.parameters);
  state.wallVelocities = header.wallVelocities;
  state.uploadWalls();
  state.restart();
  state.drop(state.words);
  state.drop(state.nodeForce);
  forEachOptionalField(header, state, [&](Content /*content*/, auto& field) { state.use(field); });
  failTogether(context, [&] {
    stream.seekg(firstField);
    loadFields(opened.value(), header, state, true);
    stream.seekg(end);
  });
  state.findWallLinks();
  if (header.parity == 1) state.flipParity();
  state.steps = header.steps;
  state.couplings = header.couplings;
  state.wallForces = header.wallForces;
  if (context.rank() == 0) {
    copyBytes(context, state.pendingWallShares.data(), header.pendingWallShares.data(),
              std::span(header.pendingWallShares).size_bytes());
  }
  if (particles != nullptr) assignParticles(*particles, particleCount, own);
}

template void saveCheckpoint(FluidState<float>&, const Particles*,
                             const std::function<void(std::string_view)>&);
template void saveCheckpoint(FluidState<double>&, const Particles*,
                             const std::function<void(std::string_view)>&);
template void loadCheckpoint(std::istream&, FluidState<float>&, Particles*);
template void loadCheckpoint(std::istream&, FluidState<double>&, Particles*);

}  // namespace hpp::detail::inline lb
