#pragma once

#include "wiring.h"

namespace tiny::detail {

// Throws unless the layers suit a text model. Such a model takes a row of token numbers, and gives
// the logits of the next token at each step. No layer may read a later step, because the answer is
// there.
void check_text_model(ModelView model);

// The context that the user has asked for, after a check. With 0, it is the model's own context.
int chosen_context(ModelView model, int context);

// When a new token does not fit the context, this many of the latest tokens stay, the new one too.
inline int tokens_kept(int context) { return (context + 1) / 2; }

// Most layers treat each step alike, so a copy that is one step wide can run them on one token. The
// other layers need to know the position. They are Stepwise, and are taken from the whole model.
ModelDescription one_step_wide(ModelDescription model);

// For a job that cannot be done with a text model. Throws if the model is one. `job` is the subject
// of the message, such as "learning in integers".
void refuse_text_model(const ModelInfo& model, std::string_view job);

}  // namespace tiny::detail
