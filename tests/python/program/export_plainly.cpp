// export_plainly MODEL PICTURE FLASH: a C++ program that prepares a trained model for a board.
#include <tiny/tiny.h>

#include <cstdio>

int main(int count, char** words) try {
  if (count != 4) return 2;
  const tiny::Network net = tiny::load_network(words[1]);
  const tiny::FrozenModel model = tiny::freeze(net, {}, {.flash = std::stoi(words[3])}).model;
  tiny::save(model, "frozen.tiny");
  tiny::export_arduino(model, "Digits");
  tiny::export_vectors(model, "vectors",
                       tiny::load_picture(words[2], model.input_shape(), model.info()));
} catch (const tiny::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
