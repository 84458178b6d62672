#include "wording.h"

#include <algorithm>
#include <sstream>

#include "../../kernels/base/format.h"
#include "../model/text.h"
#include "text_sample.h"

namespace tiny {
namespace detail {
namespace {

std::string place_read(const Trace& trace, const Trace::Reading& reading) {
  return place_text(reading.at, trace.operands[reading.operand].role == "weight");
}

const char* filled_mark(const Trace::Reading& reading) {
  return reading.is_filled ? "  filled in" : "";
}

// The readings of a gradient, with their factors. Four columns of shares fit 80 characters.
Lines share_lines(const Trace& trace) {
  Lines lines = {fmt::format("{:<9}{:<10}{:>4}{:>12}", "read", "at", "code", "real") +
                 joined(trace.shares.headings, "", "{:>11}")};
  for (size_t i = 0; i < trace.readings.size(); ++i) {
    const Trace::Reading& reading = trace.readings[i];
    const Trace::Operand& from = trace.operands[reading.operand];
    lines.push_back(fmt::format("{:<9}{:<10}{:>4}{:>12.5g}", from.role, place_read(trace, reading),
                                from.grid ? std::to_string(reading.code) : "",
                                reading.real + 0.0F));
    // Adding 0 turns -0 into 0.
    for (const double number : trace.shares.rows[i])
      lines.back() += fmt::format("{:>11.4g}", number + 0.0);
    lines.back() += filled_mark(reading);
  }
  return lines;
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
    lines.back() += term.first.is_filled ? filled_mark(term.first) : filled_mark(term.second);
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
  const bool is_weight = trace.pass == Pass::weight_gradient;
  const std::string token =
      trace.tokens.empty() || is_weight ? "" : " for " + quoted_token(trace.tokens[trace.at.x]);
  return fmt::format("{}{}{}: {}{} at {}", trace.layer, trace.fused.empty() ? "" : " + ",
                     trace.fused, what, token, place_text(trace.at, is_weight));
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
  if (has_factors(trace)) return share_lines(trace);
  Lines lines = {fmt::format("{:<14} {:<10}{:>5}{:>12}", "from", "at", "code", "real")};
  for (const Trace::Reading& reading : trace.readings) {
    const Trace::Operand& from = trace.operands[reading.operand];
    const std::string& name = from.layer.empty() || from.role != "input" ? from.role : from.layer;
    lines.push_back(fmt::format("{:<14} {:<10}{:>5}{:>12.5g}", name, place_read(trace, reading),
                                from.grid ? std::to_string(reading.code) : "", reading.real));
    lines.back() += filled_mark(reading);
  }
  return lines;
}

Lines table_lines(const Trace& trace, const Trace::Table& table) {
  // A token's text comes last, so that its width and its direction cannot disturb the columns.
  const bool has_tokens = table.lists_steps && !trace.tokens.empty();
  Lines lines = {joined(table.headings, " ", "{:>9}") + (has_tokens ? "  token" : "")};
  for (size_t i = 0; i < table.rows.size(); ++i) {
    lines.push_back(joined(table.rows[i], " ", "{:>9}") +
                    (has_tokens ? "  " + quoted_token(trace.tokens[i]) : ""));
  }
  return lines;
}

Lines map_lines(const Trace& trace, const Trace::Head& head, Size steps) {
  constexpr std::string_view shades = " .:-=+*#%@";
  const int all = head.weights.dims().w;
  const int rows = std::min(steps.height, all), columns = std::min(steps.width, all);
  const int top = std::clamp(head.query - rows / 2, 0, all - rows);
  const int left = std::clamp(head.key - columns / 2, 0, all - columns);
  Lines lines = {fmt::format("Head {}, with a row for each query. Weights from 1 to 255: {}",
                             head.number, shades.substr(1)),
                 fmt::format("{:>{}}", "key ", map_margin)};
  for (int j = left; j < left + columns; ++j) lines[1] += static_cast<char>('0' + j % 10);
  if (columns < all) lines[0] += fmt::format("  (from key {})", left);
  for (int i = top; i < top + rows; ++i) {
    const std::string token = trace.tokens.empty() ? "" : quoted_token(trace.tokens[i]);
    std::string line = fmt::format("{}{:>4} {:<9.9}|", i == head.query ? '>' : ' ', i, token);
    for (int j = left; j < left + columns; ++j) {
      line += shades[(static_cast<int>(head.weights(0, 0, i, j)) * 9 + 254) / 255];
    }
    lines.push_back(line + "|");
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
  if (!trace.sample.empty())
    lines.insert(lines.begin(), "The input is " + trace.sample + " of its file.");
  std::vector<Lines> parts = {grid_lines(trace)};
  if (trace.head) parts.push_back(map_lines(trace, *trace.head, Size(64, 64)));
  for (const Trace::Table& table : trace.tables) {
    parts.push_back(split_at(table.title + "\n" + table.text, "\n"));
    parts.push_back(table_lines(trace, table));
  }
  if (trace.tables.empty())
    parts.push_back(trace.is_sum() ? term_lines(trace) : reading_lines(trace));
  parts.push_back(ending_lines(trace));
  for (const Lines& part : parts) {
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
