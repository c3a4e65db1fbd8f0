// The exceptions that hpp throws.
#pragma once

#include <stdexcept>

namespace hpp {

/// A failure that the caller's input did not cause. The command exits with status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Input that is malformed, out of range or too large. The command exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// An iteration that did not reach its tolerance.
class NotConverged : public Error {
 public:
  using Error::Error;
};

}  // namespace hpp
