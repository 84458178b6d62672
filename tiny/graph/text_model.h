#pragma once

#include "wiring.h"

namespace tiny::detail {

// Throws unless the layers suit a text model. Such a model takes a row of token numbers, and gives
// the logits of the next token at each step. No layer may read a later step, because the answer is
// there.
void check_text_model(ModelView model);

// For a job that cannot be done with a text model. Throws if the model is one. `job` is the subject
// of the message, such as "learning in integers".
void refuse_text_model(const ModelInfo& model, std::string_view job);

}  // namespace tiny::detail
