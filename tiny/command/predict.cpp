#include <algorithm>

#include "../../kernels/exact_math.h"
#include "../training/loss.h"
#include "command.h"
#include "inputs.h"
#include "json.h"
#include "prepare_flag.h"
#include "terminal.h"

namespace tiny::command {
namespace {

// A classifier gives logits, unless its last layer has made probabilities of them already.
struct Answers {
  Tensor logits, probabilities;
};

Answers scores_of(const Tensor& output, std::string_view last_layer) {
  if (last_layer != "softmax" && last_layer != "sigmoid") return {output, softmax(output)};
  Answers scores = {output, output};
  for (float& p : scores.logits) p = static_cast<float>(detail::exact::log(std::max(p, 1e-7F)));
  return scores;
}

std::vector<float> list_of(std::span<const float> values) { return {values.begin(), values.end()}; }

class Predict : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_path_, "A trained or frozen model");
    arguments.positional("FILE", files_, "Pictures, or files of samples such as a CSV table");
    arguments.flag("--show", show_, "Draw what the network saw");
    arguments.choice<Prepare>("--prepare", prepare_, prepare_names,
                              "How a picture is fitted to the input (default: as in training)");
    arguments.choice<Arithmetic>("--arithmetic", arithmetic_, detail::arithmetic_names,
                                 "Default: the model's own");
  }

  Status run(bool json) override {
    json_ = json;
    Model model = Model::load(model_path_);
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    ModelInfo info = model.info();
    if (prepare_ != Prepare::automatic) info.prepare = static_cast<Preparation>(prepare_);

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
      const Answers scores =
          info.task == Task::classify ? scores_of(output, last_layer) : Answers{};
      for (int n = 0; n < output.dims().n; ++n, ++index) {
        Json result = {{"file", file}};
        std::string line = printable(file);
        if (samples.size() > 1) {
          result["index"] = index;
          line += fmt::format("[{}]", index);
        }
        const std::string answer = info.task == Task::classify
                                       ? name_class(model, scores, n, result)
                                       : give_values(info.task, batch.images, output, n, result);
        if (json_) {
          results_.push_back(std::move(result));
        } else {
          fmt::print("{}: {}\n", line, answer);
        }
        show(batch.images, n, info);
        if (info.task == Task::reconstruct) show(output, n, info);
      }
    }
  }

  // These two add sample n's answer to `result`, and return it in words.
  static std::string name_class(const Model& model, const Answers& scores, int n, Json& result) {
    const int best = argmax(scores.logits.sample(n));
    result["label"] = model.class_name(best);
    result["probabilities"] = list_of(scores.probabilities.sample(n));
    result["logits"] = list_of(scores.logits.sample(n));
    return fmt::format("{} ({:.1f}%)", styled(printable(model.class_name(best)), Style::bold),
                       100 * scores.probabilities.sample(n)[best]);
  }

  static std::string give_values(Task task, const Tensor& input, const Tensor& output, int n,
                                 Json& result) {
    const std::vector<float> values = list_of(output.sample(n));
    result["outputs"] = values;
    if (task == Task::regress) {
      std::string text;
      for (const float value : values)
        text += fmt::format("{}{:.6g}", text.empty() ? "" : " ", value);
      return text;
    }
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
