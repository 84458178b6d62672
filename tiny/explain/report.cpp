#include "report.h"

#include <cmath>

#include "../../layers/linear.h"
#include "../files/disk.h"
#include "../graph/graph.h"
#include "../training/names.h"
#include "page.h"

namespace tiny::detail {
namespace {

std::string loss_in_words(LossKind loss, const ModelInfo& info) {
  if (loss == LossKind::automatic) loss = usual_loss(info.task);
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
  if (options.steps > 0) record_.most_steps = options.steps;
  record_.patience = options.patience;
  record_.test_samples = data.test.size();
  if (!network_) return;
  const Graph& graph = graph_of(*network_);
  graph.counts_lost_gradients = true;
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
    const Graph& graph = graph_of(*network_);
    RunRecord::LayerState& state = point.layers.emplace_back();
    if (const auto& range = graph.observer(node).average) state = {range->min, range->max};
    const auto* layer = dynamic_cast<const LinearLayer*>(graph.wiring[node].layer.get());
    if (layer && graph.nodes[node].has_gradient && graph.arithmetic_of(node) == Arithmetic::int8) {
      state.lost = layer->gradient_codes().lost().value_or(RunRecord::unknown);
    }
  }
}

void TrainingReport::after_epoch(const EpochResult& epoch) {
  record_.epochs_done = epoch.epoch;
  record_.batches_done = 0;
  record_.kept_epoch = epoch.best_epoch;
  RunRecord::Epoch entry{epoch.epoch, epoch.loss};
  if (epoch.validation.samples > 0) entry.validation_loss = epoch.validation_loss;
  if (epoch.test.samples > 0) {
    entry.score = record_.task == Task::classify   ? epoch.test.accuracy
                  : record_.task == Task::generate ? epoch.test.loss
                  : record_.task == Task::segment  ? epoch.test.mean_iou
                  : record_.task == Task::regress  ? std::sqrt(epoch.test.mse)
                                                   : epoch.test.mse;
  }
  record_.add(entry);
}

void TrainingReport::set_warnings(std::vector<std::string> warnings) {
  record_.warnings = std::move(warnings);
}

void TrainingReport::end(RunStatus status, std::string message) {
  record_.status = status;
  record_.message = std::move(message);
}

std::string TrainingReport::json() const { return record_.json(); }

std::string TrainingReport::page() const { return with_json(report_html, json()); }

}  // namespace tiny::detail
