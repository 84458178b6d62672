#include "wording.h"

#include <sstream>

#include "../../kernels/base/format.h"

namespace tiny {
namespace detail {
namespace {

std::string place_read(const Trace& trace, const Trace::Reading& reading) {
  return place_text(reading.at, trace.operands[reading.operand].role == "weight");
}

Lines term_lines(const Trace& trace) {
  if (trace.terms.empty())
    return {"The stride makes every window skip this place, so the sum has no terms."};
  const Trace::Operand &first = trace.operands[0], &second = trace.operands[1];
  Lines lines = {fmt::format("{:>4}  {:<9}{:>10}  {:<11}{:>10}  {:^27}{:>8}{:>10}", "term",
                             first.role, "real", second.role, "real", "codes minus zero points",
                             "product", "sum")};
  for (const Trace::Term& term : trace.terms) {
    const std::string real =
        term.first.is_padding ? "padding" : fmt::format("{:.4g}", term.first.real);
    lines.push_back(fmt::format("{:>4}  {:<9}{:>10}  {:<11}{:>10.4g}  {:>11} × {:>11} ={:>8}{:>10}",
                                lines.size(), place_read(trace, term.first), real,
                                place_read(trace, term.second), term.second.real,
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
        "The gradient was multiplied by its filter's weight scale, and then quantized.");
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
    lines.push_back(fmt::format("{:<14} {:<10}{:>5}{:>12.5g}", name, place_read(trace, reading),
                                from.grid ? std::to_string(reading.code) : "", reading.real));
  }
  return lines;
}

Lines ending_lines(const Trace& trace) {
  Lines lines;
  for (auto [name, text] : trace.steps) {
    std::istringstream step(text);
    for (std::string line; std::getline(step, line); name = "") {
      lines.push_back(fmt::format("{:<12}{}", name, line));
    }
  }
  return lines;
}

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
