// Only protobuf.cpp includes this file, because protobuf's headers are slow to compile.
#pragma once

#include <google/protobuf/unknown_field_set.h>
#include <onnx/onnx_pb.h>

#include "../graph/graph.h"

namespace tiny::detail::exchange {

namespace proto = ::onnx;
namespace protobuf = google::protobuf;

// Replaces each call of one of the model's local functions with the nodes of that function.
class Inliner {
 public:
  explicit Inliner(const proto::ModelProto& model) {
    for (const auto& function : model.functions()) {
      const auto [entry, is_new] =
          functions_.emplace(std::pair(function.domain(), function.name()), &function);
      if (!is_new) entry->second = nullptr;  // overloads, which are left as unknown operators
    }
  }

  void expand(proto::GraphProto& graph) {
    if (functions_.empty()) return;
    for (const proto::NodeProto& node : graph.node()) add(node, 0);
    graph.mutable_node()->Swap(&nodes_);
  }

 private:
  void add(const proto::NodeProto& node, int depth) {
    bytes_ += node.ByteSizeLong();
    if (depth > 32 || ++visited_ > max_nodes || bytes_ > max_file_bytes) {
      fail("its functions, written out, are over the limit of {} nodes or 32 levels", max_nodes);
    }
    const auto found = functions_.find({node.domain(), node.op_type()});
    if (found == functions_.end() || !found->second) return nodes_.Add()->CopyFrom(node);
    const proto::FunctionProto& function = *found->second;

    std::map<std::string, std::string> names = {{"", ""}};
    for (int i = 0; i < function.input_size(); ++i) {
      names[function.input(i)] = i < node.input_size() ? node.input(i) : "";
    }
    for (int i = 0; i < std::min(function.output_size(), node.output_size()); ++i) {
      if (!node.output(i).empty()) names[function.output(i)] = node.output(i);
    }
    const auto renamed = [&, call = visited_](const std::string& name) {
      return names.contains(name) ? names[name] : derived(name + '\0', call);
    };
    const std::map<std::string, proto::AttributeProto> given = attributes_of(node, function);
    for (proto::NodeProto inner : function.node()) {
      for (std::string& name : *inner.mutable_input()) name = renamed(name);
      for (std::string& name : *inner.mutable_output()) name = renamed(name);
      if (!node.name().empty()) inner.set_name(node.name());
      for (int i = inner.attribute_size() - 1; i >= 0; --i) {
        const std::string name = inner.attribute(i).name(),
                          outer = inner.attribute(i).ref_attr_name();
        if (given.contains(outer) && !outer.empty()) {
          *inner.mutable_attribute(i) = given.at(outer);
          inner.mutable_attribute(i)->set_name(name);
        } else if (!outer.empty()) {
          inner.mutable_attribute()->DeleteSubrange(i, 1);
        }
      }
      add(inner, depth + 1);
    }
  }

  // The call's attributes, with the function's defaults for those that it lacks. The defaults are
  // read as field 11, because ONNX 1.12 has no name for them.
  std::map<std::string, proto::AttributeProto> attributes_of(const proto::NodeProto& call,
                                                             const proto::FunctionProto& function) {
    std::map<std::string, proto::AttributeProto> all;
    bytes_ += function.ByteSizeLong();
    protobuf::UnknownFieldSet fields;
    fields.ParseFromString(function.SerializeAsString());
    for (int i = 0; i < fields.field_count(); ++i) {
      const protobuf::UnknownField& field = fields.field(i);
      proto::AttributeProto usual;
      if (field.number() == 11 && field.type() == protobuf::UnknownField::TYPE_LENGTH_DELIMITED &&
          usual.ParseFromString(std::string(field.length_delimited()))) {
        all[usual.name()] = usual;
      }
    }
    for (const auto& attribute : call.attribute()) all[attribute.name()] = attribute;
    return all;
  }

  std::map<std::pair<std::string, std::string>, const proto::FunctionProto*> functions_;
  protobuf::RepeatedPtrField<proto::NodeProto> nodes_;
  int visited_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace tiny::detail::exchange
