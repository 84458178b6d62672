// What an integer operation gets by default, and its plain form against its tuned one.
#include "../../layers/integer/add.h"
#include "../../tiny/graph/frozen_graph.h"
#include "specimens.h"

namespace {

using namespace tiny;

struct NewOp final : detail::IntegerOp {
  using IntegerOp::IntegerOp;
  void run(const detail::OpCall&) const override {}
  detail::OpRule rule(detail::Index) const override { return {}; }
};

TEST_CASE("an exporter refuses by name an operation that it does not list") {
  const detail::OpEnds ends{{{3}, {3}}, {3}, {{{}, {}}, {}}};
  int written = 0;
  const auto write = [&](const detail::AddOp&) { ++written; };
  detail::export_op<detail::AddOp>(detail::AddOp(ends), "add", "C", write);
  CHECK_THROWS_WITH_AS(detail::export_op<detail::AddOp>(NewOp(ends), "new", "C", write),
                       "tiny cannot write a \"new\" layer as C", Error);
  CHECK(written == 1);
}

// The codes that one output of a link has read, by its op's `reach`.
std::vector<detail::CodeRead> codes_read(const detail::IntegerOp& op,
                                         const std::vector<QuantizedTensor>& inputs, int output) {
  std::vector<detail::CodeRead> codes;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const detail::Reach reach = op.reach(i);
    reach.taps.for_each([&](detail::Index tap) {
      const detail::Index at = reach.starts[output] + tap;
      if (!is_inside(op.inputs[i], at)) return;
      codes.push_back({i, inputs[i].code(planar_offset(op.inputs[i], at))});
    });
  }
  return codes;
}

TEST_CASE("an operation's reach and its sum give the codes that it writes") {
  int sums = 0, copies = 0;
  test::for_each_specimen([&](const test::Specimen& specimen) {
    Network net = specimen.make({});
    net.forward(specimen.batch(), Mode::train);
    const FrozenModel model = freeze(net);
    Workspace workspace;
    Tensor output;
    model.run(specimen.batch(), output, workspace);
    const detail::FrozenGraph& graph = detail::graph_of(model);
    const auto codes_of = [&](int link) { return model.codes(graph.wiring[link].name, workspace); };
    for (int link = 1; link < graph.wiring.size(); ++link) {
      const detail::IntegerOp& op = graph.op(link);
      const Quantization& grid = op.grids.output;
      std::vector<QuantizedTensor> inputs;
      for (const int from : graph.wiring[link].inputs) inputs.push_back(codes_of(from));
      const QuantizedTensor written = codes_of(link);
      for (int i = 0; i < op.output.size() && !graph.product(link); ++i) {
        const std::vector<detail::CodeRead> read = codes_read(op, inputs, i);
        if (const auto sum = op.sum(read, detail::Walk::over(op.output)[i])) {
          const int64_t code =
              sum->zero_point.value_or(grid.zero_point) + sum->rescale.apply(sum->value);
          REQUIRE(written.code(i) == std::clamp<int64_t>(code, grid.min_code, grid.max_code));
          ++sums;
        } else if (graph.wiring[link].kind->moves_values()) {
          int largest = 0;  // of a max pool's window, or the one code that a gather copies
          for (const detail::CodeRead one : read) largest = std::max(largest, one.code);
          REQUIRE(written.code(i) == largest);
          ++copies;
        }
      }
    }
  });
  CHECK(sums > 100);
  CHECK(copies > 100);
}

}  // namespace
