// Freezing with data, and the anomaly threshold.
#include "../../../tiny/files/disk.h"
#include "../scaled.h"

using namespace tiny;

namespace {

bool has_note(const FreezeResult& result, std::string_view part) {
  return std::any_of(result.notes.begin(), result.notes.end(),
                     [&](const std::string& note) { return note.find(part) != note.npos; });
}

// Only the small column matters.
Dataset small_beside_large(int samples) {
  const Tensor inputs = test::sums_in(test::unlike_units, samples).inputs();
  std::vector<int> labels(samples);
  for (int n = 0; n < samples; ++n) labels[n] = inputs(n, 0) > 0.005F;
  return Dataset(inputs, labels);
}

// As from another tool: it has learned from unscaled inputs, and has no ranges.
Network reader_of_small_column(const LayerDescription& first) {
  Network net({2}, {.arithmetic = Arithmetic::float32});
  net.add(first);
  net.add(FullyConnected({.units = 2}));
  net.parameter("fc1.weight").value = Tensor({2, 2}, {0, 0, 1000, 0});
  net.parameter("fc1.bias").value[1] = -5;
  return net;
}

// Two columns of very different sizes that move together, but for the last `faults` samples.
Tensor pump_readings(int samples, int faults = 0) {
  Random random(samples);
  Tensor readings({samples, 2});
  for (int n = 0; n < samples; ++n) {
    const bool is_fault = n >= samples - faults;
    const float load = is_fault ? 0.8F : random.uniform();
    readings(n, 0) = 1e5F + 9000 * (load + random.uniform(-0.02F, 0.02F));
    readings(n, 1) = (is_fault ? 0.2F : load) / 100;
  }
  return readings;
}

}  // namespace

TEST_CASE("freezing with data gives unlike columns a map each, and scores the result") {
  const Network net = reader_of_small_column(Flatten());
  const FreezeResult result = freeze(net, {small_beside_large(300), small_beside_large(200)});
  CHECK(result.calibration_samples == 300);
  CHECK(result.score->before.samples == 200);
  CHECK(result.score->before.accuracy == 1);
  CHECK(result.score->frozen.accuracy >= 0.99);
  CHECK(has_note(result, "now scaled"));
  for (const Message& note : result.notes) CHECK(note.kind == Message::Kind::note);

  const FreezeResult unlabelled = freeze(net, {Dataset(small_beside_large(300).inputs())});
  CHECK_FALSE(unlabelled.score->has_labels);
  CHECK(unlabelled.score->frozen.accuracy >= 0.99);
  test::check_refused([&] { freeze(net, {}); }, {"no ranges"});
}

TEST_CASE("freezing says when the score falls, and when it has not checked") {
  const FreezeResult fallen = freeze(reader_of_small_column(Relu()), {small_beside_large(300)});
  CHECK(fallen.score->fell);
  CHECK(has_note(fallen, "freezing made the model worse: accuracy 100.00% before"));
  CHECK(fallen.notes.back().kind == Message::Kind::warning);

  const FreezeResult unchecked = freeze(test::trained_on_sums(test::like_units), {});
  CHECK_FALSE(unchecked.score);
  CHECK(has_note(unchecked, "not been checked"));
}

TEST_CASE("a small column counts as much as a large one, in anomalies and in a fallen score") {
  for (const Arithmetic arithmetic : {Arithmetic::int8, Arithmetic::float32}) {
    Network net({2}, {.arithmetic = arithmetic}, 2);
    net.add(FullyConnected({.units = 1}));
    net.add(FullyConnected({.units = 2}));
    net.info().task = Task::reconstruct;
    const Data data{Dataset(pump_readings(400))};
    train(net, data,
          {.epochs = 20,
           .batch_size = 32,
           .optimizer = Adam({.learning_rate = 0.05}),
           .scaling = ScalingRule::automatic});
    FrozenModel learned = freeze(net);
    train(learned, data, {.epochs = 1});
    const Tensor later = pump_readings(210, 10);
    // Data with faults in it must not raise the threshold over them.
    for (const FrozenModel& model : {freeze(net), freeze(net, {Dataset(later)}).model, learned}) {
      const std::vector<float> scores = anomaly_scores(model.info(), later, model.run(later));
      const auto is_anomaly = [&](float score) {
        return score > model.info().recipe.anomaly_threshold.value();
      };
      CHECK(std::count_if(scores.begin(), scores.end() - 10, is_anomaly) <= 4);
      CHECK(std::count_if(scores.end() - 10, scores.end(), is_anomaly) == 10);
    }

    const auto spoil_small_column = [](Network& copy) {
      copy.parameter("fc2.weight").value[1] = 0;
    };
    CHECK(freeze(net, data, {.adjust = spoil_small_column}).score->fell);
  }
}

TEST_CASE("an error keeps its options apart from the user's text") {
  Network net(Shape{2});
  net.add(FullyConnected({.units = 2}));
  try {
    detail::about("data", [&] { return freeze(net, Data()); });
    FAIL("nothing was thrown");
  } catch (const Error& error) {
    CHECK(error.message().kind == Message::Kind::error);
    CHECK(error.message().options().size() == 1);
    CHECK(std::string(error.what()) == "data: it has no ranges yet; add data to calibrate it");
    CHECK(error.message().worded([](const Option& option) { return "<" + option.name + ">"; }) ==
          "data: it has no ranges yet; add <data> to calibrate it");
  }
}
