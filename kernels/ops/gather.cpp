#include "gather.h"

#include <span>

#include "../runtime/layout.h"

namespace tiny::detail {
namespace {

template <class Value>
void copy_row(CopyLoop loop, const Value* from, Value* to) {
  if (loop.from == 1) return void(std::copy_n(from, loop.count, to));
  for (int i = 0; i < loop.count; ++i) to[i] = from[i * loop.from];
}

// The output is written in order, so the innermost loop has a step of 1 there. The last three loops
// run in one call, as a call for each pixel would cost more than its copy.
template <class Value>
void copy_along(std::span<const CopyLoop> loops, const Value* from, Value* to) {
  const CopyLoop outer = loops[0], middle = loops[1], inner = loops[2];
  for (int i = 0; i < outer.count; ++i, to += outer.to) {
    const Value* source = from + i * outer.from;
    if (i > 0 && outer.from == 0) {
      std::copy_n(to - outer.to, outer.to, to);  // this turn repeats the one before
    } else if (loops.size() > 3) {
      copy_along(loops.subspan(1), source, to);
    } else {
      for (int j = 0; j < middle.count; ++j) {
        copy_row(inner, source + j * middle.from, to + j * middle.to);
      }
    }
  }
}

void add_back_along(std::span<const CopyLoop> loops, float* from, const float* to) {
  const CopyLoop loop = loops[0];
  if (loops.size() == 1) {
    for (int i = 0; i < loop.count; ++i) from[i * loop.from] += to[i];
    return;
  }
  for (int i = 0; i < loop.count; ++i) {
    add_back_along(loops.subspan(1), from + i * loop.from, to + i * loop.to);
  }
}

}  // namespace

Gather::Gather(Shape input, Shape output, Walk walk)
    : input_(input),
      output_(output),
      walk_(std::move(walk)),
      is_reshape_(walk_ == Walk::over(input)) {
  if (is_reshape_) return;
  loops_ = loops(interleaved_steps(input), interleaved_steps(output));
  // Threads share the first loop, and copy_along needs three more. A loop of one turn fills a gap.
  while (loops_.size() < 4) loops_.insert(loops_.begin() + (loops_.size() > 1 ? 1 : 0), {1, 0, 0});
}

std::vector<CopyLoop> Gather::loops(Shape from, Shape to) const {
  std::vector<CopyLoop> result;
  int outputs = output_.size();  // how many outputs one turn of the current loop makes
  for (const auto& [count, step] : walk_.loops) {
    outputs /= count;
    if (count == 1) continue;
    result.push_back({count, offset_by(from, step), offset_by(to, Walk::over(output_)[outputs])});
  }
  std::sort(result.begin(), result.end(), [](CopyLoop a, CopyLoop b) { return a.to > b.to; });
  return result;
}

template <class Value>
void Gather::run(int batch, const Value* input, Value* output, Scratch& spare) const {
  if (is_reshape_) return reshape(input, batch_of(batch, input_), output_, output, spare);
  const CopyLoop outer = loops_[0];
  const Value* first = input + interleaved_offset(input_, walk_.first);
  for_samples(batch * outer.count, output_.size() / outer.count, [&](int64_t turn) {
    const int64_t n = turn / outer.count, i = turn % outer.count;
    copy_along(std::span(loops_).subspan(1), first + n * input_.size() + i * outer.from,
               output + n * output_.size() + i * outer.to);
  });
}

void Gather::gradient(int batch, const float* given, float* result, Scratch& spare) const {
  if (is_reshape_) return reshape(given, batch_of(batch, output_), input_, result, spare);
  for_samples(batch, output_.size(), [&](int64_t n) {
    float* sample = result + n * input_.size();
    std::fill_n(sample, input_.size(), 0.0F);
    add_back_along(loops_, sample + interleaved_offset(input_, walk_.first),
                   given + n * output_.size());
  });
}

template void Gather::run(int, const float*, float*, Scratch&) const;
template void Gather::run(int, const uint8_t*, uint8_t*, Scratch&) const;

}  // namespace tiny::detail
