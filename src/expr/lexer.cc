#include "expr/lexer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::expr {
namespace {

using absl::ascii_isdigit;

bool IsOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

std::optional<uint64_t> ReadDigits(std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

std::string HintForCharacter(char32_t character) {
  switch (character) {
    case '=':
      return "compare with ==";
    case '&':
      return "write && for \"and\"";
    case '|':
      return "write || for \"or\"";
    case U'‘':
    case U'’':
    case U'“':
    case U'”':
      return "use straight quotes";
    default:
      return {};
  }
}

}  // namespace

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

void Lexer::Fail(std::string_view part, std::string message, std::string hint) {
  if (!error_) error_ = {std::move(message), OffsetOf(part), part.size(), std::move(hint)};
  at_ = source_.size();
  token_ = {.text = Since(at_)};
}

void Lexer::Advance() {
  SkipBlanks();
  const char c = Peek();
  if (at_ == source_.size()) {
    token_ = {.text = Since(at_)};
  } else if (ascii_isdigit(c) || (c == '.' && ascii_isdigit(Peek(1)))) {
    ReadNumber();
  } else if (IsWordCharacter(c)) {
    ReadWord();
  } else if (c == '"' || c == '\'') {
    ReadString(at_, false, false);
  } else if (c == '`') {
    ReadQuotedName();
  } else {
    ReadSymbol();
  }
}

void Lexer::SkipBlanks() {
  while (true) {
    while (absl::ascii_isspace(Peek())) ++at_;
    if (Peek() != '/' || Peek(1) != '/') return;
    at_ = std::min(source_.find('\n', at_), source_.size());
  }
}

void Lexer::ReadWord() {
  const size_t start = at_;
  while (IsWordCharacter(Peek())) ++at_;
  const std::string_view word = Since(start);
  if (word.size() <= 2 && (Peek() == '"' || Peek() == '\'')) {
    const std::string prefix = ToLower(word);
    if (prefix == "r" || prefix == "b" || prefix == "br" || prefix == "rb") {
      ReadString(start, prefix != "b", prefix != "r");
      return;
    }
  }
  if (word == "true" || word == "false") {
    token_ = {Token::kLiteral, word, Value::Bool(word == "true")};
  } else if (word == "null") {
    token_ = {Token::kLiteral, word};
  } else {
    token_ = {word == "in" ? Token::kSymbol : Token::kName, word, Value::String(word)};
  }
}

void Lexer::ReadNumber() {
  const size_t start = at_;
  const auto skip_digits_after = [this](size_t lead) {
    if (!ascii_isdigit(Peek(lead))) return false;
    for (at_ += lead; ascii_isdigit(Peek());) ++at_;
    return true;
  };
  std::optional<uint64_t> whole;
  if (Peek() == '0' && IsOneOf(Peek(1), "xX") && absl::ascii_isxdigit(Peek(2))) {
    for (at_ += 2; absl::ascii_isxdigit(Peek());) ++at_;
    whole = ReadDigits(Since(start + 2), 16);
  } else {
    skip_digits_after(0);
    const bool has_fraction = Peek() == '.' && skip_digits_after(1);
    const bool has_exponent =
        IsOneOf(Peek(), "eE") && skip_digits_after(IsOneOf(Peek(1), "+-") ? 2 : 1);
    if (!has_fraction && !has_exponent) {
      whole = ReadDigits(Since(start), 10);
    } else if (double real = 0;
               absl::SimpleAtod(ToAbsl(Since(start)), &real) && !std::isinf(real)) {
      token_ = {Token::kLiteral, Since(start), Value::Double(real)};
      return;
    }
  }
  if (!whole) {
    Fail(Since(start), "this number is out of range");
    return;
  }
  const bool is_unsigned = IsOneOf(Peek(), "uU");
  at_ += is_unsigned;
  token_ = {is_unsigned ? Token::kLiteral : Token::kInt, Since(start), Value::Uint(*whole)};
}

void Lexer::ReadQuotedName() {
  const size_t start = at_;
  const size_t end = source_.find_first_of("`\n", start + 1);
  if (end == std::string_view::npos || source_[end] != '`') {
    Fail(source_.substr(start, 1), "this backquote is never closed");
    return;
  }
  at_ = end + 1;
  token_ = {Token::kQuotedName, Since(start),
            Value::String(source_.substr(start + 1, end - start - 1))};
}

void Lexer::ReadSymbol() {
  const size_t start = at_;
  const char c = Peek();
  if ((IsOneOf(c, "=!<>") && Peek(1) == '=') || (IsOneOf(c, "&|") && Peek(1) == c)) {
    at_ += 2;
  } else if (IsOneOf(c, "()[]{}.,:?+-*/%!<>")) {
    ++at_;
  } else {
    const CodePoint point = DecodeUtf8(source_.substr(start));
    Fail(source_.substr(start, point.size),
         absl::ascii_isgraph(c)
             ? fmt::format("unexpected character \"{}\"", c)
             : fmt::format("unexpected character U+{:04X}", static_cast<uint32_t>(point.value)),
         HintForCharacter(point.value));
    return;
  }
  token_ = {Token::kSymbol, Since(start)};
}

void Lexer::ReadString(size_t start, bool is_raw, bool is_bytes) {
  const bool is_triple = Peek(1) == Peek() && Peek(2) == Peek();
  const std::string_view quote = source_.substr(at_, is_triple ? 3 : 1);
  std::string content;
  for (at_ += quote.size(); Peek() != quote[0] || !source_.substr(at_).starts_with(quote);) {
    const char c = Peek();
    if (at_ == source_.size()) {
      Fail(quote, "this string is never closed");
      return;
    }
    if (!is_triple && (c == '\n' || c == '\r')) {
      Fail(quote, "this string is not closed on its line", "write \\n, or use triple quotes");
      return;
    }
    if (c == '\\' && !is_raw) {
      ReadEscape(is_bytes, content);
    } else {
      content += c;
      ++at_;
    }
  }
  at_ += quote.size();
  token_ = {Token::kLiteral, Since(start),
            is_bytes ? Value::Bytes(content) : Value::String(content)};
}

void Lexer::ReadEscape(bool is_bytes, std::string& out) {
  constexpr std::string_view kLetters = "abfnrtv\\?\"'`";
  constexpr std::string_view kCharacters = "\a\b\f\n\r\t\v\\?\"'`";
  const char letter = Peek(1);
  if (IsOneOf(letter, kLetters)) {
    out += kCharacters[kLetters.find(letter)];
    at_ += 2;
    return;
  }
  const bool is_octal = IsOneOf(letter, "0123");
  const bool is_unicode = IsOneOf(letter, "uU") && !is_bytes;
  if (!is_octal && !is_unicode && !IsOneOf(letter, "xX")) {
    Fail(source_.substr(at_, 2), "unknown escape sequence",
         "double the backslash, or put r before the string's opening quote");
    return;
  }
  const size_t size = !is_unicode ? 4 : letter == 'u' ? 6 : 10;
  const std::string_view escape = source_.substr(at_, size);
  const auto code = ReadDigits(escape.substr(is_octal ? 1 : 2), is_octal ? 8 : 16);
  if (escape.size() < size || !code || *code > 0x10FFFF || (*code >= 0xD800 && *code <= 0xDFFF)) {
    Fail(escape, "invalid escape sequence");
    return;
  }
  is_bytes ? out.push_back(static_cast<char>(*code)) : AppendUtf8(*code, out);
  at_ += size;
}

}  // namespace cronwright::expr
