#include "store/runs/run_input.h"

#include <deque>

#include "store/access/key.h"
#include "store/db/database.h"

namespace cronwright::store {
namespace {

std::string PlaceOf(FlowId flow) { return fmt::format("input {}", flow); }

// The rows whose input is sealed, as $1 matches, in the project $2 or else in all.
constexpr char kSealedRows[] =
    "input LIKE $1 AND flow_id + 0 IN (SELECT id FROM flows WHERE project = $2 OR $2 = '')";

Status ResealTable(Store& store, const char* table, std::string_view project, const Cipher& old,
                   const Cipher* next) {
  const std::string select =
      fmt::format("SELECT id, flow_id, input FROM {} WHERE {} AND id > $3 ORDER BY id LIMIT 256",
                  table, kSealedRows);
  const std::string update = fmt::format("UPDATE {} SET input = $2 WHERE id = $1", table);
  const std::string pattern = fmt::format("{}%", kSealedPrefix);
  for (int64_t after = -1, last = 0; last != after;) {
    after = last;
    std::deque<std::string> inputs;
    Batch rows;
    RETURN_IF_ERROR(store.db().Query(select, {pattern, project, after}, [&](Row& row) {
      last = row.Int();
      const std::string place = PlaceOf(row.Int());
      if (const auto json = old.OpenText(row.View(), place))
        rows.Add({last, inputs.emplace_back(next ? next->SealAsText(*json, place) : *json)});
    }));
    RETURN_IF_ERROR(store.db().Run(update, rows));
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::string> SealInput(Store& store, std::string_view project, FlowId flow,
                                std::string json) {
  const std::string name(project);
  InputSealer sealer(store);
  RETURN_IF_ERROR(sealer.Prepare(name));
  return sealer.Seal(name, flow, std::move(json));
}

Status InputSealer::AskAhead(const std::string& project) {
  if (asked_.contains(project)) return OkStatus();
  ASSIGN_OR_RETURN(auto cipher, AskForCipher(store_, project));
  asked_.emplace(project, std::move(cipher));
  return OkStatus();
}

Status InputSealer::Prepare(const std::string& project) {
  if (ciphers_.contains(project)) return OkStatus();
  RETURN_IF_ERROR(AskAhead(project));
  const StatusOr<std::optional<Cipher>> cipher = asked_.extract(project).mapped()();
  if (IsStoreFailure(cipher.status())) return cipher.status();
  RETURN_IF_ERROR(Annotate(cipher.status(), "cannot encrypt the run's input"));
  ciphers_.emplace(project, *cipher);
  return OkStatus();
}

std::string InputSealer::Seal(const std::string& project, FlowId flow, std::string json) const {
  if (json.empty() || !ciphers_.at(project)) return json;
  return ciphers_.at(project)->SealAsText(json, PlaceOf(flow));
}

bool InputSealer::Holds(const std::string& project, FlowId flow, const std::string& stored,
                        const std::string& json) const {
  if (json.empty() || !ciphers_.at(project)) return stored == json;
  return IsSealedText(stored) && ciphers_.at(project)->OpenText(stored, PlaceOf(flow)) == json;
}

StatusOr<std::string> OpenInput(Store& store, const Record& record) {
  InputOpener opener;
  RETURN_IF_ERROR(opener.Prepare(store, record));
  return opener.Open(record);
}

Status InputOpener::Prepare(Store& store, const Record& record) {
  if (cipher_ || !IsSealedText(record.input)) return OkStatus();
  const Status& status = cipher_.emplace(OpenCipher(store)).status();
  return IsStoreFailure(status) ? status : OkStatus();
}

StatusOr<std::string> InputOpener::Open(const Record& record) const {
  if (!IsSealedText(record.input)) return record.input.str();
  const StatusOr<Cipher>& cipher = cipher_.value();
  RETURN_IF_ERROR(Annotate(cipher.status(), "cannot decrypt the run's input"));
  if (auto json = cipher->OpenText(record.input, PlaceOf(record.flow_id))) return *std::move(json);
  return Failure("the run's input was encrypted with an earlier key, or is damaged");
}

Status ResealInputs(Store& store, std::string_view project, const Cipher& old, const Cipher* next) {
  // A leader must not claim a tick with input that it read before.
  RETURN_IF_ERROR(store.db().Run(
      fmt::format("UPDATE schedules SET revision = revision + 1 WHERE {}", kSealedRows),
      {fmt::format("{}%", kSealedPrefix), project}));
  RETURN_IF_ERROR(ResealTable(store, "schedules", project, old, next));
  return ResealTable(store, "runs", project, old, next);
}

}  // namespace cronwright::store
