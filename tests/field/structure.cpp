#include <algorithm>
#include <random>

#include "support/support.hpp"
#include "tags.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr auto fzyx = FieldLayout::Fzyx;
constexpr auto zyxf = FieldLayout::Zyxf;

std::vector<FieldShape> everyShape() {
  std::vector<FieldShape> shapes;
  for (const FieldLayout layout : {fzyx, zyxf}) {
    for (const bool pitched : {false, true}) {
      for (const Cell& ghosts : {Cell{0, 0, 0}, Cell{1, 1, 1}, Cell{2, 2, 2}, Cell{2, 0, 1}}) {
        shapes.push_back({{7, 5, 3}, 3, ghosts, layout, pitched});
      }
    }
  }
  return shapes;
}

Vector<std::int64_t, 4> stridesOf(const FieldGeometry& field) {
  return {field.stride(0), field.stride(1), field.stride(2), field.stride(3)};
}

/// Elements of 1, 4, 8 and 12 bytes.
template <class T>
T tagAs(const Cell& cell, std::int64_t component) {
  const auto value = static_cast<std::int32_t>(tag(cell, component));
  if constexpr (std::is_class_v<T>) {
    return {value, value + 1, -value};
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("strides and sizes follow the layout") {
  using Strides = Vector<std::int64_t, 4>;
  const auto geometry = [](FieldLayout layout, bool pitched) {
    return FieldGeometry({{7, 5, 3}, 19, {1, 1, 1}, layout, pitched}, sizeof(float));
  };
  CHECK(stridesOf(geometry(fzyx, false)) == Strides{1, 9, 9 * 7, 9 * 7 * 5});
  CHECK(stridesOf(geometry(fzyx, true)) == Strides{1, 64, 64 * 7, 64 * 7 * 5});
  CHECK(stridesOf(geometry(zyxf, false)) == Strides{19, 19 * 9, 19 * 9 * 7, 1});
  CHECK(stridesOf(geometry(zyxf, true)) == Strides{64, 64 * 9, 64 * 9 * 7, 1});

  const FieldGeometry field = geometry(fzyx, true);
  CHECK(field.size() == 7 * 5 * 3 * 19);
  CHECK(field.sizeWithGhosts() == 9 * 7 * 5 * 19);
  CHECK(field.allocatedSize() == 64 * 7 * 5 * 19);
  CHECK(field.allocatedSize(0) == 64);
  CHECK(field.sizeWithGhosts(3) == 19);
  CHECK(field.pitchBytes() == 256);
  CHECK(field.rowBytes() == 36);
  CHECK(field.rowCount() == 7 * 5 * 19);
  CHECK(field.interior() == CellInterval{{0, 0, 0}, {6, 4, 2}});
  CHECK(field.withGhosts() == CellInterval{{-1, -1, -1}, {7, 5, 3}});
  CHECK(field.sameSize(geometry(zyxf, false)));
  CHECK_FALSE(field.sameSize(FieldGeometry({{7, 5, 3}, 18}, sizeof(float))));
  CHECK_FALSE(field.sameAllocation(geometry(fzyx, false)));
}

TEST_CASE("offsets are 64-bit") {
  const FieldGeometry field({{2048, 2048, 2048}, 19, {1, 1, 1}, fzyx, false}, sizeof(float));
  CHECK(field.offset({2048, 2048, 2048}, 18) == std::int64_t{2050} * 2050 * 2050 * 19 - 1);
}

TEST_CASE("regions follow the direction axis by axis") {
  const FieldGeometry field({{7, 5, 4}, 1, {2, 2, 2}}, sizeof(double));
  CHECK(field.ghostRegion({-1, 1, 0}, 2) == CellInterval{{-2, 5, 0}, {-1, 6, 3}});
  CHECK(field.ghostRegion({1, 0, -1}, 1, true) == CellInterval{{7, -2, -1}, {7, 6, -1}});
  CHECK(field.slice({-1, 1, 0}) == CellInterval{{0, 4, 0}, {0, 4, 3}});
  CHECK(field.slice({1, 0, -1}, 1, 2, true) == CellInterval{{4, -2, 1}, {5, 6, 2}});

  CHECK(directions(Neighbourhood::Faces).size() == 6);
  CHECK(directions(Neighbourhood::FacesAndEdges).size() == 18);
  std::vector<CellInterval> regions{field.interior()};
  for (const Direction& direction : directions(Neighbourhood::All)) {
    regions.push_back(field.ghostRegion(direction, 2));
    const Cell period{7 * direction[0], 5 * direction[1], 4 * direction[2]};
    CHECK(field.ghostRegion(opposite(direction), 2).shifted(period) == field.slice(direction, 0, 2));
  }
  for (const Cell& cell : cellsOf(field.withGhosts())) {
    CHECK(std::ranges::count_if(regions, [&](const auto& region) { return region.contains(cell); }) == 1);
  }
}

TEST_CASE("a difference of boxes holds each remaining cell once") {
  std::mt19937 generator(1);
  const auto randomBox = [&] {
    CellInterval box;
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] = static_cast<int>(generator() % 4) - 2;
      box.max[axis] = box.min[axis] + static_cast<int>(generator() % 6) - 1;
    }
    return box;
  };
  for (int trial = 0; trial < 100; ++trial) {
    const CellInterval a = randomBox();
    const CellInterval b = randomBox();
    const auto pieces = difference(a, b);
    int wrong = 0;
    for (const Cell& cell : cellsOf({{-3, -3, -3}, {6, 6, 6}})) {
      wrong += std::ranges::count_if(pieces, [&](const auto& piece) { return piece.contains(cell); }) !=
               (a.contains(cell) && !b.contains(cell) ? 1 : 0);
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("bad shapes and regions are refused") {
  checkRefused([] { HostField<float>(4, 0, 4, 1, 1); }, "size along y must be at least 1");
  checkRefused([] { HostField<float>(4, 4, 4, 0, 1); }, "size along f");
  checkRefused([] { HostField<float>(4, 4, 4, 1, -1); }, "ghost width");
  checkRefused([] { HostField<float>(1 << 30, 1 << 30, 1 << 30, 1, 0); }, "too large");
  const HostField<float> field(4, 4, 4, 1, 1);
  checkRefused([&] { (void)field.size(4); }, "axes 0 to 3");
  checkRefused([&] { (void)field.ghostRegion({1, 0, 0}, 2); }, "does not fit");
  checkRefused([&] { (void)field.ghostRegion({1, 0, 0}, 0); }, "thickness");
  checkRefused([&] { (void)field.ghostRegion({0, 0, 0}); }, "not zero");
  checkRefused([&] { (void)field.slice({0, 2, 0}); }, "-1, 0 or 1");
  checkRefused([&] { (void)field.slice({0, 1, 0}, 3, 2); }, "does not fit");
  checkRefused([&] { (void)field.slice({0, 1, 0}, -1); }, "distance");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("values survive copies across pitch, layout and device", T, std::uint8_t, float, double,
                   Vector3<std::int32_t>) {
  for (const FieldShape& shape : everyShape()) {
    Field<T> field(context().device, shape);
    assign(context(), field, tagAs<T>);
    CHECK(mismatches(context(), field, tagAs<T>) == 0);
    if (shape.pitched) {
      CHECK(field.pitchBytes() % 256 == 0);
      CHECK(reinterpret_cast<std::uintptr_t>(field.address({0, 1, 2})) % 256 == 0);
    }
    CHECK(field.address({1, 2, 0}, 2) == &field.accessor()(1, 2, 0, 2));
    CHECK(field.address(field.withGhosts().min) == field.data());

    FieldShape other = shape;
    other.layout = shape.layout == fzyx ? zyxf : fzyx;
    other.pitched = !shape.pitched;
    for (const Device device : {Device::Cpu, context().device}) {
      Field<T> copy(device, other);
      copyField(context(), copy, field);
      CHECK(mismatches(context(), copy, tagAs<T>) == 0);
      field.zero(context());
      copyField(context(), field, copy);
      CHECK(mismatches(context(), field, tagAs<T>) == 0);
    }
  }
}

TEST_CASE("a swap exchanges storage and leaves the parity") {
  for (const FieldShape& shape : everyShape()) {
    Field<double> a(context().device, shape);
    Field<double> b = a.cloneUninitialised();
    CHECK((b.sameAllocation(a) && b.device() == a.device() && !(a == b)));
    assign(context(), a, tag);
    const double* storage = a.data();
    CHECK((a.isEvenStep() && a.nextParity() == 1));
    CHECK(a.advanceParity() == 1);
    a.swapStorage(b);
    CHECK(b.data() == storage);
    CHECK(mismatches(context(), b, tag) == 0);
    CHECK((a.parity() == 1 && b.parity() == 0));
    CHECK(a.advanceParity() == 0);
    for (const FieldShape& other : everyShape()) {
      Field<double> c(context().device, other);
      if (other != shape) checkRefused([&] { a.swapStorage(c); }, "same shape");
    }
  }
}

TEST_CASE("a region copy touches only its cells and components") {
  Field<double> source(context().device, {{5, 4, 3}, 3, {1, 1, 1}, zyxf, false});
  Field<double> target(context().device, {{200, 3, 3}, 3});
  assign(context(), source, tag);
  target.zero(context());
  const CellInterval from{{-1, 1, 2}, {2, 2, 3}};
  const Cell shift{127, -1, -1};
  copyRegion(context(), target, from.shifted(shift), source, from, {1, 1});
  CHECK(mismatches(context(), target, [&](const Cell& cell, std::int64_t i) {
          return from.contains(cell - shift) && i == 1 ? tag(cell - shift, i) : 0.0;
        }) == 0);
  checkRefused([&] { copyRegion(context(), target, from, source, from); }, "beyond its field");
  checkRefused([&] { copyRegion(context(), target, target.interior(), source, from); }, "differ in size");
  checkRefused([&] { copyRegion(context(), source, from.shifted({1, 0, 0}), source, from); }, "overlap");
  checkRefused(
      [&] {
        copyRegion(context(), target, from.shifted(shift), source, from, {2, 2});
      },
      "components");
  checkRefused([&] { copyField(context(), target, source); }, "same sizes");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("gpu");

TEST_CASE("a GPUField meets its host twin only through copies") {
  GPUField<double> field(3, 70000, 1, 1, 0);
  HostField<double> twin(3, 70000, 1, 1, 0);
  CHECK(field.device() == Device::Cuda);
  assign(context(), field, tag);
  GPUField<double> clone = field.cloneUninitialised();
  copyField<double>(context(), clone, field);
  CHECK(mismatches(context(), clone, tag) == 0);
  checkRefused([&] { field.swapStorage(twin); }, "device");
  checkRefused([&] { twin.zero(context()); }, "device");
  checkRefused([&] { copyRegion<double>(context(), twin, twin.interior(), field, field.interior()); },
               "device");
}

TEST_SUITE_END();
