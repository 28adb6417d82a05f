#include "config/native/alerts.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/digest.h"
#include "base/text.h"
#include "config/native/alert_templates.h"
#include "expr/json.h"
#include "model/alert_flows.h"

namespace cronwright::config {
namespace {

const std::vector<std::string> kChannelKeys = {"flow", "slack", "mail", "webhook", "pagerduty"};

// A channel sends one alert at a time, so one that hung would hold up all others.
constexpr Duration kAlertFlowTimeout = absl::Minutes(5);
constexpr int64_t kHeartbeatsKept = 10;

// `${` would be taken for a placeholder, even within an expression's string.
std::string AsLiteral(std::string_view text) {
  return absl::StrReplaceAll(expr::ToJson(expr::Value::String(text)), {{"${", "$\\x7b"}});
}

std::string AsSecretCall(std::string_view name) {
  return fmt::format("secret({})", AsLiteral(name));
}

std::string AsExpression(const Settings& text) {
  const auto* secret = std::get_if<SecretName>(&text.content());
  return secret ? AsSecretCall(secret->name) : AsLiteral(text.text());
}

// Whether a failure leaves nothing done that a new start would repeat.
bool IsOneAction(const Node& flow) {
  const Node* process = flow.Find("process");
  if (process == nullptr) return true;
  if (process->items().size() != 1) return false;
  const Node* type = process->items().front().Find("type");
  const std::set<std::string_view> actions = {"rest", "smtp-send", "shell", "cli-run"};
  return type ? actions.contains(type->text()) : process->items().front().Find("run") != nullptr;
}

}  // namespace

std::shared_ptr<const AlertChannels> AlertReader::Read(const Layers& settings, const Flow& flow) {
  const Layer& layer = settings.IsGiven("alert") ? settings.Of("alert") : definitions_.service;
  if (&layer != &settings.own) return ReadShared(layer);
  std::shared_ptr<const AlertChannels> channels = ReadChannels(layer);
  if (channels && std::ranges::count(*channels, flow.name, &AlertChannel::flow) > 0) {
    context_.report.Error(settings.At("alert.flow"), "a flow cannot be its own alert",
                          "name another flow");
  }
  return channels;
}

std::shared_ptr<const AlertChannels> AlertReader::ReadShared(const Layer& layer) {
  const auto [known, is_new] = shared_.try_emplace(&layer);
  if (is_new) known->second = ReadChannels(layer);
  return known->second;
}

std::shared_ptr<const AlertChannels> AlertReader::ReadChannels(const Layer& layer) {
  const Node written = Locate(layer.map, "alert");
  const std::vector<Settings>& items = layer.settings["alert"].items();
  AlertChannels channels;
  for (size_t i = 0; i < items.size(); ++i) {
    // Otherwise it is `false`, or has an error.
    if (!std::holds_alternative<std::vector<Settings>>(items[i].content())) continue;
    const Flow* flow = ReadChannel(items[i], written.is_list() ? written.items()[i] : written);
    if (flow && std::ranges::count(channels, flow->name, &AlertChannel::flow) == 0) {
      channels.push_back({flow->name, CountOf(items[i]["afterFailures"])});
    }
  }
  return channels.empty() ? nullptr : std::make_shared<const AlertChannels>(std::move(channels));
}

const Flow* AlertReader::ReadChannel(const Settings& item, const Node& at) {
  const auto given = std::ranges::count_if(
      kChannelKeys, [&](const std::string& key) { return static_cast<bool>(item[key]); });
  if (given != 1) {
    context_.report.Error(
        at, "an alert needs exactly one of " + ListInWords(kChannelKeys, "or"),
        given == 0 ? "as in `alert: {mail: ops@example.com}`" : "for several, write a list");
    return nullptr;
  }
  if (item["flow"]) return item["flow"].flow();
  if (item["mail"]) return ReadMail(item["mail"], Locate(at, "mail"));
  if (const Settings& pager = item["pagerduty"]) {
    Flow& flow = Expand("pagerduty", alert_templates::kPagerDuty,
                        {{"<URL>", AsExpression(pager["url"])},
                         {"<KEY>", AsSecretCall(pager["secret"].text())},
                         {"<SEVERITY>", AsLiteral(pager["severity"].text())}},
                        Locate(at, "pagerduty.url"));
    flow.UnsharePolicy().redelivery = Redelivery::kResume;
    return &flow;
  }
  const char* kind = item["slack"] ? "slack" : "webhook";
  return &Expand(kind, item["slack"] ? alert_templates::kSlack : alert_templates::kWebhook,
                 {{"<URL>", AsExpression(item[kind])}}, Locate(at, kind));
}

const Flow* AlertReader::ReadMail(const Settings& mail, const Node& at) {
  const std::string to = Join(mail["to"].texts(), ", ");
  std::string from = mail["from"].text();
  if (Trim(to).empty() || std::ranges::any_of(to + from, absl::ascii_iscntrl)) {
    context_.report.Error(at, "a mail needs addresses, each on one line",
                          "as in `to: [ops@example.com, dba@example.com]`");
    return nullptr;
  }
  const Connector* connector = mail["connector"].connector();
  if (connector == nullptr) {
    const std::string headers = (from.empty() ? "" : "From: " + from + "\n") + "To: " + to + "\n";
    return &Expand("mail", alert_templates::kSendmail, {{"<HEADERS>", AsLiteral(headers)}}, at);
  }
  // Most servers take mail only from the account that logged in.
  if (from.empty()) from = connector->settings["username"].text();
  if (!mail["from"] && from.find('@') == std::string::npos) from = Split(to, ',').front();
  return &Expand(
      "mail", alert_templates::kSmtp,
      {{"<CONNECTOR>", connector->name}, {"<FROM>", AsLiteral(from)}, {"<TO>", AsLiteral(to)}}, at);
}

// The name leaves out the address, so that alerts which wait for a wrong one go to the mended one.
// The fingerprint has it, so that a channel stays the same when its number changes.
Flow& AlertReader::Expand(std::string_view kind, std::string_view blocks, const Blanks& blanks,
                          const Node& at) {
  Flow*& flow = expanded_[{kind, blanks}];
  if (flow != nullptr) return *flow;
  Project& project = context_.project;
  flow = &project.flows.emplace_back();
  flow->name = fmt::format("{}{}", kBuiltInPrefix, kind);
  for (int ordinal = 2; !project.flows_by_name.emplace(flow->name, flow).second; ++ordinal) {
    flow->name = fmt::format("{}{}-{}", kBuiltInPrefix, kind, ordinal);
  }
  const std::string text =
      fmt::format("{}{}", blocks, kind == "heartbeat" ? "" : alert_templates::kShowAnswer);
  std::string address(kind);
  for (const auto& [blank, value] : blanks) address += blank + value;
  flow->fingerprint = static_cast<int64_t>(StableHash(address));
  flow->process = steps_.Read(Derive(*yaml::Parse(text).root, blanks, at.position()));
  flow->UnsharePolicy().redelivery = Redelivery::kRepeat;
  return *flow;
}

// Every node stands at the shorthand, so that is where an error points.
Node AlertReader::Derive(const Node& node, const Blanks& blanks, size_t position) {
  const auto key = [&](const Node& name) {
    return derived_.String(std::string(name.text()), position);
  };
  return derived_.Copy(node, position, key, [&](const Node& scalar) {
    return derived_.String(absl::StrReplaceAll(ToAbsl(scalar.text()), blanks), position);
  });
}

// An ordinary tick, so the calls stop whenever ticks cannot start, whatever the cause.
void AlertReader::AddHeartbeat(const Settings& url) {
  Flow& flow = Expand("heartbeat", alert_templates::kHeartbeat, {{"<URL>", AsExpression(url)}},
                      Locate(definitions_.service.map, "heartbeat"));
  const schedule::Timetable timetable =
      schedule::Timetable::Compile({.expression = "* * * * *"}).value();
  flow.entries.push_back({.key = timetable.Identity(),
                          .timetable = timetable,
                          .catch_up = {.max = 0},
                          .source = std::make_shared<const Source>()});
  flow.UnsharePolicy().retention.runs = kHeartbeatsKept;
}

void AlertReader::Finish(const std::vector<Node>& maps) {
  context_.project.alert_channels = ReadShared(definitions_.service);
  if (const Settings& url = definitions_.service.settings["heartbeat"]) AddHeartbeat(url);
  std::deque<Flow>& flows = context_.project.flows;
  const std::vector<std::string> senders = AlertFlowsOf(context_.project);
  for (size_t i = 0; i < maps.size(); ++i) {
    Flow& flow = flows[i];
    if (!std::ranges::binary_search(senders, flow.name)) continue;
    // A flow that sends alerts inherits none, or its own failure would call it again.
    if (!FindGiven(maps[i], "alert")) flow.UnsharePolicy().alert_channels = nullptr;
    if (!flow.timeout && !FindGiven(maps[i], "timeout") && flow.entries.empty()) {
      flow.timeout = kAlertFlowTimeout;
    }
    if (FindGiven(maps[i], "retry")) {
      flow.UnsharePolicy().redelivery = Redelivery::kOwnRetry;
    } else if (IsOneAction(maps[i])) {
      flow.UnsharePolicy().redelivery = Redelivery::kRepeat;
    }
  }
}

}  // namespace cronwright::config
