#include "web/routes/api.h"

#include <algorithm>

#include <arpa/inet.h>

#include "base/text.h"
#include "base/utf8.h"
#include "expr/json.h"
#include "web/address.h"
#include "web/page.h"
#include "web/routes/hooks.h"

namespace cronwright::web {
namespace {

bool Reads(const Request& request) { return request.method == "GET" || request.method == "HEAD"; }

// Only a name can be made to stand for this machine by someone else's DNS.
bool IsAddress(const std::string& host) {
  in6_addr ignored{};
  return inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

std::string_view TokenOf(const Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view header = request.authorization;
  if (!EqualsIgnoreCase(header.substr(0, kScheme.size()), kScheme)) return {};
  return Trim(header.substr(kScheme.size()));
}

bool IsJson(const Request& request) {
  const std::string_view type = request.content_type;
  return EqualsIgnoreCase(Trim(type.substr(0, type.find(';'))), "application/json");
}

Response StreamResponse(operations::EventStream stream) {
  auto more = [stream = std::move(stream), quiet_rounds = 0](std::string& events) mutable {
    // A write is the only way to find out that the client has gone.
    constexpr int kMostQuietRounds = 10;
    const StatusOr<bool> goes_on = stream([&](std::string_view name, const expr::Value& data) {
      events += fmt::format("event: {}\ndata: {}\n\n", name, expr::ToJson(data));
      quiet_rounds = 0;
    });
    if (++quiet_rounds % kMostQuietRounds == 0) events += ":\n\n";
    if (!goes_on.ok())
      events += "event: error\ndata: " + ErrorResponse(goes_on.status()).body + "\n";
    return goes_on.value_or(false);
  };
  // The header keeps nginx from holding events back.
  return {.content_type = "text/event-stream",
          .headers = {{"X-Accel-Buffering", "no"}},
          .more = std::move(more)};
}

}  // namespace

// A store that hangs must not make the process look dead.
bool Api::IsQuick(const Request& request) const {
  return Reads(request) && request.path.size() == 1 && request.path[0] == "healthz";
}

std::optional<Response> Api::Probe(const Request& request) {
  if (!Reads(request) || request.path.size() != 1) return std::nullopt;
  if (request.path[0] == "readyz") {
    if (const Status status = service_->Readiness(); !status.ok()) return ErrorResponse(status);
  } else if (request.path[0] != "healthz") {
    return std::nullopt;
  }
  return Response{.content_type = "text/plain", .body = "ok\n"};
}

Status Api::CheckSender(const Request& request) const {
  const std::string host = SplitAddress(request.host).value_or(Address()).host;
  if (host.empty() ||
      (!IsAddress(host) && host != "localhost" && std::ranges::count(host_names_, host) == 0)) {
    return absl::PermissionDeniedError(
        fmt::format("this server does not answer to \"{}\"; `serve --allow-host` adds a name",
                    Abbreviate(request.host, 100)));
  }
  // Either scheme will do, since a proxy in front may be the one that speaks TLS.
  if (request.origin.empty() || EqualsIgnoreCase(request.origin, "http://" + request.host) ||
      EqualsIgnoreCase(request.origin, "https://" + request.host)) {
    return OkStatus();
  }
  return absl::PermissionDeniedError(
      "pages of other origins may not call this server; a proxy must pass Host on unchanged");
}

// Without a key, nobody learns which routes there are.
std::variant<const Route*, Response> Api::Find(const Request& request) {
  if (const Status status = CheckSender(request); !status.ok()) return ErrorResponse(status);
  std::vector<std::string> methods;
  for (const Route& route : Routes()) {
    if (!route.Matches(request.path)) continue;
    const std::string_view method = route.operation().method();
    if (method == (Reads(request) ? "GET" : request.method)) return &route;
    methods.emplace_back(method);
  }
  if (auto file = Reads(request) ? PageFile(request.path) : std::nullopt) return *std::move(file);
  const Status known = service_->Authenticate(TokenOf(request), /*takes_link=*/false);
  if (!known.ok()) return ErrorResponse(known);
  if (methods.empty()) return ErrorResponse(404, "no such route; see /api/v1/openapi.json");
  Response refusal = ErrorResponse(405, "this route takes " + ListInWords(methods, "or"));
  refusal.headers.emplace_back("Allow", Join(methods, ", "));
  return refusal;
}

std::variant<size_t, Response> Api::Admit(const Request& request) {
  if (IsHook(request)) return AdmitHook(*service_, request);
  auto found = Find(request);
  if (auto* response = std::get_if<Response>(&found)) return std::move(*response);
  const operations::Operation& operation = std::get<const Route*>(found)->operation();
  const Status known = service_->Authenticate(TokenOf(request), operation.takes_link);
  if (!known.ok()) return ErrorResponse(known);
  if (!operation.takes_body()) return ErrorResponse(400, "this route takes no body");
  if (!IsJson(request)) {
    return ErrorResponse(415, "send the body with `Content-Type: application/json`");
  }
  return operation.max_body;
}

Deferral Api::Defer(const Request& request) {
  static const std::vector<Route> kDeferred = [] {
    std::vector<Route> routes = Routes();
    std::erase_if(routes, [](const Route& one) { return !one.operation().answer_together; });
    return routes;
  }();
  const auto route = std::ranges::find_if(kDeferred, [&](const Route& one) {
    return one.operation().method() == request.method && one.Matches(request.path);
  });
  // Whatever is to be refused goes the usual way.
  if (route == kDeferred.end() || !IsJson(request) || !CheckSender(request).ok()) return {};
  // Kept here, `checked` is freed by the thread that made it, which is much the quickest.
  return [this, route, checked = StatusOr<expr::Value>(expr::Value())](
             const Request& whole, Responder& responder) mutable {
    checked = route->ReadRequest(whole);
    if (checked.ok())
      checked = route->operation().ReadRequest(*std::move(checked), /*over_http=*/true);
    service_->CallLater(route->operation(), TokenOf(whole), checked,
                        [&responder](const StatusOr<expr::Value>& reply) {
                          responder.Respond(reply.ok()
                                                ? JsonResponse(*reply)
                                                : ErrorResponse(reply.status(), /*changes=*/true));
                        });
  };
}

Response Api::Handle(const Request& request) {
  if (IsHook(request)) return HandleHook(*service_, request);
  if (std::optional<Response> response = Probe(request)) return *std::move(response);
  auto found = Find(request);
  if (auto* response = std::get_if<Response>(&found)) return std::move(*response);
  StatusOr<Response> response = Answer(*std::get<const Route*>(found), request);
  return response.ok() ? *std::move(response) : ErrorResponse(response.status(), !Reads(request));
}

StatusOr<Response> Api::Answer(const Route& route, const Request& request) {
  const operations::Operation& operation = route.operation();
  const std::string_view token = TokenOf(request);
  const StatusOr<expr::Value> given = route.ReadRequest(request);
  if (!given.ok()) {
    RETURN_IF_ERROR(service_->Authenticate(token, operation.takes_link));
    return given.status();
  }
  if (operation.follow) {
    ASSIGN_OR_RETURN(operations::EventStream stream, service_->Follow(operation, token, *given));
    return StreamResponse(std::move(stream));
  }
  ASSIGN_OR_RETURN(const expr::Value reply, service_->Call(operation, token, *given));
  if (operation.reply != "text") return JsonResponse(reply);
  return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                  .body = std::string(reply.AsString())};
}

}  // namespace cronwright::web
