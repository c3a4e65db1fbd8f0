// Reads the binary Boost archives of hpp 0.1, whichever Boost wrote them, and trusts no count or flag in
// them.
#pragma once

#include <boost/archive/binary_iarchive_impl.hpp>
#include <boost/archive/detail/register_archive.hpp>
#include <boost/archive/impl/basic_binary_iarchive.ipp>
#include <boost/archive/impl/basic_binary_iprimitive.ipp>
#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "core/saved_state.hpp"

namespace hpp::detail {

/// Boost's own archive takes memory for any count that it reads. This one throws Boost's archive_exception
/// for a count that the rest of the stream could not fill.
class CheckedArchive
    : public boost::archive::binary_iarchive_impl<CheckedArchive, char, std::char_traits<char>> {
 public:
  StateValues& values;  ///< This takes what is read.

  CheckedArchive(std::istream& stream, StateValues& target)
      : binary_iarchive_impl(stream, boost::archive::no_header), values(target) {
    if (const std::streampos start = m_sb.pubseekoff(0, std::ios::cur, std::ios::in); start != -1) {
      bytes_ = m_sb.pubseekoff(0, std::ios::end, std::ios::in) - start;
      require(m_sb.pubseekpos(start, std::ios::in) == start);
    }
    // Boost refuses a library version above its own. Yet from version 8 on the layout is the same: up to
    // Boost 1.91, no binary archive, string or container tests for a higher one.
    std::uint16_t version = 0;
    expect({"\x16\0\0\0\0\0\0\0serialization::archive", 30});
    load_binary(&version, sizeof version);
    require(version >= 8);
    expect({"\4\10\4\10\1\0\0\0", 8});  // The sizes of int, long, float and double, and the int 1.
  }

  template <class T>
  void load_override(T& value) {
    binary_iarchive_impl::load_override(value);
  }

  void load_override(boost::serialization::collection_size_type& count) {
    binary_iarchive_impl::load_override(count);
    require(std::size_t{count} <= bytes_);
  }

  void load_override(std::string& text) {
    std::size_t length = 0;
    load_binary(&length, sizeof length);
    require(length <= bytes_);
    text.resize(length);
    load_binary(text.data(), length);
  }

  void load_override(bool& flag) {
    std::uint8_t byte = 0;
    load_binary(&byte, sizeof byte);
    require(byte <= 1);
    flag = byte == 1;
  }

  void load_override(boost::archive::tracking_type& tracking) { load_override(tracking.t); }

 private:
  void expect(std::string_view bytes) {
    std::string found(bytes.size(), '\0');
    load_binary(found.data(), found.size());
    require(found == bytes);
  }

  static void require(bool condition) {
    using boost::archive::archive_exception;
    if (!condition) throw archive_exception(archive_exception::input_stream_error);
  }

  std::size_t bytes_ = SIZE_MAX;  ///< Stays so for a stream that cannot seek.
};

}  // namespace hpp::detail

BOOST_SERIALIZATION_USE_ARRAY_OPTIMIZATION(hpp::detail::CheckedArchive)
