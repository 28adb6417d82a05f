#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "expr/program.h"
#include "expr/value.h"
#include "model/after.h"
#include "model/block.h"
#include "model/catalog.h"
#include "model/policy.h"
#include "model/project_files.h"
#include "model/settings.h"
#include "schedule/timetable.h"

namespace cronwright {

struct Inputs;
struct Webhook;

struct Step {
  /// The block's name, else its type.
  std::string label;
  std::shared_ptr<const Block> block;
  std::optional<Duration> timeout;
  Retry retry;
  /// These tell a resumed run what a new version has changed: the block's type, what its file calls
  /// such a step (the same but in Concord's), and a digest of its settings.
  std::string_view type;
  std::string_view kind;
  uint64_t digest = 0;
};

struct Connector {
  std::string name;
  const ConnectorType* type = nullptr;
  Settings settings;
};

/// What starts a flow's runs, and what those carry. The store gives it an identity that outlasts
/// edits; its schedules are the entries that point to it.
struct Source {
  std::string name;
  /// The name only counts sources, as Concord's `cron-2` does, and so tells nothing of identity.
  bool is_numbered = false;
  std::optional<expr::Program> payload;
  /// What the payload sees as `settings`; only filled in where there is a payload.
  expr::Value settings;
  std::string correlation_id;
  /// The first `vars`: arguments merged over the active profiles. Null for none.
  expr::Value arguments;
  /// The secret that holds the API key of the user to run as; empty for the system user.
  std::string run_as_secret;
  /// Concord's `exclusive`: one run at a time among the sources that name this group, in place of
  /// the flow's concurrency group.
  std::string exclusive_group;
  Overlap exclusive_mode = Overlap::kQueue;
  /// If set, runs in place of the flow's `process`: a Concord trigger's profiles may replace flows.
  Steps process;
  /// Set if deliveries start its runs. It then has one entry, whose timetable never fires.
  std::shared_ptr<const Webhook> webhook;
};

/// One schedule of a flow.
struct Entry {
  /// The timetable's identity, then ` #2`, ` #3` and so on for the flow's equal entries.
  std::string key;
  schedule::Timetable timetable;
  CatchUp catch_up;
  Duration jitter;
  std::shared_ptr<const Source> source;
};

struct Flow {
  std::string name;
  /// False: it can be triggered and called, but its entries are not scheduled.
  bool active = true;
  /// A hash of its blocks as they are written, by which it is known under a new name; or zero.
  int64_t fingerprint = 0;
  /// One that has its ticks from another flow has a single entry, which only holds its source.
  std::vector<Entry> entries;
  /// Null if it follows no flow.
  std::shared_ptr<const After> after;
  /// What its followers get as `output`.
  std::optional<expr::Program> output;
  /// Never null. Flows whose policies are equal may share one.
  std::shared_ptr<const FlowPolicy> policy = FlowPolicy::Default();
  std::optional<Duration> timeout;
  Steps process;
  Steps error;
  /// The first `vars` of a flow that has no source. Null for none.
  expr::Value arguments;
  /// Null if it declares none. Its arguments and its sources' then hold their defaults.
  std::shared_ptr<const Inputs> inputs;

  /// Gives it a copy of its own to change.
  FlowPolicy& UnsharePolicy();

  bool inherits_ticks() const { return after && after->inherits_ticks; }

  /// Whose source a manual run uses; null if it has none.
  const Entry* FirstEntry() const { return entries.empty() ? nullptr : &entries.front(); }
  const expr::Value& ManualArguments() const {
    return entries.empty() ? arguments : entries.front().source->arguments;
  }
  /// The entries that are schedules of its own. A webhook's comes after them.
  std::span<const Entry> Schedules() const {
    if (entries.empty() || inherits_ticks()) return {};
    return {entries.data(), entries.size() - (entries.back().source->webhook ? 1 : 0)};
  }
  /// For a run of the source whose first entry is at `position`: the entry with this key if that
  /// still is the source's, and else its first. For an unknown source only the key counts, and
  /// with neither it is the flow's first.
  const Entry* EntryFor(std::string_view key, std::optional<int> position) const;
};

using Calendars = std::map<std::string, std::shared_ptr<const schedule::Calendar>>;

/// What a command does with a path. One that it only mentions may be an output, or no file at all.
enum class FileUse : uint8_t { kMentioned, kRead, kRun };

/// A loaded project. Immutable, so any thread may read it; its parts point at one another.
struct Project {
  std::string name;
  ProjectFiles files;
  /// Where relative paths and commands start on this machine.
  std::string directory;
  /// What blocks see as `env`: a map of the declared variables.
  expr::Value env;
  std::deque<Connector> connectors;
  std::deque<Flow> flows;
  absl::flat_hash_map<std::string, const Flow*> flows_by_name;
  /// Flows that only blocks call. They have no schedule and no records.
  std::deque<Flow> inner_flows;
  /// What added schedules may draw on: the zone of those that name none, and calendars by name.
  std::string timezone = "UTC";
  Calendars calendars;
  /// Those of `service`, even if no flow inherits them. May be null.
  std::shared_ptr<const AlertChannels> alert_channels;
  /// Runs at once, by the group's name.
  std::map<std::string, int> concurrency_groups;
  /// The longest `stopGrace` of any block.
  Duration longest_stop_grace;
  /// Among the flows that survive.
  Duration shortest_survive = FlowPolicy().survive;
  /// Of the whole store, in bytes.
  int64_t max_store_size = int64_t{1} << 30;
  /// The texts of credential settings, to be masked.
  std::vector<std::string> credentials;
  /// The secrets that are named in settings, in `runAs` and in `secret("…")`.
  std::vector<std::string> secret_names;
  /// With `lint`: the paths that commands seem to name, each with its most demanding use.
  std::map<std::string, FileUse> command_files;

  const Flow* FindFlow(const std::string& flow) const;
};

}  // namespace cronwright
