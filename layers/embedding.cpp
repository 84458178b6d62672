// Replaces each token number with a learned vector, and may add a learned vector for its position.
// The token numbers arrive as floats in every arithmetic, because 8 bits cannot hold them.
#include "integer/embedding.h"

#include "../kernels/ops/quantize.h"
#include "core/round_gradient.h"
#include "core/weight_groups.h"
#include "describe/arrays.h"

namespace tiny::detail {
namespace {

class EmbeddingLayer final : public Layer, public Stepwise<float> {
 public:
  explicit EmbeddingLayer(OptionReader& options)
      : tokens_(options.count("tokens")),
        channels_(options.count("channels")),
        has_positions_(options.flag("positions", false)),
        width_(options) {}

  Shape connect(Options&) override {
    const Shape input = input_shapes[0];
    if (input.channels != 1 || input.height != 1) {
      fail("it reads one token number for each step, so its input must be 1x1xsteps; got {}",
           to_string(input));
    }
    if (tokens_ > most_tokens) fail("it takes at most {} tokens, got {}", most_tokens, tokens_);
    slots = {{"weight", {tokens_, channels_}, &weight_, false}};
    if (has_positions_)
      slots.push_back({"positions", {input.width, channels_}, &positions_, false});
    return {channels_, 1, input.width};
  }

  // A standard deviation of 0.02, as in GPT-2.
  void initialize(Random& random) override {
    const float bound = 0.02F * std::sqrt(3.0F);
    for (const Slot& slot : slots) {
      for (float& value : slot.tensor->value) value = random.uniform(-bound, bound);
    }
  }

  // output[step] = weight[token at that step] + positions[step]
  void forward(Inputs inputs, Activations& output, const Context& context) override {
    const std::span<const float> tokens = tokens_of(inputs);
    check_tokens(tokens, tokens_);
    // Calls write(token, position, offset in the output) for each step of the batch.
    const auto for_steps = [&](const auto& write) {
      for_samples(static_cast<int>(tokens.size()), channels_, [&](int64_t i) {
        write(static_cast<int>(tokens[i]), static_cast<int>(i % output.dims.w), i * channels_);
      });
    };
    if (context.arithmetic() == Arithmetic::float32 && !context.rounds_weights) {
      float* result = output.write_reals();
      for_steps(
          [&](int token, int position, int64_t at) { add_rows(token, position, result + at); });
      return observer.observe_reals(output, context);
    }
    quantize_tables(context.precision, integer_);
    const auto write_rounded = [&](float* result) {
      for_steps([&](int token, int position, int64_t at) {
        integer_.write_reals(token, position, result + at);
      });
      return result;
    };
    if (context.arithmetic() != Arithmetic::int8) {
      write_rounded(output.write_reals());
      return observer.observe_reals(output, context);
    }
    const Quantization grid = observer.grid(context, [&] {
      return find_range(write_rounded(spare_.resize(output.size())), output.size());
    });
    integer_.set_output(grid);
    uint8_t *codes = output.write_codes(grid), *mask = output.write_clip_mask(context.may_clip());
    for_steps([&](int token, int position, int64_t at) {
      integer_.write_codes(token, position, grid, codes + at, offset(mask, at));
    });
  }

  // d weight[token] += the sum of d output over the steps that have this token, and likewise for
  // the positions. A token number has no gradient.
  void backward(Inputs inputs, const Activations& output, Gradients gradients,
                const Context& context) override {
    const std::span<const float> tokens = tokens_of(inputs);
    if (gradients.inputs[0]) std::fill_n(gradients.inputs[0], tokens.size(), 0.0F);
    if (!context.trainable) return;
    if (context.arithmetic() != Arithmetic::int8) {
      return add_to_rows(tokens, {gradients.output(), output_shape}, weight_.gradient.data(),
                         has_positions_ ? positions_.gradient.data() : nullptr);
    }
    round_gradient(gradients, output.dims, context, gradient_codes_);
    const int64_t token_values = weight_.value.size(), all = token_values + positions_.value.size();
    int64_t* sums = sums_.resize(all);
    std::fill_n(sums, all, 0);
    add_to_rows(tokens, gradient_codes_.images(), sums,
                has_positions_ ? sums + token_values : nullptr);
    context.share.add(sums_);
    const float scale = gradient_codes_.grid().scale;
    for (const Slot& slot : slots) {
      for (float& gradient : slot.tensor->gradient) gradient += static_cast<float>(*sums++) * scale;
    }
  }

  void step(const StepCall<float>& call) const override {
    add_rows(call.token, call.position, call.output);
  }

  void round_weights(const Precision& precision) override {
    quantize_tables(precision, integer_);
    weight_.value = dequantize(integer_.tokens.codes);
    if (has_positions_) positions_.value = dequantize(integer_.positions.codes);
  }

  void freeze(LayerDescription& frozen, const Grids&, const Precision& precision) const override {
    IntegerEmbedding tables;
    quantize_tables(precision, tables);
    for (const char* spent : {"weight_bits", "group_size"}) frozen.options.erase(spent);
    store_table(tables.tokens, "weight", frozen);
    if (has_positions_) store_table(tables.positions, "positions", frozen);
  }

  OpPointer integer_form(const Grids& grids, const Arrays& arrays) const override {
    constexpr auto names = words("weight", "weight_scale", "weight_factor", "positions",
                                 "positions_scale", "positions_factor");
    check_array_names(arrays, std::span(names).first(3 * slots.size()));
    IntegerEmbedding tables;
    tables.tokens = read_rows(arrays, slots[0]);
    if (has_positions_) tables.positions = read_rows(arrays, slots[1]);
    return make_op<EmbeddingOp>(grids, std::move(tables));
  }

 private:
  static std::span<const float> tokens_of(Inputs inputs) {
    return {inputs[0]->reals.data(), static_cast<size_t>(inputs[0]->size())};
  }

  void add_rows(int token, int position, float* result) const {
    std::copy_n(weight_.value.data() + token * channels_, channels_, result);
    if (!has_positions_) return;
    const float* added = positions_.value.data() + position * channels_;
    for (int c = 0; c < channels_; ++c) result[c] += added[c];
  }

  // A row is quantized like a filter of a linear layer: int8 codes, with its own scale.
  void quantize_tables(const Precision& precision, IntegerEmbedding& tables) const {
    WeightRule rule = width_.rule(precision);
    rule.per_channel = true;
    quantize_weights(weight_.value, {}, 1, rule, tables.tokens);
    if (has_positions_) quantize_weights(positions_.value, {}, 1, rule, tables.positions);
  }

  static void store_table(const QuantizedWeights& table, const std::string& name,
                          LayerDescription& frozen) {
    const QuantizedTensor& codes = table.codes;
    std::vector<float> scales;
    scales.reserve(codes.grids.size());
    for (const Quantization& grid : codes.grids) scales.push_back(grid.scale);
    store_signed_codes(table, name, frozen);
    frozen.arrays[name + "_scale"] = list_of(std::move(scales));
  }

  QuantizedWeights read_rows(const Arrays& arrays, const Slot& slot) const {
    const auto& values = read_array<int8_t>(arrays, slot.name, slot.dims);
    QuantizedTensor codes{slot.dims, CodeType::int8, {values.begin(), values.end()}, {}};
    for (const float scale : read_array<float>(arrays, slot.name + "_scale", {slot.dims.n})) {
      codes.grids.push_back({scale, 0, -128, 127});
    }
    check_codes(codes);
    QuantizedWeights table{std::move(codes), {}};
    read_groups(arrays, slot.name, width_.group_size.value_or(0), table);
    return table;
  }

  int tokens_, channels_;
  bool has_positions_;
  OwnWidth width_;
  Parameter weight_, positions_;  // `positions_` is empty if the layer has none
  IntegerEmbedding integer_;
  GradientCodes gradient_codes_;
  Buffer<float> spare_;
  Buffer<int64_t> sums_;  // for the weights, and then for the positions
};

}  // namespace

const LayerKind embedding_kind{.name = "embedding",
                               .make = make<EmbeddingLayer>,
                               .gives = Gives::any_value,
                               .has_frozen_arrays = true,
                               .reads_tokens = true};

}  // namespace tiny::detail
