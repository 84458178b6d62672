// The working of one pass of one layer: which values a result reads, and the steps from there to
// the result. It is data, and holds for every result of that pass. `tiny step` and the page of
// `tiny explore` both show it, so the page needs to know nothing about any layer.
#pragma once

#include <span>

#include "../../kernels/base/walk.h"
#include "formula.h"
#include "run.h"

namespace tiny::detail {

// A walk over one tensor. `dims` is the tensor's size as the loops see it. It differs from the
// tensor's own size only in a fully connected layer that cuts a sample into rows.
struct Route {
  Walk walk;
  Dims dims;
  int operand = 0;  // which tensor, if it is a factor
};

// Nested loops that walk over the results and over the factors at the same time. The terms of one
// result are the visits in which `results` is at that result.
struct LoopNest {
  Route results;
  std::vector<Route> factors;  // the values that are read
  int multiplier = 0;          // of each term; 0 if the terms are not added up
};

// One stage of a longer calculation. Each row reads one value of an operand.
struct WorkTable {
  struct Column {
    std::string heading;
    Formula cells;
  };
  Sentence about;  // its name is the table's title
  std::vector<Column> columns;
  int operand;
  Formula offsets;           // a column: where each row reads in that operand
  bool lists_steps = false;  // whether row j belongs to step j
};

struct Working {
  struct Operand {
    Trace::Operand tensor;
    const QuantizedTensor* codes = nullptr;     // null if the layer read floats
    std::span<const ValueOrigin> origins = {};  // empty if all values were measured
  };
  std::vector<Operand> operands;
  std::vector<LoopNest> nests;
  bool multiplies = false;  // if so, a term has two factors; otherwise each factor is a term
  bool is_turned = false;   // whether the terms go up the picture while they go down the kernel
  // Attention and the norms have tables in place of nests. Each row counts as a term.
  std::vector<WorkTable> tables;
  // For the input gradient of a layer without sums: the numbers beside each gradient that is read.
  // Their row() is the offset of that gradient. The last column is added up, as the terms' sum.
  std::vector<WorkTable::Column> shares;
  std::optional<Formula> key;  // in attention: the step whose score the tables work out

  std::vector<Sentence> steps;       // from the last term to the result
  Formula bias = 0, scale = 0;       // of a sum of products
  Formula code = 0, real = 0;        // the result
  std::optional<Formula> agrees;     // whether the steps end at the kernel's result
  std::optional<Formula> unrounded;  // the real result before it is rounded. It needs no terms

  void say(const char* name, const std::string& text, std::vector<Formula> values = {}) {
    steps.push_back({name, {text}, std::move(values)});
  }
};

Working working_of(const Run& run, int stage, Pass pass);
// The part of working_of that is in steps.cpp.
void add_steps(const Run& run, int stage, Pass pass, Working& working);

// Whether each output is made from the input at its own offset alone, as in a flatten.
bool keeps_places(const Run& run, int stage);

// A term that reads one value has only a `first`.
std::vector<Trace::Term> terms_of(const Working& working, int64_t offset);
// The value of an operand that has this offset.
Trace::Reading reading_of(const Working& working, int operand, int64_t offset);

}  // namespace tiny::detail
