#include "io/curl_session.h"

#include <algorithm>

#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::io {
namespace {

constexpr int kPollMilliseconds = 100;
constexpr long kBufferBytes = 256 << 10;
constexpr size_t kMaxTranscriptBytes = 1 << 20;

CurlSession& SessionOf(void* opaque) { return *static_cast<CurlSession*>(opaque); }

}  // namespace

CurlStrings ToCurlStrings(const std::vector<std::string>& strings) {
  curl_slist* list = nullptr;
  for (const std::string& text : strings) list = curl_slist_append(list, text.c_str());
  return {list, curl_slist_free_all};
}

CurlSession::CurlSession(CurlSessionOptions options) : options_(std::move(options)) {
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_ = curl_multi_init();
  easy_ = curl_easy_init();
}

CurlSession::~CurlSession() {
  Abort();
  HangUp();
  curl_easy_cleanup(easy_);
  curl_multi_cleanup(multi_);
}

void CurlSession::Begin(const std::string& url, const Cancellation& cancellation) {
  Abort();
  cancellation_ = &cancellation;
  unsent_ = {};
  own_failure_ = OkStatus();
  outcome_ = CURLE_OK;
  replies_.clear();
  transcript_.clear();

  curl_easy_reset(easy_);
  Set(CURLOPT_URL, url.c_str());
  Set(CURLOPT_PROTOCOLS_STR, "ftp,ftps,smtp,smtps");
  Set(CURLOPT_PROXY, "");  // through an HTTP proxy, these requests would become other ones
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_TCP_KEEPALIVE, 1L);
  Set(CURLOPT_ERRORBUFFER, error_.data());
  Set(CURLOPT_BUFFERSIZE, kBufferBytes);
  if (!options_.username.empty()) {
    Set(CURLOPT_USERNAME, options_.username.c_str());
    Set(CURLOPT_PASSWORD, options_.password.c_str());
  }
  if (options_.require_tls) Set(CURLOPT_USE_SSL, long{CURLUSESSL_ALL});
  if (!options_.ca_file.empty()) Set(CURLOPT_CAINFO, options_.ca_file.c_str());
  Set(CURLOPT_CAPATH, nullptr);  // the bundle has the same certificates, and loads faster

  const long seconds = std::max<long>(1, absl::ToInt64Seconds(options_.timeout));
  Set(CURLOPT_CONNECTTIMEOUT, seconds);
  Set(CURLOPT_SERVER_RESPONSE_TIMEOUT, seconds);
  Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  Set(CURLOPT_LOW_SPEED_TIME, seconds);

  Set(CURLOPT_HEADERFUNCTION, OnReplyLine);
  Set(CURLOPT_WRITEFUNCTION, OnDownload);
  Set(CURLOPT_XFERINFOFUNCTION, OnProgress);
  Set(CURLOPT_SOCKOPTFUNCTION, OnSocketOpened);
  Set(CURLOPT_CLOSESOCKETFUNCTION, OnSocketClosing);
  for (const CURLoption data :
       {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_XFERINFODATA,
        CURLOPT_SOCKOPTDATA, CURLOPT_CLOSESOCKETDATA}) {
    Set(data, this);
  }
  Set(CURLOPT_NOPROGRESS, 0L);
  curl_multi_add_handle(multi_, easy_);
  running_ = true;
}

void CurlSession::Upload(Source source) {
  source_ = std::move(source);
  Set(CURLOPT_UPLOAD, 1L);
  Set(CURLOPT_READFUNCTION, OnUpload);
}

StatusOr<std::string_view> CurlSession::Next() {
  received_.clear();
  while (running_ && received_.empty()) {
    if (cancellation_->cancelled()) {
      own_failure_ = cancellation_->status();
      Abort();
      break;
    }
    int count = 0;
    curl_multi_perform(multi_, &count);
    if (const CURLMsg* done = curl_multi_info_read(multi_, &count)) {
      outcome_ = done->data.result;
      curl_multi_remove_handle(multi_, easy_);
      running_ = false;
    } else if (received_.empty()) {
      curl_multi_poll(multi_, nullptr, 0, kPollMilliseconds, nullptr);
    }
  }
  RETURN_IF_ERROR(Verdict());
  return std::string_view(received_);
}

Status CurlSession::Finish() {
  while (running_) RETURN_IF_ERROR(Next().status());
  return OkStatus();
}

std::string CurlSession::EntryPath() const {
  const char* path = nullptr;
  curl_easy_getinfo(easy_, CURLINFO_FTP_ENTRY_PATH, &path);
  return path ? path : "/";
}

// libcurl says goodbye and waits for the answer. With nothing left to read, it stops at once.
void CurlSession::HangUp() {
  for (const curl_socket_t socket : sockets_) shutdown(socket, SHUT_RD);
}

void CurlSession::Abort() {
  if (!std::exchange(running_, false)) return;
  cancellation_ = nullptr;
  // Both ways, or a goodbye could pass for the end of a half-sent mail or file.
  for (const curl_socket_t socket : sockets_) shutdown(socket, SHUT_RDWR);
  curl_multi_remove_handle(multi_, easy_);
}

Status CurlSession::Verdict() const {
  if (!own_failure_.ok() || outcome_ == CURLE_OK) return own_failure_;
  if (cancellation_ && cancellation_->cancelled()) return cancellation_->status();
  const char* cause = error_[0] != '\0' ? error_.data() : curl_easy_strerror(outcome_);
  if (outcome_ == CURLE_PEER_FAILED_VERIFICATION) {
    return Failure("{}; to trust a private certificate authority, set caFile", cause);
  }
  if (outcome_ == CURLE_USE_SSL_FAILED) return Failure("the server does not offer TLS");
  const auto refusal = std::find_if(replies_.rbegin(), replies_.rend(),
                                    [](const ServerReply& reply) { return reply.failed(); });
  if (refusal == replies_.rend() || outcome_ == CURLE_OPERATION_TIMEDOUT) {
    return Failure("{}", cause);
  }
  return Failure("{}the server answered \"{} {}\"",
                 outcome_ == CURLE_LOGIN_DENIED ? "the login failed: " : "", refusal->code,
                 refusal->text);
}

size_t CurlSession::OnReplyLine(char* data, size_t /*size*/, size_t count, void* opaque) {
  CurlSession& self = SessionOf(opaque);
  if (self.transcript_.size() > kMaxTranscriptBytes) return 0;
  const std::string_view line(data, count);
  self.transcript_ += line;
  if (line.size() < 4 || line[3] == '-') return count;
  if (const auto code = ParseInt(line.substr(0, 3))) {
    self.replies_.push_back({static_cast<int>(*code), Abbreviate(Trim(line.substr(3)), 500)});
  }
  return count;
}

size_t CurlSession::OnDownload(char* data, size_t /*size*/, size_t count, void* opaque) {
  SessionOf(opaque).received_.append(data, count);
  return count;
}

size_t CurlSession::OnUpload(char* data, size_t size, size_t count, void* opaque) {
  CurlSession& self = SessionOf(opaque);
  if (self.unsent_.empty()) {
    const StatusOr<std::string_view> piece = self.source_();
    self.own_failure_ = piece.status();
    if (!piece.ok()) return CURL_READFUNC_ABORT;
    self.unsent_ = *piece;
  }
  const size_t copied = self.unsent_.copy(data, size * count);
  self.unsent_.remove_prefix(copied);
  return copied;
}

// libcurl also calls this during the few waits that it does by itself.
int CurlSession::OnProgress(void* opaque, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  const CurlSession& self = SessionOf(opaque);
  return !self.running_ || self.cancellation_->cancelled();
}

int CurlSession::OnSocketOpened(void* opaque, curl_socket_t socket, curlsocktype /*purpose*/) {
  SessionOf(opaque).sockets_.insert(socket);
  return CURL_SOCKOPT_OK;
}

int CurlSession::OnSocketClosing(void* opaque, curl_socket_t socket) {
  SessionOf(opaque).sockets_.erase(socket);
  return close(socket);
}

}  // namespace cronwright::io
