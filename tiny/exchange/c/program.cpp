#include "program.h"

namespace tiny::detail::c {

void Program::store(const std::string& text, size_t bytes) {
  constants += text;
  constant_bytes += static_cast<int64_t>((bytes + 3) / 4 * 4);
}

void Program::store_struct(const char* type, const std::string& name, const Members& members,
                           size_t bytes) {
  std::string text = fmt::format("static const struct {} {} IN_FLASH = {{\n", type, name);
  for (const Member& member : members) text += member.line;
  store(text + "};\n", bytes);
}

std::string Program::store_array(const std::string& type, const std::string& name,
                                 const std::vector<std::string>& items, size_t bytes) {
  if (shared_arrays) {
    const auto [entry, is_new] = shared_arrays->emplace(type + joined(items, ","), name);
    if (!is_new) return entry->second;
  }
  store(array(type + " " + name, items), bytes * items.size());
  return name;
}

std::string Program::store_structs(const char* type, const std::string& name,
                                   const std::vector<std::string>& items, size_t bytes) {
  return store_array(fmt::format("struct {}", type), name, items, bytes);
}

void Program::state(const std::string& call) {
  statements += "  " + call + ";\n";
  ++calls;
}

std::vector<CopyLoop> same_places(const View& from, const View& to) {
  const auto along = [&](int Shape::*side) {
    return CopyLoop{from.shape.*side, from.steps.*side, to.steps.*side};
  };
  return {along(&Shape::channels), along(&Shape::height), along(&Shape::width)};
}

std::string as_c(const View& view) {
  const auto [shape, steps, first] = view;
  return braced(shape.channels, shape.height, shape.width, steps.channels, steps.height,
                steps.width);
}

std::string as_c(Size size) { return braced(size.height, size.width); }

std::string as_c(const Window& window) {
  return braced(window.kernel, "/* stride */ " + as_c(window.stride),
                "/* dilation */ " + as_c(window.dilation),
                "/* padding */ " + braced(window.padding.top, window.padding.left));
}

std::string as_c(const Quantization& grid) {
  return braced(grid.zero_point, grid.min_code, grid.max_code);
}

std::string shift_of(Rescale rescale) {
  return fmt::format("{}{}", rescale.shift, rescale.rounds_twice ? " + TWICE" : "");
}

std::string moved_by(const std::string& pointer, int offset) {
  return offset == 0 ? pointer : fmt::format("{} + {}", pointer, offset);
}

}  // namespace tiny::detail::c
