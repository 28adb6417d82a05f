#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/db/database.h"

// One list of columns for each kind of row, from which both its reading and its inserts come.
namespace cronwright::store {

template <typename T>
struct Column {
  std::string_view name;
  Argument (*get)(const T&);
  void (*read)(Row&, T&);
  /// What to select in place of the column; usually empty.
  std::string_view expression;
};

template <typename Owner, typename Member>
Owner OwnerOf(Member Owner::*);

/// A column that holds a member, or with several pointers a member of a member.
template <auto kFirst, auto... kRest, typename T = decltype(OwnerOf(kFirst))>
Column<T> Field(std::string_view name, std::string_view expression = "") {
  return {name, [](const T& item) { return Argument(((item.*kFirst).*....*kRest)); },
          [](Row& row, T& item) { row.Into(((item.*kFirst).*....*kRest)); }, expression};
}

/// The same for an id whose zero is stored as null.
template <auto kMember, typename T = decltype(OwnerOf(kMember))>
Column<T> OptionalId(std::string_view name) {
  return {name,
          [](const T& item) {
            return Argument(item.*kMember == 0 ? std::nullopt : std::optional(item.*kMember));
          },
          Field<kMember>(name).read};
}

/// The same for a string that is no text.
template <auto kMember, typename T = decltype(OwnerOf(kMember))>
Column<T> BlobField(std::string_view name) {
  return {name, [](const T& item) { return Argument(io::SqlBlob{item.*kMember}); },
          Field<kMember>(name).read};
}

/// The pieces of SQL that name a table's columns.
class TableText {
 public:
  /// For a SELECT, each under the table's alias.
  const std::string& columns() const { return columns_; }
  /// `SELECT … FROM table alias` and then `rest`.
  std::string Select(std::string_view rest) const;
  /// For Database::Insert.
  const std::string& target() const { return target_; }
  /// An `on_conflict` that takes the whole new row, for the key's columns in brackets.
  std::string Replacing(std::string_view key) const;

 protected:
  TableText(std::string_view name, std::string_view alias) : name_(name), alias_(alias) {}
  void AddColumn(std::string_view name, std::string_view expression);

 private:
  std::string_view name_;
  std::string_view alias_;
  std::vector<std::string_view> names_;
  std::string columns_;
  std::string target_;
};

template <typename T>
class Table : public TableText {
 public:
  Table(std::string_view name, std::string_view alias, std::vector<Column<T>> columns)
      : TableText(name, alias), columns_(std::move(columns)) {
    for (const Column<T>& column : columns_) AddColumn(column.name, column.expression);
  }

  /// Reads the cells of columns().
  void Read(Row& row, T& item) const {
    for (const Column<T>& column : columns_) column.read(row, item);
  }
  T operator()(Row& row) const {
    T item{};
    Read(row, item);
    return item;
  }

  void Reserve(size_t count, Batch& rows) const { rows.values_.reserve(count * columns_.size()); }
  /// The batch borrows the item's texts.
  void Add(const T& item, Batch& rows) const {
    rows.width_ = columns_.size();
    for (const Column<T>& column : columns_) rows.values_.push_back(column.get(item).value);
  }

  Status Insert(Store& store, const T& item, std::string_view on_conflict = "") const {
    Batch row;
    Add(item, row);
    return store.db().Insert(target(), row, on_conflict).status();
  }

  StatusOr<std::vector<T>> List(Store& store, std::string_view rest, Arguments arguments) const {
    return store.db().List(Select(rest), arguments, *this);
  }
  StatusOr<std::optional<T>> Find(Store& store, std::string_view rest, Arguments arguments) const {
    return store.db().Find(Select(rest), arguments, *this);
  }

 private:
  std::vector<Column<T>> columns_;
};

}  // namespace cronwright::store
