// The steps from a result's terms to the result, as formulas with their sentences. A line should
// fit in 68 columns, which is what an 80-column terminal has beside the step's name.
#include <cfloat>
#include <cmath>

#include "answers.h"
#include "end_map.h"
#include "gradient_steps.h"
#include "rules.h"
#include "text_sample.h"
#include "transformer_steps.h"
#include "working.h"

namespace tiny::detail {
namespace {

// A number that is looked up in two steps. For example, `key_of` finds the filter of a result, and
// `number_of` finds the bias of that filter.
Formula recorded_by(const auto& key_of, const auto& number_of) {
  return Formula::recorded(
      [=](int64_t offset) { return static_cast<double>(number_of(key_of(offset))); });
}

Formula element_of(const auto& array) {
  return Formula::recorded([&array](int64_t offset) { return array[offset]; });
}

Formula code_in(const QuantizedTensor& codes) {
  return Formula::recorded([&codes](int64_t offset) { return codes.code(offset); });
}

// The lookups live longer than this object, so they copy what they need, or point into the run.
class StepList {
 public:
  StepList(const Run& run, int index, Pass pass, Working& working)
      : run_(run),
        stage_(run.stages[index]),
        pass_(pass),
        working_(working),
        tuned_(element_of(results_of(stage_, pass).int8)),
        has_code_(pass == Pass::forward && stage_.codes) {}

  void write() {
    if (has_code_) {  // the same numbers, but a page then needs no array of floats
      const Quantization& grid = stage_.codes->grid();
      tuned_ = ((code_in(*stage_.codes) - grid.zero_point) * grid.scale).as_float();
    }
    working_.real = tuned_;
    if (has_code_) working_.code = code_in(*stage_.codes);
    if (!stage_.layer) name_filling();
    if (!stage_.layer) from_user_units(input_map(run_));
    if (stage_.sums) {
      pass_ == Pass::forward ? finish_output() : finish_gradient();
    } else if (has_code_ && is_transformer_stage(stage_)) {
      apply_transformer_rule();
    } else if (pass_ == Pass::forward) {
      apply_rule();
    } else {
      say("rule", rule_of(stage_).backward);
      add_gradient_steps(run_, stage_, working_);
    }
    result();
    const auto after_result = std::ssize(working_.steps);
    if (pass_ == Pass::forward && &stage_ == &run_.stages.back()) {
      to_user_units(output_map(run_));
      name_next_token();
    }
    if (pass_ == Pass::weight_gradient) update();
    if (!working_.agrees) return;
    working_.steps.insert(working_.steps.begin() + after_result,
                          {"check",
                           {"the tuned kernel disagrees and gave {9g}; this is a bug",
                            "the tuned kernel gave the same result"},
                           {tuned_},
                           *working_.agrees});
  }

 private:
  using Values = std::vector<Formula>;

  void say(const char* name, const std::string& text, Values values = {}) {
    working_.say(name, text, std::move(values));
  }
  void say_if(const Formula& condition, const char* name, const char* text, Values values = {}) {
    working_.steps.push_back({name, {"", text}, std::move(values), condition});
  }
  void expect(const Formula& worked_out, const Formula& from_kernel) {
    working_.agrees = working_.agrees.value_or(1) * worked_out.is(from_kernel);
  }

  void finish_output() {
    const ReferenceSums* sums = &*stage_.sums;
    const IntegerProduct* product = &sums->product();
    const auto place = [shape = stage_.shape](int64_t offset) { return place_of(offset, shape); };
    const auto filter = [=](int64_t offset) { return sums->filter_of(place(offset)); };
    const Formula bias = recorded_by(filter, [=](int o) { return product->weights.bias[o]; });
    const Formula scale = recorded_by(filter, [=](int o) {
      return static_cast<float>(product->weights.sum_scale(o, product->input().scale));
    });
    const Formula kernel_sum = recorded_by(place, [=](Index at) { return sums->sum(at); });
    expect(sum_, kernel_sum);
    working_.bias = bias;
    working_.scale = scale;
    working_.unrounded = (kernel_sum + bias) * scale;
    say("bias", "{} {+} = {}  (real bias {4g} / scale {4g})",
        {sum_, bias, sum_ + bias, bias * scale, scale});
    if (has_code_) {
      return rescale(
          sum_ + bias, [=](int64_t offset) { return product->rescale(filter(offset)); },
          stage_.codes->grid().zero_point);
    }
    const Formula real = to_real(sum_ + bias, "input scale × weight scale");
    const Range bounds = stage_.layer->observer.bounds;
    working_.real = real.clamped(std::max(bounds.min, -FLT_MAX), std::min(bounds.max, FLT_MAX));
    say_if(!real.is(working_.real), "ReLU", "changes {6g} to {6g}", {real, working_.real});
    expect(working_.real, tuned_);
  }

  void finish_gradient() {
    if (pass_ == Pass::input_gradient) {
      working_.scale = stage_.sums->gradient().grid().scale;
      working_.real = to_real(sum_, "gradient scale (it includes the weight scale)");
      return expect(working_.real, tuned_);
    }
    const WeightRecord* record = &stage_.weights;
    working_.scale = by_filter([=](int o) { return record->gradient_scales[o]; });
    working_.real = to_real(sum_, "input scale × gradient scale / weight scale");
    const Formula is_masked = element_of(record->master).is(0) * tuned_.is(0) * !sum_.is(0);
    say_if(is_masked, "masked", "the connection table leaves this weight out, so it stays 0");
    expect(is_masked.pick(0, working_.real), tuned_);
  }

  Formula to_real(const Formula& accumulator, const std::string& origin) {
    Formula real = (accumulator.as_float() * working_.scale).as_float();
    say("scale", origin + " = {6g}", {working_.scale});
    say("to real", "{} × {6g} = {6g}", {accumulator, working_.scale, real});
    return real;
  }

  // A rule's words and its rescale may differ from one part of the output to the next.
  void apply_rule() {
    const LayerRule rule = rule_of(stage_);
    const auto sum_at = [&run = run_, &stage = stage_, rule](Index at) {
      return rule_sum(stage, sources_of(run, stage, rule, at), at);
    };
    const auto place = [shape = stage_.shape](int64_t offset) { return place_of(offset, shape); };
    const auto part = [place, parts = rule.varies_over](int64_t offset) {
      const auto [n, c, y, x] = place(offset);
      return planar_offset(parts, {n, c % parts.channels, y % parts.height, x % parts.width});
    };
    Sentence words{"rule", {}, {}, Formula::recorded(part)};
    std::vector<Rescale> rescales;
    for (int i = 0; i < rule.varies_over.size(); ++i) {
      const Index at = place_of(i, rule.varies_over);
      words.texts.push_back(rule_of(stage_, at).forward);
      if (const auto sum = sum_at(at)) rescales.push_back(sum->rescale);
    }
    working_.steps.push_back(words);

    if (!stage_.unrounded.empty()) working_.unrounded = element_of(stage_.unrounded);
    if (const auto first = sum_at({})) {
      const Formula value = recorded_by(place, [=](Index at) { return sum_at(at).value().value; });
      if (!rule.multipliers.empty()) expect(sum_, value);
      say("here", first->name + std::string(" = {}"), {value});
      rescale(
          value, [=](int64_t offset) { return rescales[part(offset)]; },
          first->zero_point.value_or(stage_.codes->grid().zero_point));
    } else if (has_code_ && working_.unrounded) {
      quantize(*working_.unrounded);
    }
  }

  void apply_transformer_rule() {
    say("rule", rule_of(stage_).forward);
    const FinalSum sum = add_transformer_steps(run_, stage_, working_);
    rescale(
        sum.value, [by = sum.rescale](int64_t) { return by; }, stage_.codes->grid().zero_point);
    // The page's histogram needs this for every output, and their tables would take too long.
    working_.unrounded.reset();
    if (!stage_.unrounded.empty()) working_.unrounded = element_of(stage_.unrounded);
  }

  // The sentence has no values, so braces in a token's text are not taken for gaps.
  void name_next_token() {
    if (run_.tokens.empty()) return;
    Sentence sentence{"meaning", {}, {}, Formula::offset().quotient(stage_.shape.pixels())};
    for (int token = 0; token < stage_.shape.channels; ++token) {
      sentence.texts.push_back("this logit says how likely it is that the next token is " +
                               quoted_token(class_name(run_.info, token)));
    }
    working_.steps.push_back(std::move(sentence));
  }

  void rescale(const Formula& sum, const std::function<Rescale(int64_t)>& by, int zero_point) {
    const Quantization& grid = stage_.codes->grid();
    const Formula multiplier = recorded_by(by, [](Rescale it) { return it.multiplier; });
    const Formula shift = recorded_by(by, [](Rescale it) { return it.shift; });
    const Formula power = recorded_by(by, [](Rescale it) { return std::ldexp(1.0, it.shift); });
    const Formula twice = recorded_by(by, [](Rescale it) { return it.rounds_twice; });
    const Formula factor = multiplier / power;
    if (stage_.sums) {
      say("multiplier", "input scale × weight scale / output scale = {} / 2^{}",
          {multiplier, shift});
    } else {
      working_.unrounded = (sum * factor + (zero_point - grid.zero_point)) * grid.scale;
    }
    say("rescale", "{} × {6g} = {3f} output steps of {4g} each",
        {sum, factor, sum * factor, grid.scale});

    // The same arithmetic as Rescale::apply.
    const Formula once = sum.shifted(multiplier, power / 2, shift);
    const Formula steps =
        sum.shifted(multiplier, power / 2 + twice * (sum < 0).pick(-0x1p30, 0x1p30), shift);
    const Formula first = sum.shifted(multiplier, 0x1p30, 31);
    say_if(!twice, "round", "in integers: ({} × {} + 2^{}) >> {} = {}",
           {sum, multiplier, shift - 1, shift, steps});
    say_if(twice, "round", "as TensorFlow Lite: ({} × {} + 2^30) >> 31 = {}",
           {sum, multiplier, first});
    say_if(twice, "round again", "{} / 2^{} = {10g}, and halves round away from 0: {}",
           {first, shift - 31, first * 0x1p31 / power, steps});
    say_if(!once.is(steps), "", "tiny's own models round only once, which would give {}", {once});
    to_code(steps, zero_point, grid.max_code);
  }

  // The kernel's own float may differ a little from `real`. So very near a tie, the kernel's code
  // decides which way to round.
  void quantize(const Formula& real) {
    const Quantization& grid = stage_.codes->grid();
    const Formula position = real / grid.scale, kernel_steps = working_.code - grid.zero_point;
    const Formula miss = position - kernel_steps;
    const Formula steps = (miss * miss < 0.51 * 0.51).pick(kernel_steps, position.rounded());
    say("round", "value {7g} / scale {6g} = {3f}, which rounds to {}",
        {real, grid.scale, position, steps});
    to_code(steps, grid.zero_point, stage_.relu ? grid.code(stage_.relu->max) : grid.max_code);
  }

  void to_code(const Formula& steps, int zero_point, int highest) {
    const Quantization& grid = stage_.codes->grid();
    const int lowest = stage_.relu ? grid.zero_point : grid.min_code;
    const Formula unclamped = steps + zero_point, code = unclamped.clamped(lowest, highest);
    const Formula by_relu =
        (unclamped < lowest).pick(stage_.relu ? 1 : 0, stage_.relu_top() ? 2 : 0);
    const std::string outside = "{} lies outside {} to {}, and becomes {}: ";
    const std::string hint =
        stage_.has_unnamed_relu()
            ? "\nit has no layer of its own, and is stored as the end of this range"
            : "";
    say("zero point", "{} + {} = {}", {steps, zero_point, unclamped});
    working_.steps.push_back(
        {"clamp",
         {"{} lies within {} to {}", outside + "it is clipped", outside + "this is the ReLU" + hint,
          outside + "this is the ReLU6" + hint},
         {unclamped, lowest, highest, code},
         code.is(unclamped).pick(0, by_relu + 1)});
    expect(code, working_.code);
    working_.code = code;
    working_.real = ((code - grid.zero_point) * grid.scale).as_float();
  }

  void result() {
    std::string text = has_code_ ? "code {}, which stands for {6g}" : "{6g}";
    Values values = has_code_ ? Values{working_.code, working_.real} : Values{working_.real};
    if (const Tensor& in_float = results_of(stage_, pass_).in_float; !in_float.empty()) {
      text += "; the float network has {6g}";
      values.push_back(element_of(in_float));
    } else if (has_code_ && working_.unrounded) {
      text += "; before rounding it was {6g}";
      values.push_back(*working_.unrounded);
    }
    say("result", text, values);
  }

  void name_filling() {
    if (stage_.origins.empty()) return;
    Sentence sentence{
        "filled in", {}, {}, Formula::recorded([&origins = stage_.origins](int64_t offset) {
          return static_cast<int>(origins[offset]);
        })};
    for (const std::string_view text : filling_texts) sentence.texts.emplace_back(text);
    working_.steps.push_back(std::move(sentence));
  }

  // How a value at one end of the model is scaled. A reading is a value plus its column's offset.
  struct UserUnits {
    Formula value, mean, deviation, offset, reading;
  };
  UserUnits user_units(const EndMap& map) {
    using User = Trace::UserValue;
    const auto user = [map](int64_t offset) { return map.at(offset); };
    say_if(recorded_by(user, [](User it) { return it.is_bent; }), "bent map",
           "each piece of this column's map has its own mean and deviation");
    return {element_of(map.values), recorded_by(user, [](User it) { return it.mean; }),
            recorded_by(user, [](User it) { return it.deviation; }),
            recorded_by(user, [](User it) { return it.offset; }), recorded_by(user, [](User it) {
              return it.offset == 0 ? 0 : std::stod(reading_text(it.value, it.offset));
            })};
  }

  void from_user_units(const EndMap& map) {
    if (map.empty()) return;
    const auto [value, mean, deviation, offset, reading] = user_units(map);
    say_if(!offset.is(0), "offset", "reading {15g} - offset {15g} = {7g}",
           {reading, offset, value});
    say("scaling", "real value = ({7g} - mean {7g}) / deviation {6g} = {6g}",
        {value, mean, deviation, (value - mean) / deviation});
  }

  void to_user_units(const EndMap& map) {
    if (map.empty()) return;
    const auto [value, mean, deviation, offset, reading] = user_units(map);
    say("your units", "{6g} × deviation {6g} + mean {7g} = {7g}",
        {working_.real, deviation, mean, value});
    say_if(!offset.is(0), "offset", "{7g} + offset {15g} = {15g}", {value, offset, reading});
  }

  // In the pass of the weights' gradients: a number that the weights of one filter share.
  Formula by_filter(const std::function<double(int)>& number_of) const {
    const int size = stage_.weights.master.dims().sample().size();
    return recorded_by([size](int64_t offset) { return static_cast<int>(offset / size); },
                       number_of);
  }

  void update() {
    const QuantizedTensor* weights = &stage_.sums->product().weights.codes;
    const WeightRecord* record = &stage_.weights;
    const Formula scale = by_filter([=](int o) { return weights->grid(o).scale; });
    if (record->in_integers) return update_in_integers(code_in(*weights), scale);
    const Formula zero_point = by_filter([=](int o) { return weights->grid(o).zero_point; });
    const Formula before = element_of(record->master), rate = run_.learning_rate;
    const Formula after = (before - (rate.as_float() * tuned_).as_float()).as_float();
    const QuantizedWeights* all = &stage_.sums->product().weights;
    const bool has_groups = all->groups.size > 0;
    const auto factor_at = [=, size = weights->dims.sample().size()](int64_t offset) {
      return all->groups.factor_of(static_cast<int>(offset), size);
    };
    const Formula factor = has_groups ? Formula::recorded(factor_at) : Formula(1);
    const Formula nearest =
        ((after / scale).as_float() / factor).as_float().rounded() * factor + zero_point;
    const Formula highest =
        has_groups ? factor * all->groups.last_code : Formula(weights->grid().max_code);
    const Formula lowest = has_groups ? highest * -1 : Formula(weights->grid().min_code);
    const Formula was = code_in(*weights), code = nearest.clamped(lowest, highest);
    // The change is compared, because it is mostly 0, and so takes little room in a page.
    if (!record->updated.empty()) {
      expect(code - was, Formula::recorded([=](int64_t offset) {
               return code_on_same_grid(*all, static_cast<int>(offset), record->updated[offset]) -
                      weights->code(offset);
             }));
    }
    say("update", "{7g} - rate {6g} × {4g} = {7g}", {before, rate, tuned_, after});
    say("in codes", "from {4f} to {4f}, at the weight scale {6g}",
        {before / scale + zero_point, after / scale + zero_point, scale});
    if (has_groups)
      say("group", "its group has the factor {}, so its code is a multiple of that", {factor});
    say_if(!code.is(nearest), "clamp",
           has_groups ? "{6g} lies outside {} to {}, and becomes {}: it is clipped\n"
                        "training chooses the group's factor again for each batch"
                      : "{6g} lies outside {} to {}, and becomes {}: it is clipped\n"
                        "training would now choose a larger scale, to fit the master weight",
           {nearest, lowest, highest, code});
    working_.steps.push_back(
        {"code",
         {"moves from {} to {}", "stays {}; only the float master weight remembers this step",
          "stays {}; the step is too small even for a float. Try another label",
          "stays {}, because the gradient is 0"},
         {was, code},
         code.is(was) * after.is(before).pick(tuned_.is(0) + 2, 1)});
  }

  void update_in_integers(const Formula& was, const Formula& scale) {
    const IntegerUpdate* done = &*stage_.weights.in_integers;
    const Formula multiplier = by_filter([=](int o) { return done->paces[o].multiplier; });
    const Formula shift = by_filter([=](int o) { return done->paces[o].shift; });
    const Formula factor =
        multiplier / by_filter([=](int o) { return std::ldexp(1.0, done->paces[o].shift); });
    const Formula random = by_filter([=](int o) { return done->fractions[o]; });
    const Formula rate = run_.learning_rate, change = sum_.shifted(multiplier, random, shift);
    const Formula share = factor * scale * scale / (rate * std::ldexp(256.0, done->exponent));
    const Formula low_before = element_of(done->low_before), low = element_of(done->low_after);
    const Formula code = code_in(done->codes);
    const Formula before = was * 256 + low_before, after = code * 256 + low;
    say_if(!(share < 0.99), "pace", "256 × rate {6g} × 2^{} / weight scale² = {} / 2^{}",
           {rate, done->exponent, multiplier, shift});
    say_if(share < 0.99, "pace",
           "256 × rate {6g} × 2^{} / weight scale² × {3g} = {} / 2^{}\n"
           "the last factor slows a filter that would move too far in one step",
           {rate, done->exponent, share, multiplier, shift});
    say("change", "{} × {6g} = {3f} steps of the low byte", {sum_, factor, sum_ * factor});
    say("round", "at random: ({} × {} + {}) >> {} = {}", {sum_, multiplier, random, shift, change});
    say("weight", "256 × code + low byte = 256 × {} {+} = {}", {was, low_before, before});
    say("update", "{} {+} = {}", {before, change * -1, before - change});
    say_if(!after.is(before - change), "clamp",
           "the weight stops at {}, because its scale is fixed", {after});
    say("split", "{} = 256 × {} {+}", {after, code, low});
    working_.steps.push_back(
        {"code",
         {"moves from {} to {}", "stays {}; only the low byte remembers this step",
          "stays {}, and the low byte stays too. Try another label or weight"},
         {was, code},
         code.is(was) * (after.is(before) + 1)});
  }

  const Run& run_;
  const Stage& stage_;
  Pass pass_;
  Working& working_;
  Formula sum_ = Formula::sum_of_terms();
  Formula tuned_;  // the real result that the network gave
  bool has_code_;
};

}  // namespace

void add_steps(const Run& run, int stage, Pass pass, Working& working) {
  StepList(run, stage, pass, working).write();
}

}  // namespace tiny::detail
