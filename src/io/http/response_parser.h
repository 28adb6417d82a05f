#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "io/http/message.h"

namespace cronwright::io::http {

/// Reads one response after another from bytes as they arrive, passing over interim (1xx) ones.
class ResponseParser {
 public:
  ResponseParser();
  ~ResponseParser();

  /// Begins the next response. The answers to HEAD and CONNECT end with their headers.
  void Start(bool has_body, size_t max_body_bytes);

  /// No bytes stands for the end of the connection. After a failure, only Start may be called.
  Status Feed(std::string_view bytes);

  bool is_done() const;

  /// These require is_done().
  bool can_reuse_connection() const;
  Response Take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cronwright::io::http
