#include "../../graph/generate.h"

#include "../../../layers/describe/names.h"
#include "../../files/disk.h"
#include "../flags/any_model.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

// A model may have learned control characters, which a terminal would take as commands.
void print_as_it_comes(std::string_view text) {
  static const bool on_terminal = is_terminal(stdout);
  fmt::print("{}", on_terminal ? printable(text, "\n\r\t") : text);
  std::fflush(stdout);
}

class Generate : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_, "A trained or frozen text model")->required();
    app.add_option("--prompt", options_.prompt, "The text that the model continues")
        ->type_name("TEXT");
    add_integer(app, "--length", options_.length, 0, 100'000'000, "How many tokens to write (256)");
    add_real(app, "--temperature", options_.temperature, 0, 1e6,
             "Higher is more varied; 0 takes the likeliest token (0.8)");
    add_integer(app, "--seed", options_.seed, 0, INT64_MAX, "The seed of the random choices (1)");
    add_integer(app, "--context", options_.context, 1, INT32_MAX,
                "The most tokens that the model sees at a time (the model's own)");
    add_choice<Arithmetic>(app, "--arithmetic", arithmetic_, detail::arithmetic_names,
                           "Which arithmetic to compute in (the model's own)");
  }

  Status run(bool json) override {
    Model model = Model::load(model_);
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    model.require_ranges();
    if (!json) options_.on_text = print_as_it_comes;
    options_.should_stop = [] { return std::ferror(stdout) != 0; };
    const GeneratedText result = detail::about(model_, [&] {
      return model.frozen() ? generate(*model.frozen(), options_)
                            : generate(*model.network(), options_);
    });
    if (json) {
      print_json({{"text", result.text},
                  {"tokens", result.tokens},
                  {"tokens_per_second", result.tokens_per_second}});
    } else if (!result.text.ends_with('\n')) {
      fmt::print("\n");
    }
    return Status::done;
  }

 private:
  std::string model_;
  GenerateOptions options_;
  std::optional<Arithmetic> arithmetic_;
};

}  // namespace

std::unique_ptr<Command> make_generate() { return std::make_unique<Generate>(); }

}  // namespace tiny::command
