// Before opset 23, ONNX has no operators for attention and RMS norm. Many models also write them
// by hand. Each function here recognizes such a group of nodes by its last node.
#include "../rewriter.h"
#include "transformer.h"

namespace tiny::detail::exchange {
namespace {

constexpr int longest_chain = 8;  // limits the search in a damaged file

// The value that this one is an unchanged copy of.
std::string before_copies(const Rewriter& in, std::string value) {
  for (int i = 0; i < longest_chain; ++i) {
    const Node* copy = in.maker(value, "Identity");
    if (const Node* cast = in.maker(value, "Cast"); cast && cast->attributes.contains("to")) {
      if (cast->attributes.at("to") == Attribute(static_cast<int64_t>(Type::float32))) copy = cast;
    }
    if (!copy) break;
    value = copy->input(0);
  }
  return value;
}

// The Softmax that computes the value. PyTorch may replace its NaNs, but these occur only if a mask
// hides all steps.
const Node* softmax_behind(const Rewriter& in, const std::string& value) {
  const Node* where = in.maker(value, "Where");
  const Node* is_nan = where ? in.maker(where->input(0), "IsNaN") : nullptr;
  return in.maker(is_nan && is_nan->input(0) == where->input(2) ? where->input(2) : value,
                  "Softmax");
}

// softmax(queries x keys, scaled and masked) x values. The nodes that scale and mask are kept, but
// they now work on the constants 0 and 1. The results show the mask and the scale.
void join_attention(Rewriter& to, const Node& product, const std::set<std::string>& varying) {
  const Node* softmax = softmax_behind(to, before_copies(to, product.input(0)));
  if (!softmax || !varying.contains(product.input(1))) return;
  std::vector<std::pair<const Node*, size_t>> changes;  // each node, and its input of scores
  std::string scores = before_copies(to, softmax->input(0));
  while (!to.maker(scores, "MatMul")) {
    if (std::ssize(changes) == longest_chain) return;
    const Node* change = nullptr;
    for (const char* op : {"Add", "Mul", "Div", "Where"}) {
      if (!change) change = to.maker(scores, op);
    }
    std::vector<size_t> places;
    for (size_t i = 0; change && i < change->inputs.size(); ++i) {
      if (varying.contains(change->inputs[i])) places.push_back(i);
    }
    if (!change || places.size() != 1 || (change->op == "Div" && places[0] == 1) ||
        (change->op == "Where" && places[0] == 0)) {
      return;
    }
    changes.emplace(changes.begin(), change, places[0]);
    scores = before_copies(to, change->inputs[places[0]]);
  }
  const Node& first = *to.maker(scores, "MatMul");
  if (!varying.contains(first.input(0)) || !varying.contains(first.input(1))) return;
  const auto changed = [&](double score) {
    std::string value = to.store({Type::float32, {}, {score}});
    for (const auto& [change, place] : changes) {
      std::vector<std::string> inputs = change->inputs;
      inputs[place] = value;
      value = to.add(change->op.c_str(), inputs);
    }
    return value;
  };
  to.finish("tiny.Attention",
            {first.input(0), first.input(1), product.input(1), changed(0), changed(1)},
            softmax->attributes);
}

// x / sqrt(mean(x^2) + epsilon), or x times the reciprocal of that root. The new node's inputs are
// x, epsilon, the axes and the exponent.
void join_rms_norm(Rewriter& to, const Node& last, const std::set<std::string>& varying) {
  for (const size_t place : {1, 0}) {
    const Node* reciprocal = to.maker(last.input(place), "Reciprocal");
    if (last.op == "Div" ? place != 1 : !reciprocal) continue;
    const Node* root = to.maker(last.op == "Div" ? last.input(1) : reciprocal->input(0), "Sqrt");
    const Node* sum = root ? to.maker(root->input(0), "Add") : nullptr;
    const Node* mean = sum ? to.maker(sum->input(0), "ReduceMean") : nullptr;
    if (!mean) continue;
    const std::string x = before_copies(to, last.input(1 - place));
    const Node* power = to.maker(mean->input(0), "Pow");
    const Node* square = power ? power : to.maker(mean->input(0), "Mul");
    if (!square || !varying.contains(x) || before_copies(to, square->input(0)) != x ||
        (!power && before_copies(to, square->input(1)) != x)) {
      continue;
    }
    const std::string exponent = power ? power->input(1) : to.store({Type::float32, {}, {2}});
    return to.finish("tiny.RmsNorm", {x, sum->input(1), mean->input(1), exponent},
                     mean->attributes);
  }
}

}  // namespace

void join_spelled_out(Graph& graph, const std::set<std::string>& varying) {
  Rewriter to(graph);
  to.apply([&](const Node& node) {
    if (node.op == "MatMul") join_attention(to, node, varying);
    if (node.op == "Mul" || node.op == "Div") join_rms_norm(to, node, varying);
  });
  drop_unused(graph);
}

}  // namespace tiny::detail::exchange
