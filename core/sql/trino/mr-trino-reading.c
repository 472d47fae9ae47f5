/* Values from text. Trino reads more and other spellings than Millrace, so a pattern takes the text
 * apart first. A function here gives NULL for a text that is no such value. */
#include "sql/mr-time-pattern.h"
#include "sql/trino/mr-trino-spelling.h"

#define NUMBER "[-+]?(?:\\d+[.]?\\d*|[.]\\d+)"

/* Integers, but for the digits of @fraction. */
typedef struct
{
  const char *year, *month, *day, *hour, *minute, *second, *fraction;
} Clock;

static const char *
spell_if_like (MrTemplates *t, const char *text, const char *pattern, const char *value)
{
  return mr_templates_fill (
      t, "if(regexp_like({1}, {2}), {3})", text,
      mr_templates_quote (t, mr_templates_fill (t, "\\A(?:{1})\\z", pattern, NULL)), value, NULL);
}

/* An array with the groups of @pattern, which are all empty if it does not match. */
static const char *
spell_groups (MrTemplates *t, const char *text, const char *pattern, int n_groups)
{
  const char *groups = NULL;

  for (int i = 1; i <= n_groups; i++)
    groups = mr_trino_join (t, groups, "|",
                            mr_templates_fill (t, "$${1}", mr_templates_number (t, i), NULL));
  return mr_templates_fill (
      t, "split(regexp_replace({1}, {2}, '{3}'), '|')", text,
      mr_templates_quote (t, mr_templates_fill (t, "(?s)\\A(?:{1}|.*)", pattern, NULL)), groups,
      NULL);
}

static const char *
spell_number (MrTemplates *t, const char *digits, const char *otherwise)
{
  return digits == NULL ? otherwise
                        : mr_templates_fill (t, "if({1} = '', {2}, CAST({1} AS bigint))", digits,
                                             otherwise, NULL);
}

static const char *
spell_timestamp (MrTemplates *t, const Clock *clock)
{
  return mr_templates_fill (
      t,
      "if({1} BETWEEN 1 AND 9999, TRY_CAST(format('%%04d-%%d-%%d %%d:%%d:%%d.%%s0', {1}, {2}, {3}, "
      "{4}, {5}, {6}, {7}) AS timestamp(6)))",
      clock->year, clock->month, clock->day, clock->hour, clock->minute, clock->second,
      clock->fraction, NULL);
}

/* The groups are 1: year, 2 to 5: month and day, with dashes or without, 6 to 9: the time, 10: am
 * or pm, 11 to 14: the offset, 15: UTC, 16: the name of a zone. */
static const char *
spell_any_moment (MrTemplates *t, const char *text, MrKind kind, gboolean fits, gboolean utc)
{
  const char *pattern =
      mr_templates_fill (t,
                         "(?:(\\d\\d\\d\\d)(?:-(\\d\\d?)-(\\d\\d?)|(\\d\\d)(\\d\\d))(?!\\d) *+){1}"
                         "(?:[Tt]?(\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:[.](\\d{0,6})0*)?)? "
                         "*+(?:([AaPp])[Mm](?![A-Za-z]) *)?)?"
                         "(?:([-+])(\\d\\d?+)(?::?(\\d\\d)(?::(\\d\\d))?)?|([Zz]|[Uu][Tt][Cc]|[Gg]["
                         "Mm][Tt])|([A-Za-z][A-Za-z_-]*/[A-Za-z/_-]+))?\\z",
                         kind == MR_KIND_TIME ? "?" : "", NULL);
  const char *hour = spell_number (t, "mr_g[6]", "0");
  const char *offset =
      mr_templates_fill (t, "if(mr_g[11] = '-', 1, -1) * ({1} * 3600 + {2} * 60 + {3})",
                         spell_number (t, "mr_g[12]", "0"), spell_number (t, "mr_g[13]", "0"),
                         spell_number (t, "mr_g[14]", "0"), NULL);
  Clock clock = { spell_number (t, "mr_g[1]", "if(mr_g[6] <> '', 2000)"),
                  spell_number (t, "mr_g[2] || mr_g[4]", "1"),
                  spell_number (t, "mr_g[3] || mr_g[5]", "1"),
                  "0",
                  spell_number (t, "mr_g[7]", "0"),
                  spell_number (t, "mr_g[8]", "0"),
                  "mr_g[9]" };
  const char *local =
      mr_templates_fill (t,
                         "date_add('hour', CASE WHEN mr_g[10] <> '' THEN if({1} <= 12, mod({1}, "
                         "12) + if(lower(mr_g[10]) = 'p', 12, 0))"
                         " WHEN {1} < 24 OR {1} = 24 AND mr_g[1] <> '' AND rtrim(mr_g[7] || "
                         "mr_g[8] || mr_g[9], '0') = '' THEN {1} END, {2})",
                         hour, spell_timestamp (t, &clock), NULL);
  const char *sound =
      "lpad(mr_g[12], 2, '0') < '16' AND mr_g[13] < '60' AND mr_g[14] < '60'"
      " AND if(mr_g[16] = '', TRUE, at_timezone(with_timezone(mr_m, 'UTC'), mr_g[16]) IS NOT NULL)";
  const char *value = kind == MR_KIND_TIME ? "CAST(substr(CAST(mr_m AS varchar), -15) AS time(6))"
                                           : mr_trino_cast (t, "mr_m", mr_type_of (kind));

  if (kind == MR_KIND_TIMESTAMPTZ)
    value = mr_templates_fill (
        t,
        "if(mr_g[11] || mr_g[15] <> '', with_timezone(date_add('second', {1}, mr_m), 'UTC'), {2})",
        offset,
        mr_trino_spell_instant (t, "mr_m",
                                utc ? "coalesce(nullif(mr_g[16], ''), 'UTC')"
                                    : "coalesce(nullif(mr_g[16], ''), current_timezone())"),
        NULL);
  else if (kind == MR_KIND_TIME)
    sound = mr_trino_join (t, sound, " AND ",
                           "(mr_g[1] <> '' OR mr_g[11] || mr_g[15] || mr_g[16] = '')");
  else if (fits)
    sound = kind == MR_KIND_DATE
                ? "mr_g[11] || mr_g[15] || mr_g[16] = '' AND mr_m = date_trunc('day', mr_m)"
                : "mr_g[11] || mr_g[15] || mr_g[16] = ''";
  return mr_trino_let (t, "mr_g", spell_groups (t, text, pattern, 16),
                       mr_trino_let (t, "mr_m", local,
                                     mr_templates_fill (t, "if(year(mr_m) <= 9999 AND {1}, {2})",
                                                        sound, value, NULL)));
}

/* The usual spelling needs no taking apart. */
static const char *
spell_moment (MrTemplates *t, const char *text, MrKind kind, gboolean fits, gboolean utc)
{
  const char *any = spell_any_moment (t, text, kind, fits, utc);

  if (kind == MR_KIND_TIME || kind == MR_KIND_TIMESTAMPTZ)
    return kind == MR_KIND_TIME && fits ? NULL : any;
  return mr_templates_fill (
      t, "coalesce({1}, {2})",
      spell_if_like (
          t, text,
          kind == MR_KIND_DATE
              ? "(?!0000)\\d\\d\\d\\d-\\d\\d-\\d\\d"
              : "(?!0000)\\d\\d\\d\\d-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d(?:[.]\\d{1,6})?",
          mr_templates_fill (t, "TRY_{1}", mr_trino_cast (t, text, mr_type_of (kind)), NULL)),
      any, NULL);
}

static const char *
spell_float (MrTemplates *t, const char *text)
{
  return mr_templates_fill (
      t, "coalesce({1}, {2})",
      spell_if_like (t, text, NUMBER "(?:[eE][-+]?\\d+)?",
                     mr_trino_let (t, "mr_r",
                                   mr_templates_fill (t, "CAST({1} AS double)", text, NULL),
                                   mr_templates_fill (t,
                                                      "if(is_finite(mr_r) AND (mr_r <> 0 OR NOT "
                                                      "regexp_like({1}, '\\A[^eE]*[1-9]')), mr_r)",
                                                      text, NULL))),
      spell_if_like (
          t, text, "[-+]?[Ii][Nn][Ff](?:[Ii][Nn][Ii][Tt][Yy])?",
          mr_templates_fill (t, "if(starts_with({1}, '-'), -infinity(), infinity())", text, NULL)),
      NULL);
}

const char *
mr_trino_spell_reading (MrTemplates *t, const char *text, MrType type, gboolean fits, gboolean utc)
{
  const char *tried = mr_templates_fill (t, "TRY_{1}", mr_trino_cast (t, text, type), NULL);

  switch (type.kind)
    {
    case MR_KIND_BOOLEAN:
      return mr_templates_fill (t,
                                "CASE WHEN lower({1}) IN ('t', 'tr', 'tru', 'true', 'y', 'ye', "
                                "'yes', 'on', '1') THEN TRUE"
                                " WHEN lower({1}) IN ('f', 'fa', 'fal', 'fals', 'false', 'n', "
                                "'no', 'of', 'off', '0') THEN FALSE END",
                                text, NULL);
    case MR_KIND_INTEGER:
      return spell_if_like (t, text, "[-+]?\\d+", tried);
    case MR_KIND_DECIMAL:
      return fits ? NULL
                  : spell_if_like (t, text, NUMBER "(?:[eE][-+]?\\d\\d?)?",
                                   type.scale == MR_SCALE_ANY ? mr_trino_spell_read_free (t, text)
                                                              : tried);
    case MR_KIND_FLOAT:
      return spell_float (t, text);
    case MR_KIND_UUID:
      return spell_if_like (
          t, text,
          "(?=[^{].*[^}]\\z|\\{.*\\}\\z)\\{?[0-9a-fA-F]{4,4}(?:-?[0-9a-fA-F]{4,4}){7,7}\\}?",
          mr_templates_fill (t, "CAST(from_hex(translate({1}, '{-}', '')) AS uuid)", text, NULL));
    case MR_KIND_DATE:
    case MR_KIND_TIME:
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      return spell_moment (t, text, type.kind, fits, utc);
    default:
      return NULL;
    }
}

static const char *
list_names (MrTemplates *t, const char *const *names, int width, const char *separator)
{
  const char *list = NULL;

  for (; *names != NULL; names++)
    {
      g_autofree char *name = g_ascii_strdown (*names, MIN (width, (int) strlen (*names)));

      list = mr_trino_join (t, list, separator, g_string_chunk_insert (t, name));
    }
  return list;
}

/* With @fixed, digits follow in the format. Returns: (nullable): a pattern with one group. */
static const char *
match_field (MrTemplates *t, const MrTimeToken *token, gboolean fixed)
{
  const char *width = mr_templates_number (t, token->width);

  switch (token->field)
    {
    case MR_FIELD_MONTH_NAME:
    case MR_FIELD_DAY_NAME:
      return mr_templates_fill (
          t, "((?i:{1}))",
          list_names (t, token->field == MR_FIELD_DAY_NAME ? mr_day_names : mr_month_names,
                      token->width, "|"),
          NULL);
    case MR_FIELD_MERIDIEM:
      return token->width == 2 ? "([AaPp])[Mm]" : "([AaPp])[.][Mm][.]";
    case MR_FIELD_YEAR:
    case MR_FIELD_MONTH:
    case MR_FIELD_DAY:
    case MR_FIELD_HOUR:
    case MR_FIELD_HOUR12:
    case MR_FIELD_MINUTE:
    case MR_FIELD_SECOND:
    case MR_FIELD_FRACTION:
      return mr_templates_fill (t, fixed ? "(\\d{{1},{1}})" : "(\\d{1,{2}})(?!\\d){3}", width,
                                token->field == MR_FIELD_FRACTION ? "6" : "9",
                                token->ordinal != '\0' ? "[A-Za-z]{0,2}" : "", NULL);
    default:
      return NULL;
    }
}

/* The text may end before the format does, and go on after it. A separator may be any or none.
 * Returns: (nullable): the pattern. @fields gets the groups. */
static const char *
match_format (MrTemplates *t, const char *format, const char **fields, int *out_n_groups,
              gboolean *out_short_year)
{
  MrTimePattern pattern = { format };
  const char *regex = "\\s*+";
  MrTimeToken token, next;

  while (mr_time_pattern_next (&pattern, &token))
    {
      MrTimePattern ahead = pattern;
      gboolean more = mr_time_pattern_next (&ahead, &next);
      gboolean letter = more && next.field == MR_FIELD_LITERAL && g_ascii_isalpha (*next.text);
      const char *part = match_field (t, &token,
                                      more && !token.compact && token.ordinal == '\0'
                                          && mr_time_field_is_number (next.field));

      if (token.field == MR_FIELD_LITERAL && (*token.text == ' ' || g_ascii_ispunct (*token.text)))
        part = "[ -/:-@\\[-`{-~]?";
      else if (part == NULL || fields[token.field] != NULL)
        return NULL;
      else
        {
          /* Spaces stand in for a letter of the format, such as the T before a time. */
          part =
              mr_templates_fill (t, letter ? "\\s*+{1}(?:\\s++|.?)" : "\\s*+{1}\\s*+", part, NULL);
          pattern = letter ? ahead : pattern;
          fields[token.field] =
              mr_templates_fill (t, "mr_g[{1}]", mr_templates_number (t, ++*out_n_groups), NULL);
          *out_short_year |= token.field == MR_FIELD_YEAR && token.width < 4;
        }
      regex = mr_templates_fill (t, "{1}(?>\\z|{2})", regex, part, NULL);
    }
  return mr_trino_join (t, regex, "", ".*");
}

const char *
mr_trino_spell_reading_by_format (MrTemplates *t, const char *text, const char *format)
{
  const char *fields[MR_N_FIELDS] = { NULL };
  gboolean short_year = FALSE;
  int n_groups = 0;
  const char *pattern = match_format (t, format, fields, &n_groups, &short_year);
  const char *hour12 = fields[MR_FIELD_HOUR12], *meridiem = fields[MR_FIELD_MERIDIEM],
             *name = fields[MR_FIELD_MONTH_NAME];
  Clock clock = { spell_number (t, fields[MR_FIELD_YEAR], "0"),
                  spell_number (t, fields[MR_FIELD_MONTH], "1"),
                  spell_number (t, fields[MR_FIELD_DAY], "1"),
                  spell_number (t, fields[MR_FIELD_HOUR], "0"),
                  spell_number (t, fields[MR_FIELD_MINUTE], "0"),
                  spell_number (t, fields[MR_FIELD_SECOND], "0"),
                  fields[MR_FIELD_FRACTION] != NULL ? fields[MR_FIELD_FRACTION] : "''" };

  if (pattern == NULL || fields[MR_FIELD_YEAR] == NULL
      || (name != NULL && fields[MR_FIELD_MONTH] != NULL)
      || (hour12 != NULL ? fields[MR_FIELD_HOUR] : meridiem) != NULL)
    return NULL;
  /* A short year is the nearest one to 2020. */
  if (short_year)
    clock.year = mr_templates_fill (
        t,
        "({1} + CASE WHEN length({2}) NOT BETWEEN 1 AND 3 THEN 0 WHEN {1} < 70 THEN 2000 WHEN {1} "
        "< 100 THEN 1900 WHEN {1} < 520 THEN 2000 ELSE 1000 END)",
        clock.year, fields[MR_FIELD_YEAR], NULL);
  if (name != NULL)
    clock.month = mr_templates_fill (
        t, "if({1} = '', 1, array_position(ARRAY['{2}'], lower(substr({1}, 1, 3))))", name,
        list_names (t, mr_month_names, 3, "', '"), NULL);
  if (hour12 != NULL)
    clock.hour = mr_templates_fill (t,
                                    "CASE WHEN {1} || {2} = '' THEN 0 WHEN {3} BETWEEN 1 AND 12 "
                                    "THEN mod({3}, 12) + if(lower({2}) = 'p', 12, 0) ELSE -1 END",
                                    hour12, meridiem != NULL ? meridiem : "''",
                                    spell_number (t, hour12, "0"), NULL);
  return mr_trino_let (t, "mr_g", spell_groups (t, text, pattern, n_groups),
                       spell_timestamp (t, &clock));
}
