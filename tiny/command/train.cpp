#include "../training/train.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>

#include "../../kernels/machine.h"
#include "../explain/report.h"
#include "../files/disk.h"
#include "../training/names.h"
#include "command.h"
#include "json.h"
#include "paths.h"
#include "terminal.h"
#include "train_setup.h"

namespace tiny::command {
namespace {

std::atomic<bool> interrupted;  // the signal may arrive on any of the kernels' threads

// Too high a learning rate does not always end in infinity. It may just kill every ReLU.
bool has_collapsed(const Evaluation& test) {
  const std::vector<int>& answers = test.predictions;
  return answers.size() > 1 && test.accuracy < 1 &&
         std::count(answers.begin(), answers.end(), answers[0]) == std::ssize(answers);
}

class Train : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("NET", setup_.net,
                         "A network file, a model to fine-tune, or a preset:\n"
                         "mlp, lenet, convnet, autoencoder or resnet");
    arguments.heading("The run");
    arguments.text("--data", "PATH", setup_.data_path, "A file or a folder (the MNIST sample)");
    arguments.text("--out", "MODEL", out_, "Saved after each epoch, and on Ctrl-C");
    arguments.flag("--resume", options_.resume, "Go on from MODEL if it exists");
    arguments.text("--report", "FILE.html", report_path_, "Plots of the run, after each epoch");
    arguments.integer("--epochs", options_.epochs, 1, 1000000, "Passes over the data (5)");
    arguments.integer("--batch", options_.batch_size, 1, INT32_MAX, "Samples a step (64)");
    arguments.integer("--seed", setup_.seed, 0, INT64_MAX, "Decides all that is random (1)");

    arguments.heading("Learning");
    arguments.choice<OptimizerKind>("--optimizer", optimizer_kind_, detail::optimizer_names,
                                    "How gradients become updates (adam)");
    arguments.real("--lr", optimizer_.learning_rate, 1e-38, 1e38, "Learning rate (0.002 for adam)");
    arguments.real("--momentum", optimizer_.momentum, 0, 0.9999, "Also Adam's beta1 (0.9)");
    arguments.real("--weight-decay", optimizer_.weight_decay, 0, 1e6,
                   "Pulls weights towards 0 (0; 0.01 for adamw)");
    Schedule& schedule = options_.schedule;
    arguments.choice<ScheduleKind>("--schedule", schedule.kind, detail::schedule_names,
                                   "How the rate falls (linear, to 0)");
    arguments.real("--warmup", schedule.warmup_epochs, 0, 1e6,
                   "Epochs in which it first rises (0)");
    arguments.integer("--step-epochs", step_epochs_, 1, 1000000, "For step: how often (2)");
    arguments.real("--step-factor", step_factor_, 0, 1, "For step: by what factor (0.1)");
    arguments.choice<LossKind>("--loss", options_.loss, detail::loss_names,
                               "What to minimize (cross-entropy for classes, else mse)");

    arguments.heading("Data");
    setup_.declare_data(arguments);
    arguments.integer("--shift", options_.augmentation.shift, 0, INT32_MAX,
                      "Move pictures at random by up to N pixels (0)");
    arguments.flag("--flip", options_.augmentation.flip, "Mirror half of the pictures");
    arguments.heading("Network and arithmetic");
    setup_.declare_network(arguments);
  }

  Status run(bool json) override {
    if (options_.resume && out_.empty()) throw UsageError("--resume needs --out, to resume from");
    settle_schedule();
    if (!out_.empty()) check_model_path(out_);
    if (!report_path_.empty()) {
      check_page_path(report_path_);
      report_.emplace(std::filesystem::path(setup_.net).filename(), options_.epochs);
    }
    TrainSetup::Result setup = setup_.load();
    text_ = json ? stderr : stdout;
    const std::vector<EpochResult> epochs = train_on(setup);

    if (json) print_json(json_of(epochs, setup.network));
    if (stopped_) {
      write_report(setup.network);
      note(out_.empty()
               ? "Stopped. Nothing was saved, as there is no --out."
               : fmt::format("Stopped, and saved {}. The same command with --resume goes on.",
                             out_));
      return Status::interrupted;
    }
    if (epochs.empty()) {
      note(fmt::format("{} has had its {} already.", out_, counted(options_.epochs, "epoch")));
    } else if (!out_.empty()) {
      fmt::print(text_, "Saved {}\n", printable(out_));
    }
    if (!epochs.empty() && has_collapsed(epochs.back().test)) {
      note("The model gives every test sample the same class. Try a lower --lr, or more epochs.");
    }
    return Status::done;
  }

 private:
  void settle_schedule() {
    Schedule& schedule = options_.schedule;
    if (schedule.warmup_epochs > options_.epochs) {
      throw UsageError("--warmup must not be longer than --epochs");
    }
    if ((step_epochs_ || step_factor_) && schedule.kind != ScheduleKind::step) {
      throw UsageError("--step-epochs and --step-factor need --schedule step; add that");
    }
    schedule.step_epochs = step_epochs_.value_or(schedule.step_epochs);
    schedule.step_factor = step_factor_.value_or(schedule.step_factor);
  }

  std::vector<EpochResult> train_on(TrainSetup::Result& setup) {
    ProgressBar bar;
    bool has_begun = false;
    options_.optimizer = Optimizer(optimizer_kind_, optimizer_);
    options_.seed = setup_.seed.value_or(1);
    options_.checkpoint = out_;
    options_.after_batch = [&](const BatchResult& batch, const Network& network) {
      // Only now is it certain that nothing is wrong with the input.
      if (!std::exchange(has_begun, true)) introduce(setup, batch);
      if (report_) report_->after_batch(batch, network);
      if (!bar.is_due()) return;
      bar.show(epoch_name(batch.epoch), 1.0 * batch.batch / batch.batches,
               fmt::format("loss {:#.4g}", batch.mean_loss));
    };
    options_.after_epoch = [&](const EpochResult& epoch, const Network& network) {
      bar.clear();
      print_epoch(epoch, network.info().task);
      saved_epochs_ = epoch.epoch;
      if (report_) report_->after_epoch(epoch);
      write_report(network);
    };
    options_.should_stop = [&] { return stopped_ = interrupted; };
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });

    try {
      return train(setup.network, setup.data, options_);
    } catch (const Divergence& error) {
      write_report(setup.network);  // it shows how things went wrong
      if (out_.empty()) throw;
      if (saved_epochs_ == 0) detail::fail("{} ({} was not changed)", error.what(), out_);
      detail::fail("{} ({} keeps the model of epoch {})", error.what(), out_, saved_epochs_);
    }
  }

  void write_report(const Network& network) const {
    if (report_) detail::replace_file(report_path_, report_->page(network));
  }

  void introduce(const TrainSetup::Result& setup, const BatchResult& first) const {
    note_data(setup_.data_path, setup.data);
    if (setup.found_digits) {
      note("The pictures are made as MNIST's are, so predict will clean up new ones too.");
    }
    if (out_.empty()) note("The model will not be saved; --out names a file for it.");
    note(fmt::format("Training {} in {} on {} of {} ({}, {})", setup_.net,
                     to_string(setup.network.precision().arithmetic),
                     counted(setup.data.train.size(), "sample"),
                     to_string(setup.data.train.shape()), isa(), counted(threads(), "thread")));
    if (first.epoch > 1 || first.batch > 1) {
      note(fmt::format("Resuming {} at epoch {}, batch {}", out_, first.epoch, first.batch));
    }
  }

  std::string epoch_name(int epoch) const {
    const std::string last = std::to_string(options_.epochs);
    return fmt::format("epoch {:{}}/{}", epoch, last.size(), last);
  }

  void print_epoch(const EpochResult& epoch, Task task) const {
    std::string score;
    if (epoch.test.samples > 0) {
      score = task == Task::classify
                  ? fmt::format("  test accuracy {:6.2f}%", 100 * epoch.test.accuracy)
                  : fmt::format("  test mse {:<#8.4g}", epoch.test.mse);
    }
    fmt::print(text_, "{}  loss {:<#8.4g}{}  {:.1f} s\n", epoch_name(epoch.epoch), epoch.loss,
               styled(score, Style::bold, text_), epoch.train_seconds);
    std::fflush(text_);
  }

  static Json json_of(const std::vector<EpochResult>& epochs, const Network& network) {
    const bool classifies = network.info().task == Task::classify;
    Json list = Json::array();
    for (const EpochResult& epoch : epochs) {
      const double score = classifies ? epoch.test.accuracy : epoch.test.mse;
      list.push_back({{"epoch", epoch.epoch},
                      {"loss", epoch.loss},
                      {classifies ? "test_accuracy" : "test_mse",
                       epoch.test.samples > 0 ? Json(score) : Json()},
                      {"train_seconds", epoch.train_seconds}});
    }
    return {{"isa", isa()},
            {"threads", threads()},
            {"arithmetic", to_string(network.precision().arithmetic)},
            {"epochs", list}};
  }

  TrainSetup setup_;
  std::string out_, report_path_;
  std::optional<detail::TrainingReport> report_;
  TrainOptions options_;
  OptimizerKind optimizer_kind_ = OptimizerKind::adam;
  OptimizerOptions optimizer_;
  std::optional<int> step_epochs_;
  std::optional<double> step_factor_;

  std::FILE* text_ = stdout;  // where the lines for people go
  bool stopped_ = false;
  int saved_epochs_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_train() { return std::make_unique<Train>(); }

}  // namespace tiny::command
