// The constants of a viscoplastic crystal. Stresses are in MPa and rates in 1/s.
#pragma once

#include <optional>

#include "hpp/core/error.hpp"
#include "hpp/crystal/lattice.hpp"

namespace hpp {

inline constexpr double minRateSensitivity = 0.002;
inline constexpr double maxRateSensitivity = 1;
inline constexpr int maxSlipSystems = 48;

/// Voce's law for the slip resistance s: ds = modulus (1 - s / saturation)^exponent sum |d gamma|.
struct Hardening {
  double initial = 1;
  double modulus = 0;  ///< 0 for no hardening.
  double saturation = 0;
  double exponent = 1;
};

struct SlipFamily {
  std::string family;  ///< Such as "{111}<110>".
  double ratio = 1;

  // For elastic crystals, these replace the material's. The ratio still scales the hardening's stresses.
  std::optional<Hardening> hardening = {};
  std::optional<double> rateSensitivity = {};
  std::optional<double> referenceRate = {};
};

/// Armstrong and Frederick's law on each system: dx = modulus d gamma - recovery x |d gamma|.
struct BackStress {
  double modulus = 0;
  double recovery = 0;
};

/// The rigid model does not use these. c13 and c33 belong to hexagonal crystals.
struct ElasticConstants {
  double c11 = 0;
  double c12 = 0;
  double c44 = 0;
  double c13 = 0;
  double c33 = 0;
};

/// A constant that is out of range, with the case file's key for it.
class MaterialError : public InputError {
 public:
  MaterialError(std::string key, const std::string& message) : InputError(message), key_(std::move(key)) {}
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// A system slips at referenceRate |tau / (ratio s)|^(1 / rateSensitivity).
struct Material {
  std::string name = "unnamed";
  Lattice lattice = Lattice::Fcc;
  double cOverA = 0;  ///< For Hcp.
  std::vector<SlipFamily> slip = {};
  double rateSensitivity = 0;
  double referenceRate = 1e-3;
  Hardening hardening = {};
  std::optional<ElasticConstants> elastic = {};

  // The rest needs elastic crystals, whose systems each have their own resistance.
  double latent = 1;  ///< How much a system's slip hardens those on other planes; its own plane takes 1.
  std::vector<double> interactions = {};  ///< Replaces `latent`: a list by kind of pair (docs/damask.md).
  BackStress backStress = {};

  /// In kelvin, at which the constants hold. Without one, they hold at the temperature that a run starts at.
  std::optional<double> referenceTemperature = {};

  /// The case file's keys whose values a preset gives only as an illustration, with no source.
  std::vector<std::string> illustrative = {};

  /// Throws MaterialError unless rigid crystals can take these constants.
  void validate() const;

  /// The same for elastic crystals, which may have any number of slip systems, or none.
  void validateElastic() const;

  /// How much the slip of each of slipSystems() hardens each, as [hardened][slipping].
  [[nodiscard]] std::vector<double> interactionMatrix() const;

  [[nodiscard]] std::vector<SlipSystem> slipSystems() const;

  /// The same crystal with its constants given at another temperature, where Arrhenius' law with an
  /// activation energy in J/mol scales the reference rate.
  [[nodiscard]] Material atTemperature(double temperature, double activationEnergy) const;

  /// A sentence that names the illustrative constants; empty if there are none.
  [[nodiscard]] std::string illustrativeNote() const;

  /// The largest strength ratio over the smallest.
  [[nodiscard]] double strengthSpread() const;

  /// Lattice, slip families and rate sensitivity as text. Materials that agree in this share a database.
  [[nodiscard]] std::string flowRule() const;
};

}  // namespace hpp
