#include "store/run_input.h"

#include <absl/strings/escaping.h>

#include "base/text.h"
#include "store/key.h"
#include "store/secrets.h"

namespace cronwright::store {
namespace {

// No JSON starts like this.
constexpr std::string_view kSealed = "sealed:";

std::string PlaceOf(FlowId flow) { return fmt::format("input {}", flow); }

}  // namespace

StatusOr<std::string> SealInput(Database& database, std::string_view project, FlowId flow,
                                std::string json) {
  ASSIGN_OR_RETURN(const bool has_secrets, HasSecrets(database, project));
  if (!has_secrets) return json;
  const StatusOr<Cipher> cipher = OpenCipher(database);
  RETURN_IF_ERROR(Annotate(cipher.status(), "cannot encrypt the run's input"));
  return std::string(kSealed) + absl::Base64Escape(cipher->Seal(json, PlaceOf(flow)));
}

StatusOr<std::string> OpenInput(Database& database, const Record& record) {
  const std::string_view input = record.input;
  if (!input.starts_with(kSealed)) return record.input;
  const StatusOr<Cipher> cipher = OpenCipher(database);
  RETURN_IF_ERROR(Annotate(cipher.status(), "cannot decrypt the run's input"));
  std::string sealed;
  if (absl::Base64Unescape(ToAbsl(input.substr(kSealed.size())), &sealed)) {
    if (auto json = cipher->Open(sealed, PlaceOf(record.flow_id))) return *std::move(json);
  }
  return Failure("the run's input was encrypted with an earlier key, or is damaged");
}

}  // namespace cronwright::store
