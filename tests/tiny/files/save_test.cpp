// Real models to the disk and back.
#include <sys/stat.h>
#include <tiny/tiny.h>

#include <thread>

#include "../../../tiny/files/disk.h"
#include "../../../tiny/files/guard.h"
#include "../../support.h"

using namespace tiny;
using test::check_refused;
using test::contents_of;
namespace fs = std::filesystem;

namespace {

constexpr bool is_windows = fs::path::preferred_separator != '/';  // its permissions differ

Network after_one_step(const ModelDescription& description, const Tensor& input) {
  Network net(description);
  net.backward(net.forward(input, Mode::train));
  Adam().step(net.parameters());
  return net;
}

}  // namespace

TEST_CASE("models give the same outputs after saving and loading, in both formats") {
  const test::Folder folder;
  Random random;
  const Tensor input = test::random_tensor({3, 1, 12, 13}, random);
  for (const std::string_view name : preset_names()) {
    INFO(std::string(name));
    Network net = after_one_step(preset(name, {1, 12, 13}), input);
    const FrozenModel frozen = freeze(net);
    for (const char* file : {"model.tiny", "model.JSON"}) {
      save(net, folder.file(file));
      Network loaded = load_network(folder.file(file));
      CHECK(loaded.describe() == net.describe());
      CHECK(loaded.forward(input) == net.forward(input));
      save(frozen, folder.file(file));
      CHECK(load_frozen(folder.file(file)).run(input) == frozen.run(input));
    }
    CHECK(contents_of(folder / "model.JSON").starts_with("{\n"));
    save(load_description(folder.file("model.JSON")), folder.file("back.tiny"));
    CHECK((contents_of(folder / "back.tiny") == contents_of(folder / "model.tiny")));
  }
}

TEST_CASE("a model keeps the names of its columns, frozen too") {
  const test::Folder folder;
  Network net = after_one_step(preset("mlp", {2}), Tensor({1, 2}, {1, 2}));
  net.info().columns = {"speed", "mass"};
  save(net, folder.file("a.tiny"));
  save(freeze(load_network(folder.file("a.tiny"))), folder.file("a.json"));
  CHECK(load_frozen(folder.file("a.json")).info() == net.info());
}

TEST_CASE("a frozen LeNet takes at most 70,000 bytes") {
  const test::Folder folder;
  Random random;
  save(freeze(after_one_step(preset("lenet"), test::random_tensor({2, 1, 28, 28}, random))),
       folder.file("lenet.tiny"));
  CHECK(fs::file_size(folder / "lenet.tiny") <= 70000);
  check_refused([&] { load_network(folder.file("lenet.tiny")); }, {"lenet.tiny", "load_frozen"});
}

TEST_CASE("a file that cannot be loaded is named") {
  const test::Folder folder;
  const auto check = [&](const char* name, std::string_view bytes, std::string_view cause) {
    test::put_file(folder / name, bytes);
    check_refused([&] { load_network(folder.file(name)); }, {name, cause});
  };
  check("empty.tiny", "", "empty");
  check("page.tiny", "<html>Not found</html>", "does not start as");
  check("net.json", R"({"input": [4], "layers": [{"kind": "rellu"}]})", "\"relu\"");
  check("net.txt", R"({"input": [4], "layers": [{"kind": "fc", "unit": 3}]})", "\"units\"");
  check_refused([&] { load_network(folder.file("none.tiny")); }, {"none.tiny", "No such file"});
  check_refused([&] { load_network(folder.path().string()); }, {"directory"});
  fs::resize_file(folder / "page.tiny", 900 << 20);  // sparse, and never read
  check_refused([&] { load_network(folder.file("page.tiny")); }, {"page.tiny", "over the limit"});
  save(preset("mlp"), folder.file("mlp.json"));
  check_refused([&] { load_frozen(folder.file("mlp.json")); }, {"mlp.json", "not frozen"});
}

TEST_CASE("replacing a file keeps its permissions and links" * doctest::skip(is_windows)) {
  const test::Folder folder;
  test::put_file(folder / "file", "old");
  fs::permissions(folder / "file", fs::perms::owner_all);
  fs::create_symlink("file", folder / "link");
  detail::check_writable(folder / "link");
  detail::replace_file(folder / "link", "new");
  CHECK(contents_of(folder / "file") == "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "file").permissions() == fs::perms::owner_all);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a name may be in any script, and every byte is written as it is") {
  const test::Folder folder;
  const std::string name = "мои 数字 🙂.tiny", bytes = "one\ntwo\r\n\x1a three";
  detail::replace_file(folder.file(name), bytes);
  CHECK(fs::directory_iterator(folder.path())->path().filename().u8string() ==
        std::u8string(name.begin(), name.end()));
  CHECK(contents_of(folder / name) == bytes);
  CHECK(detail::read_file(folder / name, 100) == bytes);
}

TEST_CASE("a file is replaced although another program is reading it") {
  const test::Folder folder;
  test::put_file(folder / "file", "old");
  std::thread reader([open = std::ifstream(folder / "file")]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    open.close();
  });
  CHECK_NOTHROW(detail::replace_file(folder / "file", "new"));
  reader.join();
  CHECK(contents_of(folder / "file") == "new");
}

TEST_CASE("an output has one lock, which leaves no file behind") {
  const test::Folder folder;
  for (int run = 0; run < 2; ++run) {
    const detail::OutputLock first(folder / "model.tiny");
    check_refused([&] { const detail::OutputLock second(folder / "./model.tiny"); },
                  {"another run"});
  }
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("checking a path changes nothing, and replacing a file leaves nothing else") {
  const test::Folder folder;
  test::put_file(folder / "file", "old");
  detail::check_writable(folder / "file");
  detail::check_writable(folder / "other");
  CHECK(contents_of(folder / "file") == "old");
  detail::replace_file(folder / "file", "new");
  CHECK(contents_of(folder / "file") == "new");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);

  check_refused([&] { detail::check_writable(folder.path()); }, {"folder"});
  check_refused([&] { detail::check_writable(folder / "no/file"); }, {"no/file", "does not exist"});
  check_refused([&] { detail::check_writable(folder / "file/file"); }, {"file/file"});
}

TEST_CASE("saving leaves alone the temporary files of a process that has the same id") {
  const test::Folder folder;
  constexpr int taken = 1000;  // more than this program has saved so far
  const auto theirs = [&](int i) {
    return folder /
           (".tiny-" + std::to_string(detail::process_id()) + "-" + std::to_string(i) + ".partial");
  };
  for (int i = 0; i < taken; ++i) test::put_file(theirs(i), "theirs");

  const mode_t old_mask = umask(027);
  detail::replace_file(folder / "file", "ours");
  umask(old_mask);
  CHECK(contents_of(folder / "file") == "ours");
  if (!is_windows) CHECK(fs::status(folder / "file").permissions() == fs::perms{0640});
  int intact = 0;
  for (int i = 0; i < taken; ++i) intact += contents_of(theirs(i)) == "theirs";
  CHECK(intact == taken);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == taken + 1);
}
