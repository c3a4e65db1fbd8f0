// The rows of a table: CSV with any usual separator, or columns set off by blanks as MTEX and Neper write.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/formats/odf_table.hpp"
#include "io/formats/table_layout.hpp"

namespace hpp::detail {
namespace {

using Role = TableLayout::Role;

/// Like 1,234: a decimal comma, or a thousands separator.
bool couldBeThousands(std::string_view field) {
  return field.size() >= 5 && field.size() <= 7 && field[0] != '0' && field[field.size() - 4] == ',';
}

/// Where most rows are small and not whole numbers, radians or Rodrigues vectors are far likelier than
/// degrees.
bool couldBeRadians(const std::vector<EulerAngles<double>>& angles,
                    const std::vector<std::int32_t>& phaseOf) {
  std::int64_t excess = 0;
  bool fractional = false;
  for (std::size_t row = 0; row < angles.size(); ++row) {
    if (phaseOf[row] == Unindexed) continue;
    const bool small = withinOneTurn(angles[row]);
    excess += small ? 1 : -1;
    for (const double angle : angles[row].values)
      fractional = fractional || (small && angle != std::round(angle));
  }
  return fractional && excess > 0;
}

Quaternion<double> fromBungeMatrix(const TextFile& file, const std::array<double, 9>& g) {
  // Row i is 4 q_i q; the one with the largest q_i is the best conditioned.
  const Quaternion<double> rows[] = {{1 + g[0] + g[4] + g[8], g[5] - g[7], g[6] - g[2], g[1] - g[3]},
                                     {g[5] - g[7], 1 + g[0] - g[4] - g[8], g[1] + g[3], g[2] + g[6]},
                                     {g[6] - g[2], g[1] + g[3], 1 - g[0] + g[4] - g[8], g[5] + g[7]},
                                     {g[1] - g[3], g[2] + g[6], g[5] + g[7], 1 - g[0] - g[4] + g[8]}};
  int best = 0;
  for (int at = 1; at < 4; ++at) best = rows[at][at] > rows[best][best] ? at : best;
  const Matrix3<double> transposed = rotationMatrix(rows[best]);
  for (int at = 0; at < 9; ++at) {
    if (!(std::abs(transposed[at % 3][at / 3] - g[at]) <= unitTolerance))
      file.failHere("the nine numbers are not a rotation matrix");
  }
  return rows[best];
}

/// Any representation but Euler angles.
Quaternion<double> readRotation(TextFile& file, const TableLayout& layout, const Fields& fields) {
  std::array<double, 9> values{};
  for (std::size_t at = 0; at < layout.rotation.size(); ++at)
    values[at] = file.number(fields[layout.rotation[at]], "a component of the rotation");
  const auto requireUnit = [&](double length, const char* what) {
    if (std::abs(length - 1) > unitTolerance)
      file.failHere(fmt::format("the {} has the length {:g}, not 1", what, length));
  };
  const Vector3<double> vector{values[0], values[1], values[2]};
  if (layout.representation == Representation::Matrix) return fromBungeMatrix(file, values);
  if (layout.representation == Representation::Rodrigues) {
    if (!std::isfinite(norm(vector))) file.failHere("the Rodrigues vector is too long");
    return fromRodrigues(vector);
  }
  if (layout.representation == Representation::AxisAngle) {
    if (values[3] == 0) return {1, 0, 0, 0};
    requireUnit(norm(vector), "axis");
    if (std::abs(values[3]) > 720) file.failHere("the angle is beyond 720");
    return fromRotationVector((layout.unit == AngleUnit::Radians ? 1 : degree) * values[3] *
                              normalized(vector));
  }
  const Quaternion<double> q{values[0], values[1], values[2], values[3]};
  requireUnit(norm(q), "quaternion");
  return q;
}

class TableReader {
 public:
  TableReader(TextFile& file, const TextureOptions& options)
      : file_(file), options_(options), layout_(findLayout(file, options, preamble_)) {}

  Scan read() && {
    auto& columns = layout_.columns;
    if (options_.minConfidence && !columns[Role::Confidence])
      file_.fail("the option min_confidence applies only to .ang maps and tables with a CI column");
    if (columns[Role::Weight] && columns[Role::Density])
      file_.fail("it has both a weight and a density; remove or rename one of the columns");
    do {
      if (!isComment(file_.line(), layout_.separator, layout_.width)) readRow();
    } while (file_.next());
    if (!doubtfulWeight_.empty() && !commasAreDecimal_) {
      file_.fail(
          fmt::format("the comma in the weight {} could mark decimals or thousands; use a point or no mark",
                      doubtfulWeight_));
    }
    numberPhases();
    if (layout_.holdsEulerAngles()) convertAngles();
    if (layout_.representation == Representation::AxisAngle && !layout_.unit && largestTurn_ > 0 &&
        largestTurn_ < 2 * pi * degree) {
      file_.fail(fmt::format("no angle exceeds 2 pi, so they could be radians; {}", askForUnit));
    }

    const bool isOdf = columns[Role::Density] || (columns[Role::Value] && !columns[Role::Weight] &&
                                                  (preamble_.isOdf || fillsEulerGrid(angles_)));
    if (isOdf && lineWithoutValue_ > 0)
      file_.fail(fmt::format("the density in line {} is not a finite number", lineWithoutValue_));
    if (isOdf) {
      if (!columns[Role::Density]) scan_.weights = std::move(values_);
      integrateOdf(file_, angles_, preamble_.sampleSymmetry, options_.odfNodes, scan_);
    } else if (options_.odfNodes) {
      file_.fail("the option odf_nodes applies only to ODF tables; name the column of densities density");
    } else if (columns[Role::Value]) {
      layout_.ignored.push_back(layout_.valueName);
    }
    if (!layout_.ignored.empty())
      scan_.notes.push_back(fmt::format("ignored columns {}", fmt::join(layout_.ignored, ", ")));
    scan_.format = fmt::format("{} of {}", isOdf ? "ODF table" : "table", contentName());
    scan_.hexAxis = preamble_.hexAxis.value_or(preamble_.isMtex ? HexAxis::AStar : HexAxis::A);
    return std::move(scan_);
  }

 private:
  [[nodiscard]] std::string_view field(Role role) const {
    return layout_.columns[role] ? fields_[*layout_.columns[role]] : "";
  }

  [[nodiscard]] std::string contentName() const {
    constexpr const char* names[] = {
        "Bunge", "Kocks", "Roe", "Rodrigues vectors", "quaternions", "axes and angles in", "matrices"};
    std::string name = names[static_cast<int>(layout_.representation)];
    if (!layout_.holdsEulerAngles() && layout_.representation != Representation::AxisAngle) return name;
    return name + (layout_.unit == AngleUnit::Radians ? " radians" : " degrees");
  }

  void readRow() {
    fields_ = split(file_.line(), layout_.separator);
    // Where blanks separate, a missing field cannot be told from the ones after it.
    if (fields_.size() > layout_.width || (layout_.separator == blanks && fields_.size() < layout_.width))
      file_.failHere(fmt::format("the row has {} fields, not {}", fields_.size(), layout_.width));
    fields_.resize(layout_.width);
    const std::vector<std::size_t>& rotation = layout_.rotation;
    const double confidence = parseNumber(field(Role::Confidence)).value_or(0);
    bool indexed = !(confidence < 0);
    if (layout_.holdsEulerAngles()) {
      angles_.push_back(readAngles(file_, fields_[rotation[0]], fields_[rotation[1]], fields_[rotation[2]]));
      indexed = indexed && !marksUnindexed(angles_.back()) && !marksUnindexed(degree * angles_.back());
    } else {
      scan_.orientations.push_back(readRotation(file_, layout_, fields_));
      largestTurn_ = std::max(largestTurn_, rotationAngle(scan_.orientations.back()));
    }
    const bool doubtful = options_.minConfidence && !(confidence > *options_.minConfidence);
    scan_.phaseOf.push_back(!indexed ? Unindexed : doubtful ? LowConfidence : placeOfPhase());
    readAmounts(indexed);
  }

  void readAmounts(bool indexed) {
    if (layout_.columns[Role::Weight]) {
      const std::string_view weight = field(Role::Weight);
      scan_.weights.push_back(indexed ? readWeight(file_, weight) : 0);
      const auto hasComma = [&](std::size_t column) {
        return fields_[column].find(',') != std::string_view::npos;
      };
      if (couldBeThousands(weight)) doubtfulWeight_ = weight;
      commasAreDecimal_ = commasAreDecimal_ ||
                          (hasComma(*layout_.columns[Role::Weight]) && !couldBeThousands(weight)) ||
                          std::any_of(layout_.rotation.begin(), layout_.rotation.end(), hasComma);
    } else if (layout_.columns[Role::Density]) {
      scan_.weights.push_back(file_.number(field(Role::Density), "the density"));
    } else if (layout_.columns[Role::Value]) {
      values_.push_back(parseNumber(field(Role::Value)).value_or(NAN));
      if (!std::isfinite(values_.back()) && lineWithoutValue_ == 0) lineWithoutValue_ = file_.lineNumber();
    }
  }

  std::int32_t placeOfPhase() {
    const Role role = layout_.columns[Role::Phase] ? Role::Phase : Role::PhaseName;
    if (!scan_.phaseOf.empty() && scan_.phaseOf.back() >= 0 && field(role) == lastPhase_)
      return scan_.phaseOf.back();
    lastPhase_ = field(role);
    const std::optional<double> number = parseNumber(field(role));
    const bool isNumber = number && *number == std::floor(*number) && std::abs(*number) < 1e6;
    if (layout_.columns[role] && field(role).empty()) file_.failHere("the phase is missing");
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
                              symmetryName(symmetry.empty() ? preamble_.crystalSymmetry : symmetry)});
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

  /// Leaves Bunge radians in angles_.
  void convertAngles() {
    if (!layout_.unit && couldBeRadians(angles_, scan_.phaseOf)) {
      file_.fail(fmt::format("most angles are below 2 pi, so they could be radians; {}{}", askForUnit,
                             layout_.named || options_.representation
                                 ? ""
                                 : "; for Rodrigues vectors, use representation or --representation"));
    }
    const bool radians = layout_.unit == AngleUnit::Radians;
    for (std::size_t row = 0; row < angles_.size(); ++row) {
      if (radians && scan_.phaseOf[row] != Unindexed && !withinOneTurn(0.51 * angles_[row]))
        file_.fail("the angles are said to be radians, but some reach 4 pi");
      angles_[row] = toBunge(layout_.representation, (radians ? 1 : degree) * angles_[row]);
      scan_.orientations.push_back(fromEuler(angles_[row]));
    }
  }

  static constexpr int unnumbered = INT32_MIN;

  TextFile& file_;
  const TextureOptions& options_;
  TablePreamble preamble_;
  TableLayout layout_;
  Scan scan_;
  Fields fields_;
  std::vector<EulerAngles<double>> angles_;
  std::vector<double> values_;
  std::map<std::string, std::int32_t> places_;
  std::int64_t lineWithoutValue_ = 0;
  std::string_view lastPhase_;
  double largestTurn_ = 0;
  bool commasAreDecimal_ = false;
  std::string doubtfulWeight_;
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

}  // namespace hpp::detail
