// Maps that are not straight: when they are learned, and what they do.
#include "../../../tiny/files/model_file.h"
#include "../../../tiny/model/scaling.h"
#include "../../../tiny/training/learn_bend.h"
#include "../scaled.h"

using namespace tiny;
using test::check_refused;

namespace {

// Value n is make(u, z), where u is uniform from 0 to 1, and z is normal.
std::vector<float> column_of(const std::function<double(double, double)>& make, int size = 3000) {
  Random random(7);
  std::vector<float> values(size);
  for (float& value : values) {
    double z = -6;
    for (int i = 0; i < 12; ++i) z += random.uniform();
    value = static_cast<float>(make(random.uniform(), z));
  }
  return values;
}

// How many of 256 even codes the values from `low` to `high` get, once the column is bent.
double codes_between(const std::vector<float>& column, double low, double high) {
  const Bend bend = detail::learn_bend(column);
  detail::check_scaling({{0}, {1}, {bend}}, {1}, "input");
  const detail::Unit map = detail::unit_of(bend);
  const auto [least, greatest] = std::minmax_element(column.begin(), column.end());
  return 255 * (map.to_layers(high) - map.to_layers(low)) /
         (map.to_layers(*greatest) - map.to_layers(*least));
}

}  // namespace

TEST_CASE("a map stays straight where that serves") {
  for (const int size : {1, 2, 30, 3000}) {
    INFO(size);
    CHECK(detail::learn_bend(column_of([](double u, double) { return u; }, size)).empty());
    CHECK(detail::learn_bend(column_of([](double, double z) { return 1e5 + z; }, size)).empty());
    CHECK(detail::learn_bend(column_of([](double, double) { return 7; }, size)).empty());
  }
  CHECK(detail::learn_bend(column_of([](double u, double) { return u < 0.002; })).empty());
  CHECK(detail::learn_bend(column_of([](double u, double) { return std::floor(5 * u); })).empty());
  CHECK(detail::learn_bend(column_of([](double u, double z) {
          return u < 0.9 ? 0 : 5 + z;
        })).empty());
}

TEST_CASE("a sentinel of any size and share leaves the real values their codes") {
  for (const double sentinel : {-200.0, 9999.0, 4294967295.0, -3.4e38}) {
    for (const double share : {0.001, 0.01, 0.4, 0.7}) {
      INFO(sentinel, " in ", share);
      const auto among = [&](auto real) {
        return column_of([&](double u, double z) { return u < share ? sentinel : real(z); });
      };
      CHECK(codes_between(among([](double z) { return 20 + 5 * z; }), 15, 25) > 40);
      CHECK(codes_between(among([](double z) { return z > 0 ? 1.0 : 0.0; }), 0, 1) > 100);
      CHECK(codes_between(among([](double z) { return std::exp(1.5 * z); }), 0.2, 5) > 30);
    }
  }
  const auto both = column_of([](double u, double z) {
    return u < 0.1 ? -999 : u > 0.9 ? 9999 : z;
  });
  CHECK(codes_between(both, -1, 1) > 30);
}

TEST_CASE("a heavy tail at either end leaves the usual values their codes") {
  CHECK(codes_between(column_of([](double, double z) { return std::exp(10 + 2 * z); }), 3e3, 16e4) >
        60);
  CHECK(codes_between(column_of([](double, double z) { return -std::exp(10 + 2 * z); }), -16e4,
                      -3e3) > 60);
  CHECK(codes_between(column_of([](double u, double) { return std::tan(3.14 * (u - 0.5)); }), -2,
                      2) > 40);
  const auto rare =
      column_of([](double u, double z) { return u < 0.95 ? 0 : std::exp(5 + 2 * z); });
  CHECK(codes_between(rare, 20, 1000) > 60);
}

TEST_CASE("values just past the training values keep the slope, also beside a gap") {
  const Bend bend =
      detail::learn_bend(column_of([](double u, double) { return u < 0.1 ? -9999 : u; }));
  const detail::Unit map = detail::unit_of(bend);
  for (const double value : {0.0, 1.1, 50.0}) {
    CHECK(map.to_layers(value) - map.to_layers(0.5) == doctest::Approx(value - 0.5));
  }
}

TEST_CASE("values and gradients pass through bent maps at both ends") {
  Network net({1}, {.arithmetic = Arithmetic::float32});
  net.add(FullyConnected({.units = 1}));
  net.parameter("fc1.weight").value[0] = 3;
  const Bend bend{{0, 10, 110}, {0, 10, 20}};
  net.info().recipe = {.input = {{10}, {4}, {bend}}, .output = {{0}, {2}, {bend}}};
  // 90 is bent to 18 and scaled to 2. The layer gives 6, which is 12 before the bend is undone.
  CHECK(net.forward(Tensor({3}, {90, 2, 210}), Mode::train) == Tensor({3}, {30, -12, 210}));
  Tensor for_input;
  net.backward(Tensor({3}, {1, 1, 0}), for_input);
  CHECK(for_input == Tensor({3}, {1.5F, 1.5F, 0}));
  CHECK(net.parameter("fc1.weight").gradient[0] == 20 * 2 + 2 * -2);

  net.info().recipe.input.bends = {bend, bend};
  check_refused([&] { net.describe(); }, {"1 means and 2 bends"});
  for (const Bend& wrong : {Bend{{0}, {0}}, Bend{{0, 1}, {1, 0}}, Bend{{0, 1, 2}, {0, 1}}}) {
    net.info().recipe.input.bends = {wrong};
    check_refused([&] { net.forward(Tensor({1})); }, {"points that rise"});
  }
}

TEST_CASE("bent maps are saved, for columns and for channels") {
  for (const int steps : {1, 4}) {
    const Network net = test::with_bent_maps(steps);
    const std::vector<Bend>& bends = net.info().recipe.input.bends;
    CHECK((!bends[0].empty() && !bends[1].empty() && bends[2].empty()));
    const Tensor inputs = test::awkward_readings(20, steps).inputs();
    const test::Folder folder;
    for (const char* name : {"a.tiny", "a.json"}) {
      save(net, folder / name);
      CHECK(load_network(folder / name).describe() == net.describe());
      save(freeze(net), folder / name);
      CHECK(load_frozen(folder / name).run(inputs) == freeze(net).run(inputs));
    }
  }
  check_refused(
      [] {
        detail::from_json(R"({"input": [1], "layers": [], "recipe": {"arrays": {
            "bend_sizes": {"type": "int32", "dims": [1], "values": [2]}}}})");
      },
      {"bend_sizes", "add up"});
}

TEST_CASE("a frozen model learns in integers through bent maps") {
  Network net({3});
  net.add(FullyConnected({.units = 16}));
  net.add(Relu());
  net.add(FullyConnected({.units = 2}));
  net.info().task = Task::regress;
  const Data data{test::awkward_readings(400)};
  FrozenModel model = freeze_for_learning(net, data, {.scaling = ScalingRule::automatic});
  train(model, data, {.epochs = 20});
  const Tensor output = model.run(data.train.inputs());
  int near = 0;
  for (int n = 0; n < 400; ++n)
    near += std::abs(output(n, 0) / data.train.targets()(n, 0) - 1) < 0.5;
  CHECK(near > 300);
}
