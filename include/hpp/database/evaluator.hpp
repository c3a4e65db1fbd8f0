// The three ways to get a crystal's response, behind one interface.
#pragma once

#include "hpp/crystal/rigid_flow.hpp"
#include "hpp/database/crystal_database.hpp"

namespace hpp {

enum class Evaluator {
  Auto,    ///< Lets an integrator choose; elsewhere Table with a database and Exact without.
  Series,  ///< Sums the database's terms.
  Table,   ///< Interpolates in a table that is expanded from the database.
  Exact    ///< Solves the flow rule by Newton's method.
};

enum class Precision {
  Single,
  Double,
  Auto  ///< Lets a TaylorIntegrator choose; elsewhere Single.
};

std::string_view name(Evaluator evaluator);
std::string_view name(Precision precision);

/// Never Auto. The precision wanted, or double where single cannot resolve the material's strength ratios.
Precision precisionFor(const Material& material, Precision wanted);

/// A stretching as D = rate Q D0(theta) Q^T, where
/// D0 = sqrt(2/3) diag(cos(theta - pi/3), cos(theta + pi/3), -cos(theta)).
struct PrincipalStretching {
  double rate = 0;   ///< The Frobenius norm of D.
  double theta = 0;  ///< In [0, pi/3]: 0 is compression, pi/6 plane strain and pi/3 tension.
  Quaternion<double> frame{1, 0, 0, 0};  ///< Q. Where eigenvalues repeat, it follows the sample's axes.
};

PrincipalStretching principalStretching(const Deviator<double>& stretching);

/// The responses to D0(theta) of crystals whose orientations are given in its frame; the responses have
/// that frame's components too. Series and Table need a database. Throws Error if a solve fails.
std::vector<CrystalResponse<double>> crystalResponses(const ExecutionContext& context,
                                                      const Material& material, double theta,
                                                      std::span<const Quaternion<double>> orientations,
                                                      Evaluator evaluator = Evaluator::Exact,
                                                      Precision precision = Precision::Double,
                                                      const std::optional<CrystalDatabase>& database = {});

}  // namespace hpp
