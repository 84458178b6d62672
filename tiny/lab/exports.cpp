// What page/core.js calls. The lab is the `tiny` command itself, in WebAssembly, with files in
// memory. Words come as a JSON list, and an int is an exit status.
#include <map>

#include "../command/commands/train.h"
#include "../command/dispatch.h"
#include "../files/save.h"
#include "questions.h"

namespace {

using namespace tiny::command;

const std::map<std::string, std::unique_ptr<Command> (*)()> questions = {
    {"answer", tiny::lab::make_answer},   {"attending", tiny::lab::make_attending},
    {"writing", tiny::lab::make_writing}, {"damage", tiny::lab::make_damage},
    {"facts", tiny::lab::make_facts},     {"network", tiny::lab::make_network_file},
    {"peaks", tiny::lab::make_peaks},     {"unzip", tiny::lab::make_unzip},
    {"zip", tiny::lab::make_zip}};

Train training;  // a worker makes one run

std::vector<std::string> words_in(const char* list) { return Json::parse(list); }

int status_of(const std::function<Status()>& work) {
  return static_cast<int>(reporting_errors(work));
}

}  // namespace

extern "C" {

int tiny_command(const char* list) {
  return status_of([&] {
    const std::vector<std::string> words = words_in(list);
    const auto found = questions.find(words[0]);
    if (found == questions.end()) return run(words);
    const std::unique_ptr<Command> question = found->second();
    return parse(*question, "", words) ? question->run(true) : Status::done;
  });
}

// `tiny train`, up to its first batch. The words must have --report.
int tiny_begin(const char* list) {
  return status_of([&] {
    training.begin(parse(training, "", words_in(list)).value_or(false));
    return Status::done;
  });
}

// One batch. Returns -1 while there is more to do.
int tiny_step() {
  bool goes_on = false;
  const int status = status_of([&] {
    goes_on = training.step();
    return goes_on ? Status::done : training.finish();
  });
  return goes_on ? -1 : status;
}

// The run so far, as the report has it. Valid until the next call.
const char* tiny_record() {
  static std::string record;
  record = training.training_report().json();
  return record.c_str();
}

// The network as it is now.
int tiny_save(const char* path) {
  return status_of([&] {
    tiny::save(training.trainee().describe(), path);
    return Status::done;
  });
}
}
