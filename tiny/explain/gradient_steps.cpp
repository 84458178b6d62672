// An input's gradient is a sum over the outputs that read it. Each output's gradient is multiplied
// by some factors, which stand in columns beside it, and the products are added up.
#include "gradient_steps.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/runtime/layout.h"
#include "../../layers/integer/bilinear.h"
#include "../../layers/integer/layer_norm.h"
#include "../../layers/integer/softmax.h"
#include "rules.h"

namespace tiny::detail {
namespace {

Formula as_list(const auto& numbers) { return Formula::list({numbers.begin(), numbers.end()}); }

double largest_size_in(const auto& numbers) {
  double largest = 0;
  for (const double number : numbers) largest = std::max(largest, std::abs(number));
  return largest;
}

class GradientSteps {
 public:
  GradientSteps(const Run& run, const Stage& stage, Working& working)
      : run_(run),
        stage_(stage),
        working_(working),
        rule_(rule_of(stage)),
        given_(working.operands[0].tensor.values),
        gradients_(as_list(given_)),
        product_(gradients_.at(output_)),
        largest_term_(largest_size_in(given_)) {}

  void write() {
    const IntegerOp* op = stage_.op;
    if (stage_.kind == &batch_norm_kind) return through_batch_norm();
    if (!op) return;
    if (op->as<SoftmaxOp>()) return through_softmax();
    if (const auto* norm = op->as<NormOp>()) return through_norm(norm->norm);
    if (const auto* bilinear = op->as<BilinearOp>()) return through_bilinear(bilinear->plan);
    if (const auto derivative = op->derivative(0)) through(*derivative);
  }

 private:
  // For every op with a `derivative`, so a new one needs no change here.
  void through(const Derivative& derivative) {
    apply_mask();
    if (derivative.route == Derivative::Route::times_other_input) return through_other_input();
    if (derivative.route == Derivative::Route::to_largest) multiply_by("wins", wins());
    // A derivative's slopes are from codes to codes.
    std::vector<double> slopes = derivative.slopes;
    const Grids& grids = stage_.op->grids;
    for (double& slope : slopes) slope *= double{grids.output.scale} / grids.inputs[0].scale;
    largest_term_ *= std::max(1.0, largest_size_in(slopes));
    const auto is_one = [](double slope) { return std::abs(slope - 1) < 1e-9; };
    if (derivative.run == 0) {
      const Formula code = own_code(), slope = as_list(slopes).at(code);
      const Quantization& grid = stage_.operands[0].grid();
      working_.say("slope", "the input was {6g} (code {}), where the slope is {6g}",
                   {(code - grid.zero_point) * grid.scale, code, slope});
      multiply_by("slope", slope);
    } else if (!std::all_of(slopes.begin(), slopes.end(), is_one)) {
      const int pixels = stage_.shape.pixels();
      const Formula interleaved =
          output_.remainder(pixels) * stage_.shape.channels + output_.quotient(pixels);
      multiply_by("share", as_list(slopes).at(
                               interleaved.quotient(derivative.run).remainder(slopes.size())));
    }
    finish(add_up());
  }

  Formula wins() {
    const QuantizedTensor& codes = stage_.operands[0];
    std::vector<int64_t> winners(stage_.shape.size(), -1);
    for (int i = 0; i < stage_.shape.size(); ++i) {
      for (const Source& source : sources_of(run_, stage_, rule_, place_of(i, stage_.shape))) {
        const int64_t at = planar_offset(codes.dims.sample(), source.at);
        if (winners[i] < 0 || codes.code(at) > codes.code(winners[i])) winners[i] = at;
      }
    }
    working_.say("wins",
                 "the inputs of each window are listed under its gradient\n"
                 "1 if this input, with the code {}, is the first largest of them",
                 {own_code()});
    return as_list(winners).at(output_).is(input_);
  }

  void through_other_input() {
    const QuantizedTensor& codes = stage_.operands[1];
    std::vector<int> centred(stage_.shape.size());
    for (int i = 0; i < stage_.shape.size(); ++i) {
      const int64_t at = planar_offset(codes.dims.sample(), rule_.reads[1].starts[i]);
      centred[i] = codes.code(at) - codes.grid().zero_point;
    }
    const Formula other = as_list(centred).at(output_);
    multiply_by("other", other * codes.grid().scale);
    largest_term_ *= largest_size_in(centred) * codes.grid().scale;
    finish(add_up(other));
  }

  void through_batch_norm() {
    apply_mask();
    const Formula channel = input_.quotient(stage_.shape.pixels());
    const Tensor &weights = slot(0), &variances = slot(3);
    const double epsilon = std::get<double>(stage_.options.at("epsilon"));
    std::vector<double> factors(weights.size());
    for (int c = 0; c < stage_.shape.channels; ++c) {
      factors[c] = weights[c] / std::sqrt(std::max(variances[c], 0.0F) + epsilon);
    }
    const Formula factor = as_list(factors).at(channel);
    working_.say("factor", "weight {6g} / sqrt(variance {6g} + {6g}) = {6g}",
                 {as_list(weights).at(channel), as_list(variances).at(channel), epsilon, factor});
    multiply_by("factor", factor);
    largest_term_ *= largest_size_in(factors);
    finish(add_up());
  }

  void through_bilinear(const Interpolation& plan) {
    apply_mask();
    const auto weight = [](const auto& pairs, const Formula& output, const Formula& input) {
      std::vector<double> firsts, seconds, shares;
      for (const Neighbours& pair : pairs) {
        firsts.push_back(pair.first);
        seconds.push_back(pair.second);
        shares.push_back(pair.share);
      }
      const Formula share = as_list(shares).at(output);
      return as_list(firsts).at(output).is(input) * (Formula(1) - share) +
             as_list(seconds).at(output).is(input) * share;
    };
    const Shape from = plan.input, to = plan.output;
    multiply_by("by row", weight(plan.rows, output_.quotient(to.width).remainder(to.height),
                                 input_.quotient(from.width).remainder(from.height)));
    multiply_by("by column",
                weight(plan.columns, output_.remainder(to.width), input_.remainder(from.width)));
    finish(add_up());
  }

  void through_softmax() {
    Tensor outputs = dequantize(stage_.operands[0]);
    std::vector<float> logits(outputs.size()), shares(outputs.size());
    to_interleaved(outputs.data(), outputs.dims(), logits.data());
    softmax(outputs.dims(), logits.data(), shares.data());
    to_planar(shares.data(), outputs.dims(), outputs.data());
    largest_term_ = 0;
    for (int64_t i = 0; i < outputs.size(); ++i) {
      largest_term_ = std::max<double>(largest_term_, std::abs(given_[i] * outputs[i]));
    }
    const Formula all = as_list(outputs);
    multiply_by("output", all.at(output_));
    const Formula sum = add_up(), result = all.at(input_) * (gradients_.at(input_) - sum);
    working_.say("here", "{6g} × (gradient {6g} - sum {6g}) = {6g}",
                 {all.at(input_), gradients_.at(input_), sum, result});
    finish(result);
  }

  // The two means of the rule are made by one sum.
  void through_norm(const IntegerNorm& norm) {
    apply_mask();
    const QuantizedTensor& codes = stage_.operands[0];
    const int channels = stage_.shape.channels, steps = stage_.shape.pixels();
    std::vector<double> all_z(stage_.shape.size()), inverses(steps);
    for (int step = 0; step < steps; ++step) {
      int32_t sum = 0, squares = 0;
      for (int at = step; at < stage_.shape.size(); at += steps) {
        const int centred = codes.code(at) - codes.grid().zero_point;
        sum += centred;
        squares += centred * centred;
      }
      const IntegerNorm::Row row = norm.row_for(sum, squares);
      inverses[step] = std::ldexp(row.factor, -22) / codes.grid().scale;
      for (int at = step; at < stage_.shape.size(); at += steps) {
        all_z[at] = std::ldexp(row.z(codes.code(at)), -12);
      }
    }
    const Formula weights = as_list(slot(0)), z = as_list(all_z);
    Formula own = gradients_.at(input_) * weights.at(input_.quotient(steps));
    if (!stage_.passes.empty()) own = own * as_list(stage_.passes).at(input_);
    multiply_by("weight", weights.at(output_.quotient(steps)));
    working_.shares.push_back({"z", z.at(output_)});
    const bool has_mean = norm.shape.subtracts_mean;
    product_ = product_ * (z.at(output_) * z.at(input_) + (has_mean ? 1 : 0)) / channels;
    working_.say("product",
                 has_mean ? "g × (1 + z × this input's z of {6g}) / {} channels"
                          : "g × z × this input's z of {6g} / {} channels",
                 {z.at(input_), channels});
    const Formula sum = add_up(), inverse = as_list(inverses).at(input_.remainder(steps));
    working_.say("here", "(g {6g} - sum {6g}) / {6g} = {6g}",
                 {own, sum, Formula(1) / inverse, (own - sum) * inverse});
    largest_term_ *= largest_size_in(slot(0)) * largest_size_in(inverses);
    finish((own - sum) * inverse);
  }

  void apply_mask() {
    if (stage_.passes.empty()) return;
    multiply_by("passes", as_list(stage_.passes).at(output_));
    std::string text = run_.frozen ? "0 if learning would push the output beyond its range"
                                   : "0 if the output was clipped";
    if (stage_.relu) text += "\n0 if the ReLU cut the output";
    working_.say("passes", text);
  }

  void multiply_by(const char* heading, const Formula& factor) {
    working_.shares.push_back({heading, factor});
    product_ = product_ * factor;
  }

  // Integer learning rounds gradient × slope to 8 bits, and only then multiplies by `after`.
  Formula add_up(const Formula& after = 1) {
    working_.shares.push_back({"product", product_});
    std::string what = working_.shares.size() > 1 ? "products" : "gradients";
    if (!stage_.sloped_gradient.empty()) {
      working_.shares.push_back({"rounded", as_list(stage_.sloped_gradient).at(output_) * after});
      working_.say("rounded", "integer learning rounds gradient × slope to 8 bits, at random");
      what = "rounded products";
    }
    const bool reads_one =
        rule_.reads[0].taps.size() == 1 && stage_.shape.size() == stage_.input_gradient.int8.size();
    if (!reads_one)
      working_.say("sum", "the " + what + " add up to {6g}", {Formula::sum_of_terms()});
    return Formula::sum_of_terms();
  }

  // The kernel adds floats, in an order of its own, so its last digits may differ.
  void finish(const Formula& result) {
    const double slack =
        1e-5 * (largest_term_ + largest_size_in(stage_.input_gradient.int8)) + 1e-37;
    const Formula miss = result - working_.real;
    working_.agrees = (miss < slack) * (Formula(-slack) < miss);
  }

  Formula own_code() const {
    return Formula::recorded(
        [&codes = stage_.operands[0]](int64_t offset) { return codes.code(offset); });
  }
  const Tensor& slot(int number) const { return stage_.layer->slots[number].tensor->value; }

  const Run& run_;
  const Stage& stage_;
  Working& working_;
  LayerRule rule_;
  const Tensor& given_;
  // Offsets: of the input whose gradient is explained, and of the output that a term belongs to.
  Formula input_ = Formula::offset(), output_ = Formula::row();
  Formula gradients_;
  Formula product_;      // of the output's gradient and the factors so far
  double largest_term_;  // roughly; it says how large the kernel's rounding errors can be
};

}  // namespace

void add_gradient_steps(const Run& run, const Stage& stage, Working& working) {
  GradientSteps(run, stage, working).write();
}

}  // namespace tiny::detail
