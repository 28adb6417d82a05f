#include "store/projects/flow_settings.h"

#include <deque>

#include "expr/json.h"
#include "store/db/database.h"

namespace cronwright::store {

Status WriteFlowSettings(Store& store, const Project& project) {
  std::deque<std::string> texts;
  Batch rows;
  for (const Flow& flow : project.flows) {
    const Webhook* webhook =
        flow.entries.empty() ? nullptr : flow.entries.back().source->webhook.get();
    if (!flow.inputs && !webhook) continue;
    const std::string& inputs = texts.emplace_back(
        flow.inputs ? expr::ToJson(flow.inputs->ToValue(flow.ManualArguments())) : "");
    rows.Add({project.name, flow.name, inputs, texts.emplace_back(webhook ? webhook->Encode() : ""),
              webhook ? webhook->max_size : 0});
  }
  // A flow that may return keeps its own: for deliveries, and to tell whether its schedules still
  // fit.
  RETURN_IF_ERROR(store.db().Run(
      "DELETE FROM flow_settings WHERE project = $1 AND NOT EXISTS (SELECT 1 FROM flows WHERE "
      "project = $1 AND name = flow_settings.flow AND deployed = 0 AND (awaited_until > $2 OR "
      "id IN (SELECT flow_id FROM schedule_flows)))",
      {project.name, store.Now()}));
  return store.db()
      .Insert("flow_settings (project, flow, inputs, webhook, max_body)", rows)
      .status();
}

StatusOr<std::optional<Inputs>> FindInputs(Store& store, const StoredFlow& flow) {
  return store.db().Find(
      "SELECT inputs FROM flow_settings WHERE project = $1 AND flow = $2 AND inputs <> ''",
      {flow.project, flow.name}, [](Row& row) {
        return Inputs::FromValue(expr::FromJson(row.View()).value_or(expr::Value()));
      });
}

StatusOr<std::optional<StoredWebhook>> FindWebhook(Store& store, std::string_view project,
                                                   std::string_view flow) {
  return store.db().Find(
      "SELECT t.webhook, f.id, s.id, f.active FROM flow_settings t "
      "JOIN flows f ON f.name = t.flow AND f.project = t.project "
      "JOIN sources s ON s.flow_id = f.id AND s.deployed = 1 AND s.first_entry = $3 "
      "WHERE t.project = $1 AND t.flow = $2 AND t.webhook <> '' "
      "AND (f.deployed = 1 OR f.awaited_until > $4)",
      {project, flow, std::string_view(kWebhookSource), store.Now()}, [](Row& row) {
        return StoredWebhook{Webhook::Decode(row.View()), row.Int(), row.Int(), row.Flag()};
      });
}

StatusOr<std::vector<NamedWebhook>> ListActiveWebhooks(Store& store) {
  return store.db().List(
      "SELECT t.project, t.flow, t.webhook FROM flow_settings t WHERE t.webhook <> '' AND EXISTS "
      "(SELECT 1 FROM flows f WHERE f.name = t.flow AND f.project = t.project AND "
      "f.deployed = 1 AND f.active = 1) ORDER BY t.project, t.flow",
      {},
      [](Row& row) { return NamedWebhook{row.Text(), row.Text(), Webhook::Decode(row.View())}; });
}

StatusOr<int64_t> LargestHookSize(Store& store) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> size,
                   store.db().Find("SELECT MAX(max_body) FROM flow_settings", {}, &Row::Int));
  return size.value_or(0);
}

}  // namespace cronwright::store
