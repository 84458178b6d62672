// The operators around a dilated convolution, as `Dilation` in translation.h describes them. For a
// signal, there is also an EXPAND_DIMS before the convolution and a RESHAPE after it.
#include "translation.h"

namespace tiny::detail::tflite {
namespace {

// The first operator that reads the tensor, or null.
const Operator* reader_of(const File& file, int64_t tensor) {
  for (const Operator* op : *file.subgraph().operators()) {
    if (op->inputs() && op->inputs()->size() > 0 && op->inputs()->Get(0) == tensor) return op;
  }
  return nullptr;
}

[[noreturn]] void refuse_blocks() { throw Unsupported{"other than around a convolution"}; }

Ints few_numbers(File& file, int64_t tensor) {
  Ints numbers;
  const Constant given = file.constant(tensor);
  if (given.values.size() > 4) refuse_blocks();
  for (const double number : given.values) {
    if (!(number >= 0 && number <= INT32_MAX)) refuse_blocks();
    numbers.push_back(static_cast<int64_t>(number));
  }
  return numbers;
}

// Whether it only adds or removes the height of 1 that a signal has in a convolution.
bool changes_only_height(const File& file, int64_t from, int64_t to) {
  Ints a = file.dims(from), b = file.dims(to);
  if (a.size() > b.size()) std::swap(a, b);
  return a.size() == 3 && b == Ints{a[0], 1, a[1], a[2]};
}

}  // namespace

void begin_dilation(Translation& at) {
  File& file = at.file;
  Ints between = {at.outputs[0]};
  const Operator* next = reader_of(file, between.back());
  int convolutions = 0;
  while (next && file.code_of(*next) != Code::BATCH_TO_SPACE_ND) {
    const Ints outputs = short_list(next->outputs());
    if (outputs.size() != 1 || between.size() > 4) refuse_blocks();
    const Code code = file.code_of(*next);
    if (code == Code::CONV_2D || code == Code::DEPTHWISE_CONV_2D) {
      ++convolutions;
    } else if ((code != Code::EXPAND_DIMS && code != Code::RESHAPE && code != Code::SQUEEZE) ||
               !changes_only_height(file, between.back(), outputs[0])) {
      refuse_blocks();
    }
    between.push_back(outputs[0]);
    next = reader_of(file, outputs[0]);
  }
  const Ints ending = next ? short_list(next->inputs()) : Ints();
  if (convolutions != 1 || ending.size() != 3) refuse_blocks();

  // `pads` and `crops` have two numbers for each axis: its beginning and its end. The crops remove
  // the padding that was added only to fill the last block.
  Ints steps = few_numbers(file, at.tensor(1)), pads = few_numbers(file, at.tensor(2));
  const Ints crops = few_numbers(file, ending[2]);
  if (steps.empty() || steps != few_numbers(file, ending[1]) || pads.size() != 2 * steps.size() ||
      crops.size() != pads.size()) {
    refuse_blocks();
  }
  for (size_t i = 0; i < pads.size(); ++i) pads[i] -= crops[i];
  if (steps.size() == 1) {
    if (file.dims(at.tensor(0)).size() != 3) refuse_blocks();
    steps.insert(steps.begin(), 1);
    pads.insert(pads.begin(), 2, 0);
  }
  for (const int64_t tensor : between) {
    at.in_blocks[tensor] = {steps, {pads[0], pads[2], pads[1], pads[3]}};
  }
  at.finish_moving(at.input(0));
}

bool pass_on_blocks(Translation& at) {
  if (!at.has_input(0) || !at.in_blocks.contains(at.tensor(0))) return false;
  if (at.code == Code::BATCH_TO_SPACE_ND) {
    at.finish_moving(at.input(0));
    return true;
  }
  if (!at.in_blocks.contains(at.outputs[0])) throw Unsupported{"inside a dilated convolution"};
  if (at.code == Code::CONV_2D || at.code == Code::DEPTHWISE_CONV_2D) return false;
  const char* view = at.file.dims(at.outputs[0]).size() == 4 ? "Unsqueeze" : "Squeeze";
  at.finish_moving(at.add(view, {at.input(0)}, {{"axes", Ints{1}}}));
  return true;
}

}  // namespace tiny::detail::tflite
