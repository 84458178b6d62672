// A LearningPlan as C, for routines/learn/.
#pragma once

#include "../../learning/plan.h"
#include "program.h"

namespace tiny::detail::c {

class Learning {
 public:
  // The layers that the model holds fixed stay in flash. Public names start with `name`.
  Learning(const FrozenGraph& graph, std::string name);

  const std::vector<int>& links() const { return links_; }  // the layers that learn
  // For each link, whether a gradient goes through it. If such a link has weights, it must be
  // written with add_product.
  std::vector<bool> reached() const;
  // The memory that the backward pass needs in the arena. The backward steps run after the last
  // forward step.
  Afterwards afterwards() const;

  // For the top of the source, before the routines.
  std::string variables() const;
  void add_product(Program& program, int link, const Site& site);
  // Call it after all layers have been added. Returns the definitions of the public functions.
  std::string add_functions(Program& program, const std::vector<Site>& sites, const Arena& arena);
  std::string declarations() const;
  int64_t ram() const { return learned_bytes() + 4 * most_sums_; }  // outside the arena
  int64_t learned_bytes() const;

 private:
  const Hop& hop_of(int link) const;
  int size_of(int link) const { return graph_.wiring[link].shape.size(); }
  bool classifies() const { return plan_.loss.kind != IntegerLoss::Kind::squares; }
  int last_class() const;
  std::string add_loss(Program& program, const Site& site) const;

  const FrozenGraph& graph_;
  std::string name_;
  LearningPlan plan_;
  std::vector<int> links_;
  int64_t most_sums_;
};

}  // namespace tiny::detail::c
