#include "model/record.h"

#include <array>
#include <charconv>

#include "base/text.h"

namespace cronwright {
namespace {

constexpr std::array<std::string_view, 6> kKindNames = {"tick",   "catch-up", "backfill",
                                                        "manual", "retry",    "alert"};
constexpr std::array<std::string_view, 9> kStatusNames = {"queued",      "running",   "succeeded",
                                                          "failed",      "timed-out", "cancelled",
                                                          "interrupted", "skipped",   "missed"};

// Multiplying by an odd number permutes the 48-bit ids, so a mistyped digit names no run rather
// than its neighbour.
constexpr uint64_t kIdMask = (uint64_t{1} << 4 * kShortRunIdSize) - 1;
constexpr uint64_t kScramble = 0x9E3779B97F4A7C15;
constexpr uint64_t kUnscramble = 0xF1DE83E19937733D;
static_assert(kScramble * kUnscramble == 1);

}  // namespace

std::string_view NameOf(RunKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }
std::string_view NameOf(RunStatus status) { return kStatusNames.at(static_cast<size_t>(status)); }

StatusOr<RunStatus> ReadRunStatus(std::string_view name) {
  for (size_t i = 0; i < kStatusNames.size(); ++i) {
    if (EqualsIgnoreCase(name, kStatusNames[i])) return static_cast<RunStatus>(i);
  }
  return Invalid("unknown status \"{}\"; use {}", name,
                 ListInWords({kStatusNames.begin(), kStatusNames.end()}, "or"));
}

Record Record::NextAttempt() const {
  return {.flow_id = flow_id,
          .entry_id = entry_id,
          // An alert stays one, so that its failure can never raise another.
          .kind = kind == RunKind::kAlert ? kind : RunKind::kRetry,
          .attempt = attempt + 1,
          .first_attempt = chain(),
          .scheduled_at = scheduled_at,
          .initiator = initiator,
          .input = input};
}

std::string WriteRunId(RunId id, std::string_view store_id) {
  return fmt::format("{:012x}{}", static_cast<uint64_t>(id) * kScramble & kIdMask, store_id);
}

std::optional<RunId> ReadRunId(std::string_view text, std::string_view store_id) {
  if (text.size() < kShortRunIdSize || !store_id.starts_with(text.substr(kShortRunIdSize))) {
    return std::nullopt;
  }
  uint64_t scrambled = 0;
  const char* end = text.begin() + kShortRunIdSize;
  if (std::from_chars(text.begin(), end, scrambled, 16).ptr != end) return std::nullopt;
  return scrambled * kUnscramble & kIdMask;
}

}  // namespace cronwright
