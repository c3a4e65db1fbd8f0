#include "io/calibration/number_table.hpp"

#include "support/support.hpp"

namespace hpp::detail {
namespace {

NumberTable read(const std::string& text) {
  const test::ScratchFolder folder;
  return readNumberTable(folder.write("table.csv", text), {{{"time", "t"}}, {{"L11"}}, {{"L12"}, false}});
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a table reads the same however it was saved") {
    for (const char* text : {
             "time,L11\n1,0.5\n2,-1e-3\n",
             "\xEF\xBB\xBFTIME;l_11\r\n1;0,5\r\n;\r\n\r\n2;-1,0E-03",
             "Time L11 history\nwidth 12 mm\n\nL11\tnote\tt\n0.5\tgood, so far\t1\n-0.001\t\t2\n",
             "# time L11\n 1  0.5\n# a remark\n2\t-1e-3\n",
             "\"time\",\"L11\",\n\"1\",\"0,5\",\n\"2\",\"-0,001\",\n",
             "sep=;\n;time;L11\n;1;0.5\n;2;-0.001\nthe end\n",
         }) {
      CAPTURE(text);
      const NumberTable table = read(text);
      CHECK(table.columns[0]->values == std::vector{1.0, 2.0});
      CHECK(table.columns[1]->values == std::vector{0.5, -1e-3});
      CHECK(table.columns[0]->unit.empty());
      CHECK(!table.columns[2]);
    }
  }

  TEST_CASE("units come from headings or from a row of their own") {
    for (const char* header : {"time (min),L11 [1/s]", "Time_min,L11_1/s", "time in min,L11 / 1/s",
                               "time,L11\nmin,1/s", "time,L11\n(min),(1/s)"}) {
      CAPTURE(header);
      const NumberTable table = read(std::string(header) + "\n1,2\n");
      CHECK(table.columns[0]->unit == "min");
      CHECK(table.columns[1]->unit == "1/s");
    }
    CHECK(read("time [s] L11 [1/s]\n1 2\n").columns[1]->values == std::vector{2.0});
    CHECK(read("time (min),L11\n-,\n1,2\n").columns[0]->unit == "min");
    CHECK(read("L11,time\n%,s\n1,2\n").columns[1]->unit == "%");
    CHECK(read("time,L11\n1,2%\n").columns[1]->unit == "%");
  }

  TEST_CASE("a table gives its lines and the columns that were passed over") {
    const NumberTable table = read("title\ntime,L12,L11,L11 error\n1,2,3,x\n\n4,5,6,y\n");
    CHECK(table.lines == std::vector<std::int64_t>{3, 5});
    CHECK(table.ignored == std::vector<std::string>{"L11 error"});
    CHECK(table.columns[2]->values == std::vector{2.0, 5.0});
  }

  TEST_CASE("a faulty table is refused by its cause") {
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"1,2\n3,4\n", "no header names the columns time, L11"},
             {"time,L22\n1,2\n", ":1: the header has no column L11"},
             {"time,L11,t\n1,2,3\n", "both \"time\" and \"t\""},
             {"time,L11\n", "no rows"},
             {"time,L11\n1,\n2,3\n", ":2: \"L11\" is missing"},
             {"time,L11\n1,2\n,3\n", ":3: \"time\" is missing"},
             {"time,L11\n1,2\n#N/A,3\n", "not a finite number"},
             {"time,L11\n1,2\n2,nan\n", "not a finite number"},
             {"time,L11\n1,0,5\n", "the row has 3 fields"},
             {"time,L11\n1,2\ntime,L11\n1,2\n", ":3: a second table"},
             {"time;L11\n1,000;2\n", "decimals or thousands"},
             {"time,L11\n1,2%\n2,3\n", "only some cells"},
             {"time (s),L11\nmin,1/s\n1,2\n", "both \"s\" and \"min\""},
         }) {
      test::checkRefused([&text = text] { read(text); }, cause);
    }
  }
}

}  // namespace hpp::detail
