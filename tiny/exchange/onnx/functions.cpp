#include "functions.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tiny::detail::exchange {
namespace {

class Inliner {
 public:
  explicit Inliner(const std::vector<proto::FunctionProto>& functions) {
    for (const auto& function : functions) {
      const auto [entry, is_new] =
          functions_.emplace(std::pair(function.domain, function.name), &function);
      if (!is_new) entry->second = nullptr;  // overloads, which are left as unknown operators
    }
  }

  std::vector<proto::NodeProto> expand(std::vector<proto::NodeProto> nodes) {
    for (proto::NodeProto& node : nodes) add(std::move(node), 0);
    return std::move(nodes_);
  }

 private:
  [[noreturn]] static void refuse() {
    fail("its functions, written out, are over the limit of {} nodes or 32 levels", max_nodes);
  }

  // Everything that is copied passes through here, because a small file can ask for many copies.
  template <class T>
  const T& counted(const T& value) {
    memory_ += proto::memory_of(value);
    if (memory_ > max_structure_bytes) refuse();
    return value;
  }

  void add(proto::NodeProto node, int depth) {
    if (depth > 32 || ++visited_ > max_nodes) refuse();
    const auto found = functions_.find({node.domain, node.op_type});
    if (found == functions_.end() || !found->second) return nodes_.push_back(std::move(node));
    const proto::FunctionProto& function = counted(*found->second);

    std::map<std::string, std::string> names = {{"", ""}};
    for (size_t i = 0; i < function.input.size(); ++i) {
      names[function.input[i]] = i < node.input.size() ? node.input[i] : "";
    }
    for (size_t i = 0; i < std::min(function.output.size(), node.output.size()); ++i) {
      if (!node.output[i].empty()) names[function.output[i]] = node.output[i];
    }
    const auto renamed = [&, call = visited_](const std::string& name) {
      return names.contains(name) ? counted(names[name]) : derived(name + '\0', call);
    };
    std::map<std::string_view, const proto::AttributeProto*> given;
    for (const auto& usual : function.attribute_proto) given[usual.name] = &usual;
    for (const auto& attribute : node.attribute) given[attribute.name] = &attribute;

    for (proto::NodeProto inner : function.node) {
      for (std::string& name : inner.input) name = renamed(name);
      for (std::string& name : inner.output) name = renamed(name);
      if (!node.name.empty()) inner.name = counted(node.name);
      for (proto::AttributeProto& attribute : std::exchange(inner.attribute, {})) {
        if (attribute.ref_attr_name.empty()) {
          inner.attribute.push_back(std::move(attribute));
        } else if (const auto outer = given.find(attribute.ref_attr_name); outer != given.end()) {
          inner.attribute.emplace_back(counted(*outer->second)).name = attribute.name;
        }
      }
      add(std::move(inner), depth + 1);
    }
  }

  std::map<std::pair<std::string, std::string>, const proto::FunctionProto*> functions_;
  std::vector<proto::NodeProto> nodes_;
  int visited_ = 0;
  uint64_t memory_ = 0;
};

}  // namespace

void inline_functions(const std::vector<proto::FunctionProto>& functions,
                      proto::GraphProto& graph) {
  if (!functions.empty()) graph.node = Inliner(functions).expand(std::move(graph.node));
}

}  // namespace tiny::detail::exchange
