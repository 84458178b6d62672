// Writes each kind of step as a call of its C routine. The byte counts are the sizes of the
// routine's structs.
#include "../../../layers/integer/add.h"
#include "../../../layers/integer/bilinear.h"
#include "../../../layers/integer/concat.h"
#include "../../../layers/integer/gather.h"
#include "../../../layers/integer/mul.h"
#include "../../../layers/integer/pooling.h"
#include "../../../layers/integer/softmax.h"
#include "../../../layers/integer/table.h"
#include "program.h"
#include "transformer_steps.h"

namespace tiny::detail::c {
namespace {

struct StepWriter {
  Program& program;
  const Site& site;
  const View& in = site.input_views[0];
  const int size = site.view.shape.size();

  void store_struct(const char* type, const Program::Members& members, size_t bytes) {
    program.store_struct(type, site.name, members, bytes);
  }

  void call(const std::string& routine) {
    program.state(program.call(routine, "&" + site.name, joined(site.inputs, ", "), site.output));
  }

  // A price is the instructions for one output, on a Cortex-M0 and on a Cortex-M4.
  void count(Instructions price, double times = 1) { program.spend(price, times * size); }
  void count_rescaled(Instructions price, bool is_slow = false) {
    count(price);
    program.work[program.is_plain || is_slow ? "plain output" : "rescaled code"] += size;
  }

  void operator()(const ProductOp& op) {
    if (has_grouped_weights(op)) return add_grouped_product(program, op, site);
    (program.is_plain ? add_plain_product : add_fast_product)(program, op, site);
  }

  void operator()(const MaxPoolOp& op) {
    store_struct("pooling",
                 {{"in", in}, {"out", site.view}, {"window", site.window.value_or(op.pool.window)}},
                 80);
    call("max_pool");
    count({9.5, 6.5}, op.pool.window.kernel.area());
  }

  void operator()(const AverageOp& op) {
    const IntegerAverage& average = op.average;
    std::vector<std::string> divisors;
    divisors.reserve(average.rescales.size());
    for (const Rescale rescale : average.rescales) {
      divisors.push_back(braced(rescale.multiplier, shift_of(rescale)));
    }
    store_struct(
        "average",
        {{"pool", fmt::format("{{{}, {},\n    {}}}", as_c(in), as_c(site.view),
                              as_c(site.window.value_or(average.pool.window)))},
         {"in_zero_point", average.input.zero_point},
         {"grid", average.output},
         {"by_area", divisors.size() > 1},
         {"divisors", program.store_structs("divisor", site.name + "_divisors", divisors, 8)}},
        92);
    call("average_pool");
    const int area = average.pool.window.kernel.area();
    count_rescaled({9.5 * area, 6.5 * area}, average.rescales.back().shift < 33);
  }

  void operator()(const BilinearOp& op) {
    const auto store = [&](const char* suffix, const std::vector<Neighbours>& all) {
      std::vector<std::string> texts;
      texts.reserve(all.size());
      for (const Neighbours& two : all) texts.push_back(braced(two.first, two.second, two.weight));
      return program.store_structs("neighbours", site.name + suffix, texts, 12);
    };
    store_struct("interpolation",
                 {{"in", in},
                  {"out", site.view},
                  {"multiplier", op.rescale.multiplier},
                  {"shift", op.rescale.shift},
                  {"in_zero_point", op.grids.inputs[0].zero_point},
                  {"grid", op.grids.output},
                  {"rows", store("_rows", op.plan.rows)},
                  {"columns", store("_columns", op.plan.columns)}},
                 68);
    call("bilinear");
    count_rescaled({60, 35});
  }

  void operator()(const GatherOp& op) {
    if (!op.gather.is_reshape()) {
      const Gather gather = site.walk ? Gather(in.shape, site.view.shape, *site.walk) : op.gather;
      program.add_copy(site.name, gather.loops(in.steps, site.view.steps),
                       moved_by(site.inputs[0], in.place(gather.walk().first)), site.output);
    } else if (site.inputs[0] != site.output) {
      program.state(fmt::format("memcpy({}, {}, {})", site.output, site.inputs[0], size));
      count({6, 5});
    }
  }

  void operator()(const ConcatOp& op) {
    for (int i = 0; i < std::ssize(op.inputs); ++i) {
      const std::string name = fmt::format("{}_{}", site.name, i + 1);
      program.add_copy(name, same_places(site.input_views[i], site.view), site.inputs[i],
                       moved_by(site.output, site.view.place({.c = op.first_channel(i)})),
                       program.store_numbers("uint8_t", name + "_table", op.tables[i]));
    }
  }

  void add_rounded_terms(const IntegerAdd& add) {
    const auto term = [&](int i) {
      return braced(add.factors[i].multiplier, shift_of(add.factors[i]), add.inputs[i].zero_point);
    };
    store_struct("fine_addition",
                 {{"size", size},
                  {"multiplier", add.rescale.multiplier},
                  {"a", term(0)},
                  {"b", term(1)},
                  {"shift", shift_of(add.rescale)},
                  {"grid", add.output}},
                 28);
    call("add_tflite");
    count_rescaled({213, 85});
  }

  void operator()(const AddOp& op) {
    if (op.add.rounds_terms) return add_rounded_terms(op.add);
    std::vector<std::string> terms(site.inputs.size());
    for (size_t i = 0; i < terms.size(); ++i) {
      terms[i] = braced(op.add.factors[i].multiplier, op.add.inputs[i].zero_point);
    }
    store_struct("addition",
                 {{"size", size},
                  {"count", terms.size()},
                  {"shift", op.add.rescale.shift},
                  {"grid", op.add.output},
                  {"terms", program.store_structs("term", site.name + "_terms", terms, 8)}},
                 16);
    // Each list of terms is in its own block, so that several additions can use the same stack
    // space.
    program.statements += fmt::format("  {{\n    const uint8_t *const terms[] = {{{}}};\n  ",
                                      joined(site.inputs, ", "));
    program.state(program.call("add", "&" + site.name, "terms", site.output));
    program.statements += "  }\n";
    program.calls += static_cast<int>(terms.size());
    count({5.6, 4}, 1.0 + std::ssize(terms));
  }

  void operator()(const MulOp& op) {
    store_struct("multiplication",
                 {{"a", in.broadcast()},
                  {"b", site.input_views[1].broadcast()},
                  {"out", site.view},
                  {"multiplier", op.mul.rescale.multiplier},
                  {"shift", shift_of(op.mul.rescale)},
                  {"a_zero_point", op.mul.a_zero_point},
                  {"b_zero_point", op.mul.b_zero_point},
                  {"grid", op.grids.output}},
                 84);
    call("multiply");
    count_rescaled({23, 12});
  }

  void operator()(const TableOp& op) {
    const std::string table = program.store_numbers("uint8_t", site.name + "_table", op.table);
    program.state(program.call("look_up", table, size, site.inputs[0], site.output));
    count({6, 5});
  }

  void operator()(const SoftmaxOp& op) {
    const IntegerSoftmax& softmax = op.softmax;
    const std::string table =
        program.store_numbers("uint16_t", site.name + "_exponentials", softmax.exponentials);
    store_struct("softening",
                 {{"shape", in},
                  {"multiplier", softmax.rescale.multiplier},
                  {"shift", softmax.rescale.shift},
                  {"grid", softmax.output},
                  {"exponentials", table}},
                 36);
    call("softmax");
    count_rescaled({151, 39});
  }

  void operator()(const NormOp& op) { add_norm(program, op, site); }
  void operator()(const AttentionOp& op) { add_attention(program, op, site); }
};

}  // namespace

void Program::add(const IntegerOp& op, std::string_view kind, const Site& site) {
  export_op<ProductOp, MaxPoolOp, AverageOp, GatherOp, ConcatOp, AddOp, MulOp, TableOp, SoftmaxOp,
            BilinearOp, NormOp, AttentionOp>(op, kind, "C", StepWriter{*this, site});
}

// A microcontroller has no cache, so the order of memory accesses does not matter. The longest loop
// is made the innermost.
void Program::add_copy(const std::string& name, std::vector<CopyLoop> loops,
                       const std::string& input, const std::string& output,
                       const std::string& table) {
  loops.resize(5, {1, 0, 0});
  std::stable_sort(loops.begin(), loops.end(), [](auto a, auto b) { return a.count < b.count; });
  std::vector<std::string> texts;
  double codes = 1;
  for (const auto [count, from, to] : loops) {
    texts.push_back(braced(count, from, to));
    codes *= count;
  }
  store_struct("gathering", name, {{"loops", "{" + joined(texts, ", ") + "}"}, {"table", table}},
               64);
  state(call("gather", "&" + name, input, output));
  spend(table == "0" ? Instructions{8, 6} : Instructions{10, 7}, codes);
  spend({40, 20}, codes / loops.back().count);
}

}  // namespace tiny::detail::c
