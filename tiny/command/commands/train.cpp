#include "train.h"

#include <utility>

#include "../../../kernels/runtime/machine.h"
#include "../../explain/advice.h"
#include "../../explain/scores.h"
#include "../../files/disk.h"
#include "../../learning/frozen_trainee.h"
#include "../../training/names.h"
#include "../../training/together.h"
#include "../flags/data_flags.h"
#include "../flags/values.h"
#include "recipe_table.h"

namespace tiny::command {

using detail::RunStatus;

void Train::declare(CLI::App& app) {
  app.add_option("NET", setup_.net,
                 "A network file, a model to fine-tune (also a frozen one), or a preset:\n"
                 "mlp, lenet, convnet, autoencoder, resnet, resnet20, conv1d,\n"
                 "keywords, unet, vit or gpt")
      ->required();
  app.option_defaults()->group("The run");
  app.add_option("--data", setup_.data_path, "A file or a folder (the MNIST sample)")
      ->type_name("PATH");
  app.add_option("--out", out_, "The model is saved here after each epoch, and on Ctrl-C")
      ->type_name("MODEL");
  app.add_flag("--resume", options_.resume, "Continue the run that MODEL holds, if it exists")
      ->needs("--out");
  app.add_option("--report", report_path_, "Write a page with plots, during the run")
      ->type_name("FILE.html");
  add_integer(app, "--epochs", options_.epochs, 1, 1000000,
              "Passes over the data (5; more for tables, sounds, masks, new classes)");
  add_integer(app, "--steps", options_.steps, 1, INT32_MAX,
              "Train for N batches, in place of --epochs (2000 for a text)");
  add_integer(app, "--patience", options_.patience, 0, 1000000,
              "Stop after N epochs with no gain, and keep the best model");
  add_real(app, "--validation", options_.validation, 0, 0.99,
           "The share of samples to validate on, if there is no such split");
  add_integer(app, "--batch", batch_size_, 1, INT32_MAX,
              "Samples in each step (64; 12 for a text; 4 for masks; 1 in integers)");
  add_integer(app, "--seed", setup_.seed, 0, INT64_MAX, "The seed of all random numbers (1)");

  app.option_defaults()->group(
      "Learning (text and transfer learning have other defaults: docs/training.md)");
  add_choice<OptimizerKind>(app, "--optimizer", optimizer_kind_, detail::optimizer_names,
                            "How gradients become updates (adam; sgd in integers)");
  add_real(app, "--lr", optimizer_.learning_rate, 1e-38, 1e38,
           "Learning rate (0.002 for adam; 0.01 for masks; 0.005 in integers)");
  app.add_flag("--relative-rates", options_.relative_rates,
               "Multiply each layer's rate by the size of its weights");
  add_real(app, "--momentum", optimizer_.momentum, 0, 0.9999,
           "The momentum, or Adam's beta1 (0.9)");
  add_real(app, "--weight-decay", optimizer_.weight_decay, 0, 1e6,
           "Pulls weights towards 0 (0; 0.01 for adamw)");
  add_real(app, "--clip", clip_, 0, 1e30, "Clip the gradients to this norm (0, which is off)");
  add_choice<ScheduleKind>(app, "--schedule", schedule_kind_, detail::schedule_names,
                           "How the learning rate falls (linear, to 0)");
  add_real(app, "--warmup", warmup_, 0, 1e6,
           "The learning rate rises during the first X epochs (0)");
  add_integer(app, "--step-epochs", step_epochs_, 1, 1000000,
              "With --schedule step, the rate drops every N epochs (2)");
  add_real(app, "--step-factor", step_factor_, 0, 1, "Each drop multiplies the rate by X (0.1)");
  add_choice<LossKind>(app, "--loss", options_.loss, detail::loss_names,
                       "What to minimize (cross-entropy for classes, else mse)");
  add_value(app, "--class-weights", "balanced|X,...", "How much each class counts in the loss (1)",
            [this](const std::string& text) {
              options_.balances_classes = text == "balanced";
              options_.class_weights =
                  options_.balances_classes ? std::vector<float>{} : parse_reals(text, 0, 1e30);
            });

  app.option_defaults()->group("Data");
  setup_.declare_data(app);
  add_integer(app, "--shift", options_.augmentation.shift, 0, INT32_MAX,
              "Move pictures at random by up to N pixels (0)");
  add_real(app, "--crop", crop_, 0.01, 1,
           "Random crops keep at least X of each side (1; 0.7 in transfer learning and for masks)");
  app.add_flag("--flip", options_.augmentation.flip, "Mirror half of the pictures");
  app.add_flag_callback(
      "--no-vary-sound", [this] { options_.augmentation.varies_sound = false; },
      "Do not change the timing and the noise of sounds");
  app.option_defaults()->group("Network and arithmetic");
  setup_.declare_network(app);
  app.add_flag_callback(
      "--no-master-weights", [this] { options_.master_weights = false; },
      "Make a classic mistake: round the weights after each step");
}

Status Train::run(bool json) {
  begin(json);
  while (step()) {
  }
  return finish();
}

void Train::begin(bool json) {
  json_ = json;
  earlier_warnings_ = std::ssize(warnings_printed());
  check_schedule();
  if (!team_.is_first()) report_path_.clear();
  if (!out_.empty() && team_.is_first()) setup_.check_output(out_);
  if (!report_path_.empty()) check_page_path(report_path_);
  auto saved =
      detail::read_for_all(team_, options_.resume ? detail::Checkpoint::path_to_resume(out_) : "");
  const bool holds_run = saved && !saved->training.options.empty();
  const auto resumed = holds_run ? std::optional(std::move(saved->model)) : std::nullopt;
  loaded_.emplace(setup_.load(resumed));
  settle_options();
  start_run();
  log_.emplace(text(), trainee().info().task, run_->options(), run_->chose_epochs());
  time_left_.emplace(run_->options());
  watch_run();
  begin_report();
  if (report_ && options_.resume) report_->resume(trainer_->state(), report_path_);
}

bool Train::step() {
  if (ended_) return false;
  ended_ = true;  // also if it throws
  try {
    time_left_->resume();
    ended_ = !trainer_->step();
    time_left_->pause();
  } catch (const Divergence& error) {
    fail_diverged(error);
  } catch (const Error& error) {  // such as a full disk
    report_failure(RunStatus::stopped, with_flag_names(error.message()));
    throw;
  }
  if (ended_ && stopped_) end_report(RunStatus::stopped, stopped_words());
  return !ended_;
}

Status Train::finish() {
  wants_stop_ = true;
  while (step()) {
  }
  bar_.clear();
  const std::vector<EpochResult>& epochs = trainer_->epochs();
  const int best = epochs.empty() ? 0 : epochs.back().best_epoch;
  // Without a test split, the only score is the one on the training samples.
  std::optional<Evaluation> training_score;
  if (!stopped_ && data().test.empty())
    training_score = run_->trainee().score(data().train, nullptr);
  const Task task = trainee().info().task;
  if (json_) {
    Json result = {{"isa", isa()},
                   {"threads", threads()},
                   {"arithmetic", arithmetic()},
                   {"epochs", log_->as_json(epochs)},
                   {"best_epoch", best > 0 ? Json(best) : Json()}};
    if (training_score) {
      result["training_" + detail::score_name(task)] = detail::score_value(*training_score, task);
    }
    print_json(result);
  }
  if (stopped_) {
    note(stopped_words());
    return Status::interrupted;
  }
  if (epochs.empty()) {
    note(fmt::format("{} has already been trained for all of its epochs.", out_));
    if (report_) report_->end(RunStatus::finished);
    if (!std::filesystem::exists(report_path_)) write_report();
    return Status::done;
  }
  if (best > 0)
    log_->print_kept(epochs.back(), data().test.empty()
                                        ? Evaluation{}
                                        : run_->trainee().score(data().test, nullptr));
  if (training_score) {
    fmt::print(text(),
               "Training score: {} on the {} that it learned from; new data may score lower\n",
               detail::score_text(*training_score, task), counted(data().train.size(), "sample"));
  }
  if (!out_.empty()) fmt::print(text(), "Saved {}\n", printable(out_));
  if (!team_.is_first()) return Status::done;
  say_notes(advice());
  end_report(RunStatus::finished);  // only now, because the advice may be a warning
  return Status::done;
}

std::vector<Message> Train::advice() {
  if (auto* network = std::get_if<Network>(&loaded_->model)) {
    return detail::advise_on_run(*network, data(), run_->options(), run_->chose_epochs());
  }
  return detail::advise_on_run(FrozenModel(trainee().describe()),
                               std::get<FrozenModel>(loaded_->model), data(), run_->options(),
                               run_->chose_epochs());
}

std::string Train::arithmetic() const {
  const Network* network = trainee().network();
  return network ? to_string(network->precision().arithmetic) : "integer";
}

void Train::check_schedule() const {
  if ((step_epochs_ || step_factor_) && schedule_kind_ != ScheduleKind::step) {
    throw UsageError("--step-epochs and --step-factor need --schedule step; add that");
  }
}

void Train::settle_schedule(const Schedule& usual) {
  Schedule& schedule = options_.schedule = usual;
  schedule.kind = schedule_kind_.value_or(schedule.kind);
  if (warmup_) {
    schedule.warmup_epochs = *warmup_;
    schedule.warmup_share = 0;
  }
  schedule.step_epochs = step_epochs_.value_or(schedule.step_epochs);
  schedule.step_factor = step_factor_.value_or(schedule.step_factor);
}

void Train::settle_options() {
  const auto* frozen = std::get_if<FrozenModel>(&loaded_->model);
  const TrainOptions usual = frozen
                                 ? usual_options(frozen->info().task)
                                 : usual_options(std::get<Network>(loaded_->model), loaded_->data);
  settle_schedule(usual.schedule);
  // A rate or an optimizer that the user has chosen means what it always means.
  if (!optimizer_.learning_rate && !optimizer_kind_)
    options_.relative_rates |= usual.relative_rates;
  options_.clip = clip_.value_or(usual.clip);
  options_.augmentation.crop = crop_.value_or(usual.augmentation.crop);
  options_.batch_size = batch_size_.value_or(frozen ? LearnOptions().batch_size : usual.batch_size);
  if (frozen) {
    optimizer_.learning_rate =
        detail::plain_descent(*frozen, options_.batch_size, optimizer_.learning_rate)
            .learning_rate();
    if (optimizer_kind_.value_or(OptimizerKind::sgd) == OptimizerKind::sgd)
      optimizer_.momentum = optimizer_.momentum.value_or(0);
  }
  options_.optimizer = frozen ? Optimizer(optimizer_kind_.value_or(OptimizerKind::sgd), optimizer_)
                              : detail::with_changes(usual.optimizer, optimizer_kind_, optimizer_);
}

void Train::start_run() {
  if (setup_.seed) options_.seed = *setup_.seed;
  options_.scaling = loaded_->scaling;
  options_.checkpoint = out_;
  options_.should_stop = [this] {
    stopped_ = detail::holds_for_any(team_, is_asked_to_stop() || wants_stop_);
    return stopped_;
  };
  std::visit([&](auto& model) { run_.emplace(model, loaded_->data, options_, team_); },
             loaded_->model);
  try {
    trainer_ = &run_->begin();
  } catch (const Divergence& error) {  // of a trial run
    if (!options_.resume || !std::filesystem::exists(out_)) begin_report();
    fail_diverged(error);
  }
}

void Train::watch_run() {
  trainer_->after_batch = [this](const BatchResult& batch) {
    // The notes wait for the first batch, so that an error in the input is the only line printed.
    const bool is_first = !std::exchange(introduced_, true);
    if (is_first) introduce(batch);
    time_left_->count(batch);
    if (report_) report_->after_batch(batch);
    write_report(is_first ? 0 : 2);
    if (!bar_.is_due()) return;
    bar_.show(log_->epoch_name(batch.epoch), 1.0 * batch.batch / batch.batches,
              fmt::format("loss {:#.4g}{}", batch.mean_loss, time_left(1)));
  };
  trainer_->after_epoch = [this](const EpochResult& epoch) {
    bar_.clear();
    log_->print_epoch(epoch, time_left(60));
    saved_epochs_ = epoch.best_epoch > 0 ? epoch.best_epoch : epoch.epoch;
    if (report_) report_->after_epoch(epoch);
    write_report(0.1);  // a small table has hundreds of epochs a second
  };
  catch_requests_to_stop();
}

// A run that stops by itself will not use all of its epochs, so its time cannot be estimated.
std::string Train::time_left(double at_least) const {
  return log_->is_open_ended() ? "" : time_left_->words(at_least);
}

void Train::introduce(const BatchResult& first) const {
  say_schema(data().recipe);
  note_data(setup_.data_path, data());
  say_notes(run_->notes());
  if (const std::string words = recipe_in_words(trainee().info()); !words.empty()) note(words);
  if (out_.empty()) note("The model will not be saved; --out names a file for it.");
  const Dataset& samples = data().train;
  const std::string material =
      trainee().info().task == Task::generate
          ? fmt::format("{} of {}", counted(samples.size(), "window"),
                        counted(samples.shape().width, "token"))
          : fmt::format("{} of {}", counted(samples.size(), "sample"), to_string(samples.shape()));
  const int steps = run_->options().steps;
  note(fmt::format(
      "Training {} in {} on {}{} ({}, {}{})", setup_.net,
      trainee().network() ? arithmetic() : "integers", material,
      steps > 0 ? ", for " + counted(steps, "step") : "", isa(), counted(threads(), "thread"),
      team_.members > 1 ? fmt::format(", in the first of {} processes", team_.members) : ""));
  if (first.epoch > 1 || first.batch > 1) {
    note(fmt::format("Resuming {} at epoch {}, batch {}", out_, first.epoch, first.batch));
  }
}

void Train::begin_report() {
  if (report_path_.empty()) return;
  report_.emplace(std::filesystem::path(setup_.net).filename().string(), trainee(), data(),
                  run_->options());
}

void Train::write_report(double unless_younger_than) {
  const std::chrono::duration<double> age = std::chrono::steady_clock::now() - report_written_;
  if (!report_ || age.count() < unless_younger_than) return;
  report_->set_warnings({warnings_printed().begin() + earlier_warnings_, warnings_printed().end()});
  detail::replace_file(report_path_, report_->page());
  report_written_ = std::chrono::steady_clock::now();
}

void Train::end_report(RunStatus status, const std::string& message) {
  if (report_) report_->end(status, message);
  write_report();
}

void Train::report_failure(RunStatus status, const std::string& message) try {
  end_report(status, message);
} catch (const Error&) {  // only the first failure is reported
}

std::string Train::stopped_words() const {
  if (out_.empty()) return "Stopped. Nothing was saved, because there is no --out.";
  const detail::Checkpoint& checkpoint = run_->checkpoint();
  return fmt::format("Stopped, and saved {}{}. The same command with --resume goes on.",
                     checkpoint.latest_path(),
                     checkpoint.is_aside() ? fmt::format("; {} is as it was", out_) : "");
}

void Train::fail_diverged(const Divergence& error) {
  std::string message = error.what();
  if (!out_.empty()) {
    message += saved_epochs_ == 0 || run_->checkpoint().is_aside()
                   ? fmt::format(" ({} was not changed)", out_)
                   : fmt::format(" ({} keeps the model of epoch {})", out_, saved_epochs_);
  }
  report_failure(RunStatus::diverged, trainer_ ? message : "in a trial run, " + message);
  throw Divergence(message);
}

std::unique_ptr<Command> make_train() { return std::make_unique<Train>(); }

}  // namespace tiny::command
