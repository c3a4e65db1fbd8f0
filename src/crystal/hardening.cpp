#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <numeric>

#include "core/constants.hpp"
#include "hpp/crystal/hardening_model.hpp"

namespace hpp {
namespace {

template <class... Laws>
constexpr std::array<HardeningLaw, sizeof...(Laws)> describe(LawList<Laws...> /*laws*/) {
  return {HardeningLaw{Laws::name, Laws::parameters, Laws::systemVariables, Laws::crystalVariables,
                       detail::HasCurve<Laws>, Laws::readsTemperature, Laws::validate, Laws::guess}...};
}

template <class Entry>
std::size_t placeByName(std::span<const Entry> entries, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  if (found != entries.end()) return found - entries.begin();
  std::vector<std::string_view> names(entries.size());
  std::ranges::transform(entries, names.begin(), &Entry::name);
  throw InputError(fmt::format("there is no {} {:?}; choose one of: {}", what, name, fmt::join(names, ", ")));
}

}  // namespace

std::span<const HardeningLaw> hardeningLaws() {
  static constexpr auto laws = describe(RegisteredLaws());
  return laws;
}

Hardening::Hardening(double initial, double modulus, double saturation, double exponent)
    : values_{initial, modulus, saturation, exponent} {}

Hardening Hardening::of(std::string_view law, const std::map<std::string, double>& constants) {
  Hardening result;
  result.place_ = static_cast<int>(placeByName(hardeningLaws(), law, "hardening law"));
  result.values_.clear();
  for (const LawParameter& parameter : result.law().parameters) result.values_.push_back(parameter.standard);
  for (const auto& [name, value] : constants) result[name] = value;
  return result;
}

std::size_t Hardening::placeOf(std::string_view name) const {
  return placeByName(law().parameters, name, "hardening constant");
}

Hardening Hardening::scaled(double factor) const {
  Hardening result = *this;
  for (const LawParameter& parameter : law().parameters)
    result[parameter.name] *= parameter.isStress() ? factor : 1;
  return result;
}

void Hardening::validate() const {
  for (const LawParameter& parameter : law().parameters) {
    if (!hasEffect(parameter)) continue;
    MaterialError::requireRange(fmt::format("hardening.{}", parameter.name), (*this)[parameter.name],
                                parameter.lowest, parameter.highest);
  }
  law().validate(*this);
}

template <class T>
HardeningTables<T>::HardeningTables(const ExecutionContext& context, const Material& material) {
  std::vector<T> constants;
  std::vector<T> sensitivities;
  for (const SlipFamily& family : material.slip) {
    const Hardening own = material.hardeningOf(family);
    const std::size_t systems = slipSystems(material.lattice, material.cOverA, family.family).size();
    detail::visitLaw(RegisteredLaws(), own.lawPlace(), [&]<class Law>(Law) {
      const auto prepared = Law::template prepare<T>(own);
      std::array<T, sizeof prepared / sizeof(T)> numbers{};
      static_assert(sizeof numbers == sizeof prepared, "a law's Constants may hold only members of type T");
      std::memcpy(numbers.data(), &prepared, sizeof prepared);
      for (std::size_t s = 0; s < systems; ++s)
        constants.insert(constants.end(), numbers.begin(), numbers.end());
    });
    sensitivities.insert(sensitivities.end(), systems,
                         static_cast<T>(family.rateSensitivity.value_or(material.rateSensitivity)));
  }
  if (const std::vector<double> matrix = material.interactionMatrix();
      std::ranges::count(matrix, 1) < std::ssize(matrix))
    interactions_ = {context, std::vector<T>(matrix.begin(), matrix.end())};
  constants_ = {context, constants};
  sensitivities_ = {context, sensitivities};
  const HardeningLaw& law = material.hardening.law();
  const std::size_t count = sensitivities.size();
  model_ = {
      .law = material.hardening.lawPlace(),
      .systemCount = static_cast<int>(count),
      .variableCount = static_cast<int>(law.systemVariables.size() * count + law.crystalVariables.size()),
      .constants = constants_.data(),
      .interactions = interactions_.data(),
      .sensitivities = sensitivities_.data(),
      .activation = static_cast<T>(material.activationEnergy / detail::gasConstant),
      .referenceTemperature = static_cast<T>(material.temperatureOr(0))};
}

template class HardeningTables<float>;
template class HardeningTables<double>;

std::vector<double> initialVariables(const Material& material) {
  const HardeningTables<double> tables({}, material);
  const HardeningModel<double>& model = tables.model();
  std::vector<double> state(model.variableCount);
  detail::visitLaw(RegisteredLaws(), model.law,
                   [&](auto law) { law.start(model.systemsOf(law), state.data()); });
  return state;
}

std::vector<double> meanStrengths(const Material& material, std::span<const double> slips) {
  const HardeningTables<double> tables({}, material);
  const HardeningModel<double>& model = tables.model();
  std::vector<std::size_t> order(slips.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return slips[at]; });
  std::vector<double> state = initialVariables(material);
  std::vector<double> each(model.systemCount);
  std::vector<double> means(slips.size());
  CrystalConditions<double> conditions{model.referenceTemperature, material.referenceRate, 0};
  for (const std::size_t at : order) {
    constexpr double largestStep = 0.02;
    while (conditions.slip < slips[at]) {
      const double next = std::min(conditions.slip + largestStep, slips[at]);
      std::ranges::fill(each, (next - conditions.slip) / model.systemCount);
      model.evolve(state.data(), {each.data(), next - conditions.slip}, conditions, state.data());
      conditions.slip = next;
    }
    model.strengths(state.data(), conditions, each.data());
    means[at] = std::reduce(each.begin(), each.end()) / model.systemCount;
  }
  return means;
}

}  // namespace hpp
