#include "plan/target/mr-partitioning.h"

#include "base/mr-error.h"
#include "base/mr-names.h"

#define KIND(name) (1U << MR_KIND_##name)
#define DATED (KIND (DATE) | KIND (TIMESTAMP) | KIND (TIMESTAMPTZ))
#define SIZED (KIND (INTEGER) | KIND (DECIMAL) | KIND (TEXT) | KIND (BYTES))

#define NAME "(\"(?:[^\"]|\"\")+\"|[^\",()]*[^\",()\\s])"
#define FIELD                                                                                      \
  "\\G\\s*(?:(\\w+)\\s*\\(\\s*" NAME "\\s*(?:,\\s*([1-9]\\d{0,8})\\s*)?\\)|" NAME ")\\s*(?:,|$)"

enum
{
  PART_TRANSFORM = 1,
  PART_ARGUMENT,
  PART_SIZE,
  PART_PLAIN,
};

static const struct
{
  const char *name;
  guint kinds;
  gboolean has_size;
} transforms[] = {
  { "year", DATED },
  { "month", DATED },
  { "day", DATED },
  { "hour", KIND (TIMESTAMP) | KIND (TIMESTAMPTZ) },
  { "bucket", DATED | SIZED | KIND (TIME) | KIND (UUID), TRUE },
  { "truncate", SIZED, TRUE },
};

static const char *
fetch (MrPool *pool, const GMatchInfo *match, int part)
{
  const char *text = mr_pool_text (pool, g_match_info_fetch (match, part));

  return text != NULL ? text : "";
}

static const MrColumn *
find_column (const MrDatastore *table, const char *given, GError **error)
{
  g_autoptr (GString) name = g_string_new (given);
  g_autofree char *suggestion = NULL;

  if (*given == '"')
    g_string_replace (g_string_erase (g_string_truncate (name, name->len - 1), 0, 1), "\"\"", "\"",
                      0);
  if (mr_datastore_find_column (table, name->str) != NULL)
    return mr_datastore_find_column (table, name->str);
  suggestion = mr_name_suggest (table->columns, mr_column_get_name, name->str);
  return mr_fail_null (error, MR_ERROR_INVALID, _ ("The column “%s” is not mapped.%s"), name->str,
                       suggestion);
}

static const char *
spell_field (MrPool *pool, const MrDatastore *table, const GMatchInfo *match, GError **error)
{
  const char *transform = fetch (pool, match, PART_TRANSFORM);
  const char *size = fetch (pool, match, PART_SIZE);
  const MrColumn *column = find_column (
      table, fetch (pool, match, *transform != '\0' ? PART_ARGUMENT : PART_PLAIN), error);
  GString *name = mr_pool_string (pool);

  if (column == NULL)
    return NULL;
  g_string_assign (name, mr_pool_text (pool, g_utf8_strdown (column->name, -1)));
  g_string_replace (name, "\"", "\"\"", 0);
  if (*transform == '\0')
    return mr_pool_printf (pool, "\"%s\"", name->str);
  for (gsize i = 0; i < G_N_ELEMENTS (transforms); i++)
    {
      if (g_ascii_strcasecmp (transforms[i].name, transform) != 0
          || transforms[i].has_size != (*size != '\0'))
        continue;
      if ((transforms[i].kinds & 1U << column->type.kind) == 0)
        return mr_fail_null (
            error, MR_ERROR_INVALID,
            _ ("%s() cannot take “%s”, which is of the type %s. Cast it in the mapping."),
            transforms[i].name, column->name, mr_kind_get_name (column->type.kind));
      return mr_pool_printf (pool, "%s(\"%s\"%s%s)", transforms[i].name, name->str,
                             *size != '\0' ? ", " : "", size);
    }
  return NULL;
}

GPtrArray *
mr_partitioning_parse (MrPool *pool, const MrDatastore *table, const char *text, GError **error)
{
  g_autoptr (GRegex) regex = g_regex_new (FIELD, 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GError) failure = NULL;
  GPtrArray *fields = mr_pool_list (pool);
  int end = 0;

  if (g_str_equal (text, "none"))
    return fields;
  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      const char *field = spell_field (pool, table, match, &failure);

      if (field == NULL)
        break;
      g_ptr_array_add (fields, (char *) field);
      g_match_info_fetch_pos (match, 0, NULL, &end);
    }
  if (text[end] == '\0')
    return fields;
  return mr_fail_null (
      error, MR_ERROR_INVALID, _ ("The partitioning of “%s” is “%s”. %s"), table->object.name, text,
      failure != NULL ? failure->message
                      : _ ("List columns, or year(C), month(C), day(C), hour(C), bucket(C, N) "
                           "or truncate(C, N), between commas; or write none."));
}
