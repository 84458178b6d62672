#include "weight_groups.h"

#include <algorithm>

#include "../../kernels/base/limits.h"
#include "../describe/arrays.h"

namespace tiny::detail {

std::optional<int> read_group_size(OptionReader& options) {
  if (!options.has("group_size")) return std::nullopt;
  return static_cast<int>(options.integer("group_size", 0, 0, max_side));
}

OwnWidth::OwnWidth(OptionReader& options) {
  if (options.has("weight_bits")) bits = options.integer("weight_bits", 8, 2, 8);
  group_size = read_group_size(options);
}

WeightRule OwnWidth::rule(const Precision& precision) const {
  return {.per_channel = precision.weights == WeightScheme::per_channel,
          .bits = bits.value_or(precision.weight_bits),
          .group_size = group_size.value_or(precision.group_size)};
}

void store_signed_codes(const QuantizedWeights& weights, const std::string& name,
                        LayerDescription& frozen) {
  const QuantizedTensor& codes = weights.codes;
  Array& stored = frozen.arrays[name] = {
      listed(codes.dims, false), std::vector<int8_t>(codes.bytes.begin(), codes.bytes.end())};
  const WeightGroups& groups = weights.groups;
  // Codes of 5 to 7 bits take whole bytes, so storing their factors would only cost space.
  if (groups.size == 0 || groups.last_code > largest_packed_code) return;
  stored.values = narrow_codes(weights);
  frozen.arrays[name + "_factor"] = {{codes.dims.n, groups.in_filter(codes.dims.sample().size())},
                                     groups.factors};
  frozen.options["group_size"] = groups.size;
}

void read_groups(const Arrays& arrays, const std::string& name, int group_size,
                 QuantizedWeights& weights) {
  const std::string factors = name + "_factor";
  if (group_size == 0 && !arrays.contains(factors)) return;
  if (group_size == 0) fail("the array \"{}\" needs the option \"group_size\"", factors);
  QuantizedTensor& codes = weights.codes;
  const auto has_zero_point = [](const Quantization& grid) { return grid.zero_point != 0; };
  if (codes.type != CodeType::int8 ||
      std::any_of(codes.grids.begin(), codes.grids.end(), has_zero_point)) {
    fail("weights in groups must be int8, with the zero point 0");
  }
  const int size = codes.dims.sample().size();
  WeightGroups& groups = weights.groups;
  groups.size = group_size;
  groups.factors = read_array<uint8_t>(arrays, factors, {codes.dims.n, groups.in_filter(size)});
  for (int i = 0; i < std::ssize(codes.bytes); ++i) {
    const int code = codes.code(i), factor = groups.factor_of(i, size);
    if (std::abs(code) > largest_packed_code || factor < 1 || factor > most_group_factor) {
      fail(
          "weights in groups must have codes from -{0} to {0} and factors from 1 to {1}, got the "
          "code {2} with the factor {3}",
          largest_packed_code, most_group_factor, code, factor);
    }
    codes.bytes[i] = static_cast<uint8_t>(code * factor);
  }
}

void store_without_groups(const QuantizedTensor& codes, LayerDescription& frozen) {
  Array& stored = frozen.arrays.at("weight");
  if (codes.type == CodeType::int8) {
    stored.values = std::vector<int8_t>(codes.bytes.begin(), codes.bytes.end());
  } else {
    stored.values = codes.bytes;
  }
  frozen.arrays.erase("weight_factor");
  frozen.options.erase("group_size");
}

}  // namespace tiny::detail
