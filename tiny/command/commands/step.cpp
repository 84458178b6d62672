#include "../../explain/answers.h"
#include "../../explain/run.h"
#include "../../explain/wording.h"
#include "../../files/disk.h"
#include "../flags/recording_setup.h"
#include "../flags/values.h"
#include "../terminal/json.h"
#include "../terminal/stepper.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

constexpr auto pass_names = detail::words("forward", "input-grad", "weight-grad");

Json json_of(const Quantization& grid) {
  return {{"scale", grid.scale},
          {"zero_point", grid.zero_point},
          {"min_code", grid.min_code},
          {"max_code", grid.max_code}};
}

Json json_of(Trace::Place at, bool is_weight) {
  return is_weight ? Json{at.n, at.c, at.y, at.x} : Json{at.c, at.y, at.x};
}

void add_sum(const Trace& trace, Json& json) {
  for (const Trace::Operand& operand : trace.operands) json[operand.role] = json_of(*operand.grid);
  Json& terms = json["terms"] = Json::array();
  for (const Trace::Term& term : trace.terms) {
    Json& entry = terms.emplace_back();
    for (const Trace::Reading& reading : {term.first, term.second}) {
      const std::string& role = trace.operands[reading.operand].role;
      entry[role] = reading.code;
      if (reading.is_filled) entry["filled"] = true;
      entry[role + "_at"] = json_of(reading.at, role == "weight");
    }
    entry["padding"] = term.first.is_padding;
    entry["product"] = term.product;
    entry["sum"] = term.sum;
  }
  json["bias"] = trace.bias;
  json["accumulator"] = trace.accumulator;
  json["accumulator_scale"] = trace.scale;
  if (trace.rescale) {
    json["multiplier"] = trace.rescale->multiplier;
    json["shift"] = trace.rescale->shift;
    json["rounds_twice"] = trace.rescale->rounds_twice;
  }
  json["tuned"]["value"] = trace.tuned.real;
  if (trace.grid) json["tuned"]["code"] = trace.tuned.code;
}

void add_rule(const Trace& trace, Json& json) {
  json["rule"] = trace.rule;
  Json& readings = json["reads"] = Json::array();
  for (const Trace::Reading& reading : trace.readings) {
    const Trace::Operand& from = trace.operands[reading.operand];
    readings.push_back({{"layer", from.layer},
                        {"at", json_of(reading.at, false)},
                        {"code", from.grid ? Json(reading.code) : Json()},
                        {"value", reading.real}});
    if (reading.is_filled) readings.back()["filled"] = true;
    if (!detail::has_factors(trace)) continue;
    const std::vector<double>& row = trace.shares.rows[readings.size() - 1];
    for (size_t i = 0; i < row.size(); ++i) readings.back()[trace.shares.headings[i]] = row[i];
  }
}

void add_tables(const Trace& trace, Json& json) {
  for (const Trace::Table& table : trace.tables) {
    json["tables"].push_back({{"title", table.title},
                              {"text", table.text},
                              {"headings", table.headings},
                              {"rows", table.rows}});
  }
  if (const auto& head = trace.head) {
    json["head"] = {{"number", head->number}, {"query", head->query}, {"key", head->key}};
    const int steps = head->weights.dims().w;
    for (const float* row = head->weights.begin(); row != head->weights.end(); row += steps) {
      json["head"]["weights"].push_back(std::vector<int>(row, row + steps));
    }
  }
}

Json json_of(const Trace& trace) {
  Json json = {{"layer", trace.layer},
               {"kind", trace.kind},
               {"pass", detail::name_of(trace.pass, pass_names)},
               {"at", json_of(trace.at, trace.pass == Pass::weight_gradient)}};
  trace.is_sum() ? add_sum(trace, json) : add_rule(trace, json);
  add_tables(trace, json);
  if (!trace.sample.empty()) json["sample"] = trace.sample;
  if (!trace.tokens.empty()) json["tokens"] = trace.tokens;
  if (trace.grid) {
    json["output"] = json_of(*trace.grid);
    json["output"]["code"] = trace.result.code;
  }
  json["value"] = trace.result.real;
  json["float"] = trace.in_float ? Json(*trace.in_float) : Json();
  if (const auto& user = trace.in_user_units) {
    json["user"] = {{"value", user->value}, {"mean", user->mean}, {"deviation", user->deviation}};
    if (user->offset != 0) json["user"]["offset"] = user->offset;
  }
  if (const auto& update = trace.update) {
    json["weight"] = json_of(update->grid);
    json["update"] = {{"learning_rate", update->learning_rate},
                      {"before", update->before},
                      {"after", update->after},
                      {"code_before", update->code_before},
                      {"code_after", update->code_after},
                      {"moved", update->code_before != update->code_after}};
  }
  if (const auto& step = trace.integer_update) {
    json["update"].update({{"exponent", step->exponent},
                           {"multiplier", step->multiplier},
                           {"shift", step->shift},
                           {"random", step->random},
                           {"change", step->change},
                           {"low_before", step->low_before},
                           {"low_after", step->low_after}});
  }
  return json;
}

class Step : public Command {
 public:
  void declare(CLI::App& app) override {
    setup_.declare_files(app);
    app.add_option("--layer", layer_,
                   "Which layer (the first attention, or the first that multiplies)")
        ->type_name("NAME");
    add_value(app, "--at", "C,Y,X", "Which value; O,C,Y,X for a weight (the largest)",
              [this](const std::string& text) {
                at_.emplace();
                for (const std::string& part : split_at(text, ",")) {
                  at_->push_back(static_cast<int>(parse_integer(part, INT32_MIN, INT32_MAX)));
                }
              });
    add_integer(app, "--key", key_, 0, INT32_MAX,
                "In attention: the step whose score is worked out (the highest)");
    add_choice<Pass>(app, "--pass", pass_, pass_names, "Follow an output or a gradient (forward)");
    app.add_flag("--print", print_, "Print the whole trace, even on a terminal");
    setup_.declare_options(app);
  }

  Status run(bool json) override {
    const Recording recording = setup_.record(/*frozen_learns=*/true);
    if (const detail::Run& run = detail::run_of(recording);
        run.takes_runner_up && pass_ != Pass::forward) {
      note(
          fmt::format("The model is so sure of its answer that there is no gradient. So the label "
                      "is its second choice, {}.",
                      detail::class_name(run.info, *run.label)));
    }
    const Trace trace = detail::about(setup_.model_path, [&] { return first_trace(recording); });
    if (json) {
      print_json(json_of(trace));
    } else if (!print_ && is_terminal(stdin) && is_terminal(stdout)) {
      step_through(detail::run_of(recording), trace);
    } else {
      for (const std::string& line : detail::all_lines(trace)) fmt::print("{}\n", printable(line));
    }
    return Status::done;
  }

 private:
  Trace first_trace(const Recording& recording) const {
    const detail::Run& run = detail::run_of(recording);
    const std::string layer = layer_.empty() ? run.stages[run.first_to_show(pass_)].name : layer_;
    if (at_) return recording.trace(layer, *at_, pass_, key_);
    const auto [n, c, y, x] = run.liveliest(run.find(layer), pass_);
    return recording.trace(
        layer, pass_ == Pass::weight_gradient ? std::vector{n, c, y, x} : std::vector{c, y, x},
        pass_, key_);
  }

  RecordingSetup setup_;
  std::string layer_;
  std::optional<std::vector<int>> at_;
  std::optional<int> key_;
  Pass pass_ = Pass::forward;
  bool print_ = false;
};

}  // namespace

std::unique_ptr<Command> make_step() { return std::make_unique<Step>(); }

}  // namespace tiny::command
