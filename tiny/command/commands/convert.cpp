#include <cmath>
#include <set>
#include <utility>

#include "../../../kernels/runtime/platform.h"
#include "../../data/sound/wav.h"
#include "../../exchange/c/exported.h"
#include "../../exchange/graph/meaning.h"
#include "../../exchange/llama.h"
#include "../../exchange/onnx/onnx.h"
#include "../../exchange/tflite/tflite.h"
#include "../../files/disk.h"
#include "../../files/guard.h"
#include "../../files/model_file.h"
#include "../../graph/frozen_graph.h"
#include "../../model/inputs.h"
#include "../../model/model_options.h"
#include "../../model/pixels.h"
#include "../../model/presets.h"
#include "../flags/any_model.h"
#include "../flags/data_flags.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

using detail::check_not_replaced;
using detail::extension_of;
using detail::fail;

std::vector<std::string> parse_class_names(const std::string& text) {
  std::vector<std::string> names = split_at(text, ",");
  std::set<std::string_view> seen = {""};
  for (const std::string& name : names) {
    if (!seen.insert(name).second) fail("each class needs a name of its own, got \"{}\"", text);
  }
  return names;
}

// Rounded to two significant digits.
std::string roughly(double number) {
  const double rounded = std::stod(fmt::format("{:.2g}", number));
  return rounded < 10 ? fmt::format("{:g}", rounded) : with_commas(std::llround(rounded));
}

class Convert : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("IN", in_, "A .tiny, .json, .onnx or .tflite file, or a preset")->required();
    app.add_option("OUT", out_, "A .tiny, .json, .onnx or .tflite file, or .c with its .h")
        ->required();
    app.add_option("--tokenizer", tokenizer_, "IN is a checkpoint of llama2.c, with this tokenizer")
        ->type_name("FILE");
    app.option_defaults()->group(
        "What the inputs and outputs mean, if another tool's file does not say");
    add_shape(app, "--input", input_, "One sample's shape, if IN does not give it");
    add_choice<InputOrder>(app, "--input-order", input_order_, detail::input_order_names,
                           "The order of the values in a flat input");
    app.add_option("--output", output_, "Which output or inner value of the graph to use")
        ->type_name("NAME");
    add_value(app, "--classes", "A,B,...", "The names of the classes",
              [this](const std::string& text) { classes_ = parse_class_names(text); });
    app.add_option("--vocabulary", vocabulary_,
                   "For a text model: its training text, or a tokenizer of llama2.c")
        ->type_name("FILE");
    add_choice<Task>(app, "--task", task_, detail::task_names,
                     "What the model does (judged by the output's shape)");
    add_choice<Prepare>(app, "--prepare", prepare_, prepare_names,
                        "How a picture is fitted to the input (auto)");
    declare_pixels(app, pixels_);
    add_real(app, "--pixel-divisor", pixel_divisor_, 1e-6, 1e6,
             "Each pixel is divided by this (255)");
    scaling_.declare(app);
    app.add_option("--features", features_, "The settings that turn sound into the model's input")
        ->type_name("FILE.json");
    app.option_defaults()->group("For C");
    app.add_option("--prefix", prefix_, "Each public name starts with this (OUT's name)")
        ->type_name("NAME");
    app.add_flag("--plain", c_options_.plain, "Write slow loops that are easy to read");
    app.add_flag("--interleaved", c_options_.interleaved, "The input is in H, W, C order");
    app.add_flag("--arduino", arduino_, "Write an Arduino library into the folder OUT");
    add_integer(app, "--ram", c_options_.ram, 1, INT32_MAX,
                "Run layers a few rows at a time, to fit N bytes of RAM");
    app.add_flag("--cmake", c_options_.cmake, "Also write a CMakeLists.txt beside the C file");
    add_value(app, "--learn", "all|LAYER,...", "These layers go on learning on the device, in RAM",
              [this](const std::string& text) { c_options_.learn = split_at(text, ","); });
    add_integer(app, "--context", c_options_.context, 1, INT32_MAX,
                "The most tokens that a text model sees at a time (the model's own)");
    app.add_option("--state", state_, "Put the weights that a device has learned into OUT")
        ->type_name("FILE");
  }

  Status run(bool json) override {
    const std::string format = arduino_ ? ".c" : extension_of(out_);
    check_usage(format);
    if (!state_.empty()) check_not_replaced(state_, out_, "the state");
    if (!tokenizer_.empty()) check_not_replaced(tokenizer_, out_, "the tokenizer");
    if (!vocabulary_.empty()) {
      if (!is_foreign()) throw UsageError("--vocabulary is only for a text model in an ONNX file");
      check_not_replaced(vocabulary_, out_, "the vocabulary");
    }
    // A model of tiny's own can be given names or a task in place, since that loses nothing.
    if (is_foreign() || !tokenizer_.empty() || !state_.empty() || format != extension_of(in_)) {
      check_not_replaced(in_, out_, "the model");
    }
    const detail::ModelFile file = read();
    Model model(file.model, in_);
    Json result = {{"file", out_}, {"frozen", file.model.frozen}};
    std::string details;
    if (format == ".tiny" || format == ".json") {
      detail::write_model_file(out_, file);  // as it was read, a checkpoint's state included
    } else if (format == ".c") {
      details = write_c(model, result);
    } else if (format == ".tflite") {
      write_tflite(model);
    } else if (model.frozen()) {
      export_onnx(*model.frozen(), out_);
    } else {
      model.require_weights();
      export_onnx(*model.network(), out_);
    }

    if (json) {
      print_json(result);
    } else {
      fmt::print("Saved {}: {}, {}\n{}", printable(out_), model.frozen() ? "frozen" : "trainable",
                 counted(std::ssize(file.model.layers), "layer"), details);
    }
    if (is_foreign() && prepare_ == Prepare::automatic &&
        model.info().prepare == Preparation::digits) {
      note(
          "It reads MNIST's digits, so pictures get MNIST's clean-up; --prepare resize turns that "
          "off.");
    }
    if (format == ".c" && model.frozen() && !model.info().recipe.sound &&
        !detail::graph_of(*model.frozen()).outer_input.empty()) {
      note(
          "Note: each input has a grid of its own, so the header has no INPUT_SCALE. Use the "
          "function input_code to make the codes.");
    }
    if (format == ".c" && model.info().recipe.sound) {
      note("Note: that time is for the layers alone. docs/sound.md has the time of the features.");
    }
    if (model.info().pixels == detail::unknown_pixels) {
      note(
          "Its file does not say which pixel values it was trained on. Pictures are refused until "
          "you give --pixels, here or in a later command.");
    }
    if ((is_foreign() || !tokenizer_.empty()) && model.network() && format != ".onnx") {
      note(
          "It runs in float. For 8 bits, calibrate it with tiny quantize --data, or fine-tune it "
          "with tiny train --arithmetic int8.");
    }
    return Status::done;
  }

 private:
  bool is_foreign() const { return detail::foreign_format(in_).has_value(); }

  void check_usage(const std::string& format) const {
    if (format != ".tiny" && format != ".json" && !detail::foreign_format(out_) && format != ".c") {
      throw UsageError(out_ + ": the name must end in .tiny, .json, .onnx, .tflite or .c");
    }
    if (extension_of(in_) == ".c") {
      throw UsageError(in_ +
                       ": C is only written, and never read; give the model that it was made from");
    }
    if (input_ && !is_foreign() && !is_preset(in_)) {
      throw UsageError("--input is for presets, and .onnx and .tflite files");
    }
    if (input_order_ && !is_foreign()) {
      throw UsageError("--input-order is for .onnx and .tflite files");
    }
    if (!pixels_.empty() && pixel_divisor_) {
      throw UsageError("--pixels and --pixel-divisor say the same thing; give only one of them");
    }
    if (!features_.empty() && (!pixels_.empty() || pixel_divisor_)) {
      throw UsageError("--features is for sound; leave out --pixels and --pixel-divisor");
    }
    if (!output_.empty() && !is_foreign()) {
      throw UsageError("--output is for .onnx and .tflite files");
    }
    if (!prefix_.empty() && format != ".c") throw UsageError("--prefix is for writing .c files");
    if (c_options_.context > 0 && format != ".c")
      throw UsageError("--context is for writing .c files");
    if (c_options_ != COptions{} && format != ".c") {
      throw UsageError(
          "--plain, --interleaved, --ram, --cmake and --learn are for writing .c files");
    }
    if (arduino_ && !extension_of(out_).empty()) {
      throw UsageError(out_ + ": with --arduino it is a folder; leave out the extension");
    }
  }

  // --pixel-divisor, --mean and --std describe the pixels in another way, in place of a range.
  bool scales_by_hand() const {
    return pixels_.empty() && (pixel_divisor_ || scaling_.are_given());
  }

  ModelDescription read_foreign() const {
    detail::ForeignModel opened =
        open_foreign(in_, {.input = input_,
                           .output = output_,
                           .pixels = scales_by_hand() || !features_.empty() ? "0..1" : pixels_,
                           .input_order = input_order_,
                           .task = task_,
                           .classes = classes_,
                           .vocabulary = vocabulary_});
    for (const std::string& file : opened.data_files) {
      check_not_replaced(file, out_, "the weights of the model");
    }
    return std::move(opened.model);
  }

  detail::ModelFile read_own() const {
    detail::ModelFile file =
        is_preset(in_) ? detail::ModelFile{preset(in_, input_.value_or(Shape{1, 28, 28}),
                                                  classes_.empty() ? 10 : std::ssize(classes_))}
                       : open_model_file(in_);
    detail::about(in_, [&] {
      detail::exchange::state_outputs(file.model, task_, classes_);
      detail::set_pixels(file.model, pixels_);
    });
    return file;
  }

  detail::ModelFile read() const {
    detail::ModelFile file = !tokenizer_.empty() ? detail::ModelFile{import_llama(in_, tokenizer_)}
                             : is_foreign()      ? detail::ModelFile{read_foreign()}
                                                 : read_own();
    const bool sets_outputs = !is_foreign() && (task_ || !classes_.empty());
    const bool says_meaning = sets_outputs || !pixels_.empty() || scales_by_hand();
    if (file.model.recipe.kind == InputKind::text && says_meaning) {
      throw UsageError(in_ +
                       ": a text model keeps its task and its tokens, and has no pixels; leave out "
                       "the options that set them");
    }
    Options& options = file.model.options;
    if (scales_by_hand()) options.erase("pixels");
    if (pixel_divisor_) options["pixel_divisor"] = *pixel_divisor_;
    if (prepare_ != Prepare::automatic) {
      options["prepare"] = detail::name_of(prepare_, prepare_names);
    }
    if (scaling_.are_given()) set_scaling(file.model);
    if (!features_.empty()) set_features(file.model);
    if (!state_.empty()) {
      if (!file.model.frozen)
        fail("{}: --state needs the frozen model that the C code was made from", in_);
      file = {with_learned_state(FrozenModel(file.model), state_).describe()};
    }
    return file;
  }

  // The flags tell how the inputs were scaled in training, so the weights and ranges do not change.
  void set_scaling(ModelDescription& model) const {
    if (model.options.contains("input_scaled_by")) {
      fail("{}: its scaling is frozen into it; change the model that it was made from", in_);
    }
    Recipe& recipe = model.recipe;
    const Scaling before = std::exchange(recipe.input, scaling_.for_input(model.input));
    if (recipe.trained_on && before != recipe.input) {
      warn(in_ + ": it was trained with a different scaling, so its answers will change");
    }
    if (!recipe.trained_on && detail::is_picture(model.input)) {
      recipe.kind = InputKind::unknown;  // with this scaling, the inputs may be pixels after all
    }
    if (model.frozen) model = detail::with_scaling_folded(FrozenModel(model)).describe();
  }

  void set_features(ModelDescription& model) const {
    check_not_replaced(features_, out_, "the settings of the features");
    const SoundFeatures features = load_features(features_);
    const std::optional<SoundFeatures> before = model.recipe.sound;
    model = detail::about(features_, [&] { return with_features(model, features); });
    if (before && before != model.recipe.sound) {
      warn(in_ + ": it had other sound features, so its answers will change");
    }
  }

  void write_tflite(const Model& model) const {
    if (!model.frozen()) {
      fail("{}: only a frozen model becomes a .tflite file; make one with tiny quantize", in_);
    }
    export_tflite(*model.frozen(), out_);
  }

  // Adds the memory and the time that the C code needs to `result`, and returns them as text too.
  std::string write_c(const Model& model, Json& result) const {
    if (!model.frozen()) {
      fail("{}: only a frozen model becomes C; make one with tiny quantize", in_);
    }
    const auto write = arduino_ ? detail::c::write_arduino_library : detail::c::write_files;
    const detail::c::Exported made = write(*model.frozen(), out_, prefix_, c_options_);
    if (made.is_plain && !c_options_.plain) {
      warn("its sums can need more than 32 bits, so the C code uses the plain, slow loops");
    }
    const Footprint needs = made.needs;
    const int64_t flash = needs.flash(), ram = needs.ram();
    const auto [m0, m4] = made.instructions;
    const std::filesystem::path out = out_;
    const std::string header =
        detail::with_slashes(arduino_ ? out / "src" / (made.name + ".h")
                                      : std::filesystem::path(out).replace_extension(".h"));
    result.update({{"header", header},
                   {"flash_bytes", flash},
                   {"ram_bytes", ram},
                   {"constant_bytes", needs.constants},
                   {"arena_bytes", needs.arena},
                   {"buffer_bytes", needs.buffers},
                   {"m0_instructions", std::llround(m0)},
                   {"m4_instructions", std::llround(m4)}});
    std::string memory =
                    with_commas(needs.arena - made.learned_bytes - made.cache_bytes) + " of arena",
                state;
    std::string more_memory =
        fmt::format("and the caller's {} for input and output", with_commas(needs.buffers));
    if (made.context > 0) {
      result.update({{"context", made.context}, {"cache_bytes", made.cache_bytes}});
      memory = with_commas(made.cache_bytes) + " of keys and values, " + memory;
      more_memory = fmt::format("for a context of {}; a shorter --context needs less",
                                counted(made.context, "token"));
    }
    if (made.learned_bytes > 0) {
      result.update({{"learned_bytes", made.learned_bytes}, {"state_bytes", made.state_bytes}});
      memory = with_commas(made.learned_bytes) + " of weights that learn, " + memory;
      state = fmt::format("State:  {} bytes, to keep what it has learned\n",
                          with_commas(made.state_bytes));
    }
    return fmt::format(
        "Header: {}\n"
        "Flash:  {} bytes: {} of constants, up to about {} of Cortex-M code\n"
        "RAM:    {} bytes: {}, up to about {} of stack\n"
        "        {}\n{}"
        "Time:   about {} ms{} on a Cortex-M0 at 48 MHz, and {} ms on an M4 at 64 MHz\n"
        "        that counts {} and {} instructions at -O2, not cycles: a chip takes longer\n",
        printable(header), with_commas(flash), with_commas(needs.constants),
        with_commas(needs.code), with_commas(ram), memory, with_commas(needs.stack), more_memory,
        state, roughly(m0 / 48e3), made.context > 0 ? " a token" : "", roughly(m4 / 64e3),
        roughly(m0), roughly(m4));
  }

  std::string in_, out_, output_, pixels_, prefix_, state_, tokenizer_, vocabulary_, features_;
  std::vector<std::string> classes_;
  COptions c_options_;
  bool arduino_ = false;
  std::optional<Shape> input_;
  std::optional<InputOrder> input_order_;
  ScalingFlags scaling_;
  std::optional<Task> task_;
  std::optional<double> pixel_divisor_;
  Prepare prepare_ = Prepare::automatic;
};

}  // namespace

std::unique_ptr<Command> make_convert() { return std::make_unique<Convert>(); }

}  // namespace tiny::command
