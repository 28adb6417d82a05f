#include "operations/added/flow_terms.h"

#include <algorithm>

#include <re2/re2.h>

#include "base/utf8.h"
#include "operations/names.h"
#include "operations/projects/versions.h"
#include "operations/runs/control.h"
#include "store/projects/flow_settings.h"
#include "store/projects/schedule_defaults.h"
#include "store/projects/sources.h"

namespace cronwright::operations {
namespace {

constexpr size_t kMaxScheduleIdBytes = 200;

}  // namespace

StatusOr<FlowTerms> FlowTerms::Read(const Call& call) {
  FlowTerms terms;
  terms.database_ = &call.database();
  ASSIGN_OR_RETURN(terms.flow_, FlowNamed(call.session(), call.Text("flow")));
  const StoredFlow& flow = terms.flow_;
  RETURN_IF_ERROR(RequireDeployed(flow));
  if (IsBuiltIn(flow.name))
    return Invalid("{} is built in, and takes no schedules", flow.full_name());
  ASSIGN_OR_RETURN(terms.inputs_, store::FindInputs(call.database(), flow));
  ASSIGN_OR_RETURN(const auto sources, store::ListSources(call.database(), flow.id));
  for (const store::StoredSource& source : sources) {
    if (source.deployed) terms.source_names_.push_back(source.name);
  }
  ASSIGN_OR_RETURN(const auto zone, store::FindProjectZone(call.database(), flow.project));
  if (zone) {
    terms.timezone_ = *zone;
    return terms;
  }
  ASSIGN_OR_RETURN(const config::Loaded loaded,
                   LoadVersion(call.session(), flow.project, 0, call.host.load));
  terms.timezone_ = loaded.project->timezone;
  terms.calendars_ = loaded.project->calendars;
  return terms;
}

StatusOr<Value> FlowTerms::CheckVars(const Value& vars) const {
  if (!inputs_) return vars;
  return inputs_->Check(vars);
}

// An id stands in a path and on a command line as it is.
Status FlowTerms::CheckId(std::string_view id) const {
  // A pasted blank or byte order mark would make a second schedule that looks like the first.
  static const RE2 kAllowed(R"([^/\pZ\p{Cc}\x{200B}\x{FEFF}]+)");
  if (id.size() > kMaxScheduleIdBytes || !IsValidUtf8(id) ||
      !RE2::FullMatch(re2::StringPiece(id.data(), id.size()), kAllowed) || id == "." ||
      id == ".." || id == "*") {
    return Invalid(
        "an id has 1 to {} bytes of UTF-8 with no blank, slash or control character, and is not "
        "\"*\", \".\" or \"..\"",
        kMaxScheduleIdBytes);
  }
  if (std::ranges::count(source_names_, id) == 0) return OkStatus();
  return Invalid("{} has a source \"{}\" in its file; choose another id", flow_.full_name(), id);
}

StatusOr<std::shared_ptr<const schedule::Calendar>> FlowTerms::CalendarNamed(
    const std::string& name) {
  if (!calendars_) {
    ASSIGN_OR_RETURN(calendars_, store::ReadProjectCalendars(*database_, flow_.project));
  }
  if (const auto found = calendars_->find(name); found != calendars_->end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [other, calendar] : *calendars_) known.push_back(other);
  // It is the request that is wrong, and not its path.
  return Invalid("{}", MessageOf(Unknown("calendar", Abbreviate(name, 80), known)));
}

}  // namespace cronwright::operations
