#include <deque>

#include "base/text.h"
#include "base/utf8.h"
#include "blocks/data/database.h"
#include "blocks/groups.h"
#include "blocks/message.h"
#include "expr/exact_json.h"
#include "expr/json.h"
#include "io/overloaded.h"
#include "io/quota.h"
#include "io/sql/statement.h"
#include "model/project.h"

namespace cronwright::blocks {
namespace {

using enum SettingKind;
using expr::Value;

// Values as a driver takes them. They borrow from the values that were added.
class Arguments {
 public:
  Status Add(std::span<const Value> values) {
    for (const Value& value : values) {
      const Status exact = expr::CheckTextKeeps(value);
      if (!exact.ok())
        return Annotate(exact, fmt::format("argument {}", &value - values.data() + 1));
      bound_.push_back(Bind(value));
    }
    return OkStatus();
  }
  std::span<const io::SqlValue> bound() const { return bound_; }

 private:
  io::SqlValue Bind(const Value& value) {
    if (value.is_null()) return {};
    if (value.is_bool()) return value.AsBool();
    // A message holds all numbers as doubles, which an integer column would refuse.
    if (const std::optional<int64_t> whole = value.ToInt()) return *whole;
    if (value.kind() == expr::Kind::kDouble) return value.AsDouble();
    if (value.is_string()) return value.AsString();
    if (value.kind() == expr::Kind::kBytes) return io::SqlBlob{value.AsString()};
    if (value.kind() == expr::Kind::kOptional) {
      return value.AsOptional() ? Bind(*value.AsOptional()) : io::SqlValue();
    }
    return std::string_view(texts_.emplace_back(expr::ToText(value)));
  }

  std::vector<io::SqlValue> bound_;
  std::deque<std::string> texts_;
};

StatusOr<Value> ValueOf(const io::SqlValue& cell) {
  using Result = StatusOr<Value>;
  return std::visit(
      io::Overloaded{
          [](std::monostate) -> Result { return Value(); },
          [](bool flag) -> Result { return Value::Bool(flag); },
          [](int64_t number) -> Result { return Value::Number(number); },
          [](double number) -> Result { return expr::ToStored(Value::Double(number)); },
          [](std::string_view text) -> Result {
            if (IsValidUtf8(text)) return Value::String(text);
            return Failure("its text is not valid UTF-8; select CAST(... AS BLOB) for the bytes");
          },
          [](io::SqlBlob blob) -> Result { return expr::ToStored(Value::Bytes(blob.bytes)); },
          [](io::SqlJson json) { return expr::FromJson(json.text); }},
      cell);
}

// Makes every check as the rows come, since after the last one the query is committed.
class RowCollector {
 public:
  RowCollector(size_t max_bytes, const io::Tenant& tenant)
      : max_bytes_(max_bytes), memory_(tenant) {}

  Status Add(const io::SqlRow& row) {
    while (keys_.size() < row.names.size()) keys_.push_back(Value::String(row.names[keys_.size()]));
    Value object = Value::Map(keys_.size());
    for (size_t i = 0; i < keys_.size(); ++i) {
      StatusOr<Value> value = ValueOf(row.cells[i]);
      if (!value.ok()) {
        return Annotate(value.status(),
                        fmt::format("row {}, column \"{}\"", rows.size() + 1, row.names[i]));
      }
      if (object.Set(keys_[i], *std::move(value))) continue;
      return Invalid("two columns are named \"{}\"; rename one with AS", row.names[i]);
    }
    bytes_ += object.weight();
    if (bytes_ > max_bytes_) {
      return Failure(
          "the result is over {} bytes after {} rows; select less, or raise "
          "maxResultBytes on the connector",
          max_bytes_, rows.size());
    }
    if (bytes_ > expr::kMaxValueWeight) {
      return Failure("the result is over {} MiB; select less", expr::kMaxValueWeight >> 20);
    }
    if (object.depth() >= expr::kMaxValueDepth) {
      return Failure("the result is nested more than {} levels deep", expr::kMaxValueDepth);
    }
    RETURN_IF_ERROR(memory_.GrowTo(bytes_));
    rows.push_back(std::move(object));
    return OkStatus();
  }

  std::vector<Value> rows;

 private:
  std::vector<Value> keys_;
  size_t bytes_ = 0;
  size_t max_bytes_;
  io::Charge memory_;
};

Value RowsAffected(int64_t count) {
  return Value::Object({{"rowsAffected", Value::Number(count)}});
}

class Sql : public Block {
 public:
  static Status Check(const Settings& settings) {
    if (settings["query"].text().find('\0') != std::string::npos) {
      return SettingError("query", "the query holds a zero byte, where a database stops reading");
    }
    if (settings["batch"] && settings["args"])
      return SettingError("batch", "set args or batch, not both");
    if (settings["single"].flag() && (settings["exec"].flag() || settings["batch"])) {
      return SettingError("single", "single returns a row, so it cannot go with exec or batch");
    }
    if (io::HasSeveralStatements(settings["query"].text()) &&
        (!settings["exec"].flag() || settings["args"] || settings["batch"])) {
      return SettingError(
          "query", "a query of several statements needs `exec: true`, and takes no arguments");
    }
    return OkStatus();
  }

  explicit Sql(const Settings& settings)
      : connector_(*settings["connector"].connector()),
        query_(settings["query"].text()),
        batch_(settings["batch"].optional_expr()),
        result_variable_(settings["resultVar"].text()),
        single_(settings["single"].flag()),
        exec_(settings["exec"].flag() || batch_),
        is_script_(io::HasSeveralStatements(query_)) {
    for (const Settings& argument : settings["args"].items()) arguments_.push_back(argument.expr());
  }

  io::Task<Status> Execute(Frame& frame) const override {
    CO_ASSIGN_OR_RETURN(const Value arguments, co_await EvaluateArguments(frame));
    Value result = exec_ ? RowsAffected(0) : (single_ ? Value() : Value::List({}));
    if (frame.run->dry_run()) {
      CO_ASSIGN_OR_RETURN(const std::string shown, co_await WriteText(arguments, frame));
      frame.run->Log(LogKind::kPlan,
                     fmt::format("run on {}: {} with {}", connector_.name, Trim(query_),
                                 Abbreviate(frame.run->Mask(shown), 2000)));
    } else {
      CO_ASSIGN_OR_RETURN(const auto database, frame.run->ConnectAs<Database>(connector_));
      const auto work = [&](io::SqlSession& session) -> Status {
        ASSIGN_OR_RETURN(
            result, batch_ ? RunBatch(session, arguments)
                           : RunOnce(session, arguments,
                                     {database->max_result_bytes(), frame.cancellation->tenant()}));
        return OkStatus();
      };
      CO_RETURN_IF_ERROR(co_await database->Use(*frame.cancellation, work));
    }
    SetVariableOrBody(result_variable_, std::move(result), frame);
    co_return OkStatus();
  }

 private:
  io::Task<StatusOr<Value>> EvaluateArguments(const Frame& frame) const {
    if (batch_) co_return co_await frame.run->Evaluate(*batch_, frame);
    std::vector<Value> values;
    for (const expr::Program& argument : arguments_) {
      CO_ASSIGN_OR_RETURN(values.emplace_back(), co_await frame.run->Evaluate(argument, frame));
    }
    co_return Value::List(std::move(values));
  }

  StatusOr<Value> RunOnce(io::SqlSession& session, const Value& values,
                          RowCollector collector) const {
    Arguments arguments;
    RETURN_IF_ERROR(arguments.Add(values.AsList()));
    const auto read_row = [&](const io::SqlRow& row) {
      return exec_ || (single_ && !collector.rows.empty()) ? OkStatus() : collector.Add(row);
    };
    ASSIGN_OR_RETURN(
        const int64_t changed,
        session.Run({.text = query_, .arguments = arguments.bound(), .read_row = read_row}));
    if (is_script_) return Value::Object({{"rowsAffected", Value()}});  // they are not counted
    if (exec_) return RowsAffected(changed);
    if (single_) return collector.rows.empty() ? Value() : collector.rows.front();
    return Value::List(std::move(collector.rows));
  }

  StatusOr<Value> RunBatch(io::SqlSession& session, const Value& batch) const {
    const auto malformed = [] {
      return Invalid(
          "batch must give a list of equally long lists, such as body.map(r, [r.id, r.name])");
    };
    if (!batch.is_list()) return malformed();
    Arguments arguments;
    size_t width = 0;
    for (size_t i = 0; i < batch.AsList().size(); ++i) {
      const Value& row = batch.AsList()[i];
      if (!row.is_list() || row.AsList().empty() || (width != 0 && row.AsList().size() != width))
        return io::InBatchAt(i, malformed());
      width = row.AsList().size();
      RETURN_IF_ERROR(io::InBatchAt(i, arguments.Add(row.AsList())));
    }
    if (width == 0) return RowsAffected(0);
    ASSIGN_OR_RETURN(
        const int64_t changed,
        session.Run({.text = query_, .arguments = arguments.bound(), .batch_width = width}));
    return RowsAffected(changed);
  }

  const Connector& connector_;
  std::string query_;
  std::vector<expr::Program> arguments_;
  std::optional<expr::Program> batch_;
  std::string result_variable_;
  bool single_;
  bool exec_;
  bool is_script_;
};

}  // namespace

void AddSqlBlock(Catalog& catalog) {
  catalog.blocks.push_back(
      {.name = "sql",
       .doc = "Runs an SQL statement. The body becomes its rows, as a list of objects.",
       .settings =
           {{.name = "connector",
             .kind = kConnector,
             .required = true,
             .choices = {"database"},
             .doc = "The database."},
            {.name = "query",
             .required = true,
             .doc = "The statement, with `$1`, `$2` or `?` for each argument."},
            {.name = "args",
             .kind = kExpr,
             .shape = SettingShape::kList,
             .doc = "One expression for each argument."},
            {.name = "batch",
             .kind = kExpr,
             .doc = "A list of argument lists. The statement runs for each, all in one "
                    "transaction. Implies `exec`."},
            {.name = "single", .kind = kBool, .doc = "Returns only the first row, or null."},
            {.name = "exec", .kind = kBool, .doc = "Returns `{rowsAffected}` in place of rows."},
            {.name = "resultVar",
             .doc = "The variable that takes the result. Without it: the body."}},
       .create = Create<Sql>});
}

}  // namespace cronwright::blocks
