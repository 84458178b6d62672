// Writes the layers of a transformer as calls of routines/transformer/.
#pragma once

#include "../../../layers/integer/attention.h"
#include "../../../layers/integer/embedding.h"
#include "../../../layers/integer/layer_norm.h"
#include "program.h"

namespace tiny::detail::c {

// These two work on a whole sequence.
void add_norm(Program& program, const NormOp& op, const Site& site);
void add_attention(Program& program, const AttentionOp& op, const Site& site);
Room room_for_attention(const AttentionOp& op);

// The rest is for a text model, which runs on one token at a time. `steps` is its context.

// The statement reads the C variables `token` and `position`.
void add_embedding(Program& program, const EmbeddingOp& op, const Site& site, int steps);
// Stores the layer's constants, under the site's name.
void store_attention(Program& program, const AttentionOp& op, const Site& site, int steps);

// The bytes of keys and values, for one head of the keys.
int head_cache_bytes(const AttentionShape& shape, int steps);
// The length of both lists in the C struct head_room.
int head_room_length(const AttentionShape& shape, int steps);
// The instructions for the keys and values of one step, for its queries, and for each step that
// those queries see.
struct AttentionPrices {
  explicit AttentionPrices(const AttentionShape& shape);
  Instructions keys, queries, each_seen;
};

}  // namespace tiny::detail::c
