// The backward pass as C, and the functions that firmware calls.
#include "learning.h"

#include "learned_state.h"

namespace tiny::detail::c {
namespace {

using fmt::arg;

constexpr const char* learn_declaration = R"(
/* Learns from one sample, without floats. Returns the class that the model predicted before it
 * learned. If the label is not from 0 to {last_class}, it learns nothing and returns -1. */
int {name}_learn(const uint8_t *input, int label);
)";

constexpr const char* learn_target_declaration = R"(
/* Learns from one sample, without floats. `target` has the codes that {name}_run should have
 * given. */
void {name}_learn_target(const uint8_t *input, const uint8_t *target);
)";

constexpr const char* state_declarations = R"(
/* Sets the learning rate, in millionths. The default is {NAME}_USUAL_RATE. */
#define {NAME}_USUAL_RATE {rate}
void {name}_set_rate(uint32_t millionths);

/* What the model has learned is in RAM. These functions save and restore it one byte at a time, so
 * that you can keep it in flash or EEPROM. `at` counts the bytes from 0. tiny convert --state reads
 * the same bytes. Restoring reads each byte twice. If the bytes are damaged, or belong to another
 * model, it changes nothing and returns 0. */
#define {NAME}_STATE_SIZE {size}
void {name}_save_state(void (*put)(uint32_t at, uint8_t byte));
int {name}_restore_state(uint8_t (*get)(uint32_t at));
)";

constexpr const char* learn_definition = R"(
int {name}_learn(const uint8_t *input, int label) {{
{locals}  if (label < 0 || label > {last_class}) return -1;
  {name}_run(input, output);
  const int answer = {name}_best_class(output);
{backward}  ++steps_learned;
  return answer;
}}
)";

constexpr const char* learn_target_definition = R"(
void {name}_learn_target(const uint8_t *input, const uint8_t *target) {{
{locals}  {name}_run(input, output);
{backward}  ++steps_learned;
}}
)";

constexpr const char* state_definitions = R"(
void {name}_set_rate(uint32_t millionths) {{ learning_rate = millionths; }}

{head}{layers}
void {name}_save_state(void (*put)(uint32_t at, uint8_t byte)) {{
  const struct transfer saving = {{put, 0, 0, 0, 0}};
  transfer_state(saving, state_head, sizeof state_head, learned_layers, {count});
}}

int {name}_restore_state(uint8_t (*get)(uint32_t at)) {{
  const struct transfer checking = {{0, get, 0, 0, 0}}, taking = {{0, get, 1, 0, 0}};
  return transfer_state(checking, state_head, sizeof state_head, learned_layers, {count}) &&
         transfer_state(taking, state_head, sizeof state_head, learned_layers, {count});
}}
)";

// The blocks that Learning::afterwards asks for. A gradient for each link follows them.
enum ExtraBlock { output_block, sloped_block, first_gradient_block };

// Stores a layer's slopes, and returns the call that multiplies a gradient by them.
std::string add_slopes(Program& program, const std::string& name, const Slopes& slopes,
                       uint32_t number, Clamp ends, const Site& site, const std::string& from,
                       const std::string& to) {
  program.store_struct(
      "slopes", name,
      {{"out", site.view},
       {"layer", number},
       {"values", program.store_numbers("int16_t", name + "_values", slopes.values)},
       {"run, count", list_in_c(slopes.run, slopes.values.size())},
       {"shift", slopes.shift},
       {"min_code, max_code, has_relu", list_in_c(ends.min_code, ends.max_code, ends.relu)}},
      48);
  return program.call("learn/through_slopes", "&" + name, slopes.run == 0 ? site.inputs[0] : "0",
                      site.output, "&" + from, "&" + to);
}

// Returns the struct's initializer.
std::string store_walk(Program& program, const std::string& name, const Walk& walk) {
  const auto place = [](Index at) { return braced(at.c, at.y, at.x); };
  std::vector<std::string> loops;
  loops.reserve(walk.loops.size());
  for (const auto& [count, step] : walk.loops) {
    loops.push_back(braced(count, place(step)));
  }
  return braced(place(walk.first), loops.size(),
                loops.empty() ? "0" : program.store_structs("loop", name, loops, 16));
}

// Returns the call that adds each output's gradient to the sums of the inputs that made it.
std::string add_route(Program& program, const IntegerOp& op, const Hop& hop, const Site& site,
                      const std::string& name, const std::string& from) {
  if (op.as<ProductOp>()) {
    return program.call("learn/input_gradient", "&" + site.name, site.inputs[0], "&" + from);
  }
  const Reach reach = op.reach(hop.input);
  const bool multiplies = hop.route == Derivative::Route::times_other_input;
  const int other = multiplies ? 1 - hop.input : hop.input;
  program.store_struct("spreading", name,
                       {{"in", site.input_views[hop.input]},
                        {"out", View::interleaved(op.output)},
                        {"other", site.input_views[other].broadcast()},
                        {"starts", store_walk(program, name + "_starts", reach.starts)},
                        {"taps", store_walk(program, name + "_taps", reach.taps)},
                        {"other_zero_point", op.grids.inputs[other].zero_point}},
                       116);
  return program.call("learn/spread", "&" + name,
                      hop.route == Derivative::Route::to_largest ? site.inputs[hop.input] : "0",
                      multiplies ? site.inputs[other] : "0", "&" + from);
}

std::string gradient_name(int link) { return fmt::format("gradient{}", link); }

// Returns the statements for one step of the backward pass.
std::string add_hop(Program& program, const FrozenGraph& graph, const Hop& hop, const Site& site) {
  const Link& link = graph.wiring[hop.link];
  const std::string name = fmt::format("{}_back{}", site.name, hop.input + 1);
  std::string text = fmt::format("\n  /* {} */\n", comment(link.name)),
              from = gradient_name(hop.link);
  if (hop.slopes) {
    text += "  " +
            add_slopes(program, name + "_slopes", *hop.slopes, hop.number(), hop.ends, site, from,
                       "sloped") +
            ";\n";
    from = "sloped";
  }
  text += fmt::format("  if (!{}.is_zero) {{\n", from);
  if (hop.passes_on) {
    const std::string pass_on = program.call("learn/pass_on", hop.number(), from + ".exponent",
                                             "&" + gradient_name(link.inputs[hop.input]));
    text += fmt::format("    {};\n    {};\n",
                        add_route(program, graph.op(hop.link), hop, site, name, from), pass_on);
  }
  if (hop.paces) {
    text += fmt::format("    {};\n", program.call("learn/update", "&" + site.name, hop.number(),
                                                  site.inputs[0], "&" + from));
  }
  program.calls += 4;
  return text + "  }\n";
}

}  // namespace

Learning::Learning(const FrozenGraph& graph, std::string name)
    : graph_(graph),
      name_(std::move(name)),
      plan_(plan_learning(graph)),
      most_sums_(size_of(plan_.loss.link)) {
  for (const Hop& hop : plan_.hops) {
    // This covers the inputs too, because each input that gets a gradient has its own hop.
    most_sums_ = std::max<int64_t>(most_sums_, size_of(hop.link));
    if (!hop.paces) continue;
    links_.insert(links_.begin(), hop.link);
    const auto& op = *graph.product(hop.link);
    const Dims dims = op.product->weights.codes.dims;
    most_sums_ = std::max<int64_t>(most_sums_, dims.sample().size());
    if (const int terms = op.output.size() / dims.n; terms > most_terms) {
      fail({fmt::format("layer \"{}\": the gradient of one weight would have {} terms, but the "
                        "exported C can add only {}",
                        graph.wiring[hop.link].name, terms, most_terms),
            "; leave it out of ", Option{"learn"}});
    }
  }
}

const Hop& Learning::hop_of(int link) const {
  return *std::find_if(plan_.hops.begin(), plan_.hops.end(),
                       [&](const Hop& hop) { return hop.link == link; });
}

std::vector<bool> Learning::reached() const {
  std::vector<bool> result(graph_.wiring.size());
  for (const Hop& hop : plan_.hops) result[hop.link] = true;
  return result;
}

Afterwards Learning::afterwards() const {
  const int links = graph_.wiring.size(), end = links + static_cast<int>(plan_.hops.size());
  Afterwards needs{std::vector<int>(links), std::vector<Block>(first_gradient_block + links)};
  needs.blocks[output_block] = {size_of(links - 1), links - 1, end};
  Block& sloped = needs.blocks[sloped_block] = {size_of(plan_.loss.link), links, end};
  Block* const gradients = &needs.blocks[first_gradient_block];
  int time = needs.read_until[plan_.loss.link] = gradients[plan_.loss.link].first = links;
  for (const Hop& hop : plan_.hops) {
    const std::vector<int>& inputs = graph_.wiring[hop.link].inputs;
    gradients[hop.link].size = size_of(hop.link);
    gradients[hop.link].last = ++time;
    if (hop.passes_on && gradients[inputs[hop.input]].first == 0)
      gradients[inputs[hop.input]].first = time;
    if (hop.slopes) {
      needs.read_until[hop.link] = time;
      sloped.size = std::max<int64_t>(sloped.size, size_of(hop.link));
    }
    const bool reads_inputs = graph_.product(hop.link) || hop.route != Derivative::Route::to_each ||
                              (hop.slopes && hop.slopes->run == 0);
    if (!reads_inputs) continue;
    for (const int input : inputs) needs.read_until[input] = time;
  }
  needs.first_reached = plan_.hops.back().link;
  return needs;
}

std::string Learning::variables() const {
  return fmt::format(
      "#define MOST_SUMS {}\nstatic uint32_t steps_learned = {}u, learning_rate = {}_USUAL_RATE;\n",
      most_sums_, static_cast<uint32_t>(graph_.steps_learned), in_capitals(name_));
}

int64_t Learning::learned_bytes() const {
  int64_t bytes = 8;
  for (const int link : links_) {
    const Dims dims = graph_.weights(link).codes.dims;
    bytes += 2 * round_up(dims.size(), 4) + 4 * dims.n;
  }
  return bytes;
}

int Learning::last_class() const {
  return plan_.loss.kind == IntegerLoss::Kind::sigmoid ? 1 : size_of(plan_.loss.link) - 1;
}

std::string Learning::declarations() const {
  return fmt::format(
      fmt::runtime(std::string(classifies() ? learn_declaration : learn_target_declaration) +
                   state_declarations),
      arg("name", name_), arg("NAME", in_capitals(name_)), arg("last_class", last_class()),
      arg("rate", usual_rate_for(graph_)), arg("size", state_of(graph_, links_).size()));
}

std::string Learning::add_loss(Program& program, const Site& site) const {
  const IntegerLoss& loss = plan_.loss;
  if (classifies()) program.store_numbers("uint16_t", "loss_table", loss.table);
  std::string call;
  if (loss.kind == IntegerLoss::Kind::sigmoid) {
    call = program.call("learn/sigmoid_errors", "loss_table", site.output, "label, &sloped");
  } else if (loss.kind == IntegerLoss::Kind::softmax) {
    program.store("static const struct shape logits IN_FLASH = " + as_c(site.view) + ";\n", 24);
    call =
        program.call("learn/softmax_errors", "&logits, loss_table", site.output, "label, &sloped");
  } else {
    call =
        program.call("learn/squares_errors", site.view.shape.channels, "output, target, &sloped");
  }
  return fmt::format("\n  /* the loss */\n  {};\n  {};\n", call,
                     add_slopes(program, "loss_slopes", loss.slopes, 0, no_ends, site, "sloped",
                                gradient_name(loss.link)));
}

std::string Learning::add_functions(Program& program, const std::vector<Site>& sites,
                                    const Arena& arena) {
  program.constants += "\n/* The backward pass */\n";
  std::string backward = add_loss(program, sites[plan_.loss.link]);
  for (const Hop& hop : plan_.hops) backward += add_hop(program, graph_, hop, sites[hop.link]);

  std::string locals =
      fmt::format("  uint8_t *const arena = own_arena, *const output = arena + {};\n",
                  arena.extras[output_block]);
  const auto declare = [&](const std::string& name, int block, int link) {
    locals += fmt::format("  struct gradient {} = {{(int8_t *)arena + {}, {}, 0, 1}};\n", name,
                          arena.extras[block], size_of(link));
  };
  declare("sloped", sloped_block, plan_.loss.link);
  const std::vector<bool> has_gradient = reached();
  for (int i = 1; i < graph_.wiring.size(); ++i) {
    if (has_gradient[i]) declare(gradient_name(i), first_gradient_block + i, i);
  }

  std::vector<std::string> layers;
  for (const int link : links_) {
    const Dims dims = graph_.weights(link).codes.dims;
    layers.push_back(fmt::format("{{{0}_weights, {0}_low_bytes, {0}_biases, {1}, {2}}}",
                                 sites[link].name, dims.size(), dims.n));
  }
  const std::string head = head_of_state(graph_, links_);
  program.routines.use("learn/state.c");
  program.constant_bytes += std::ssize(head) + 20 * std::ssize(layers);
  program.calls += 8;
  return fmt::format(
      fmt::runtime(std::string(classifies() ? learn_definition : learn_target_definition) +
                   state_definitions),
      arg("name", name_), arg("locals", locals), arg("last_class", last_class()),
      arg("backward", backward), arg("count", layers.size()),
      arg("head",
          number_array("uint8_t state_head", std::vector<uint8_t>(head.begin(), head.end()))),
      arg("layers", array("struct learned learned_layers", layers)));
}

}  // namespace tiny::detail::c
