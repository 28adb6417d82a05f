#include "store/projects.h"

#include <algorithm>

namespace cronwright::store {
namespace {

const std::string kColumns =
    "name, path, version, deployed, accounted_through, leader, epoch, revision, problem, "
    "corrected_at, corrected_by";

StoredProject ReadProject(Row& row) {
  return {.name = row.Text(),
          .path = row.Text(),
          .version = row.Int(),
          .deployed = row.Flag(),
          .accounted_through = row.Instant(),
          .leader = row.Int(),
          .epoch = row.Int(),
          .revision = row.Int(),
          .problem = row.Text(),
          .corrected_at = row.MaybeInstant(),
          .corrected_by = row.MaybeDuration()};
}

}  // namespace

StatusOr<std::vector<StoredProject>> ListProjects(Database& database) {
  return database.List("SELECT " + kColumns + " FROM projects ORDER BY name", {}, ReadProject);
}

StatusOr<std::optional<StoredProject>> FindProject(Database& database, std::string_view name) {
  return database.Find("SELECT " + kColumns + " FROM projects WHERE name = $1", {name},
                       ReadProject);
}

StatusOr<std::optional<StoredProject>> LockProject(Database& database, std::string_view name) {
  return database.Find("UPDATE projects SET epoch = epoch WHERE name = $1 RETURNING " + kColumns,
                       {name}, ReadProject);
}

StatusOr<std::vector<Deployment>> ListDeployments(Database& database, std::string_view project) {
  return database.List(
      "SELECT version, deployed_at, deployed_by, digest FROM deployments WHERE project = $1 "
      "ORDER BY version DESC",
      {project},
      [](Row& row) { return Deployment{row.Int(), row.Instant(), row.Text(), row.Text()}; });
}

StatusOr<ProjectFiles> ReadFiles(Database& database, std::string_view project, int64_t version) {
  ProjectFiles files;
  RETURN_IF_ERROR(database.Query(
      "SELECT path, directory, timezone, name, content FROM deployments "
      "JOIN deployed_files USING (project, version) WHERE project = $1 AND version = $2",
      {project, version}, [&](Row& row) {
        files.path = row.Text();
        files.directory = row.Text();
        files.timezone = row.Text();
        std::string name = row.Text();
        files.contents[std::move(name)] = row.Text();
      }));
  if (files.contents.empty()) return Invalid("version {} of {} is not kept", version, project);
  return files;
}

Status SetProblem(Database& database, std::string_view project, std::string_view problem) {
  return database.Run("UPDATE projects SET problem = $2 WHERE name = $1 AND problem <> $2",
                      {project, problem});
}

Status Revise(Database& database, std::string_view project) {
  std::vector names{std::string(project)};
  if (project.empty()) {
    ASSIGN_OR_RETURN(names, database.List("SELECT name FROM projects", {}, &Row::Text));
    std::ranges::sort(names);
  }
  Batch rows;
  for (const std::string& name : names) rows.Add({name});
  RETURN_IF_ERROR(
      database.Run("UPDATE projects SET revision = revision + 1 WHERE name = $1", rows));
  database.WakeServers();
  return OkStatus();
}

StatusOr<std::vector<Span>> ListOutages(Database& database, std::string_view project) {
  return database.List("SELECT since, until FROM outages WHERE project = $1 ORDER BY since",
                       {project}, [](Row& row) { return Span{row.Instant(), row.Instant()}; });
}

}  // namespace cronwright::store
