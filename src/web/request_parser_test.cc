#include "web/request_parser.h"

#include <optional>

#include <boost/asio/buffer.hpp>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace cronwright::web {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

std::optional<Request> Parse(const std::string& text) {
  RequestParser parser;
  parser.eager(true);
  boost::beast::error_code error;
  parser.put(boost::asio::buffer(text), error);
  if (error || !parser.is_done()) return std::nullopt;
  return parser.request();
}

std::optional<Request> Get(const std::string& target, const std::string& headers = "") {
  return Parse("GET " + target + " HTTP/1.1\r\nHost: a\r\n" + headers + "\r\n");
}

TEST(RequestParserTest, APathIsSplitBeforeItIsDecoded) {
  EXPECT_THAT(Get("/")->path, IsEmpty());
  EXPECT_THAT(Get("/?a=/b")->path, IsEmpty());
  EXPECT_THAT(Get("/a%2Fb/c+d%20%3F/")->path, ElementsAre("a/b", "c+d ?", ""));
  EXPECT_THAT(Get("//[x]|#/..")->path, ElementsAre("", "[x]|#", ".."));
}

TEST(RequestParserTest, AQueryIsReadAsAForm) {
  EXPECT_THAT(Get("/a?")->query, IsEmpty());
  EXPECT_THAT(Get("/a?x=1+2%2B3&&=4&flag&y=&z=a=b?%26")->query,
              ElementsAre(Pair("x", "1 2+3"), Pair("flag", ""), Pair("y", ""), Pair("z", "a=b?&")));
}

TEST(RequestParserTest, RefusesWhatAProxyMightReadOtherwise) {
  for (const char* target : {"*", "a", "http://a/b", "/%", "/%4", "/%4/1", "/a?b=%zz"}) {
    EXPECT_FALSE(Get(target)) << target;
  }
  EXPECT_FALSE(Get("/", "Host: b\r\n"));
  EXPECT_FALSE(Get("/", "Transfer-Encoding: gzip\r\n"));
}

TEST(RequestParserTest, ATrailerIsNoHeader) {
  const Request request =
      Parse(
          "POST / HTTP/1.1\r\nORIGIN: a\r\nOrigin: b\r\nTransfer-Encoding: chunked\r\n\r\n"
          "1\r\n{\r\n1\r\n}\r\n0\r\nAuthorization: late\r\nHost: late\r\n\r\n")
          .value();
  EXPECT_EQ(request.body, "{}");
  EXPECT_EQ(request.origin, "a");
  EXPECT_EQ(request.authorization + request.host, "");
  EXPECT_THAT(request.headers, ElementsAre(Pair("origin", "a"), Pair("origin", "b"),
                                           Pair("transfer-encoding", "chunked")));
}

}  // namespace
}  // namespace cronwright::web
