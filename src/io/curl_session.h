#pragma once

#include <array>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <curl/curl.h>

#include "base/status.h"
#include "base/time.h"
#include "io/cancellation.h"

namespace cronwright::io {

struct CurlSessionOptions {
  std::string username;
  std::string password;
  /// Fails unless the server offers TLS. A URL whose scheme ends in `s` starts with TLS.
  bool require_tls = false;
  /// The certificates to trust in place of the system's.
  std::string ca_file;
  /// The longest wait for a connection, an answer or more data.
  Duration timeout;
};

/// The last line of an answer from an FTP or SMTP server.
struct ServerReply {
  int code = 0;
  std::string text;

  bool failed() const { return code >= 400; }
};

using CurlStrings = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;
CurlStrings ToCurlStrings(const std::vector<std::string>& strings);

/// Blocking FTP or SMTP requests, one after another over one connection, which is opened again if
/// it was lost. For one thread at a time. Destruction does not wait for the server.
class CurlSession {
 public:
  /// Gives the next piece to send, which lasts until the next call; empty at the end.
  using Source = std::function<StatusOr<std::string_view>()>;

  explicit CurlSession(CurlSessionOptions options);
  CurlSession(const CurlSession&) = delete;
  CurlSession& operator=(const CurlSession&) = delete;
  ~CurlSession();

  /// Begins a request, which Set() and Upload() may adjust. `cancellation` must outlive it.
  void Begin(const std::string& url, const Cancellation& cancellation);
  template <typename T>
  void Set(CURLoption option, T value) {
    curl_easy_setopt(easy_, option, value);
  }
  void Upload(Source source);

  /// The next piece of the download, valid until the next call; empty once the request is done.
  StatusOr<std::string_view> Next();

  /// Runs the request to its end, and drops what it downloads.
  Status Finish();

  /// Of the latest request: the answers, all their lines, and libcurl's verdict.
  const std::vector<ServerReply>& replies() const { return replies_; }
  const std::string& transcript() const { return transcript_; }
  CURLcode outcome() const { return outcome_; }

  /// The folder in which an FTP login starts.
  std::string EntryPath() const;

 private:
  static size_t OnReplyLine(char* data, size_t size, size_t count, void* opaque);
  static size_t OnDownload(char* data, size_t size, size_t count, void* opaque);
  static size_t OnUpload(char* data, size_t size, size_t count, void* opaque);
  static int OnProgress(void* opaque, curl_off_t, curl_off_t, curl_off_t, curl_off_t);
  static int OnSocketOpened(void* opaque, curl_socket_t socket, curlsocktype purpose);
  static int OnSocketClosing(void* opaque, curl_socket_t socket);

  void HangUp();
  void Abort();
  Status Verdict() const;

  CurlSessionOptions options_;
  CURLM* multi_;
  CURL* easy_;
  std::set<curl_socket_t> sockets_;

  const Cancellation* cancellation_ = nullptr;
  bool running_ = false;
  Source source_;
  std::string_view unsent_;
  std::string received_;
  Status own_failure_;
  CURLcode outcome_ = CURLE_OK;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::vector<ServerReply> replies_;
  std::string transcript_;
};

}  // namespace cronwright::io
