#include "wiring.h"

#include "../../kernels/base/limits.h"

namespace tiny::detail {
namespace {

int64_t count_values(const Layer& layer, bool learned_only) {
  int64_t count = 0;
  for (const Layer::Slot& slot : layer.slots) {
    if (slot.is_learned || !learned_only) count += slot.dims.size();
  }
  return count;
}

void check_input_count(size_t count, const LayerKind& kind) {
  const size_t most = kind.most_inputs;
  if (&kind == &attention_kind && count != most) {
    fail("\"inputs\" must name 3 layers: the queries, the keys and the values; got {}", count);
  }
  if (most == 1 && count != 1) fail("it takes one input, got {}", count);
  if (most > 1 && (count < 2 || count > most)) {
    fail("\"inputs\" must name {}{} layers, got {}", most > 2 ? "2 to " : "", most, count);
  }
}

// Where a name is both a built-in kind's and the program's own, describe() writes down which is
// meant. A frozen model has only built-in kinds, since the program's own have become tables.
const LayerKind& choose_kind(const LayerDescription& layer, OptionReader& options, bool frozen) {
  const LayerKind* built_in = find_built_in(layer.kind);
  if (!built_in) return find_kind(layer.kind);
  if (frozen) return *built_in;
  if (!layer.options.contains(own_kind)) return find_kind(layer.kind);
  if (!options.flag(own_kind, false)) return *built_in;
  if (!find_custom(layer.kind)) {
    fail(
        "its kind \"{}\" is not the built-in one but a program's own; open it there, or freeze it "
        "first",
        layer.kind);
  }
  return custom_kind;
}

constexpr LayerKind input_kind{.name = "input"};

}  // namespace

Wiring::Wiring(Shape input, bool frozen) : frozen_(frozen) {
  const Shape shape = checked_shape(input.channels, input.height, input.width);
  append({"input", "input", &input_kind, {}, {}, shape, {}});
}

std::string Wiring::fresh_name(const std::string& kind) const {
  const auto earlier = kind_counts_.find(kind);
  // "relu6_1" and not "relu61", which is the sixty-first ReLU's.
  const std::string stem =
      !kind.empty() && std::isdigit(static_cast<uint8_t>(kind.back())) ? kind + "_" : kind;
  int number = earlier == kind_counts_.end() ? 1 : earlier->second + 1;
  while (by_name_.contains(stem + std::to_string(number))) ++number;
  return stem + std::to_string(number);
}

Link Wiring::connect(const LayerDescription& description,
                     FunctionRef<void(OptionReader&)> read_more) const {
  if (size() > max_layers) fail("a network may have at most {} layers", max_layers);
  try {  // a name is made from the kind, so an unknown kind has only its place to go by
    if (description.name.empty()) find_kind(description.kind);
  } catch (const Error& error) {
    fail("layer {}: {}", size(), error.what());
  }
  Link link{};
  link.kind_name = description.kind;
  link.name = description.name.empty() ? fresh_name(link.kind_name) : description.name;
  in_layer(link.name, [&] {
    if (by_name_.contains(link.name)) fail("that name is taken; give each layer its own");
    OptionReader options(description.options);
    link.kind = &choose_kind(description, options, frozen_);
    link.layer = link.kind == &custom_kind ? adapt(find_custom(link.kind_name)(options))
                                           : link.kind->make(options);
    read_more(options);
    link.options = options.finish();
    link.options.erase(own_kind);

    for (const std::string& input : description.inputs) link.inputs.push_back(find(input));
    if (link.inputs.empty()) link.inputs = {size() - 1};
    Layer& layer = *link.layer;
    check_input_count(link.inputs.size(), *link.kind);
    check_use_of_tokens(link);
    for (const int input : link.inputs) layer.input_shapes.push_back(links_[input].shape);
    const Shape shape = layer.connect(link.options);
    link.shape = layer.output_shape = checked_shape(shape.channels, shape.height, shape.width);
    if (stored_values_ + count_values(layer, false) > max_parameters) {
      fail("it takes the network over the limit of {} parameters", max_parameters);
    }
  });
  return link;
}

// Token numbers have no grid, so no other layer can read them. That makes an embedding the first
// layer, and the only layer that reads the input.
void Wiring::check_use_of_tokens(const Link& link) const {
  if (link.kind->reads_tokens && size() > 1) {
    fail("an \"{}\" layer reads token numbers, so it must be the first layer", link.kind_name);
  }
  if (tokens_ > 0 && std::count(link.inputs.begin(), link.inputs.end(), 0) > 0) {
    fail("the input holds token numbers, which only the embedding can read; read \"{}\" instead",
         links_[1].name);
  }
}

void Wiring::append(Link link) {
  if (link.kind->reads_tokens) tokens_ = link.layer->slots[0].dims.n;
  by_name_[link.name] = size();
  ++kind_counts_[link.kind_name];
  if (link.layer) stored_values_ += count_values(*link.layer, false);
  largest_sample_ = std::max(largest_sample_, link.shape.size());
  links_.push_back(std::move(link));
}

int Wiring::last_linear() const {
  int last = size() - 1;
  while (last > 0 && !links_[last].kind->is_linear) --last;
  return last;
}

std::vector<int> Wiring::find_all(std::string_view name) const {
  if (name != "all-but-last" || by_name_.contains(name)) return {find(name)};
  std::vector<int> layers;
  for (int i = 1, last = last_linear(); i < last; ++i) layers.push_back(i);
  return layers;
}

int Wiring::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found != by_name_.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(links_.size());
  for (const Link& link : links_) names.push_back(link.name);
  fail_unknown("layer", name, names);
}

LayerDescription Wiring::describe(int index) const {
  const Link& link = links_[index];
  LayerDescription description{link.kind_name, link.options, link.name};
  if (!frozen_ && find_custom(link.kind_name) && find_built_in(link.kind_name)) {
    description.options[own_kind] = link.kind == &custom_kind;
  }
  if (link.inputs != std::vector{index - 1}) {
    for (const int input : link.inputs) description.inputs.push_back(links_[input].name);
  }
  return description;
}

std::vector<LayerSummary> Wiring::summarize() const {
  std::vector<LayerSummary> lines;
  for (const Link& link : std::span(links_).subspan(1)) {
    lines.push_back({link.name,
                     link.kind_name,
                     {},
                     link.shape,
                     count_values(*link.layer, true),
                     link.layer->multiplies});
    for (const int input : link.inputs) lines.back().inputs.push_back(links_[input].name);
  }
  return lines;
}

void Wiring::check_batch(Dims dims) const {
  if (dims.sample() != links_[0].shape) {
    fail("the model takes samples of {}, got {}", to_string(links_[0].shape),
         to_string(dims.sample()));
  }
  if (dims.n < 1) fail("a batch needs at least one sample");
  if (int64_t{dims.n} * largest_sample_ > max_tensor_size) {
    fail("a batch of {} takes a layer over the limit of {} values; use a smaller one", dims.n,
         max_tensor_size);
  }
}

}  // namespace tiny::detail
