#include "run/vpsc/input.hpp"

#include <fmt/format.h>

#include "core/quaternion_of_matrix.hpp"
#include "io/formats/damask_constants.hpp"
#include "io/formats/fortran_lists.hpp"
#include "io/formats/readers.hpp"
#include "run/case_inputs.hpp"
#include "run/vpsc/paths.hpp"
#include "self_consistent/kernels.hpp"

namespace hpp::detail::inline run {
namespace {

namespace fs = std::filesystem;

constexpr int maxProcesses = 10000;

/// The results are held in memory until the run ends.
constexpr double mostTextureRows = 5e7;

/// The crystals must still count their slip, by which twins grow.
void stopHardening(Material& material) {
  for (SlipFamily& family : material.slip) {
    Hardening& law = family.hardening.emplace(material.hardeningOf(family));
    if (law.law().name == "extended_voce") law["theta0"] = law["theta1"] = 0;
    if (law.law().name == "mts") law["modulus"] = 0;
    if (law.law().name == "dislocation_density") law["storage"] = 1;
  }
}

class InputReader {
 public:
  explicit InputReader(const fs::path& path) : folder_(path.parent_path()), file_(path) {
    input_.files = {path};
  }

  VpscInput read() {
    const int regime = file_.list().integer("the regime", -1, 1000000);
    if (regime == -1) file_.fail("hpp does not have the thermo-elastic regime (-1)");
    if (regime != 1)
      file_.fail("this must be 1, for the viscoplastic regime or, in version 7, for one element");
    std::vector<double> fractions(file_.list().integer("the number of phases", 1, maxCasePhases));
    file_.list();
    for (double& fraction : fractions) {
      fraction = file_.real("a phase's fraction", 0, 1e6);
      if (fraction == 0)
        file_.fail(
            "each phase needs a fraction above 0; remove an empty one, also if it is for twinning scheme 3");
    }
    for (const double fraction : fractions) readPhase(fraction);
    normaliseFractions(input_.phases);
    readPrecision();
    readOutputs();
    readModel();
    const int count = file_.afterHeading().integer("the number of processes", 1, maxProcesses);
    file_.line("the processes");
    while (std::ssize(input_.processes) < count) input_.processes.push_back(readProcess());
    return std::move(input_);
  }

 private:
  fs::path namedFile(std::string_view what) {
    constexpr std::size_t fortranWidth = 80;
    const std::string_view name = file_.line(what);
    for (const std::string_view tried : {name, trimmed(name.substr(0, fortranWidth))}) {
      const auto found = blamingOn(file_.where(), [&] { return findVpscFile(folder_, std::string(tried)); });
      if (found) return input_.files.emplace_back(*found);
    }
    file_.fail(fmt::format("cannot find {}, {}", what, excerpt(name)));
  }

  void readShape() {
    const int option = file_.afterHeading().integer("the option for grain shapes", 0, 4);
    if (option > 1)
      file_.fail("hpp does not have a shape for each grain (options 2 and 3); use 0 for one in each phase");
    if (option == 1)
      input_.notes.emplace_back("each grain's own shape is not tracked, so there is no MOR_PHn.OUT");
    input_.fragments.push_back(file_.flag("the flag for fragmentation"));
    GrainShape& shape = input_.options.shapes.emplace_back();
    shape.maxRatio = std::min(file_.real("the critical ratio", 1), GrainShape::largestRatio);
    shape.initial.axes = file_.list().reals<3>("an axis of the ellipsoid");
    blamingOn(file_.where(), [&] { shape.validate(); });
    shape.initial.orientation = fromEuler(degree * file_.list().reals<3>("an angle of the ellipsoid"));
  }

  void readPhase(double fraction) {
    readShape();
    file_.line("the name of the texture file");
    const fs::path texturePath = namedFile("the texture file");
    file_.line("the name of the crystal file");
    const VpscCrystal& crystal = input_.crystals.emplace_back(readVpscCrystal(namedFile("the crystal file")));
    if (std::ssize(crystal.material.slip) > ActivitySum::maxFamilies)
      file_.fail(fmt::format("a crystal may use {} modes at most", ActivitySum::maxFamilies));
    if (crystal.material.hardening.lawPlace() != input_.crystals[0].material.hardening.lawPlace())
      file_.fail("all the phases must have the same hardening law");
    input_.isRateSensitive = crystal.isRateSensitive;
    input_.twinScheme = crystal.twinScheme.value_or(input_.twinScheme);
    if (input_.twinScheme == 3)
      file_.fail("hpp does not have twinning by volume transfer (scheme 3); use 1 or 2");

    TextFile textureFile(texturePath);
    Scan read = readVpsc(textureFile, {.angles = AngleUnit::Degrees, .block = 1});
    for (const std::string& note : read.notes)
      input_.notes.push_back(fmt::format("{}: {}", texturePath.string(), note));
    const Quaternion<double> frame = toQuaternion(crystal.frame);
    for (Quaternion<double>& orientation : read.orientations) orientation = compose(orientation, frame);
    const auto texture = [&] { return Texture(std::move(read.orientations), std::move(read.weights)); };
    input_.phases.push_back({crystal.material, blamingOn(texturePath.string(), texture), fraction});
    input_.phases.back().material.twinning.reorients = false;

    file_.line("the name of the morphology file");
    file_.line("the name of the morphology file");
    // Version 7 goes straight on to a list of three or more.
    if (file_.numbersAhead(1) >= 3) return;
    if (file_.afterHeading().flag("the flag for diffraction"))
      input_.notes.emplace_back("no diffraction output is written");
    file_.line("the name of the diffraction file");
  }

  void readPrecision() {
    // hpp's errors are lower at the same tolerance, but a file may ask for still less.
    const Vector<double, 3> tolerances = file_.afterHeading().reals<3>("a tolerance");
    input_.options.tolerance =
        std::clamp(std::ranges::min(tolerances.values), 1e-7, input_.options.tolerance);
    input_.options.precision = Precision::Single;  // VPSC's tables have only four or five digits.
    file_.list().reals<2>("a limit on iterations");
    if (file_.list().flag("the flag for a ramp of exponents")) {
      file_.real("the ramp's first exponent");
      const double last =
          file_.real("the ramp's last exponent", 1 / maxRateSensitivity, 1 / minRateSensitivity);
      for (Constituent& phase : input_.phases) {
        phase.material.rateSensitivity = 1 / last;
        for (SlipFamily& family : phase.material.slip) family.rateSensitivity.reset();
      }
    }
    if (file_.numbersAhead(0) > 0) file_.line("version 7's ibcinv");
  }

  void readOutputs() {
    if (file_.afterHeading().flag("the flag for a restart"))
      file_.fail("hpp cannot restart from POSTMORT.IN; list the earlier processes instead");
    if (file_.list().integer("the step at which to save", 0, INT32_MAX) > 0)
      input_.notes.emplace_back("no POSTMORT.OUT is written");
    if (file_.list().flag("the flag for rolling components"))
      input_.notes.emplace_back("no CUBCOMP output is written; `hpp analyse` gives the rolling components");
    input_.textureEvery = file_.list().integer("the steps between textures", 0, INT32_MAX);
  }

  void readModel() {
    constexpr Linearisation schemes[] = {Linearisation::FullConstraint, Linearisation::Affine,
                                         Linearisation::Secant, Linearisation::Effective,
                                         Linearisation::Tangent};
    const int scheme = file_.afterHeading().integer("the interaction", 0, 5);
    if (scheme == 5) file_.fail("hpp does not have the second-order scheme (5)");
    SelfConsistentOptions& options = input_.options;
    options.scheme = schemes[scheme];
    if (options.scheme == Linearisation::Effective && file_.numbersLeft() > 0)
      options.nEff = file_.real("n_eff", 0, 1000);
    if (options.nEff == 0)
      file_.fail("hpp does not have an n_eff for each grain (0); give one for all, such as 10");
    blamingOn(file_.where(), [&] {
      options.validate(input_.phases.size());
      for (const Constituent& phase : input_.phases) {
        if (options.scheme == Linearisation::FullConstraint) phase.material.validate();
      }
    });
    input_.updatesOrientations = file_.list().flag("the flag for updating orientations");
    input_.updatesShapes = file_.flag("the flag for updating shapes");
    if (!file_.flag("the flag for updating strengths")) {
      for (Constituent& phase : input_.phases) stopHardening(phase.material);
    }
    if (file_.list().integer("the number of neighbours", 0, INT32_MAX) > 0)
      file_.fail("hpp does not have the co-rotation of neighbours; set their number to 0");
    if (file_.list().flag("the flag for fluctuations"))
      input_.notes.emplace_back("no fluctuations are written");
  }

  VpscProcess readProcess() {
    VpscProcess process = readProcessOf(file_.list().integer("the kind of process", -2, 4));
    const auto* load = std::get_if<VpscLoad>(&process);
    if (load != nullptr && !load->load.imposesRate() && !input_.isRateSensitive)
      file_.fail("this load imposes no strain rate, so the crystals must be sensitive to rate");
    if (load != nullptr) temperatures_ = load->load.temperature;
    const bool isProbe = std::holds_alternative<VpscYieldProbes>(process) ||
                         std::holds_alternative<VpscLankfordProbes>(process);
    if (isProbe && solves_ == 0 && input_.phases[0].material.dependsOnTemperature()) {
      temperatures_ = filled<double, 2>(input_.firstTemperature = 300);
      input_.notes.emplace_back("the probes before the first load are at 300 K");
    }
    for (const Constituent& phase : input_.phases) {
      if (!phase.material.dependsOnTemperature() || std::holds_alternative<VpscRotation>(process)) continue;
      for (const double temperature : temperatures_.values) {
        if (temperature < minTemperature)
          file_.fail("the hardening law needs a temperature, so a load must give one first");
        blamingOn(file_.where(), [&] { phase.material.requireTemperature(temperature, false); });
      }
    }
    solves_ += solvesOf(process);
    const std::int64_t textures = 1 + (input_.textureEvery > 0 ? solvesOf(process) / input_.textureEvery : 0);
    for (const Constituent& phase : input_.phases)
      textureRows_ += static_cast<double>(textures * phase.texture.size());
    if (solves_ > 2 * Load::maxSteps)
      file_.fail(fmt::format("the processes may solve {} states at most", 2 * Load::maxSteps));
    if (textureRows_ > mostTextureRows)
      file_.fail(fmt::format("the textures to write would pass the limit of {:g} rows; raise nwrite",
                             mostTextureRows));
    return process;
  }

  VpscProcess readProcessOf(int kind) {
    if (kind == 0) return readVpscLoad(namedFile("the load file"));
    if (kind == 1) return readVpscHistory(namedFile("the history file"));
    if (kind == 3) return VpscLankfordProbes{file_.list().real("the angle between tensile tests", 0.1, 360)};
    if (kind == 4) return readVpscRotation(namedFile("the rotation file"));
    if (kind < 0)
      file_.fail(
          "hpp does not have the table of the five-dimensional yield surface; `hpp yield` fits a yield "
          "function");
    const int first = file_.list().integer("an index of the yield surface", 1, 5);
    const int second = file_.integer("an index of the yield surface", 1, 5);
    if (first == second) file_.fail("the yield surface needs two different indices");
    return VpscYieldProbes{std::min(first, second) - 1, std::max(first, second) - 1};
  }

  fs::path folder_;
  FortranFile file_;
  VpscInput input_;
  Vector<double, 2> temperatures_{};
  std::int64_t solves_ = 0;
  double textureRows_ = 0;
};

}  // namespace

VpscInput readVpscInput(const fs::path& path) { return InputReader(path).read(); }

}  // namespace hpp::detail::inline run
