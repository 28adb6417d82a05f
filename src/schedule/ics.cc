#include "schedule/ics.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include <libical/ical.h>

#include "base/text.h"
#include "base/utf8.h"
#include "schedule/civil.h"

namespace cronwright::schedule {
namespace {

constexpr int kMaxDepth = 8;
constexpr int64_t kMaxSteps = 500'000;
constexpr int64_t kMaxValuesInProperty = 500;  // libical drops the rest without a word
// A whole day can lose an hour to a clock change, and some programs end it at 23:59.
constexpr int64_t kWholeDay = 23 * kHour - kMinute;
constexpr char kExportHint[] = "export the calendar again as an .ics file";

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

bool StartsWithIgnoreCase(std::string_view text, std::string_view start) {
  return EqualsIgnoreCase(text.substr(0, start.size()), start);
}

// libical takes much that is no calendar, and recurses once for each level of nesting.
Status CheckOutline(std::string_view text) {
  if (text.size() > kMaxIcsBytes) {
    return Invalid("the file is larger than {} MiB; export only the holidays", kMaxIcsBytes >> 20);
  }
  if (!StartsWithIgnoreCase(text, "BEGIN:VCALENDAR") || text.find('\0') != text.npos) {
    return Invalid("the file is not iCalendar text that starts with BEGIN:VCALENDAR; {}",
                   kExportHint);
  }
  int depth = 0;
  int64_t dates = -1;  // in the EXDATE or RDATE being read, which may be folded over lines
  for (std::string_view line : Split(text, '\n')) {
    if (StartsWithIgnoreCase(line, "BEGIN")) ++depth;
    if (StartsWithIgnoreCase(line, "END")) --depth;
    if (depth < 0 || depth > kMaxDepth) break;
    if (!line.starts_with(' ') && !line.starts_with('\t')) {
      dates = StartsWithIgnoreCase(line, "EXDATE") || StartsWithIgnoreCase(line, "RDATE") ? 1 : -1;
    }
    if (dates > 0) dates += std::ranges::count(line, ',');
    if (dates > kMaxValuesInProperty) {
      return Invalid("an EXDATE or RDATE lists more than {} dates; split it into several",
                     kMaxValuesInProperty);
    }
  }
  if (depth == 0) return OkStatus();
  return Invalid("the file is cut short, or its BEGIN and END lines do not match; {}", kExportHint);
}

void CollectEvents(icalcomponent* parent, std::vector<icalcomponent*>& events) {
  for (icalcomponent* child = icalcomponent_get_first_component(parent, ICAL_ANY_COMPONENT); child;
       child = icalcomponent_get_next_component(parent, ICAL_ANY_COMPONENT)) {
    if (icalcomponent_isa(child) == ICAL_VEVENT_COMPONENT) events.push_back(child);
    if (icalcomponent_isa(child) == ICAL_VCALENDAR_COMPONENT) CollectEvents(child, events);
  }
}

std::vector<icalproperty*> Properties(icalcomponent* event, icalproperty_kind kind) {
  std::vector<icalproperty*> properties;
  for (icalproperty* property = icalcomponent_get_first_property(event, kind); property;
       property = icalcomponent_get_next_property(event, kind)) {
    properties.push_back(property);
  }
  return properties;
}

std::string_view OrEmpty(const char* text) { return text ? text : ""; }

// The time as it is written, whatever its zone.
StatusOr<int64_t> LocalOf(const icaltimetype& time) {
  const absl::CivilDay date(time.year, time.month, time.day);
  if (date.year() != time.year || date.month() != time.month || date.day() != time.day) {
    return Invalid("{:04}-{:02}-{:02} is not a date", time.year, time.month, time.day);
  }
  return DayOf(date) * kDay + (time.is_date ? 0 : time.hour * kHour + time.minute * kMinute);
}

// An event closes the days whose noon it covers. That also suits whole days written in UTC.
int64_t NearestMidnight(int64_t local) { return DayOf(local + kDay / 2 - 1); }

// libical drops a property that it cannot read, and leaves a remark in its place.
Status CheckProperties(icalcomponent* event) {
  for (icalproperty* remark : Properties(event, ICAL_XLICERROR_PROPERTY)) {
    const std::string_view text = OrEmpty(icalproperty_get_xlicerror(remark));
    for (const char* name :
         {"DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID"}) {
      if (text.find(fmt::format(" {} property", name)) == text.npos) continue;
      return Invalid("its {} cannot be read", name);
    }
  }
  if (Properties(event, ICAL_DTSTART_PROPERTY).empty()) return Invalid("it has no DTSTART");
  if (!Properties(event, ICAL_EXRULE_PROPERTY).empty()) {
    return Invalid("EXRULE is not supported; list the exceptions with EXDATE");
  }
  return OkStatus();
}

StatusOr<int64_t> LengthOf(icalcomponent* event, const icaltimetype& start) {
  int64_t length = 0;
  if (icalproperty* end = icalcomponent_get_first_property(event, ICAL_DTEND_PROPERTY)) {
    ASSIGN_OR_RETURN(const int64_t from, LocalOf(start));
    ASSIGN_OR_RETURN(const int64_t to, LocalOf(icalproperty_get_dtend(end)));
    length = to - from;
  } else if (auto* duration = icalcomponent_get_first_property(event, ICAL_DURATION_PROPERTY)) {
    length = icaldurationtype_as_int(icalproperty_get_duration(duration));
  }
  if (length < 0) return Invalid("it ends before it starts");
  return start.is_date ? std::max(length, kDay) : length;
}

class EventReader {
 public:
  StatusOr<IcsEvents> Read(const std::vector<icalcomponent*>& events) {
    for (auto pass : {&EventReader::NoteReplacement, &EventReader::AddEvent}) {
      for (icalcomponent* event : events) {
        const Status status = (this->*pass)(event);
        if (status.ok()) continue;
        std::string_view name = OrEmpty(icalcomponent_get_summary(event));
        if (name.empty()) name = OrEmpty(icalcomponent_get_uid(event));
        return Annotate(status, fmt::format("event \"{}\"", ToValidUtf8(Abbreviate(name, 60))));
      }
    }
    return std::move(result_);
  }

 private:
  struct Series {
    int64_t length = 0;
    std::set<int64_t> excluded;
    const std::set<int64_t>* replaced = nullptr;
  };

  // An event with a RECURRENCE-ID moves or cancels one occurrence of the series with its UID.
  Status NoteReplacement(icalcomponent* event) {
    for (icalproperty* id : Properties(event, ICAL_RECURRENCEID_PROPERTY)) {
      if (icalproperty_get_first_parameter(id, ICAL_RANGE_PARAMETER)) {
        return Invalid("RANGE=THISANDFUTURE is not supported; split the series in two");
      }
      ASSIGN_OR_RETURN(const int64_t local, LocalOf(icalproperty_get_recurrenceid(id)));
      replaced_[OrEmpty(icalcomponent_get_uid(event))].insert(NearestMidnight(local));
    }
    return OkStatus();
  }

  Status AddEvent(icalcomponent* event) {
    if (icalcomponent_get_status(event) == ICAL_STATUS_CANCELLED) return OkStatus();
    RETURN_IF_ERROR(CheckProperties(event));
    const icaltimetype start = icalcomponent_get_dtstart(event);
    Series series;
    ASSIGN_OR_RETURN(series.length, LengthOf(event, start));
    if (series.length < kWholeDay) {
      ++result_.short_events;
      return OkStatus();
    }
    if (Properties(event, ICAL_RECURRENCEID_PROPERTY).empty()) {
      series.replaced = &replaced_[OrEmpty(icalcomponent_get_uid(event))];
    }
    for (icalproperty* exception : Properties(event, ICAL_EXDATE_PROPERTY)) {
      ASSIGN_OR_RETURN(const int64_t local, LocalOf(icalproperty_get_exdate(exception)));
      series.excluded.insert(NearestMidnight(local));
    }
    for (icalproperty* property : Properties(event, ICAL_RDATE_PROPERTY)) {
      const icaldatetimeperiodtype extra = icalproperty_get_rdate(property);
      if (icaltime_is_null_time(extra.time)) {
        return Invalid("an RDATE with a period is not supported; make it an event of its own");
      }
      RETURN_IF_ERROR(Add(series, extra.time, result_.listed));
    }
    bool endless = false;
    for (icalproperty* property : Properties(event, ICAL_RRULE_PROPERTY)) {
      const icalrecurrencetype rule = icalproperty_get_rrule(property);
      endless = rule.count == 0 && icaltime_is_null_time(rule.until);
      RETURN_IF_ERROR(AddRepeats(series, start, rule, endless ? result_.endless : result_.listed));
    }
    return Add(series, start, endless ? result_.endless : result_.listed);
  }

  Status AddRepeats(const Series& series, const icaltimetype& start, const icalrecurrencetype& rule,
                    std::vector<DateRange>& out) {
    RETURN_IF_ERROR(LocalOf(start).status());
    if (rule.freq < ICAL_DAILY_RECURRENCE) return Invalid("it repeats more often than daily");
    const Owned<icalrecur_iterator> iterator(icalrecur_iterator_new(rule, start),
                                             icalrecur_iterator_free);
    icaltimetype time = iterator ? icalrecur_iterator_next(iterator.get()) : icaltime_null_time();
    // libical searches for centuries before it gives up, so one such rule ends the reading.
    const bool ended_early = !icaltime_is_null_time(rule.until) && rule.until.year <= start.year;
    if (icaltime_is_null_time(time) && !ended_early) return Invalid("its RRULE matches no date");
    int year = start.year;
    for (; !icaltime_is_null_time(time) && time.year <= kCalendarEnd.year();
         time = icalrecur_iterator_next(iterator.get())) {
      RETURN_IF_ERROR(Add(series, time, out));
      year = time.year;
    }
    // libical visits each day or week of such a rule, however few of them match.
    if (rule.freq == ICAL_DAILY_RECURRENCE) steps_ += (year - start.year) * 365;
    if (rule.freq == ICAL_WEEKLY_RECURRENCE) steps_ += (year - start.year) * 52;
    return OkStatus();
  }

  Status Add(const Series& series, const icaltimetype& start, std::vector<DateRange>& out) {
    if (++steps_ > kMaxSteps) {
      return Invalid(
          "the events repeat too often to be listed; give the frequent ones an end date");
    }
    ASSIGN_OR_RETURN(const int64_t local, LocalOf(start));
    const int64_t day = NearestMidnight(local);
    if (series.excluded.contains(day) || (series.replaced && series.replaced->contains(day))) {
      return OkStatus();
    }
    const int64_t first = std::max(day, DayOf(kCalendarStart));
    const int64_t last =
        std::min(std::max(day, NearestMidnight(local + series.length) - 1), DayOf(kCalendarEnd));
    if (first <= last) out.push_back({DateOf(first), DateOf(last)});
    return OkStatus();
  }

  std::map<std::string_view, std::set<int64_t>> replaced_;  // days, by UID
  int64_t steps_ = 0;
  IcsEvents result_;
};

}  // namespace

StatusOr<IcsEvents> ReadIcs(std::string_view text) {
  text = Trim(WithoutBom(text));
  RETURN_IF_ERROR(CheckOutline(text));
  static std::mutex mutex;  // libical keeps its zones and error settings in globals
  const std::lock_guard lock(mutex);
  const Owned<icalcomponent> root(icalparser_parse_string((std::string(text) + "\n").c_str()),
                                  icalcomponent_free);
  if (!root) return Invalid("the file cannot be read as iCalendar; {}", kExportHint);
  std::vector<icalcomponent*> events;
  CollectEvents(root.get(), events);
  return EventReader().Read(events);
}

}  // namespace cronwright::schedule
