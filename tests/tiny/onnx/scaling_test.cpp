#include "../../../tiny/model/scaling.h"
#include "../../../tiny/exchange/graph/bend_sum.h"
#include "../forecast.h"
#include "../scaled.h"
#include "support.h"

TEST_CASE("a model's scaling is in its graph, and comes back as its recipe") {
  for (const test::Units& units : {test::like_units, test::unlike_units}) {
    const tiny::Tensor inputs = test::sums_in(units, 20).inputs();
    tiny::Network net = test::trained_on_sums(units);
    net.info().recipe.table = {{"a", 0}, {"b", 2}, {"sum", 1, tiny::ColumnRole::label}};
    const tiny::FrozenModel frozen = freeze(net);
    net.set_arithmetic(tiny::Arithmetic::float32);
    const test::Folder folder;
    export_onnx(net, folder / "float.onnx");
    export_onnx(frozen, folder / "frozen.onnx");

    const tiny::ModelDescription back = tiny::import_onnx(folder / "float.onnx");
    CHECK(back.recipe == net.info().recipe);
    CHECK(test::run(back, inputs) == net.forward(inputs));
    CHECK(test::run(tiny::import_onnx(folder / "frozen.onnx"), inputs) == frozen.run(inputs));

    // As another tool sees it.
    test::onnx::Graph graph = test::graph_in(folder / "float.onnx");
    graph.metadata.clear();
    CHECK(largest_error(test::run(test::to_model(graph), inputs), net.forward(inputs), units) <
          1e-3);
  }
}

TEST_CASE("bent maps and offsets are in the graph, and come back as the recipe") {
  for (const int steps : {1, 4}) {
    for (const bool has_offsets : {false, true}) {
      tiny::Network net = test::with_bent_maps(steps);
      if (has_offsets) test::add_offsets(net);
      const tiny::FrozenModel frozen = freeze(net);
      const tiny::Tensor inputs = test::awkward_readings(20, steps).inputs();
      const test::Folder folder;
      export_onnx(frozen, folder / "a.onnx");
      const tiny::ModelDescription back = tiny::import_onnx(folder / "a.onnx");
      CHECK(back.recipe.input == net.info().recipe.input);
      CHECK(back.recipe.output == net.info().recipe.output);
      CHECK(test::run(back, inputs) == frozen.run(inputs));

      const test::onnx::Graph graph = test::graph_in(folder / "a.onnx");
      const auto type = has_offsets ? test::onnx::Type::float64 : test::onnx::Type::float32;
      CHECK((graph.inputs[0].type == type && graph.outputs[0].type == type));
    }
  }
}

TEST_CASE("a forecast's changes are in the graph, and come back as the recipe") {
  for (const int start : {0, 2'000'000'000}) {  // the second series has an offset
    const test::Forecast forecast(start);
    const tiny::FrozenModel frozen = freeze(forecast.network);
    const test::Folder folder;
    export_onnx(frozen, folder / "a.onnx");
    const tiny::ModelDescription back = tiny::import_onnx(folder / "a.onnx");
    CHECK(back.recipe == frozen.info().recipe);
    CHECK(test::run(back, forecast.later.inputs()) == frozen.run(forecast.later.inputs()));
  }
}

TEST_CASE("the sum of pieces that a graph computes is the bend, and its inverse") {
  const tiny::Recipe recipe = test::with_bent_maps().info().recipe;
  for (const bool inverse : {false, true}) {
    const std::vector<tiny::Bend>& bends = (inverse ? recipe.output : recipe.input).bends;
    const test::onnx::BendSum sum = test::onnx::sum_for(bends, inverse);
    for (size_t part = 0; part < bends.size(); ++part) {
      const tiny::detail::Unit bend = tiny::detail::unit_of(bends[part]);
      for (const float x : {-2e4F, -9999.0F, -7.0F, -0.3F, 0.0F, 17.5F, 4e4F, 1e7F}) {
        float y = sum.base[part];
        for (size_t i = part * sum.pieces; i < (part + 1) * sum.pieces; ++i) {
          y += (std::clamp(x, sum.low[i], sum.high[i]) - sum.start[i]) / sum.width[i] * sum.rise[i];
        }
        CHECK(y == doctest::Approx(inverse ? bend.to_user(x) : bend.to_layers(x)));
      }
    }
  }
}

TEST_CASE("another tool's graph that ends in one sigmoid is a classifier") {
  tiny::Network net({2});
  net.add(tiny::FullyConnected({.units = 1}));
  net.add(tiny::Sigmoid());
  const test::Folder folder;
  export_onnx(net, folder / "a.onnx");
  test::onnx::Graph graph = test::graph_in(folder / "a.onnx");
  graph.metadata.clear();
  CHECK(tiny::Network(test::to_model(graph)).info().task == tiny::Task::classify);
}
