#include "../../explain/html.h"
#include "../../files/disk.h"
#include "../flags/data_flags.h"
#include "../flags/recording_setup.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

class Explore : public Command {
 public:
  void declare(CLI::App& app) override {
    setup_.declare_files(app);
    app.add_option("--out", out_, "The page to write. It works offline")
        ->type_name("PAGE.html")
        ->required();
    setup_.declare_options(app);
  }

  Status run(bool json) override {
    check_page_path(out_);
    const Recording recording = setup_.record();
    const std::string model_name = std::filesystem::path(setup_.model_path).filename().string();
    const std::string page = detail::about(setup_.model_path, [&] {
      return detail::explore_page(recording, model_name, setup_.sample_name());
    });
    detail::replace_file(out_, page);
    if (json) {
      print_json({{"file", out_}, {"bytes", page.size()}});
    } else {
      fmt::print("Wrote {} ({}). Open it in a browser.\n", printable(out_),
                 counted(std::ssize(page), "byte"));
    }
    return Status::done;
  }

 private:
  RecordingSetup setup_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_explore() { return std::make_unique<Explore>(); }

}  // namespace tiny::command
