#include <algorithm>
#include <chrono>
#include <map>

#include "../../../kernels/ops/quantize.h"
#include "../../../layers/describe/names.h"
#include "../../../layers/linear.h"
#include "../../files/disk.h"
#include "../../graph/frozen_graph.h"
#include "../../graph/graph.h"
#include "../flags/any_model.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

using detail::FunctionRef;
using Clock = std::chrono::steady_clock;

struct Timing {
  std::string layer, kernel;
  int64_t multiplies = 0;  // for the batch
  double seconds = 0;
};

struct TimedPass {
  std::string name;
  double seconds = 0;
  std::vector<Timing> rows = {};
};

// Measures lap times. The caller gives each lap a number, and can ask for the median time of a
// number.
class Stopwatch {
 public:
  void start() { last_ = Clock::now(); }
  void lap(int number) {
    const auto now = Clock::now();
    laps_[number].push_back(std::chrono::duration<double>(now - last_).count());
    start();
  }

  bool has(int number) const { return laps_.contains(number); }
  double median(int number) {
    std::vector<double>& all = laps_.at(number);
    std::nth_element(all.begin(), all.begin() + std::ssize(all) / 2, all.end());
    return all[all.size() / 2];
  }

 private:
  Clock::time_point last_;
  std::map<int, std::vector<double>> laps_;
};

// Runs at least five rounds, so that the median ignores the first round's planning and cold caches.
void repeat_for(double seconds, FunctionRef<void()> round) {
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  for (int rounds = 0; rounds < 5 || Clock::now() < end; ++rounds) round();
}

// The whole pass is timed separately, because timing each layer takes a little time itself.
double median_time(double seconds, FunctionRef<void()> round) {
  Stopwatch watch;
  repeat_for(seconds, [&] {
    watch.start();
    round();
    watch.lap(0);
  });
  return watch.median(0);
}

Tensor random_values(Dims dims) {
  Random random;
  Tensor values(dims);
  for (float& value : values) value = random.uniform();
  return values;
}

TimedPass time_frozen(const FrozenModel& model, const Tensor& input, double seconds) {
  const int batch = input.dims().n;
  const auto codes = model.input_codes(input);
  std::vector<uint8_t> output(batch_of(batch, model.output_shape()).size());
  Workspace workspace;
  TimedPass pass{"inference",
                 median_time(seconds / 2, [&] { model.run_codes(codes, output, workspace); })};

  const detail::FrozenGraph& graph = detail::graph_of(model);
  Stopwatch watch;
  repeat_for(seconds / 2, [&] {
    watch.start();
    for (int i = 1; i < graph.wiring.size(); ++i) {
      graph.plan.run_task(i, batch, detail::buffers_of(workspace));
      watch.lap(i);
    }
  });
  for (int i = 1; i < graph.wiring.size(); ++i) {
    const auto* op = graph.product(i);
    pass.rows.push_back({graph.wiring[i].name, op ? op->product->kernel_name() : "",
                         graph.wiring[i].layer->multiplies * batch, watch.median(i)});
  }
  return pass;
}

// `round` runs one pass of the network, in the given direction.
TimedPass time_network(const char* name, Network& net, bool backward, double seconds,
                       FunctionRef<void()> round) {
  TimedPass pass{name, median_time(seconds / 2, round)};
  detail::Graph& graph = detail::graph_of(net);
  Stopwatch watch;
  const auto lap = [&](int index) { watch.lap(index); };
  const FunctionRef<void(int)> after_each = lap;
  graph.after_each = &after_each;
  repeat_for(seconds / 2, [&] {
    watch.start();
    round();
  });
  graph.after_each = nullptr;

  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (!watch.has(i)) continue;
    const detail::Link& link = graph.wiring[i];
    const detail::Node& node = graph.nodes[i];
    const int products = backward ? node.trainable + graph.nodes[link.inputs[0]].wants_gradient : 1;
    Timing row{link.name, "", link.layer->multiplies * node.output.dims.n * products,
               watch.median(i)};
    if (const auto* product = dynamic_cast<const detail::LinearLayer*>(link.layer.get())) {
      const Arithmetic arithmetic = node.context.arithmetic();
      row.kernel =
          backward ? product->backward_kernels(arithmetic) : product->forward_kernel(arithmetic);
    }
    pass.rows.push_back(row);
  }
  return pass;
}

// Inference comes first, since training passes move the network's ranges and statistics.
std::vector<TimedPass> time_passes(Model& model, int batch, double seconds) {
  Tensor input = random_values(batch_of(batch, model.input_shape()));
  if (const int tokens = wiring_of(model).tokens()) {
    for (float& value : input)
      value = static_cast<float>(static_cast<int>(value * tokens) % tokens);
  }
  if (model.frozen()) return {time_frozen(*model.frozen(), input, seconds)};
  Network& net = *model.network();
  const Tensor gradient = random_values(batch_of(batch, net.output_shape()));
  Tensor output;
  const auto evaluate = [&] { net.forward(input, Mode::evaluate, output); };
  const auto forward = [&] { net.forward(input, Mode::train, output); };
  if (!model.has_ranges()) forward();
  return {net.precision().arithmetic == Arithmetic::int8
              ? time_frozen(freeze(net), input, seconds)
              : time_network("inference", net, false, seconds, evaluate),
          time_network("forward", net, false, seconds, forward),
          time_network("backward", net, true, seconds, [&] { net.backward(gradient); })};
}

double gmacs(const Timing& row) { return static_cast<double>(row.multiplies) / row.seconds / 1e9; }

Json json_of(const TimedPass& pass) {
  Json layers = Json::array();
  for (const Timing& row : pass.rows) {
    layers.push_back({{"name", row.layer},
                      {"seconds", row.seconds},
                      {"multiplies", row.multiplies},
                      {"gmacs", gmacs(row)},
                      {"kernel", row.kernel}});
  }
  return {{"seconds", pass.seconds}, {"layers", layers}};
}

void print(const TimedPass& pass) {
  Table table = {{pass.name, "kernel", "microseconds", "GMAC/s"}};
  const auto add = [&](const Timing& row) {
    table.push_back({row.layer, row.kernel, fmt::format("{:.1f}", row.seconds * 1e6),
                     row.multiplies > 0 ? fmt::format("{:.1f}", gmacs(row)) : ""});
  };
  Timing total{"in all", "", 0, pass.seconds};
  for (const Timing& row : pass.rows) {
    add(row);
    total.multiplies += row.multiplies;
  }
  add(total);
  fmt::print("\n");
  print_table(table, 2);
}

class Bench : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("NET_OR_MODEL", name_, "A preset, a network file or a model")->required();
    add_integer(app, "--batch", batch_, 1, INT32_MAX, "How many samples to run at a time (64)");
    add_choice<Arithmetic>(app, "--arithmetic", arithmetic_, detail::arithmetic_names,
                           "Which arithmetic to compute in (the model's own)");
    add_real(app, "--seconds", seconds_, 0, 3600, "How long to time each pass (0.5)");
  }

  Status run(bool json) override {
    Model model(open_description(name_), name_);
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    const std::vector<TimedPass> passes =
        detail::about(name_, [&] { return time_passes(model, batch_, seconds_); });
    if (json) {
      Json result = {{"isa", isa()},
                     {"threads", threads()},
                     {"batch", batch_},
                     {"arithmetic", model.arithmetic()},
                     {"seconds_per_batch", passes[0].seconds}};
      for (const TimedPass& pass : passes) result[pass.name] = json_of(pass);
      print_json(result);
      return Status::done;
    }
    fmt::print("{} in {}, batch {} ({}, {}); medians\n", printable(name_), model.arithmetic(),
               batch_, isa(), counted(threads(), "thread"));
    for (const TimedPass& pass : passes) print(pass);
    return Status::done;
  }

 private:
  std::string name_;
  int batch_ = 64;
  std::optional<Arithmetic> arithmetic_;
  double seconds_ = 0.5;
};

}  // namespace

std::unique_ptr<Command> make_bench() { return std::make_unique<Bench>(); }

}  // namespace tiny::command
