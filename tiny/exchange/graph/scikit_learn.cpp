// skl2onnx gives a classifier two outputs, the label and the probabilities, and uses operators of
// the domain ai.onnx.ml. We keep the probabilities; the label follows from them.
#include <algorithm>
#include <cmath>
#include <set>

#include "../../model/text.h"
#include "rewriter.h"

namespace tiny::detail::exchange {
namespace {

template <class Value>
Value attribute_of(const Node& node, const char* name, const Value& otherwise = {}) {
  const auto found = node.attributes.find(name);
  const Value* given =
      found == node.attributes.end() ? nullptr : std::get_if<Value>(&found->second);
  return given ? *given : otherwise;
}

class ScikitLearn : Rewriter {
 public:
  using Rewriter::Rewriter;

  void rewrite() {
    for (const Node& node : old) read_classes(node);
    // With several labels for a sample, a Binarizer says yes or no to each of them.
    const bool is_multi_label = std::any_of(old.begin(), old.end(), [](const Node& node) {
      return node.op == "ai.onnx.ml.Binarizer" && attribute_of(node, "threshold", 0.0F) == 0.5F;
    });
    if ((is_multi_label || !classes_.empty()) && graph.outputs.size() == 2) {
      graph.outputs.erase(graph.outputs.begin());
    }
    if (!is_multi_label) {
      graph.metadata.emplace("tiny.task", classes_.empty() ? "regress" : "classify");
    }
    bool are_numbered = true;
    for (size_t i = 0; i < classes_.size(); ++i) are_numbered &= classes_[i] == std::to_string(i);
    for (size_t i = 0; i < classes_.size() && !are_numbered; ++i) {
      graph.metadata[fmt::format("tiny.class.{}", i)] = classes_[i];
    }
    graph.recipe.kind = InputKind::measurements;
    apply([&](const Node& node) { replace(node); });
  }

 private:
  void read_classes(const Node& node) {
    auto names = attribute_of<std::vector<std::string>>(node, "classlabels_strings");
    for (const char* name : {"classlabels_ints", "classlabels_int64s"}) {
      for (const int64_t label : attribute_of<Ints>(node, name)) {
        names.push_back(std::to_string(label));
      }
    }
    if (const Constant* list = constant(node.input(0));
        list && node.op == "ai.onnx.ml.ArrayFeatureExtractor") {
      names = list->texts;
      for (const double label : list->values) names.push_back(fmt::format("{}", label));
    }
    if (!names.empty()) classes_ = names;
  }

  void replace(const Node& node) {
    if (node.op == "ai.onnx.ml.Scaler") return scale(node);
    if (node.op == "ai.onnx.ml.LinearClassifier" || node.op == "ai.onnx.ml.LinearRegressor") {
      return add_linear(node);
    }
    if (const auto value = same_value(node)) finish("Identity", {*value});
  }

  // If the node is not needed, returns the earlier value that can be used in place of its output.
  std::optional<std::string> same_value(const Node& node) {
    const std::string& x = node.input(0);
    if (node.op == "ai.onnx.ml.ZipMap") return x;
    if (node.op == "ai.onnx.ml.Normalizer" && attribute_of<std::string>(node, "norm") == "L1" &&
        sum_to_one_.contains(x)) {
      return x;
    }
    const Node* sub = maker(x, "Sub");
    if (node.op == "Div" && sub && scale_in_float64(*sub, node)) return sub->input(0);
    if (node.op == "Div" && is_idle_norm(node)) return x;
    // For two classes, the graph gives 1 - p and p. A classifier in tiny gives only p.
    if (node.op == "Concat" && sub && classes_.size() == 2 && holds(sub->input(0), {1}) &&
        node.inputs == std::vector{x, sub->input(1)}) {
      return sub->input(1);
    }
    // A regressor ends by putting all targets of all samples into one column.
    const bool is_last = graph.outputs.size() == 1 && graph.outputs[0].name == node.outputs[0];
    if (node.op == "Reshape" && is_last && holds(node.input(1), {-1, 1})) return x;
    return {};
  }

  bool holds(const std::string& name, const std::vector<double>& values) const {
    return constant(name) && constant(name)->values == values;
  }

  // (x - offset) * scale
  void scale(const Node& node) {
    const auto offset = attribute_of(node, "offset", std::vector{0.0F});
    const auto factors = attribute_of(node, "scale", std::vector{1.0F});
    std::vector<float> deviation = factors;
    for (float& value : deviation) value = 1 / value;
    if (as_recipe(node.input(0), {offset, deviation})) return finish("Identity", {node.input(0)});
    const std::string centred =
        add("Sub", {node.input(0), store(list_constant(Type::float32, offset))});
    finish("Mul", {centred, store(list_constant(Type::float32, factors))});
  }

  // The operator Scaler supports only float32, so a float64 model has Sub and Div instead.
  bool scale_in_float64(const Node& sub, const Node& div) {
    const Constant *mean = constant(sub.input(1)), *deviation = constant(div.input(1));
    return mean && deviation &&
           as_recipe(sub.input(0), {{mean->values.begin(), mean->values.end()},
                                    {deviation->values.begin(), deviation->values.end()}});
  }

  // In float64, the Normalizer of two classes is written as p / ReduceSum(Abs(p)). It does nothing
  // if the two probabilities already add up to 1.
  bool is_idle_norm(const Node& div) const {
    const auto before = [&](const Node* node, std::string_view op) {
      return node ? maker(node->input(0), op) : nullptr;
    };
    const Node* size = before(maker(div.input(1), "ReduceSum"), "Abs");
    const Node* add = before(before(&div, "Sigmoid"), "Add");
    const auto is_mirrored = [&](const Node* node) {
      const Constant* pairs = node ? constant(node->input(1)) : nullptr;
      bool all = pairs && !pairs->dims.empty() && pairs->dims.back() == 2;
      for (size_t i = 1; all && i < pairs->values.size(); i += 2) {
        all = pairs->values[i] == -pairs->values[i - 1];
      }
      return all;
    };
    return size && size->input(0) == div.input(0) && is_mirrored(add) &&
           is_mirrored(before(add, "MatMul"));
  }

  // Moves the input's scaling into the recipe, if possible. Each column is then scaled before it is
  // quantized, and so gets enough codes.
  bool as_recipe(const std::string& x, const Scaling& scaling) {
    const auto reads_x = [&](const Node& node) { return contains(node.inputs, x); };
    const auto is_positive = [](float value) { return value > 0 && std::isfinite(value); };
    if (graph.inputs.empty() || x != graph.inputs[0].name || graph.inputs[0].dims.size() != 2 ||
        std::count_if(old.begin(), old.end(), reads_x) > 1 ||
        scaling.mean.size() != scaling.deviation.size() ||
        !std::all_of(scaling.deviation.begin(), scaling.deviation.end(), is_positive)) {
      return false;
    }
    graph.recipe.input = scaling;
    return true;
  }

  void add_linear(const Node& node) {
    const bool classifies = node.op == "ai.onnx.ml.LinearClassifier";
    Constant weights =
        list_constant(Type::float32, attribute_of<std::vector<float>>(node, "coefficients"));
    const int64_t rows =
        classifies ? std::ssize(classes_) : attribute_of<int64_t>(node, "targets", 1);
    const int64_t size = weights.dims[0];
    const auto ending = attribute_of<std::string>(node, "post_transform", "NONE");
    const char* last = ending == "NONE"       ? "Identity"
                       : ending == "SOFTMAX"  ? "Softmax"
                       : ending == "LOGISTIC" ? "Sigmoid"
                                              : nullptr;
    if (!last || rows < 1 || size == 0 || size % rows != 0) return;
    weights.dims = {rows, size / rows};
    const auto bias = attribute_of(node, "intercepts", std::vector{0.0F});

    // For two classes, the first row is the negative of the second.
    const auto middle = weights.values.begin() + size / 2;
    const bool is_mirrored = rows == 2 && bias.size() == 2 && bias[0] == -bias[1] &&
                             std::equal(weights.values.begin(), middle, middle,
                                        [](double a, double b) { return a == -b; });
    if (ending == "SOFTMAX" || (ending == "LOGISTIC" && is_mirrored))
      sum_to_one_.insert(node.outputs.back());
    const std::string scores =
        add("Gemm", {node.input(0), store(weights), store(list_constant(Type::float32, bias))},
            {{"transB", 1}});
    finish(last, {scores}, {}, node.outputs.size() - 1);
  }

  std::vector<std::string> classes_;
  std::set<std::string> sum_to_one_;
};

}  // namespace

void simplify_scikit_learn(Graph& graph) {
  if (graph.producer == "skl2onnx") ScikitLearn(graph).rewrite();
}

}  // namespace tiny::detail::exchange
