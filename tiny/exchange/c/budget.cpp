#include "budget.h"

#include <cmath>

#include "../../model/text.h"

namespace tiny::detail::c {
namespace {

constexpr int most_layers_in_stage = 32;

// Bands may add this share to the instructions on a Cortex-M4. A Cortex-M0 moves bytes more slowly,
// and Helium does the rest of the work faster. With this limit, they lose less than a tenth.
constexpr double most_added_share = 0.02;

// A stage that could be a part of the plan.
struct Candidate {
  Stage stage;
  int64_t bytes;
  double instructions;
  int largest;
};

struct StagePlan {
  std::vector<Stage> stages;
  Candidate peak;  // the stage that needs the most bytes
  bool has_bands;
};

Candidate candidate_of(const Demand& demand) {
  return {demand.stage, demand.bytes, demand.instructions, demand.largest};
}

// In the order of their last links. A stage in bands is left out if it saves no memory.
std::vector<Candidate> candidates_for(int links, const Demands& demands, double most_added) {
  const Bands& bands = demands.bands();
  std::vector<Candidate> result;
  std::vector<int64_t> whole_bytes(links);
  for (int last = 1; last < links; ++last) {
    whole_bytes[last] = result.emplace_back(candidate_of(demands.of({last, last}))).bytes;
    int64_t most = 0;
    for (int first = last; first > std::max(last - most_layers_in_stage, 0); --first) {
      if (!bands.rule(first) || bands.rule(first)->side != bands.rule(last)->side) break;
      most = std::max(most, whole_bytes[first]);
      // A slower pace takes more instructions, so the search ends at the first that is too slow.
      const std::vector<int> paces = bands.paces(first, last);
      for (auto pace = paces.rbegin(); pace != paces.rend(); ++pace) {
        const Candidate candidate = candidate_of(demands.of({first, last, *pace}));
        if (candidate.instructions > most_added) break;
        if (candidate.bytes < most) result.push_back(candidate);
      }
    }
  }
  return result;
}

// The stages that add the fewest instructions, if none may need more than `most_bytes`. This is a
// shortest path from the first link to the last, in which each candidate is an edge.
std::optional<StagePlan> quickest_plan(const std::vector<Candidate>& candidates, int64_t most_bytes,
                                       double most_added) {
  const int last = candidates.back().stage.last;
  std::vector<double> added(last + 1, INFINITY);  // by the best stages up to each link
  std::vector<const Candidate*> ending_at(last + 1);
  added[0] = 0;
  for (const Candidate& candidate : candidates) {
    const double sum = added[candidate.stage.first - 1] + candidate.instructions;
    if (candidate.bytes > most_bytes || sum >= added[candidate.stage.last]) continue;
    added[candidate.stage.last] = sum;
    ending_at[candidate.stage.last] = &candidate;
  }
  if (added[last] > most_added) return {};
  StagePlan plan{{}, *ending_at[last], added[last] > 0};
  for (int link = last; link > 0; link = ending_at[link]->stage.first - 1) {
    plan.stages.insert(plan.stages.begin(), ending_at[link]->stage);
    if (ending_at[link]->bytes >= plan.peak.bytes) plan.peak = *ending_at[link];
  }
  return plan;
}

// Each plan needs at least 1% less than the one before it. The list does not depend on the budget,
// so a budget always works if a smaller budget does.
std::vector<StagePlan> ever_smaller_plans(const std::vector<Candidate>& candidates,
                                          double most_added) {
  std::vector<StagePlan> plans;
  int64_t most_bytes = INT64_MAX;
  while (std::optional<StagePlan> plan = quickest_plan(candidates, most_bytes, most_added)) {
    most_bytes = plan->peak.bytes - plan->peak.bytes / 100 - 1;
    plans.push_back(std::move(*plan));
  }
  return plans;
}

std::string cause_of_peak(const Wiring& wiring, const Candidate& peak) {
  std::string layer = fmt::format("layer \"{}\" sets that", wiring[peak.largest].name);
  if (peak.stage.first == peak.stage.last) return layer;
  return fmt::format("{}, while \"{}\" to \"{}\" run a few rows at a time", layer,
                     wiring[peak.stage.first].name, wiring[peak.stage.last].name);
}

}  // namespace

std::vector<Stage> whole_layers(const Wiring& wiring) {
  std::vector<Stage> stages;
  for (int i = 1; i < wiring.size(); ++i) stages.push_back({i, i});
  return stages;
}

Arena arena_within(const Budget& budget, const Wiring& wiring, const Demands& demands) {
  const double most_added = most_added_share * budget.instructions;
  const std::vector<StagePlan> plans =
      ever_smaller_plans(candidates_for(wiring.size(), demands, most_added), most_added);
  const auto besides = [&](const StagePlan& plan) {
    return budget.besides + (plan.has_bands ? stack_of_bands : 0);
  };
  // Placing the blocks takes time, so a plan is skipped if its peak alone is too large.
  for (const StagePlan& plan : plans) {
    if (plan.peak.bytes + besides(plan) > budget.ram) continue;
    Arena arena = demands.arena(plan.stages);
    if (arena.size + besides(plan) <= budget.ram) return arena;
  }

  int64_t least = budget.whole_ram;
  Candidate peak = plans.front().peak;
  for (auto plan = plans.rbegin(); plan != plans.rend(); ++plan) {
    if (plan->peak.bytes + besides(*plan) >= least) continue;
    const int64_t ram = demands.arena(plan->stages).size + besides(*plan);
    if (ram < least) peak = plan->peak;
    least = std::min(least, ram);
  }
  const bool is_learning = demands.of_backward_pass() > peak.bytes;
  fail(
      {fmt::format("the model does not fit into a RAM of {}. The least is {} bytes, and {}; raise ",
                   counted(budget.ram, "byte"), with_commas(least),
                   is_learning ? "learning sets that" : cause_of_peak(wiring, peak)),
       Option{"ram"},
       is_learning ? ", or let fewer layers learn" : ", or use a smaller input or fewer channels"});
}

}  // namespace tiny::detail::c
