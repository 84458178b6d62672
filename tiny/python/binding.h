// The extension tiny._core. It is private: the package in tiny/ gives it names, keywords and words.
#pragma once

#include "../explain/advice.h"
#include "../training/progress.h"
#include "records.h"

namespace tiny::python {

// A network that any Python thread, or a callback in the middle of its own work, may reach.
// The two flags are guarded by the GIL.
struct HeldNetwork {
  Network network;
  bool is_busy = false;
  bool is_training = false;  // and so keeps its layers, also while a callback may use it

  void require_idle() const;
  void require_no_training() const;

  template <class Work>
  auto use(Work work) {
    require_idle();
    const Setting busy(is_busy, true);
    return without_gil([&] { return work(network); });
  }

  // Gives a flag a value until the end of the scope.
  class Setting {
   public:
    Setting(bool& flag, bool value) : flag_(flag), before_(std::exchange(flag, value)) {}
    Setting(const Setting&) = delete;
    ~Setting() { flag_ = before_; }

   private:
    bool& flag_;
    bool before_;
  };
};

// Looks at a model's inputs: throws for NaN and infinity, and warns of values that it cannot hold.
class InputCheck {
 public:
  template <class Model>
  explicit InputCheck(const Model& model)
      : limits_(model), tolerated_(detail::tolerated_ranges(limits_)) {}

  void operator()(const Tensor& batch) const;  // quick, where all is well
  void operator()(const Dataset& data) const;

 private:
  detail::InputLimits limits_;
  std::vector<Range> tolerated_;
};

struct HeldFrozen {
  explicit HeldFrozen(FrozenModel frozen);

  FrozenModel model;
  InputCheck check;
  int samples_at_once;

  template <class Work>
  auto use(Work work) const {
    return without_gil([&] { return work(model); });
  }
};

// Hands warnings to Python's `warnings`, and other notes to its log. The caller need not have the
// GIL.
void say(const std::vector<Message>& notes);

// While this object exists, Ctrl-C stops the library's long work, and the log gets a line about
// that work every few seconds.
class LongWork : public detail::ProgressWatcher {
 public:
  void update(std::string_view work, double done, double seconds) override;

 private:
  Interruption interruption_;
  Every line_{5};
};

// Raises a tiny::Error as Python's tiny.Error.
void translate_error(const std::exception_ptr& thrown, void*);

void bind_kernels(nb::module_& module);
void bind_datasets(nb::module_& module);
void bind_models(nb::module_& module);
void bind_custom_layers(nb::module_& module);
void bind_files(nb::module_& module);
void bind_training(nb::module_& module);
void bind_text(nb::module_& module);
void bind_masks(nb::module_& module);
void bind_sound(nb::module_& module);
void bind_learning(nb::module_& module);
void bind_explaining(nb::module_& module);

}  // namespace tiny::python
