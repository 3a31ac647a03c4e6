#include "base/text.hpp"

#include <gtest/gtest.h>

#include "export/json_writer.hpp"
#include "export/numbers.hpp"
#include "export/text_exposition.hpp"
#include "net/address.hpp"
#include "net/negotiation.hpp"

namespace gpumeter {
namespace {

TEST(Text, DurationsAreReadAsGoAndPrometheusWriteThem) {
  EXPECT_EQ(parse_duration("250ms"), 0.25);
  EXPECT_EQ(parse_duration("1h1m1.5s"), 3661.5);
  EXPECT_EQ(parse_duration("2"), 2);
  for (const char* bad : {"", "s", "5x", "-1s", "-1", "1s2", "inf", "1..2s", "5 s"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Text, BadBytesAreReplacedAndGoodOnesKept) {
  EXPECT_EQ(valid_utf8("é\xF8x"), "é\uFFFDx");
  EXPECT_EQ(valid_utf8("\xED\xA0\x80").find('\xED'), std::string::npos);
  EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B é"), "a?[2J?? é");
}

TEST(Text, OnlyOneOfAThingIsSingular) {
  EXPECT_EQ(counted(0, "GPU"), "0 GPUs");
  EXPECT_EQ(counted(1, "process"), "1 process");
  EXPECT_EQ(counted(2, "process"), "2 processes");
}

TEST(Address, HostsAndPorts) {
  EXPECT_EQ(net::parse_host_port("[::1]:80").value().host, "::1");
  EXPECT_EQ(net::parse_host_port(":9400").value().text(), ":9400");
  EXPECT_EQ(net::parse_host_port("[::1]", 443).value().text(), "[::1]:443");
  for (const char* bad : {"9400", "host:", "host:65536", "::1:80", "[::1:80", "[::1]80", "a:b"}) {
    EXPECT_FALSE(net::parse_host_port(bad)) << bad;
  }
}

TEST(Negotiation, GzipFollowsItsOwnQualityBeforeTheWildcard) {
  for (const char* yes : {"gzip", "GZIP ; q=0.1", "br,*", "*;q=0, gzip"}) EXPECT_TRUE(net::accepts_gzip(yes)) << yes;
  for (const char* no : {"", "identity", "gzip;q=0", "gzip;q=0.0,*", "notgzip"})
    EXPECT_FALSE(net::accepts_gzip(no)) << no;
}

TEST(Exposition, EscapesLabelsAndSkipsEmptyFamilies) {
  std::string text;
  TextExposition out(text, TextFormat::prometheus);
  out.family("empty", MetricType::gauge, "Never written.");
  out.family("a_total", MetricType::counter, "Say \"a\\b\".");
  out.sample({Labels("x", "q\"\\\n").add("none", ""), Labels().add("n", 7)}, 1e15, {Start::Kind::announced, 5});
  out.sample({Labels()}, 0.25);
  out.finish();
  EXPECT_EQ(text, R"(# HELP a_total Say "a\\b".
# TYPE a_total counter
a_total{x="q\"\\\n",n="7"} 1000000000000000
a_total 0.25
)");
}

TEST(Exposition, OpenMetricsNamesTheFamilyWithoutItsSuffix) {
  std::string text;
  TextExposition out(text, TextFormat::open_metrics);
  out.family("a_total", MetricType::counter, "\"a\"");
  out.sample({}, 2, {Start::Kind::announced, 5});
  out.finish();
  EXPECT_EQ(text, "# HELP a \\\"a\\\"\n# TYPE a counter\na_total 2\na_created 5\n# EOF\n");
}

TEST(Numbers, HaveSixDecimalsAtMostAndNoExponentUntilTheyAreHuge) {
  const std::vector<std::pair<double, std::string>> cases{{0, "0"},
                                                          {-8, "-8"},
                                                          {0.05, "0.05"},
                                                          {70.123, "70.123"},
                                                          {1.0 / 3, "0.333333"},
                                                          {0.9999999, "1"},
                                                          {-1e-9, "0"},
                                                          {-0.000012, "-0.000012"},
                                                          {1798896485.5944, "1798896485.594"},
                                                          {85520809984, "85520809984"},
                                                          {1e20, "1e+20"}};
  for (const auto& [value, expected] : cases) {
    std::string text;
    append_number(text, value);
    EXPECT_EQ(text, expected);
  }
}

TEST(JsonWriter, NestsAndEscapes) {
  std::string text;
  JsonWriter json(text);
  json.object([&] {
    json["a\n"].array(std::array{0.57, 3.0}, [&](double number) { json.number(number); });
    json["b"].object([] {});
    json["c"].text_or_null("");
  });
  EXPECT_EQ(text, R"({"a\n":[0.57,3],"b":{},"c":null})");
}

}  // namespace
}  // namespace gpumeter
