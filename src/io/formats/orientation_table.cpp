// The rows of a table: CSV with any usual separator, or columns set off by blanks as MTEX and Neper write.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/quaternion_of_matrix.hpp"
#include "io/formats/odf_table.hpp"
#include "io/formats/orientation_columns.hpp"

namespace hpp::detail::inline io {
namespace {

using Role = OrientationColumns::Role;

/// Whether the first two numbers of the rows are a net of directions over half a sphere, and the third varies
/// over it as an intensity does.
bool formsPoleFigure(const std::vector<EulerAngles<double>>& rows) {
  constexpr std::size_t mostValues = 1000;
  std::set<double> values[3];
  for (const EulerAngles<double>& row : rows) {
    for (int at = 0; at < 3; ++at) {
      if (values[at].size() <= mostValues) values[at].insert(row[at]);
    }
    if (values[0].size() > mostValues || values[1].size() > mostValues) return false;
  }
  std::set<std::pair<double, double>> directions;
  for (const EulerAngles<double>& row : rows) directions.emplace(row[0], row[1]);
  const auto [polar, azimuth] = std::minmax(*values[0].rbegin(), *values[1].rbegin());
  return values[0].size() > 2 && values[1].size() > 2 && values[2].size() > 2 && polar <= 90 &&
         azimuth > 6.3 && directions.size() == rows.size() &&
         10 * rows.size() >= 8 * values[0].size() * values[1].size();
}

/// Any representation but Euler angles. `turn` is the unit of an angle about an axis.
Quaternion<double> toRotation(const TextFile& file, Representation representation,
                              const std::array<double, 9>& values, double turn) {
  const auto requireUnit = [&](double length, const char* what) {
    if (std::abs(length - 1) > unitTolerance)
      file.failHere(fmt::format("the {} has the length {:g}, not 1", what, length));
  };
  const Vector3<double> vector{values[0], values[1], values[2]};
  if (representation == Representation::Matrix) {
    Matrix3<double> given{};  // The rows hold Bunge's g, which is its transpose.
    for (int at = 0; at < 9; ++at) given[at % 3][at / 3] = values[at];
    const Quaternion<double> q = toQuaternion(given);
    const Matrix3<double> transposed = rotationMatrix(q);
    for (int at = 0; at < 9; ++at) {
      if (!(std::abs(transposed[at % 3][at / 3] - values[at]) <= unitTolerance))
        file.failHere("the nine numbers are not a rotation matrix");
    }
    return q;
  }
  if (representation == Representation::Rodrigues) {
    if (!std::isfinite(norm(vector))) file.failHere("the Rodrigues vector is too long");
    return fromRodrigues(vector);
  }
  if (representation == Representation::AxisAngle) {
    if (values[3] == 0) return {1, 0, 0, 0};
    requireUnit(norm(vector), "axis");
    if (std::abs(values[3]) > 720) file.failHere("the angle is beyond 720");
    if (std::abs(turn * values[3]) > 4 * pi + unitTolerance)
      file.failHere(fmt::format("the angle is said to be in radians, but exceeds 4 pi; {}", askForUnit));
    return fromRotationVector(turn * values[3] * normalized(vector));
  }
  const Quaternion<double> q{values[0], values[1], values[2], values[3]};
  requireUnit(norm(q), "quaternion");
  return q;
}

class TableReader {
 public:
  TableReader(TextFile& file, const TextureOptions& options)
      : file_(file),
        options_(options),
        table_(file),
        columns_(findOrientationColumns(file, table_, options)),
        radians_((options.angles ? options.angles : columns_.unit) == AngleUnit::Radians) {}

  Scan read() && {
    chooseAmount();
    while (table_.next()) readRow();
    numberPhases();
    if (columns_.holdsEulerAngles()) convertAngles();
    if (columns_.representation == Representation::AxisAngle && !options_.angles && !radians_ &&
        largestTurn_ > 0 && largestTurn_ < 2 * pi * degree) {
      file_.fail(fmt::format("no angle exceeds 2 pi, so they could be radians; {}", askForUnit));
    }
    refuseUnnamedOdf();
    const TablePreamble& preamble = columns_.preamble;
    const bool isOdf =
        amount_ == Role::Density || (amount_ == Role::Value && (preamble.isOdf || fillsEulerGrid(angles_)));
    if (isOdf && lineWithoutValue_ > 0)
      file_.fail(fmt::format("the density in line {} is not a finite number", lineWithoutValue_));
    if (isOdf) {
      integrateOdf(file_, angles_, preamble.sampleSymmetry, options_.odfNodes, scan_);
    } else if (options_.odfNodes) {
      file_.fail("the option odf_nodes applies only to ODF tables; name the column of densities density");
    } else if (amount_ == Role::Value) {
      dropAmounts();
    } else if (amount_ == Role::Size || amount_ == Role::Diameter) {
      weighBySize();
    }
    noteIgnoredColumns();
    scan_.format = fmt::format("{} of {}", isOdf ? "ODF table" : "table", contentName());
    scan_.hexAxis = preamble.hexAxis;
    return std::move(scan_);
  }

 private:
  [[nodiscard]] std::size_t place(Role role) const { return columns_.of[role].value_or(SIZE_MAX); }
  [[nodiscard]] std::string_view field(Role role) const {
    const std::string_view text = table_.cell(place(role));
    if (role != Role::PhaseName || text.empty() || table_.hasHeader() || table_.separator() != blanks)
      return text;
    // A grain file ends each row with its phase's name, which may hold blanks.
    return trimmed(file_.line().substr(text.data() - file_.line().data()));
  }

  /// The first of the roles from Weight to Diameter that the table has gives the rows their weights.
  void chooseAmount() {
    auto& of = columns_.of;
    if (options_.minConfidence && !of[Role::Confidence])
      file_.fail("the option min_confidence applies only to .ang maps and tables with a CI column");
    if (of[Role::Weight] && of[Role::Density])
      file_.fail("it has both a weight and a density; choose with weight_column or --weight-column");
    Places numbers = columns_.rotation;
    for (const Role role : {Role::Weight, Role::Density, Role::Value, Role::Size, Role::Diameter}) {
      if (amount_ != Role::Other) of[role].reset();
      if (!of[role]) continue;
      amount_ = role;
      numbers.push_back(place(role));
    }
    table_.useColumns(numbers, columns_.rotation);
  }

  /// Densities on a grid of Euler angles are no weights, and without them the grid is no texture.
  void refuseUnnamedOdf() const {
    constexpr std::size_t leastNodes = 27;
    const bool passedOver = amount_ == Role::Other && options_.weightColumn.empty() &&
                            table_.headings().size() > columns_.rotation.size();
    if (!(passedOver || columns_.weightCouldBeDensity) || angles_.size() < leastNodes ||
        !fillsEulerGrid(angles_))
      return;
    file_.fail(fmt::format(
        "its rows fill a grid of Euler angles, as an ODF's do; {}set odf_nodes in [texture], or pass "
        "--odf-nodes: euler for densities, even for volume fractions",
        passedOver ? "choose the amounts with weight_column or --weight-column (or none), and " : ""));
  }

  void dropAmounts() {
    scan_.weights.clear();
    columns_.of[amount_].reset();
  }

  /// Sizes that mostly repeat from row to row are those of the grains that a map's points lie in.
  void weighBySize() {
    std::int64_t repeats = 0;
    for (std::int64_t row = 1; row < scan_.rows(); ++row)
      repeats += scan_.weights[row] == scan_.weights[row - 1] ? 1 : 0;
    if (2 * repeats > scan_.rows() && repeats + 1 < scan_.rows() && table_.hasHeader()) {
      file_.fail(
          fmt::format("its rows could be grains or the points of a map; set weight_column (or "
                      "--weight-column) to {} to weigh them by size, or to none",
                      place(amount_) + 1));
    }
    if (amount_ == Role::Diameter) {
      for (double& weight : scan_.weights) weight *= weight;
    }
    scan_.notes.push_back(fmt::format("weights are the grains' {}, from column {} (see weight_column)",
                                      amount_ == Role::Size ? "sizes" : "squared diameters",
                                      place(amount_) + 1));
  }

  void noteIgnoredColumns() {
    std::vector<std::string> ignored;
    for (std::size_t at = 0; const Heading& heading : table_.headings()) {
      if (!heading.name.empty() && std::ranges::count(columns_.rotation, at) == 0 &&
          std::count(columns_.of.begin(), columns_.of.end(), at) == 0)
        ignored.push_back(excerpt(heading.text));
      ++at;
    }
    if (!ignored.empty()) scan_.notes.push_back(fmt::format("ignored columns {}", fmt::join(ignored, ", ")));
  }

  [[nodiscard]] std::string contentName() const {
    constexpr const char* names[] = {
        "Bunge", "Kocks", "Roe", "Rodrigues vectors", "quaternions", "axes and angles in", "matrices"};
    std::string name = names[static_cast<int>(columns_.representation)];
    if (!columns_.holdsEulerAngles() && columns_.representation != Representation::AxisAngle) return name;
    return name + (radians_ ? " radians" : " degrees");
  }

  void readRow() {
    const Places& rotation = columns_.rotation;
    const std::optional<double> confidence = parseNumber(field(Role::Confidence));
    bool indexed = !(confidence.value_or(0) < 0);
    if (columns_.holdsEulerAngles()) {
      const EulerAngles<double>& angles = angles_.emplace_back(
          EulerAngles<double>{table_.number(rotation[0], "phi1"), table_.number(rotation[1], "Phi"),
                              table_.number(rotation[2], "phi2")});
      // A pole figure's intensities are beyond any angle, so unnamed rows are checked once all are read.
      if (columns_.named) requireEulerRange(file_, angles);
      indexed = indexed && !marksUnindexed(angles) && !marksUnindexed(degree * angles) &&
                !(confidence == 0 && angles == EulerAngles<double>{});
    } else {
      std::array<double, 9> values{};
      for (std::size_t at = 0; at < rotation.size(); ++at)
        values[at] = table_.number(rotation[at], "a component of the rotation");
      scan_.orientations.push_back(toRotation(file_, columns_.representation, values, radians_ ? 1 : degree));
      largestTurn_ = std::max(largestTurn_, rotationAngle(scan_.orientations.back()));
    }
    const bool doubtful = options_.minConfidence && !(confidence.value_or(0) > *options_.minConfidence);
    scan_.phaseOf.push_back(!indexed ? Unindexed : doubtful ? LowConfidence : placeOfPhase());
    if (amount_ != Role::Other) scan_.weights.push_back(readAmount(indexed));
  }

  double readAmount(bool indexed) {
    if (amount_ != Role::Density && amount_ != Role::Value)
      return indexed ? requireWeight(file_, table_.number(place(amount_), "the weight")) : 0;
    const std::optional<Numeral> value = parseNumeral(field(amount_));
    if (amount_ == Role::Density || (value && std::isfinite(value->value)))
      return table_.number(place(amount_), "the density");
    if (lineWithoutValue_ == 0) lineWithoutValue_ = file_.lineNumber();
    return 0;
  }

  std::int32_t placeOfPhase() {
    const Role role = columns_.of[Role::Phase] ? Role::Phase : Role::PhaseName;
    if (!scan_.phaseOf.empty() && scan_.phaseOf.back() >= 0 && field(role) == lastPhase_)
      return scan_.phaseOf.back();
    lastPhase_ = field(role);
    const std::optional<double> number = parseNumber(field(role));
    const bool isNumber = number && *number == std::floor(*number) && std::abs(*number) < 1e6;
    if (columns_.of[role] && field(role).empty()) file_.failHere("the phase is missing");
    std::string key = isNumber ? std::to_string(static_cast<int>(*number)) : std::string(field(role));
    if (key == "-1" || simplified(key) == "notindexed" || simplified(key) == "unindexed") return Unindexed;
    std::transform(key.begin(), key.end(), key.begin(),
                   [](unsigned char letter) { return std::tolower(letter); });
    const auto [place, isNew] = places_.try_emplace(key, static_cast<std::int32_t>(scan_.phases.size()));
    if (isNew) {
      const std::string_view name = field(Role::PhaseName);
      const std::string_view symmetry = field(Role::Symmetry);
      scan_.phases.push_back({isNumber ? static_cast<int>(*number) : unnumbered,
                              std::string(name.empty() && !isNumber ? field(role) : name),
                              symmetryName(symmetry.empty() ? columns_.preamble.crystalSymmetry : symmetry)});
    }
    return place->second;
  }

  /// Beside any other phase, phase 0 is unindexed, unless it has real angles: then the table counts from 0.
  void numberPhases() {
    int highest = 0;
    for (const FilePhase& phase : scan_.phases) highest = std::max(highest, phase.number);
    for (FilePhase& phase : scan_.phases)
      phase.number = phase.number == unnumbered ? ++highest : phase.number;
    if (!places_.contains("0") || places_.size() == 1 || angles_.empty()) return;
    const std::int32_t zero = places_["0"];
    for (std::size_t row = 0; row < angles_.size(); ++row) {
      if (scan_.phaseOf[row] == zero && angles_[row] != EulerAngles<double>{}) return;
    }
    std::replace(scan_.phaseOf.begin(), scan_.phaseOf.end(), zero, std::int32_t{Unindexed});
  }

  /// Three numbers that nothing names are Bunge angles only if they look it.
  void checkUnnamedAngles() const {
    if (options_.columns.empty() && !angles_.empty() && formsPoleFigure(angles_)) {
      file_.fail(
          fmt::format("its rows are a net of directions, so {}; if they are angles, say so with "
                      "representation or --representation",
                      poleFigureRefusal));
    }
    for (std::size_t row = 0; row < angles_.size(); ++row) {
      const EulerAngles<double>& angles = angles_[row];
      const bool possible =
          std::abs(angles[0]) <= 720 && std::abs(angles[2]) <= 720 && std::abs(angles[1]) <= 180.5;
      if (possible || scan_.phaseOf[row] == Unindexed) continue;
      file_.fail(
          fmt::format("row {}, ({:g}), is beyond the range of Bunge angles; say what the numbers are with {}",
                      row + 1, fmt::join(angles.values, ", "), askForRepresentation));
    }
  }

  /// A header's unit that the numbers contradict is questioned, and only then may the option overrule it.
  void checkUnit() const {
    const auto allWithin = [&](double turns) {
      for (std::size_t row = 0; row < angles_.size(); ++row) {
        if (scan_.phaseOf[row] != Unindexed && !withinOneTurn((1 / turns) * angles_[row])) return false;
      }
      return true;
    };
    const bool contradicted =
        columns_.unit == AngleUnit::Radians ? !allWithin(1) : couldBeRadians(angles_, scan_.phaseOf);
    if (contradicted && !options_.angles) {
      if (radians_)
        file_.fail(fmt::format("the angles are said to be radians, but some exceed 2 pi; {}", askForUnit));
      file_.fail(fmt::format(
          "{}most angles are below 2 pi, so they could be radians; {}{}",
          columns_.unit ? "the header says degrees, but " : "", askForUnit,
          columns_.named ? "" : "; for Rodrigues vectors, use representation or --representation"));
    }
    if (options_.angles && columns_.unit && options_.angles != columns_.unit && !contradicted)
      file_.fail("the angles are given as both degrees and radians, by the header and by the option angles");
    if (radians_ && !allWithin(1.96)) file_.fail("the angles are said to be radians, but some reach 4 pi");
  }

  /// Leaves Bunge radians in angles_.
  void convertAngles() {
    if (!columns_.named) checkUnnamedAngles();
    checkUnit();
    scan_.orientations.reserve(angles_.size());
    for (EulerAngles<double>& angles : angles_) {
      angles = toBunge(columns_.representation, (radians_ ? 1 : degree) * angles);
      scan_.orientations.push_back(fromEuler(angles));
    }
  }

  static constexpr int unnumbered = INT32_MIN;

  TextFile& file_;
  const TextureOptions& options_;
  Table table_;
  OrientationColumns columns_;
  bool radians_;
  Role amount_ = Role::Other;
  Scan scan_;
  std::vector<EulerAngles<double>> angles_;
  std::map<std::string, std::int32_t> places_;
  std::int64_t lineWithoutValue_ = 0;
  std::string_view lastPhase_;
  double largestTurn_ = 0;
};

}  // namespace

Scan readOrientationTable(TextFile& file, const TextureOptions& options, bool isNeper) {
  if (isNeper && !options.representation) {
    file.fail(
        fmt::format("a .ori file does not say what its numbers are, and Neper's default is Rodrigues "
                    "vectors; choose with {}",
                    askForRepresentation));
  }
  return TableReader(file, options).read();
}

}  // namespace hpp::detail::inline io
