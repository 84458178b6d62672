// One NumPy array:  \x93NUMPY major minor | the header's length | the header | the values.
// The header is a Python dictionary:  {'descr': '<f4', 'fortran_order': False, 'shape': (5, 28), }
#include <algorithm>
#include <charconv>
#include <numeric>

#include "../../files/checksum.h"
#include "formats.h"

namespace tiny::detail::data {
namespace {

constexpr size_t max_header_bytes = 1 << 16;

std::string read_header(Source& source) {
  const std::string magic = source.read(8);
  if (magic.size() < 8 || !magic.starts_with("\x93NUMPY") || magic[6] < 1 || magic[6] > 3) {
    source.fail(
        "expected a NumPy array of format 1 to 3, found a file that begins {}; write it "
        "with numpy.savez",
        excerpt(magic));
  }
  const std::string field = source.read(magic[6] == 1 ? 2 : 4);  // little-endian
  size_t length = 0;
  for (size_t i = field.size(); i-- > 0;) length = length << 8 | static_cast<uint8_t>(field[i]);
  if (length > max_header_bytes) {
    source.fail("its header of {} bytes is over the limit of {}; write it again", length,
                max_header_bytes);
  }
  return source.read(length);
}

// What follows 'key': in the header, up to `end`.
std::string_view entry(const Source& source, std::string_view header, std::string_view key,
                       std::string_view end) {
  const size_t start = header.find_first_not_of(" '(", header.find(':', header.find(key)) + 1);
  const size_t stop = header.find_first_of(end, start);
  if (header.find(key) == header.npos || stop == header.npos) {
    source.fail("its header is damaged or cut short: it gives no {}; write it again", key);
  }
  return header.substr(start, stop - start);
}

Element element_of(const Source& source, std::string_view type) {
  const std::string_view code = type.substr(std::min<size_t>(1, type.size()));
  if (!is_one_of(code, {"b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"})) {
    source.fail(
        "expected plain numbers, found the type {}; convert the array with astype, and "
        "number named classes from 0",
        excerpt(type));
  }
  return {code[0] == 'b' ? 'i' : code[0], code[1] - '0', type[0] == '>'};
}

std::vector<int64_t> dims_of(const Source& source, std::string_view shape) {
  std::vector<int64_t> dims;
  const char* end = shape.data() + shape.size();
  // Python 2, which wrote Keras's mnist.npz, may put an L after a number.
  for (size_t i = 0; (i = shape.find_first_not_of(", L", i)) != shape.npos;) {
    const auto [stop, error] = std::from_chars(&shape[i], end, dims.emplace_back());
    if (error != std::errc())
      source.fail("its shape {} is damaged; write it again", excerpt(shape));
    i = stop - shape.data();
  }
  return dims;
}

}  // namespace

std::vector<double> read_npy_names(Source source) {
  const std::string header = read_header(source);
  const std::string_view type = entry(source, header, "'descr'", "'");
  const std::vector<int64_t> dims = dims_of(source, entry(source, header, "'shape'", ")"));
  const int length = class_number(type.substr(std::min<size_t>(2, type.size()))).value_or(0);
  if (length < 1 || length > 4096 || dims.empty()) {
    source.fail("expected numbers or text, found the type {}; convert it with astype",
                excerpt(type));
  }
  const size_t size = static_cast<size_t>(length) * (type[1] == 'U' ? 4 : 1);
  std::vector<double> hashes;
  for (std::string name;
       std::ssize(hashes) < dims[0] && (name = source.read(size)).size() == size;) {
    std::erase(name, '\0');  // so that the width of the type does not matter
    hashes.push_back(crc32_of(name));
  }
  return hashes;
}

Array read_npy(Source source) {
  const std::string header = read_header(source);
  const Element element = element_of(source, entry(source, header, "'descr'", "'"));
  const std::vector<int64_t> dims = dims_of(source, entry(source, header, "'shape'", ")"));
  const bool is_fortran = entry(source, header, "'fortran_order'", ",}").starts_with("True");
  Array array = read_array(source, dims, element);
  if (!is_fortran) return array;
  // In Fortran's order the first index varies fastest, which is our order with the axes reversed.
  std::vector<int> reversed(dims.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  std::reverse(array.dims.begin(), array.dims.end());
  return transposed(array, reversed);
}

}  // namespace tiny::detail::data
