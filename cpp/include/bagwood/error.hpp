// What the library throws, besides std::bad_alloc and std::filesystem::filesystem_error. It never
// prints or exits.
#pragma once

#include <cstddef>
#include <new>
#include <stdexcept>
#include <string>

namespace bagwood {

/// An option is out of range, or at odds with another. The message names it.
class InvalidOption : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The features, targets or weights cannot be used. The message says where.
class InvalidData : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A feature is infinite. A caller that knows the columns' names can add the one at fault.
class InfiniteValue : public InvalidData {
 public:
  /// The message gives the row and the column by their numbers.
  InfiniteValue(std::size_t row, std::size_t column)
      : InvalidData("Input X contains infinity at row " + std::to_string(row) + ", column " +
                    std::to_string(column)),
        column_(column) {}

  /// The same error, with the column's name added.
  InfiniteValue(const InfiniteValue& unnamed, const std::string& name)
      : InvalidData(unnamed.what() + (" ('" + name + "')")), column_(unnamed.column_) {}

  /// The index of the column at fault.
  std::size_t column() const { return column_; }

 private:
  std::size_t column_;
};

/// A request would not fit in the memory that the process may use. The message gives the sizes.
class TooLarge : public std::bad_alloc {
 public:
  explicit TooLarge(const std::string& message) : message_(message) {}

  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // Unlike a string, it is copied without throwing.
};

/// Bytes are not a model that this release can open.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bagwood
