#include "io/formats/damask_thermal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

/// A cubic lattice takes the value along a for all axes, whatever else is given.
std::vector<Polynomial> readAxial(const YamlNode& map, const std::string& symbol, Lattice lattice,
                                  std::vector<std::string>& keys) {
  std::vector<Polynomial> axes{readPolynomial(map, symbol + "_11", keys)};
  if (lattice == Lattice::Hcp || map.find(symbol + "_33"))
    axes.push_back(readPolynomial(map, symbol + "_33", keys));
  axes.resize(lattice == Lattice::Hcp ? 2 : 1);
  return axes;
}

void readSource(const YamlNode& source, DamaskHeat& heat, IgnoredKeys& ignored) {
  source.at("type").requireWord("heat source", {"dissipation", "externalheat"});
  if (source.at("type").text() == "dissipation") {
    allowOnly(source, {"type", "kappa"}, {"output"}, ignored);
    heat.fraction += source.at("kappa").number();
    if (heat.fraction < 0 || heat.fraction > 1) source.at("kappa").fail("kappa must be from 0 to 1");
    return;
  }
  allowOnly(source, {"type", "t", "f"}, {"output"}, ignored);
  if (!heat.source.empty()) source.fail("a second externalheat is not supported");
  const std::vector<double> times = source.at("t").numbers();
  const std::vector<double> powers = source.at("f").numbers();
  if (times.size() < 2 || times.size() != powers.size() ||
      std::ranges::adjacent_find(times, std::greater_equal()) != times.end())
    source.at("t").fail("t must list two or more rising times, and f a power for each");
  for (std::size_t at = 0; at < times.size(); ++at) heat.source.push_back({times[at], powers[at]});
}

}  // namespace

Polynomial readPolynomial(const YamlNode& map, const std::string& key, std::vector<std::string>& keys) {
  constexpr int highestPower = 8;
  Polynomial terms{map.at(key).number()};
  keys.push_back(key);
  for (int power = 1; power <= highestPower; ++power) {
    const auto term = map.find(power == 1 ? key + ",T" : fmt::format("{},T^{}", key, power));
    if (!term) continue;
    keys.push_back(term->key());
    terms.resize(power);
    terms.push_back(term->number());
  }
  for (const YamlNode& entry : map.entries()) {
    if (entry.key().starts_with(key + ",") && std::ranges::count(keys, entry.key()) == 0) {
      entry.fail(
          fmt::format("{0} is not a term of {1}, which may have \"{1},T\" and \"{1},T^2\" to \"{1},T^{2}\"",
                      excerpt(entry.key()), key, highestPower));
    }
  }
  return terms.size() == 1 ? terms : shifted(terms, damaskTemperature - map.at("T_ref").number());
}

// This is Horner's scheme, repeated.
Polynomial shifted(const Polynomial& terms, double by) {
  Polynomial result = terms;
  for (std::size_t done = 0; done + 1 < result.size(); ++done) {
    for (std::size_t at = result.size() - 1; at > done; --at) result[at - 1] += by * result[at];
  }
  return result;
}

std::vector<Vector3<double>> readExpansion(const YamlNode& eigen, Lattice lattice, IgnoredKeys& ignored) {
  std::vector<Vector3<double>> terms;
  for (const YamlNode& entry : eigen.items()) {
    entry.at("type").requireWord("eigen", {"thermalexpansion"});
    std::vector<std::string> keys{"type", "T_ref"};
    const std::vector<Polynomial> axes = readAxial(entry, "Alpha", lattice, keys);
    allowOnly(entry, {keys.begin(), keys.end()}, {"output"}, ignored);
    for (int axis = 0; axis < 3; ++axis) {
      const Polynomial& own = axis < 2 ? axes.front() : axes.back();
      terms.resize(std::max(terms.size(), own.size()));
      for (std::size_t power = 0; power < own.size(); ++power) terms[power][axis] += own[power];
    }
  }
  return terms;
}

void expandFrom(double initial, Thermoelasticity& thermal) {
  thermal.stressFree = initial;
  const std::vector<Vector3<double>> given = thermal.expansion;
  thermal.expansion.resize(2 * given.size());
  for (std::size_t power = 1; power <= given.size(); ++power) {
    const double swelling = dot(given[power - 1], {1, 1, 1}) / static_cast<double>(power);
    const double atStart = swelling * std::pow(initial - thermal.origin, power);
    for (std::size_t at = 0; at < given.size(); ++at) {
      thermal.expansion[at + power] = thermal.expansion[at + power] + swelling * given[at];
      thermal.expansion[at] = thermal.expansion[at] - atStart * given[at];
    }
  }
}

DamaskHeat readDamaskHeat(const YamlNode& phase, Lattice lattice, IgnoredKeys& ignored) {
  DamaskHeat heat;
  const std::optional<YamlNode> thermal = phase.find("thermal");
  if (!thermal) return heat;
  std::vector<std::string> keys{"T_ref", "source"};
  if (thermal->find("C_p")) heat.capacity = readPolynomial(*thermal, "C_p", keys);
  if (thermal->find("K_11")) heat.conductivity = readAxial(*thermal, "K", lattice, keys);
  allowOnly(*thermal, {keys.begin(), keys.end()}, {"output"}, ignored);
  if (!phase.find("rho")) heat.capacity.clear();
  for (double& term : heat.capacity) term *= phase.at("rho").number();
  if (const auto sources = thermal->find("source")) {
    for (const YamlNode& source : sources->items()) readSource(source, heat, ignored);
  }
  return heat;
}

}  // namespace hpp::detail::inline io
