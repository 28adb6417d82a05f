#include "scheduler/alert_body.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/digest.h"
#include "base/instants.h"
#include "base/text.h"
#include "base/utf8.h"
#include "expr/json.h"
#include "expr/or_null.h"

namespace cronwright::scheduler {
namespace {

using expr::TextOrNull;
using expr::Value;

// Keeps the alert after an outage of thousands of flows fit for a mail or a chat message.
constexpr size_t kMaxListed = 100;
constexpr size_t kNamedInBacklog = 3;
// These two are within PagerDuty's limits.
constexpr size_t kMaxSummaryBytes = 900;
constexpr size_t kMaxKeyBytes = 200;

// It comes first, so that it is found without parsing.
constexpr char kOnceMark[] = R"({"once":true,)";

Value InstantOrNull(std::optional<Time> time) {
  return time ? Value::String(WriteInstant(*time)) : Value();
}

std::string TextAt(const Value& map, std::string_view key) {
  const Value* value = map.Find(key);
  return value ? expr::ToText(*value) : "";
}

// The same for an incident and its recovery.
std::string KeyOfNews(const News& news) {
  const std::string key =
      news.is_of_outage
          ? fmt::format("outage/{}/{}", news.subject.substr(0, news.subject.find('/')),
                        WriteInstant(WholeSecond(news.at)))
          : "cronwright/" + news.subject;
  return key.size() <= kMaxKeyBytes ? key : key.substr(0, key.find('/') + 1) + Digest(key);
}

std::string SummaryOfNews(const News& news) {
  std::string summary = fmt::format("{} {}", news.subject, news.cause);
  if (news.count > 1) summary += " " + Count(news.count, "tick");
  if (!news.reason.empty()) summary += ": " + news.reason;
  std::ranges::replace(summary, '\n', ' ');
  return Abbreviate(summary, kMaxSummaryBytes);
}

Value IncidentOf(const News& news) {
  std::string local_tick = news.tick ? WriteLocalTime(*news.tick, news.zone) : "";
  if (news.last_tick) local_tick += " to " + WriteLocalTime(*news.last_tick, news.zone);
  return Value::Object({{"flow", Value::String(news.subject)},
                        {"cause", Value::String(news.cause)},
                        {"reason", Value::String(news.reason)},
                        {"summary", Value::String(SummaryOfNews(news))},
                        {"tick", InstantOrNull(news.tick)},
                        {"lastTick", InstantOrNull(news.last_tick)},
                        {"localTick", TextOrNull(local_tick)},
                        {"count", Value::Number(news.count)},
                        {"lastSuccessAt", InstantOrNull(news.last_success_tick)},
                        {"at", InstantOrNull(news.at)},
                        {"description", news.notes ? TextOrNull(news.notes->description) : Value()},
                        {"owner", news.notes ? TextOrNull(news.notes->owner) : Value()},
                        {"key", Value::String(KeyOfNews(news))},
                        {"flowId", Value::Number(news.flow_id)},
                        {"runId", Value::Number(news.run)}});
}

Value InputLedBy(Value body, std::string_view summary, std::vector<Value> incidents) {
  const Value* run = body.Find("runId");
  const Value about = run ? *run : Value::Number(0);
  body.Set("summary", Value::String(summary));
  body.Set("incidents", Value::List(std::move(incidents)));
  return Value::Object({{"body", std::move(body)}, {"about", about}});
}

Value InputWith(const std::vector<News>& news) {
  std::set<std::string_view> subjects;
  std::vector<Value> listed;
  for (const News& one : news) {
    subjects.insert(one.subject);
    if (listed.size() < kMaxListed) listed.push_back(IncidentOf(one));
  }
  std::string summary = SummaryOfNews(news.front());
  if (subjects.size() > 1) {
    summary += fmt::format(" (and {})", Count(std::ssize(subjects) - 1, "more flow"));
    listed.front().Set("summary", Value::String(summary));
  }
  const Value lead = listed.front();
  return InputLedBy(lead, summary, std::move(listed));
}

}  // namespace

std::string AlertInput(const std::vector<News>& news) { return expr::ToJson(InputWith(news)); }

std::string ProjectAlertInput(std::string_view project, std::string_view cause,
                              std::string_view reason, Time now) {
  return AlertInput({{.subject = std::string(project),
                      .cause = std::string(cause),
                      .reason = std::string(reason),
                      .at = now}});
}

std::string SampleAlertInput(std::string_view project, std::string_view sender, Time now) {
  Value input =
      InputWith({{.subject = fmt::format("{}/sample", project),
                  .cause = "test",
                  .reason = fmt::format("{} is trying this channel; nothing is wrong", sender),
                  .at = now,
                  .tick = WholeSecond(now)}});
  input.Set("vars", Value::Object({{"test", Value::Bool(true)}}));
  return SentOnce(expr::ToJson(input));
}

std::string SentOnce(std::string_view input) {
  return fmt::format("{}{}", kOnceMark, input.substr(1));
}

bool IsSentOnce(const Record& alert) { return alert.input.str().starts_with(kOnceMark); }

std::vector<Value> IncidentsOf(const Record& alert) {
  const Value input = expr::FromJson(alert.input).value_or(Value());
  const Value* body = input.Find("body");
  const Value* incidents = body ? body->Find("incidents") : nullptr;
  if (!incidents || !incidents->is_list()) return {};
  return {incidents->AsList().begin(), incidents->AsList().end()};
}

// It is led by something that is still wrong, and says "recovered" only if all has.
std::string BacklogInput(std::vector<Value> incidents) {
  std::map<std::string, size_t> last_by_key;
  std::vector<std::string> named;
  for (size_t i = 0; i < incidents.size(); ++i) {
    last_by_key[TextAt(incidents[i], "key")] = i;
    if (i < kNamedInBacklog) named.push_back(Abbreviate(TextAt(incidents[i], "summary"), 200));
  }
  size_t lead = incidents.size() - 1;
  for (const auto& [key, last] : last_by_key) {
    if (TextAt(incidents[last], "cause") != kRecovered) lead = std::min(lead, last);
  }
  if (incidents.size() > named.size()) {
    named.push_back(fmt::format("and {} more", incidents.size() - named.size()));
  }
  const std::string summary = fmt::format("{} alerts: {}", incidents.size(), Join(named, "; "));
  const Value body = incidents[lead];
  return expr::ToJson(InputLedBy(body, summary, std::move(incidents)));
}

}  // namespace cronwright::scheduler
