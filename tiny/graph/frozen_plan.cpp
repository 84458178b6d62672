#include "frozen_plan.h"

#include <numeric>

#include "../../layers/integer/mul.h"
#include "../../layers/integer/table.h"
#include "frozen_graph.h"
#include "slots.h"

namespace tiny::detail {

FrozenPlan::FrozenPlan(const FrozenGraph& graph) : tasks_(1) {
  for (int i = 1; i < graph.wiring.size(); ++i) {
    tasks_.push_back({&graph.op(i), graph.wiring[i].inputs});
  }
  join_tables();
  choose_followers();
  choose_slots();
}

std::vector<int> FrozenPlan::count_readers() const {
  std::vector<int> readers(tasks_.size());
  for (const Task& task : tasks_) {
    for (const int input : task.inputs) ++readers[input];
  }
  return readers;
}

void FrozenPlan::join_tables() {
  const std::vector<int> readers = count_readers();
  for (Task& task : tasks_) {
    const MulOp* product = task.op ? task.op->as<MulOp>() : nullptr;
    for (int side = 0; product && side < 2; ++side) {
      const int gate = task.inputs[side], x = task.inputs[1 - side];
      const TableOp* f = gate > 0 ? tasks_[gate].op->as<TableOp>() : nullptr;
      if (!f || tasks_[gate].inputs[0] != x || readers[gate] > 1) continue;
      Table codes{}, joined{};
      std::iota(codes.begin(), codes.end(), 0);
      IntegerMul of_all_codes = product->mul;
      of_all_codes.shapes = {{256}, {256}, {256}};
      of_all_codes.run(1, (side == 0 ? f->table : codes).data(),
                       (side == 0 ? codes : f->table).data(), joined.data());
      const OpEnds ends{f->inputs, f->output, {f->grids.inputs, product->grids.output}};
      task = {joined_tables_.emplace_back(std::make_unique<TableOp>(ends, joined)).get(), {x}};
      tasks_[gate] = {};
      break;
    }
  }
}

void FrozenPlan::choose_followers() {
  const std::vector<int> readers = count_readers();
  const auto can_lead = [&](int link) {
    const ProductOp* product = link > 0 ? tasks_[link].op->as<ProductOp>() : nullptr;
    return product && product->rows == 0 && readers[link] == 1;
  };
  for (int i = 1; i < std::ssize(tasks_); ++i) {
    Task& task = tasks_[i];
    if (!task.op || task.op->parts() == Parts::none) continue;
    // When the last input is written, the others are ready.
    const std::vector<int> leaders =
        task.op->parts() == Parts::of_each_input
            ? task.inputs
            : std::vector{*std::max_element(task.inputs.begin(), task.inputs.end())};
    task.follows = std::all_of(leaders.begin(), leaders.end(), can_lead);
    for (const int leader : leaders) {
      if (task.follows) tasks_[leader].follower = i;
    }
  }
}

void FrozenPlan::choose_slots() {
  std::vector<int> readers = count_readers();
  Slots slots;
  const auto take_slot = [&](Task& task) {
    if (task.slot < 0) task.slot = slots.take(task.op->output.size());
  };
  for (Task& task : tasks_) {
    if (!task.op) continue;
    take_slot(task);
    if (task.follower > 0) {
      Task& follower = tasks_[task.follower];
      if (follower.op->as<TableOp>()) follower.slot = task.slot;  // it can work in place
      take_slot(follower);
    }
    for (const int input : task.inputs) {
      const int slot = tasks_[input].slot;
      if (--readers[input] == 0 && input > 0 && slot != task.slot) slots.give_back(slot);
    }
  }
  slot_sizes_ = slots.keys();
}

void FrozenPlan::start(int batch, FrozenBuffers& buffers) const {
  if (buffers.slots.size() < slot_sizes_.size()) buffers.slots.resize(slot_sizes_.size());
  for (size_t i = 0; i < slot_sizes_.size(); ++i) {
    buffers.slots[i].resize(batch * slot_sizes_[i]);
  }
}

uint8_t* FrozenPlan::codes(int link, FrozenBuffers& buffers) const {
  return (link == 0 ? buffers.codes[0] : buffers.slots[tasks_[link].slot]).data();
}

OpCall FrozenPlan::call_for(int link, int batch, FrozenBuffers& buffers, InputList& inputs) const {
  const std::vector<int>& links = tasks_[link].inputs;
  for (size_t i = 0; i < links.size(); ++i) inputs[i] = codes(links[i], buffers);
  return {
      batch, {inputs.data(), links.size()}, codes(link, buffers), buffers.scratch, buffers.spare};
}

void FrozenPlan::run_task(int link, int batch, FrozenBuffers& buffers) const {
  const Task& task = tasks_[link];
  if (!task.op || task.follows) return;
  InputList inputs, next_inputs;
  OpCall call = call_for(link, batch, buffers, inputs);
  if (task.follower == 0) return task.op->run(call);

  const Task& next = tasks_[task.follower];
  const OpCall next_call = call_for(task.follower, batch, buffers, next_inputs);
  const auto input = static_cast<int>(std::find(next.inputs.begin(), next.inputs.end(), link) -
                                      next.inputs.begin());
  const auto follow = [&](int64_t first, int count) {
    next.op->run_part(next_call, input, first, count);
  };
  const JoinedPass after = follow;
  call.after = &after;
  task.op->run(call);
}

}  // namespace tiny::detail
