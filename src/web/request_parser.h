#pragma once

#include <cstdint>
#include <string_view>

#include <boost/beast/http/basic_parser.hpp>

#include "web/http.h"

namespace cronwright::web {

/// Reads one request straight into a Request. Beast's own parser would first build a table of all
/// its headers.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  static constexpr uint32_t kMaxHeaderBytes = 16 << 10;

  /// It takes a body of any size, until `body_limit` says otherwise.
  RequestParser();

  Request& request() { return request_; }
  bool expects_continue() const { return expects_continue_; }

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;

  void on_request_impl(boost::beast::http::verb verb, Text method, Text target, int version,
                       Error& error) override;
  void on_field_impl(boost::beast::http::field field, Text name, Text value, Error& error) override;
  void on_header_impl(Error& error) override;
  void on_body_init_impl(const boost::optional<uint64_t>& size, Error& error) override;
  size_t on_body_impl(Text part, Error& error) override;
  size_t on_chunk_body_impl(uint64_t /*rest*/, Text part, Error& error) override {
    return on_body_impl(part, error);
  }
  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Error& /*error*/) override {
  }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  Request request_;
  int version_ = 0;
  int hosts_ = 0;
  bool has_transfer_encoding_ = false;
  bool expects_continue_ = false;
};

}  // namespace cronwright::web
