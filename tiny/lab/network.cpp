#include "../command/flags/train_setup.h"
#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../files/save.h"
#include "../training/fitting.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

// `tiny convert PRESET FILE.json` sizes a preset for MNIST. This sizes it for the given data.
class NetworkFile : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("NET", setup_.net, "A preset")->required();
    app.add_option("--data", setup_.data_path, "A file or a folder (the MNIST sample)");
    app.add_option("--out", out_, "The file to write")->required();
    setup_.declare_data(app);
    setup_.declare_network(app);
  }

  Status run(bool) override {
    const TrainSetup::Result start = setup_.load(std::nullopt);
    const Task task = std::get<Network>(start.model).info().task;
    save(preset(setup_.net, start.data, task), out_);
    print_json({{"file", out_}});
    return Status::done;
  }

 private:
  TrainSetup setup_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_network_file() { return std::make_unique<NetworkFile>(); }

}  // namespace tiny::lab
