// A text model as C. It runs on one token at a time, as tiny/graph/token_runner.cpp does. The usual
// exporter writes a copy of the model that is one step wide. This class writes the layers that need
// the token's position, and the public functions around all layers.
#pragma once

#include "parts.h"
#include "program.h"

namespace tiny::detail::c {

class TextExport {
 public:
  // Throws if an option does not suit a text model.
  TextExport(const FrozenModel& model, std::string name, const COptions& options);

  const FrozenModel& one_step() const { return one_step_; }

  // Writes the layer and returns true, if a text model has its own way to write it.
  bool add_layer(Program& program, int link, const Site& site);

  // These follow the last layer.
  std::string run_definition(const std::string& statements, int64_t arena_bytes) const;
  Section section() const;
  std::string header(const std::string& declarations) const;
  std::string self_test() const { return text_self_test(model_, name_, context_); }
  // Adds what is special for a text model. Throws if it needs more RAM than the user allows.
  Exported complete(Exported result) const;

 private:
  void add_attention_step(Program& program, int link, const Site& site);
  int64_t cache_bytes(int context) const;
  int room_length(int context) const;
  int64_t static_bytes(int context) const;
  void check_ram(int64_t needed) const;

  FrozenModel model_;
  std::string name_;
  int context_;
  std::optional<int64_t> ram_;
  FrozenModel one_step_;
  std::vector<int> attentions_;  // their links
  size_t attentions_written_ = 0;
  // The instructions for a token that only fills the caches, without those that depend on its
  // position.
  Instructions refill_;
};

// text_sketch.cpp: the example of an Arduino library.
std::string text_sketch(const std::string& name);

}  // namespace tiny::detail::c
