// What the keys do. step_screen.cpp draws.
#include "stepper.h"

#include "../../../kernels/base/error.h"
#include "../../explain/wording.h"
#include "terminal.h"

namespace tiny::command {
namespace {

class Stepper {
 public:
  Stepper(const detail::Run& run, Trace first) : run_(run) { open(std::move(first)); }

  const StepView& view() const { return view_; }

  void press(int key) try {
    view_.message.clear();
    const bool is_list = view_.trace.dims.h * view_.trace.dims.w == 1;
    if (key != 'm' && key > 0 && key != '[' && key != ']') view_.shows_map = false;
    switch (key) {
      case ' ':
      case '\n':
      case 'n':
        return go_to(view_.step + 1);
      case 'b':
      case '\x7f':
        return go_to(view_.step - 1);
      case '\t':
        return view_.trace.tables.empty() ? skip_zeros() : next_table();
      case 's':
        return go_to(0);
      case 'e':
        return go_to(last_step());
      case FullScreen::left:
      case FullScreen::right:
        return move(is_list ? &Trace::Place::c : &Trace::Place::x, key == FullScreen::right);
      case FullScreen::up:
      case FullScreen::down:
        return move(view_.trace.dims.h == 1 ? &Trace::Place::c : &Trace::Place::y,
                    key == FullScreen::down);
      case '[':
      case ']':
        return move(&Trace::Place::c, key == ']');
      case '{':
      case '}':
        return move(&Trace::Place::n, key == '}');
      case '<':
      case '>':
        return move_key(key == '>' ? 1 : -1);
      case 'm':
        head();
        view_.shows_map = !view_.shows_map;
        return;
      case 'p':
        return follow();
      case 'r':
        return come_back();
      case 'g':
        return next_pass();
      default:
        return;
    }
  } catch (const Error& error) {
    view_.message = error.what();
  }

 private:
  int last_step() const { return view_.items() + static_cast<int>(view_.ending.size()) - 1; }
  void go_to(int step) { view_.step = std::clamp(step, 0, last_step()); }

  void open(Trace trace) {
    view_.ending = detail::ending_lines(trace);
    view_.trace = std::move(trace);
    go_to(view_.trace.is_sum() || !view_.trace.tables.empty() ? 0 : last_step());
  }

  Trace trace_at(const std::string& layer, Trace::Place at, Pass pass, int key = -1) const {
    return trace_of(run_, run_.find(layer), {at.n, at.c, at.y, at.x}, pass, key);
  }

  const Trace::Head& head() const {
    if (!view_.trace.head) throw Error("Only an output of attention has keys and a map.");
    return *view_.trace.head;
  }

  void next_table() {
    if (view_.step >= view_.items()) return go_to(last_step());
    const auto [number, first] = view_.table();
    go_to(first + static_cast<int>(view_.trace.tables[number].rows.size()));
  }

  void move_key(int by) {
    const Trace& trace = view_.trace;
    const int key = head().key + by, step = view_.step;
    if (key < 0 || key >= std::ssize(trace.tables.back().rows)) {
      throw Error("The query sees no further key.");
    }
    open(trace_at(trace.layer, trace.at, trace.pass, key));
    go_to(step);
  }

  void skip_zeros() {
    const auto& terms = view_.trace.terms;
    int step = view_.step + 1;
    while (step < std::ssize(terms) && terms[step].product == 0) ++step;
    go_to(step);
  }

  // The step stays, so that one term, or the result, can be watched while the window slides.
  void move(int Trace::Place::*axis, bool forwards) {
    const Trace& trace = view_.trace;
    const Trace::Place ends{trace.dims.n, trace.dims.c, trace.dims.h, trace.dims.w};
    Trace::Place at = trace.at;
    at.*axis += forwards ? 1 : -1;
    if (at.*axis < 0 || at.*axis >= ends.*axis) throw Error("This is the edge.");
    const int step = view_.step;
    const bool was_at_end = step == last_step();
    open(trace_at(trace.layer, at, trace.pass));
    go_to(was_at_end ? last_step() : step);
  }

  void follow() {
    const Trace::Reading* reading = view_.reading();
    if (!reading) throw Error("Nothing was read here.");
    if (reading->is_padding) throw Error("This is padding, which no layer made. Try another term.");
    const Trace::Operand& from = view_.trace.operands[reading->operand];
    if (from.layer.empty()) {
      throw Error(from.role == "input"
                      ? "This is the sample itself."
                      : "This gradient comes from the loss, from a merge, or from several layers.");
    }
    Trace earlier = trace_at(from.layer, reading->at, from.pass);
    visited_.push_back(view_);
    open(std::move(earlier));
  }

  void come_back() {
    if (visited_.empty())
      throw Error("There is nothing to return to. Press p first, to go to the layer before.");
    view_ = std::move(visited_.back());
    visited_.pop_back();
  }

  void next_pass() {
    const int stage = run_.find(view_.trace.layer);
    const int passes = run_.stages[stage].sums ? 3 : 2;
    const auto pass = static_cast<Pass>((static_cast<int>(view_.trace.pass) + 1) % passes);
    open(trace_of(run_, stage, run_.liveliest(stage, pass), pass));
  }

  const detail::Run& run_;
  StepView view_;
  std::vector<StepView> visited_;
};

}  // namespace

void step_through(const detail::Run& run, Trace first) {
  Stepper stepper(run, std::move(first));
  {
    const FullScreen screen;
    for (int key = 0; key != 'q' && key != FullScreen::closed; key = FullScreen::next_key()) {
      stepper.press(key);
      FullScreen::show(draw_step(stepper.view(), terminal_size(stdout)));
    }
  }
  write_text(stdout, printable(detail::title_of(stepper.view().trace)) + "\n");
  for (const std::string& line : stepper.view().ending) write_text(stdout, line + "\n");
}

}  // namespace tiny::command
