// Checked access to a file that may be damaged or hostile. FlatBuffers' verifier checks that every
// offset lies inside the file. This class checks the indices and the sizes.
#pragma once

#include "format.h"
#include "schema.h"

namespace tiny::detail::tflite {

using exchange::Constant;
using exchange::Ints;
using exchange::Step;
using exchange::Type;

// Thrown if tiny supports an operator, but not in this form. The error lists it with the unknown
// operators.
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
  // An activation's grid, for uint8 codes. It is std::nullopt for a float tensor.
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
