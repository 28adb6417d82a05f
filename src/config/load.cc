#include "config/load.h"

#include "base/zone.h"
#include "config/context.h"
#include "config/native/reader.h"
#include "yaml/document.h"

namespace cronwright::config {
namespace {

void ReportOnFile(std::string file, const Status& status, Reporter& report) {
  TextError error = ToTextError(status);
  report.Add({.file = std::move(file),
              .message = std::move(error.message),
              .hint = std::move(error.hint)});
}

void ReadProject(const Context& context) {
  FileSet& files = context.files;
  Reporter& report = context.report;
  if (const auto zone = LoadZone(context.project.files.timezone); !zone.ok()) {
    return ReportOnFile(files.display_path(), Annotate(zone.status(), "the default zone"), report);
  }
  const StatusOr<std::vector<std::string>> names = files.ListFlowFiles();
  if (!names.ok()) return ReportOnFile(files.display_path(), names.status(), report);

  std::vector<yaml::Document> documents;
  std::vector<Node> roots;
  for (const std::string& name : *names) {
    const StatusOr<std::string_view> text = files.Read(name, yaml::kMaxBytes);
    if (!text.ok()) {
      ReportOnFile(files.DisplayName(name), text.status(), report);
      continue;
    }
    const size_t origin = report.AddFile(files.DisplayName(name), *text);
    const yaml::Document& document = documents.emplace_back(yaml::Parse(*text, origin));
    for (const TextError& error : document.errors) report.Error(error);
    if (document.root) roots.push_back(*document.root);
  }
  // With a file missing, whatever refers to its names would be reported too.
  if (roots.size() == names->size()) ReadNative(roots, context);
}

Loaded Load(std::shared_ptr<Project> project, FileSet& files, const LoadOptions& options) {
  Reporter report;
  ReadProject({options, files, report, *project});
  Loaded loaded{.diagnostics = report.Finish(), .watched_paths = files.watched_paths()};
  if (report.failures() == 0) loaded.project = std::move(project);
  return loaded;
}

}  // namespace

Loaded LoadPath(const std::string& path, const LoadOptions& options) {
  auto project = std::make_shared<Project>();
  if (!options.timezone.empty()) project->files.timezone = options.timezone;
  FileSet files(path, project->files);
  return Load(std::move(project), files, options);
}

Loaded LoadFiles(ProjectFiles files, const LoadOptions& options) {
  auto project = std::make_shared<Project>();
  project->files = std::move(files);
  FileSet stored(project->files);
  return Load(std::move(project), stored, options);
}

}  // namespace cronwright::config
