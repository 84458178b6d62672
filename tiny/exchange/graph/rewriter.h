// Goes through a graph's nodes, and replaces some of them with other nodes.
#pragma once

#include <utility>

#include "graph.h"

namespace tiny::detail::exchange {

class Rewriter {
 public:
  explicit Rewriter(Graph& whole) : graph(whole), old(std::exchange(whole.nodes, {})) {
    for (const Node& node : old) {
      for (const std::string& output : node.outputs) makers_[output] = &node;
    }
    makers_.erase("");  // the name of an output that is left out
  }

  Graph& graph;
  const std::vector<Node> old;  // the nodes before the rewrite

  // Calls rule(node) for each old node. If the rule adds nodes, they replace that node.
  void apply(const auto& rule) {
    for (const Node& node : old) {
      const size_t before = graph.nodes.size();
      replaced_ = &node;
      if (!node.outputs.empty()) rule(node);
      if (graph.nodes.size() == before) graph.nodes.push_back(node);
    }
  }

  // Each of these returns the name of a new value.
  std::string add(const char* op, std::vector<std::string> inputs, Attributes attributes = {}) {
    graph.nodes.push_back({op,
                           std::move(inputs),
                           {new_name()},
                           std::move(attributes),
                           replaced_->name,
                           replaced_->op});
    return graph.nodes.back().outputs[0];
  }
  std::string store(Constant values) {
    return graph.constants.insert_or_assign(new_name(), std::move(values)).first->first;
  }
  // Like add, but the new node computes an output of the node that is being replaced.
  void finish(const char* op, std::vector<std::string> inputs, Attributes attributes = {},
              size_t output = 0) {
    add(op, std::move(inputs), std::move(attributes));
    graph.nodes.back().outputs = {replaced_->outputs[output]};
  }

  // The old node that computes the value, or null if that node has another operator.
  const Node* maker(const std::string& value, std::string_view op) const {
    const auto found = makers_.find(value);
    return found != makers_.end() && found->second->op == op ? found->second : nullptr;
  }
  const Constant* constant(const std::string& name) const {  // null if it is not a constant
    const auto found = graph.constants.find(name);
    return found == graph.constants.end() ? nullptr : &found->second;
  }

 private:
  std::string new_name() { return derived(replaced_->outputs[0], ++names_); }

  std::map<std::string, const Node*> makers_;
  const Node* replaced_ = nullptr;
  size_t names_ = 0;
};

}  // namespace tiny::detail::exchange
