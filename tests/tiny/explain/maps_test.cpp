// Bent maps and offsets in traces, pages and warnings.
#include "../../../tiny/explain/advice.h"
#include "../scaled.h"

TEST_CASE("a trace gives the piece of a bent map, and a reading with its offset") {
  tiny::Network net = test::with_bent_maps();
  test::add_offsets(net);
  const tiny::FrozenModel model = freeze(net);
  const tiny::Recording recording(model, tiny::Tensor({1, 3}, {5000, 20, 19.5F}));
  const tiny::Trace bent = recording.trace("input", {0});
  const tiny::Trace::UserValue user = bent.in_user_units.value();
  CHECK(user.is_bent);
  CHECK(bent.grid->code((user.value - user.mean) / user.deviation) == bent.result.code);
  CHECK(to_string(recording.trace("input", {2})).find("reading 433920019.75 - offset") !=
        std::string::npos);

  const tiny::Dataset far(tiny::Tensor({1, 3}, {5000, 20, 4000}));
  const auto warnings = tiny::detail::find_stray_samples(tiny::detail::InputLimits(model), far);
  CHECK(warnings.at(0).starts_with(
      "column \"c\" is 433924000.25, far outside the input's range of 43391"));
}
