// Both files hold little-endian numbers of four bytes, with no names and no padding.
//
//   checkpoint: the seven sizes of LlamaSizes | the float arrays of LlamaWeights, in that order
//   tokenizer:  the length of the longest token | for each token: its score, its length, its text
#include "llama.h"

#include <bit>
#include <cmath>

#include "../../kernels/base/limits.h"
#include "../../layers/describe/catalog.h"
#include "../files/disk.h"
#include "../graph/network.h"
#include "../model/text.h"

namespace tiny {
namespace detail {
namespace {

constexpr int llama_most_tokens = 1 << 16, llama_longest_token = 1024, llama_most_blocks = 128;
constexpr uint64_t llama_most_checkpoint_bytes = 5 * max_parameters;

class LittleEndianReader {
 public:
  explicit LittleEndianReader(std::string_view bytes) : rest_(bytes) {}

  size_t bytes_left() const { return rest_.size(); }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) fail("the file ends too early; download or copy it again");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number number() {
    const std::string_view four = bytes(4);
    uint32_t bits = 0;
    for (int i = 0; i < 4; ++i) bits |= uint32_t{static_cast<uint8_t>(four[i])} << (8 * i);
    return std::bit_cast<Number>(bits);
  }

  float finite_number() {
    const auto value = number<float>();
    if (!std::isfinite(value)) fail("the file holds NaN or infinity; download or export it again");
    return value;
  }

 private:
  std::string_view rest_;
};

struct LlamaSizes {
  int channels, hidden, blocks, heads, key_heads, tokens, context;
  bool has_own_last_layer = false;  // otherwise the embedding's weights also make the logits

  int key_channels() const { return channels / heads * key_heads; }
  // The file has tables for the rotary positions. They are skipped, since attention has its own.
  int64_t table_values() const { return int64_t{context} * (channels / heads); }
  int64_t embedding_values() const { return int64_t{tokens} * channels; }
  int64_t values_without_last_layer() const {
    const int64_t in_block =
        int64_t{channels} * (2 + 2 * channels + 2 * key_channels() + 3 * hidden);
    return embedding_values() + blocks * in_block + channels;
  }
};

LlamaSizes read_llama_sizes(LittleEndianReader& file) {
  const auto next = [&] { return file.number<int32_t>(); };
  LlamaSizes sizes{next(), next(), next(), next(), next(), next(), next()};
  if (sizes.channels == 0x616B3432) {  // the magic number of the later versions
    fail("tiny reads only version 0 of llama2.c's checkpoints, as run.c does; export that version");
  }
  if (sizes.tokens < 0 && sizes.tokens >= -llama_most_tokens) {
    sizes.has_own_last_layer = true;
    sizes.tokens = -sizes.tokens;
  }
  const auto check = [](const char* name, int size, int least, int most) {
    if (size >= least && size <= most) return;
    fail("expected a checkpoint of llama2.c with {} to {} {}, found {}; check the file", least,
         most, name, size);
  };
  check("channels", sizes.channels, 2, 1 << 14);
  check("hidden channels", sizes.hidden, 1, 1 << 16);
  check("layers", sizes.blocks, 1, llama_most_blocks);
  check("heads", sizes.heads, 1, sizes.channels);
  check("key-value heads", sizes.key_heads, 1, sizes.heads);
  check("tokens", sizes.tokens, 2, llama_most_tokens);
  check("steps of context", sizes.context, 1, 8192);
  if (sizes.channels % (2 * sizes.heads) != 0 || sizes.heads % sizes.key_heads != 0) {
    fail("{} channels cannot be divided among {} heads and {} key-value heads; check the file",
         sizes.channels, sizes.heads, sizes.key_heads);
  }
  const int64_t parameters = sizes.values_without_last_layer() + sizes.embedding_values();
  if (parameters > max_parameters) {
    fail("the model has {} parameters, which is over the limit of {}; use a smaller model",
         with_commas(parameters), with_commas(max_parameters));
  }
  const int64_t expected =
      4 * (sizes.table_values() +
           (sizes.has_own_last_layer ? parameters : sizes.values_without_last_layer()));
  if (static_cast<uint64_t>(expected) != file.bytes_left()) {
    fail("its sizes ask for {} bytes of weights, but it has {}; download or export it again",
         with_commas(expected), with_commas(static_cast<int64_t>(file.bytes_left())));
  }
  return sizes;
}

// The file has each kind of array for all blocks, and only then the next kind.
struct LlamaWeights {
  using ForEachBlock = std::vector<tiny::Array>;
  tiny::Array embedding;
  ForEachBlock norm1, queries, keys, values, mix, norm2, gate, down, up;
  tiny::Array norm, logits;
};

LlamaWeights read_llama_weights(LittleEndianReader& file, const LlamaSizes& sizes) {
  const auto array = [&](const std::vector<int>& dims) {
    std::vector<float> values(dims.size() == 1 ? dims[0] : int64_t{dims[0]} * dims[1]);
    for (float& value : values) value = file.finite_number();
    return tiny::Array{dims, std::move(values)};
  };
  const auto arrays = [&](const std::vector<int>& dims) {
    std::vector<tiny::Array> all(sizes.blocks);
    for (tiny::Array& one : all) one = array(dims);
    return all;
  };
  const int channels = sizes.channels, key_channels = sizes.key_channels();
  LlamaWeights weights{.embedding = array({sizes.tokens, channels}),
                       .norm1 = arrays({channels}),
                       .queries = arrays({channels, channels}),
                       .keys = arrays({key_channels, channels}),
                       .values = arrays({key_channels, channels}),
                       .mix = arrays({channels, channels}),
                       .norm2 = arrays({channels}),
                       .gate = arrays({sizes.hidden, channels}),
                       .down = arrays({channels, sizes.hidden}),
                       .up = arrays({sizes.hidden, channels}),
                       .norm = array({channels}),
                       .logits = {}};
  file.bytes(4 * sizes.table_values());
  weights.logits = sizes.has_own_last_layer ? array({sizes.tokens, channels}) : weights.embedding;
  return weights;
}

std::vector<LayerDescription> llama_layers(const LlamaSizes& sizes, LlamaWeights weights) {
  std::vector<LayerDescription> layers;
  const auto add = [&](const std::string& name, LayerDescription layer) {
    layer.name = name;
    layers.push_back(std::move(layer));
    return name;
  };
  const auto with_weight = [](LayerDescription layer, tiny::Array& weight) {
    layer.arrays["weight"] = std::move(weight);
    return layer;
  };
  const auto linear = [&](tiny::Array& weight, const std::string& input) {
    LayerDescription layer = Conv2d({.filters = weight.dims[0], .kernel = 1, .bias = false});
    layer.inputs = {input};
    return with_weight(std::move(layer), weight);
  };

  const Embedding embedding({.tokens = sizes.tokens, .channels = sizes.channels});
  std::string stream = add("embedding", with_weight(embedding, weights.embedding));
  for (int i = 0; i < sizes.blocks; ++i) {
    const std::string block = fmt::format("block{}", i + 1);
    const std::string norm1 = add(block + "_norm1", with_weight(RmsNorm(), weights.norm1[i]));
    const std::string queries = add(block + "_queries", linear(weights.queries[i], norm1));
    const std::string keys = add(block + "_keys", linear(weights.keys[i], norm1));
    const std::string values = add(block + "_values", linear(weights.values[i], norm1));
    const std::string attention = add(
        block + "_attention",
        Attention({queries, keys, values}, {.heads = sizes.heads, .causal = true, .rotary = true}));
    const std::string mixed = add(block + "_mix", linear(weights.mix[i], attention));
    const std::string sum = block + "_add";
    stream = add(sum, Add({stream, mixed}));

    // This half is called SwiGLU: down(gate * sigmoid(gate) * up).
    const std::string norm2 = add(block + "_norm2", with_weight(RmsNorm(), weights.norm2[i]));
    const std::string gate = add(block + "_gate", linear(weights.gate[i], norm2));
    const std::string sigmoid = add(block + "_sigmoid", Sigmoid());
    const std::string silu = add(block + "_silu", Mul({gate, sigmoid}));
    const std::string up = add(block + "_up", linear(weights.up[i], norm2));
    const std::string gated = add(block + "_gated", Mul({silu, up}));
    const std::string down = add(block + "_down", linear(weights.down[i], gated));
    stream = add(block, Add({stream, down}));
  }
  const std::string norm = add("norm", with_weight(RmsNorm(), weights.norm));
  add("logits", linear(weights.logits, norm));
  return layers;
}

}  // namespace

ModelDescription read_llama_checkpoint(std::string_view bytes) {
  LittleEndianReader file(bytes);
  const LlamaSizes sizes = read_llama_sizes(file);
  return {.input = {1, 1, sizes.context},
          .options = {{"task", std::string("generate")}, {"arithmetic", std::string("float")}},
          .layers = llama_layers(sizes, read_llama_weights(file, sizes)),
          .recipe = {.kind = InputKind::text}};
}

void read_llama_tokenizer(std::string_view bytes, ModelDescription& model) {
  LittleEndianReader file(bytes);
  file.number<int32_t>();  // the length of the longest token, which is not needed
  while (file.bytes_left() > 0 && model.classes.size() <= llama_most_tokens) {
    const auto score = file.number<float>();
    const auto length = file.number<int32_t>();
    const bool is_sound = std::isfinite(score) && length >= 1 && length <= llama_longest_token;
    if (!is_sound || !data::is_utf8(model.classes.emplace_back(file.bytes(length)))) {
      fail(
          "expected a tokenizer of llama2.c, but token {} is invalid; name a file such as "
          "tok512.bin",
          model.recipe.token_scores.size());
    }
    model.recipe.token_scores.push_back(score);
  }
  const int64_t tokens = std::get<int64_t>(model.layers.at(0).options.at("tokens"));
  if (std::ssize(model.classes) != tokens) {
    fail("it has {}, but the model has {}; name the tokenizer that the model was trained with",
         counted(std::ssize(model.classes), "token"), with_commas(tokens));
  }
}

}  // namespace detail

ModelDescription import_llama(const std::string& checkpoint, const std::string& tokenizer) {
  using namespace detail;
  const std::string weights = read_file(checkpoint, llama_most_checkpoint_bytes);
  const std::string tokens = read_file(tokenizer, llama_most_tokenizer_bytes);
  ModelDescription model = about(checkpoint, [&] { return read_llama_checkpoint(weights); });
  about(tokenizer, [&] { read_llama_tokenizer(tokens, model); });
  return about(checkpoint, [&] { return Network(model).describe(); });  // checks the layers' limits
}

}  // namespace tiny
