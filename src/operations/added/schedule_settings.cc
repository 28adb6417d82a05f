#include "operations/added/schedule_settings.h"

#include <algorithm>
#include <array>

#include <absl/container/flat_hash_map.h>

#include "base/instants.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/zone.h"
#include "expr/json.h"
#include "operations/runs/control.h"
#include "operations/schedules/times_entry.h"
#include "operations/times.h"
#include "schedule/ambiguity.h"
#include "schedule/bounds.h"

namespace cronwright::operations {
namespace {

constexpr size_t kMaxAddedTimes = 200;
constexpr size_t kMaxSettingsBytes = 32 << 10;
constexpr size_t kMaxInputBytes = 256 << 10;

// Those that are kept as they were given. The first three also suit a timer.
constexpr std::array<std::string_view, 10> kShownSettings = {
    "timezone", "catchUp", "jitter",   "schedule", "times",
    "dialect",  "dst",     "calendar", "startAt",  "endAt"};

Status CheckSettingKeys(const Value& map, std::string_view name,
                        const std::vector<std::string>& keys) {
  if (!map.is_map()) return Invalid("{} must be an object with {}", name, ListInWords(keys, "or"));
  for (const auto& [key, value] : map.AsMap()) {
    if (std::ranges::count(keys, key.AsString()) > 0) continue;
    return Invalid("{} has no key \"{}\"; it takes {}", name, Abbreviate(key.AsString(), 80),
                   ListInWords(keys, "and"));
  }
  return OkStatus();
}

StatusOr<CatchUp> ReadCatchUp(const Value& given) {
  if (!given.is_map()) {
    const std::string word = expr::ToText(given);
    if (word == "true") return CatchUp();
    if (word == "false") return CatchUp{.max = 0};
    if (word == "latest") return CatchUp{absl::InfiniteDuration(), 1};
    return Invalid("catchUp must be true, false, \"latest\", or an object with window and max");
  }
  RETURN_IF_ERROR(CheckSettingKeys(given, "catchUp", {"window", "max"}));
  CatchUp catch_up;
  if (const Value* window = given.Find("window")) {
    const StatusOr<Duration> read = ReadDuration(expr::ToText(*window));
    if (!read.ok()) return Annotate(read.status(), "catchUp.window");
    catch_up.window = *read;
  }
  if (const Value* max = given.Find("max")) {
    catch_up.max = max->ToInt().value_or(-1);
    if (catch_up.max < 0) return Invalid("catchUp.max must be a whole number, 0 or more");
  }
  return catch_up;
}

// Sets `target` if `holder` has the key.
template <typename Target, typename Read>
Status ReadSetting(const Fields& holder, std::string_view key, Read read, Target& target) {
  if (!holder.Has(key)) return OkStatus();
  auto value = read(expr::ToText(holder.Get(key)));
  if (!value.ok()) return Annotate(value.status(), key);
  target = *std::move(value);
  return OkStatus();
}

// All but the expression and the bounds, whose zone the expression may name.
StatusOr<schedule::Spec> ReadCommonSpec(const Fields& request, FlowTerms& terms) {
  schedule::Spec spec;
  RETURN_IF_ERROR(ReadSetting(request, "dialect", schedule::ReadDialect, spec.dialect));
  if (request.Has("dst")) {
    RETURN_IF_ERROR(CheckSettingKeys(request.Get("dst"), "dst", {"gap", "fold"}));
    RETURN_IF_ERROR(ReadSetting(request.Object("dst"), "gap", schedule::ReadGap, spec.gap));
    RETURN_IF_ERROR(ReadSetting(request.Object("dst"), "fold", schedule::ReadFold, spec.fold));
  }
  if (request.Has("calendar")) {
    const Value& given = request.Get("calendar");
    const Fields calendar(given.is_string() ? Value::Object({{"name", given}}) : given);
    RETURN_IF_ERROR(CheckSettingKeys(calendar.value(), "calendar", {"name", "onClosed"}));
    if (!calendar.Has("name")) return Invalid("calendar needs a name");
    ASSIGN_OR_RETURN(spec.calendar, terms.CalendarNamed(expr::ToText(calendar.Get("name"))));
    RETURN_IF_ERROR(ReadSetting(calendar, "onClosed", schedule::ReadOnClosed, spec.on_closed));
  }
  return spec;
}

StatusOr<schedule::Timetable> CompileAdded(const Fields& request, schedule::Spec& spec) {
  if (!request.Has("dialect")) RETURN_IF_ERROR(schedule::CheckUnambiguous(spec.expression));
  if (request.Has("startAt") || request.Has("endAt")) {
    ASSIGN_OR_RETURN(const absl::TimeZone zone,
                     LoadZone(schedule::ZonePrefix(spec.expression).value_or(spec.timezone)));
    RETURN_IF_ERROR(ReadSetting(
        request, "startAt", [&](std::string_view text) { return ReadInstant(text, zone); },
        spec.start_at));
    RETURN_IF_ERROR(ReadSetting(
        request, "endAt", [&](std::string_view text) { return schedule::ReadEnd(text, zone); },
        spec.end_at));
    if (spec.start_at && spec.end_at && *spec.end_at < *spec.start_at)
      return Invalid("endAt is before startAt");
  }
  return schedule::Timetable::Compile(spec);
}

StatusOr<schedule::Timetable> CompileTimesEntry(const Fields& request, const Value& given,
                                                schedule::Spec& spec) {
  ASSIGN_OR_RETURN(const schedule::TimesEntry entry, ReadTimesEntry(given));
  schedule::TimesExpression made = schedule::ExpressionOf(
      entry, request.Has("dialect") ? std::optional(spec.dialect) : std::nullopt);
  if (!made.errors.empty()) {
    const schedule::TimesError& error = made.errors.front();
    return Invalid("{}{}{}", error.message, error.hint.empty() ? "" : "; ", error.hint);
  }
  spec.expression = std::move(made.expression);
  return CompileAdded(request, spec);
}

StatusOr<TickSet> ReadTickSet(const Fields& request, schedule::Spec spec) {
  TickSet ticks;
  if (request.Has("schedule")) {
    spec.expression = request.Text("schedule");
    ASSIGN_OR_RETURN(schedule::Timetable only, CompileAdded(request, spec));
    ticks.timetables.push_back(std::move(only));
    return ticks;
  }
  const std::span<const Value> times = request.Get("times").AsList();
  if (times.empty() || times.size() > kMaxAddedTimes)
    return Invalid("times takes 1 to {} entries", kMaxAddedTimes);
  for (size_t i = 0; i < times.size(); ++i) {
    StatusOr<schedule::Timetable> one = CompileTimesEntry(request, times[i], spec);
    if (!one.ok()) return Annotate(one.status(), fmt::format("times[{}]", i));
    ticks.timetables.push_back(*std::move(one));
  }
  return ticks;
}

// `H` stands for a number that depends on the id. This also takes the letter in a name for one.
bool MayBeHashed(const schedule::Timetable& timetable) {
  return timetable.expression().find_first_of("Hh") != std::string::npos;
}

// What these settings have lately been compiled to, or null. Many schedules are alike.
std::shared_ptr<const TickSet>& KnownTicks(const std::string& settings, Time now) {
  constexpr size_t kMaxKnown = 256;
  // So that it follows an update of a time zone.
  constexpr Duration kKnownFor = absl::Seconds(1);
  thread_local absl::flat_hash_map<std::string, std::shared_ptr<const TickSet>> known;
  thread_local Time since;
  if (known.size() >= kMaxKnown || absl::AbsDuration(now - since) > kKnownFor) {
    known.clear();
    since = now;
  }
  return known[settings];
}

StatusOr<std::shared_ptr<const TickSet>> ReadTicks(const Fields& request, const AddedSchedule& item,
                                                   const std::string& zone_name, FlowTerms& terms,
                                                   Time now) {
  ASSIGN_OR_RETURN(schedule::Spec spec, ReadCommonSpec(request, terms));
  std::shared_ptr<const TickSet>& known = KnownTicks(item.settings, now);
  // Settings name a calendar, whose content depends on the project and its version.
  if (known && known->timetables.front().calendar() == spec.calendar) return known;
  spec.timezone = zone_name;
  // So `H` spreads a flow's schedules, as it does flows.
  spec.hash_key = fmt::format("{}/{}/{}", terms.flow().project, terms.flow().name, item.name);
  ASSIGN_OR_RETURN(TickSet read, ReadTickSet(request, std::move(spec)));
  auto ticks = std::make_shared<const TickSet>(std::move(read));
  if (std::ranges::none_of(ticks->timetables, MayBeHashed)) known = ticks;
  return ticks;
}

StatusOr<Time> ReadTimerInstant(const Fields& request, const std::string& zone_name, Time now) {
  for (const std::string_view name : std::span(kShownSettings).subspan(3)) {
    if (request.Has(name)) return Invalid("a timer fires once, so it takes no {}", name);
  }
  ASSIGN_OR_RETURN(const absl::TimeZone zone, LoadZone(zone_name));
  const StatusOr<Time> at = ReadTime(request.Text("at"), zone, now, Leaning::kFuture);
  if (!at.ok()) return Annotate(at.status(), "at");
  // Ticks fall on whole seconds, and none is early.
  return *at == WholeSecond(*at) ? *at : WholeSecond(*at) + absl::Seconds(1);
}

StatusOr<std::string> ReadScheduleInput(const Fields& request, const FlowTerms& terms) {
  RunInput input = RunInputOf(request);
  ASSIGN_OR_RETURN(input.vars, terms.CheckVars(input.vars));
  if (input.vars.is_map() && input.vars.AsMap().empty()) input.vars = Value();
  if (!input.body && input.vars.is_null()) return "";
  ASSIGN_OR_RETURN(std::string json, input.ToJson());
  if (json.size() <= kMaxInputBytes) return json;
  return Invalid("body and vars may have at most {} KiB together", kMaxInputBytes >> 10);
}

StatusOr<std::string> WriteShownSettings(const Fields& request, const FlowTerms& terms) {
  std::string json = expr::ToJson(ShownSettings(request, terms));
  if (json.size() <= kMaxSettingsBytes) return json;
  return Invalid("a schedule's settings may have at most {} KiB", kMaxSettingsBytes >> 10);
}

}  // namespace

Parameter ScheduleIdParameter() {
  return {.name = "id",
          .doc = "Its name within the flow, and the `source` of its runs",
          .option = "ID",
          .required = true};
}

std::vector<Parameter> ScheduleParameters() {
  using enum Parameter::Type;
  return {ScheduleIdParameter(),
          {"schedule", kText, "A cron expression, a descriptor or `@every 90s`", "--cron SCHEDULE"},
          {"times", kList, "In place of `schedule`: entries as in a flow file"},
          {"at", kTime, "In place of a schedule: fire once, at this time", "--at TIME"},
          {"timezone", kText, "An IANA name; by default the project's", "--timezone ZONE"},
          {.name = "dialect",
           .doc = "Whose reading of the schedule applies",
           .option = "--dialect DIALECT",
           .choices = "standard vixie splice quartz eventbridge"},
          {"dst", kMap, "`gap` and `fold`, for changes of the clock", "--dst KEY=RULE"},
          {"catchUp", kAny, "As in a flow file: true, false, \"latest\", or {window, max}"},
          {"jitter", kDuration, "Start each run up to this much later", "--jitter DURATION"},
          {"calendar", kAny, "{name, onClosed}: one of the project's calendars, as it is now"},
          {"startAt", kText, "The first instant, as in a flow file", "--start-at DATE"},
          {"endAt", kText, "The last instant; a bare date includes that day", "--end-at DATE"},
          BodyParameter(),
          VarsParameter()};
}

Value ShownSettings(const Fields& request, const FlowTerms& terms) {
  Value settings = Value::Map(2);
  settings.Set("timezone", Value::String(terms.timezone()));
  for (const std::string_view name : kShownSettings) {
    if (request.Has(name)) settings.Set(name, request.Get(name));
  }
  return settings;
}

StatusOr<AddedSchedule> ReadAddedSchedule(const Fields& request, FlowTerms& terms, Time now) {
  AddedSchedule item{.name = request.Text("id")};
  RETURN_IF_ERROR(terms.CheckId(item.name));
  const bool is_timer = request.Has("at");
  if (int{is_timer} + int{request.Has("schedule")} + int{request.Has("times")} != 1) {
    return Invalid("give exactly one of schedule, times and at");
  }
  const std::string zone_name =
      request.Has("timezone") ? request.Text("timezone") : terms.timezone();
  ASSIGN_OR_RETURN(item.settings, WriteShownSettings(request, terms));
  if (is_timer) {
    ASSIGN_OR_RETURN(item.at, ReadTimerInstant(request, zone_name, now));
    item.catch_up = kTimerCatchUp;
  } else {
    ASSIGN_OR_RETURN(item.ticks, ReadTicks(request, item, zone_name, terms, now));
  }
  if (request.Has("catchUp")) {
    ASSIGN_OR_RETURN(item.catch_up, ReadCatchUp(request.Get("catchUp")));
  }
  RETURN_IF_ERROR(ReadSetting(request, "jitter", ReadDuration, item.jitter));
  ASSIGN_OR_RETURN(item.input, ReadScheduleInput(request, terms));
  return item;
}

}  // namespace cronwright::operations
