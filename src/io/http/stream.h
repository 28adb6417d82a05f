#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "io/net/tls.h"
#include "io/watch.h"

namespace cronwright::io::http {

/// A connected socket, with or without TLS, that is written to and then read from in turns.
class Stream {
 public:
  explicit Stream(std::unique_ptr<Watch> socket) : socket_(std::move(socket)) {}

  Task<Status> StartTls(const std::string& host, TlsContext context, Cancellation& cancellation);

  /// Null without TLS.
  const SSL_CTX* tls_context() const;

  /// Call before each request. Saves the read that would find its answer not there yet.
  void BeginTurn();

  Task<Status> Write(std::string_view bytes, Cancellation& cancellation);

  /// Returns some bytes, or none at the end. They are valid only until the caller next suspends.
  Task<StatusOr<std::string_view>> Read(Cancellation& cancellation);

  /// After Read has found the end: whether TLS shows that the server did not mean to end there.
  bool was_cut() const { return tls_ && EndedWithoutAlert(tls_.get()); }

  /// Whether the server has neither closed nor said anything. Without `probe`: as far as is known.
  bool IsQuiet(bool probe);

  /// After a failure: whether it is certain that the server got no byte of this turn.
  bool DeliveredNothing() const;

 private:
  // What one call came to: a number of bytes, or something to wait for.
  struct Step {
    size_t size = 0;
    std::optional<Watch::Direction> awaits;
  };

  StatusOr<Step> TryRead();
  StatusOr<Step> TryWrite(std::string_view bytes);
  StatusOr<Step> SocketStep(ssize_t result, Watch::Direction direction);
  StatusOr<Step> TlsStep(int result);
  Step Await(Watch::Direction direction);
  uint64_t bytes_sent() const;

  std::unique_ptr<Watch> socket_;
  TlsSession tls_{nullptr, nullptr};
  uint64_t plain_bytes_sent_ = 0;
  uint64_t sent_before_turn_ = 0;
  size_t read_since_pause_ = 0;
  bool has_ended_ = false;
};

}  // namespace cronwright::io::http
