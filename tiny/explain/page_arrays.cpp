#include "page_arrays.h"

#include <algorithm>
#include <bit>
#include <cereal/external/base64.hpp>
#include <cmath>

namespace tiny::detail {
namespace {

using Numbers = PageArrays::Numbers;
using TypedArray = std::pair<std::string, std::string>;  // JavaScript's name of it, and its bytes

template <class T>
TypedArray typed_as(const char* type, const Numbers& numbers) {
  static_assert(std::endian::native == std::endian::little);
  const std::vector<T> values(numbers.begin(), numbers.end());
  return {type, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}};
}

// In the smallest type that holds all of the numbers exactly.
TypedArray typed(const Numbers& numbers) {
  const auto are_whole = [&](double low, double high) {
    return std::all_of(numbers.begin(), numbers.end(),
                       [&](double x) { return x >= low && x <= high && x == std::trunc(x); });
  };
  if (are_whole(0, UINT8_MAX)) return typed_as<uint8_t>("Uint8", numbers);
  if (are_whole(INT8_MIN, INT8_MAX)) return typed_as<int8_t>("Int8", numbers);
  if (are_whole(INT32_MIN, INT32_MAX)) return typed_as<int32_t>("Int32", numbers);
  const auto is_float = [](double x) { return x == static_cast<float>(x); };
  return std::all_of(numbers.begin(), numbers.end(), is_float)
             ? typed_as<float>("Float32", numbers)
             : typed_as<double>("Float64", numbers);
}

std::string as_base64(const std::string& bytes) {
  return cereal::base64::encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

// The median if more numbers equal it than equal 0. Most codes of a gradient are its zero point.
double usual_number(Numbers numbers) {
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::nth_element(numbers.begin(), middle, numbers.end());
  const auto count = [&](double one) { return std::count(numbers.begin(), numbers.end(), one); };
  return count(*middle) > count(0) ? *middle : 0;
}

// If many of the numbers are equal, only the others are written. `at` then has a bit for each of
// `all` the numbers, which is 1 if the number is written, and 0 if it is the `usual` one.
Json written(const Numbers& numbers, const TypedArray& whole) {
  const auto& [type, bytes] = whole;
  const double usual = type == "Uint8" ? usual_number(numbers) : 0;
  const size_t equal = std::count(numbers.begin(), numbers.end(), usual);
  if (4 * equal <= numbers.size()) return {{"type", type}, {"base64", as_base64(bytes)}};
  const size_t width = bytes.size() / numbers.size();
  std::string others, bits((numbers.size() + 7) / 8, '\0');
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == usual) continue;
    bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << i % 8);
    others.append(bytes, i * width, width);
  }
  return {{"type", type},
          {"base64", as_base64(others)},
          {"all", numbers.size()},
          {"at", as_base64(bits)},
          {"usual", usual}};
}

}  // namespace

size_t PageArrays::append(Json entry) {
  bytes_ += std::ssize(entry.dump());
  list_.push_back(std::move(entry));
  return list_.size() - 1;
}

Json PageArrays::add(const Numbers& numbers) {
  const auto [entry, is_new] = numbers_.try_emplace(typed(numbers));
  if (is_new) entry->second = append(written(numbers, entry->first));
  return {{"array", entry->second}};
}

Json PageArrays::add(const Tensor& tensor) {
  return tensor.empty() ? Json() : add(Numbers(tensor.begin(), tensor.end()));
}

Json PageArrays::add(const Tensor& tensor, const QuantizedTensor* like) {
  if (!like || tensor.empty()) return add(tensor);
  const Quantization& grid = like->grid();
  Numbers codes(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int code = grid.code(tensor[i]);
    if (grid.real(code) != tensor[i]) return add(tensor);
    codes[i] = code;
  }
  return {{"realsOf", add(codes)}, {"scale", grid.scale}, {"zero", grid.zero_point}};
}

void PageArrays::offer_factors(const Tensor& tensor, const Numbers& rows, const Numbers& columns,
                               const Numbers& scales) {
  if (tensor.empty() || tensor.size() != std::ssize(rows) * std::ssize(columns)) return;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t o = i / std::ssize(columns);
    const auto product = static_cast<float>(rows[o] * columns[i % std::ssize(columns)]);
    if (static_cast<float>(product * scales[o]) != tensor[i]) return;
  }
  TypedArray whole = typed(Numbers(tensor.begin(), tensor.end()));
  if (numbers_.contains(whole)) return;
  const size_t number =
      append({{"factors", {add(rows)["array"], add(columns)["array"], add(scales)["array"]}}});
  numbers_.emplace(std::move(whole), number);
}

}  // namespace tiny::detail
