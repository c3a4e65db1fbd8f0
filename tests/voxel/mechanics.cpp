#include <numeric>
#include <random>

#include "hpp/poisson/stokes.hpp"
#include "voxel/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

std::vector<StepResult> deform(const Microstructure& grid, const MechanicsOptions& options,
                               const Load& load) {
  VoxelIntegrator integrator(context(), grid, hotMetal(), {options});
  integrator.run(load);
  return integrator.history();
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("the Stokes projection is idempotent and self-adjoint, and keeps a shear wave with its spin") {
  std::mt19937 generator(1);
  const Matrix3<double> edges{{{1, 0.4, 0}, {0, 0.7, -0.2}, {0.1, 0, 1.5}}};
  for (const Cell& cells :
       {Cell{6, 4, 8}, Cell{5, 7, 3}, Cell{4, 1, 3}, Cell{5, 3, 32}, Cell{4, 6, 64}, Cell{6, 1, 128}}) {
    const std::int64_t count = cells[0] * cells[1] * cells[2];
    StokesProjector<double> projector(context(), cells);
    projector.setCellEdges(edges);
    const auto apply = [&](const std::vector<double>& field, bool spin = false) {
      Buffer<double> values(context(), field);
      spin ? projector.spin(values.data(), values.data()) : projector.project(values.data(), values.data());
      return values.toHost(context());
    };
    const auto inner = [](const auto& x, const auto& y) {
      return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
    };
    std::vector<double> a(5 * count);
    std::vector<double> b(5 * count);
    for (auto* field : {&a, &b}) {
      for (double& value : *field) value = std::normal_distribution<>(1)(generator);
    }
    const auto once = apply(a);
    const auto twice = apply(once);
    for (std::size_t at = 0; at < once.size(); ++at) CHECK(std::abs(twice[at] - once[at]) < 1e-13);
    StokesProjector<double> onHost(context().host(), cells);
    onHost.setCellEdges(edges);
    Buffer<double> plain(context().host(), a);
    onHost.project(plain.data(), plain.data());
    for (std::size_t at = 0; at < once.size(); ++at) CHECK(std::abs(plain.data()[at] - once[at]) < 1e-13);
    CHECK(inner(once, b) == doctest::Approx(inner(a, apply(b))).epsilon(1e-12));

    // The planes of constant x slide along the cells' second edge.
    const Vector3<double> slide = transposed(edges)[1];
    const Vector3<double> normal = cross(slide, transposed(edges)[2]);
    const Matrix3<double> gradient{{slide[0] * normal, slide[1] * normal, slide[2] * normal}};
    const auto wave = [&](std::int64_t at) {
      return std::sin(2 * pi * double(at % cells[0]) / double(cells[0]));
    };
    for (std::int64_t at = 0; at < 5 * count; ++at) a[at] = wave(at) * toDeviator(gradient)[int(at / count)];
    const auto kept = apply(a);
    const auto spin = apply(a, true);
    for (std::int64_t at = 0; at < 3 * count; ++at) {
      CHECK(std::abs(kept[at] - a[at]) < 1e-13);
      CHECK(std::abs(spin[at] - wave(at) * axialVector(gradient)[int(at / count)]) < 1e-13);
    }
  }
}

TEST_CASE("a single crystal equals the Taylor result") {
  const Microstructure grid = layered({3, 5, 2}, 0, 3);
  VoxelIntegrator voxels(context(), grid, hotMetal(), {{Evaluator::Exact}});
  TaylorIntegrator taylor(context(), {{hotMetal(), Texture({grid.texture.orientation(0)})}});
  for (const Load& load :
       {Load{generalFlow, 300, 30}, {{{{0, 1, 0}, {-1, 0, 0}, {}}}, 0.3, 1}, {simpleShear, 200, 20}}) {
    voxels.run(load);
    taylor.run(load);
    if (load.steps > 1)
      CHECK(relativeError(voxels.history().back().stress, taylor.history().back().stress) < 2e-4);
  }
  CHECK(meanAngle(voxels.orientations(0, 29, 1), taylor.orientations(0, 0, 1)) < 0.005);
}

TEST_CASE("a laminate in shear matches its closed form") {
  // Two cubes, turned by 0 and 45 degrees about z, slide at rates in proportion to (stress / strength)^(1/m).
  Microstructure grid = layered({2, 8, 1}, 1, 3);
  grid.texture = Texture({{1, 0, 0, 0}, fromEuler<double>({pi / 4, 0, 0})});
  const Material material = hotMetal(0);
  double compliance = 0;
  for (const auto& [row, fraction] : {std::pair{0, 3.0 / 8}, {1, 5.0 / 8}}) {
    const Matrix3<double> rotation = rotationMatrix(grid.texture.orientation(row));
    for (const SlipSystem& system : material.slipSystems()) {
      const Vector3<double> b = product(rotation, system.direction);
      const Vector3<double> n = product(rotation, system.normal);
      compliance += fraction * std::pow(b[0] * n[1] + b[1] * n[0], 6);
    }
  }
  VoxelMechanics<double> mechanics(context(), grid, material, {Evaluator::Exact, {}, 1e-7});
  const Equilibrium found = mechanics.solve(simpleShear, identityMatrix<double>(), 0);
  CHECK(found.converged);
  CHECK(toMatrix(found.stress)[0][1] == doctest::Approx(70 * std::pow(compliance, -0.2)).epsilon(1e-6));
}

TEST_CASE("a polycrystal lies between the Taylor and Sachs bounds, and the database follows exact") {
  const Microstructure grid = polycrystal({11, 12, 10}, 20);
  std::vector<Quaternion<double>> orientations;
  for (const std::int32_t value : grid.values) orientations.push_back(grid.texture.orientation(value));
  const Load load{planeStrain, 2, 1};
  const double taylor =
      dot(TaylorIntegrator(context(), {{hotMetal(), Texture(orientations)}}).run(load)[0].stress,
          toDeviator(planeStrain));
  const auto exact = deform(grid, {Evaluator::Exact, {}, 1e-4}, load);
  const double work = dot(exact[0].stress, toDeviator(planeStrain));
  // Any uniform stress gives a lower bound; this one is along the mean stress.
  double power = 0;
  for (const Quaternion<double>& q : orientations) {
    const Matrix3<double> stress = toMatrix(rotated(rotationMatrix(conjugate(q)), exact[0].stress));
    for (const SlipSystem& system : hotMetal().slipSystems())
      power += 70e-3 * std::pow(dot(system.direction, product(stress, system.normal)) / 70, 6) / 1320;
  }
  CHECK(work < 0.97 * taylor);
  CHECK(work > std::pow(work, 1.2) / std::pow(power, 0.2));
  for (const Evaluator evaluator : {Evaluator::Table, Evaluator::Series}) {
    const auto found = deform(grid, {evaluator, hotDatabase(), 3e-4}, load);
    // This database is a small one; the slow suite holds the default one to its target.
    CHECK(worstError(found, exact) < 0.6 * found[0].grainStressError);
    CHECK(found[0].grainStressError > 0.001);
    CHECK(found[0].grainStressError < 0.1);
    const double error = dot(found[0].stress, toDeviator(planeStrain)) / work - 1;
    const double reported = found[0].stressError / vonMises(found[0].stress);
    MESSAGE(name(evaluator), ": the mean is off by ", error, ", and reports ", reported, "; a voxel ",
            found[0].grainStressError);
    CHECK(std::abs(std::abs(error) - reported) < 0.3 * reported + 1e-4);
  }
  // The series cannot reach this tolerance, so exact solves finish.
  CHECK(worstError(deform(grid, {Evaluator::Series, hotDatabase(), 1e-5}, load), exact) < 2e-4);
}

TEST_CASE("a step that does not converge is cut, and one that never does is reported") {
  const Microstructure grid = polycrystal({8, 8, 8}, 10);
  const Load load{planeStrain, 40, 2};
  VoxelIntegrator cut(context(), grid, hotMetal(), {{Evaluator::Exact, {}, 1e-4, 8}});
  CHECK(worstError(cut.run(load), deform(grid, {Evaluator::Exact, {}, 1e-4}, load)) < 1e-3);
  CHECK(cut.voxelHistory().at(0).cuts > 0);
  CHECK_THROWS_AS(deform(grid, {Evaluator::Exact, {}, 1e-12, 1}, load), NotConverged);
}

TEST_CASE(
    "a database without a softness leaves the crystals to exact solves, and another material's is refused") {
  const Microstructure grid = polycrystal({4, 5, 3}, 4);
  const Load load{planeStrain, 20, 1};
  const CrystalDatabase fourAngles = CrystalDatabase::build(context(), hotMetal(), {12, 100});
  CHECK(worstError(deform(grid, {Evaluator::Table, fourAngles}, load),
                   deform(grid, {Evaluator::Exact}, load)) == 0);
  checkRefused(
      [&] {
        VoxelIntegrator(context(), grid, materialPreset("copper"), {{Evaluator::Table, hotDatabase()}});
      },
      "was built for");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("slow");

TEST_CASE("in cold copper the default table is within 0.5% of exact") {
  const Microstructure grid = polycrystal({24, 24, 24}, 400);
  const auto roll = [&](Evaluator evaluator) {
    VoxelIntegrator integrator(context(), grid, materialPreset("copper"), {{evaluator}});
    integrator.run({planeStrain, 700, 50});
    return integrator.history();
  };
  const auto found = roll(Evaluator::Table);
  const double error = worstError(found, roll(Evaluator::Exact));
  MESSAGE("tensor ", error, ", reported ", found.back().stressError / vonMises(found.back().stress),
          ", a voxel ", found.back().grainStressError);
  CHECK(error < 5e-3);
}

TEST_SUITE_END();
