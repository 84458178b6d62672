// These formulas repeat the arithmetic of the kernels, and the step "check" compares the two. A
// line above a table should fit in 79 columns, and a line of a step in 68.
#include "transformer_steps.h"

#include "../../layers/integer/attention.h"
#include "../../layers/integer/embedding.h"
#include "../../layers/integer/layer_norm.h"

namespace tiny::detail {
namespace {

// The channel and the step of the chosen output.
struct ChannelAndStep {
  explicit ChannelAndStep(Shape shape)
      : channel(Formula::offset().quotient(shape.pixels())),
        step(Formula::offset().remainder(shape.pixels())) {}
  Formula channel, step;
};

Formula list_of_codes(const QuantizedTensor& tensor) {
  std::vector<double> codes(tensor.dims.size());
  for (int64_t i = 0; i < tensor.dims.size(); ++i) codes[i] = tensor.code(i);
  return Formula::list(std::move(codes));
}

Formula list_of_integers(const auto& numbers) {
  return Formula::list({numbers.begin(), numbers.end()});
}

// Follows `rotated` and `attend` in kernels/reference/attention.h, for one query.
class AttentionSteps {
 public:
  AttentionSteps(const Stage& stage, const AttentionOp& op, Working& working)
      : stage_(stage), op_(op), shape_(op.kernel.shape), working_(working), at_(stage.shape) {}

  FinalSum write() {
    const HeadRows query = head_rows(0, head_, at_.step, 1), keys = head_rows(1, shared_, 0, seen_);
    const Formula products = Formula::column(
        seen_ * shape_.size, query.turned.at(row_.remainder(shape_.size)) * keys.turned.at(row_));
    const Formula scores = Formula::column(seen_, products.total(row_ * shape_.size, shape_.size));
    const Formula largest = scores.largest().once();
    const Formula best = Formula::column(seen_, scores.at(row_).is(largest) * row_).largest();
    const Formula asked = Formula::key();
    const Formula key = (!(asked < 0) * (asked < seen_)).pick(asked, best).once();
    working_.key = key;

    const HeadRows one_key = keys.part(key * shape_.size, shape_.size);
    if (shape_.rotary) {
      add_turning(0, "The query", head_, at_.step, query);
      add_turning(1, "One key", shared_, key, one_key);
    }
    add_score(query, one_key, key);
    return add_mean(add_weights(scores, largest));
  }

 private:
  // Columns with a row for each channel of a head, for one step after another.
  struct HeadRows {
    Formula offsets, codes, centred;
    Formula partners, cos, sin, turned;  // without rotary positions, `turned` is `centred`

    HeadRows part(const Formula& first, int count) const {
      const auto cut = [&](const Formula& column) {
        return Formula::column(count, column.at(first + Formula::row()));
      };
      return {cut(offsets), cut(codes), cut(centred), cut(partners),
              cut(cos),     cut(sin),   cut(turned)};
    }
  };

  const AttentionScales::Input& scales_of(int input) const {
    return input == 0 ? op_.scales.query : op_.scales.key;
  }

  HeadRows head_rows(int input, const Formula& head, const Formula& first, const Formula& steps) {
    const auto column = [count = steps * shape_.size](const Formula& cell) {
      return Formula::column(count, cell);
    };
    const Formula channel = row_.remainder(shape_.size), step = first + row_.quotient(shape_.size);
    const Formula offsets = column((head * shape_.size + channel) * shape_.steps + step);
    const Formula codes = column(list_of_codes(stage_.operands[input]).at(offsets.at(row_)));
    const Formula centred = column(codes.at(row_) - scales_of(input).zero_point);
    if (!shape_.rotary) return {offsets, codes, centred, centred, centred, centred, centred};

    // The first channel of a pair gets minus the sine, so that both channels have one formula.
    const RotaryTable table(shape_.steps, shape_.size);
    std::vector<double> cosines, sines;
    for (const WholeTurn pair : std::span(table.whole_turns(), shape_.steps * shape_.size / 2)) {
      cosines.insert(cosines.end(), 2, pair.cos);
      sines.push_back(-pair.sin);
      sines.push_back(pair.sin);
    }
    const Formula cos = column(Formula::list(cosines).at(step * shape_.size + channel));
    const Formula sin = column(Formula::list(sines).at(step * shape_.size + channel));
    const Formula partners = column(centred.at(row_ + 1 - row_.remainder(2) * 2));
    const Formula sums = centred.at(row_) * cos.at(row_) + partners.at(row_) * sin.at(row_);
    const auto& [grid, shift] = scales_of(input).turned;
    const Formula rounded = column(sums.shifted(1, 1 << (shift - 1), shift));
    const Formula turned = column(
        rounded.at(row_).clamped(grid.min_code - grid.zero_point, grid.max_code - grid.zero_point));
    return {offsets, codes, centred, partners, cos, sin, turned};
  }

  WorkTable::Column channels_of(const char* heading, const Formula& head) const {
    return {heading, Formula::column(shape_.size, head * shape_.size + row_)};
  }

  void add_turning(int input, const std::string& title, const Formula& head, const Formula& step,
                   const HeadRows& rows) {
    const auto& [grid, shift] = scales_of(input).turned;
    std::string text =
        "Rotary positions turn each pair of channels. This is step {}.\n"
        "Pair number p of the head, from 0, turns by the angle {} / 10000^(p / {}).\n"
        "cos and sin are multiplied by 2^14. The first channel of a pair takes -sin.\n"
        "x = code - {}, and y is the x of the other channel of the pair.\n"
        "turned = (x × cos + y × sin + 2^{}) >> {}, kept within {} to {}.";
    if (shift > 14)
      text += "\nThe extra bit of that shift doubles the scale, to make room for a sign.";
    working_.tables.push_back(
        {{title,
          {text},
          {step, step, shape_.size / 2, scales_of(input).zero_point, shift - 1, shift,
           grid.min_code - grid.zero_point, grid.max_code - grid.zero_point}},
         {channels_of("channel", head),
          {"code", rows.codes},
          {"x", rows.centred},
          {"y", rows.partners},
          {"cos", rows.cos},
          {"sin", rows.sin},
          {"turned", rows.turned}},
         input,
         rows.offsets});
  }

  void add_score(const HeadRows& query, const HeadRows& one_key, const Formula& key) {
    std::string text = "The query of step {} times the key of step {}, in head {}.\n";
    std::vector<Formula> values{at_.step, key, head_};
    if (stage_.shape.height > 1) {
      text += fmt::format("In a picture, step = {} × row + column.\n", stage_.shape.width);
    }
    if (shape_.group() > 1) {
      text += "Heads {} to {} share their keys and values: channels {} to {} of those layers.\n";
      values.insert(values.end(), {shared_ * shape_.group(), (shared_ + 1) * shape_.group() - 1,
                                   shared_ * shape_.size, (shared_ + 1) * shape_.size - 1});
    }
    text += shape_.rotary ? "product = turned query × turned key"
                          : "product = (query - {}) × (key - {})";
    if (!shape_.rotary) {
      values.insert(values.end(), {op_.scales.query.zero_point, op_.scales.key.zero_point});
    }
    const Formula products =
        Formula::column(shape_.size, query.turned.at(row_) * one_key.turned.at(row_));
    working_.tables.push_back({{"One score", {text + ", and the last sum is the score."}, values},
                               {channels_of("channel", head_),
                                {"query", shape_.rotary ? query.turned : query.codes},
                                {"key", shape_.rotary ? one_key.turned : one_key.codes},
                                {"product", products},
                                {"sum", Formula::column(shape_.size, products.total(0, row_ + 1))}},
                               0,
                               query.offsets});
  }

  Formula for_each_step(const Formula& cell) const { return Formula::column(seen_, cell); }

  Formula add_weights(const Formula& scores, const Formula& largest) {
    const AttentionScales& scales = op_.scales;
    const Formula below = for_each_step(largest - scores.at(row_));
    const Formula entries =
        for_each_step(below.at(row_).shifted(scales.multiplier, 1 << 22, 23).clamped(0, 255));
    Formula weights = for_each_step(list_of_integers(attention_weights()).at(entries.at(row_)));
    const Formula total = weights.total(0, seen_).once();
    const std::string text =
        std::string(shape_.causal ? "The layer is causal, so the query sees no later step.\n"
                                  : "") +
        "below = the largest score - score = {} - score.\n"
        "2^23 × 40 × query scale {6g} × key scale {6g} / sqrt({}) ≈ {}.\n"
        "entry = (below × {} + 2^22) >> 23, and at most 255.\n"
        "A table gives the weight: 255 × exp(-entry / 40), rounded.\n"
        "The weights add up to {}. A share is a weight divided by that total.";
    working_.tables.push_back(
        {{"From scores to weights",
          {text},
          {largest, scales.query.scale, scales.key.scale, shape_.size, scales.multiplier,
           scales.multiplier, total}},
         {{"step", for_each_step(row_)},
          {"score", scores},
          {"below", below},
          {"entry", entries},
          {"weight", weights},
          {"share %", for_each_step((weights.at(row_) * 100 / total).rounded())}},
         1,
         for_each_step(shared_ * shape_.size * shape_.steps + row_),
         true});
    return weights;
  }

  FinalSum add_mean(const Formula& weights) {
    const int zero_point = op_.scales.value.zero_point;
    const Formula channel = shared_ * shape_.size + at_.channel.remainder(shape_.size);
    const Formula offsets = for_each_step(channel * shape_.steps + row_);
    const Formula codes = for_each_step(list_of_codes(stage_.operands[2]).at(offsets.at(row_)));
    const Formula products = for_each_step(weights.at(row_) * (codes.at(row_) - zero_point));
    working_.tables.push_back(
        {{"The weighted values",
          {"This output reads channel {} of the values.\nproduct = weight × (value - {})."},
          {channel, zero_point}},
         {{"step", for_each_step(row_)},
          {"weight", weights},
          {"value", codes},
          {"product", products},
          {"sum", for_each_step(products.total(0, row_ + 1))}},
         2,
         offsets,
         true});

    const Formula sum = products.total(0, seen_), total = weights.total(0, seen_);
    const Formula inverse = Formula(0x1p38).quotient(total);
    const Formula mean = sum.shifted(inverse, 1 << 25, 26).once();
    working_.say("inverse", "2^38 / total of the weights {} = {}, rounded down", {total, inverse});
    working_.say("mean", "({} × {} + 2^25) >> 26 = {}\nthis is 2^12 times the weighted mean, {3f}",
                 {sum, inverse, mean, sum / total});
    working_.say("multiplier", "value scale / 2^12 / output scale = {} / 2^{}",
                 {op_.rescale.multiplier, op_.rescale.shift});
    return {mean, op_.rescale};
  }

  const Stage& stage_;
  const AttentionOp& op_;
  const AttentionShape& shape_;
  Working& working_;
  ChannelAndStep at_;
  Formula row_ = Formula::row();
  Formula head_ = at_.channel.quotient(shape_.size).once();
  Formula shared_ = head_.quotient(shape_.group()).once();  // the head of the keys and the values
  Formula seen_ = shape_.causal ? at_.step + 1 : Formula(shape_.steps);  // how many steps
};

// Follows IntegerNorm in kernels/ops/layer_norm.cpp.
FinalSum add_norm_steps(const Stage& stage, const IntegerNorm& norm, Working& working) {
  const ChannelAndStep at(stage.shape);
  const int count = norm.shape.channels, zero_point = norm.input_grid.zero_point;
  const Formula row = Formula::row();
  const auto column = [&](const Formula& cell) { return Formula::column(count, cell); };
  const Formula offsets = column(row * stage.shape.pixels() + at.step);
  const Formula codes = column(list_of_codes(stage.operands[0]).at(offsets.at(row)));
  const Formula centred = column(codes.at(row) - zero_point);
  const Formula squared = column(centred.at(row) * centred.at(row));
  working.tables.push_back(
      {{"The channels of this step", {"x = code - {}."}, {zero_point}},
       {{"channel", column(row)}, {"code", codes}, {"x", centred}, {"x²", squared}},
       0,
       offsets});

  const bool has_mean = norm.shape.subtracts_mean;
  const Formula sum = has_mean ? centred.total(0, count).once() : Formula(0);
  const Formula squares = squared.total(0, count).once(), spread = squares * count - sum * sum;
  if (has_mean) {
    working.say("sums", "the x add up to {}, and their squares to {}", {sum, squares});
    working.say("spread", "{} × {} - ({})² = {}, or {}² × the variance",
                {count, squares, sum, spread, count});
  } else {
    working.say("spread", "{} × sum of the squares {} = {}", {count, squares, spread});
  }
  const Formula root = spread.root(1 << 16, norm.epsilon).once();
  const Formula factor = Formula(std::ldexp(count, 30)).quotient(root).clamped(0, 0x1p30).once();
  working.say("epsilon", "{6g} × 2^16 × ({} / input scale)² ≈ {}",
              {norm.shape.epsilon, count, norm.epsilon});
  working.say("root", "sqrt({} × 2^16 + {}) = {}, rounded down", {spread, norm.epsilon, root});
  working.say("factor",
              std::string("{} × 2^30 / {} = {}, rounded down; at most 2^30\nthis is 2^22 / the ") +
                  (has_mean ? "deviation" : "root of the mean square") + ", which is {3f} codes",
              {count, root, factor, root / (256 * count)});

  const Formula x = centred.at(at.channel), whole = sum.quotient(count),
                rest = sum.remainder(count);
  const Formula offset = (rest * factor).quotient(count);
  const Formula z = (x - whole).shifted(factor, Formula(1 << 9) - offset, 10).once();
  const std::string meaning = "\nthis is 2^12 times {4f}";
  if (has_mean) {
    working.say("mean",
                "{} / {} = {}, with the remainder {}\n"
                "that remainder × factor / {} = {}, without the fraction",
                {sum, count, whole, rest, count, offset});
    working.say("z", "(({} {+}) × {} {+} + 2^9) >> 10 = {}" + meaning,
                {x, whole * -1, factor, offset * -1, z, z / 0x1p12});
  } else {
    working.say("z", "({} × {} + 2^9) >> 10 = {}" + meaning, {x, factor, z, z / 0x1p12});
  }

  const Formula multiplier = list_of_integers(norm.multipliers).at(at.channel);
  const Formula bias = list_of_integers(norm.biases).at(at.channel), scaled = z * multiplier + bias;
  const double unit = std::ldexp(double{norm.output_grid.scale}, -norm.shift);
  working.say("weight", "this channel's weight {5g} × 2^{} / output scale ≈ {}",
              {multiplier * unit * 0x1p12, norm.shift - 12, multiplier});
  working.steps.push_back({"bias",
                           {"", "this channel's bias {5g} × 2^{} / output scale ≈ {}"},
                           {bias * unit, norm.shift, bias},
                           !bias.is(0)});
  working.say("here", "{} × {} {+} = {}", {z, multiplier, bias, scaled});
  return {scaled, {1, norm.shift}};
}

// Follows IntegerEmbedding in kernels/ops/embedding.cpp.
FinalSum add_embedding_steps(const Run& run, const Stage& stage, const IntegerEmbedding& tables,
                             Working& working) {
  const auto product = [&](const char* name, const QuantizedTensor* table, auto row_of_step) {
    const int steps = stage.shape.width;
    const auto row = [=](int64_t offset) { return row_of_step(static_cast<int>(offset % steps)); };
    const Formula code = Formula::recorded([=](int64_t offset) {
      return table->code(int64_t{row(offset)} * table->dims.c + offset / steps);
    });
    std::vector<double> rows(steps), scales(steps);
    for (int step = 0; step < steps; ++step) {
      rows[step] = row(step);
      scales[step] = table->grid(row(step)).scale;
    }
    const ChannelAndStep at(stage.shape);
    const Formula scale = Formula::list(scales).at(at.step);
    const Formula ratio = (scale / stage.codes->grid().scale).clamped(0, 256);
    const Formula multiplier = (ratio * (1 << IntegerEmbedding::shift)).rounded();
    working.say(name,
                "row {} has the code {} in channel {}, and the scale {6g}\n"
                "2^{} × that scale / output scale ≈ {}\n"
                "{} × {} = {}",
                {Formula::list(rows).at(at.step), code, at.channel, scale, IntegerEmbedding::shift,
                 multiplier, code, multiplier, code * multiplier});
    return code * multiplier;
  };
  Formula sum = product("token", &tables.tokens.codes,
                        [&run](int step) { return static_cast<int>(run.input[step]); });
  if (tables.positions.codes.dims.n > 0) {
    const Formula added =
        product("position", &tables.positions.codes, [](int step) { return step; });
    working.say("here", "{} {+} = {}", {sum, added, sum + added});
    sum = sum + added;
  }
  return {sum, {1, IntegerEmbedding::shift}};
}

}  // namespace

bool is_transformer_stage(const Stage& stage) {
  return stage.op != nullptr && stage.op->as<StepwiseOp>() != nullptr;
}

FinalSum add_transformer_steps(const Run& run, const Stage& stage, Working& working) {
  if (const auto* op = stage.op->as<NormOp>()) return add_norm_steps(stage, op->norm, working);
  if (const auto* op = stage.op->as<EmbeddingOp>()) {
    return add_embedding_steps(run, stage, op->embedding, working);
  }
  const std::array roles{"query", "key", "value"};
  for (size_t i = 0; i < roles.size(); ++i) working.operands[i].tensor.role = roles[i];
  return AttentionSteps(stage, *stage.op->as<AttentionOp>(), working).write();
}

}  // namespace tiny::detail
