#include "run_record.h"

#include <algorithm>
#include <bit>

#include "../../kernels/base/fail.h"
#include "../model/model_options.h"
#include "page.h"

namespace tiny::detail {
namespace {

constexpr auto run_status_names = words("running", "finished", "stopped", "diverged");

// A record keeps every n-th step or epoch, so that it has at most 256. This returns n. As a run
// grows, n only doubles, so a step that was dropped is never needed again.
int64_t thinning_for(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count / 256 + 1)));
}

double real_or_unknown(const Json& number) {
  return number.is_null() ? RunRecord::unknown : number.get<double>();
}

// Copies the history of `earlier`, up to record.step(), into a record that has none. Returns the
// last step that it copied. Throws unless `earlier` is a complete record of the same run.
int64_t read_history(const Json& earlier, RunRecord& record) {
  if (earlier.at("fingerprint") != record.fingerprint) fail("it is of another run");
  for (const auto& entry : earlier.at("points")) {
    RunRecord::Point point{entry.at("step"), entry.at("batches"),
                           real_or_unknown(entry.at("loss"))};
    const int64_t before = record.points.empty() ? 0 : record.points.back().step;
    if (point.step <= before || point.batches < 1 || point.batches > point.step - before) {
      fail("its steps are out of order");
    }
    if (point.step > record.step()) break;
    for (size_t i = 0; i < record.layers.size(); ++i) {
      const auto part = [&](int which) {
        return static_cast<float>(real_or_unknown(entry.at("layers").at(i).at(which)));
      };
      point.layers.push_back({part(0), part(1), part(2)});
    }
    record.points.push_back(std::move(point));
  }
  for (const auto& entry : earlier.at("epochs")) {
    const int number = entry.at("epoch");
    if (number < 1 || number > record.epochs_done) break;
    record.epochs.push_back({number, real_or_unknown(entry.at("loss")),
                             real_or_unknown(entry.at("validation_loss")),
                             real_or_unknown(entry.at("score"))});
  }
  for (const auto& entry : earlier.at("resumed")) {
    if (entry.at("step") > record.step()) break;
    record.resumptions.push_back({entry.at("step"), entry.at("recorded")});
  }
  return std::clamp<int64_t>(earlier.at("step"), 0, record.step());
}

}  // namespace

bool RunRecord::keeps(const Point& point) const {
  const int64_t first = points.front().step;
  return point.step == first || point.step % thinning_for(points.back().step - first) == 0;
}

void RunRecord::add(Point point) {
  points.push_back(std::move(point));
  for (auto at = points.begin(); at + 1 != points.end();) {
    // A dropped point is merged into the next one, unless batches are missing between the two.
    Point& next = at[1];
    if (keeps(*at) || next.step - next.batches > at->step) {
      ++at;
      continue;
    }
    const int64_t batches = at->batches + next.batches;
    next.loss += (at->loss - next.loss) * at->batches / batches;
    next.batches = batches;
    at = points.erase(at);
  }
}

// Epochs are dropped and never merged, so that each shows the terminal's numbers.
void RunRecord::add(const Epoch& epoch) {
  const int first = epochs.empty() ? epoch.number : epochs.front().number;
  const int64_t every = thinning_for(epoch.number - first);
  std::erase_if(epochs, [&](const Epoch& old) {
    return old.number % every != 0 && old.number != first && old.number != kept_epoch;
  });
  epochs.push_back(epoch);
}

void RunRecord::resume(std::string_view earlier) {
  int64_t recorded = 0;
  try {
    RunRecord whole = *this;
    recorded = read_history(Json::parse(earlier), whole);
    *this = std::move(whole);
  } catch (const std::exception&) {  // the page says that the history is missing
  }
  if (resumptions.empty() || resumptions.back().step < step()) {
    resumptions.push_back({step(), recorded});
  }
}

std::string RunRecord::json() const {
  Json record = {{"title", title},
                 {"arithmetic", arithmetic},
                 {"loss_name", loss_name},
                 {"fingerprint", fingerprint},
                 {"task", name_of(task, task_names)},
                 {"planned_epochs", planned_epochs},
                 {"epoch_batches", epoch_batches},
                 {"patience", patience},
                 {"test_samples", test_samples},
                 {"layers", layers},
                 {"status", name_of(status, run_status_names)},
                 {"message", message},
                 {"warnings", warnings},
                 {"step", step()},
                 {"epochs_done", epochs_done},
                 {"batches_done", batches_done},
                 {"mean_loss", mean_loss},
                 {"kept_epoch", kept_epoch}};
  for (const char* list : {"points", "epochs", "resumed"}) record[list] = Json::array();
  for (const Point& point : points) {
    Json states = Json::array();
    for (const LayerState& layer : point.layers)
      states.push_back({layer.low, layer.high, layer.lost});
    record["points"].push_back({{"step", point.step},
                                {"batches", point.batches},
                                {"loss", point.loss},
                                {"layers", std::move(states)}});
  }
  for (const Epoch& epoch : epochs) {
    record["epochs"].push_back({{"epoch", epoch.number},
                                {"loss", epoch.loss},
                                {"validation_loss", epoch.validation_loss},
                                {"score", epoch.score}});
  }
  for (const Resumption& resumption : resumptions) {
    record["resumed"].push_back({{"step", resumption.step}, {"recorded", resumption.recorded}});
  }
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tiny::detail
