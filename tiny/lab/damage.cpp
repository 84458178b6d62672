#include "../command/flags/test_data.h"
#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../training/scoring.h"
#include "mistakes.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

class Damage : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained or frozen model")->required();
    app.add_option("--data", path_, "A file or a folder (the MNIST sample)")->type_name("PATH");
    add_choice<Mistake>(app, "--mistake", mistake_, mistake_names, "Which to make (padding)");
  }

  Status run(bool) override {
    Model model = Model::load(model_path_);
    const FrozenModel frozen = in_integers(model);
    const TestData data = open_test_data(model, path_, {});
    const Dataset& samples = data.as_in_training ? data.as_in_training->test : data.test;

    MistakenModel mistaken(frozen, mistake_);
    const int batch = model.usual_batch();
    const Evaluation right = evaluate(frozen, samples, batch);
    const auto run = [&](const Tensor& input, Tensor& output) { output = mistaken.run(input); };
    const Evaluation wrong = detail::evaluate_watching({frozen, run}, samples, batch);

    const detail::FrozenGraph& graph = detail::graph_of(frozen);
    Json layers = Json::array();
    for (const LayerDamage& layer : mistaken.layers()) {
      const auto codes = static_cast<double>(layer.codes);
      layers.push_back({{"name", graph.wiring[layer.link].name},
                        {"pads", layer.pads},
                        {"zero_point", graph.op(layer.link).grids.inputs[0].zero_point},
                        {"changed", static_cast<double>(layer.changed) / codes},
                        {"mean_error", static_cast<double>(layer.error_sum) / codes}});
    }
    print_json({{"samples", samples.size()},
                {"right", detail::score_text(right, model.info().task)},
                {"mistaken", detail::score_text(wrong, model.info().task)},
                {"layers", layers}});
    return Status::done;
  }

 private:
  std::string model_path_, path_;
  Mistake mistake_ = Mistake::padding;
};

}  // namespace

std::unique_ptr<Command> make_damage() { return std::make_unique<Damage>(); }

}  // namespace tiny::lab
