#include "web/listener.h"

#include <chrono>
#include <optional>
#include <thread>

#include <absl/strings/str_cat.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/stream_traits.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "base/time.h"
#include "runner/console.h"
#include "web/request_parser.h"
#include "web/server_certificate.h"

namespace cronwright::web {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using namespace std::chrono_literals;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using PoolWork = asio::executor_work_guard<asio::thread_pool::executor_type>;
using Resume = asio::async_result<asio::use_awaitable_t<>, void()>::handler_type;
using TlsStream = beast::ssl_stream<tcp::socket>;

constexpr int kNiceness = 5;
constexpr size_t kWorkers = 4;
constexpr int kMaxConnections = 256;
constexpr int kMaxStreams = 128;
constexpr uint32_t kMaxHeaderBytes = RequestParser::kMaxHeaderBytes;
// Up to here a body is as cheap as the headers: to take from a stranger, and to parse.
constexpr size_t kSmallBodyBytes = 16 << 10;
constexpr auto kFirstRequestTime = 10s;
constexpr auto kIdleTime = 30s;
constexpr auto kTransferTime = 60s;
constexpr auto kLingerTime = 2s;
constexpr auto kStreamInterval = 500ms;
constexpr auto kCertificateInterval = 500ms;

constexpr char kCommonHeaders[] =
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n";

auto Into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

const std::string& DateHeader() {
  thread_local int64_t second = -1;
  thread_local std::string text;
  if (const int64_t now = absl::ToUnixSeconds(Now()); std::exchange(second, now) != now) {
    text = absl::FormatTime("Date: %a, %d %b %Y %H:%M:%S GMT\r\n", absl::FromUnixSeconds(now),
                            absl::UTCTimeZone());
  }
  return text;
}

std::string Serialize(const Response& response, bool keep_alive, bool with_body) {
  std::string own_headers;
  for (const auto& [name, value] : response.headers)
    absl::StrAppend(&own_headers, name, ": ", value, "\r\n");
  if (!response.more)
    absl::StrAppend(&own_headers, "Content-Length: ", response.body.size(), "\r\n");
  return absl::StrCat("HTTP/1.1 ", response.status, " ",
                      ToAbsl(http::obsolete_reason(http::int_to_status(response.status))), "\r\n",
                      DateHeader(), "Content-Type: ", ToAbsl(response.content_type),
                      keep_alive ? "\r\nConnection: keep-alive\r\n" : "\r\nConnection: close\r\n",
                      kCommonHeaders, own_headers, "\r\n",
                      with_body ? absl::string_view(response.body) : "");
}

// Holds one of a limited number of places for as long as it lasts.
class Place {
 public:
  explicit Place(int& taken) : taken_(++taken) {}
  Place(const Place&) = delete;
  ~Place() { --taken_; }

 private:
  int& taken_;
};

// Closes a socket whose time is up. Beast's own would start and cancel a timer for every read and
// write, whereas this one's sleeps on while the limit is put off.
class TimeLimit {
 public:
  explicit TimeLimit(tcp::socket& socket) : state_(std::make_shared<State>(socket)) {}

  void Set(Clock::duration time) {
    state_->end = Clock::now() + time;
    if (state_->end < state_->timer.expiry()) Watch(state_);
  }
  void Lift() { state_->end = Clock::time_point::max(); }

 private:
  struct State {
    explicit State(tcp::socket& watched)
        : socket(watched), timer(watched.get_executor(), Clock::time_point::max()) {}

    tcp::socket& socket;
    asio::steady_timer timer;
    Clock::time_point end;
  };

  static void Watch(const std::shared_ptr<State>& state) {
    state->timer.expires_at(state->end);
    state->timer.async_wait([watched = std::weak_ptr(state)](error_code error) {
      const std::shared_ptr<State> alive = watched.lock();
      if (error || !alive) return;
      if (Clock::now() < alive->end) return Watch(alive);
      std::ignore = alive->socket.close(error);
    });
  }

  std::shared_ptr<State> state_;
};

// What connections share. Only the network's thread touches it.
struct Shared {
  Handler* handler = nullptr;
  asio::io_context* network = nullptr;
  asio::thread_pool* workers = nullptr;
  int connections = 0;
  int streams = 0;
};

awaitable<void> Call(const std::function<void()>& work) {
  work();
  co_return;
}

// An exchange's state is in members, since Asio reuses only small coroutine frames.
template <typename Stream>
class Connection final : private Responder {
 public:
  Connection(Stream stream, Shared& shared) : stream_(std::move(stream)), shared_(shared) {}

  awaitable<void> Serve() {
    time_limit_.Set(kFirstRequestTime);
    if constexpr (std::is_same_v<Stream, TlsStream>) {
      co_await stream_.async_handshake(asio::ssl::stream_base::server, Into(error_));
    }
    for (bool goes_on = true; goes_on && !error_; time_limit_.Set(kIdleTime)) {
      // Assigning to a string would keep its room, which may be megabytes.
      std::exchange(response_, {});
      std::exchange(sending_, {});
      SkipEmptyLine();
      co_await http::async_read_header(stream_, buffer_, parser_.emplace(), Into(error_));
      const Deferral defer = error_ ? Deferral() : shared_.handler->Defer(request());
      if (error_) {
        response_ = RefusalOfHeader();
      } else if (!TakeSmallBody(/*is_deferred=*/defer != nullptr)) {
        co_await ReadBody(/*is_deferred=*/defer != nullptr);
      }
      if (is_refused()) {
        if (parser_->got_some()) co_await Send(Serialize(response_, false, true));
        break;
      }
      co_await (defer ? AwaitDeferred(defer) : Handle());
      const bool with_body = request().method != "HEAD";
      goes_on = parser_->keep_alive() && !response_.more;
      co_await Send(Serialize(response_, goes_on, with_body));
      if (response_.more && with_body) co_await Follow();
    }
    co_await Close();
  }

 private:
  tcp::socket& socket() { return beast::get_lowest_layer(stream_); }
  Request& request() { return parser_->request(); }
  // Before it is handled, a request has a response only if it is refused.
  bool is_refused() const { return !response_.content_type.empty(); }

  awaitable<void> OnWorker(std::function<void()> work) {
    time_limit_.Lift();
    co_await asio::co_spawn(*shared_.workers, Call(work), asio::use_awaitable);
  }

  awaitable<void> Handle() {
    const auto handle = [this] { response_ = shared_.handler->Handle(request()); };
    if (shared_.handler->IsQuick(request())) {
      handle();
    } else {
      co_await OnWorker(handle);
    }
    if (response_.more && shared_.streams >= kMaxStreams) {
      response_ = ErrorResponse(503, "too many event streams are open");
    }
  }

  awaitable<void> AwaitDeferred(const Deferral& defer) {
    time_limit_.Lift();
    const auto begin = [this, &defer](Resume resume) {
      waiting_.emplace(std::move(resume), shared_.workers->get_executor());
      if (request().body.size() <= kSmallBodyBytes) return defer(request(), *this);
      asio::post(*shared_.workers, [this, &defer] { defer(request(), *this); });
    };
    return asio::async_initiate<decltype(asio::use_awaitable), void()>(begin, asio::use_awaitable);
  }

  void Respond(Response response) override {
    response_ = std::move(response);
    // The pool's work keeps the listener from being destroyed before the response has come.
    auto [resume, work] = std::move(*waiting_);
    asio::post(*shared_.network, [resume = std::move(resume)]() mutable { resume(); });
  }

  awaitable<size_t> Send(std::string text) {
    time_limit_.Set(kTransferTime);
    sending_ = std::move(text);
    return asio::async_write(stream_, asio::buffer(sending_), Into(error_));
  }

  // Some clients end a body with one; see RFC 9112, section 2.2.
  void SkipEmptyLine() {
    const std::string_view unread(static_cast<const char*>(buffer_.data().data()), buffer_.size());
    if (unread.starts_with("\r\n")) buffer_.consume(2);
  }

  Response RefusalOfHeader() const {
    if (error_ != http::error::header_limit)
      return ErrorResponse(400, "that is not a well-formed HTTP request");
    return ErrorResponse(
        431, fmt::format("a request's headers may have at most {} KiB", kMaxHeaderBytes >> 10));
  }

  uint64_t body_length() const { return parser_->content_length().value_or(UINT64_MAX); }

  // Takes one that needs no admission and has come with its header. Returns whether that was all.
  bool TakeSmallBody(bool is_deferred) {
    if (!parser_->is_done() && is_deferred &&
        body_length() <= std::min(kSmallBodyBytes, buffer_.size())) {
      buffer_.consume(parser_->put(buffer_.data(), error_));
    }
    return parser_->is_done();
  }

  awaitable<void> ReadBody(bool is_deferred) {
    std::variant<size_t, Response> admission = kSmallBodyBytes;
    if (!is_deferred || body_length() > kSmallBodyBytes) {
      co_await OnWorker([&] { admission = shared_.handler->Admit(request()); });
    }
    if (auto* refusal = std::get_if<Response>(&admission)) {
      response_ = std::move(*refusal);
      co_return;
    }
    const size_t limit = std::get<size_t>(admission);
    if (parser_->content_length().value_or(0) > limit) {
      error_ = http::error::body_limit;
    } else {
      parser_->body_limit(limit);
      if (parser_->expects_continue()) co_await Send("HTTP/1.1 100 Continue\r\n\r\n");
      time_limit_.Set(kTransferTime);
      co_await http::async_read(stream_, buffer_, *parser_, Into(error_));
    }
    if (error_ == http::error::body_limit) {
      response_ =
          ErrorResponse(413, fmt::format("this request's body may have at most {} bytes", limit));
    } else if (error_) {
      response_ = ErrorResponse(400, "the request's body is broken or incomplete");
    }
  }

  awaitable<void> Follow() {
    const Place place(shared_.streams);
    asio::steady_timer timer(stream_.get_executor());
    for (bool goes_on = true; goes_on && !error_;) {
      std::string text;
      co_await OnWorker([&] { goes_on = response_.more(text); });
      if (!text.empty()) co_await Send(std::move(text));
      timer.expires_after(kStreamInterval);
      if (goes_on && !error_) co_await timer.async_wait(Into(error_));
    }
  }

  // Closing with input unread would reset the connection, and the client might lose the reply.
  awaitable<void> Close() {
    time_limit_.Set(kLingerTime);
    if constexpr (std::is_same_v<Stream, TlsStream>) co_await stream_.async_shutdown(Into(error_));
    ::shutdown(socket().native_handle(), SHUT_WR);
    buffer_.clear();
    do {
      co_await socket().async_read_some(buffer_.prepare(kMaxHeaderBytes), Into(error_));
    } while (!error_);
  }

  Stream stream_;
  TimeLimit time_limit_{socket()};
  Shared& shared_;
  beast::flat_buffer buffer_{4 * kMaxHeaderBytes};
  error_code error_;
  std::optional<RequestParser> parser_;
  Response response_;
  std::string sending_;
  std::optional<std::pair<Resume, PoolWork>> waiting_;
};

class BeastListener : public Listener {
 public:
  ~BeastListener() override {
    context_.stop();
    if (thread_.joinable()) thread_.join();
    // Work on the pool refers to connections, which the context holds.
    if (workers_) workers_->join();
  }

  Status Bind(const ListenOptions& options) {
    if (!options.certificate.empty()) {
      RETURN_IF_ERROR(certificate_.emplace(options.certificate, options.key).Load());
    }
    try {
      const tcp::endpoint endpoint =
          *tcp::resolver(context_).resolve(options.host, std::to_string(options.port)).begin();
      acceptor_ = tcp::acceptor(context_, endpoint);
      return OkStatus();
    } catch (const boost::system::system_error& error) {
      const std::string why = error.code().message();
      return error.code() == asio::error::address_in_use ? absl::AlreadyExistsError(why)
                                                         : Invalid("{}", why);
    }
  }

  uint16_t port() const override { return acceptor_.local_endpoint().port(); }
  bool is_loopback() const override { return acceptor_.local_endpoint().address().is_loopback(); }

  void Start(Handler& handler) override {
    shared_.handler = &handler;
    shared_.network = &context_;
    asio::co_spawn(context_, Accept(), asio::detached);
    if (certificate_) asio::co_spawn(context_, FollowCertificate(*certificate_), asio::detached);
    thread_ = std::thread([this] { context_.run(); });
  }

 private:
  // They give way to ticks. The network's thread does not, or a client on this machine would take
  // its processor after each response.
  void StartWorkers() {
    // On Linux this is for one thread, and those that it starts.
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + kNiceness);
    shared_.workers = &workers_.emplace(kWorkers);
  }

  awaitable<void> FollowCertificate(ServerCertificate& certificate) {
    runner::Console errors(STDERR_FILENO);
    asio::steady_timer timer(context_);
    for (error_code error; !error;) {
      if (const Status status = certificate.Renew(); !status.ok()) {
        errors.Print(fmt::format("warning: the previous TLS certificate stays in use: {}",
                                 MessageOf(status)));
      }
      timer.expires_after(kCertificateInterval);
      co_await timer.async_wait(Into(error));
    }
  }

  awaitable<void> Accept() {
    asio::steady_timer rest(context_);
    while (true) {
      error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(Into(error));
      if (error) {
        // Descriptors have run out, most likely.
        rest.expires_after(100ms);
        co_await rest.async_wait(Into(error));
      } else if (shared_.connections < kMaxConnections) {
        if (!workers_) std::thread([this] { StartWorkers(); }).join();
        asio::co_spawn(context_, Serve(std::move(socket)), asio::detached);
      }
    }
  }

  awaitable<void> Serve(tcp::socket socket) {
    const Place place(shared_.connections);
    socket.set_option(tcp::no_delay(true));
    if (certificate_) {
      // Asio takes over one reference, which keeps this connection's context past a renewal.
      SSL_CTX_up_ref(certificate_->context().get());
      asio::ssl::context tls(certificate_->context().get());
      co_await Connection(TlsStream(std::move(socket), tls), shared_).Serve();
    } else {
      co_await Connection(std::move(socket), shared_).Serve();
    }
  }

  Shared shared_;
  std::optional<ServerCertificate> certificate_;
  std::optional<asio::thread_pool> workers_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  std::thread thread_;
};

}  // namespace

StatusOr<std::unique_ptr<Listener>> Listener::Bind(const ListenOptions& options) {
  auto listener = std::make_unique<BeastListener>();
  RETURN_IF_ERROR(listener->Bind(options));
  return listener;
}

}  // namespace cronwright::web
