#include "report.h"

#include <cmath>

#include "../../layers/linear.h"
#include "../files/disk.h"
#include "../graph/graph.h"
#include "../training/names.h"
#include "page.h"

namespace tiny::detail {
namespace {

// A gradient that a ReLU or a max pool has already made 0 is not counted as rounded to 0.
float share_rounded_to_zero(const GradientCodes& rounded) {
  const Images<uint8_t> codes = rounded.images();
  const int size = static_cast<int>(rounded.given().dims.size());
  const float* gradient = rounded.given().gradient;
  int before = 0, after = 0;  // how many gradients are not 0, before and after rounding
  if (const uint8_t* mask = rounded.given().mask) {  // a test inside the loop would slow it
    for (int i = 0; i < size; ++i) before += (gradient[i] != 0) & mask[i];
  } else {
    for (int i = 0; i < size; ++i) before += gradient[i] != 0;
  }
  for (int64_t i = 0, end = rounded.size(); i < end; ++i)
    after += codes.data[i] != codes.zero_point;
  return before > 0 ? static_cast<float>(before - after) / static_cast<float>(before) : 0;
}

std::string loss_in_words(LossKind loss, const ModelInfo& info) {
  if (loss == LossKind::automatic) {
    loss = info.task == Task::classify ? LossKind::cross_entropy : LossKind::mean_squared_error;
  }
  return fmt::format("{}{}", info.recipe.output.empty() ? "" : "scaled ",
                     name_of(loss, loss_names));
}

}  // namespace

TrainingReport::TrainingReport(std::string title, const Trainee& trainee, const Data& data,
                               const TrainOptions& options)
    : network_(trainee.network()) {
  record_.title = std::move(title);
  record_.arithmetic = network_ ? to_string(network_->precision().arithmetic) : "integer";
  record_.loss_name = loss_in_words(options.loss, trainee.info());
  record_.fingerprint = fingerprint_of_run(trainee, data, options);
  record_.task = trainee.info().task;
  record_.planned_epochs = options.epochs;
  record_.epoch_batches = data.train.batches(options.batch_size).size();
  record_.patience = options.patience;
  record_.test_samples = data.test.size();
  if (!network_) return;
  const Graph& graph = graph_of(*network_);
  for (int i = 0; i < graph.wiring.size(); ++i) {
    if (graph.range_owner(i) != i) continue;
    nodes_.push_back(i);
    record_.layers.push_back(graph.wiring[i].name);
  }
}

void TrainingReport::resume(const RunState& run, const std::filesystem::path& earlier_page) {
  record_.epochs_done = run.epochs_done;
  record_.batches_done = run.batches_done;
  record_.kept_epoch = run.best ? run.best->epoch : 0;
  if (record_.step() == 0) return;  // there was no checkpoint
  std::string earlier;
  try {
    earlier = read_file(earlier_page, 256 << 20);
  } catch (const Error&) {  // the page says that the history is missing
  }
  record_.resume(data_in_page(earlier));
}

void TrainingReport::after_batch(const BatchResult& batch) {
  record_.batches_done = batch.batch;
  record_.mean_loss = batch.mean_loss;
  record_.add(RunRecord::Point{.step = record_.step(), .loss = batch.loss});
  RunRecord::Point& point = record_.points.back();
  for (const int node : nodes_) {
    RunRecord::LayerState& layer = point.layers.emplace_back();
    if (const auto& range = graph_of(*network_).observer(node).average) {
      layer = {range->min, range->max};
    }
  }
  // After an epoch's last batch the model is scored, and that overwrites the gradients.
  owes_gradients_ = !record_.keeps(point) && batch.batch < batch.batches;
  if (!owes_gradients_) measure_gradients(point);
}

void TrainingReport::after_epoch(const EpochResult& epoch) {
  record_.epochs_done = epoch.epoch;
  record_.batches_done = 0;
  record_.kept_epoch = epoch.best_epoch;
  RunRecord::Epoch entry{epoch.epoch, epoch.loss};
  if (epoch.validation.samples > 0) entry.validation_loss = epoch.validation_loss;
  if (epoch.test.samples > 0) {
    entry.score = record_.task == Task::classify  ? epoch.test.accuracy
                  : record_.task == Task::regress ? std::sqrt(epoch.test.mse)
                                                  : epoch.test.mse;
  }
  record_.add(entry);
}

void TrainingReport::before_stopping() {
  if (std::exchange(owes_gradients_, false)) measure_gradients(record_.points.back());
}

void TrainingReport::end(RunStatus status, std::string message) {
  record_.status = status;
  record_.message = std::move(message);
  owes_gradients_ = false;  // a batch that diverged has overwritten the gradients
}

void TrainingReport::measure_gradients(RunRecord::Point& point) const {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Graph& graph = graph_of(*network_);
    const Node& node = graph.nodes[nodes_[i]];
    if (!node.has_gradient || node.context.arithmetic() != Arithmetic::int8) continue;
    if (const auto* layer = dynamic_cast<const LinearLayer*>(graph.wiring[nodes_[i]].layer.get())) {
      point.layers[i].lost = share_rounded_to_zero(layer->gradient_codes());
    }
  }
}

std::string TrainingReport::json() const {
  if (!owes_gradients_) return record_.json();
  RunRecord whole = record_;
  measure_gradients(whole.points.back());
  return whole.json();
}

std::string TrainingReport::page() const { return with_json(report_html, json()); }

}  // namespace tiny::detail
