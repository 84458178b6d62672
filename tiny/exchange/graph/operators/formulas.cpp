// More operators on constants alone. A transformer computes its masks and its tables of positions
// with them.
#include <algorithm>
#include <cmath>

#include "operators.h"

namespace tiny::detail::exchange {
namespace {

double function_value(std::string_view op, double x) {
  return op == "Neg"    ? -x
         : op == "Not"  ? x == 0
         : op == "Cos"  ? std::cos(x)
         : op == "Sin"  ? std::sin(x)
         : op == "Exp"  ? std::exp(x)
         : op == "Sqrt" ? std::sqrt(x)
                        : 1 / x;
}

bool comparison_holds(std::string_view op, double x, double y) {
  if (op == "And") return x != 0 && y != 0;
  if (op == "Or") return x != 0 || y != 0;
  return (op.starts_with("Less") && x < y) || (op.starts_with("Greater") && x > y) ||
         (op.ends_with("Equal") && x == y);
}

}  // namespace

Constant fold_function(Call& call) {
  const Constant& given = call.constant(0);
  call.reserve(given.dims);
  Constant result{given.type, given.dims};
  for (const double value : given.values) {
    result.values.push_back(stored_as(result.type, function_value(call.op(), value)));
  }
  return result;
}

Constant fold_comparison(Call& call) {
  const Constant &a = call.constant(0), &b = call.constant(1);
  Constant result{Type::flag, broadcast_dims(a.dims, b.dims)};
  call.reserve(result.dims);
  const Ints from_a = broadcast(a.dims, result.dims), from_b = broadcast(b.dims, result.dims);
  for (size_t i = 0; i < from_a.size(); ++i) {
    result.values.push_back(comparison_holds(call.op(), a.values[from_a[i]], b.values[from_b[i]]));
  }
  return result;
}

Constant fold_where(Call& call) {
  const Constant &test = call.constant(0), &a = call.constant(1), &b = call.constant(2);
  Constant result{a.type, broadcast_dims(test.dims, broadcast_dims(a.dims, b.dims))};
  call.reserve(result.dims);
  const Ints from_test = broadcast(test.dims, result.dims);
  const Ints from_a = broadcast(a.dims, result.dims), from_b = broadcast(b.dims, result.dims);
  for (size_t i = 0; i < from_a.size(); ++i) {
    const bool takes_a = test.values[from_test[i]] != 0;
    result.values.push_back(
        stored_as(result.type, takes_a ? a.values[from_a[i]] : b.values[from_b[i]]));
  }
  return result;
}

Constant fold_expand(Call& call) {
  const Constant& given = call.constant(0);
  const Ints dims = broadcast_dims(given.dims, call.whole_numbers(1));
  call.reserve(dims);
  return take(given, broadcast(given.dims, dims), dims);
}

Constant fold_range(Call& call) {
  const double start = call.scalar(0), step = call.scalar(2);
  const double count = std::ceil((call.scalar(1) - start) / step);
  if (!(count < 0x1p40)) fail("it cannot count from {} in steps of {}", start, step);
  Constant result{call.constant(0).type, {static_cast<int64_t>(std::max(count, 0.0))}};
  call.reserve(result.dims);
  for (int64_t i = 0; i < result.dims[0]; ++i) {
    result.values.push_back(stored_as(result.type, start + static_cast<double>(i) * step));
  }
  return result;
}

// Keeps the upper or the lower triangle of each matrix, and sets the other values to 0.
Constant fold_triangle(Call& call) {
  const Constant& given = call.constant(0);
  const size_t rank = given.dims.size();
  if (rank < 2) fail("it needs a matrix, got {}", shown(given.dims));
  const double diagonal = call.has_input(1) ? call.scalar(1) : 0;
  const bool is_upper = call.integer("upper", 1) != 0;
  call.reserve(given.dims);
  Constant result{given.type, given.dims, given.values};
  const int64_t rows = given.dims[rank - 2], columns = given.dims[rank - 1];
  for (int64_t i = 0; i < std::ssize(result.values); ++i) {
    const int64_t row = i / columns % rows;
    const auto above = static_cast<double>(i % columns - row);
    if (is_upper ? above < diagonal : above > diagonal) result.values[i] = 0;
  }
  return result;
}

Constant fold_mat_mul(Call& call) {
  const Constant &a = call.constant(0), &b = call.constant(1);
  if (a.dims.size() < 2 || b.dims.size() < 2 || a.dims.back() != *(b.dims.end() - 2)) {
    fail("it cannot multiply the matrices {} and {}", shown(a.dims), shown(b.dims));
  }
  const Ints a_stack(a.dims.begin(), a.dims.end() - 2), b_stack(b.dims.begin(), b.dims.end() - 2);
  const Ints stack = broadcast_dims(a_stack, b_stack);
  const int64_t rows = *(a.dims.end() - 2), depth = a.dims.back(), columns = b.dims.back();
  call.reserve({count_of(stack), std::max<int64_t>(rows, 1), std::max<int64_t>(depth, 1),
                std::max<int64_t>(columns, 1)});
  Constant result{a.type, stack};
  result.dims.insert(result.dims.end(), {rows, columns});
  const Ints from_a = broadcast(a_stack, stack), from_b = broadcast(b_stack, stack);
  for (size_t matrix = 0; matrix < from_a.size(); ++matrix) {
    for (int64_t i = 0; i < rows * columns; ++i) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum += a.values[(from_a[matrix] * rows + i / columns) * depth + k] *
               b.values[(from_b[matrix] * depth + k) * columns + i % columns];
      }
      result.values.push_back(stored_as(result.type, sum));
    }
  }
  return result;
}

}  // namespace tiny::detail::exchange
