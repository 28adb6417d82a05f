// The `rest` and `rest-dynamic` blocks.

#include <algorithm>

#include "blocks/groups.h"
#include "blocks/http_answer.h"
#include "blocks/http_connector.h"
#include "blocks/message.h"
#include "expr/json.h"
#include "io/event_loop.h"
#include "io/offload.h"
#include "model/project.h"

namespace cronwright::blocks {
namespace {

namespace http = io::http;
using expr::Value;
using enum SettingKind;
using enum SettingShape;

ReadAs ReadAsOf(const Settings& as) {
  if (!as) return ReadAs::kByType;
  if (as.text() == "json") return ReadAs::kJson;
  return as.text() == "text" ? ReadAs::kText : ReadAs::kBytes;
}

// A null leaves the parameter or header out.
Status AddParameter(std::string_view name, const Value& value, http::Request& request) {
  if (!value.is_null()) request.url.AddQuery(name, expr::ToText(value));
  return OkStatus();
}

Status AddHeader(std::string_view name, const Value& value, http::Request& request) {
  return value.is_null() ? OkStatus() : request.headers.Add(name, expr::ToText(value));
}

Status CheckHasBase(const Settings& settings) {
  const Connector* connector = settings["connector"].connector();
  if (connector && connector->settings["baseURL"]) return OkStatus();
  return SettingError(
      "connector",
      "this needs a `connector` that has a `baseURL`, or a whole `url` in a `rest` block");
}

class RestBlock : public Block {
 public:
  explicit RestBlock(const Settings& settings)
      : connector_(settings["connector"].connector()),
        body_(settings["body"].optional_expr()),
        status_variable_(settings["statusVar"].text()),
        headers_variable_(settings["headersVar"].text()),
        as_(ReadAsOf(settings["as"])),
        fails_on_error_(settings["failOnError"].flag()),
        follows_redirects_(settings["followRedirects"].flag()) {}

  io::Task<Status> Execute(Frame& frame) const final {
    CO_ASSIGN_OR_RETURN(const auto connection, HttpConnection::For(connector_, *frame.run));
    http::Request request;
    request.follows_redirects = follows_redirects_;
    CO_RETURN_IF_ERROR(co_await Address(connection->base, frame, request));
    if (body_) CO_RETURN_IF_ERROR(co_await AddBody(connection->client, frame, request));
    if (frame.run->dry_run()) {
      LogPlan(request, *frame.run);
      co_return Record(request, {.status = 200}, frame);
    }

    const StatusOr<http::Response> response =
        co_await connection->client.Send(request, *frame.cancellation);
    CO_RETURN_IF_ERROR(response.ok() ? Record(request, *response, frame) : response.status());
    const auto read = [&] { return BodyOf(*response, as_); };
    StatusOr<Value> body = response->body.size() <= kMaxBodyOnLoop
                               ? read()
                               : co_await io::Compute(*frame.cancellation, read);
    if (!body.ok()) co_return Annotate(body.status(), request.Describe());
    frame.SetBody(*std::move(body));
    co_return OkStatus();
  }

 private:
  // Sets the method, the URL and the headers.
  virtual io::Task<Status> Address(const std::optional<http::Url>& base, const Frame& frame,
                                   http::Request& request) const = 0;

  io::Task<Status> AddBody(const http::Client& client, const Frame& frame,
                           http::Request& request) const {
    CO_ASSIGN_OR_RETURN(Value body, co_await frame.run->Evaluate(*body_, frame));
    const std::optional<RawParts> raw = AsRawBody(body);
    if (raw && !raw->content_type.empty() && !request.headers.Find("Content-Type")) {
      CO_RETURN_IF_ERROR(request.headers.Add("Content-Type", raw->content_type));
    }
    if (const auto type = client.headers().Find("Content-Type")) {
      request.headers.AddDefault("Content-Type", *type);
    }
    const bool is_bytes = body.kind() == expr::Kind::kBytes;
    CO_ASSIGN_OR_RETURN(request.body, co_await WriteContent(std::move(body), frame));
    if (is_bytes || !request.headers.Find("Content-Type")) co_return OkStatus();
    co_return co_await EncodeBody(request, frame);
  }

  Status Record(const http::Request& request, const http::Response& response, Frame& frame) const {
    frame.SetVariable(status_variable_, Value::Number(response.status));
    if (!headers_variable_.empty()) frame.SetVariable(headers_variable_, HeadersOf(response));
    // 304 is the wanted answer to a conditional request.
    if (response.status < 300 || response.status == 304 || !fails_on_error_) return OkStatus();
    return Refusal(request, response, *frame.run);
  }

  const Connector* connector_;
  std::optional<expr::Program> body_;
  std::string status_variable_;
  std::string headers_variable_;
  ReadAs as_;
  bool fails_on_error_;
  bool follows_redirects_;
};

class RestStatic : public RestBlock {
 public:
  static Status Check(const Settings& settings) {
    RETURN_IF_ERROR(AtSetting("method", http::ReadMethod(settings["method"].text()).status()));
    RETURN_IF_ERROR(AtSetting("path", http::EscapePath(settings["path"].text()).status()));
    for (const Settings& header : settings["headers"].items()) {
      RETURN_IF_ERROR(AtSetting("headers." + header.key(), http::Headers().Add(header.key(), "")));
    }
    if (!settings["url"]) return CheckHasBase(settings);
    if (settings["path"]) return SettingError("path", "give either `path` or `url`");
    const Value* url = settings["url"].expr().constant();
    return url ? AtSetting("url", http::Url::Parse(expr::ToText(*url)).status()) : OkStatus();
  }

  explicit RestStatic(const Settings& settings)
      : RestBlock(settings),
        method_(*http::ReadMethod(settings["method"].text())),
        path_(*http::EscapePath(settings["path"].text())),
        url_(settings["url"].optional_expr()) {
    fields_.reserve(settings["query"].items().size() + settings["headers"].items().size());
    for (const Settings& item : settings["query"].items())
      fields_.push_back({item.key(), item.expr(), AddParameter});
    for (const Settings& item : settings["headers"].items())
      fields_.push_back({item.key(), item.expr(), AddHeader});
  }

 private:
  struct Field {
    std::string name;
    expr::Program value;
    decltype(&AddHeader) add;
  };

  io::Task<Status> Address(const std::optional<http::Url>& base, const Frame& frame,
                           http::Request& request) const override {
    request.method = method_;
    if (url_) {
      CO_ASSIGN_OR_RETURN(const std::string url, co_await frame.run->EvaluateText(*url_, frame));
      CO_ASSIGN_OR_RETURN(request.url, http::Url::Parse(url));
      if (base && base->origin->text != request.url.origin->text) {
        co_return Failure("{} is not on {}, the connector's origin", request.url.Describe(),
                          base->origin->text);
      }
      if (base) request.url.origin = base->origin;
    } else {
      request.url = base->Extend(path_);
    }
    for (const Field& field : fields_) {
      CO_ASSIGN_OR_RETURN(const Value value, co_await frame.run->Evaluate(field.value, frame));
      CO_RETURN_IF_ERROR(field.add(field.name, value, request));
    }
    co_return OkStatus();
  }

  std::string method_;
  std::string path_;
  std::optional<expr::Program> url_;
  std::vector<Field> fields_;
};

class RestDynamic : public RestBlock {
 public:
  static Status Check(const Settings& settings) {
    for (const std::string& method : settings["allowMethods"].texts()) {
      RETURN_IF_ERROR(AtSetting("allowMethods", http::ReadMethod(method).status()));
    }
    RETURN_IF_ERROR(
        AtSetting("pathPrefix", http::EscapePath(settings["pathPrefix"].text()).status()));
    return CheckHasBase(settings);
  }

  explicit RestDynamic(const Settings& settings)
      : RestBlock(settings),
        method_(settings["method"].expr()),
        path_(settings["path"].expr()),
        query_(settings["query"].optional_expr().value_or(expr::Program())),
        headers_(settings["headers"].optional_expr().value_or(expr::Program())),
        prefix_(*http::EscapePath(settings["pathPrefix"].text())) {
    for (const std::string& method : settings["allowMethods"].texts())
      methods_.push_back(*http::ReadMethod(method));
  }

 private:
  io::Task<Status> Address(const std::optional<http::Url>& base, const Frame& frame,
                           http::Request& request) const override {
    CO_ASSIGN_OR_RETURN(const std::string method, co_await frame.run->EvaluateText(method_, frame));
    CO_ASSIGN_OR_RETURN(request.method, http::ReadMethod(method));
    if (!methods_.empty() && std::ranges::count(methods_, request.method) == 0) {
      co_return Failure("the method {} is not in `allowMethods`", request.method);
    }
    CO_ASSIGN_OR_RETURN(std::string path, co_await frame.run->EvaluateText(path_, frame));
    CO_ASSIGN_OR_RETURN(path, http::EscapePath(path));
    CO_RETURN_IF_ERROR(http::CheckConfined(path, prefix_));
    request.url = base->Extend(path);
    CO_RETURN_IF_ERROR(co_await AddEach("query", query_, AddParameter, frame, request));
    CO_RETURN_IF_ERROR(co_await AddEach("headers", headers_, AddHeader, frame, request));
    if (request.headers.Find("Host")) co_return Failure("computed `headers` cannot set Host");
    co_return OkStatus();
  }

  static io::Task<Status> AddEach(std::string_view setting, const expr::Program& program,
                                  decltype(&AddHeader) add, const Frame& frame,
                                  http::Request& request) {
    CO_ASSIGN_OR_RETURN(const Value map, co_await frame.run->Evaluate(program, frame));
    if (map.is_null()) co_return OkStatus();
    if (!map.is_map()) co_return WrongKind(setting, "a map", map);
    for (const auto& [name, value] : map.AsMap())
      CO_RETURN_IF_ERROR(add(expr::ToText(name), value, request));
    co_return OkStatus();
  }

  expr::Program method_;
  expr::Program path_;
  expr::Program query_;
  expr::Program headers_;
  std::string prefix_;
  std::vector<std::string> methods_;
};

std::vector<SettingSpec> RestSettings(std::vector<SettingSpec> settings) {
  settings.insert(settings.begin(), {.name = "connector",
                                     .kind = kConnector,
                                     .choices = {"http-client"},
                                     .doc = "The service to call."});
  settings.insert(
      settings.end(),
      {{.name = "body",
        .kind = kExpr,
        .doc = "What to send: text, bytes or a raw body's data; anything else as JSON."},
       {.name = "as",
        .choices = {"json", "text", "bytes"},
        .doc = "Reads the answer as JSON, as a string, or as a raw body with its bytes unchanged. "
               "Without it: by its Content-Type."},
       {.name = "statusVar",
        .fallback = "statusCode",
        .doc = "The variable that takes the answer's status."},
       {.name = "headersVar",
        .doc = "A variable that takes the answer's headers, by their names in lower case."},
       {.name = "followRedirects",
        .kind = kBool,
        .fallback = "true",
        .doc = "With `false`, a redirect is the answer."},
       {.name = "failOnError",
        .kind = kBool,
        .fallback = "true",
        .doc = "Whether a status other than 2xx and 304 fails the block."}});
  return settings;
}

}  // namespace

void AddRestBlocks(Catalog& catalog) {
  catalog.connectors.push_back(HttpClientConnector());
  catalog.blocks.push_back(
      {"rest", "Makes an HTTP request. The answer becomes the body.",
       RestSettings({{.name = "method", .fallback = "GET", .doc = "The HTTP method."},
                     {.name = "path", .doc = "Appended to the connector's `baseURL`."},
                     {.name = "url",
                      .kind = kExpr,
                      .doc = "A whole URL, in place of `path`. It needs no connector."},
                     {.name = "query",
                      .kind = kExpr,
                      .shape = kMap,
                      .doc = "Query parameters; a null leaves one out."},
                     {.name = "headers",
                      .kind = kExpr,
                      .shape = kMap,
                      .doc = "Headers; a null leaves one out."}}),
       Create<RestStatic>});
  catalog.blocks.push_back(
      {"rest-dynamic",
       "Makes an HTTP request whose method and path are computed. The answer becomes the body.",
       RestSettings(
           {{.name = "method", .kind = kExpr, .fallback = "\"GET\"", .doc = "The HTTP method."},
            {.name = "path",
             .kind = kExpr,
             .required = true,
             .doc = "Appended to the connector's `baseURL`. It cannot hold `..`."},
            {.name = "query", .kind = kExpr, .doc = "A map of query parameters."},
            {.name = "headers", .kind = kExpr, .doc = "A map of headers."},
            {.name = "allowMethods", .shape = kList, .doc = "What `method` may be."},
            {.name = "pathPrefix", .doc = "What `path` must be, or lie below."}}),
       Create<RestDynamic>});
}

}  // namespace cronwright::blocks
