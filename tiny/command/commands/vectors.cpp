#include "../../exchange/vectors.h"
#include "../../../kernels/runtime/platform.h"

#include "../../files/disk.h"
#include "../flags/sample_flags.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

class Vectors : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A frozen model, or a trained one to freeze")->required();
    app.add_option("SAMPLE", sample_path_, "A picture, or a file of samples")->required();
    app.add_option("--out", out_, "The folder to write to")->type_name("DIR")->required();
    sample_.declare(app);
  }

  Status run(bool json) override {
    Model model = Model::load(model_path_, sample_.pixels());
    if (!model.has_ranges()) {
      detail::fail("{}: it has no ranges yet; freeze it with tiny quantize --data", model_path_);
    }
    const FrozenModel frozen =
        model.frozen() ? *model.frozen()
                       : detail::about(model_path_, [&] { return freeze(*model.network()); });
    export_vectors(frozen, out_, sample_.read(model, sample_path_));

    sample_.note(model, sample_path_);
    const std::string index = detail::with_slashes(std::filesystem::path(out_) / "vectors.json");
    const int64_t layers = std::ssize(frozen.layers());
    if (json) {
      print_json({{"file", index}, {"layers", layers}});
    } else {
      fmt::print("Wrote the numbers of {}. {} lists them.\n", counted(layers, "layer"),
                 printable(index));
    }
    return Status::done;
  }

 private:
  std::string model_path_, sample_path_, out_;
  SampleFlags sample_;
};

}  // namespace

std::unique_ptr<Command> make_vectors() { return std::make_unique<Vectors>(); }

}  // namespace tiny::command
