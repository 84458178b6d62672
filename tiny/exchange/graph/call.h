// Gives the function that imports a node checked access to that node's inputs and attributes.
#pragma once

#include <algorithm>
#include <memory>
#include <set>

#include "draft.h"

namespace tiny::detail::exchange {

using Value = std::variant<std::shared_ptr<const Constant>, Activation>;

// If the graph does not fix the batch size, this number stands for it. It is a prime that no real
// size is likely to have, so a Reshape that mixes samples can be detected.
inline constexpr int64_t free_batch = 1'000'003;

// The state that is kept from one node to the next.
struct Scope {
  Draft draft;
  int64_t opset;
  std::map<std::string, Value> values = {};
  int64_t room = 0;  // how many more values the folding of constants may make
};

class Call {
 public:
  Call(const Node& node, Scope& scope) : draft(scope.draft), node_(node), scope_(scope) {}

  Draft& draft;
  const std::string& op() const { return node_.op; }
  int64_t opset() const { return scope_.opset; }

  size_t inputs() const { return node_.inputs.size(); }
  int64_t outputs() const {  // not counting those that are left out
    return std::ssize(node_.outputs) - std::count(node_.outputs.begin(), node_.outputs.end(), "");
  }
  bool has_input(size_t index) const { return !node_.input(index).empty(); }
  bool is_constant(size_t index) const { return value(index).index() == 0; }
  const Value& value(size_t index) const;
  const Constant& constant(size_t index) const;
  double scalar(size_t index) const;
  Ints whole_numbers(size_t index) const;
  Activation activation(size_t index) const;  // real values or codes
  Activation reals(size_t index) const;
  Ints dims(size_t index) const;  // of a constant or an activation, as the graph sees them

  bool lacks_batch() const;  // whether Activation::lacks_batch is set for any input
  // Like axis_of, but returns an index into an activation's `dims`. These always include the batch
  // axis, even if the graph has removed it.
  size_t axis(int64_t given, size_t rank) const;

  // Each of these marks its attribute as understood.
  bool has(const char* name) const { return node_.attributes.contains(name); }
  template <class T>
  T attribute(const char* name, T otherwise) {
    understood_.insert(name);
    if (!has(name)) return otherwise;
    const T* given = std::get_if<T>(&node_.attributes.at(name));
    if (!given) fail("the attribute \"{}\" has the wrong type; the file is damaged", name);
    return *given;
  }
  int64_t integer(const char* name, int64_t otherwise) { return attribute(name, otherwise); }
  float real(const char* name, float otherwise) { return attribute(name, otherwise); }
  std::string text(const char* name, const char* otherwise) {
    return attribute<std::string>(name, otherwise);
  }
  // Reads a list from an attribute or from an input, because later opsets turned many attributes
  // into inputs. It is empty if neither is given.
  Ints list(const char* name, size_t or_input);
  // Throws unless the attribute is absent or has this value.
  void require(const char* name, int64_t only);
  // Marks attributes as understood that cannot change the result.
  void disregard(std::initializer_list<const char*> names);
  // Throws if the node has an attribute that was not marked as understood.
  void finish() const;

  // Call it before making a constant of this size.
  void reserve(const Ints& dims);

 private:
  const Node& node_;
  Scope& scope_;
  std::set<std::string_view> understood_;
};

// Counts a negative axis from the end. Throws if there is no such axis.
size_t axis_of(int64_t axis, size_t rank);
// Returns the number as an int. Throws unless it is from `min` to max_side.
int to_size(int64_t number, std::string_view what, int min = 1);

}  // namespace tiny::detail::exchange
