// Each kind of step as a call of its routine. The byte counts are the sizes of the structs there.
#include <fmt/format.h>

#include "../../../kernels/base/format.h"
#include "program.h"
#include "text.h"

namespace tiny::detail::c {
namespace {

using std::to_string;

struct StepWriter {
  Program& program;
  const Site& site;
  const View& in = site.input_views[0];
  const int size = site.view.shape.size();

  void store_struct(const char* type, const Program::Members& members, size_t bytes) {
    program.store_struct(type, site.name, members, bytes);
  }

  void call(const std::string& function) {
    program.routines.use(function + ".c");
    program.state(fmt::format("{}(&{}, {}, {})", function, site.name, joined(site.inputs, ", "),
                              site.output));
  }

  void count(const char* kind, double times = 1) { program.work[kind] += times * size; }
  void count_rescaled(const char* kind) {
    count(kind);
    count(program.is_plain ? "plain output" : "rescaled code");
  }

  std::string store_table(const Table& table, const std::string& name) {
    program.store(number_array("uint8_t " + name, table), table.size());
    return name;
  }

  void operator()(const ProductOp& op) {
    (program.is_plain ? add_plain_product : add_fast_product)(program, op, site);
  }

  void operator()(const MaxPoolOp& op) {
    store_struct(
        "pooling",
        {{"in", braced(in)}, {"out", braced(site.view)}, {"window", braced(op.pool.window)}}, 80);
    call("max_pool");
    count("pooled code", op.pool.window.kernel.area());
  }

  void operator()(const AverageOp& op) {
    const IntegerAverage& average = op.average;
    std::vector<std::string> divisors;
    for (const Rescale rescale : average.rescales) {
      divisors.push_back(fmt::format("{{{}, {}}}", rescale.multiplier, shift_of(rescale)));
    }
    program.store(array("struct divisor " + site.name + "_divisors", divisors),
                  8 * divisors.size());
    store_struct("average",
                 {{"pool", fmt::format("{{{}, {},\n    {}}}", braced(in), braced(site.view),
                                       braced(average.pool.window))},
                  {"in_zero_point", to_string(average.input.zero_point)},
                  {"grid", braced(average.output)},
                  {"by_area", divisors.size() > 1 ? "1" : "0"},
                  {"divisors", site.name + "_divisors"}},
                 92);
    call("average_pool");
    const bool is_slow = program.is_plain || average.rescales.back().shift < 33;
    count(is_slow ? "plain output" : "rescaled code");
    count("pooled code", average.pool.window.kernel.area());
  }

  void operator()(const UpsampleOp& op) {
    store_struct("upsampling",
                 {{"in", braced(in)}, {"out", braced(site.view)}, {"factor", braced(op.factor)}},
                 56);
    call("upsample");
    count("copied code");
  }

  void operator()(const ReshapeOp&) {
    if (site.inputs[0] == site.output) return;
    program.state(fmt::format("memcpy({}, {}, {})", site.output, site.inputs[0], size));
    count("looked-up code");
  }

  void operator()(const PickOp& op) {
    program.add_copy(site.name, in.picked_by(op), site.view, site.inputs[0], site.output);
  }

  void operator()(const ConcatOp& op) {
    for (int i = 0, channel = 0; i < std::ssize(op.inputs); channel += op.inputs[i++].channels) {
      const std::string name = fmt::format("{}_{}", site.name, i + 1);
      program.add_copy(name, site.input_views[i],
                       {op.inputs[i], site.view.steps, site.view.place({0, channel, 0, 0})},
                       site.inputs[i], site.output, store_table(op.tables[i], name + "_table"));
    }
  }

  void operator()(const TfliteAddOp& op) {
    const auto term = [](const TfliteAddOp::Term& one) {
      return fmt::format("{{{}, {}, {}}}", one.rescale.multiplier, shift_of(one.rescale),
                         one.zero_point);
    };
    store_struct("fine_addition",
                 {{"size", to_string(size)},
                  {"multiplier", to_string(op.rescale.multiplier)},
                  {"a", term(op.terms[0])},
                  {"b", term(op.terms[1])},
                  {"shift", shift_of(op.rescale)},
                  {"grid", braced(op.output)}},
                 28);
    call("add_tflite");
    count_rescaled("finely added code");
  }

  void operator()(const AddOp& op) {
    std::vector<std::string> terms(site.inputs.size());
    for (size_t i = 0; i < terms.size(); ++i) {
      terms[i] = fmt::format("{{{}, {}}}", op.add.multipliers[i], op.add.inputs[i].zero_point);
    }
    program.store(array("struct term " + site.name + "_terms", terms), 8 * terms.size());
    store_struct("addition",
                 {{"size", to_string(size)},
                  {"count", to_string(terms.size())},
                  {"shift", to_string(op.add.shift)},
                  {"grid", braced(op.add.output)},
                  {"terms", site.name + "_terms"}},
                 16);
    program.routines.use("add.c");
    // In a block of its own, so that the lists of several sums share their room on the stack.
    program.statements += fmt::format("  {{\n    const uint8_t *const terms[] = {{{}}};\n  ",
                                      joined(site.inputs, ", "));
    program.state(fmt::format("add(&{}, terms, {})", site.name, site.output));
    program.statements += "  }\n";
    program.calls += static_cast<int>(terms.size());
    count("added code", 1.0 + std::ssize(terms));
  }

  void operator()(const MulOp& op) {
    store_struct("multiplication",
                 {{"a", braced(in.broadcast())},
                  {"b", braced(site.input_views[1].broadcast())},
                  {"out", braced(site.view)},
                  {"multiplier", to_string(op.rescale.multiplier)},
                  {"shift", shift_of(op.rescale)},
                  {"a_zero_point", to_string(op.a_zero_point)},
                  {"b_zero_point", to_string(op.b_zero_point)},
                  {"grid", braced(op.output)}},
                 84);
    call("multiply");
    count_rescaled("multiplied code");
  }

  void operator()(const TableOp& op) {
    program.routines.use("look_up.c");
    program.state(fmt::format("look_up({}, {}, {}, {})",
                              store_table(op.table, site.name + "_table"), size, site.inputs[0],
                              site.output));
    count("looked-up code");
  }

  void operator()(const SoftmaxOp& op) {
    const IntegerSoftmax& softmax = op.softmax;
    program.store(number_array("uint16_t " + site.name + "_exponentials", softmax.exponentials),
                  512);
    store_struct("softening",
                 {{"shape", braced(in)},
                  {"multiplier", to_string(softmax.rescale.multiplier)},
                  {"shift", to_string(softmax.rescale.shift)},
                  {"grid", braced(softmax.output)},
                  {"exponentials", site.name + "_exponentials"}},
                 36);
    call("softmax");
    count_rescaled("softmax code");
  }
};

}  // namespace

void Program::add(const IntegerOp& op, const Site& site) {
  std::visit(StepWriter{*this, site}, op);
}

void Program::add_copy(const std::string& name, const View& from, const View& to,
                       const std::string& input, const std::string& output,
                       const std::string& table) {
  store_struct("picking", name, {{"in", braced(from)}, {"out", braced(to)}, {"table", table}}, 52);
  routines.use("pick.c");
  state(fmt::format("pick(&{}, {}, {})", name, moved_by(input, from.first),
                    moved_by(output, to.first)));
  work["picked code"] += to.shape.size();
}

}  // namespace tiny::detail::c
