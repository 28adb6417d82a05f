#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/text_error.h"
#include "expr/value.h"

namespace cronwright::expr {

struct Token {
  enum Type { kEnd, kSymbol, kName, kQuotedName, kInt, kLiteral };

  Type type = kEnd;
  std::string_view text;  // a part of the source
  Value value;            // of a kInt, its size as a uint: the parser knows the sign
};

/// Reads CEL's tokens one at a time. After an error the input seems to end, so that a parser
/// unwinds without checking each step.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) { Advance(); }

  const Token& token() const { return token_; }
  size_t OffsetOf(std::string_view part) const { return part.data() - source_.data(); }
  void Advance();

  /// Only the first error is kept. `part` is a part of the source.
  void Fail(std::string_view part, std::string message, std::string hint = {});
  const std::optional<TextError>& error() const { return error_; }

 private:
  char Peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  std::string_view Since(size_t start) const { return source_.substr(start, at_ - start); }
  void SkipBlanks();
  void ReadWord();
  void ReadNumber();
  void ReadQuotedName();
  void ReadSymbol();
  void ReadString(size_t start, bool is_raw, bool is_bytes);
  void ReadEscape(bool is_bytes, std::string& out);

  std::string_view source_;
  size_t at_ = 0;
  Token token_;
  std::optional<TextError> error_;
};

bool IsWordCharacter(char c);

}  // namespace cronwright::expr
