#include "answers.h"

#include <algorithm>

#include "../../kernels/exact_math.h"
#include "../training/loss.h"

namespace tiny::detail {

std::string class_name(const ModelInfo& info, int index) {
  return index < std::ssize(info.classes) ? info.classes[index] : std::to_string(index);
}

Answers answers_of(const Tensor& output, std::string_view last_kind) {
  Answers answers{{}, output, output};
  for (int n = 0; n < output.dims().n; ++n) answers.classes.push_back(argmax(output.sample(n)));
  if (last_kind != "softmax" && last_kind != "sigmoid") {
    answers.probabilities = tiny::softmax(output);
    return answers;
  }
  const auto log_of = [](float p) { return exact::log(std::max(p, 1e-7F)); };  // a code can be 0
  for (float& p : answers.logits) {
    p = static_cast<float>(last_kind == "softmax" ? log_of(p) : log_of(p) - log_of(1 - p));
  }
  return answers;
}

}  // namespace tiny::detail
