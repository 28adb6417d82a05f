#include "io/http/response_parser.h"

#include <optional>

#include <boost/beast/http/basic_parser.hpp>

namespace cronwright::io::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;
using beast::string_view;
using BeastError = beast::http::error;

constexpr uint32_t kMaxHeaderBytes = 256 << 10;

class Collector : public beast::http::basic_parser<false> {
 public:
  Collector(bool has_body, size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
    eager(true);
    skip(!has_body);
    header_limit(kMaxHeaderBytes);
    body_limit(max_body_bytes);
  }

  Response response;

 private:
  void on_response_impl(int code, string_view, int, error_code&) override {
    response.status = code;
  }

  void on_field_impl(beast::http::field, string_view name, string_view value,
                     error_code& error) override {
    // Beast limits only what it is given at once.
    if (response.headers.lines().size() > kMaxHeaderBytes) error = BeastError::header_limit;
    response.headers.AddTrusted(name, value);
  }

  void on_body_init_impl(const boost::optional<uint64_t>& length, error_code&) override {
    response.body.reserve(std::min<uint64_t>(length.value_or(0), max_body_bytes_));
  }

  size_t on_body_impl(string_view bytes, error_code&) override {
    response.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t, string_view bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_request_impl(beast::http::verb, string_view, string_view, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_chunk_header_impl(uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  size_t max_body_bytes_;
};

}  // namespace

struct ResponseParser::State {
  std::optional<Collector> collector;
  std::string unparsed;
  bool has_body = true;
  size_t max_body_bytes = 0;
  bool has_ended = false;

  // Leaves in `bytes` what it could not use.
  Status Parse(std::string_view& bytes) {
    while (!bytes.empty() && !collector->is_done()) {
      error_code error;
      bytes.remove_prefix(
          collector->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error));
      if (error == BeastError::need_more) {
        if (collector->response.headers.lines().size() + bytes.size() <= kMaxHeaderBytes) break;
        error = BeastError::header_limit;
      }
      if (error == BeastError::body_limit) return AnswerTooLarge(max_body_bytes);
      if (error) return Failure("the answer is not valid HTTP ({})", error.message());
      if (collector->is_done() && collector->response.status / 100 == 1) {
        collector.emplace(has_body, max_body_bytes);
      }
    }
    return OkStatus();
  }
};

ResponseParser::ResponseParser() : state_(std::make_unique<State>()) {}
ResponseParser::~ResponseParser() = default;

void ResponseParser::Start(bool has_body, size_t max_body_bytes) {
  state_->collector.emplace(has_body, max_body_bytes);
  state_->unparsed.clear();
  state_->has_body = has_body;
  state_->max_body_bytes = max_body_bytes;
  state_->has_ended = false;
}

Status ResponseParser::Feed(std::string_view bytes) {
  State& state = *state_;
  if (bytes.empty()) {
    state.has_ended = true;
    error_code error;
    if (state.collector->is_header_done()) state.collector->put_eof(error);
    if (is_done() && !error) return OkStatus();
    return Failure("the server closed the connection before the end of its answer");
  }
  if (!state.unparsed.empty()) bytes = state.unparsed.append(bytes);
  RETURN_IF_ERROR(state.Parse(bytes));
  state.unparsed = std::string(bytes);
  return OkStatus();
}

bool ResponseParser::is_done() const { return state_->collector->is_done(); }

bool ResponseParser::can_reuse_connection() const {
  return state_->collector->keep_alive() && state_->unparsed.empty() && !state_->has_ended;
}

Response ResponseParser::Take() { return std::move(state_->collector->response); }

}  // namespace cronwright::io::http
