// Puts the source and the header together.
#include "exported.h"

#include <fmt/format.h>

#include "../../../kernels/base/format.h"
#include "../../../layers/integer/pooling.h"
#include "../../model/pixels.h"
#include "banded_steps.h"
#include "budget.h"
#include "learned_state.h"
#include "learning.h"
#include "parts.h"
#include "program.h"
#include "text.h"
#include "text_export.h"
#include "transformer_steps.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* header_text =
    R"(/* Written by tiny convert: a neural network in 8-bit integers.
 *
 * A code stands for the real value SCALE * (code - ZERO_POINT). The model itself never uses the
 * scales; they are here for the caller. */
#ifndef {NAME}_MODEL_H
#define {NAME}_MODEL_H

#include <stdint.h>

{input}{pixels}
{output}
/* The bytes of memory that the model works in. */
#define {NAME}_ARENA_SIZE {arena}

#ifdef __cplusplus
extern "C" {{
#endif

/* One sample, as codes in C, H, W order{but}. The two buffers must not overlap.
 * It works in a static arena, so only one call may be under way at a time. */
void {name}_run(const uint8_t *input, uint8_t *output);

/* The same, in your own arena of {NAME}_ARENA_SIZE bytes. The arena needs no alignment and no
 * initial values, and you may use it for something else between calls. Calls with different arenas
 * may run at the same time. */
void {name}_run_in(const uint8_t *input, uint8_t *output, uint8_t *arena);
{sections}
#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr const char* source_text =
    R"(/* Written by tiny convert. The arithmetic comes first, then each layer's constants, and then
 * the functions that run the model. With -DTINY_SELF_TEST, a main() checks every layer. */
#include "{header}"

#include <string.h>

/* No input can take a sum in this model beyond {largest_sum}. */
typedef {accumulator} accumulator;
#define MOST_REORDERED {most_reordered}
{facts}{variables}{too_large}{routines}{constants}{run}{sections}
#ifdef TINY_SELF_TEST
{self_test}#endif
)";

constexpr const char* run_in_text = R"(
void {}_run_in(const uint8_t *input, uint8_t *output, uint8_t *IN_MEMORY arena) {{{}}}
)";

constexpr const char* stage_text = R"(
  /* These layers run a few rows at a time. */
  for (int32_t turn = 0; turn < {}; ++turn) {{
{}  }}
)";

constexpr const char* run_text = R"(
static uint8_t own_arena[{size}];

void {name}_run(const uint8_t *input, uint8_t *output) {{ {name}_run_in(input, output, own_arena); }}
)";

constexpr const char* optional_run_text = R"(
/* If your program calls only {}_run_in, define TINY_NO_STATIC_ARENA to save this RAM. */
#if !defined(TINY_NO_STATIC_ARENA) || defined(TINY_SELF_TEST){}#endif
)";

constexpr const char* facts_text = R"(#define MOST_TAPS {}
#define LEAST_SHIFT {}
#define HAS_NARROW_GRIDS {:d}
)";

// Its pointers have 16 bits, and a wrong one gives no error.
constexpr int64_t most_avr_constants = 60'000;
constexpr const char* too_large_text = R"(
#ifdef __AVR__
#error "An AVR reads constants only from its first 64 KB of flash. Try tiny quantize --flash."
#endif
)";

constexpr const char* divisor_text = R"(/* A pixel's real value is pixel / PIXEL_DIVISOR. */
#define {}_PIXEL_DIVISOR {:#.9g}f
)";

constexpr const char* black_and_white_text =
    R"(/* A pixel's real value is BLACK + pixel * (WHITE - BLACK) / {divisor}, with these for each channel. */
#define {NAME}_PIXEL_BLACK {{{black}}}
#define {NAME}_PIXEL_WHITE {{{white}}}
)";

// A header has only the macros that give the right values, so that a wrong use does not compile.
std::string pixel_macros(const FrozenModel& model, const std::string& capitals) {
  const ModelInfo& info = model.info();
  if (info.pixels.empty()) return fmt::format(divisor_text, capitals, info.pixel_divisor);
  if (info.pixels == unknown_pixels) return "";
  std::vector<float> black, white;
  const Shape input = model.input_shape();
  for (const Range range : pixel_ranges(info.pixels, input.channels)) {
    black.push_back(range.min);
    white.push_back(range.max);
    if (input.pixels() == 1) break;  // a flat input is one grey picture
  }
  return fmt::format(
      black_and_white_text, arg("NAME", capitals), arg("divisor", info.pixel_divisor),
      arg("black", joined(black, ", ", "{:#.9g}f")), arg("white", joined(white, ", ", "{:#.9g}f")));
}

// That an accumulator can reach, whatever the input, and whatever the layers learn.
int64_t largest_sum_in(const FrozenGraph& graph, const std::vector<int>& learning) {
  int64_t largest = 0;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (const auto* op = graph.op(i).as<AverageOp>()) {
      largest = std::max(largest, int64_t{255} * op->average.pool.window.kernel.area());
    }
    const auto* op = graph.product(i);
    for (int o = 0; op && o < op->product->weights.codes.dims.n; ++o) {
      largest = std::max(largest, op->product->largest_sum(o));
    }
  }
  for (const int link : learning) {
    const Dims dims = graph.weights(link).codes.dims;
    largest = std::max(largest, dims.sample().size() * largest_product + largest_foreign_bias);
  }
  return largest;
}

class Exporter {
 public:
  // With `text`, the model is its copy that is one step wide. Without a budget, all layers run
  // whole.
  Exporter(const FrozenModel& model, std::string name, COptions options, TextExport* text = nullptr,
           const Budget* budget = nullptr)
      : model_(model),
        text_(text),
        graph_(graph_of(model)),
        name_(std::move(name)),
        interleaved_(options.interleaved),
        ports_(text ? Ports{} : write_ports(model, name_, interleaved_, !options.learn.empty())),
        reached_(graph_.wiring.size()) {
    if (!options.learn.empty()) reached_ = learning_.emplace(graph_, name_).reached();
    largest_sum_ = largest_sum_in(graph_, learning_links());
    program_.is_plain = options.plain = options.plain || largest_sum_ > INT32_MAX;
    const Layouts layouts = plan_layouts(graph_, options, reached_);
    std::vector<Site> sites = {{"", {}, layouts.views[0]}};
    std::vector<Room> rooms(graph_.wiring.size());
    for (int i = 1; i < graph_.wiring.size(); ++i) {
      sites.push_back(site_of(i, layouts));
      const auto* product = graph_.product(i);
      if (product && !reached_[i]) rooms[i] = room_for_product(*product, sites[i], options.plain);
      const auto* attention = graph_.op(i).as<AttentionOp>();
      if (attention && !text_) rooms[i] = room_for_attention(*attention);
    }
    const Demands demands(graph_, layouts, rooms,
                          learning_ ? learning_->afterwards() : Afterwards{});
    arena_ = budget ? arena_within(*budget, graph_.wiring, demands)
                    : demands.arena(whole_layers(graph_.wiring));

    choose_routines();
    program_.statements += "\n  (void)arena; /* a small model does not use it */\n";
    if (layouts.copies_input) {
      program_.statements += "\n";
      program_.add_copy("reordering",
                        same_places(View::interleaved(model.input_shape()), layouts.views[0]),
                        "input", place(0));
    }
    for (int i = 1; i < graph_.wiring.size(); ++i) {
      sites[i].scratch = rooms[i].scratch > 0 ? fmt::format("arena + {}", arena_.scratch[i]) : "0";
      for (const int input : graph_.wiring[i].inputs) sites[i].inputs.push_back(place(input));
      sites[i].output = place(i);
    }
    for (const Stage stage : arena_.stages) {
      stage.pace == 0 ? add_layer(stage.first, sites[stage.first])
                      : add_stage(demands.bands(), stage, sites);
    }
    add_sections(sites);
  }

  // What the same model has to meet, to fit into this much RAM.
  Budget budget(int64_t ram) const {
    const int64_t whole_ram = footprint().ram();
    return {ram, whole_ram, whole_ram - arena_.size, program_.instructions().m4};
  }

  Exported finish(const std::string& header_file) const {
    return {name_,
            source(header_file),
            header(),
            footprint(),
            program_.instructions(),
            program_.is_plain,
            learning_ ? learning_->learned_bytes() : 0,
            learning_ ? std::ssize(state_of(graph_, learning_->links())) : 0};
  }

 private:
  std::vector<int> learning_links() const {
    return learning_ ? learning_->links() : std::vector<int>{};
  }

  std::string place(int link) const {
    const int64_t at = arena_.places[link];
    if (at == Arena::in_input) return "input";
    return at == Arena::in_output ? "output" : fmt::format("arena + {}", at);
  }

  Site site_of(int index, const Layouts& layouts) const {
    Site site{fmt::format("layer{}", index), {}, layouts.views[index]};
    const std::vector<int>& inputs = graph_.wiring[index].inputs;
    for (const int input : inputs) site.input_views.push_back(layouts.views[input]);
    int source = inputs[0];
    while (source > 0 && is_reshape(graph_.op(source))) {
      source = graph_.wiring[source].inputs[0];
    }
    site.reads_caller = source == 0 && !layouts.copies_input;
    return site;
  }

  void choose_routines() {
    Routines& routines = program_.routines;
    routines.use("compiler_faults.h");
    routines.use("flash.h");
    routines.use("after_layer.h");
    for (int i = 1; i < graph_.wiring.size(); ++i) {
      if (graph_.op(i).grids.requantizing != Requantizing::once) {
        routines.after_rescale = {"rescale_twice.h"};
      }
    }
    if (!program_.is_plain) routines.after_rescale.emplace_back("fast/rescale.h");
    routines.with_helium = !program_.is_plain;
  }

  std::string title_of(int index) const {
    const Link& link = graph_.wiring[index];
    return fmt::format("/* {}: {} to {} */\n", comment(link.name), link.kind_name,
                       to_string(link.shape));
  }

  void add_layer(int index, const Site& site) {
    const Link& link = graph_.wiring[index];
    program_.constants += "\n" + title_of(index);
    program_.statements += "\n  " + title_of(index);
    if (reached_[index] && graph_.product(index)) {
      learning_->add_product(program_, index, site);
    } else if (!text_ || !text_->add_layer(program_, index, site)) {
      in_layer(link.name, [&] { program_.add(graph_.op(index), link.kind_name, site); });
    }
    add_after_layer(index, site);
  }

  void add_stage(const Bands& bands, Stage stage, const std::vector<Site>& sites) {
    const Schedule schedule = bands.schedule(stage);
    std::string calls;
    for (int i = stage.first; i <= stage.last; ++i) {
      program_.constants += "\n" + title_of(i);
      calls += fmt::format("    {}; {}",
                           add_banded_layer(program_, graph_, bands, schedule, i, sites[i]),
                           title_of(i));
    }
    program_.statements += fmt::format(stage_text, schedule.turns(), calls);
    for (int i = stage.first; i <= stage.last; ++i) {
      if (schedule.of(i).held == bands.rows(i)) add_after_layer(i, sites[i]);
    }
  }

  void add_after_layer(int index, const Site& site) {
    const int size = graph_.wiring[index].shape.size(), innermost = site.view.innermost();
    program_.statements +=
        fmt::format("  AFTER_LAYER({}, {}, {}, {});\n", index, site.output, size, innermost);
    if (innermost > 1) most_reordered_ = std::max(most_reordered_, size);
  }

  // The public functions and constants besides NAME_run, in the order in which the files have them.
  void add_sections(const std::vector<Site>& sites) {
    if (text_) return sections_.push_back(text_->section());
    if (learning_) {
      sections_.push_back({.declarations = learning_->declarations(),
                           .definitions = learning_->add_functions(program_, sites, arena_),
                           .static_bytes = learning_->ram()});
    }
    sections_.push_back({.declarations = ports_.declarations,
                         .definitions = ports_.routines.text + ports_.definitions,
                         .constant_bytes = ports_.constant_bytes,
                         .code_bytes = ports_.routines.bytes,
                         .static_bytes = ports_.static_bytes});
    sections_.push_back(
        sound_section(model_, name_, interleaved_, ports_.has_anomaly_score, program_.routines));
    sections_.push_back(classes_section(model_, name_, program_.routines));
  }

  template <class Value>
  Value of_all_sections(Value Section::*member) const {
    Value sum{};
    for (const Section& section : sections_) sum += section.*member;
    return sum;
  }

  // Learning needs the static arena, so it cannot be left out of a model that learns.
  std::string run_definition() const {
    if (text_) return text_->run_definition(program_.statements, arena_.size);
    const std::string text =
        fmt::format(run_text, arg("name", name_),
                    arg("size", arena_.size > 0 ? in_capitals(name_) + "_ARENA_SIZE" : "1"));
    return fmt::format(run_in_text, name_, program_.statements) +
           (learning_ ? text : fmt::format(optional_run_text, name_, text));
  }

  std::string header() const {
    if (text_) return text_->header(of_all_sections(&Section::declarations));
    return fmt::format(header_text, arg("name", name_), arg("NAME", in_capitals(name_)),
                       arg("input", ports_.input_macros), arg("output", ports_.output_macros),
                       arg("sections", of_all_sections(&Section::declarations)),
                       arg("pixels", pixel_macros(model_, in_capitals(name_))),
                       arg("arena", arena_.size),
                       arg("but", interleaved_ ? ", but the input in H, W, C" : ""));
  }

  std::string source(const std::string& header_file) const {
    return fmt::format(
        source_text, arg("header", header_file), arg("largest_sum", largest_sum_),
        arg("accumulator", largest_sum_ > INT32_MAX ? "int64_t" : "int32_t"),
        arg("facts", program_.is_plain
                         ? ""
                         : fmt::format(facts_text, program_.most_taps, program_.least_shift,
                                       program_.has_narrow_grids)),
        arg("most_reordered", most_reordered_),
        arg("variables", learning_ ? learning_->variables() : ""),
        arg("too_large", footprint().constants > most_avr_constants ? too_large_text : ""),
        arg("routines", program_.routines.text), arg("constants", program_.constants),
        arg("run", run_definition()), arg("sections", of_all_sections(&Section::definitions)),
        arg("self_test",
            text_ ? text_->self_test() : self_test(model_, name_, interleaved_, learning_links())));
  }

  Footprint footprint() const {
    Footprint needs{
        .constants = program_.constant_bytes + of_all_sections(&Section::constant_bytes),
        .code = 88 + 24 * program_.calls + program_.routines.bytes +
                of_all_sections(&Section::code_bytes),
        .arena = arena_.size + of_all_sections(&Section::static_bytes),
        .stack = program_.is_plain ? 320 : 680 + 8 * program_.most_taps,
        .buffers = model_.input_shape().size() + model_.output_shape().size()};
    needs.stack += program_.more_stack;
    if (program_.routines.files.contains("bands.c")) needs.stack += stack_of_bands;
    size_t most_inputs = 0;
    for (int i = 1; i < graph_.wiring.size(); ++i) {
      most_inputs = std::max(most_inputs, graph_.wiring[i].inputs.size());
    }
    if (program_.routines.files.contains("add.c")) {
      needs.stack += 4 * static_cast<int64_t>(most_inputs);
    }
    if (learning_) needs.stack += 256 + 16 * std::count(reached_.begin(), reached_.end(), true);
    for (const Section& section : sections_) {
      needs.stack = std::max(needs.stack, section.stack_bytes);
    }
    return needs;
  }

  const FrozenModel& model_;
  TextExport* text_;
  const FrozenGraph& graph_;
  std::string name_;
  bool interleaved_;
  int64_t largest_sum_ = 0;
  Ports ports_;
  std::optional<Learning> learning_;
  std::vector<bool> reached_;  // by a gradient
  std::vector<Section> sections_;
  Arena arena_;
  Program program_;
  int most_reordered_ = 1;
};

}  // namespace

Exported exported(const FrozenModel& model, const std::string& name, const std::string& header_file,
                  const COptions& options) {
  if (model.layers().empty()) fail("the model has no layers; add some");
  if (identifier(name) != name) {
    fail("a prefix is a letter and then letters, digits or _; try {}", identifier(name));
  }
  if (model.info().task == Task::generate) {
    TextExport text(model, name, options);
    const Exporter exporter(text.one_step(), name, {.plain = options.plain}, &text);
    return text.complete(exporter.finish(header_file));
  }
  if (options.context != 0) fail({Option{"context"}, " is only for a text model; leave it out"});
  if (graph_of(model).wiring.tokens() > 0) {
    fail("tiny can write an \"embedding\" layer as C only in a text model, whose task is generate");
  }
  const bool all_learn = options.learn == std::vector<std::string>{"all"};
  const FrozenModel chosen = options.learn.empty() ? model
                             : all_learn           ? with_fixed(model, {})
                                                   : with_learning(model, options.learn);
  COptions unlimited = options;
  unlimited.ram.reset();
  const Exporter whole(chosen, name, unlimited);
  const Budget budget = whole.budget(options.ram.value_or(INT64_MAX));
  if (budget.whole_ram <= budget.ram) return whole.finish(header_file);
  return Exporter(chosen, name, options, nullptr, &budget).finish(header_file);
}

}  // namespace tiny::detail::c
