#include "operations/table/queued_calls.h"

#include <map>
#include <tuple>
#include <vector>

#include "operations/access/sign_in.h"
#include "operations/table/dispatch.h"

namespace cronwright::operations {
namespace {

// The checks of one group's callers.
class GroupAccess {
 public:
  GroupAccess(store::Store& database, const Host& host) : database_(database), host_(host) {}

  StatusOr<Call> Admit(const QueuedCall& queued) {
    RETURN_IF_ERROR(RequireToken(queued.token));
    const auto [actor, is_new_actor] = actors_.try_emplace(queued.token);
    if (is_new_actor) actor->second = Identify(database_, queued.token, /*takes_link=*/false);
    RETURN_IF_ERROR(actor->second.status());
    RETURN_IF_ERROR(queued.request->status());

    Call call{Fields(**queued.request), *queued.operation, host_, none_, queued.token};
    const Key key(queued.operation, queued.token, (*queued.request)->Find("flow")->AsString());
    auto found = verdicts_.find(key);
    if (found == verdicts_.end()) {
      const Status status = Authorize(database_, *actor->second, call);
      found = verdicts_.emplace(key, Verdict{status, call}).first;
    }
    const auto& [status, first] = found->second;
    RETURN_IF_ERROR(status);
    call.session_if_any = first.session_if_any;
    if (call.Get("flow") != first.Get("flow")) call.Set("flow", first.Get("flow"));
    return call;
  }

 private:
  using Key = std::tuple<const Operation*, std::string_view, std::string_view>;
  struct Verdict {
    Status status;
    Call call;
  };

  store::Store& database_;
  const Host& host_;
  Attachments none_;
  std::map<std::string_view, StatusOr<Actor>> actors_;
  std::map<Key, Verdict> verdicts_;
};

}  // namespace

Status RequireToken(std::string_view token) {
  if (!token.empty()) return OkStatus();
  return absl::UnauthenticatedError(
      "send an API key as `Authorization: Bearer KEY`; `cronwright key create` makes one");
}

Status AnswerTogether(store::Store& database, const Host& host,
                      std::span<QueuedCall* const> queued) {
  struct Group {
    std::vector<Call> calls;
    std::vector<QueuedCall*> origins;
  };
  GroupAccess access(database, host);
  std::map<decltype(Operation::answer_together), Group> groups;
  for (QueuedCall* one : queued) {
    StatusOr<Call> call = access.Admit(*one);
    if (!call.ok()) {
      one->reply = call.status();
      continue;
    }
    Group& group = groups[one->operation->answer_together];
    group.calls.reserve(queued.size());
    group.origins.reserve(queued.size());
    group.calls.push_back(*std::move(call));
    group.origins.push_back(one);
  }
  for (auto& [answer, group] : groups) {
    ASSIGN_OR_RETURN(Replies replies, answer(group.calls));
    for (size_t i = 0; i < replies.size(); ++i) group.origins[i]->reply = std::move(replies[i]);
  }
  return OkStatus();
}

}  // namespace cronwright::operations
