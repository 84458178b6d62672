#include "learned_state.h"

#include <bit>

#include "../../files/checksum.h"
#include "../../files/disk.h"
#include "../../files/model_file.h"
#include "../../learning/plan.h"
#include "c_export.h"

namespace tiny {
namespace detail::c {
namespace {

constexpr std::string_view state_magic = "TLS1";

void put_word(std::string& bytes, uint32_t word) {
  for (int i = 0; i < 4; ++i) bytes += static_cast<char>(word >> 8 * i);
}

uint32_t take_word(std::string_view& bytes) {
  uint32_t word = 0;
  for (int i = 0; i < 4; ++i) word |= uint32_t{static_cast<uint8_t>(bytes.at(i))} << 8 * i;
  bytes.remove_prefix(4);
  return word;
}

void put_codes(std::string& bytes, const QuantizedTensor& codes) {
  for (const uint8_t byte : codes.bytes) bytes += static_cast<char>(byte ^ flip_of(codes));
}

// A checksum of everything that a state does not hold: the shapes, the grids and the fixed weights.
// Saved states contain it, so the way it is computed must never change.
uint32_t fingerprint(const FrozenGraph& graph, const std::vector<int>& links) {
  std::string bytes;
  const auto put_grid = [&](const Quantization& grid) {
    put_word(bytes, std::bit_cast<uint32_t>(grid.scale));
    put_word(bytes, grid.zero_point);
  };
  for (int i = 0; i < graph.wiring.size(); ++i) {
    put_word(bytes, graph.wiring[i].shape.size());
    put_grid(graph.grid(i));
    if (!graph.product(i)) continue;
    const QuantizedWeights& weights = graph.weights(i);
    for (int o = 0; o < weights.codes.dims.n; ++o) put_grid(weights.codes.grid(o));
    if (std::find(links.begin(), links.end(), i) != links.end()) continue;
    put_codes(bytes, weights.codes);
    for (const int32_t bias : weights.bias) put_word(bytes, bias);
  }
  return crc32_of(bytes);
}

}  // namespace

std::string head_of_state(const FrozenGraph& graph, const std::vector<int>& links) {
  std::string bytes(state_magic);
  put_word(bytes, fingerprint(graph, links));
  put_word(bytes, links.size());
  for (const int link : links) put_word(bytes, link);
  return bytes;
}

std::string state_of(const FrozenGraph& graph, const std::vector<int>& links) {
  std::string bytes = head_of_state(graph, links);
  put_word(bytes, graph.steps_learned);
  for (const int link : links) {
    put_codes(bytes, graph.weights(link).codes);
    for (const int8_t low : low_bytes_of(graph, link)) bytes += static_cast<char>(low);
    for (const int32_t bias : graph.weights(link).bias) put_word(bytes, bias);
  }
  put_word(bytes, crc32_of(bytes));
  return bytes;
}

// What follows the state is ignored, since a dump of flash comes in whole pages.
FrozenModel with_state(const FrozenModel& model, std::string_view state) {
  const FrozenGraph& graph = graph_of(model);
  if (!state.starts_with(state_magic) || state.size() < 12) {
    fail("it is not a learned state; give the bytes of NAME_save_state, as a binary file");
  }
  const auto refuse = [] {
    fail("it was learned by another model; give the model from which the C code was exported");
  };
  std::string_view rest = state.substr(8);
  std::vector<int> links;
  for (uint32_t count = take_word(rest); count > 0 && rest.size() >= 4; --count) {
    const uint32_t link = take_word(rest);
    const bool is_in_order =
        link < uint32_t(graph.wiring.size()) && (links.empty() || int(link) > links.back());
    if (!is_in_order || !can_learn(graph, int(link))) refuse();
    links.push_back(int(link));
  }
  if (rest.size() >= 4 && !state.starts_with(head_of_state(graph, links))) refuse();
  const size_t size = state_of(graph, links).size();
  if (state.size() < size)
    fail("it is cut short, at {} of {} bytes; save it again", state.size(), size);
  std::string_view end = state.substr(size - 4);
  if (take_word(end) != crc32_of(state.substr(0, size - 4))) {
    fail("its checksum is wrong, so it is damaged; save it again");
  }

  ModelDescription description = model.describe();
  description.options["step"] = int64_t{take_word(rest)};
  for (const int link : links) {
    QuantizedWeights weights = graph.weights(link);
    const size_t count = weights.codes.bytes.size();
    for (size_t i = 0; i < count; ++i) weights.codes.bytes[i] = rest[i] ^ flip_of(weights.codes);
    std::vector<int8_t> low_bytes(rest.begin() + count, rest.begin() + 2 * count);
    rest.remove_prefix(2 * count);
    for (int32_t& bias : weights.bias) bias = static_cast<int32_t>(take_word(rest));
    write_learned(weights, std::move(low_bytes), description.layers[link - 1]);
  }
  return FrozenModel(description);
}

}  // namespace detail::c

FrozenModel with_learned_state(const FrozenModel& model, const std::string& path) {
  const std::string state = detail::read_file(path, detail::max_binary_bytes);
  return detail::about(path, [&] { return detail::c::with_state(model, state); });
}

}  // namespace tiny
