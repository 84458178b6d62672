// Weights in groups, as the bytes that routines/groups/ reads. groups/layout.h there has a drawing.
#pragma once

#include "../../../kernels/linear/weights.h"

namespace tiny::detail::c {

struct GroupedRows {
  int bits;  // of a narrow code: 2 or 4
  int64_t row_bytes;
  std::vector<uint8_t> bytes = {};  // one row for each filter
};

// The weights must have groups.
GroupedRows grouped_rows(const QuantizedWeights& weights);

// The bytes that one filter of `size` weights takes, with its factors.
int64_t grouped_row_bytes(int size, int group_size, int bits);

}  // namespace tiny::detail::c
