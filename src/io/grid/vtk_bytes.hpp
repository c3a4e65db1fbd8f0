// How VTK's XML files hold the bytes of an array: raw or base64, behind a header, plain or in zlib blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace hpp::detail::inline io {

inline constexpr std::string_view base64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
inline constexpr std::string_view xmlSpace = " \t\r\n";

struct VtkEncoding {
  bool base64 = true;
  bool compressed = false;
  bool swapped = false;  ///< The file's byte order is not this machine's.
  int headerBytes = 4;   ///< Of each integer in a header.
};

/// The `expected` bytes of the array at the start of `stored`, in the file's byte order. Throws InputError
/// if it has any other length or is damaged. Only an `appended` array may be followed by more data.
std::vector<char> decodeVtkBytes(std::string_view stored, const VtkEncoding& encoding, std::uint64_t expected,
                                 bool appended);

}  // namespace hpp::detail::inline io
