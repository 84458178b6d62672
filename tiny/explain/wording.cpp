#include "wording.h"

#include <cmath>
#include <sstream>

#include "../../kernels/base/format.h"

#include "../model/offsets.h"

namespace tiny {
namespace detail {
namespace {

// The steps after the sum, each with its name in a column.
class Ending {
 public:
  explicit Ending(const Trace& trace) : trace_(trace) {}

  Lines lines() {
    const auto& user = trace_.in_user_units;
    const bool is_input = trace_.layer == "input";
    if (user && is_input) {
      if (user->offset != 0) {
        add("offset", "reading {} - offset {} = {:.7g}", reading_text(user->value, user->offset),
            user->offset, user->value);
      }
      if (user->is_bent) name_piece();
      add("scaling", "real value = ({:.7g} - mean {:.7g}) / deviation {:.6g} = {:.6g}", user->value,
          user->mean, user->deviation, (user->value - user->mean) / user->deviation);
    }
    if (!trace_.is_sum()) {
      std::istringstream rule(trace_.rule);
      const char* name = "rule";
      for (std::string line; std::getline(rule, line); name = "") add(name, "{}", line);
    } else if (trace_.pass == Pass::forward) {
      add("bias", "{} {} {} = {}  (the real bias, {:.4g}, over {:.4g})",
          trace_.accumulator - trace_.bias, trace_.bias < 0 ? '-' : '+',
          std::abs(int64_t{trace_.bias}), trace_.accumulator, trace_.bias * trace_.scale,
          trace_.scale);
      trace_.rescale ? rescale(*trace_.rescale, *trace_.grid) : scale("input scale × weight scale");
    } else if (trace_.pass == Pass::input_gradient) {
      scale("the gradient's scale");
    } else {
      scale("input scale × gradient scale / weight scale");
    }
    result();
    if (user && !is_input) {
      if (user->is_bent) name_piece();
      add("your units", "{:.6g} × deviation {:.6g} + mean {:.7g} = {:.7g}", trace_.result.real,
          user->deviation, user->mean, user->value);
      if (user->offset != 0) {
        add("offset", "{:.7g} + offset {} = {}", user->value, user->offset,
            reading_text(user->value, user->offset));
      }
    }
    if (trace_.integer_update) {
      update_in_integers(*trace_.update, *trace_.integer_update);
    } else if (trace_.update) {
      update(*trace_.update);
    }
    return std::move(lines_);
  }

 private:
  void name_piece() {
    add("bent map", "{}", "the next line has the mean and the deviation of this value's piece");
  }

  template <class... Values>
  void add(const char* name, fmt::format_string<Values...> text, Values&&... values) {
    lines_.push_back(
        fmt::format("{:<12}{}", name, fmt::format(text, std::forward<Values>(values)...)));
  }

  void scale(const char* origin) {
    add("unit", "{} = {:.6g}", origin, trace_.scale);
    const float real = static_cast<float>(trace_.accumulator) * trace_.scale;
    add("to real", "{} × {:.6g} = {:.6g}", trace_.accumulator, trace_.scale, real);
    if (real != trace_.result.real) add("relu", "makes that {:.6g}", trace_.result.real);
  }

  void rescale(Rescale by, const Quantization& grid) {
    const double factor = std::ldexp(by.multiplier, -by.shift);
    const int64_t steps = by.apply(trace_.accumulator), code = steps + grid.zero_point;
    add("multiplier", "input scale × weight scale / output scale = {} / 2^{}", by.multiplier,
        by.shift);
    add("rescale", "{} × {:.6g} = {:.3f} steps of the output", trace_.accumulator, factor,
        static_cast<double>(trace_.accumulator) * factor);
    if (by.rounds_twice) {
      const int64_t first = Rescale{by.multiplier, 31}.apply(trace_.accumulator);
      add("round", "as TensorFlow Lite: ({} × {} + 2^30) >> 31 = {}", trace_.accumulator,
          by.multiplier, first);
      add("round again", "{} / 2^{} = {:.10g}, and halves go away from 0: {}", first, by.shift - 31,
          std::ldexp(first, 31 - by.shift), steps);
      const int64_t once = Rescale{by.multiplier, by.shift}.apply(trace_.accumulator);
      if (once != steps) add("", "rounding only once, as tiny's own models do, gives {}", once);
    } else {
      add("round", "in integers: ({} × {} + 2^{}) >> {} = {}", trace_.accumulator, by.multiplier,
          by.shift - 1, by.shift, steps);
    }
    add("zero point", "{} + {} = {}", steps, grid.zero_point, code);
    if (code == trace_.result.code) {
      add("clamp", "{} lies within {} to {}", code, grid.min_code, grid.max_code);
    } else {
      const bool is_relu = trace_.result.code == grid.zero_point && !trace_.fused.empty();
      add("clamp", "{} lies outside {} to {}, and becomes {}: {}", code, grid.min_code,
          grid.max_code, trace_.result.code, is_relu ? "this is the ReLU" : "it is clipped");
    }
  }

  void result() {
    std::string text = fmt::format("{:.6g}", trace_.result.real);
    if (trace_.grid) text = fmt::format("code {}, which stands for {}", trace_.result.code, text);
    if (trace_.in_float) {
      text += fmt::format("; the float network has {:.6g}", *trace_.in_float);
    } else if (trace_.is_sum() && trace_.pass == Pass::forward) {
      text += fmt::format("; unrounded, in float: {:.6g}",
                          static_cast<float>(trace_.accumulator) * trace_.scale);
    }
    add("result", "{}", text);
    if (!trace_.is_sum()) return;
    if (trace_.tuned == trace_.result) {
      add("check", "the tuned kernel gave the same");
    } else if (trace_.update && trace_.tuned.real == 0) {
      add("masked", "the connection table leaves this weight out, so its gradient is set to 0");
    } else {
      add("check", "the tuned kernel gave {:.9g}, which is a bug", trace_.tuned.real);
    }
  }

  void update(const Trace::Update& step) {
    add("update", "{} - rate {:g} × {:.4g} = {}", step.before, step.learning_rate,
        trace_.tuned.real, step.after);
    const auto position = [&](float weight) {
      return weight / step.grid.scale + static_cast<float>(step.grid.zero_point);
    };
    add("in codes", "from {:.4f} to {:.4f}, at the weight's scale of {:.6g}", position(step.before),
        position(step.after), step.grid.scale);
    const Quantization& grid = step.grid;
    const float nearest =
        std::nearbyint(step.after / grid.scale) + static_cast<float>(grid.zero_point);
    if (nearest != static_cast<float>(step.code_after)) {
      add("clamp", "{:g} lies outside {} to {}, and becomes {}: it is clipped", nearest,
          grid.min_code, grid.max_code, step.code_after);
      add("", "training would now widen the scale to fit the master weight");
    }
    if (step.code_after != step.code_before) {
      add("code", "moves from {} to {}", step.code_before, step.code_after);
    } else if (step.after != step.before) {
      add("code", "stays {}; only the float master weight remembers this step", step.code_before);
    } else {
      add("code", "stays {}{}", step.code_before,
          trace_.tuned.real == 0 ? ""
                                 : "; the step is too small even for float. Try another label");
    }
  }

  void update_in_integers(const Trace::Update& codes, const Trace::IntegerUpdate& step) {
    const auto fine = [](int code, int low) {
      return fmt::format("256 × {} {} {}", code, low < 0 ? '-' : '+', std::abs(low));
    };
    const int64_t before = 256 * codes.code_before + step.low_before, wanted = before - step.change;
    const int64_t after = 256 * codes.code_after + step.low_after;
    const double full =
        std::ldexp(256 * codes.learning_rate, step.exponent) / std::pow(codes.grid.scale, 2);
    const double share = std::ldexp(step.multiplier, -step.shift) / full;
    add("pace", "256 × rate {:g} × 2^{} / weight scale²{} = {} / 2^{}", codes.learning_rate,
        step.exponent, share < 0.99 ? fmt::format(" × {:.3g}", share) : "", step.multiplier,
        step.shift);
    if (share < 0.99) add("", "that last factor slows a filter that would move too far at once");
    add("change", "{} × {:.6g} = {:.3f} steps of the low byte", trace_.accumulator,
        std::ldexp(step.multiplier, -step.shift),
        std::ldexp(1.0 * trace_.accumulator * step.multiplier, -step.shift));
    add("round", "at random: ({} × {} + {}) >> {} = {}", trace_.accumulator, step.multiplier,
        step.random, step.shift, step.change);
    add("weight", "256 × code + low byte = {} = {}", fine(codes.code_before, step.low_before),
        before);
    add("update", "{} {} {} = {}", before, step.change < 0 ? '+' : '-', std::abs(step.change),
        wanted);
    if (wanted != after) add("clamp", "the grid ends at {}, and can never widen", after);
    add("split", "{} = {}", after, fine(codes.code_after, step.low_after));
    if (codes.code_after != codes.code_before) {
      add("code", "moves from {} to {}", codes.code_before, codes.code_after);
    } else if (after != before) {
      add("code", "stays {}; only the low byte remembers this step", codes.code_before);
    } else {
      add("code", "stays {}, and so does the low byte. Try another label or weight",
          codes.code_before);
    }
  }

  const Trace& trace_;
  Lines lines_;
};

std::string place_of(const Trace& trace, const Trace::Reading& reading) {
  return place_text(reading.at, trace.operands[reading.operand].role == "weight");
}

Lines term_lines(const Trace& trace) {
  if (trace.terms.empty()) return {"No window reaches this place, so the sum has no terms."};
  const Trace::Operand &first = trace.operands[0], &second = trace.operands[1];
  Lines lines = {fmt::format("{:>4}  {:<9}{:>10}  {:<11}{:>10}  {:^27}{:>8}{:>10}", "term",
                             first.role, "real", second.role, "real", "codes less zero points",
                             "product", "sum")};
  for (const Trace::Term& term : trace.terms) {
    const std::string real =
        term.first.is_padding ? "padding" : fmt::format("{:.4g}", term.first.real);
    lines.push_back(fmt::format("{:>4}  {:<9}{:>10}  {:<11}{:>10.4g}  {:>11} × {:>11} ={:>8}{:>10}",
                                lines.size(), place_of(trace, term.first), real,
                                place_of(trace, term.second), term.second.real,
                                fmt::format("({} - {})", term.first.code, first.grid->zero_point),
                                fmt::format("({} - {})", term.second.code, second.grid->zero_point),
                                term.product, term.sum));
  }
  return lines;
}

}  // namespace

std::string place_text(Trace::Place at, bool is_weight) {
  return fmt::format("{}{},{},{}", is_weight ? std::to_string(at.n) + "," : "", at.c, at.y, at.x);
}

std::string title_of(const Trace& trace) {
  const char* what = trace.pass == Pass::forward          ? "the output"
                     : trace.pass == Pass::input_gradient ? "the gradient of the input"
                                                          : "the gradient of the weight";
  return fmt::format("{}{}{}: {} at {}", trace.layer, trace.fused.empty() ? "" : " + ", trace.fused,
                     what, place_text(trace.at, trace.pass == Pass::weight_gradient));
}

Lines grid_lines(const Trace& trace) {
  Lines lines;
  const auto add = [&](const std::string& role, const Quantization& grid) {
    lines.push_back(fmt::format("{:<12}{:<26}scale {:<13.6g}zero point {}", role,
                                fmt::format("{:.4g} to {:.4g}", grid.range().min, grid.range().max),
                                grid.scale, grid.zero_point));
  };
  for (const Trace::Operand& operand : trace.operands) {
    if (operand.grid) add(operand.role, *operand.grid);
  }
  if (trace.grid) add("output", *trace.grid);
  if (trace.update) add("weight", trace.update->grid);
  if (trace.is_sum() && trace.pass != Pass::forward) {
    lines.emplace_back(
        "The gradient was multiplied by its filter's weight scale, then made codes.");
  }
  if (!lines.empty()) lines.insert(lines.begin(), "real value = scale × (code - zero point)");
  return lines;
}

Lines reading_lines(const Trace& trace) {
  if (trace.readings.empty()) return {};
  Lines lines = {fmt::format("{:<14} {:<10}{:>5}{:>12}", "from", "at", "code", "real")};
  for (const Trace::Reading& reading : trace.readings) {
    const Trace::Operand& from = trace.operands[reading.operand];
    const std::string& name = from.layer.empty() || from.role != "input" ? from.role : from.layer;
    lines.push_back(fmt::format("{:<14} {:<10}{:>5}{:>12.5g}", name, place_of(trace, reading),
                                from.grid ? std::to_string(reading.code) : "", reading.real));
  }
  return lines;
}

Lines ending_lines(const Trace& trace) { return Ending(trace).lines(); }

Lines all_lines(const Trace& trace) {
  Lines lines = {title_of(trace)};
  for (const Lines& part :
       {grid_lines(trace), trace.is_sum() ? term_lines(trace) : reading_lines(trace),
        ending_lines(trace)}) {
    if (!part.empty()) lines.emplace_back();
    lines.insert(lines.end(), part.begin(), part.end());
  }
  return lines;
}

}  // namespace detail

std::string to_string(const Trace& trace) {
  return detail::joined(detail::all_lines(trace), "", "{}\n");
}

}  // namespace tiny
