#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <arpa/inet.h>
#include <sys/epoll.h>
#include <unistd.h>

/// The least that a client can be: it sends prepared HTTP requests to a port on loopback, over
/// connections that each wait for their answers.
class LoadClient {
 public:
  LoadClient(int port, int connections) {
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (int i = 0; i < connections; ++i) {
      const int connection = socket(AF_INET, SOCK_STREAM, 0);
      if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) break;
      epoll_event event{.events = EPOLLIN, .data = {.fd = connection}};
      epoll_ctl(poller_, EPOLL_CTL_ADD, connection, &event);
      connections_.push_back(connection);
    }
    is_connected_ = std::ssize(connections_) == connections;
  }

  /// Each answer must begin and end so. Returns what went wrong, or nothing.
  std::string Exchange(std::span<const std::string> requests, std::string_view beginning,
                       std::string_view ending) {
    if (!is_connected_) return "cannot reach the server";
    size_t sent = 0;
    const auto send_next = [&](int connection) {
      if (sent == requests.size()) return true;
      const std::string& request = requests[sent++];
      return write(connection, request.data(), request.size()) == std::ssize(request);
    };
    for (const int connection : connections_) {
      if (!send_next(connection)) return "cannot send";
    }
    std::array<char, 65536> buffer;
    std::array<epoll_event, 128> events;
    for (size_t answered = 0; answered < requests.size();) {
      const int ready = epoll_wait(poller_, events.data(), events.size(), -1);
      for (int i = 0; i < ready; ++i) {
        const int connection = events[i].data.fd;
        const ssize_t size = read(connection, buffer.data(), buffer.size());
        if (size <= 0) return "the server has closed a connection";
        std::string& answer = answers_[connection].append(buffer.data(), size);
        if (!answer.ends_with(ending)) continue;
        if (!answer.starts_with(beginning)) return answer;
        answer.clear();
        ++answered;
        if (!send_next(connection)) return "cannot send";
      }
    }
    return "";
  }

 private:
  int poller_ = epoll_create1(0);
  std::vector<int> connections_;
  bool is_connected_ = false;
  std::unordered_map<int, std::string> answers_;
};
