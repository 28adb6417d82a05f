#include "io/http/oauth.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace cronwright::io::http {
namespace {

Request TokenRequest(const OAuthOptions& options) {
  Request request{
      .method = "POST", .url = options.token_url, .body = "grant_type=client_credentials"};
  if (!options.scope.empty()) *request.body += "&scope=" + EscapeComponent(options.scope);
  request.headers.AddTrusted("Content-Type", "application/x-www-form-urlencoded");
  request.headers.AddTrusted("Accept", "application/json");
  // RFC 6749, section 2.3.1, has both escaped first.
  request.headers.AddTrusted("Authorization",
                             BasicAuthorization(EscapeComponent(options.client_id),
                                                EscapeComponent(options.client_secret)));
  return request;
}

// Some servers write the number as a string.
std::chrono::seconds LifetimeOf(const nlohmann::json& answer) {
  constexpr int64_t kIfUnstated = 3600;
  constexpr int64_t kMargin = 30;
  std::optional<int64_t> stated;
  if (const auto found = answer.find("expires_in"); found != answer.end()) {
    if (found->is_number_integer()) stated = found->get<int64_t>();
    if (found->is_string()) stated = ParseInt(found->get<std::string>());
  }
  const int64_t seconds = std::clamp<int64_t>(stated.value_or(kIfUnstated), 0, kUnlimited);
  return std::chrono::seconds(std::max<int64_t>(seconds - kMargin, 0));
}

StatusOr<Token::Fresh> ReadToken(const StatusOr<Response>& response) {
  RETURN_IF_ERROR(response.status());
  if (response->status / 100 != 2)
    return Failure("{}", DescribeAnswer(response->status, response->body));
  // This answer is not quoted, since it may hold a token in another form.
  const auto answer = nlohmann::json::parse(response->body, nullptr, /*allow_exceptions=*/false);
  const auto token = answer.find("access_token");
  if (token == answer.end() || !token->is_string())
    return Failure("the answer is not JSON with an `access_token`");
  return Token::Fresh{"Bearer " + token->get<std::string>(), LifetimeOf(answer)};
}

}  // namespace

Task<StatusOr<Token::Fresh>> FetchToken(std::shared_ptr<Transport> transport,
                                        OAuthOptions options) {
  const Request request = TokenRequest(options);
  Cancellation never;
  StatusOr<Token::Fresh> token = ReadToken(co_await transport->Send(request, never));
  if (token.ok()) co_return token;
  co_return Annotate(token.status(), "cannot get a token from " + request.url.text());
}

}  // namespace cronwright::io::http
