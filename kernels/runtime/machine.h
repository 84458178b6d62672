// Settings for how the kernels use the processor. They apply to the whole process, and they never
// change an integer result.
#pragma once

#include <string_view>
#include <vector>

namespace tiny {

// Lists the instruction sets that this processor can run, slowest first. The list always includes
// "reference".
std::vector<std::string_view> available_isas();

// Chooses the instruction set, or the fastest one for "auto". Throws if the processor lacks it. An
// existing frozen model is not affected, because it packed its weights for the instruction set that
// was chosen when it was made or loaded.
void set_isa(std::string_view name);
std::string_view isa();

// Sets the number of threads. The default, 0, means one for each core that this process may use.
void set_threads(int count);
int threads();

}  // namespace tiny
