// Takes weights from the order in which they are stored to the panels that a micro-kernel reads.
//
// Training does this at every step, so it must not go weight by weight. A transposition first
// brings together the weights that will lie in neighbouring columns. Then whole runs of them are
// dealt into words.
#pragma once

#include <array>
#include <vector>

#include "../base/buffer.h"
#include "../quantize/operands.h"

namespace tiny::detail::tiled {

class WeightOrder {
 public:
  static constexpr int run_length = 16;
  using Places = std::array<int32_t, 4>;  // of a word's weights, after the transposition

  WeightOrder() = default;
  // The columns are the filters, or else a filter's channels.
  WeightOrder(Dims dims, bool columns_are_filters)
      : dims_(dims), by_filters_(columns_are_filters) {}

  int32_t place_of(Index weight) const;
  Places zeros() const;
  // A word that is never added stays 0.
  void add(int64_t word, const Places& from);
  // Adds run_length words at once, given the first and the last of them. Returns false, and adds
  // nothing, if these two do not lie at the ends of one run.
  bool add_run(int64_t first_word, const Places& first, int64_t last_word, const Places& last);

  // `packed` has room for all the words.
  template <class Format>
  void pack(const Weights<typename Format::Value>& weights, typename Format::Packed* packed);

 private:
  struct Run {
    int32_t first_word, count;
    Places from;
  };

  bool continues(const Run& run, int64_t word, const Places& from) const;
  template <class Format, class Source>
  void pack_from(const Source* weights, Buffer<Source>& turned, typename Format::Packed* packed);

  Dims dims_;
  bool by_filters_ = true;
  std::vector<Run> runs_;
  Buffer<uint8_t> turned_codes_;
  Buffer<float> centred_, turned_reals_;
};

}  // namespace tiny::detail::tiled
