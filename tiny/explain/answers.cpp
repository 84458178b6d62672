#include "answers.h"

#include <algorithm>

#include "../../kernels/base/exact_math.h"
#include "../model/inputs.h"
#include "../training/loss.h"

namespace tiny::detail {

std::string class_name(const ModelInfo& info, int index) {
  return index < std::ssize(info.classes) ? info.classes[index] : std::to_string(index);
}

std::string target_name(const ModelInfo& info, int index) {
  const std::vector<Column> labels = columns_in_role(info.recipe, ColumnRole::label);
  const bool is_named =
      info.task == Task::regress && index < std::ssize(labels) && !labels[index].name.empty();
  return is_named ? labels[index].name : "output " + std::to_string(index);
}

Answers answers_of(const Tensor& output, Gives gives) {
  if (gives == Gives::probability && output.dims().sample().size() == 1) {
    Tensor both({output.dims().n, 2});
    for (int n = 0; n < output.dims().n; ++n) {
      both(n, 1) = std::min(output[n], 1.0F);  // the top code may stand for just over 1
      both(n, 0) = 1 - both(n, 1);
    }
    return answers_of(both, Gives::distribution);
  }
  Answers answers{{}, output, output};
  for (int n = 0; n < output.dims().n; ++n) answers.classes.push_back(argmax(output.sample(n)));
  if (gives != Gives::distribution && gives != Gives::probability) {
    answers.probabilities = tiny::softmax(output);
    return answers;
  }
  const auto log_of = [](float p) { return exact::log(std::max(p, 1e-7F)); };  // p can be exactly 0
  for (float& p : answers.logits) {
    p = static_cast<float>(gives == Gives::distribution ? log_of(p) : log_of(p) - log_of(1 - p));
  }
  return answers;
}

}  // namespace tiny::detail
