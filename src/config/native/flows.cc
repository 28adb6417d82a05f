#include "config/native/flows.h"

#include "base/digest.h"
#include "config/native/after.h"
#include "config/native/declarations.h"
#include "config/native/inputs.h"

namespace cronwright::config {
namespace {

const std::vector<std::string> kFlowKeys = {"name", "source", "sources", "process", "error", "run"};

Overlap OverlapOf(const std::string& word) {
  if (word == "skip") return Overlap::kSkip;
  if (word == "queue") return Overlap::kQueue;
  return word == "replace" ? Overlap::kReplace : Overlap::kAllow;
}

OnInterrupt OnInterruptOf(const std::string& word) {
  if (word == "resume") return OnInterrupt::kResume;
  return word == "rerun" ? OnInterrupt::kRerun : OnInterrupt::kRecord;
}

void Apply(const Settings& retain, Retention& retention) {
  if (retain["age"]) retention.age = retain["age"].duration();
  if (retain["runs"]) retention.runs = retain["runs"].number();
}

std::shared_ptr<const Labels> RunsOnOf(const Layers& settings, Reporter& report) {
  Labels labels;
  for (const Settings& label : settings["runsOn"].items()) {
    // Otherwise the binder has refused it.
    if (!label) continue;
    if (const Status status = CheckLabel(label.key(), label.text()); !status.ok()) {
      report.Error(settings.At("runsOn"), std::string(MessageOf(status)),
                   "as in `runsOn: {role: db}`");
    }
    labels[label.key()] = label.text();
  }
  return labels.empty() ? nullptr : std::make_shared<const Labels>(std::move(labels));
}

uint64_t HashOf(const Node& node) {
  constexpr uint64_t kPrime = 1'099'511'628'211;
  uint64_t hash = StableHash(node.text());
  for (const Node& item : node.items()) hash = hash * kPrime + HashOf(item);
  for (const auto& [key, value] : node.entries()) hash += HashOf(key) * kPrime ^ HashOf(value);
  return hash;
}

}  // namespace

void FlowReader::ReadAll(const std::vector<Node>& maps) {
  for (size_t i = 0; i < maps.size(); ++i) Read(maps[i], context_.project.flows[i]);
  CheckChains(maps, context_);
  alerts_.Finish(maps);
  if (FindGiven(definitions_.defaults.map, "after")) {
    context_.report.Error(KeyOf(definitions_.defaults.map, "after"), "after cannot be a default",
                          "give it to each flow that follows another");
  }
}

void FlowReader::Read(const Node& map, Flow& flow) {
  Reporter& report = context_.report;
  if (!ExpectMap(map, "a flow", report)) return;
  const size_t failures = report.failures();
  const Form form{"the flow", Declared().cron_and_flow, kFlowKeys, {}, /*is_partial=*/true};
  const Layer own{map, binder_.BindMap(map, form, Site::kSource)};
  const bool has_typo = report.failures() != failures && ReportUnknownKeys(map, form, report);
  if (!has_typo && !FindGiven(map, "name")) {
    report.Error(map, "the flow needs \"name\"", "add one, as in `name: backup`");
  }
  const Layers settings{own, definitions_.defaults};
  flow.after = ReadAfter(own, context_);
  flow.inputs = ReadInputs(settings, binder_, report);
  sources_.Read(own, has_typo, flow);
  flow.output = settings["output"].optional_expr();
  ReadBlocks(map, flow);
  ReadPolicy(settings, flow);
  if (context_.options.lint && report.failures() == failures) WarnOfStalls(settings, flow);
}

void FlowReader::ReadBlocks(const Node& map, Flow& flow) {
  steps_.TakeStateUse();
  if (const Node* process = map.Find("process")) flow.process = steps_.Read(*process);
  if (const Node* error = map.Find("error")) flow.error = steps_.Read(*error);
  const Node* run = map.Find("run");
  if (const Node* blocks = run ? run : map.Find("process")) {
    flow.fingerprint = static_cast<int64_t>(HashOf(*blocks));
  }
  if (run == nullptr) return;
  const Node key = KeyOf(map, "run");
  if (map.Find("process")) {
    context_.report.Error(key, "a flow has run or process, not both",
                          "make the command a block of process: `- run: COMMAND`");
  }
  const yaml::Entry& entry = run_blocks_.emplace_back(yaml::Entry{key, *run});
  flow.process = steps_.Read(Node::Map({&entry, 1}, yaml::Style::kDerived, key.position()));
}

void FlowReader::ReadPolicy(const Layers& settings, Flow& flow) {
  flow.active = settings["active"].flag();
  flow.timeout = TimeoutOf(settings["timeout"]);
  FlowPolicy policy;
  policy.overlap = OverlapOf(settings["overlap"].text());
  policy.workers = CountOf(settings["workers"]);
  policy.buffer = CountOf(settings["buffer"]);
  policy.runs_on = RunsOnOf(settings, context_.report);
  policy.retry = RetryOf(settings["retry"]);
  policy.on_interrupt = OnInterruptOf(settings["onInterrupt"].text());
  policy.survive = settings["survive"].duration();
  Duration& shortest_survive = context_.project.shortest_survive;
  if (policy.survive >= absl::Seconds(1)) {
    shortest_survive = std::min(shortest_survive, policy.survive);
  } else if (policy.survive > absl::ZeroDuration()) {
    context_.report.Error(settings.At("survive"), "survive must be at least a second",
                          "write `survive: false` to end runs with their server");
  }
  if (const Settings& group = settings["concurrencyGroup"]) {
    definitions_.groups.Use(settings.At("concurrencyGroup"), group.text());
    policy.concurrency_group = group.text();
  }
  for (const Layer* layer : {&definitions_.service, &settings.defaults, &settings.own}) {
    Apply(layer->settings["retain"], policy.retention);
  }
  ReadWatch(settings, flow, policy);
  flow.policy = Share(std::move(policy));
}

// A project of thousands of flows has few policies.
std::shared_ptr<const FlowPolicy> FlowReader::Share(FlowPolicy policy) {
  constexpr size_t kRemembered = 16;
  for (const auto& known : recent_policies_) {
    if (*known == policy) return known;
  }
  if (recent_policies_.size() == kRemembered) recent_policies_.pop_back();
  return recent_policies_.emplace_front(std::make_shared<const FlowPolicy>(std::move(policy)));
}

void FlowReader::ReadWatch(const Layers& settings, const Flow& flow, FlowPolicy& policy) {
  // A flow that is only called would be overdue for ever under a default meant for scheduled ones.
  const Settings& expect =
      flow.entries.empty() ? settings.own.settings["expect"] : settings["expect"];
  if (const Settings& within = expect["successWithin"]) policy.success_within = within.duration();
  if (const Settings& within = settings["expect"]["finishWithin"]) {
    policy.finish_within = within.text().empty() ? within.duration() : absl::InfiniteDuration();
  }
  if (settings["description"] || settings["owner"]) {
    policy.notes = std::make_shared<const FlowNotes>(
        FlowNotes{settings["description"].text(), settings["owner"].text()});
  }
  policy.alert_channels = alerts_.Read(settings, flow);
}

void FlowReader::WarnOfStalls(const Layers& settings, const Flow& flow) {
  Reporter& report = context_.report;
  const FlowPolicy& policy = *flow.policy;
  const Node& map = settings.own.map;
  if (!map.Find("process") && !map.Find("run")) {
    report.Warn(Locate(map, "name"), "the flow has no blocks", "add `run: COMMAND` or `process:`");
  }
  const bool can_hang = !flow.timeout && !flow.entries.empty();
  if (can_hang && policy.overlap == Overlap::kSkip) {
    report.Warn(settings.At("overlap"),
                "without a timeout, one run that hangs skips all later ticks",
                "give the flow a timeout, as in `timeout: 1h`");
  }
  if (can_hang && !policy.concurrency_group.empty()) {
    report.Warn(settings.At("concurrencyGroup"),
                "without a timeout, one run that hangs holds its place in the group for ever",
                "give the flow a timeout, as in `timeout: 1h`");
  }
  if (policy.success_within && policy.alerts().empty()) {
    report.Warn(settings.At("expect"), "no alert is set, so being overdue only shows in status",
                "add `alert: FLOW` to the flow or to service");
  }
  const StateUse use = steps_.TakeStateUse();
  const int* group_runs = definitions_.groups.Find(policy.concurrency_group);
  const bool is_serial = policy.workers == 1 || (group_runs != nullptr && *group_runs == 1);
  if (use.reads && use.writes && !flow.entries.empty() && !is_serial &&
      !settings.IsGiven("overlap")) {
    report.Warn(Locate(map, "name"),
                "the flow reads and writes stored values, and runs that overlap can lose a write",
                "set `overlap: queue`, or `overlap: allow` if that is safe");
  }
}

}  // namespace cronwright::config
