// The floor for the race. At each instant it writes and syncs one page, the least that a record of
// the ticks can cost, and sends requests that it has prepared over connections that are open.

#include <chrono>
#include <iostream>
#include <thread>

#include <fcntl.h>

#include "load_client.h"

int main(int count, char** arguments) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::system_clock;
  if (count != 7) {
    std::cerr << "usage: tick_loop PORT FILE FLOWS PERIOD FIRST LAST\n";
    return 1;
  }
  const int flows = std::stoi(arguments[3]);
  LoadClient client(std::stoi(arguments[1]), std::min(flows, 64));
  const int file = open(arguments[2], O_CREAT | O_WRONLY, 0600);
  const auto commit = [file, page = std::string(4096, 'x')] {
    return pwrite(file, page.data(), page.size(), 0) > 0 && fdatasync(file) == 0;
  };
  for (int64_t tick = std::stoll(arguments[5]); tick <= std::stoll(arguments[6]);
       tick += std::stoi(arguments[4])) {
    std::vector<std::string> requests;
    requests.reserve(flows);
    for (int flow = 0; flow < flows; ++flow) {
      requests.push_back("POST /run?flow=" + std::to_string(flow) +
                         "&tick=" + std::to_string(tick) +
                         " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 2\r\n\r\n{}");
    }
    // As the server does, it wakes the disk and then waits awake.
    const Clock::time_point instant{std::chrono::seconds(tick)};
    std::this_thread::sleep_until(instant - 2ms);
    commit();
    while (Clock::now() < instant) std::this_thread::yield();
    const std::string fault =
        commit() ? client.Exchange(requests, "HTTP/1.1 204", "\r\n\r\n") : "cannot sync the file";
    if (!fault.empty()) {
      std::cerr << fault << '\n';
      return 1;
    }
  }
  // To have its memory read.
  pause();
}
