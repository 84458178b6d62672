// How to write a layer of your own. This one is swish, x * sigmoid(beta * x), and it learns beta.
// We train it between two 8-bit layers, save it, load it, and freeze it into a table of 256 codes.
//
// It prints (# stands for any digit):
//   trained: test accuracy 9#.#%, beta moved from 1.00 to #.##
//   loaded: the same predictions
//   frozen: test accuracy 9#.#%, and the layer is now a table
#include <tiny/tiny.h>

#include <cmath>
#include <cstdio>

namespace {

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

class Swish : public tiny::CustomLayer {
 public:
  // Options that are read here are checked, and saved with the model.
  explicit Swish(tiny::OptionReader& options) {
    beta_.name = "beta";
    beta_.value = tiny::Tensor({1}, {static_cast<float>(options.real("start", 1))});
  }

  std::vector<tiny::Parameter*> parameters() override { return {&beta_}; }
  bool is_elementwise() const override { return true; }

  tiny::Tensor forward(const tiny::Tensor& input, tiny::Mode) override {
    tiny::Tensor output = input;
    for (float& x : output) x *= sigmoid(beta_.value[0] * x);
    return output;
  }

  // With s = sigmoid(beta * x):
  //   d output / d x = s + beta * x * s * (1 - s)        d output / d beta = x * x * s * (1 - s)
  tiny::Tensor backward(const tiny::Tensor& input, const tiny::Tensor& gradient) override {
    const float beta = beta_.value[0];
    tiny::Tensor input_gradient(input.dims());
    for (int64_t i = 0; i < input.size(); ++i) {
      const float x = input[i], s = sigmoid(beta * x);
      input_gradient[i] = gradient[i] * (s + beta * x * s * (1 - s));
      beta_.gradient[0] += gradient[i] * x * x * s * (1 - s);
    }
    return input_gradient;
  }

 private:
  tiny::Parameter beta_;
};

}  // namespace

int main() {
  tiny::register_layer<Swish>("swish");  // before any network adds or loads one
  const tiny::Data data = tiny::load_data(tiny::bundled_sample());

  tiny::Network net({1, 28, 28});
  net.add(tiny::FullyConnected({.units = 128}));
  net.add({.kind = "swish", .options = {{"start", 1.0}}});
  net.add(tiny::FullyConnected({.units = 10}));
  tiny::train(net, data, {.batch_size = 32, .optimizer = tiny::Adam({.learning_rate = 0.005})});
  const tiny::Evaluation trained = tiny::evaluate(net, data.test);
  std::printf("trained: test accuracy %.1f%%, beta moved from 1.00 to %.2f\n",
              100 * trained.accuracy, net.parameter("swish1.beta").value[0]);

  tiny::save(net, "swish.tiny");
  tiny::Network loaded = tiny::load_network("swish.tiny");
  const bool is_same = tiny::evaluate(loaded, data.test).predictions == trained.predictions;
  std::printf("loaded: %s predictions\n", is_same ? "the same" : "different");

  // The frozen model needs none of the code above: any program can load it.
  const tiny::FrozenModel frozen = tiny::freeze(loaded);
  std::printf("frozen: test accuracy %.1f%%, and the layer is now a %s\n",
              100 * tiny::evaluate(frozen, data.test).accuracy, frozen.layers()[1].kind.c_str());
}
