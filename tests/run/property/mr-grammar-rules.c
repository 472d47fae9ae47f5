#include "mr-grammar-rules.h"

#define ALL "a, b, s, d, f, t"
#define ALL_OF_X "x.a, x.b, x.s, x.d, x.f, x.t"
#define X_WITH_B(b) "x.a, " b " AS b, x.s, x.d, x.f, x.t"
#define OUTPUT(input, b)                                                                           \
  "\noutput out " input "|column a=x.a|column b=" b "|column s=x.s|column d=x.d|column f=x.f"      \
  "|column t=x.t"
#define REUSE_X "reuse x|mapping=$L\n"
#define NUMBERED(input) "SELECT *, row_number() OVER (PARTITION BY " ALL ") FROM " input
#define BAG_OPERATION(word)                                                                        \
  "{SELECT * FROM (SELECT [!few] FROM $L x) x " word " ALL SELECT [!few] FROM $R x~SELECT " ALL    \
  " FROM (" NUMBERED ("(SELECT [!few] FROM $L x) ") word                                           \
      " " NUMBERED ("(SELECT [!few] FROM $R x)") ")}"

const MrGrammarRule mr_grammar_rules[] = {
  /* Values, from so few that they often meet. */
  { "n", "0;1;1;2;2;3;4;-1" },
  { "word", "'x';'x';'y';'X';'';'o''k';'é, z'" },
  { "quarter", "0.25;0.5;1.0;1.0;2.0;-1.75;10.5" },
  { "day", "'2020-01-01';'2020-02-29';'2021-12-31'" },
  { "n?", "[n];[n];[n];[n];[n];NULL" },
  { "word?", "[word];[word];[word];[word];NULL" },
  { "quarter?", "[quarter];[quarter];[quarter];[quarter];NULL" },
  { "day?", "[day];[day];[day];NULL" },

  /* Changes to the table $T. */
  { "row", "([n?], [n?], [word?], [quarter?], [quarter?], [day?])" },
  { "or", "OR REPLACE;OR IGNORE" },
  { "set", "a = [n?];a = a + 1;b = [n?];b = 3 - b;a = b, b = a;s = [word?];s = upper(s);"
           "d = [quarter?];d = d + 0.25;f = [quarter?];t = [day?];[set], [set]" },
  { "some", "a = [n];a = [n];b = [n];a > [n];b IS NULL;s = [word];d < 1;a % 2 = 0;true" },
  { "insert", "INSERT [or] INTO $T VALUES [row]" },
  { "update", "UPDATE [or] $T SET [set] WHERE [some]" },
  { "change", "[insert];[insert];[insert];[insert];[update];[update];[update];[update];"
              "DELETE FROM $T WHERE [some];DELETE FROM $T WHERE [some];[rare change]" },
  { "rare change", "DELETE FROM $T;INSERT [or] INTO $T SELECT * FROM $T WHERE [some] LIMIT 2;"
                   "[insert] ON CONFLICT DO UPDATE SET [set]" },

  /* Expressions. */
  { "i", "@.a;@.b" },
  { "int", "[i];[i];[i];[i];[i];[i] + [i];[i] % 2;coalesce([i], [n]);nullif([i], [n]);"
           "CASE WHEN [test] THEN [i] ELSE [n] END;length(@.s)" },
  { "text", "@.s;@.s;@.s;@.s;coalesce(@.s, [word]);substr(@.s, 1, 1)" },
  { "decimal", "@.d;@.d;@.d;@.d + [i];coalesce(@.d, 0.5);@.d * 2" },
  { "float", "@.f;@.f;@.f;@.f + @.f;abs(@.f)" },
  { "date", "@.t;@.t;@.t;coalesce(@.t, {DATE ~}[day])" },
  { "compare", "<;<=;>;>=;<>" },
  { "same", "{IS NOT DISTINCT FROM~IS}" },
  { "test", "[i] [compare] [n];[i] [compare] [n];[i] = [n];[i] IS NULL;[i] IS NOT NULL;"
            "@.s [compare] [word];@.d [compare] [quarter];@.f [compare] [quarter];"
            "@.t [compare] [day];[i] IN (1, 2, [n?]);[i] [compare] [i]" },
  { "condition", "[test];[test];[test];([test] OR [test]);([test] OR [test]);[test] AND [test];"
                 "NOT ([test])" },
  { "columns", "[int] AS a, [int] AS b, [text] AS s, [decimal] AS d, [float] AS f, [date] AS t" },
  { "no d", "CAST(0.5 AS {decimal(6,2)~real}) AS d, CAST(NULL AS float) AS f, "
            "{CAST(NULL AS date)~NULL} AS t" },
  { "few", ALL_OF_X ";[int] AS a, 1 AS b, 'k' AS s, [no d];x.a, x.b % 2 AS b, 'k' AS s, [no d];"
                    "0 AS a, 1 AS b, x.s, [no d]" },

  /* Joins of x and y. */
  { "equal", "x.a = y.a;x.a = y.a;x.b = y.a;y.b = x.a;x.b = y.b;x.s = y.s;x.d = y.d;x.t = y.t;"
             "x.f = y.f;x.a = y.d;[int:x] = [int:y];[i:x] [same] [i:y];x.s [same] y.s" },
  { "on", "[equal];[equal];[equal];[equal];[equal] AND [equal];[equal] AND [condition:xy];"
          "[equal] AND [test:y];[equal] AND [i:x] [compare] [i:y];[i:x] [compare] [i:y];"
          "([equal] OR [equal])" },
  { "correlation", "[equal];[equal];[equal] AND [equal];[equal] AND [test:y];[on]" },
  { "not", ";NOT " },
  { "where", ";;; WHERE [condition]" },

  /* Aggregates. */
  { "filter", ";;;; FILTER (WHERE [test])" },
  { "extreme", "min;max" },
  { "int of", "count(*)[filter];count([i])[filter];sum([int])[filter];[extreme]([int])[filter];"
              "[extreme]([i]);count(DISTINCT [i])[filter];count(DISTINCT @.s);sum(DISTINCT [i]);"
              "CAST(floor(avg([i])[filter] * 4) AS bigint);CAST(floor(avg(@.d) * 4) AS bigint);"
              "CASE WHEN {bool_or~max}([test]) THEN 1 WHEN {bool_and~min}([test]) THEN 2 END" },
  { "text of", "[extreme]([text])[filter];[extreme](@.s);'k';"
               "substr({string_agg(x.s, '-' ORDER BY x.s)~sorted_list(x.s)}[filter], 1, 20)" },
  { "decimal of", "sum([decimal])[filter];sum(@.d);[extreme](@.d)[filter];sum(DISTINCT @.d)" },
  { "float of", "sum([float])[filter];[extreme](@.f);[extreme](@.f);floor(avg(@.f) * 4)" },
  { "measures", "[decimal of] AS d, [float of] AS f, [extreme](x.t) AS t" },
  { "having", ";;; HAVING count(*) > 1; HAVING [int of] [compare] [n]" },

  /* Orders and windows. */
  { "way", "{~ NULLS LAST}; DESC{~ NULLS FIRST}; NULLS FIRST; DESC NULLS LAST" },
  { "order", "@.a[way], @.b[way], @.s[way], @.d[way], @.f[way], @.t[way];"
             "@.d[way], @.s[way], @.b[way], @.a[way], @.t[way], @.f[way];"
             "@.b + @.a[way], @.t[way], @.f[way], @.s[way], @.b[way], @.a[way], @.d[way]" },
  { "part", "x.a;x.a;x.b;x.s;x.a % 2;x.b, x.t" },
  { "partition", "PARTITION BY [part];PARTITION BY [part];PARTITION BY [part];" },
  { "peers", "rank() OVER ([partition] ORDER BY [i][way]);"
             "dense_rank() OVER ([partition] ORDER BY x.s[way]);count(*) OVER ([partition]);"
             "sum([i]) OVER ([partition] ORDER BY x.d[way]);[extreme]([i]) OVER ([partition])" },
  { "running", "row_number() OVER ([partition] ORDER BY [order]);"
               "lag([i]) OVER ([partition] ORDER BY [order]);"
               "first_value([i]) OVER ([partition] ORDER BY [order]);"
               "sum([i]) OVER ([partition] ORDER BY [order] ROWS 1 PRECEDING)" },
  { "top", "= 1;= 1;<= 2;< 3;= 2" },
  { "limit", "1;2;3;5;2 OFFSET 1" },
  { "union", "UNION;UNION ALL" },
  { "pivoted", "sum;min;max;count" },
  { "keep", "true;false" },
  { NULL },
};

#define JOIN(word) "SELECT [columns:xy] FROM $L x " word " JOIN $R y ON [on]"
#define SET(word) "SELECT [!few] FROM $L x " word " SELECT [!few] FROM $R x"

/* The first two give one row for each value of a. */
const MrGrammarOperator mr_grammar_operators[] = {
  { "aggregate", 8,
    "SELECT [!int] AS a, [int of] AS b, [text of] AS s, [measures] FROM $L x[where] "
    "GROUP BY [!int][having]" },
  { "distinct on", 2,
    "{SELECT DISTINCT ON (x.a) * FROM $L x ORDER BY x.a, [!order]~SELECT " ALL " FROM (SELECT *, "
    "row_number() OVER (PARTITION BY x.a ORDER BY [!order]) AS n FROM $L x) WHERE n = 1}" },
  { "aggregate", 3,
    "SELECT x.b AS a, [int of] AS b, x.s, [measures] FROM $L x GROUP BY x.b, x.s[having]" },
  { "groupless aggregate", 3,
    "SELECT count(*) AS a, [int of] AS b, [text of] AS s, [measures] FROM $L x[where][having]" },
  { "filter", 4, "SELECT * FROM $L x WHERE [condition]" },
  { "expression", 3, "SELECT [columns] FROM $L x" },
  { "distinct", 3, "SELECT DISTINCT [few] FROM $L x" },
  { "inner join", 7, JOIN ("INNER") },
  { "left join", 6, JOIN ("LEFT") },
  { "left join", 1, JOIN ("LEFT") " WHERE [condition:xy]" },
  { "right join", 2, JOIN ("RIGHT") },
  { "full join", 4, JOIN ("FULL") },
  { "cross join", 1, "SELECT [columns:xy] FROM $L x CROSS JOIN $R y WHERE [condition:xy]" },
  { "exists", 4, "SELECT * FROM $L x WHERE [not]EXISTS (SELECT 1 FROM $R y WHERE [on])" },
  { "exists", 1,
    "SELECT * FROM $L x WHERE [test] OR [not]EXISTS (SELECT 1 FROM $R y WHERE [correlation])" },
  { "in", 3, "SELECT * FROM $L x WHERE [int] [not]IN (SELECT [int:y] FROM $R y)" },
  { "in", 1, "SELECT * FROM $L x WHERE [i] [not]IN (SELECT [i:y] FROM $R y WHERE [correlation])" },
  { "scalar subquery", 1,
    "SELECT * FROM $L x WHERE [i] [compare] (SELECT [extreme]([i:y]) FROM $R y)" },
  { "correlated subquery", 3,
    "SELECT " X_WITH_B ("(SELECT [int of:y] FROM $R y WHERE [correlation])") " FROM $L x" },
  { "correlated subquery", 1,
    "SELECT " X_WITH_B (
        "(SELECT [i:y] FROM $R y WHERE [correlation] ORDER BY [order:y] LIMIT 1)") " FROM $L x" },
  { "union all", 3, SET ("UNION ALL") },
  { "union", 2, SET ("UNION") },
  { "intersect", 1, SET ("INTERSECT") },
  { "except", 2, SET ("EXCEPT") },
  { "intersect all", 1, BAG_OPERATION ("INTERSECT") },
  { "except all", 2, BAG_OPERATION ("EXCEPT") },
  { "window", 2, "SELECT " X_WITH_B ("[running]") " FROM $L x" },
  { "window", 2, "SELECT [peers] AS a, [peers] AS b, x.s, x.d, x.f, x.t FROM $L x" },
  { "top", 3, "SELECT * FROM $L x ORDER BY [order] LIMIT [limit]" },
  { "top of each group", 3,
    "SELECT " X_WITH_B ("x.n") " FROM (SELECT *, row_number() OVER ([partition] ORDER BY [order]) "
                               "AS n FROM $L x) x WHERE x.n [top]" },
  { "values", 1,
    "SELECT " X_WITH_B ("y.b") " FROM $L x LEFT JOIN {(VALUES (1, 2), (1, 3), (2, NULL)) y (a, b)~"
                               "(SELECT column1 AS a, column2 AS b FROM "
                               "(VALUES (1, 2), (1, 3), (2, NULL))) y} ON [i] = y.a" },
  { "recursion", 2,
    "WITH RECURSIVE r (a, b, s) AS (SELECT CAST(x.a AS bigint), CAST(0 AS bigint), x.s FROM $L x "
    "[union] SELECT CAST(y.b AS bigint), r.b + 1, y.s FROM r JOIN $R y ON y.a = r.a WHERE r.b < 2) "
    "SELECT a, b, s, [no d] FROM r" },
  { "pivot", 2,
    "{SELECT a, b, 'k' AS s, [!no d] FROM $D~SELECT [!int] AS a, "
    "[!pivoted](x.b) FILTER (WHERE x.s = 'x') + "
    "coalesce([!pivoted](x.b) FILTER (WHERE x.s = 'y'), 0) AS b, 'k' AS s, [!no d] "
    "FROM $L x GROUP BY [!int]}",
    REUSE_X "pivot p x|on=x.s|value=[!pivoted](x.b)|group g=[!int]|column one='x'|column two='y'\n"
            "output out p|column a=g|column b=one + coalesce(two, 0)" },
  { "unpivot", 2,
    "{SELECT * FROM $D~SELECT * FROM (SELECT x.a, 1 AS b, 'one' AS s, x.d, x.f, x.t FROM $L x "
    "UNION ALL SELECT x.b, 1, 'two', x.d, x.f, x.t FROM $L x) WHERE [!keep] OR a IS NOT NULL}",
    REUSE_X
    "unpivot u x|keep-nulls=[!keep]|column one=x.a|column two=x.b\n"
    "output out u|column a=value|column b=1|column s=name|column d=d|column f=f|column t=t" },
  { "lookup", 2,
    "{SELECT * FROM $D~SELECT " X_WITH_B (
        "(SELECT y.b FROM $R y WHERE [!on] ORDER BY y.b DESC NULLS LAST LIMIT 1)") " FROM $L x}",
    REUSE_X "reuse y|mapping=$R\nlookup found x y|multiple=first|condition=[!on]"
            "|order=y.b DESC NULLS LAST" OUTPUT ("found", "y.b") },
  { "split", 1, "{SELECT * FROM $D~SELECT * FROM $L x WHERE ([!condition]) IS NOT TRUE}",
    REUSE_X "split two x|branch some=[!condition]|branch rest=" OUTPUT ("two.rest", "x.b") },
  { NULL },
};
