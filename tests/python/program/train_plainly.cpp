// train_plainly PRESET DATA MODEL: a C++ program that leaves every choice to the library.
#include <tiny/tiny.h>

#include <cstdio>

int main(int count, char** words) try {
  if (count != 4) return 2;
  const tiny::Data data = tiny::load_data(words[2]);
  tiny::Network net(tiny::preset(words[1], data.train.shape(), tiny::count_classes(data)));
  tiny::train(net, data, {.checkpoint = words[3]});
} catch (const tiny::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
