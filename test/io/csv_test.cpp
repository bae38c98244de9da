#include <cmath>
#include <reel/io/csv.hpp>

#include "test/io/gzip.hpp"
#include "test/support/files.hpp"
#include "test/support/testing.hpp"

using namespace std::string_literals;

namespace {

using Texts = std::vector<std::string>;

Table load(const std::string& text, const CsvOptions& options = {}) {
  const TemporaryDirectory directory;
  return load_csv(write_file(directory / "data.csv", text), options);
}

Tensor values(const std::string& text, const CsvOptions& options = {}) { return load(text, options).values; }

std::string clean() { return "name,height,count\nZoë,1.75,1200\nBob,-1234.5,35\n"; }

Verdict is_clean(const Table& table) {
  if (table.names != Texts{"height", "count"}) return {"the names differ"};
  if (table.text != std::map<std::string, Texts>{{"name", {"Zoë", "Bob"}}}) return {"the text differs"};
  return same(table.values, tensor({{1.75, 1200.0}, {-1234.5, 35.0}}, float64));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const int shift : {big_endian ? 8 : 0, big_endian ? 0 : 8})
      bytes += static_cast<char>(unit >> shift);
  }
  return bytes;
}

}  // namespace

TEST_CASE("a Table gives its columns by name", "[io]") {
  const Table table = load(clean());
  CHECK(is_clean(table));
  CHECK(same(table.column("count"), tensor({1200, 35}, float64)));
  CHECK(same(table.columns({"count", "height"}), {{1200.0, 1.75}, {35.0, -1234.5}}));
  CHECK(table.text_column("name") == Texts{"Zoë", "Bob"});
  CHECK_ERROR(IndexError, table.column("name"), "no numeric column 'name'", "'height', 'count'");
  CHECK_ERROR(IndexError, table.text_column("age"), "no text column 'age'");
}

TEST_CASE("load_csv gives the clean file's result for one as people save it", "[io]") {
  const std::string semicolons = replaced(clean(), ",", ";");
  const std::string german = replaced(semicolons, ".", ",");
  const Texts files{
      "\xEF\xBB\xBF" + clean(),
      gzip(clean()),
      replaced(clean(), "\n", "\r\n"),
      replaced(clean(), "\n", "\r"),
      replaced(clean(), "\n", "\r\r\n"),
      clean().substr(0, clean().size() - 1),
      "\n" + replaced(clean(), "\n", "\n\n,,\n  \n"),
      semicolons,
      german,
      "sep=;\n" + german,
      "\"sep=;\"\r\n" + german,
      replaced(clean(), ",", "\t"),
      replaced(clean(), ",", " | "),
      replaced(clean(), ",", ", "),
      replaced(clean(), "\n", ",\n"),
      replaced(clean(), "count", "count,"),
      "name,height,count\nZoë,1.75,1200,\nBob,-1234.5,35,\n",
      ",name,height,count\n,Zoë,1.75,1200\n,Bob,-1234.5,35\n",
      "Survey\n\n" + clean(),
      "Survey,,\n,,\n" + clean(),
      "Survey, part 2\nExported:,2024-01-31\n" + clean(),
      "Survey, part 2, of 3\n" + german,
      "# a comment\n" + clean(),
      "\"name\",\"height\",\"count\"\n\"Zoë\", \"1.75\" ,\"1200\"\n\"Bob\",\"-1234.5\",\"35\"\n",
      "name,height,count\nZoë,1.75,\"1,200\"\nBob,\"-1,234.5\",35\n",
      "name,height,count\nZoë,\"1,75\",1200\nBob,\"-1234,5\",35\n",
      "name;height;count\nZoë;1,75;1.200\nBob;-1.234,5;35\n",
      "name;height;count\nZoë;1,75;1\u202F200\nBob;\u22121\u00A0234,5;35\n",
      "name;height;count\nZoë;1.75;1'200\nBob;-1'234.5;35\n",
      "name,height,count\nZoë,+175e-2,1.2E+03\nBob,-1234.50,035\n",
  };
  const Warnings warnings;
  for (const std::string& file : files) {
    INFO(file);
    CHECK(is_clean(load(file)));
  }
  CHECK(warnings.messages.empty());
}

TEST_CASE("load_csv reads UTF-16 and Windows-1252", "[io]") {
  const std::u16string text = u"name\theight\tcount\r\nZoë\t1.75\t1200\r\nBob\t-1234.5\t35\r\n";
  for (const bool big_endian : {false, true}) {
    CHECK(is_clean(load(utf16(u"\uFEFF" + text, big_endian))));
    CHECK(is_clean(load(utf16(text, big_endian))));
    CHECK(load(utf16(u"\uFEFFa,b\n川😀,1", big_endian)).text_column("a") == Texts{"川😀"});
    CHECK_ERROR(IoError, load(utf16(text, big_endian) + "x"), "line 4", "not valid UTF-16");
  }
  const Warnings warnings;
  CHECK(is_clean(load(replaced(clean(), "ë", "\xEB"), {.encoding = "WINDOWS-1252"})));
  CHECK(load("a,b\n\xC4\xE0,1", {.encoding = "WINDOWS-1251"}).text_column("a") == Texts{"Да"});
  CHECK(is_clean(load("\xEF\xBB\xBF" + clean(), {.encoding = "WINDOWS-1252"})));
  CHECK(warnings.messages.empty());
  CHECK(load("a,b\n\x80 \x93x\x94,1").text_column("a") == Texts{"€ “x”"});
  REQUIRE(warnings.messages.size() == 1);
  CHECK(mentions(warnings.messages[0], {"line 2", "Windows-1252", ".encoding"}));

  CHECK_ERROR(IoError, load(clean() + "Ren\xE9,1,2\n"), "line 4", "not valid UTF-8");
  CHECK_ERROR(IoError, load("a\r\x81"), "line 2", "Windows-1252");
  CHECK_ERROR(IoError, load(clean() + "\0\0"s), "line 4", "zero byte");
  CHECK_ERROR(IoError, load("PK\x03\x04"), "spreadsheet");
  CHECK_ERROR(ValueError, load(clean(), {.encoding = "runes"}), "runes");
}

TEST_CASE("load_csv reads quoted text, and counts its lines", "[io]") {
  const std::string text =
      "\"a \"\"b\"\"\",n\r\n\"x, y\",1\r\n\"two\r\nlines\",2\r\n\"\"\"\",3\r\n5'10\",4\r\n\" x \",5\r\n";
  CHECK(load(text).text_column("a \"b\"") == Texts{"x, y", "two\nlines", "\"", "5'10\"", " x "});
  CHECK_ERROR(IoError, load(text + "z,6,7"), "line 8");
  CHECK_ERROR(IoError, load("a,b\nx,1\n\"y,2\nz,3\n"), "line 3", "never closed");
  CHECK_ERROR(IoError, load("a\tb\n\"x\" y\t1\n"), "line 2", ".quotes");
  CHECK(load("a\tb\n\"x\" y\t1\n", {.quotes = false}).text_column("a") == Texts{"\"x\" y"});
}

TEST_CASE("load_csv gives NaN for missing numbers, and leaves text as it is", "[io]") {
  const Table table = load("code,x,none\nNA,,\nFR,NA,\n,n/a,\nNaN,-inf,\nInf,nan,\nUS,2,\n");
  CHECK(table.text_column("code") == Texts{"NA", "FR", "", "NaN", "Inf", "US"});
  CHECK(same(table.column("x"), {not_a_number, not_a_number, not_a_number, -infinity, not_a_number, 2.0}));
  CHECK(same(table.column("none"), full({6}, not_a_number, float64)));
  CHECK(same(values("a,b\n-,1\n2,-999\n", {.missing = {"-", "-999"}}),
             {{not_a_number, 1.0}, {2.0, not_a_number}}));

  CHECK_ERROR(IoError, load("x\n1\n\n3\n"), "line 3", ".keep_empty_rows");
  CHECK(same(values("x\n1\n\n3\n", {.keep_empty_rows = true}), {{1.0}, {not_a_number}, {3.0}}));
  CHECK(same(values("x\n1\n\n3\n", {.keep_empty_rows = false}), {{1}, {3}}));
  CHECK(same(values("x\n1\n\"\"\n3\n\n"), {{1.0}, {not_a_number}, {3.0}}));
  CHECK(values("a,b\n1,2\n,\n3,4\n", {.keep_empty_rows = true}).shape() == Shape{3, 2});
}

TEST_CASE("load_csv rounds numbers correctly, or says that it cannot", "[io]") {
  CHECK(values("x\n0.1\n5e-324\n1.7976931348623157e308\n9007199254740992\n1e-400\n.5\n5.\n")
            .to_vector<double>() ==
        std::vector<double>{0.1, 5e-324, 1.7976931348623157e308, 9007199254740992.0, 0, 0.5, 5});
  CHECK(std::signbit(values("x\n-0\n").item<double>()));
  for (const std::string cell : {"1e999", "0x10", "1e", "+-1", "1_000", "1.5.2", "12,34,567", "１２"}) {
    CHECK_ERROR(IoError, load("x;y\n1;1\n2;2\n" + cell + ";3\n"), "line 4", cell);
  }
  const std::string ids = "id,x\n9007199254740993,1\n";
  CHECK_ERROR(IoError, load(ids), "line 2", "would round", ".text_columns");
  CHECK(load(ids, {.text_columns = {"id"}}).text_column("id") == Texts{"9007199254740993"});
  CHECK(values(ids, {.numeric_columns = {"id"}}).to_vector<double>()[0] == 9007199254740992.0);
}

TEST_CASE("load_csv does not guess the decimal mark", "[io]") {
  for (const char* text : {"a;b\n1,234;5\n", "a,b\n\"1,234\",5\n", "a\tb\n1,234\t5\n"}) {
    CHECK_ERROR(IoError, load(text), "line 2", "'1,234'", ".decimal");
    CHECK(same(values(text, {.decimal = ','}), {{1.234, 5.0}}));
    CHECK(same(values(text, {.decimal = '.'}), {{1234, 5}}));
  }
  CHECK_ERROR(IoError, load("a;b\n1.234;5\n"), "'1.234'", ".decimal");
  CHECK(same(values("a;b\n1.234;5\n", {.decimal = ','}), {{1234, 5}}));
  CHECK(same(values("a,b\n1.234,5\n"), {{1.234, 5.0}}));
  CHECK_ERROR(IoError, load("a,b\n1.234,\"1,5\"\n"), "'1.234'", ".decimal");
  CHECK(same(values("a;b\n1,234;0,125\n"), {{1.234, 0.125}}));
  CHECK(same(values("a;b\n1,234;1,000,000\n"), {{1234, 1000000}}));
  CHECK_ERROR(IoError, load("a;b\n1.5;1\n2;2,5\n"), "line 2 has '1.5'", "line 3 has '2,5'");
  CHECK_ERROR(IoError, load("a;b\n1.5;1\n", {.decimal = ','}), "line 2", ".decimal");
  // A column of text says nothing of the others.
  CHECK_ERROR(IoError, load("version;x\n1.2;1,234\n", {.text_columns = {"version"}}), ".decimal");
}

TEST_CASE("load_csv refuses a column that mixes numbers and text", "[io]") {
  const std::string stray = "a,b\n1,2\n3,about 4\n5,6\n";
  CHECK_ERROR(IoError, load(stray), "data.csv", "line 3", "'about 4'", "column 'b'", ".missing");
  CHECK(load(stray, {.text_columns = {"b"}}).text_column("b") == Texts{"2", "about 4", "6"});
  CHECK(same(load(stray, {.numeric_columns = {"b"}}).column("b"), {2.0, not_a_number, 6.0}));
  CHECK_ERROR(IoError, load("title,n\nEmma,1\n1984,2\nIt,3\n"), "line 3", "'1984'", ".text_columns");
  for (const std::string cell : {"$5", "12.5%", "(3.5)", "3.5-", "1.234,50 €"}) {
    CHECK_ERROR(IoError, load("a;b\n1;" + cell), "line 2", cell, "not a plain number");
  }
  CHECK(load("day,at,n\n2024-01-31,31.01.2024,1\n").text.size() == 2);
  CHECK_ERROR(ValueError, load(stray, {.text_columns = {"c"}}), "'c'", "'a', 'b'");
}

TEST_CASE("load_csv tells a header from data, or asks", "[io]") {
  const Table bare = load("1,2\n3,4\n");
  CHECK(bare.names == Texts{"column_1", "column_2"});
  CHECK(same(bare.values, {{1, 2}, {3, 4}}));
  CHECK(load("1,2,\n3,4,\n", {.names = {"x", "y"}}).names == Texts{"x", "y"});
  CHECK(same(values("1,5;2,5\n3,5;4,5\n"), {{1.5, 2.5}, {3.5, 4.5}}));
  CHECK(same(values("5.1,setosa\n4.9,setosa\n"), {{5.1}, {4.9}}));
  CHECK(load(",a\n0,5\n1,6\n").names == Texts{"column_1", "a"});
  CHECK(load("a,b\nx,y\n").text_column("b") == Texts{"y"});
  CHECK(values("a,b\n").shape() == Shape{0, 2});

  for (const char* text : {"name,2020,2030\nx,1,2\n", "0,1,2\n5,6,7\n", ",0,1\n0,6,7\n", "2019,2020\n5,6\n",
                           "1,oops\n3,4\n", "x,NA\ny,4\n"}) {
    INFO(text);
    CHECK_ERROR(IoError, load(text), "line 1", ".header");
    CHECK(values(text, {.header = true}).shape(0) == 1);
  }
  CHECK_ERROR(IoError, load("1,#DIV/0!,2\n3,4,5\n"), "line 1", "'#DIV/0!'");
  CHECK(same(values("0,1,2\n5,6,7\n", {.header = false}), {{0, 1, 2}, {5, 6, 7}}));
  CHECK_ERROR(IoError, load("a,a\n1,2\n"), "line 1", "two columns are named 'a'", ".names");
  CHECK(same(load("a,a\n1,2\n", {.names = {"a", "b"}}).column("b"), tensor({2}, float64)));
  CHECK_ERROR(ValueError, load("1,2\n", {.names = {"a"}}), "1 names", "2 columns");
}

TEST_CASE("load_csv warns where a table that it can read is probably another", "[io]") {
  const auto warning_for = [](const std::string& text, const CsvOptions& options = {}) {
    const Warnings warnings;
    load(text, options);
    return warnings.messages.empty() ? "" : warnings.messages.front();
  };
  std::string spectra = "400.5,401.5,402.5,403.5\n";
  for (int row = 0; row < 10; ++row) spectra += "0.5,0.25,0.75,0.5\n";
  for (const std::string& text : Texts{"ham,Hello\nspam,Win\nham,Bye\n", "2024-01-31,Ann\n2024-2-1,Bob\n",
                                       "101,37,205\n0.5,1,2\n3,0.25,4\n", spectra}) {
    INFO(text);
    CHECK(mentions(warning_for(text), {"data.csv", "line 1", ".header"}));
    for (const bool header : {false, true}) CHECK(warning_for(text, {.header = header}).empty());
  }
  for (const char* text : {"1,25\n3,05\n", "1,5\n-0,5\n"}) {
    CHECK(mentions(warning_for(text), {"line 2", "decimal comma", ".separator"}));
    CHECK(warning_for(text, {.separator = ','}).empty());
  }
  CHECK_ERROR(IoError, load("1,5\n2,5\n", {.decimal = ','}), "line 1", "'1,5'", ".separator");
  CHECK(same(values("1,25\n3,05\n", {.separator = ';'}), {{1.25}, {3.05}}));

  for (const char* ordinary :
       {"label,text\nham,Hello\nham,Bye\n", "day,q1\n2024-01-31,a2\n", "1,2\n3,0\n15,40\n", "1, 05\n2, 06\n",
        "1,2,3\n4,5,6\n7,8,9\n", "0,5,1\n0.1,4.9,1\n0.2,4.7,1\n", "5.1,3.5,1.4\n4.9,3,3.4\n4.7,3.2,3.3\n"}) {
    CHECK(warning_for(ordinary).empty());
  }
}

TEST_CASE("load_csv names the rows around a table that it cannot place", "[io]") {
  for (const char* text : {"Title\n1,2\n3,4\n", "Title,\n1,2\n3,4\n"}) {
    CHECK_ERROR(IoError, load(text), "line 1", ".skip_lines");
    CHECK(same(values(text, {.skip_lines = 1}), {{1, 2}, {3, 4}}));
  }
  CHECK_ERROR(IoError, load("Title,,\nname,2020,2021\nx,1,2\n"), "line 1", ".skip_lines");
  CHECK_ERROR(IoError, load("x\n1,5\n2,5\n"), "line 1", ".separator");
  CHECK(same(values("x\n1,5\n2,5\n", {.separator = ';'}), {{1.5}, {2.5}}));

  const std::string units = replaced(clean(), "count\n", "count\n,m,pieces\n");
  CHECK_ERROR(IoError, load(units), "line 2", ".skip_after_header");
  CHECK(is_clean(load(units, {.skip_after_header = 1})));
  for (const char* footer : {"Total,-1232.75,1235\n,,\n", "\nSource: a survey"}) {
    CHECK_ERROR(IoError, load(clean() + footer), ".skip_footer");
    CHECK(is_clean(load(clean() + footer, {.skip_footer = 1})));
  }
  CHECK(values(clean() + "Total,1,2\n", {.skip_footer = 0}).shape(0) == 3);
}

TEST_CASE("load_csv refuses ragged rows", "[io]") {
  CHECK_ERROR(IoError, load("a,b\n1,2\n3\n5,6\n"), "line 3 has 1 cells", "line 1 has 2", ".pad_short_rows");
  CHECK_ERROR(IoError, load("a,b\n1,2\n1,234,5\n5,6\n"), "line 3 has 3 cells", "quotes");
  CHECK_ERROR(IoError, load("a,b,c\n1,2,\n1,234,5,\n5,6,\n"), "line 3 has 4 cells");
  CHECK_ERROR(IoError, load("a,b\n1,2,3\n4,5,6\n"), "line 1", "column 3");
  CHECK_ERROR(IoError, load("a,b,c\n1,2\n4,5\n"), "line 1 has 3 cells", "line 2 has 2");
  CHECK(same(values("a,b,c\n1\n4,5\n", {.pad_short_rows = true}),
             {{1.0, not_a_number, not_a_number}, {4.0, 5.0, not_a_number}}));
}

TEST_CASE("load_csv finds the separator, or asks", "[io]") {
  CHECK(load("height, m;weight, kg\n1,5;2,5\n").names == Texts{"height, m", "weight, kg"});
  CHECK(load("n,tags\n1,a;b;c\n2,d;e;f\n").text_column("tags") == Texts{"a;b;c", "d;e;f"});
  CHECK_ERROR(IoError, load("a,b;c\nd,e;f\n"), "','", "';'", ".separator");
  const std::string aligned = "  x   y\n 1.5 \t2 \n\n\"3\"  4\n";
  CHECK_ERROR(IoError, load(aligned), "line 2", ".separator");
  CHECK(same(values(aligned, {.separator = ' '}), {{1.5, 2.0}, {3.0, 4.0}}));
  CHECK(same(values("a\tb\tc\n\t1\t\n"), {{not_a_number, 1.0, not_a_number}}));
  CHECK_ERROR(ValueError, load(clean(), {.separator = '"'}), ".separator");
  CHECK_ERROR(ValueError, load(clean(), {.decimal = ';'}), ".decimal");
  CHECK_ERROR(ValueError, load(clean(), {.skip_lines = -1}), "negative");
}

TEST_CASE("load_csv judges every row, however far down", "[io]") {
  std::string text = "a;b\n";
  for (int row = 0; row < 500; ++row) text += "1,234;2\n";
  CHECK(same(load(text + "0,5;2\n").values(0), {1.234, 2.0}));
  CHECK_ERROR(IoError, load(text + "1;two\n"), "line 502", "'two'");
  CHECK_ERROR(IoError, load(text + "1;2;3\n"), "line 502");
}

TEST_CASE("load_csv keeps to its limits", "[io]") {
  for (const char* text : {"", "\xEF\xBB\xBF", " \n,,\n"}) CHECK_ERROR(IoError, load(text), "empty");
  const std::string packed = gzip(clean() + std::string(100'000, ' '));
  CHECK(is_clean(load(packed)));
  CHECK_ERROR(IoError, load(packed, {.max_unpacked_bytes = 50'000}), "limit of 50000");
  CHECK_ERROR(IoError, load(packed.substr(0, packed.size() - 1)), "truncated");
  CHECK_ERROR(IoError, load("a" + std::string(1 << 20, ','), {.separator = ','}), "line 1",
              "limit of 1048576");
  const std::string wide = "a" + std::string(20'000, ',') + "\n1" + std::string(20'000, '\n');
  CHECK_ERROR(IoError, load(wide, {.keep_empty_rows = true}), "limit of 1073741824");
}
