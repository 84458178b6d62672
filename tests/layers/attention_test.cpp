// The attention layer against the plain head, against the formula, and one step at a time.
#include "../../kernels/reference/attention.h"

#include "../../kernels/linear/gradient_codes.h"
#include "../../layers/integer/attention.h"
#include "../../tiny/graph/graph.h"
#include "../kernels/paths.h"
#include "specimens.h"

namespace {

using namespace tiny;
using detail::AttentionShape;
using detail::reference::Centred;

// Sizes around the blocks of 16, 32 and 64, odd sizes, and shared heads.
constexpr std::array<AttentionShape, 6> attention_shapes{{{1, 1, 1, 1, true, false},
                                                          {5, 2, 2, 3, false, false},
                                                          {32, 2, 1, 32, true, false},
                                                          {33, 4, 2, 8, true, true},
                                                          {49, 1, 1, 34, false, true},
                                                          {67, 2, 2, 17, true, false}}};

// The input holds the queries, the keys and the values, one after the other. Each gets its own
// grid.
Network attention_network(const AttentionShape& shape, const Precision& precision = {}) {
  const int queries = shape.channels(), keys = shape.key_channels();
  Network net(Shape{queries + 2 * keys, 1, shape.steps}, precision);
  const auto part = [&](const char* name, int first, int count, double low, double high) {
    net.add(Slice({first}, {count}), "", {"input"});
    net.add(Clip(low, high), name);
  };
  part("q", 0, queries, -2, 0.5);  // a rotation must move this zero point to the middle
  part("k", queries, keys, -1.7, 2.2);
  part("v", queries + keys, keys, -0.5, 2);
  net.add(Attention({"q", "k", "v"},
                    {.heads = shape.heads, .causal = shape.causal, .rotary = shape.rotary}),
          "attention");
  return net;
}

const detail::Node& node_named(const Network& net, const char* name) {
  return detail::graph_of(net).nodes[detail::wiring_of(net).find(name)];
}

Centred head_of(const AttentionShape& shape, const uint8_t* codes, int channels,
                const Quantization& grid, int sample, int head) {
  Centred part{detail::reference::zeros(shape.steps, shape.size), grid.scale};
  for (int i = 0; i < shape.steps; ++i) {
    for (int d = 0; d < shape.size; ++d) {
      part.at[i][d] =
          codes[(sample * shape.steps + i) * channels + head * shape.size + d] - grid.zero_point;
    }
  }
  return part;
}

// The output's codes, and the gradients for the three inputs. All have their channels innermost.
struct AttentionResults {
  std::vector<uint8_t> codes;
  std::array<std::vector<float>, 3> gradients;
};

AttentionResults results_of_layer(const Network& net) {
  const auto& codes = node_named(net, "attention").output.codes;
  AttentionResults results{{codes.data(), codes.data() + codes.size()}, {}};
  int input = 0;
  for (const char* name : {"q", "k", "v"}) {
    const detail::Node& node = node_named(net, name);
    if (node.has_gradient)
      results.gradients[input].assign(&node.gradient[0], &node.gradient[0] + node.output.size());
    ++input;
  }
  return results;
}

// What the plain head gives for the inputs and the gradient of the network's last pass.
AttentionResults results_of_reference(const AttentionShape& shape, const Network& net) {
  const detail::Node& node = node_named(net, "attention");
  const Quantization grid = *node.output.grid;
  detail::GradientCodes gradient;
  gradient.quantize(&node.gradient[0], nullptr, node.output.dims,
                    {.dims = {}, .bytes = {}, .grids = {Quantization{}}},
                    {.noise_key = node.context.noise_key});
  AttentionResults results{std::vector<uint8_t>(node.output.size()), {}};
  for (int i = 0; i < 3; ++i) results.gradients[i].resize(node.operands[i]->size());

  for (int number = 0; number < node.output.dims.n * shape.heads; ++number) {
    const int sample = number / shape.heads, head = number % shape.heads;
    const std::array heads{head, head / shape.group(), head / shape.group()};
    const auto input = [&](int i) {
      const detail::Activations& own = *node.operands[i];
      const Centred part =
          head_of(shape, own.codes.data(), own.dims.c, *own.grid, sample, heads[i]);
      return shape.rotary && i < 2 ? detail::reference::rotated(part, own.grid->zero_point) : part;
    };
    const Centred q = input(0), k = input(1), v = input(2);
    const auto forward = detail::reference::attend(q, k, v, shape.causal);
    const auto backward = detail::reference::attend_backward(
        q, k, v, forward,
        head_of(shape, gradient.images().data, shape.channels(), gradient.grid(), sample, head),
        detail::head_noise_key(node.context.noise_key, number));
    const Rescale rescale = Rescale::of(v.scale * 0x1p-12 / grid.scale);
    for (int step = 0; step < shape.steps; ++step) {
      for (int d = 0; d < shape.size; ++d) {
        const auto at = [&](int i) {
          return (sample * shape.steps + step) * node.operands[i]->dims.c + heads[i] * shape.size +
                 d;
        };
        results.codes[at(0)] = static_cast<uint8_t>(
            std::clamp<int64_t>(grid.zero_point + rescale.apply(forward.means[step][d]), 0, 255));
        results.gradients[0][at(0)] += backward.dq(step, d);
        results.gradients[1][at(1)] += backward.dk(step, d);
        results.gradients[2][at(2)] += backward.dv(step, d);
      }
    }
  }
  const detail::RotaryTable table(shape.steps, shape.size);
  for (int i = 0; shape.rotary && i < 2; ++i) {
    for (int at = 0; at < std::ssize(results.gradients[i]); at += shape.size) {
      const int step = at / node.operands[i]->dims.c % shape.steps;
      turn(table.turns() + step * shape.size / 2, shape.size, -1.0F, &results.gradients[i][at]);
    }
  }
  return results;
}

// The formula, in double, for sample 0.
Tensor attention_by_formula(const AttentionShape& shape, const Network& net) {
  const Tensor q = net.values("q"), k = net.values("k"), v = net.values("v");
  const auto turned = [&](const Tensor& x, int c, int step) -> double {
    if (!shape.rotary) return x(0, c, 0, step);
    const int even = c - c % 2;
    const double angle = step / std::pow(10000, 1.0 * (even % shape.size) / shape.size);
    const double a = x(0, even, 0, step), b = x(0, even + 1, 0, step);
    return c == even ? a * std::cos(angle) - b * std::sin(angle)
                     : a * std::sin(angle) + b * std::cos(angle);
  };
  Tensor output(q.dims());
  for (int head = 0; head < shape.heads; ++head) {
    const int own = head * shape.size, shared = head / shape.group() * shape.size;
    for (int i = 0; i < shape.steps; ++i) {
      std::vector<double> sums(shape.size);
      double total = 0;
      for (int j = 0; j < (shape.causal ? i + 1 : shape.steps); ++j) {
        double score = 0;
        for (int d = 0; d < shape.size; ++d)
          score += turned(q, own + d, i) * turned(k, shared + d, j);
        const double weight = std::exp(score / std::sqrt(shape.size));
        total += weight;
        for (int d = 0; d < shape.size; ++d) sums[d] += weight * v(0, shared + d, 0, j);
      }
      for (int d = 0; d < shape.size; ++d)
        output(0, own + d, 0, i) = static_cast<float>(sums[d] / total);
    }
  }
  return output;
}

// Runs a sequence one step at a time. The cache first holds another sequence.
template <class Value>
std::vector<Value> step_by_step(const detail::Stepwise<Value>& layer, const AttentionShape& shape,
                                const std::array<const Value*, 3>& inputs) {
  std::vector<Value> output(static_cast<size_t>(shape.steps) * shape.channels());
  detail::KeyValueCache<Value> cache;
  for (const bool is_reversed : {true, false}) {
    for (int position = 0; position < shape.steps; ++position) {
      const int step = is_reversed ? shape.steps - 1 - position : position;
      const std::array own{inputs[0] + step * shape.channels(),
                           inputs[1] + step * shape.key_channels(),
                           inputs[2] + step * shape.key_channels()};
      layer.step({0, position, own, &output[position * shape.channels()], cache});
    }
  }
  return output;
}

// As in a real network, few values are near the ends of their range.
Tensor attention_input(const Network& net, int samples) {
  Random random(7);
  Tensor input = test::random_tensor(batch_of(samples, net.input_shape()), random, -2.2F, 2.2F);
  for (float& value : input) value *= random.uniform();
  return input;
}

}  // namespace

TEST_CASE("attention gives the reference head's bits, forward and backward") {
  for (const AttentionShape& shape : attention_shapes) {
    INFO(shape.steps, " steps");
    std::optional<AttentionResults> wanted;
    const auto compare = [&] {
      Network net = attention_network(shape);
      detail::graph_of(net).keeps_gradients = true;
      test::gradients_of(net, attention_input(net, 2));
      if (!wanted) wanted = results_of_reference(shape, net);
      const AttentionResults got = results_of_layer(net);
      CHECK((got.codes == wanted->codes));
      CHECK((got.gradients[0] == wanted->gradients[0]));
      CHECK((got.gradients[1] == wanted->gradients[1]));
      CHECK((got.gradients[2] == wanted->gradients[2]));
    };
    test::on_reference([&] { return compare(), 0; });
    test::on_every_path(compare);
  }
}

TEST_CASE("attention follows its formula in float, and closely in int8") {
  for (const AttentionShape& shape : std::span(attention_shapes).subspan(1)) {
    INFO(shape.steps, " steps");
    Network net = attention_network(shape), exact = attention_network(shape, test::in_float);
    const Tensor input = attention_input(net, 1);
    const auto rounded = test::gradients_of(net, input), first = test::gradients_of(exact, input);
    const Tensor wanted = attention_by_formula(shape, exact);
    CHECK(test::relative_error(net.values("attention"), wanted) < 0.02);
    // Rounding moves some inputs across a clip's edge. The simulated network moves the same ones.
    Network simulated = attention_network(shape, {.arithmetic = Arithmetic::simulated});
    CHECK(test::relative_error(rounded.at("input"),
                               test::gradients_of(simulated, input).at("input")) < 0.04);
    test::on_every_path([&] {
      CHECK(test::relative_error(test::gradients_of(exact, input).at("input"), first.at("input")) <
            1e-5);
      CHECK(test::distance(exact.values("attention"), wanted) < 1e-5);
    });
  }
}

TEST_CASE("one step of attention from a cache gives what the whole sequence gives") {
  for (const AttentionShape& shape : attention_shapes) {
    if (!shape.causal) continue;
    INFO(shape.steps, " steps");
    Network net = attention_network(shape), exact = attention_network(shape, test::in_float);
    net.forward(attention_input(net, 1), Mode::train);
    exact.forward(attention_input(net, 1));
    const detail::Node &node = node_named(net, "attention"), &real = node_named(exact, "attention");
    const auto &in = node.operands, &real_in = real.operands;
    const detail::Layer& layer = *detail::wiring_of(exact).last().layer;
    const auto op =
        layer.integer_form({{*in[0]->grid, *in[1]->grid, *in[2]->grid}, *node.output.grid}, {});
    test::on_every_path([&] {
      CHECK((step_by_step<uint8_t>(*op->as<detail::Stepwise<uint8_t>>(), shape,
                                   {in[0]->codes.data(), in[1]->codes.data(),
                                    in[2]->codes.data()}) == results_of_layer(net).codes));
      const auto reals = step_by_step<float>(
          dynamic_cast<const detail::Stepwise<float>&>(layer), shape,
          {real_in[0]->reals.data(), real_in[1]->reals.data(), real_in[2]->reals.data()});
      const Dims dims{static_cast<int>(reals.size())};
      const float* whole = real.output.reals.data();
      CHECK(test::distance({dims, reals}, {dims, {whole, whole + dims.n}}) < 1e-5);
    });
  }
}

TEST_CASE("attention names what does not fit") {
  const auto refused = [](Shape input, int key_channels, const AttentionOptions& options,
                          const char* cause,
                          std::vector<std::string> inputs = {"input", "k", "k"}) {
    Network net(input);
    net.add(Slice({0}, {key_channels}), "k");
    CHECK_THROWS_WITH_AS(net.add(Attention(std::move(inputs), options)), doctest::Contains(cause),
                         Error);
  };
  refused({8, 1, 4}, 8, {.heads = 3}, "3 heads must divide the 8 channels");
  refused({8, 1, 4}, 3, {.heads = 4}, "keys must have 2 channels for each");
  refused({8, 1, 4}, 6, {.heads = 4}, "must divide 4");
  refused({6, 1, 4}, 6, {.heads = 2, .rotary = true}, "even number");
  refused({8, 1, 4}, 4, {.heads = 2}, "the same shape", {"input", "k", "input"});
  refused({8, 1, 4}, 8, {}, "must name 3 layers", {"input", "k"});
  refused({2, 1, 9000}, 2, {}, "at most 8192 steps");
  refused({2, 1, 8000}, 2, {.heads = 2}, "use fewer heads or steps");
}
