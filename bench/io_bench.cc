// Bursts of HTTP requests and of commands, as when many ticks fall due together.

#include <array>
#include <thread>

#include <arpa/inet.h>
#include <benchmark/benchmark.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "io/event_loop.h"
#include "io/http/client.h"
#include "io/process/command.h"
#include "io/process/supervisor.h"

namespace cronwright::io {
namespace {

// Takes each read for one whole request, which holds for small ones on loopback.
void AnswerForEver(int listener) {
  const int set = epoll_create1(EPOLL_CLOEXEC);
  const auto watch = [set](int fd) {
    epoll_event event{EPOLLIN, {.fd = fd}};
    epoll_ctl(set, EPOLL_CTL_ADD, fd, &event);
  };
  watch(listener);
  std::array<epoll_event, 256> events;
  std::array<char, 4096> request;
  while (true) {
    const int count = epoll_wait(set, events.data(), events.size(), -1);
    for (int i = 0; i < count; ++i) {
      const int fd = events[i].data.fd;
      if (fd == listener) {
        watch(accept(listener, nullptr, nullptr));
      } else if (read(fd, request.data(), request.size()) <= 0 ||
                 !WriteAll(fd, "answer", "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").ok()) {
        close(fd);
      }
    }
  }
}

StatusOr<http::Url> StartServer() {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener, generic, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, generic, &size) != 0) {
    return ErrnoFailure("cannot listen");
  }
  std::thread(AnswerForEver, listener).detach();
  return http::Url::Parse(fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port)));
}

// Each iteration starts `state.range(0)` tasks at once, and waits for them.
template <typename Start>
Task<Status> RunBursts(benchmark::State& state, Start start) {
  for ([[maybe_unused]] auto iteration : state) {
    TaskGroup group;
    for (int64_t i = 0; i < state.range(0); ++i) group.Start(start());
    CO_RETURN_IF_ERROR(co_await group.Join());
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
  co_return OkStatus();
}

void Measure(benchmark::State& state, Task<Status> task) {
  const Status status = EventLoop().Wait(std::move(task));
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
}

Task<Status> Post(http::Client& client, const http::Url& url) {
  http::Request request{.method = "POST", .url = url.Extend("/f"), .body = "{}"};
  request.url.AddQuery("i", "1234");
  Cancellation never;
  co_return (co_await client.Send(request, never)).status();
}

Task<Status> PostBursts(benchmark::State& state) {
  CO_ASSIGN_OR_RETURN(const http::Url url, StartServer());
  http::Client client(
      {.transport = {.timeout = absl::Seconds(30), .idle_timeout = absl::Seconds(90)}});
  co_return co_await RunBursts(state, [&] { return Post(client, url); });
}

Task<Status> RunShell() {
  const auto ignore = [](std::string_view /*output*/) {};
  const process::Command command{.arguments = {"/bin/sh", "-c", "true"},
                                 .directory = "/",
                                 .on_stdout = ignore,
                                 .on_stderr = ignore};
  Cancellation never;
  co_return (co_await process::RunCommand(command, never)).status();
}

void Posts(benchmark::State& state) { Measure(state, PostBursts(state)); }
void Commands(benchmark::State& state) { Measure(state, RunBursts(state, RunShell)); }

// The floor for Commands: a thread for each core, no pipes and no supervision.
void BareSpawns(benchmark::State& state) {
  const unsigned cores = std::thread::hardware_concurrency();
  const auto spawn_share = [count = state.range(0) / cores] {
    std::string words[] = {"/bin/sh", "-c", "true"};
    char* arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    std::vector<pid_t> children(count);
    for (pid_t& child : children)
      posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ);
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  };
  for ([[maybe_unused]] auto iteration : state) {
    std::vector<std::jthread> threads(cores);
    for (std::jthread& thread : threads) thread = std::jthread(spawn_share);
  }
}

BENCHMARK(Posts)->Arg(1)->Arg(10'000)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(Commands)->Arg(1000)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(BareSpawns)->Arg(1000)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cronwright::io

int main(int argc, char** argv) {
  if (const auto status = cronwright::io::MaybeRunSupervisor(argc, argv)) return *status;
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
