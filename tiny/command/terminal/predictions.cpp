#include "predictions.h"

#include <cmath>
#include <map>

#include "../../../kernels/base/format.h"
#include "../../data/table/cells.h"
#include "../../training/loss.h"
#include "json.h"
#include "terminal.h"

namespace tiny::command {
namespace {

std::vector<float> copy_of(std::span<const float> values) { return {values.begin(), values.end()}; }

double reconstruction_error(const Prediction& one) {
  const Dims dims{1, static_cast<int>(one.output.size())};
  return mean_squared_error({dims, copy_of(one.output)}, {dims, copy_of(one.input)}).value;
}

// Nothing if the model has no threshold.
std::optional<bool> is_anomaly(const Prediction& one) {
  const std::optional<float>& threshold = one.info.recipe.anomaly_threshold;
  return threshold ? std::optional(one.anomaly_score > *threshold) : std::nullopt;
}

// The outputs with their offsets added. Without `digits`, no digit of a float is lost.
std::string readings_text(const Prediction& one, const char* between,
                          std::optional<int> digits = {}) {
  std::vector<std::string> texts;
  for (int64_t i = 0; i < std::ssize(one.output); ++i) {
    const double offset = one.offsets.at(i, std::ssize(one.output));
    texts.push_back(offset == 0 && !digits
                        ? fmt::format("{}", one.output[i])
                        : detail::reading_text(one.output[i], offset, digits.value_or(9)));
  }
  return detail::joined(texts, between);
}

// "class 0 on 21.4% of the pixels, class 255 on 78.6%"
std::string mask_in_words(const Prediction& one) {
  std::map<int, int> counts;
  for (const float number : one.mask) ++counts[static_cast<int>(number)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [number, count] : counts) {
    parts.push_back(fmt::format("class {} on {:.1f}%{}",
                                printable(detail::class_name(one.info, number)),
                                100.0 * count / static_cast<double>(one.mask.size()),
                                parts.empty() ? " of the pixels" : ""));
  }
  return detail::joined(parts, ", ");
}

// JSON has no NaN or infinity. A whole number gets ".0", so that it is still read as a real.
std::string json_number(double value) {
  if (!std::isfinite(value)) return "null";
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".e") == text.npos) text += ".0";
  return text;
}

std::string json_list(std::span<const float> values, const detail::Offsets& offsets = {}) {
  std::string text = "[";
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (i > 0) text += ',';
    text +=
        json_number(offsets.empty() ? values[i] : values[i] + offsets.at(i, std::ssize(values)));
  }
  return text + ']';
}

// A spreadsheet would run a cell such as "=1+2", unless an apostrophe stands before it.
std::string csv_cell(std::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0 && !detail::data::to_number(text);
  std::string cell = is_formula ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\"\t\r\n") == cell.npos ? cell : '"' + cell + '"';
}

// A time that is a number stays a number.
std::string json_time(const std::string& time) {
  if (time.empty()) return "null";
  const auto number = detail::data::to_number(time);
  return number ? json_number(number->value) : json_text(time);
}

}  // namespace

std::string Prediction::place_in_words() const {
  if (!window) return "";
  if (window->time.empty()) return fmt::format(" from step {}", window->step);
  return printable(fmt::format(" from {} to {}", window->time, window->end_time));
}

std::string Prediction::in_words() const {
  if (info.task == Task::classify) {
    return fmt::format("{} ({:.1f}%)",
                       styled(printable(detail::class_name(info, answer)), Style::bold),
                       100 * probabilities[answer]);
  }
  if (info.task == Task::segment) return mask_in_words(*this);
  if (info.task == Task::regress) return readings_text(*this, " ", 6);
  std::string words = fmt::format("reconstructed with a mean squared error of {:.4g}; score {:.4g}",
                                  reconstruction_error(*this), anomaly_score);
  const std::optional<bool> anomaly = is_anomaly(*this);
  if (!anomaly) return words;
  return words + ", " + (*anomaly ? styled("an anomaly", Style::bold) : "normal");
}

// It is written as text, because building a Json value for each of a million rows is slow.
std::string Prediction::as_json() const {
  std::string text = fmt::format(R"({{"file":{},"index":{})", json_text(file), index);
  if (window) {
    text += fmt::format(R"(,"step":{},"time":{},"end_time":{})", window->step,
                        json_time(window->time), json_time(window->end_time));
  }
  if (info.task == Task::classify) {
    text += fmt::format(R"(,"label":{},"probabilities":{},"logits":{})",
                        json_text(detail::class_name(info, answer)), json_list(probabilities),
                        json_list(logits));
  }
  if (info.task == Task::segment) text += R"(,"mask":[)" + detail::joined(mask, ",") + ']';
  if (output.size() != probabilities.size()) text += R"(,"outputs":)" + json_list(output, offsets);
  if (info.task == Task::reconstruct) {
    const std::optional<bool> anomaly = is_anomaly(*this);
    text += fmt::format(R"(,"mse":{},"score":{},"anomaly":{})",
                        json_number(reconstruction_error(*this)), json_number(anomaly_score),
                        anomaly ? fmt::format("{}", *anomaly) : "null");
  }
  return text + '}';
}

std::string Prediction::csv_header() const {
  std::string header = has_time_columns ? "file,index,step,time,end_time" : "file,index";
  if (info.task == Task::reconstruct) return header + ",mse,score,anomaly\n";
  const bool classifies = info.task == Task::classify;
  if (classifies) header += ",label";
  for (int i = 0; i < std::ssize(classifies ? probabilities : output); ++i) {
    header += "," + csv_cell(classifies ? "p(" + detail::class_name(info, i) + ")"
                                        : detail::target_name(info, i));
  }
  return header + "\n";
}

std::string Prediction::as_csv() const {
  const std::optional<bool> anomaly = is_anomaly(*this);
  const std::string values =
      info.task == Task::classify ? fmt::format("{},{}", csv_cell(detail::class_name(info, answer)),
                                                detail::joined(probabilities, ",", "{:.6g}"))
      : info.task == Task::regress
          ? readings_text(*this, ",")
          : fmt::format("{:.6g},{:.6g},{}", reconstruction_error(*this), anomaly_score,
                        anomaly ? fmt::format("{}", *anomaly) : "");
  const WindowPlace place = window ? *window : WindowPlace();
  const std::string times =
      has_time_columns
          ? fmt::format("{},{},{},", place.step, csv_cell(place.time), csv_cell(place.end_time))
          : "";
  return fmt::format("{},{},{}{}\n", csv_cell(file), index, times, values);
}

}  // namespace tiny::command
