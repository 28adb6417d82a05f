#include "store/chains/chain_changes.h"

#include <algorithm>

#include "store/chains/inherited_periods.h"
#include "store/chains/links.h"
#include "store/db/database.h"

namespace cronwright::store {
namespace {

FlowGraph::Names FlowsFollowedBy(std::string_view project, const std::vector<Link>& links) {
  FlowGraph::Names followed;
  for (const Link& link : links) {
    if (ProjectPartOf(link.follower) == project) followed.insert(link.followed);
  }
  return followed;
}

// With `afterFailures` nobody may have heard of a failure, and then its followers must speak.
bool AlertsAtOnce(const Flow& flow) {
  return std::ranges::any_of(flow.policy->alerts(),
                             [](const AlertChannel& one) { return one.after_failures <= 1; });
}

}  // namespace

StatusOr<ChainChanges> ChainChanges::Begin(Store& store, const Project& project) {
  // Two deploys at once could each add half of a cycle, or copy a schedule that the other changes.
  RETURN_IF_ERROR(store.db().NewIds("deploys", 1).status());
  ChainChanges changes(store, project);
  RETURN_IF_ERROR(changes.FindOtherProjects());
  if (changes.others_.empty()) return changes;

  FlowGraph::Names names(changes.others_.begin(), changes.others_.end());
  names.insert(project.name);
  Batch rows;
  for (const std::string& name : names) rows.Add({name});
  RETURN_IF_ERROR(store.db().Lock("UPDATE projects SET epoch = epoch WHERE name = $1", rows));
  const Time now = store.Now();
  RETURN_IF_ERROR(store.db().Query("SELECT accounted_through FROM projects WHERE name @listed",
                                   {ListOf(changes.others_)}, [&](Row& row) {
                                     const Time mark = row.Instant();
                                     Time& latest = changes.accounted_through_;
                                     if (!IsFarAhead(mark, now)) latest = std::max(latest, mark);
                                   }));
  return changes;
}

Status ChainChanges::FindOtherProjects() {
  ASSIGN_OR_RETURN(const auto any_link,
                   store_.db().Find("SELECT 1 FROM links WHERE project = $1 OR "
                                    "followed_project = $1 LIMIT 1",
                                    {project_.name}, &Row::Int));
  const auto follows = [](const Flow& flow) { return flow.after != nullptr; };
  if (!any_link && std::ranges::none_of(project_.flows, follows)) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Link> before, ListLinks(store_));
  graph_.emplace(LinksWith(before, project_));
  RETURN_IF_ERROR(graph_->CheckNoCycle());

  FlowGraph::Names own;
  for (const Link& link : graph_->links()) {
    if (ProjectPartOf(link.followed) == project_.name) own.insert(link.followed);
  }
  const FlowGraph::Names followed_before = FlowsFollowedBy(project_.name, before);
  const FlowGraph::Names followed = FlowsFollowedBy(project_.name, graph_->links());
  has_new_links_ = followed != followed_before;
  // Those below go by this project's schedules, and those above must know whom to tell.
  FlowGraph::Names touched = graph_->WithDownstream(std::move(own));
  std::ranges::set_symmetric_difference(followed_before, followed,
                                        std::inserter(touched, touched.end()));
  FlowGraph::Names projects;
  for (const std::string& flow : touched) projects.emplace(ProjectPartOf(flow));
  projects.erase(project_.name);
  others_.assign(projects.begin(), projects.end());
  return OkStatus();
}

Status ChainChanges::WriteLinks() const {
  Batch rows;
  for (const Flow& flow : project_.flows) {
    for (size_t i = 0; flow.after && i < flow.after->flows.size(); ++i) {
      const std::string& name = flow.after->flows[i].full_name;
      rows.Add({project_.name, flow.name, i, ProjectPartOf(name), FlowPartOf(name),
                i == 0 && flow.inherits_ticks(), flow.after->takes_any_end});
    }
  }
  RETURN_IF_ERROR(store_.db().Run("DELETE FROM links WHERE project = $1", {project_.name}));
  // The project's next leader asks about every tick that its own wait for.
  RETURN_IF_ERROR(store_.db().Run("DELETE FROM tick_notices WHERE project = $1", {project_.name}));
  return store_.db()
      .Insert(
          "links (project, flow, position, followed_project, followed_flow, inherits_ticks, "
          "takes_any_end)",
          rows)
      .status();
}

// For every flow, since a follower may come later and has no way to read this project's files.
Status ChainChanges::WriteAlerting() const {
  Batch changed;
  RETURN_IF_ERROR(store_.db().Query("SELECT id, name, has_alert FROM flows WHERE project = $1",
                                    {project_.name}, [&](Row& row) {
                                      const FlowId id = row.Int();
                                      const Flow* flow = project_.FindFlow(row.Text());
                                      const bool has_alert = flow && AlertsAtOnce(*flow);
                                      if (flow && has_alert != row.Flag())
                                        changed.Add({id, has_alert});
                                    }));
  return store_.db().Run("UPDATE flows SET has_alert = $2 WHERE id = $1", changed);
}

Status ChainChanges::Write(Time now, bool has_changed) const {
  RETURN_IF_ERROR(WriteAlerting());
  if (!graph_ || !has_changed) return OkStatus();
  RETURN_IF_ERROR(WriteLinks());
  RETURN_IF_ERROR(WriteInheritedPeriods(store_, *graph_, now));
  Batch rows;
  for (const std::string& name : others_) rows.Add({name});
  return store_.db().Run(
      "UPDATE projects SET epoch = epoch + 1, revision = revision + 1 WHERE name = $1", rows);
}

}  // namespace cronwright::store
