/* to_char(), to_date(), to_timestamp() and format(), with constant formats. */
#include "sql/mr-number-pattern.h"
#include "sql/mr-time-pattern.h"
#include "sql/trino/mr-trino-spelling.h"

/* Trino takes no more arguments in a call. */
#define MAX_PIECES 120

static const char *
quote_piece (MrTemplates *t, const char *text, gsize length)
{
  return mr_templates_quote (t, g_string_chunk_insert_len (t, text, (gssize) length));
}

static const char *
spell_numbered (MrTemplates *t, const MrTimeToken *token)
{
  static const char *const numbers[MR_N_FIELDS] = {
    [MR_FIELD_YEAR] = "year(mr_t)",
    [MR_FIELD_ISO_YEAR] = "year_of_week(mr_t)",
    [MR_FIELD_QUARTER] = "quarter(mr_t)",
    [MR_FIELD_MONTH] = "month(mr_t)",
    [MR_FIELD_WEEK] = "(day_of_year(mr_t) + 6) / 7",
    [MR_FIELD_ISO_WEEK] = "week(mr_t)",
    [MR_FIELD_WEEK_OF_MONTH] = "(day(mr_t) + 6) / 7",
    [MR_FIELD_CENTURY] = "(year(mr_t) + 99) / 100",
    [MR_FIELD_DAY] = "day(mr_t)",
    [MR_FIELD_DAY_OF_YEAR] = "day_of_year(mr_t)",
    [MR_FIELD_ISO_DAY_OF_YEAR] = "week(mr_t) * 7 - 7 + day_of_week(mr_t)",
    [MR_FIELD_WEEKDAY] = "mod(day_of_week(mr_t), 7) + 1",
    [MR_FIELD_ISO_WEEKDAY] = "day_of_week(mr_t)",
    [MR_FIELD_JULIAN] = "date_diff('day', DATE '1970-01-01', CAST(mr_t AS date)) + 2440588",
    [MR_FIELD_HOUR] = "hour(mr_t)",
    [MR_FIELD_HOUR12] = "mod(hour(mr_t) + 11, 12) + 1",
    [MR_FIELD_MINUTE] = "minute(mr_t)",
    [MR_FIELD_SECOND] = "second(mr_t)",
    [MR_FIELD_SECOND_OF_DAY] = "hour(mr_t) * 3600 + minute(mr_t) * 60 + second(mr_t)",
  };
  const char *number = numbers[token->field], *width = mr_templates_number (t, token->width), *text;

  if (token->field == MR_FIELD_FRACTION && token->ordinal == '\0')
    return mr_templates_fill (t, "substr(CAST(mr_t AS varchar), -6, {1})", width, NULL);
  if (number == NULL)
    return NULL;
  if ((token->field == MR_FIELD_YEAR || token->field == MR_FIELD_ISO_YEAR) && token->width < 4)
    number = mr_templates_fill (t, "mod({1}, {2})", number,
                                g_string_chunk_insert_len (t, "1000", 1 + token->width), NULL);
  text = mr_templates_fill (t,
                            token->compact || token->width == 0 ? "CAST({1} AS varchar)"
                            : token->field == MR_FIELD_CENTURY
                                ? "format('%%02d', {1})"
                                : "lpad(CAST({1} AS varchar), {2}, '0')",
                            number, width, NULL);
  if (token->ordinal == '\0')
    return text;
  return mr_templates_fill (t,
                            "{1} || substr('{3}', if(mod({2}, 100) / 10 = 1 OR mod({2}, 10) > 3, "
                            "0, mod({2}, 10)) * 2 + 1, 2)",
                            text, number, token->ordinal == 'T' ? "THSTNDRD" : "thstndrd", NULL);
}

static const char *
spell_named (MrTemplates *t, const MrTimeToken *token)
{
  const char *name;

  if (token->field == MR_FIELD_MERIDIEM)
    name = token->width > 2 ? "if(hour(mr_t) < 12, 'A.M.', 'P.M.')"
                            : "if(hour(mr_t) < 12, 'AM', 'PM')";
  else if (token->field == MR_FIELD_MONTH_NAME)
    name = token->width > 3 ? "date_format(date_trunc('day', mr_t), '%%M')"
                            : "date_format(date_trunc('day', mr_t), '%%b')";
  else if (token->field == MR_FIELD_DAY_NAME)
    name = token->width > 3 ? "date_format(date_trunc('day', mr_t), '%%W')"
                            : "date_format(date_trunc('day', mr_t), '%%a')";
  else
    return NULL;
  if (token->width > 4 && !token->compact)
    name = mr_templates_fill (t, "rpad({1}, 9, ' ')", name, NULL);
  return mr_templates_fill (t,
                            g_ascii_islower (token->text[0])   ? "lower({1})"
                            : g_ascii_islower (token->text[1]) ? "{1}"
                                                               : "upper({1})",
                            name, NULL);
}

static const char *
spell_time_format (MrTemplates *t, const MrExpr *call, const char *format, gboolean utc)
{
  static const char *const in_utc[MR_N_FIELDS] = {
    [MR_FIELD_OFFSET] = "'+00'", [MR_FIELD_ZONE_HOUR] = "'+00'", [MR_FIELD_ZONE_MINUTE] = "'00'"
  };
  MrKind kind = mr_call_arg (call, 0)->type.kind;
  MrTimePattern pattern = { format };
  const char *pieces = "''";
  gboolean timed = kind == MR_KIND_INTERVAL;
  MrTimeToken token;

  for (int n = 0; mr_time_pattern_next (&pattern, &token); n++)
    {
      const char *piece = token.field == MR_FIELD_LITERAL
                              ? quote_piece (t, token.text, token.length)
                          : mr_time_field_is_number (token.field) ? spell_numbered (t, &token)
                                                                  : spell_named (t, &token);

      if (piece == NULL && utc && !token.compact && token.ordinal == '\0')
        piece = in_utc[token.field];
      if (piece == NULL || n == MAX_PIECES
          || (timed && token.field != MR_FIELD_LITERAL && token.field != MR_FIELD_MERIDIEM
              && (token.field < MR_FIELD_HOUR || token.field > MR_FIELD_FRACTION)))
        return NULL;
      pieces = mr_trino_join (t, pieces, ", ", piece);
    }
  return mr_trino_let (
      t, "mr_t",
      timed ? "CAST('1970-01-01 ' || CAST($1.1 AS varchar) AS timestamp(6))"
            : mr_trino_spell_local (t, kind, "$1"),
      *format == '\0'
          ? "CAST(NULL AS varchar)"
          : mr_templates_fill (t, "if(mr_t IS NOT NULL, concat({1}, ''))", pieces, NULL));
}

static const char *
take_literals (MrTemplates *t, const char **items)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (; **items == MR_NUMBER_LITERAL; *items += 2)
    g_string_append_c (text, (*items)[1]);
  return mr_templates_quote (t, text->str);
}

/* mr_w has a digit for each place before the point, or a space. */
static const char *
take_grouping (MrTemplates *t, const char **items)
{
  const char *grouped = NULL;

  for (gint64 place = 1, length; (length = (gint64) strspn (*items, "90")) > 0; place += length)
    {
      grouped = mr_trino_join (t, grouped, " || ',' || ",
                               mr_templates_fill (t, "substr(mr_w, {1}, {2})",
                                                  mr_templates_number (t, place),
                                                  mr_templates_number (t, length), NULL));
      *items += length;
      *items += **items == ',' && strspn (*items + 1, "90") > 0;
    }
  return grouped;
}

/* Digits, with commas, a point, and text before and after them. mr_d has those before the point and
 * those after it. */
static const char *
spell_number_format (MrTemplates *t, const MrExpr *call, const char *text)
{
  g_auto (MrNumberPattern) format = mr_number_pattern_read (text);
  const char *items = format.items->str, *before = take_literals (t, &items), *start = items;
  const char *grouped = take_grouping (t, &items),
             *width = mr_templates_number (t, items - start + 1);
  const char *n_whole = mr_templates_number (t, format.n_whole),
             *n_fraction = mr_templates_number (t, format.n_fraction);
  const char *whole, *fraction = "mr_d[2]", *after, *value;
  gboolean point = *items == '.';

  items += point ? 1 + strspn (items + 1, "90") : 0;
  after = take_literals (t, &items);
  if (grouped == NULL || *items != '\0' || format.refused != NULL || format.n_fraction > 12)
    return NULL;
  if (format.compact)
    fraction = mr_templates_fill (
        t, "rpad(rtrim(mr_d[2], '0'), greatest(length(rtrim(mr_d[2], '0')), {1}), '0')",
        mr_templates_number (t, format.last_zero + 1 - format.n_whole), NULL);
  fraction = mr_templates_fill (t, "if(length(mr_d[1]) > {2}, rpad('', {3}, '##'), {1})", fraction,
                                n_whole, n_fraction, NULL);
  whole = mr_templates_fill (
      t,
      "if(length(mr_d[1]) > {1}, rpad('', {1}, '##'), lpad(lpad(mr_d[1], greatest(if(mr_d[1] = '0' "
      "AND {3} <> '', 0, length(mr_d[1])), {2}), '0'), {1}, ' '))",
      n_whole,
      mr_templates_number (t, format.first_zero >= 0 ? format.n_whole - format.first_zero : 0),
      fraction, NULL);
  whole = mr_templates_fill (t, "if(mr_n < 0, '-', '') || ltrim({1}, ' ,')",
                             mr_trino_let (t, "mr_w", whole, grouped), NULL);
  if (!format.compact)
    whole = mr_templates_fill (t, "lpad({1}, {2}, ' ')", whole, width, NULL);
  value = mr_templates_fill (t, "concat({1}, {2}, '{3}', {4}, {5})", before, whole,
                             point && (format.compact || format.n_fraction > 0) ? "." : "",
                             fraction, after, NULL);
  return mr_trino_let (
      t, "mr_n", mr_trino_cast (t, "$1", mr_type_decimal (38, format.n_fraction)),
      mr_trino_let (t, "mr_d", "split(CAST(abs(mr_n) AS varchar) || '.', '.')", value));
}

static const char *
spell_parsing (MrTemplates *t, const MrExpr *call, const char *format, gboolean utc)
{
  const char *local = mr_trino_spell_reading_by_format (t, "mr_a", format);
  g_autofree char *rest = g_strdup_printf ("” as a date in the format “%s”.", format);

  if (local == NULL)
    return NULL;
  local = mr_trino_let (
      t, "mr_a", "$1",
      mr_templates_fill (
          t, "if(mr_a IS NOT NULL, coalesce({1}, {2}))", local,
          mr_trino_spell_failure (
              t, mr_templates_fill (t, "'Cannot read “' || substr(mr_a, 1, 60) || {1}",
                                    mr_templates_quote (t, rest), NULL)),
          NULL));
  return call->type.kind == MR_KIND_DATE ? mr_trino_cast (t, local, call->type)
                                         : mr_trino_spell_instant (t, local, MR_TRINO_ZONE (utc));
}

/* Only %s and %%. */
static const char *
spell_template (MrTemplates *t, const MrExpr *call, const char *format)
{
  const char *pieces = "''";
  guint next = 1;

  for (const char *p = format; *p != '\0';)
    {
      gsize length = strcspn (p, "%");

      if (length == 0 && p[1] != '%' && (p[1] != 's' || next++ == call->args->len))
        return NULL;
      pieces = mr_trino_join (
          t, pieces, ", ",
          length > 0    ? quote_piece (t, p, length)
          : p[1] == '%' ? "'%%'"
                        : mr_templates_fill (t, "${1}", mr_templates_number (t, next), NULL));
      p += length > 0 ? length : 2;
    }
  return mr_templates_fill (t, "array_join(ARRAY[{1}], '')", pieces, NULL);
}

const char *
mr_trino_spell_format (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *format = mr_call_get_text (call, mr_expr_is_call (call, "format") ? 0 : 1);
  MrKind kind = format != NULL ? mr_call_arg (call, 0)->type.kind : MR_KIND_NULL;

  if (format == NULL)
    return NULL;
  if (mr_expr_is_call (call, "format"))
    return spell_template (t, call, format);
  if (mr_expr_is_call (call, "to_date") || mr_expr_is_call (call, "to_timestamp"))
    return spell_parsing (t, call, format, utc);
  if (!mr_expr_is_call (call, "to_char"))
    return NULL;
  if (kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL)
    return spell_number_format (t, call, format);
  /* A time of day is formatted as an interval. */
  return kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ
                 || (mr_expr_is_call (mr_call_arg (call, 0), "cast")
                     && mr_call_arg (mr_call_arg (call, 0), 0)->type.kind == MR_KIND_TIME)
             ? spell_time_format (t, call, format, utc)
             : NULL;
}
