#include "text_export.h"

#include "../../../layers/integer/mul.h"
#include "../../../layers/integer/table.h"
#include "../../graph/text_model.h"
#include "../../model/text.h"
#include "../../model/tokens.h"
#include "transformer_steps.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* text_header_text =
    R"(/* Written by tiny convert: a text model in 8-bit integers. It keeps one text in static memory, so
 * only one call may be under way at a time. */
#ifndef {NAME}_MODEL_H
#define {NAME}_MODEL_H

#include <stdint.h>

/* The tokens have the numbers from 0 to TOKEN_COUNT - 1. */
#define {NAME}_TOKEN_COUNT {tokens}
/* If you have no prompt, begin with this token. */
#define {NAME}_FIRST_TOKEN {first}
/* The most tokens that the model sees at a time. */
#define {NAME}_CONTEXT {context}
/* A logit's real value is SCALE * (code - ZERO_POINT). The model itself never uses the scale. */
#define {NAME}_LOGIT_SCALE {scale:#.9g}f
#define {NAME}_LOGIT_ZERO_POINT {zero_point}

#ifdef __cplusplus
extern "C" {{
#endif
{declarations}
#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr const char* text_declarations = R"(
/* Begins a new text. */
void {name}_reset(void);

/* Adds a token to the text, and returns the likeliest next token. If `token` is not a token, it
 * changes nothing and returns -1. When the context is full, the model forgets its first half, and
 * reads the second half again. That call takes up to {kept} times as long as the others. */
int {name}_next(int token);

/* The codes of the logits from the latest call of {name}_next, one for each token. With them, you
 * can draw the next token at random. */
const uint8_t *{name}_logits(void);

/* The text of a token, in UTF-8. It may be only some bytes of a character. `previous` is the token
 * before it, because the first word of a text has no space before it. On an AVR, the result is valid
 * only until the next call. */
const char *{name}_text(int previous, int token);
)";

constexpr const char* token_run_text = R"(
/* Runs all layers on the token at this position. Without `wants_logits`, it stops as soon as the
 * token is in every cache. */
static void run_token(int32_t token, int32_t position, int wants_logits, uint8_t *output) {{
  static uint8_t arena[{arena}];
{room}{statements}}}
)";

constexpr const char* head_room_text = R"(  static int16_t factors[{0}];
  static int32_t sums[{0}];
  const struct head_room room = {{factors, sums}};
)";

constexpr const char* stop_early_text = "  if (!wants_logits) return;\n";

constexpr const char* refill_text =
    R"(    /* The cached codes depend on their positions, so they cannot simply move. */
    const int32_t kept = {earlier};
    for (history_length = 0; history_length < kept; ++history_length) {{
      history[history_length] = history[{NAME}_CONTEXT - kept + history_length];
      run_token(history[history_length], history_length, 0, logit_codes);
    }}
)";

constexpr const char* text_definitions = R"(
static uint16_t history[{NAME}_CONTEXT]; /* the tokens that are in the caches */
static int32_t history_length;
static uint8_t logit_codes[{NAME}_TOKEN_COUNT];

void {name}_reset(void) {{ history_length = 0; }}

int {name}_next(int token) {{
  if (token < 0 || token >= {NAME}_TOKEN_COUNT) return -1;
  if (history_length == {NAME}_CONTEXT) {{
{refill}  }}
  history[history_length] = (uint16_t)token;
  run_token(token, history_length++, 1, logit_codes);
  int best = 0;
  for (int i = 1; i < {NAME}_TOKEN_COUNT; ++i) {{
    if (logit_codes[i] > logit_codes[best]) best = i;
  }}
  return best;
}}

const uint8_t *{name}_logits(void) {{ return logit_codes; }}

static const char spellings[{NAME}_TOKEN_COUNT][{width}] IN_FLASH = {{
{spellings}}};

const char *{name}_text(int previous, int token) {{
  if (token < 0 || token >= {NAME}_TOKEN_COUNT) return "";
  const char *spelling = spellings[token];
{first_word}#ifdef __AVR__
  static char in_ram[sizeof spellings[0]];
  spelling = strcpy_P(in_ram, spelling);
#endif
  return spelling;
}}
)";

int checked_context(const FrozenModel& model, const COptions& options) {
  check_text_model(model);
  if (!options.learn.empty()) refuse_text_model(model.info(), "learning in integers");
  if (options.interleaved) {
    fail({"a text model reads tokens and no picture; leave out ", Option{"interleaved"}});
  }
  to_tokens(model.info(), "");  // throws if the model has no vocabulary
  return chosen_context(model, options.context);
}

// The C statement that does what bytes_of_token does after the start token.
std::string first_word_statement(const ModelInfo& info) {
  if (!has_word_pieces(info)) return "  (void)previous;\n";
  std::string exceptions;
  for (int token = 0; token < std::ssize(info.classes); ++token) {
    const std::string usual = bytes_of_token(info, 0, token);
    if (usual.starts_with(' ') && usual == bytes_of_token(info, start_token, token)) {
      exceptions += fmt::format(" && token != {}", token);
    }
  }
  return fmt::format("  if (previous == {} && BYTE_AT(spelling) == ' '{}) ++spelling;\n",
                     start_token, exceptions);
}

const AttentionShape& attention_shape(const FrozenModel& model, int link) {
  return graph_of(model).op(link).as<AttentionOp>()->kernel.shape;
}

// SiLU multiplies x by sigmoid(x). A product of a code and a table of that code is a function of
// one code, so it can be a table too, which is faster. Returns false if the link is no such
// product.
bool add_product_as_table(Program& program, const FrozenGraph& graph, int link, const Site& site) {
  const auto* op = graph.op(link).as<MulOp>();
  if (!op) return false;
  const std::vector<int>& inputs = graph.wiring[link].inputs;
  const auto* inner = graph.op(inputs[1]).as<TableOp>();
  if (!inner || graph.wiring[inputs[1]].inputs[0] != inputs[0]) return false;
  const Quantization grid = op->grids.output;
  Table table{};
  for (int code = 0; code < 256; ++code) {
    const int64_t result =
        grid.zero_point + op->mul.rescale.apply(op->mul.product(code, inner->table[code]));
    table[code] = static_cast<uint8_t>(std::clamp<int64_t>(result, grid.min_code, grid.max_code));
  }
  program.add(TableOp(*inner, table), "mul", site);
  return true;
}

// Whether this layer's codes are read only once, as the queries of `attention`.
bool only_gives_queries(const Wiring& wiring, int link, int attention) {
  int64_t reads = 0;
  for (const Link& other : wiring)
    reads += std::count(other.inputs.begin(), other.inputs.end(), link);
  return reads == 1 && wiring[attention].inputs[0] == link;
}

}  // namespace

TextExport::TextExport(const FrozenModel& model, std::string name, const COptions& options)
    : model_(model),
      name_(std::move(name)),
      context_(checked_context(model, options)),
      ram_(options.ram),
      one_step_(one_step_wide(model.describe())) {
  for (int i = 1; i < graph_of(model).wiring.size(); ++i) {
    if (graph_of(model).op(i).as<AttentionOp>()) attentions_.push_back(i);
  }
}

bool TextExport::add_layer(Program& program, int link, const Site& site) {
  const IntegerOp& op = graph_of(model_).op(link);
  if (const auto* embedding = op.as<EmbeddingOp>()) {
    if (attentions_.empty()) program.statements += stop_early_text;
    add_embedding(program, *embedding, site, context_);
    return true;
  }
  if (op.as<AttentionOp>()) {
    add_attention_step(program, link, site);
    return true;
  }
  const FrozenGraph& graph = graph_of(one_step_);
  if (!attentions_.empty() && graph.product(link) &&
      only_gives_queries(graph.wiring, link, attentions_.back())) {
    program.statements += "  if (wants_logits) {\n  ";
    program.add(graph.op(link), graph.wiring[link].kind_name, site);
    program.statements += "  }\n";
    return true;
  }
  return add_product_as_table(program, graph, link, site);
}

void TextExport::add_attention_step(Program& program, int link, const Site& site) {
  const AttentionOp& op = *graph_of(model_).op(link).as<AttentionOp>();
  const AttentionShape& shape = op.kernel.shape;
  const AttentionPrices prices(shape);
  store_attention(program, op, site, context_);
  const std::string layer = "&" + site.name, caches = site.name + "_caches";
  program.constants += fmt::format("static uint8_t {}[{}];\n", caches,
                                   shape.key_heads * head_cache_bytes(shape, context_));
  program.state(program.call("transformer/remember_one", layer, "position", site.inputs[1],
                             site.inputs[2], caches, "room"));
  program.spend(prices.keys, 1);
  if (++attentions_written_ == attentions_.size()) {
    program.statements += stop_early_text;
    refill_ = program.instructions();
  }
  program.state(program.call("transformer/attend_one", layer, "position", site.inputs[0], caches,
                             "room", site.output));
  program.spend(prices.queries, 1);
  program.more_stack = std::max(program.more_stack, 128);
}

std::string TextExport::run_definition(const std::string& statements, int64_t arena_bytes) const {
  return fmt::format(
      token_run_text, arg("arena", std::max<int64_t>(arena_bytes, 1)),
      arg("room", attentions_.empty() ? "" : fmt::format(head_room_text, room_length(context_))),
      arg("statements", statements));
}

Section TextExport::section() const {
  const ModelInfo& info = model_.info();
  std::string spellings;
  size_t width = 1;
  for (int token = 0; token < std::ssize(info.classes); ++token) {
    const std::string bytes = bytes_of_token(info, 0, token);
    spellings += "  " + literal(bytes) + ",\n";
    width = std::max(width, bytes.size() + 1);
  }
  const int kept = tokens_kept(context_);
  const std::string refill = kept == 1 ? "    history_length = 0;\n"
                                       : fmt::format(refill_text, arg("NAME", in_capitals(name_)),
                                                     arg("earlier", kept - 1));
  return {.declarations = fmt::format(text_declarations, arg("name", name_), arg("kept", kept)),
          .definitions =
              fmt::format(text_definitions, arg("name", name_), arg("NAME", in_capitals(name_)),
                          arg("refill", refill), arg("width", width), arg("spellings", spellings),
                          arg("first_word", first_word_statement(info))),
          .constant_bytes = static_cast<int64_t>(width * info.classes.size()),
          .code_bytes = 260,
          .static_bytes = static_bytes(context_)};
}

std::string TextExport::header(const std::string& declarations) const {
  const FrozenGraph& graph = graph_of(model_);
  const Quantization grid = graph.grid(graph.wiring.size() - 1);
  return fmt::format(text_header_text, arg("NAME", in_capitals(name_)),
                     arg("tokens", graph.wiring.tokens()),
                     arg("first", token_before_text(model_.info())), arg("context", context_),
                     arg("scale", grid.scale), arg("zero_point", grid.zero_point),
                     arg("declarations", declarations));
}

int64_t TextExport::cache_bytes(int context) const {
  int64_t bytes = 0;
  for (const int link : attentions_) {
    const AttentionShape& shape = attention_shape(model_, link);
    bytes += int64_t{shape.key_heads} * head_cache_bytes(shape, context);
  }
  return bytes;
}

int TextExport::room_length(int context) const {
  int length = 0;
  for (const int link : attentions_) {
    length = std::max(length, head_room_length(attention_shape(model_, link), context));
  }
  return length;
}

// The caches, the head's room, the history, the logits, and 16 for the history's length and for
// alignment.
int64_t TextExport::static_bytes(int context) const {
  return cache_bytes(context) + 6 * room_length(context) + 2 * context +
         graph_of(model_).wiring.tokens() + 16;
}

void TextExport::check_ram(int64_t needed) const {
  if (!ram_ || needed <= *ram_) return;
  const auto ram_for = [&](int context) {
    return needed - static_bytes(context_) + static_bytes(context);
  };
  int fitting = context_;
  while (fitting > 1 && ram_for(fitting) > *ram_) --fitting;
  const std::string problem =
      fmt::format("with a context of {} it needs {} bytes of RAM, which is over {}; ",
                  counted(context_, "token"), with_commas(needed), with_commas(*ram_));
  if (ram_for(fitting) > *ram_) {
    fail("{}the least for any context is {}", problem, with_commas(ram_for(1)));
  }
  fail({problem, Option{"context"}, fmt::format(" can be at most {} in that RAM", fitting)});
}

// The instructions become the mean for a token of a long text. Between two refills, the model runs
// once at every position. The first of those steps only fill the caches, and the others give
// tokens.
Exported TextExport::complete(Exported result) const {
  check_ram(result.needs.ram());
  result.needs.buffers = 0;
  result.context = context_;
  result.cache_bytes = cache_bytes(context_);

  const double refills = tokens_kept(context_) - 1, tokens = context_ - refills;
  const auto add = [&](Instructions price, double times) {
    result.instructions.m0 += price.m0 * times / tokens;
    result.instructions.m4 += price.m4 * times / tokens;
  };
  add(refill_, refills);
  for (const int link : attentions_) {
    const double skipped = link == attentions_.back() ? refills : 0;
    add(AttentionPrices(attention_shape(model_, link)).each_seen,
        (context_ * (context_ + 1.0) - skipped * (skipped + 1)) / 2);
  }
  return result;
}

}  // namespace tiny::detail::c
