// One node, as the function that imports it sees it: checked inputs and attributes.
#pragma once

#include <algorithm>
#include <memory>
#include <set>

#include "draft.h"

namespace tiny::detail::exchange {

using Value = std::variant<std::shared_ptr<const Constant>, Activation>;

// A free batch size is followed through the graph as this number. It is a prime that no real size
// is likely to be, so a Reshape that mixes samples shows.
inline constexpr int64_t free_batch = 1'000'003;

// What lasts from one node to the next.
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
  int64_t outputs() const {  // that are not left out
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

  bool lacks_batch() const;  // whether one of its inputs does
  // axis_of, for the `dims` of an activation, which have the batch even if the graph has lost it.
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
  // Later opsets turned many attributes into inputs. Empty if it is neither.
  Ints list(const char* name, size_t or_input);
  // Throws unless the attribute is absent or has this value.
  void require(const char* name, int64_t only);
  // For those that cannot change the result.
  void disregard(std::initializer_list<const char*> names);
  // Throws if an attribute is left that nobody asked for.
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
// Throws unless it is from `min` to max_side.
int to_size(int64_t number, std::string_view what, int min = 1);

}  // namespace tiny::detail::exchange
