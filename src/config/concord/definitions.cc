#include "config/concord/definitions.h"

#include <algorithm>

#include "base/text.h"
#include "config/keys.h"

namespace cronwright::config::concord {
namespace {

// A key that is read elsewhere, or that we refuse, or that changes nothing about a run.
struct Key {
  std::string_view name;
  std::optional<Severity> severity;
  std::string_view hint;
};

constexpr std::string_view kForConsole = "it is for Concord's console and agents";
constexpr std::string_view kHasNoForms = "a scheduled run has nobody to ask; use arguments";

constexpr Key kFileKeys[] = {
    {"configuration"},
    {"flows"},
    {"profiles"},
    {"triggers"},
    {"forms", Severity::kError, kHasNoForms},
    {"imports", Severity::kError, "copy the files into the project's concord/ directory"},
    {"resources", Severity::kError, "keep further files in the project's concord/ directory"},
    {"publicFlows", Severity::kWarning, "an operator may start any flow"}};

constexpr Key kProfileKeys[] = {
    {"configuration"}, {"flows"}, {"forms", Severity::kError, kHasNoForms}};

constexpr Key kConfigurationKeys[] = {
    {"runtime"},
    {"arguments"},
    {"processTimeout"},
    {"handlerProcessTimeout"},
    {"exclusive"},
    {"template", Severity::kError, "copy the template's flows into the project"},
    {"entryPoint", Severity::kWarning, "triggers name their own; give `run` a --flow"},
    {"dependencies", Severity::kWarning,
     "nothing is fetched, and the tasks that we run are built in"},
    {"extraDependencies", Severity::kWarning, "nothing is fetched"},
    {"suspendTimeout", Severity::kWarning, "no run is ever suspended"},
    {"parallelLoopParallelism", Severity::kWarning, "give each loop its parallelism"},
    {"debug", Severity::kWarning, "a run's log always has its steps"},
    {"events", Severity::kWarning, kForConsole},
    {"meta", Severity::kWarning, kForConsole},
    {"out", Severity::kWarning, kForConsole},
    {"requirements", Severity::kWarning, kForConsole},
    {"runner", Severity::kWarning, kForConsole},
    {"tags", Severity::kWarning, kForConsole}};

void CheckKeys(const Node& map, std::string_view what, std::span<const Key> keys,
               Reporter& report) {
  ExpectMap(map, what, report);
  std::vector<std::string> names;
  for (const Key& key : keys) {
    names.emplace_back(key.name);
    if (!key.severity || FindGiven(map, key.name) == nullptr) continue;
    const Node at = KeyOf(map, key.name);
    if (key.severity == Severity::kError) {
      report.Error(at, fmt::format("{} is not supported", Quoted(key.name)), std::string(key.hint));
    } else {
      report.Warn(at, fmt::format("{} has no effect here", Quoted(key.name)),
                  std::string(key.hint));
    }
  }
  ReportUnknownKeys(map, {.what = what, .other_keys = names}, report);
}

class DefinitionReader {
 public:
  DefinitionReader(Builder& builder, Reporter& report) : builder_(builder), report_(report) {}

  void ReadFile(const Node& root) {
    CheckKeys(root, "the Concord file", kFileKeys, report_);
    ReadLayer(root, all_.base);
    if (const Node* profiles = root.Find("profiles");
        profiles && ExpectMap(*profiles, "profiles", report_)) {
      for (const auto& [name, profile] : profiles->entries()) {
        CheckKeys(profile, "the profile", kProfileKeys, report_);
        ReadLayer(profile, all_.profiles[std::string(name.text())]);
      }
    }
    if (const Node* triggers = root.Find("triggers")) {
      for (const Node& trigger : ExpectList(*triggers, "triggers", report_)) ReadTrigger(trigger);
    }
  }

  Definitions Finish() {
    all_.is_v2 = IsRuntimeV2(all_.base.configuration);
    for (const auto& [name, profile] : all_.profiles) {
      const Node* runtime = FindGiven(profile.configuration, "runtime");
      if (runtime != nullptr && IsRuntimeV2(profile.configuration) != all_.is_v2) {
        report_.Error(*runtime, "a profile cannot change the runtime", "set it at the top level");
      }
    }
    return std::move(all_);
  }

 private:
  void ReadLayer(const Node& map, Layer& layer) {
    if (const Node* configuration = map.Find("configuration")) {
      CheckKeys(*configuration, "configuration", kConfigurationKeys, report_);
      const std::string runtime = ReadText(*configuration, "runtime", report_);
      if (!runtime.empty() && runtime != "concord-v1" && runtime != "concord-v2") {
        report_.Error(*configuration->Find("runtime"), "runtime must be concord-v1 or concord-v2");
      }
      layer.configuration = builder_.Merge(layer.configuration, *configuration);
    }
    const Node* flows = map.Find("flows");
    if (flows == nullptr || !ExpectMap(*flows, "in a Concord file, flows", report_)) return;
    for (const yaml::Entry& flow : flows->entries()) {
      const auto [place, is_new] = all_.flow_names.emplace(flow.key.text(), flow.key);
      if (is_new || layer.flows.Find(flow.key.text()) == nullptr) continue;
      report_.Warn(flow.key,
                   fmt::format("this replaces the flow at {}",
                               report_.Where(KeyOf(layer.flows, flow.key.text()))),
                   "remove or rename one");
    }
    layer.flows = builder_.Merge(layer.flows, *flows, false);
  }

  void ReadTrigger(const Node& trigger) {
    if (trigger.entries().size() != 1) {
      return report_.Error(trigger, "a trigger is a map with one key, its kind",
                           "indent spec and entryPoint below `- cron:`");
    }
    const auto& [kind, settings] = trigger.entries()[0];
    if (kind.text() == "cron") {
      if (ExpectMap(settings, "a cron trigger", report_)) {
        all_.triggers.push_back(
            settings.is_null() ? Node::Map({}, yaml::Style::kDerived, kind.position()) : settings);
      }
    } else if (settings.Find("spec") != nullptr && !DidYouMean(kind.text(), {"cron"}).empty()) {
      report_.Error(kind, fmt::format("unknown trigger {}", Quoted(kind.text())),
                    DidYouMean(kind.text(), {"cron"}));
    } else {
      report_.Warn(kind,
                   fmt::format("this {} trigger will not fire: only cron triggers do", kind.text()),
                   "start its flow with `cronwright trigger`");
    }
  }

  Builder& builder_;
  Reporter& report_;
  Definitions all_;
};

}  // namespace

Definitions ReadDefinitions(std::span<const Node> roots, Builder& builder, Reporter& report) {
  DefinitionReader reader(builder, report);
  for (const Node& root : roots) reader.ReadFile(root);
  return reader.Finish();
}

bool IsRuntimeV2(const Node& configuration) {
  const Node* runtime = configuration.Find("runtime");
  return runtime != nullptr && runtime->text() == "concord-v2";
}

std::optional<Duration> ReadTimeout(const Node& configuration, std::string_view key,
                                    Reporter& report) {
  const Node* given = FindGiven(configuration, key);
  if (given == nullptr) return std::nullopt;
  // Without its P and T it is one of our durations. An M before the T would be months.
  std::string text = ToLower(given->text());
  const bool has_form = text.starts_with('p') && text.find_first_of("hms") >= text.find('t');
  std::erase_if(text, [](char c) { return c == 'p' || c == 't'; });
  const StatusOr<Duration> duration = ReadDuration(text);
  if (has_form && duration.ok() && *duration > absl::ZeroDuration()) return *duration;
  report.Error(*given, fmt::format("{} must be an ISO 8601 duration above zero", key),
               "write PT30S, PT15M, PT1H or P1D");
  return std::nullopt;
}

std::string ReadText(const Node& map, std::string_view key, Reporter& report) {
  const Node* given = FindGiven(map, key);
  if (given == nullptr) return {};
  if (!given->is_scalar()) {
    report.Error(*given, fmt::format("{} must be text, not {}", key, ShapeOf(*given)));
  } else if (!IsConstant(*given)) {
    report.Error(*given, fmt::format("an expression is not supported in {}", key));
  } else if (given->text().empty()) {
    report.Error(*given, fmt::format("{} is empty", key));
  } else {
    return std::string(given->text());
  }
  return {};
}

void ReadExclusive(const Node& map, Source& source, Reporter& report) {
  const Node* exclusive = FindGiven(map, "exclusive");
  if (exclusive == nullptr) return;
  constexpr Key kKeys[] = {{"group"}, {"mode"}};
  CheckKeys(*exclusive, "exclusive", kKeys, report);
  if (exclusive->is_map() && FindGiven(*exclusive, "group") == nullptr) {
    report.Error(KeyOf(map, "exclusive"), "exclusive needs \"group\"");
  }
  source.exclusive_group = ReadText(*exclusive, "group", report);
  const std::string mode = ToLower(ReadText(*exclusive, "mode", report));
  source.exclusive_mode = mode == "wait"        ? Overlap::kQueue
                          : mode == "cancelold" ? Overlap::kReplace
                                                : Overlap::kSkip;
  if (source.exclusive_mode == Overlap::kSkip && !mode.empty() && mode != "cancel") {
    report.Error(*exclusive->Find("mode"), "mode must be cancel, cancelOld or wait");
  }
}

}  // namespace cronwright::config::concord
