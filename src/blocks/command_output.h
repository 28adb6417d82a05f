#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/block.h"

namespace cronwright::blocks {

/// One stream of a command. Keeps and logs its first `limit` bytes, a line at a time, and beyond
/// them only its last few lines, so that memory and the loop's time stay bounded.
class CommandOutput {
 public:
  CommandOutput(Run& run, LogKind kind, size_t limit) : run_(run), kind_(kind), limit_(limit) {}

  void Append(std::string_view bytes);

  /// Logs the rest. Call it once, when the command has ended.
  void Finish();

  bool is_truncated() const { return total_ > limit_; }

  /// The first `limit` bytes as valid UTF-8.
  std::string Text() const;

  /// The last lines, masked, for a failure's message.
  std::string Tail() const;

 private:
  Run& run_;
  LogKind kind_;
  size_t limit_;
  std::string head_;
  size_t logged_ = 0;  // of `head_`
  std::string tail_;
  uint64_t total_ = 0;
};

/// Without their LF or CRLF. Text that ends with a line break has no empty last line.
std::vector<std::string_view> LinesOf(std::string_view text);

}  // namespace cronwright::blocks
