#include "runner/run_log.h"

#include <utility>

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::runner {
namespace {

size_t SizeOf(const LogEntry& entry) {
  constexpr size_t kEncodingOverhead = 32;
  return entry.text.size() + kEncodingOverhead;
}

}  // namespace

void RunLog::Add(LogEntry entry) {
  if (entry.text.size() > kLineBytes) entry.text = Abbreviate(entry.text, kLineBytes);
  if (head_size_ < kHeadBytes) {
    const size_t before = chunk_.size();
    AppendLogEntry(entry, chunk_);
    head_size_ += chunk_.size() - before;
    return;
  }
  tail_size_ += SizeOf(tail_.emplace_back(std::move(entry)));
  for (; tail_size_ > kTailBytes; ++left_out_) {
    tail_size_ -= SizeOf(tail_.front());
    tail_.pop_front();
  }
}

std::string RunLog::Take(bool at_end) {
  if (at_end && left_out_ > 0) {
    AppendLogEntry({.at = tail_.front().at,
                    .kind = LogKind::kWarn,
                    .text = fmt::format("log truncated: {} left out", Count(left_out_, "line"))},
                   chunk_);
  }
  for (; at_end && !tail_.empty(); tail_.pop_front()) AppendLogEntry(tail_.front(), chunk_);
  return std::exchange(chunk_, {});
}

}  // namespace cronwright::runner
