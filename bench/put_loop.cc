// The floor for PUTs. It answers each request once a row is durable in SQLite, with an index by
// name and one by time. It reads no request, checks no key, looks nothing up and has one answer for
// all.

#include <array>
#include <iostream>
#include <mutex>

#include <arpa/inet.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "store/db/log_writes.h"
#include "store/shared_commits.h"

namespace cronwright {
namespace {

constexpr char kTable[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
    "CREATE TABLE puts (id INTEGER PRIMARY KEY, name TEXT UNIQUE, due_at INTEGER, body TEXT); "
    "CREATE INDEX puts_due ON puts (due_at)";
constexpr std::string_view kAnswer = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n{}\n";

class PutLoop {
 public:
  PutLoop(io::SqlConnection& database, bool takes_timers)
      : database_(database), takes_timers_(takes_timers) {}

  void Serve(int listener) {
    Watch(listener);
    Watch(commit_signal_);
    std::array<epoll_event, 128> events;
    std::array<char, 4096> request;
    for (int ready = 0; ready >= 0; ready = epoll_wait(poller_, events.data(), events.size(), -1)) {
      for (const epoll_event& event : std::span(events).first(ready)) {
        const int descriptor = event.data.fd;
        if (descriptor == listener) {
          Watch(accept(listener, nullptr, nullptr));
        } else if (descriptor == commit_signal_) {
          Answer();
        } else if (read(descriptor, request.data(), request.size()) > 0) {
          commits_.Submit(descriptor, [](int, const Status&) {});
        } else {
          close(descriptor);
        }
      }
    }
  }

 private:
  void Watch(int descriptor) const {
    epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
    epoll_ctl(poller_, EPOLL_CTL_ADD, descriptor, &event);
  }

  // The names and times are spread as those of schedule_puts.py are.
  Status Insert(std::span<int* const> connections) {
    std::vector<std::string> names;
    names.reserve(connections.size());
    std::vector<io::SqlValue> cells;
    for (; names.size() < connections.size(); ++rows_) {
      cells.insert(cells.end(), {std::string_view(names.emplace_back(fmt::format("put-{}", rows_))),
                                 takes_timers_ ? rows_ / 1000 : rows_ % 60});
    }
    RETURN_IF_ERROR(
        database_.ExecuteMany("INSERT INTO puts VALUES (NULL, ?, ?, '{\"n\":12345}')", cells, 2)
            .status());
    const std::lock_guard lock(mutex_);
    for (const int* connection : connections) committed_.push_back(*connection);
    return OkStatus();
  }

  Status Commit(std::span<int* const> connections) {
    if (const Status status = Insert(connections); !status.ok()) {
      std::cerr << status << '\n';
      _exit(1);
    }
    eventfd_write(commit_signal_, 1);
    return OkStatus();
  }

  void Answer() {
    eventfd_t count = 0;
    eventfd_read(commit_signal_, &count);
    std::unique_lock lock(mutex_);
    const std::vector<int> connections = std::exchange(committed_, {});
    lock.unlock();
    for (const int connection : connections) send(connection, kAnswer.data(), kAnswer.size(), 0);
  }

  io::SqlConnection& database_;
  const bool takes_timers_;
  const int poller_ = epoll_create1(0);
  const int commit_signal_ = eventfd(0, 0);
  int64_t rows_ = 0;
  std::mutex mutex_;
  std::vector<int> committed_;
  store::SharedCommits<int> commits_{[this](auto connections) { return Commit(connections); }};
};

}  // namespace
}  // namespace cronwright

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "usage: put_loop LISTENING_DESCRIPTOR EMPTY_FILE timer|schedule\n";
    return 1;
  }
  const auto database = cronwright::store::OpenWithJoinedLogWrites(arguments[2]);
  const cronwright::Status status =
      database.ok() ? (*database)->ExecuteScript(cronwright::kTable) : database.status();
  if (!status.ok()) {
    std::cerr << status << '\n';
    return 1;
  }
  cronwright::PutLoop(**database, std::string_view(arguments[3]) == "timer")
      .Serve(std::stoi(arguments[1]));
}
