#include <fmt/format.h>

#include "../data/load.h"
#include "../explain/answers.h"
#include "../training/loss.h"
#include "any_model.h"
#include "command.h"
#include "json.h"
#include "prepare_flag.h"
#include "terminal.h"

namespace tiny::command {
namespace {

using detail::Answers;

std::vector<float> list_of(std::span<const float> values) { return {values.begin(), values.end()}; }

class Predict : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_path_, "A trained or frozen model");
    arguments.positional("FILE", files_, "Pictures, or files of samples such as a CSV table");
    arguments.flag("--show", show_, "Draw what the network saw");
    arguments.choice<Prepare>("--prepare", prepare_, prepare_names,
                              "How a picture is fitted (as in training)");
    arguments.choice<Arithmetic>("--arithmetic", arithmetic_, detail::arithmetic_names,
                                 "How it computes (the model's own)");
  }

  Status run(bool json) override {
    json_ = json;
    Model model = Model::load(model_path_);
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    const ModelInfo info = overridden(model.info(), prepare_);

    Status status = Status::done;
    for (const std::string& file : files_) {
      Dataset samples;
      try {
        samples = load_samples(file, model.input_shape(), info);
      } catch (const Error& error) {
        report(error.what());  // and on to the other files
        status = Status::failed;
        continue;
      }
      predict(model, file, samples);
    }
    if (json) print_json(results_);
    return status;
  }

 private:
  void predict(Model& model, const std::string& file, const Dataset& samples) {
    const ModelInfo& info = model.info();
    const std::string last_layer = model.layers().back().kind;
    int index = 0;
    for (const Batch& batch : samples.batches(64, info)) {
      const Tensor output = model.run(batch.images);
      const Answers answers =
          info.task == Task::classify ? detail::answers_of(output, last_layer) : Answers{};
      for (int n = 0; n < output.dims().n; ++n, ++index) {
        Json result = {{"file", file}, {"index", index}};
        const std::string answer = info.task == Task::classify
                                       ? name_class(info, answers, n, result)
                                       : give_values(info.task, batch.images, output, n, result);
        if (json_) {
          results_.push_back(std::move(result));
        } else {
          const std::string place = samples.size() > 1 ? fmt::format("[{}]", index) : "";
          fmt::print("{}{}: {}\n", printable(file), place, answer);
        }
        show(batch.images, n, info);
        if (info.task == Task::reconstruct) show(output, n, info);
      }
    }
  }

  // These two add sample n's answer to `result`, and return it in words.
  static std::string name_class(const ModelInfo& info, const Answers& answers, int n,
                                Json& result) {
    const int best = answers.classes[n];
    const std::string label = detail::class_name(info, best);
    result["label"] = label;
    result["probabilities"] = list_of(answers.probabilities.sample(n));
    result["logits"] = list_of(answers.logits.sample(n));
    return fmt::format("{} ({:.1f}%)", styled(printable(label), Style::bold),
                       100 * answers.probabilities.sample(n)[best]);
  }

  static std::string give_values(Task task, const Tensor& input, const Tensor& output, int n,
                                 Json& result) {
    const std::vector<float> values = list_of(output.sample(n));
    result["outputs"] = values;
    if (task == Task::regress) return fmt::format("{:.6g}", fmt::join(values, " "));
    const double mse =
        mean_squared_error(Tensor(batch_of(1, output.dims().sample()), values),
                           Tensor(batch_of(1, input.dims().sample()), list_of(input.sample(n))))
            .value;
    result["mse"] = mse;
    return fmt::format("reconstructed with a mean squared error of {:.4g}", mse);
  }

  void show(const Tensor& batch, int n, const ModelInfo& info) const {
    if (show_) draw(to_picture(batch, n, info.pixel_divisor), json_ ? stderr : stdout);
  }

  std::string model_path_;
  std::vector<std::string> files_;
  bool show_ = false, json_ = false;
  Prepare prepare_ = Prepare::automatic;
  std::optional<Arithmetic> arithmetic_;
  Json results_ = Json::array();
};

}  // namespace

std::unique_ptr<Command> make_predict() { return std::make_unique<Predict>(); }

}  // namespace tiny::command
