#include "config/native/types.h"

#include <algorithm>

#include "base/text.h"

namespace cronwright::config {
namespace {

// The first words of Octo's types that serve requests, events, queues, AI models or vendors.
constexpr std::string_view kOctoFamilies[] = {
    "aggregate", "ai",      "events", "imap",  "jwt",   "llm",   "mcp",
    "notion",    "publish", "pop3",   "queue", "slack", "split", "sse",
};

bool IsOctoOnly(std::string_view kind, std::string_view type) {
  if (type == "http") return kind != "block";
  return std::ranges::count(kOctoFamilies, type.substr(0, type.find('-'))) > 0;
}

}  // namespace

void ReportUnknownType(const Node& at, std::string_view kind, std::string_view type,
                       const std::vector<std::string>& known, Reporter& report) {
  if (IsOctoOnly(kind, type)) {
    return report.Error(at, fmt::format("Octo's {} {} is not supported", Quoted(type), kind),
                        kind == "block"
                            ? "use foreach to work through a list, or rest to call a service"
                            : "flows start on a schedule (type: cron), and call out through "
                              "an http-client connector");
  }
  std::string hint = DidYouMean(type, known);
  if (hint.empty()) hint = "use " + ListInWords(known, "or");
  report.Error(at, fmt::format("unknown {} type {}", kind, Quoted(type)), hint);
}

}  // namespace cronwright::config
