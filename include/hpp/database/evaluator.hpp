// The three ways to get a crystal's response, behind one interface.
#pragma once

#include "hpp/crystal/precision.hpp"
#include "hpp/crystal/principal_stretching.hpp"
#include "hpp/crystal/rigid_flow.hpp"
#include "hpp/database/crystal_database.hpp"

namespace hpp {

enum class Evaluator {
  Auto,    ///< Lets an integrator choose; elsewhere Table with a database and Exact without.
  Series,  ///< Sums the database's terms.
  Table,   ///< Interpolates in a table that is expanded from the database.
  Exact    ///< Solves the flow rule by Newton's method.
};

std::string_view name(Evaluator evaluator);

/// The responses to D0(theta) of crystals whose orientations are given in its frame; the responses have
/// that frame's components too. Series and Table need a database. Throws Error if a solve fails.
std::vector<CrystalResponse<double>> crystalResponses(const ExecutionContext& context,
                                                      const Material& material, double theta,
                                                      std::span<const Quaternion<double>> orientations,
                                                      Evaluator evaluator = Evaluator::Exact,
                                                      Precision precision = Precision::Double,
                                                      const std::optional<CrystalDatabase>& database = {});

}  // namespace hpp
