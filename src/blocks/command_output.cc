#include "blocks/command_output.h"

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::blocks {
namespace {

// Much more is kept than is shown, because a secret can only be masked while it is whole.
constexpr size_t kKeptTailBytes = 16 << 10;
constexpr size_t kShownTailBytes = 1000;

}  // namespace

std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

void CommandOutput::Append(std::string_view bytes) {
  total_ += bytes.size();
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kKeptTailBytes));
  if (tail_.size() > 2 * kKeptTailBytes) tail_.erase(0, tail_.size() - kKeptTailBytes);

  const std::string_view kept = bytes.substr(0, limit_ - head_.size());
  head_ += kept;
  const size_t last_break = kept.rfind('\n');
  if (last_break == std::string_view::npos) return;
  const size_t end = head_.size() - kept.size() + last_break + 1;
  for (const std::string_view line :
       LinesOf(std::string_view(head_).substr(logged_, end - logged_))) {
    run_.Log(kind_, line);
  }
  logged_ = end;
}

void CommandOutput::Finish() {
  if (!is_truncated()) {
    if (logged_ < head_.size()) run_.Log(kind_, std::string_view(head_).substr(logged_));
    return;
  }
  run_.Log(kind_, fmt::format("[output truncated: {} bytes in all; it ends with]", total_));
  const std::string tail = Tail();
  for (const std::string_view line : LinesOf(tail)) run_.Log(kind_, line);
}

std::string CommandOutput::Text() const { return ToValidUtf8(head_); }

std::string CommandOutput::Tail() const {
  const std::string masked = run_.Mask(total_ > tail_.size() ? "…" + tail_ : tail_);
  const std::string_view text = Trim(masked);
  if (text.size() <= kShownTailBytes) return ToValidUtf8(std::string(text));
  return "…" + ToValidUtf8(std::string(text.substr(text.size() - kShownTailBytes)));
}

}  // namespace cronwright::blocks
