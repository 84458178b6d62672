// Checked access to a file that may come from anyone. The verifier sees to it that every offset
// lies inside the file; what is left is that the indices and sizes make sense.
#pragma once

#include <tflite_schema.h>

#include "format.h"

namespace tiny::detail::tflite {

using exchange::Constant;
using exchange::Ints;
using exchange::Step;
using exchange::Type;

// Thrown for an operator that we have, but not in this form. It is listed with the unknown ones.
struct Unsupported {
  std::string how;  // "on int16"
};

class File {
 public:
  explicit File(std::string_view bytes);

  const Subgraph& subgraph() const { return *subgraph_; }
  Code code_of(const Operator& op) const;
  std::string name_of(const Operator& op) const;
  std::map<std::string, std::string> our_metadata() const;
  std::string_view metadata(std::string_view name) const;  // empty if it has no such entry
  std::string_view bytes() const { return bytes_; }

  // These take a tensor's index.
  const Variable& variable(int64_t index) const;
  std::string name(int64_t index) const;
  Ints dims(int64_t index) const;
  Ints open_dims(int64_t index) const;
  Type type(int64_t index) const;  // throws Unsupported
  bool is_constant(int64_t index) const { return !buffer(variable(index).buffer()).empty(); }
  Constant constant(int64_t index);
  std::vector<Step> steps(int64_t index) const;
  // Of an activation, with the codes as uint8. Nothing for floats.
  std::optional<Quantization> grid(int64_t index) const;

 private:
  const Opcode& opcode(const Operator& op) const;
  std::string_view buffer(uint32_t index) const;

  std::string_view bytes_;
  const Model* model_;
  const Subgraph* subgraph_;
  int64_t stored_values_ = 0;
};

// Empty for a list that is absent. Throws for a long one.
Ints short_list(const flatbuffers::Vector<int32_t>* list);

}  // namespace tiny::detail::tflite
