// Files from Keras and scikit-learn, beside those tools' own answers.
#include "../../../tiny/training/calibrate.h"
#include "support.h"

using namespace tiny;
using test::fixture;
using test::numbers_in;

TEST_CASE("Keras: the channels come first here, and its transposes cost nothing") {
  const std::vector<float> values = numbers_in("samples.txt");
  const std::map<std::string, Shape> inputs = {{"picture", {3, 9, 10}},
                                               {"activations", {64}},
                                               {"signal", {3, 1, 20}},
                                               {"shapes", {2, 6, 5}}};
  for (const auto& entry : inputs) {
    const std::string name = "keras-" + entry.first;
    INFO(name);
    Network network(import_onnx(fixture(name + ".onnx")));
    REQUIRE(network.input_shape() == entry.second);
    const Tensor input(batch_of(2, entry.second),
                       {values.begin(), values.begin() + 2 * int64_t{entry.second.size()}});
    const Tensor ours = network.forward(input);
    const std::vector<float> theirs = numbers_in(name + ".txt");
    const int each = static_cast<int>(theirs.size() / 2);  // at most the first 200
    for (int i = 0; i < 2 * each; ++i) {
      CHECK(ours.sample(i / each)[i % each] == doctest::Approx(theirs[i]).epsilon(2e-5));
    }
    for (const LayerSummary& layer : network.layers()) {
      CHECK((layer.kind != "transpose" || entry.first != "picture"));
    }
  }
}

TEST_CASE("scikit-learn: the same probabilities, class names and scaling") {
  const std::vector<std::string> trees = {"ash", "elm", "oak"}, numbers = {"3", "7"};
  const std::map<std::string, std::vector<std::string>> classes = {
      {"mlp", trees},      {"mlp-binary", numbers},      {"mlp-regressor", {}},
      {"logistic", trees}, {"logistic-binary", numbers}, {"ridge", {}},
      {"mlp-labels", {}}};
  const Tensor rows({4, 3}, numbers_in("sklearn-rows.txt"));
  for (const auto& entry : classes) {
    for (const char* form : {".onnx", "-float64.onnx"}) {
      const std::string name = "sklearn-" + entry.first;
      INFO(name, std::string(form));
      Network network(import_onnx(fixture(name + form)));
      CHECK(network.info().classes == entry.second);
      CHECK(network.info().task == (entry.second.empty() ? Task::regress : Task::classify));
      CHECK(network.info().recipe.input.deviation[2] == doctest::Approx(900).epsilon(0.15));

      std::vector<float> theirs = numbers_in(name + ".txt");
      if (network.output_shape().size() == 1 && theirs.size() == 8) {  // the second class's alone
        theirs = {theirs[1], theirs[3], theirs[5], theirs[7]};
      }
      CHECK(test::largest_difference(network.forward(rows), theirs) < 1e-4);
      // Columns 90,000 times apart in size each keep their codes.
      calibrate(network, Dataset(rows, std::vector{0, 0, 0, 0}));
      CHECK(test::largest_difference(freeze(network).run(rows), theirs) < 0.1);
    }
  }
}
