// Stepping a Taylor or self-consistent polycrystal.
#include <fmt/format.h>
#include <nanobind/stl/map.h>

#include <algorithm>

#include "hpp/database/cache.hpp"
#include "hpp/run/checkpoint.hpp"
#include "hpp/self_consistent/integrator.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "keywords.hpp"
#include "run/constituents.hpp"

namespace hpp::python {
namespace {

struct History {
  std::vector<StepResult> steps;

  /// `tail` is the shape of what `value` gives for one step.
  template <class Value>
  [[nodiscard]] NumpyArray<double> column(Shape tail, const Value& value) const {
    std::vector<std::decay_t<std::invoke_result_t<Value, StepResult>>> values;
    values.reserve(steps.size());
    for (const StepResult& step : steps) values.push_back(std::invoke(value, step));
    tail.insert(tail.begin(), steps.size());
    return toNumpy(std::move(values), tail);
  }
};

Evaluator parseEvaluator(const std::string& word) {
  for (const auto evaluator : {Evaluator::Auto, Evaluator::Series, Evaluator::Table, Evaluator::Exact}) {
    if (word == name(evaluator)) return evaluator;
  }
  throw InputError(fmt::format("unknown evaluator \"{}\"; choose auto, table, series or exact", word));
}

Precision parsePrecision(const std::string& word) {
  if (word == name(Precision::Auto)) return Precision::Auto;
  return isSingle(word) ? Precision::Single : Precision::Double;
}

class Polycrystal {
 public:
  Polycrystal(std::vector<Phase> phases, bool elastic, const std::string& evaluator,
              const std::string& precision, std::int64_t audit, const OptionalContext& context,
              const nb::kwargs& keys) {
    const std::optional<SelfConsistentOptions> medium =
        selfConsistentFrom(keys, elastic, evaluator, precision);
    const TaylorOptions options{parseEvaluator(evaluator), parsePrecision(precision), audit};
    options.validate();
    if (elastic && options.evaluator != Evaluator::Auto && options.evaluator != Evaluator::Exact)
      throw InputError("elastic crystals are always solved exactly, so leave the evaluator out");
    const ExecutionContext where = resolve(context);
    const nb::gil_scoped_release released;
    for (Phase& phase : phases) {
      grains_.push_back(phase.texture.size());
      if (!phase.material.illustrative.empty()) log(phase.material.illustrativeNote());
      if (medium || elastic || phase.database || options.evaluatorFor(phase) == Evaluator::Exact) continue;
      options.requireMemory(where, phase);
      phase.database = cachedDatabase(where, phase.material, {}, log, checkSignals);
    }
    if (medium) {
      integrator_ =
          std::make_unique<SelfConsistentIntegrator>(where, detail::converted<Constituent>(phases), *medium);
    } else if (elastic) {
      integrator_ = std::make_unique<ElasticTaylorIntegrator>(
          where, std::move(phases), ElasticTaylorOptions{options.precision, {.directions = {}}});
    } else {
      integrator_ = std::make_unique<TaylorIntegrator>(where, std::move(phases), options);
    }
  }

  History deform(const std::optional<std::string>& type, const nb::kwargs& keys) {
    if (type) keys["type"] = *type;
    const std::vector<Load> loads = loadsFrom(keys, integrator_->isElastic());
    return use([&](Integrator& integrator) {
      const std::int64_t before = std::ssize(integrator.history());
      for (const Load& load : loads) {
        integrator.beginLoad(load);
        for (std::int64_t left = load.steps; left > 0;) {
          left -= std::ssize(integrator.advance(std::min(left, integrator.suggestedSteps())));
          checkSignals();
        }
      }
      return History{{integrator.history().begin() + before, integrator.history().end()}};
    });
  }

  Texture texture(std::int64_t phase) {
    const std::int64_t grains = grains_[checked(phase)];
    requireMemory(Device::Cpu, static_cast<double>(grains) * 5 * sizeof(double), "the grains' orientations");
    return use([&](const Integrator& integrator) {
      return Texture(integrator.orientations(phase, 0, grains), integrator.weights(phase, 0, grains));
    });
  }

  std::map<std::string, NumpyArray<double>> poleFigures(std::int64_t phase) {
    std::map<std::string, NumpyArray<double>> densities;
    for (PoleFigure& figure : use([&](const Integrator& self) { return self.poleFigures(checked(phase)); })) {
      for (std::size_t cell = 0; cell < figure.weight.size(); ++cell)
        figure.weight[cell] = figure.area[cell] > 0 ? figure.weight[cell] / figure.area[cell] : NAN;
      densities[figure.plane] = toNumpy(std::move(figure.weight), {PoleFigure::cells, PoleFigure::cells});
    }
    return densities;
  }

  template <class Action>
  std::invoke_result_t<Action, Integrator&> use(const Action& action) {
    const Exclusive exclusive(busy_);
    return withoutGil([&] { return action(*integrator_); });
  }

 private:
  [[nodiscard]] std::size_t checked(std::int64_t phase) const {
    if (phase < 0 || phase >= std::ssize(grains_))
      throw InputError(fmt::format("phase must be from 0 to {}, not {}", grains_.size() - 1, phase));
    return phase;
  }

  std::unique_ptr<Integrator> integrator_;
  std::vector<std::int64_t> grains_;
  bool busy_ = false;
};

void bindHistory(nb::module_& module) {
  nb::class_<History> history(module, "History", "The state after each of some steps, a row for each.");
  const auto add = [&](const char* name, const Shape& tail, auto value, const char* help) {
    history.def_prop_ro(
        name, [=](const History& self) { return self.column(tail, value); }, nb::rv_policy::automatic, help);
  };
  history.def("__len__", [](const History& self) { return self.steps.size(); });
  add("time", {}, &StepResult::time, "In seconds.");
  add("strain", {}, &StepResult::strain, "Von Mises, accumulated along the path.");
  add(
      "stress", {}, [](const StepResult& step) { return vonMises(step.stress); }, "Von Mises, in MPa.");
  add("cauchy_stress", {3, 3}, &StepResult::cauchyStress, "The mean, in MPa, shaped (steps, 3, 3).");
  add("deformation_gradient", {3, 3}, &StepResult::deformationGradient, "Shaped (steps, 3, 3).");
  add("velocity_gradient", {3, 3}, &StepResult::velocityGradient, "In 1/s, shaped (steps, 3, 3).");
  add("temperature", {}, &StepResult::temperature, "In kelvin, as the loads give it; 0 until one does.");
  add("stress_error", {}, &StepResult::stressError, "What the audit or the iteration measured, in MPa.");
  add(
      "texture_error", {}, [](const StepResult& step) { return step.textureError / degree; },
      "The mean misorientation from the audit's exact twins, in degrees.");
}

}  // namespace

void bindPolycrystals(nb::module_& module) {
  bindHistory(module);
  nb::class_<Phase>(module, "Phase", "A material, its grains and their share of the volume.")
      .def(
          "__init__",
          [](Phase* self, const Material& material, const Texture& texture, double fraction,
             const std::optional<CrystalDatabase>& database) {
            // A texture that was read from a file knows what the file says of its crystals.
            const nb::object given = nb::find(texture);
            if (given.is_valid() && nb::hasattr(given, "_check_material"))
              given.attr("_check_material")(material);
            new (self) Phase{material, texture, fraction, database};
          },
          "material"_a, "texture"_a, "fraction"_a = 1.0, "database"_a = nb::none());

  nb::class_<Polycrystal>(module, "Polycrystal", "Grains under Taylor's model or the self-consistent one.")
      .def(nb::init<std::vector<Phase>, bool, std::string, std::string, std::int64_t, OptionalContext,
                    nb::kwargs>(),
           "phases"_a, nb::kw_only(), "elastic"_a = false, "evaluator"_a = "auto", "precision"_a = "auto",
           "audit"_a = TaylorOptions().audit, "context"_a = nb::none(), "keys"_a,
           "The other keys are model, scheme, n_eff, shape, tolerance and max_iterations, as in a case's "
           "[solver].")
      .def("deform", &Polycrystal::deform, "type"_a = nb::none(), "keys"_a,
           "Applies a load, given by the keys of a case's [[load]], and returns its steps.")
      .def_prop_ro(
          "history",
          [](Polycrystal& self) {
            return self.use([](const Integrator& state) { return History{state.history()}; });
          },
          "Every step so far.")
      .def("texture", &Polycrystal::texture, "phase"_a = 0, "A phase's grains now, in their first order.")
      .def("pole_figures", &Polycrystal::poleFigures, "phase"_a = 0,
           "By plane: multiples of random on the equal-area disc, indexed [y, x], and NaN outside it.")
      .def(
          "save",
          [](Polycrystal& self, const Path& path) {
            self.use([&](const Integrator& state) { writeCheckpoint(path, state); });
          },
          "path"_a, "Writes a checkpoint.")
      .def(
          "restore",
          [](Polycrystal& self, const Path& path) {
            self.use([&](Integrator& state) { readCheckpoint(path, state); });
          },
          "path"_a, "Continues from a checkpoint of a polycrystal that was made in the same way.");
}

}  // namespace hpp::python
