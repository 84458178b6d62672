// data/fetch.sh, against a server of the test's own on localhost.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "files.h"

using namespace tiny;
using namespace test;

namespace {

// Serves the files of one folder over HTTP.
class Server {
 public:
  explicit Server(fs::path folder) : folder_(std::move(folder)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    REQUIRE(bind(socket_, reinterpret_cast<sockaddr*>(&address), size) == 0);
    REQUIRE(listen(socket_, 1) == 0);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    url_ = fmt::format("http://127.0.0.1:{}/", ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int client; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client))
        answer(client);
    });
  }
  ~Server() {
    shutdown(socket_, SHUT_RDWR);  // which ends accept
    thread_.join();
    close(socket_);
  }

  const std::string& url() const { return url_; }

 private:
  void answer(int client) const {
    std::string request;
    for (char c; !request.ends_with("\r\n\r\n") && recv(client, &c, 1, 0) == 1;) request += c;
    const fs::path file = folder_ / request.substr(5, request.find(' ', 5) - 5);  // GET /name HTTP
    const std::string reply =
        exists(file) ? "HTTP/1.0 200 OK\r\n\r\n" + read(file) : "HTTP/1.0 404 Not Found\r\n\r\n";
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  fs::path folder_;
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string url_;
  std::thread thread_;
};

// A copy of the script, so that it can have checksums of its own beside it.
struct Script {
  Folder folder;

  Script() {
    for (const char* name : {"fetch.sh", "checksums.txt"})
      copy(fs::path(TINY_SOURCE_DIR) / "data" / name, folder / name);
  }
  int shell(const std::string& command) const {
    const int status = std::system(
        fmt::format("cd '{}' && ({}) >log 2>&1", folder.path().string(), command).c_str());
    return WEXITSTATUS(status);
  }
  int fetch(const std::string& arguments, const Server& server) const {
    return shell(fmt::format("no_proxy='*' bash fetch.sh --mirror {} {}", server.url(), arguments));
  }
  bool said(std::string_view part) const {
    return read(folder / "log").find(part) != std::string::npos;
  }
};

}  // namespace

TEST_CASE("fetch.sh keeps a download only if all of it is right") {
  const Script script;
  const fs::path served = script.folder / "served/mnist";
  for (const std::string split : {"train", "t10k"}) {
    write(served / (split + "-images-idx3-ubyte"), idx({6, 8, 8}, pixels(6)));
    write(served / (split + "-labels-idx1-ubyte"), idx({6}, labels(6)));
  }
  REQUIRE(script.shell("cd served && sha256sum mnist/* >../checksums.txt && gzip mnist/*") == 0);
  const Server server(served);
  const fs::path last = served / "t10k-labels-idx1-ubyte.gz";

  SUBCASE("right") {
    CHECK(script.fetch("mnist", server) == 0);
    check_samples(load_data(script.folder / "mnist").train, 6);
    CHECK(script.fetch("mnist", server) == 0);
    CHECK(!script.said("downloading"));
    write(script.folder / "mnist" / last.filename(), "damaged since");
    CHECK(script.fetch("mnist", server) == 0);
    check_samples(load_data(script.folder / "mnist").test, 6);
    return;
  }
  SUBCASE("a web page") {
    write(last, "<html>");
    CHECK(script.fetch("mnist", server) == 1);
    CHECK(script.said("t10k-labels-idx1-ubyte.gz: its checksum is wrong"));
  }
  SUBCASE("missing") {
    remove(last);
    CHECK(script.fetch("mnist", server) == 1);
    CHECK(script.said("404"));
  }
  SUBCASE("another data set") { CHECK(script.fetch("fashion-mnist --into mnist", server) == 1); }
  SUBCASE("an unknown name") { CHECK(script.fetch("nmist", server) == 2); }
  CHECK(!exists(script.folder / "mnist"));
}

TEST_CASE("fetch.sh unpacks CIFAR-10") {
  const Script script;
  write(script.folder / "cifar-10-batches-bin/test_batch.bin", std::string(3073, '\3'));
  REQUIRE(script.shell("mkdir cifar-10 && tar -czf cifar-10/cifar-10-binary.tar.gz *-bin && "
                       "sha256sum cifar-10/* >checksums.txt") == 0);
  CHECK(script.fetch("cifar-10 --into='my data'", Server(script.folder / "cifar-10")) == 0);
  CHECK(load_whole(script.folder / "my data").test.labels()[0] == 3);
}

TEST_CASE("fetch.sh sorts the spoken digits into their published splits") {
  const Script script;
  write(script.folder / "digits/recordings/7_anna_14.wav", "a");
  write(script.folder / "digits/recordings/7_anna_4.wav", "b");
  REQUIRE(script.shell("mkdir served && "
                       "tar -czf served/26eb9aaf76e81b692f806f9140c2d2777410d7a1.tar.gz digits") ==
          0);
  const Server server(script.folder / "served");
  CHECK(script.fetch("spoken-digits", server) == 1);
  CHECK(script.said("its checksum is wrong"));
  REQUIRE(script.shell(R"(printf '7_anna_14.wav\n7_anna_4.wav\nab' | sha256sum | )"
                       "sed 's|-|spoken-digits/recordings|' >checksums.txt") == 0);
  CHECK(script.fetch("spoken-digits", server) == 0);
  CHECK(read(script.folder / "spoken-digits/train/7_anna_14.wav") == "a");
  CHECK(read(script.folder / "spoken-digits/test/7_anna_4.wav") == "b");
}

TEST_CASE("fetch.sh has MNIST's real checksums" * doctest::skip(outside_data().empty())) {
  CHECK(Script().fetch("mnist", Server(outside_data() / "mnist")) == 0);
}

TEST_CASE("fetch.sh gets the Shakespeare text" * doctest::skip(outside_data().empty())) {
  const Script script;
  write(script.folder / "served/input.txt", read(outside_data() / "text/shakespeare.txt"));
  CHECK(script.fetch("shakespeare", Server(script.folder / "served")) == 0);
  CHECK(script.said("tiny train gpt --data"));
  CHECK(fs::file_size(script.folder / "shakespeare/input.txt") == 1'115'394);
}
