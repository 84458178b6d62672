#include "dispatch.h"
#include "terminal/console.h"

int main(int argc, char** argv) {
  tiny::command::prepare_output();
  return static_cast<int>(tiny::command::run({argv + 1, argv + argc}));
}
