// Losses, optimizers, and the loop.
#include "../learning/frozen_trainee.h"
#include "../learning/plan.h"
#include "../training/start.h"
#include "binding.h"

namespace tiny::python {
namespace {

auto as_pair(Loss loss) { return std::pair(loss.value, std::move(loss.gradient)); }

void bind_losses(nb::module_& module) {
  module.def("cross_entropy", [](const Tensor& logits, const InArray<int>& labels) {
    return as_pair(cross_entropy(logits, values_in(labels)));
  });
  const auto with_targets = [&](const char* name, Loss (*loss)(const Tensor&, const Tensor&)) {
    module.def(name, [loss](const Tensor& output, const Tensor& targets) {
      return as_pair(loss(output, targets));
    });
  };
  with_targets("token_cross_entropy", token_cross_entropy);
  with_targets("mean_squared_error", mean_squared_error);
  with_targets("mean_absolute_error", mean_absolute_error);
  with_targets("binary_cross_entropy", binary_cross_entropy);
  module.def("softmax", [](const Tensor& logits) { return softmax(logits); });
}

using NamedParameters = std::vector<std::pair<HeldNetwork*, std::string>>;

// Its callers keep the GIL, so that no other thread can get at the networks meanwhile.
std::vector<Parameter*> find_parameters(const NamedParameters& all) {
  std::vector<Parameter*> parameters;
  for (const auto& [held, name] : all) {
    held->require_idle();
    const auto has_name = [&, &name = name](const Parameter* other) { return other->name == name; };
    if (std::any_of(parameters.begin(), parameters.end(), has_name)) {
      fail("\"{}\" is among the parameters twice; give each network its own optimizer", name);
    }
    parameters.push_back(&held->network.parameter(name));
  }
  return parameters;
}

void bind_optimizer(nb::module_& module) {
  using Setting = std::optional<double>;
  using State = std::tuple<int64_t, Arrays, Arrays, decltype(detail::OptimizerState::own_steps)>;
  module.def("clip_gradients", [](const NamedParameters& all, double max_norm) {
    return clip_gradients(find_parameters(all), max_norm);
  });
  nb::class_<Optimizer>(module, "Optimizer")
      .def(nb::new_([](OptimizerKind kind, Setting rate, Setting decay, Setting momentum,
                       Setting beta2, double epsilon) {
        return Optimizer(kind, {rate, decay, momentum, beta2, epsilon});
      }))
      .def("settings",
           [](const Optimizer& optimizer) {
             const auto [rate, decay, momentum, beta2, epsilon] = optimizer.options();
             return std::tuple(optimizer.kind(), rate, decay, momentum, beta2, epsilon);
           })
      .def("step", [](Optimizer& optimizer,
                      const NamedParameters& all) { optimizer.step(find_parameters(all)); })
      .def_prop_rw("learning_rate", &Optimizer::learning_rate, &Optimizer::set_learning_rate)
      .def_prop_rw(
          "state",
          [](const Optimizer& optimizer) {
            const auto& [steps, first, second, own_steps] = detail::state_of(optimizer);
            return State(steps, first, second, own_steps);
          },
          [](Optimizer& optimizer, const State& state) {
            const auto& [steps, first, second, own_steps] = state;
            detail::state_of(optimizer) = {steps, first, second, own_steps};
          });
}

// One call of tiny.train. `plan` comes from _training.py, with the options and the callbacks.
class PythonRun {
 public:
  PythonRun(Data data, nb::handle plan, TrainOptions usual)
      : data_(std::move(data)), plan_(plan), options_(std::move(usual)) {
    read_if_given("batch_size", options_.batch_size);
    read_if_given("optimizer", options_.optimizer);
    read_if_given("relative_rates", options_.relative_rates);
    read_if_given("schedule", options_.schedule);
    read_if_given("schedule_kind", options_.schedule.kind);
    read_if_given("steps", options_.steps);
    read_if_given("clip", options_.clip);
    read("loss", options_.loss);
    read("shift", options_.augmentation.shift);
    read_if_given("crop", options_.augmentation.crop);
    read("flip", options_.augmentation.flip);
    read("vary_sound", options_.augmentation.varies_sound);
    read_if_given("seed", options_.seed);
    read("resume", options_.resume);
    read("scaling", options_.scaling);
    read("class_weights", options_.class_weights);
    read("master_weights", options_.master_weights);
    read("balances", options_.balances_classes);
    read_if_given("epochs", options_.epochs);
    read_if_given("patience", options_.patience);
    read("validation", options_.validation);
    options_.should_stop = [this] { return stops_; };
    options_.checkpoint = get<Path>("checkpoint");
    if (!plan_.attr("custom_loss").is_none()) {
      options_.custom_loss = std::bind_front(&PythonRun::custom_loss, this);
    }
  }

  std::vector<EpochResult> run(HeldNetwork& held) {
    held.require_no_training();
    is_busy_ = &held.is_busy;
    const HeldNetwork::Setting training(held.is_training, true);
    const auto seconds = get<double>("seconds_between_reports");
    return held.use([&](Network& network) {
      detail::TrainingRun run(network, data_, options_);
      std::vector<EpochResult> epochs = watch(run, Every(seconds), [] {});
      if (failure_) std::rethrow_exception(failure_);
      if (!stops_ && !epochs.empty()) {
        say(detail::advise_on_run(network, run.data(), run.options(), run.chose_epochs()));
      }
      return epochs;
    });
  }

  // Trains a frozen model. The plan gets the new model after each epoch, and at the end.
  std::vector<EpochResult> run(const HeldFrozen& held) {
    const auto fixed = get<FixedLayers>("fixed");
    FrozenModel model = fixed ? detail::with_fixed(held.model, *fixed) : held.model;
    if (get<bool>("takes_plain_descent")) {
      options_.optimizer = detail::plain_descent(model, options_.batch_size,
                                                 get<std::optional<double>>("learning_rate"));
    }
    const Every often(get<double>("seconds_between_reports"));
    return without_gil([&] {
      detail::TrainingRun run(model, data_, options_);
      const auto latest = [&] { return FrozenModel(run.trainee().describe()); };
      const auto hand_over = [&] { call("take", HeldFrozen(latest())); };
      std::vector<EpochResult> epochs = watch(run, often, hand_over);
      hand_over();
      if (failure_) std::rethrow_exception(failure_);
      if (!stops_ && !epochs.empty()) {
        say(detail::advise_on_run(latest(), model, run.data(), run.options(), run.chose_epochs()));
      }
      return epochs;
    });
  }

 private:
  template <class Value>
  Value get(const char* name) const {
    const nb::object value = plan_.attr(name);
    try {
      return nb::cast<Value>(value);
    } catch (const nb::cast_error&) {
      refuse_type(fmt::format("what `{}` can be", name), value);
    }
  }
  template <class Value>
  void read(const char* name, Value& value) const {
    value = get<Value>(name);
  }

  template <class Value>
  void read_if_given(const char* name, Value& value) const {
    value = get<std::optional<Value>>(name).value_or(value);
  }

  // Calls a method of the plan. This happens between two steps, so the method may use the network.
  // Returns whether the method asks to stop.
  bool call(const char* method, const auto&... arguments) {
    return with_gil([&] {
      const struct Lent {
        bool& is_busy;
        ~Lent() {
          while (is_busy) without_gil([] { usleep(1000); });  // another thread has taken its turn
          is_busy = true;
        }
      } lent{* is_busy_ = false};
      return plan_.attr(method)(arguments...).is(nb::bool_(true));
    });
  }

  // Ctrl-C arrives as an exception from the callback. It is raised again after the checkpoint is
  // saved.
  std::vector<EpochResult> watch(detail::TrainingRun& run, Every often, const auto& ends_epoch) {
    detail::Trainer& trainer = run.begin(Interruption());
    call("begin", run.options().epochs, run.options().patience > 0, run.notes());
    trainer.after_batch = [&](const BatchResult& batch) {
      try {
        stops_ = often.is_due() && call("after_batch", batch);
      } catch (const nb::python_error&) {
        failure_ = std::current_exception();
        stops_ = true;
      }
    };
    trainer.after_epoch = [&](const EpochResult& epoch) {
      ends_epoch();
      call("after_epoch", epoch);
    };
    return trainer.finish();
  }

  Loss custom_loss(const Tensor& output, const Batch& batch) const {
    return with_gil([&] {
      const nb::object loss =
          plan_.attr("custom_loss")(output, batch.images, batch.labels, batch.targets);
      return Loss{nb::cast<double>(loss[0]), nb::cast<Tensor>(loss[1])};
    });
  }

  bool unshared_ = true;
  bool* is_busy_ = &unshared_;  // a network's flag; a frozen model needs none
  Data data_;
  nb::handle plan_;
  TrainOptions options_;
  bool stops_ = false;
  std::exception_ptr failure_;
};

template <class Held>
Evaluation evaluate_held(Held& held, const Dataset& data, int batch_size) {
  return held.use([&](auto& model) {
    LongWork watcher;
    Evaluation score = evaluate(model, data, batch_size);
    InputCheck{model}(data);
    return score;
  });
}

}  // namespace

void bind_training(nb::module_& module) {
  bind_losses(module);
  bind_optimizer(module);
  module.def("train", [](HeldNetwork& held, Data data, nb::handle plan) {
    TrainOptions usual = held.use([&](Network& network) { return usual_options(network, data); });
    return PythonRun(std::move(data), plan, std::move(usual)).run(held);
  });
  module.def("train", [](const HeldFrozen& held, Data data, nb::handle plan) {
    return PythonRun(std::move(data), plan, usual_options(held.model.info().task)).run(held);
  });
  module.def("evaluate", evaluate_held<HeldNetwork>);
  module.def("evaluate", evaluate_held<HeldFrozen>);
  module.def("calibrate", [](HeldNetwork& held, const Dataset& data, CalibrationMethod method,
                             double percentile, int samples) {
    held.use([&](Network& network) {
      LongWork watcher;
      calibrate(network, data, {method, percentile, samples});
    });
  });
}

}  // namespace tiny::python
