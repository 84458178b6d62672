// What a program's own element-wise layer becomes when frozen, so that the model loads without it.
#include "core/layer.h"
#include "describe/arrays.h"
#include "integer/table.h"

namespace tiny::detail {
namespace {

class TableLayer final : public Layer {
 public:
  void initialize(Random&) override { refuse(); }
  void forward(Inputs, Activations&, const Context&) override { refuse(); }
  void backward(Inputs, const Activations&, Gradients, const Context&) override { refuse(); }

  OpPointer integer_form(const Grids& grids, const Arrays& arrays) const override {
    return make_op<TableOp>(grids, read_table(arrays));
  }

 private:
  [[noreturn]] static void refuse() { fail("only a frozen model can hold a table"); }
};

}  // namespace

Table read_table(const Arrays& arrays) {
  check_array_names(arrays, words("table"));
  Table table{};
  std::copy_n(read_array<uint8_t>(arrays, "table", {256}).begin(), 256, table.begin());
  return table;
}

const LayerKind table_kind{.name = "table", .make = make<TableLayer>, .has_frozen_arrays = true};

}  // namespace tiny::detail
