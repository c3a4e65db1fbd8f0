// Materials and whole cases.
#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include "hpp/io/run.hpp"
#include "hpp/run/comparison.hpp"
#include "hpp/run/vpsc.hpp"
#include "keywords.hpp"

namespace hpp::python {
namespace {

/// Does work that Ctrl-C stops at a checkpoint, and returns the summary that it wrote.
Summary stoppably(const Path& output, bool resume, const std::function<void(const RunOptions&)>& work) {
  std::exception_ptr interruption;
  const RunOptions options{
      .output = output, .resume = resume, .messages = log, .buildProgress = checkSignals, .shouldStop = [&] {
        try {
          checkSignals();
        } catch (const nb::python_error&) {
          interruption = std::current_exception();
        }
        return interruption != nullptr;
      }};
  try {
    withoutGil([&] { work(options); });
  } catch (const Error&) {
    if (interruption) std::rethrow_exception(interruption);
    throw;
  }
  return summaryIn(output);
}

Summary run(const Case& problem, const Path& output, bool resume, const OptionalContext& context) {
  return stoppably(output, resume,
                   [&](const RunOptions& options) { runCase(resolve(context), problem, options); });
}

Summary compare(const Path& file, const std::optional<Path>& output, bool resume, bool plot,
                const OptionalContext& context) {
  const Path folder = output.value_or(comparisonFolder(file));
  Summary summary = stoppably(folder, resume, [&](const RunOptions& options) {
    compareModels(resolve(context), file, options).requireComplete();
  });
  if (plot) nb::module_::import_("hpp.plot").attr("offer_report")(folder);
  return summary;
}

Summary runFile(const Path& file, const std::optional<Path>& output, bool resume,
                const OptionalContext& context) {
  return run(withoutGil([&] { return readCase(file); }), output.value_or("results" / file.stem()), resume,
             context);
}

Summary runDamask(const Path& grid, const Path& material, const Path& load, const std::optional<Path>& output,
                  bool resume, const OptionalContext& context) {
  const DamaskFiles files{grid, material, load};
  return run(withoutGil([&] { return readDamaskCase(files); }),
             output.value_or(Path("results") / files.jobName()), resume, context);
}

Summary runVpscFiles(const Path& input, const std::optional<Path>& output, std::uint64_t seed,
                     bool constantDraws, const OptionalContext& context) {
  const auto chooseContext = [&](std::int64_t grains) {
    return context || grains >= leastVpscGrainsForGpu ? resolve(context) : ExecutionContext();
  };
  return stoppably(output.value_or("results" / input.stem()), false, [&](const RunOptions& options) {
    runVpsc(chooseContext, input,
            {options.output, seed, constantDraws, options.messages, {}, options.shouldStop});
  });
}

}  // namespace

void bindCases(nb::module_& module) {
  module.def("presets", materialPresetNames, "The names of the materials that are built in.");
  module.def(
      "hardening_laws",
      [] {
        using Parameter = std::map<std::string, std::variant<std::string, double>>;
        std::map<std::string, std::vector<Parameter>> laws;
        for (const HardeningLaw& law : hardeningLaws()) {
          for (const LawParameter& entry : law.parameters) {
            laws[std::string(law.name)].push_back({{"name", std::string(entry.name)},
                                                   {"unit", std::string(entry.unit)},
                                                   {"meaning", std::string(entry.meaning)},
                                                   {"lowest", entry.lowest},
                                                   {"highest", entry.highest},
                                                   {"default", entry.standard}});
          }
        }
        return laws;
      },
      "Each law's constants: name, unit, meaning, lowest, highest, and a default or NaN.");
  nb::class_<Material>(module, "Material", "The constants of a crystal.")
      .def(
          "__init__",
          [](Material* self, const std::optional<std::string>& preset, const std::string& phase,
             const nb::kwargs& keys) {
            if (preset) keys["preset"] = *preset;
            new (self) Material(materialFrom(keys, phase));
          },
          "preset"_a = nb::none(), nb::kw_only(), "phase"_a = "", "keys"_a,
          "Takes the keys of a case's [material], which override the preset.")
      .def_ro("name", &Material::name)
      .def_prop_ro("lattice", [](const Material& self) { return std::string(name(self.lattice)); })
      .def_ro("rate_sensitivity", &Material::rateSensitivity)
      .def_ro("reference_rate", &Material::referenceRate)
      .def_prop_ro("law", [](const Material& self) { return std::string(self.hardening.law().name); })
      .def_prop_ro(
          "hardening",
          [](const Material& self) {
            std::map<std::string, double> constants;
            for (const LawParameter& parameter : self.hardening.law().parameters) {
              if (!std::isnan(self.hardening[parameter.name]))
                constants.emplace(parameter.name, self.hardening[parameter.name]);
            }
            return constants;
          },
          "The constants of its hardening law, by name.")
      .def("__repr__", [](const Material& self) { return "<hpp.Material: " + self.name + ">"; });

  module.def("run", runFile, "case"_a, "output"_a = nb::none(), nb::kw_only(), "resume"_a = false,
             "context"_a = nb::none(),
             "Runs a case file as `hpp run` does, and returns its summary.json. Ctrl-C leaves a checkpoint.");
  module.def("compare", compare, "case"_a, "output"_a = nb::none(), nb::kw_only(), "resume"_a = false,
             "plot"_a = true, "context"_a = nb::none(),
             "Runs a case file under each model as `hpp compare` does, and returns its summary.json.");
  module.def("damask", runDamask, "geom"_a, "material"_a, "load"_a, "output"_a = nb::none(), nb::kw_only(),
             "resume"_a = false, "context"_a = nb::none(),
             "Runs DAMASK's files as `hpp damask` does, and returns its summary.json.");
  module.def("vpsc", runVpscFiles, "input"_a, "output"_a = nb::none(), nb::kw_only(), "seed"_a = 1,
             "constant_draws"_a = false, "context"_a = nb::none(),
             "Runs VPSC's files as `hpp vpsc` does, and returns its summary.json.");
}

}  // namespace hpp::python
