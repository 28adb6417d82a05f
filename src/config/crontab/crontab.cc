#include "config/crontab/crontab.h"

#include "base/utf8.h"
#include "config/crontab/names.h"
#include "config/crontab/reader.h"
#include "config/crontab/writer.h"

namespace cronwright::config {

ImportedCrontab ImportCrontab(std::string_view text, const CrontabOptions& options) {
  crontab::Table table = crontab::Read(WithoutBom(text), options);
  ImportedCrontab imported{.jobs = table.jobs.size(), .diagnostics = std::move(table.diagnostics)};
  if (table.failed) return imported;
  crontab::GiveNames(table);
  imported.yaml = crontab::Write(table, options.timezone);
  return imported;
}

}  // namespace cronwright::config
