#include "io/table/number_table.hpp"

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

  TEST_CASE("thousands are told from decimals by the table's other numbers") {
    for (const char* text : {
             "time,L11\n\"1,005\",0.5\n\"1,234,567.25\",2\n",
             "time;L11\n1.005;0,5\n1.234.567,25;2\n",
             "time;L11\n1 005;0,5\n1\u202F234\u202F567,25;2\n",
             "time\tL11\n1'005\t0.5\n1'234'567.25\t2\n",
         }) {
      CAPTURE(text);
      CHECK(read(text).columns[0]->values == std::vector{1005.0, 1234567.25});
    }
    CHECK(read("time;L11\n1,005;2\n3;0,5\n").columns[0]->values[0] == 1.005);
    CHECK(read("time,L11\n1.005,2\n").columns[0]->values[0] == 1.005);
  }

  TEST_CASE("quoted line breaks, lined-up columns and totals change nothing") {
    for (const char* text : {
             "note,time,L11\n\"one\r\n\ntwo, \"\"three\"\"\",1,0.5\n,2,3\n",
             "\"time\n(s)\",\"L11\n(1/s)\"\n1,0.5\n2,3\n",
             "time\tL11\n1 0.5\n2 \t\t3\n",
             "time\t\tL11\t\tother\n1\t0.5\t7\n2\t3\t7\n",
             "# time, L11\n1 0.5\n2 3\n",
             "id,time,L11\n1,1,0.5\n2,2,3\nTotal,3,3.5\n",
             "time,L11\n1 s,0.5\n2 s,3\n",
         }) {
      CAPTURE(text);
      const NumberTable table = read(text);
      CHECK(table.columns[0]->values == std::vector{1.0, 2.0});
      CHECK(table.columns[1]->values == std::vector{0.5, 3.0});
    }
    CHECK(read("note,time,L11\n\"a\nb\",1,2\n,3,4\n").lines == std::vector<std::int64_t>{2, 4});
  }

  TEST_CASE("columns are chosen by number, with or without a header") {
    const test::ScratchFolder folder;
    const auto chosen = [&](const std::string& text, const char* first = "3") {
      return readNumberTable(folder.write("table.csv", text),
                             {{.names = {"x"}, .chosen = first},
                              {.names = {"y"}, .chosen = "2"},
                              {.names = {"time"}, .required = false, .dispensable = true}});
    };
    for (const char* text : {"7,1,0.5,,sheet A\n8,2,3,,\n", "Run 7\n2\n7 1 0.5\n8\t2 3 good\n",
                             "Section;12,5;3\nid;p;q\n7;1;0,5\n8;2;3\n", "a,1,0.5\nb,2,3\n"}) {
      CAPTURE(text);
      const NumberTable table = chosen(text);
      CHECK(table.columns[0]->values == std::vector{0.5, 3.0});
      CHECK(table.columns[1]->values == std::vector{1.0, 2.0});
    }
    for (const char* first : {"3", "LOAD"}) {
      const NumberTable table = chosen("Area,20,mm^2\n\nTime,Travel,Load\n(s),(mm),(kN)\n7,1,0.5\n", first);
      CHECK((table.columns[0]->heading == "Load" && table.columns[0]->unit == "kn"));
      CHECK(table.columns[2]->values == std::vector{7.0});
      CHECK(table.headings[1].unit == "mm");
      CHECK(table.linesAbove == std::vector<std::string>{"Area,20,mm^2"});
    }
    CHECK(!chosen("time,p,q\n12:00:01,1,2\n").columns[2]);
    test::checkRefused([&] { chosen("7,1,n/a\n8,2,3\n"); }, ":1: column 3 is \"n/a\"");
    test::checkRefused([&] { chosen("7,1,999\n8,2,1,005\n"); }, ":2: the row has 4 fields");
    test::checkRefused([&] { chosen("7,1\n"); }, "no row has numbers in the columns 3 and 2");
    test::checkRefused([&] { chosen("7,1\n", "2"); }, "chosen twice");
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
             {"time;L11\n0,5;1.005\n", "decimal mark"},
             {"time,L11,note\n1,2,\"\n3,4,\n5,6,\"\n", ":2: a quote opens"},
             {"1,2\ntime,L11\n3,4\n", ":2: a second table"},
             {"id,time,L11\na,1,2\nMean,1,2\n", ":3: the row \"Mean\""},
             {"# the time and L11\n1 2 3 4\n", "no header"},
             {"PK\3\4 xl/workbook.xml", "save the sheet as CSV"},
             {"time,L11\n1,2%\n2,3\n", "only some cells"},
             {"time (s),L11\nmin,1/s\n1,2\n", "both \"s\" and \"min\""},
         }) {
      test::checkRefused([&text = text] { read(text); }, cause);
    }
  }
}

}  // namespace hpp::detail
