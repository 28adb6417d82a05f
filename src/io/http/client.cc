#include "io/http/client.h"

#include <algorithm>

#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "io/event_loop.h"
#include "io/http/oauth.h"
#include "io/http/response_cache.h"

namespace cronwright::io::http {
namespace {

constexpr int kMaxRedirects = 10;
constexpr Duration kFirstBackoff = absl::Milliseconds(500);

// Turns `request` into the one that the redirect asks for.
Status Redirect(const Response& response, Request& request) {
  StatusOr<Url> next = request.url.Resolve(response.redirect().value_or(""));
  if (!next.ok()) return Failure("it redirects, but {}", MessageOf(next.status()));
  if (request.url.origin->is_tls && !next->origin->is_tls) {
    return Failure("it redirects to {}, which is not encrypted", next->origin->text);
  }
  if (request.redirected_from.empty()) request.redirected_from = request.Describe();
  const bool becomes_get = response.status == 303
                               ? request.method != "HEAD"
                               : response.status < 303 && request.method == "POST";
  if (becomes_get) {
    request.method = "GET";
    request.body.reset();
  }
  // Any header may be a credential, so another origin gets only those that describe content.
  const bool is_same_origin = next->origin->text == request.url.origin->text;
  Headers kept;
  request.headers.ForEach([&](std::string_view name, std::string_view value) {
    const bool stays = IsNamed(name, "Content-Type")
                           ? !becomes_get
                           : is_same_origin || IsNamed(name, "Accept") ||
                                 IsNamed(name, "Accept-Encoding") || IsNamed(name, "Range");
    if (stays) kept.AddTrusted(name, value);
  });
  const std::string& from_url = next->origin->authorization;
  if (!from_url.empty()) kept.AddDefault("Authorization", from_url);
  request.headers = std::move(kept);
  request.url = *std::move(next);
  return OkStatus();
}

Duration Backoff(const Response& refusal, int64_t attempt) {
  return ReadRetryAfter(refusal.headers.Find("Retry-After").value_or(""), Now())
      .value_or(kFirstBackoff * (1 << std::min<int64_t>(attempt - 1, 20)));
}

// A refusal may quote the token, and nobody but this client knows it to mask it.
void HideToken(std::string_view authorization, std::string& body) {
  const std::string_view token = authorization.substr(authorization.find(' ') + 1);
  absl::StrReplaceAll({{ToAbsl(token), "***"}}, &body);
}

}  // namespace

struct Client::State {
  ClientOptions options;
  std::shared_ptr<Transport> transport = std::make_shared<Transport>(options.transport);
  ResponseCache cache{options.cache_entries, options.cache_lifetime};
  Token token;

  Task<StatusOr<Response>> SendAndFollow(Request& request, Cancellation& cancellation) const {
    const bool was_idempotent = request.is_idempotent();
    int redirects = 0;
    for (int64_t attempt = 1;;) {
      StatusOr<Response> response = co_await transport->Send(request, cancellation);
      Status status = response.status();
      if (status.ok() && options.follows_redirects && request.follows_redirects &&
          response->redirect()) {
        status = ++redirects <= kMaxRedirects ? Redirect(*response, request)
                                              : Failure("more than {} redirects", kMaxRedirects);
      } else if (status.ok() && response->status == 429 && attempt < options.max_attempts) {
        status = co_await Sleep(std::min(Backoff(*response, attempt++), options.max_backoff),
                                cancellation);
      } else if (status.ok() && response->status == 206 && !request.headers.Find("Range")) {
        status = Failure("status 206: the answer is only a part, though no Range was asked for");
      } else if (status.ok()) {
        co_return response;
      }
      if (status.ok()) continue;
      // A redirect that makes a GET of it says that it has been dealt with.
      if (!was_idempotent && request.is_idempotent()) status = WithDoubt(status);
      co_return Annotate(status, request.Describe());
    }
  }

  // A token may be revoked before its time. The next request then gets a new one, and so does this
  // one if it is idempotent.
  Task<StatusOr<Response>> SendWithToken(Request& request, Cancellation& cancellation) {
    std::optional<Request> spare;
    if (request.is_idempotent()) spare = request;
    while (true) {
      const auto fetch = [&] {
        return FetchToken(cancellation.tenant(), transport, *options.oauth);
      };
      const StatusOr<std::string> authorization = co_await token.Get(fetch, cancellation);
      if (!authorization.ok()) co_return Annotate(authorization.status(), request.Describe());
      CO_RETURN_IF_ERROR(request.headers.Add("Authorization", *authorization));
      StatusOr<Response> response = co_await SendAndFollow(request, cancellation);
      if (response.ok() && response->status >= 400) HideToken(*authorization, response->body);
      if (!response.ok() || response->status != 401) co_return response;
      token.Forget(*authorization);
      if (!spare) co_return response;
      request = *std::exchange(spare, std::nullopt);
    }
  }

  Task<StatusOr<Response>> SendAuthorized(Request& request, Cancellation& cancellation) {
    const bool needs_token = options.oauth && !request.headers.Find("Authorization");
    return needs_token ? SendWithToken(request, cancellation)
                       : SendAndFollow(request, cancellation);
  }

  Task<StatusOr<Response>> SendUnlessCached(Request& request, Cancellation& cancellation) {
    std::string key = request.url.text() + "\n" + request.headers.lines();
    if (const Response* cached = cache.Find(key)) co_return *cached;
    StatusOr<Response> response = co_await SendAuthorized(request, cancellation);
    if (response.ok() && response->status / 100 == 2) cache.Add(std::move(key), *response);
    co_return response;
  }
};

Client::Client(ClientOptions options)
    : state_(std::make_unique<State>(State{std::move(options)})) {}
Client::~Client() = default;

const Headers& Client::headers() const { return state_->options.headers; }

Task<StatusOr<Response>> Client::Send(Request& request, Cancellation& cancellation) {
  request.headers.AddDefaults(state_->options.headers);
  const std::string& from_url = request.url.origin->authorization;
  if (!from_url.empty()) request.headers.AddDefault("Authorization", from_url);
  if (state_->options.cache_entries > 0 && request.method == "GET" && !request.body) {
    return state_->SendUnlessCached(request, cancellation);
  }
  return state_->SendAuthorized(request, cancellation);
}

std::optional<Duration> ReadRetryAfter(std::string_view value, Time now) {
  if (const std::optional<int64_t> seconds = ParseInt(value); seconds >= 0)
    return absl::Seconds(*seconds);
  // RFC 9110, section 5.6.7: today's form, and two old ones that must still be understood.
  for (const char* form :
       {"%a, %d %b %Y %H:%M:%S GMT", "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"}) {
    Time until;
    if (absl::ParseTime(form, ToAbsl(value), &until, nullptr)) {
      return std::max(until - now, absl::ZeroDuration());
    }
  }
  return std::nullopt;
}

}  // namespace cronwright::io::http
