/* Between Millrace's types and SQLite's declarations. */
#include "drivers/sqlite/mr-sqlite-column.h"

/* The first name of each kind is the one that Millrace declares. A name that holds TEXT keeps
 * SQLite from turning a value such as 1e5 into a number. */
static const struct
{
  const char *name;
  MrKind kind;
} names[] = {
  { "BOOLEAN", MR_KIND_BOOLEAN },
  { "BOOL", MR_KIND_BOOLEAN },
  { "INTEGER", MR_KIND_INTEGER },
  { "DECIMAL", MR_KIND_DECIMAL },
  { "DECIMAL_TEXT", MR_KIND_DECIMAL },
  { "NUMERIC", MR_KIND_DECIMAL },
  { "NUMBER", MR_KIND_DECIMAL },
  { "DEC", MR_KIND_DECIMAL },
  { "MONEY", MR_KIND_DECIMAL },
  { "REAL", MR_KIND_FLOAT },
  { "TEXT", MR_KIND_TEXT },
  { "BLOB", MR_KIND_BYTES },
  { "DATE", MR_KIND_DATE },
  { "TIME", MR_KIND_TIME },
  { "TIMESTAMP", MR_KIND_TIMESTAMP },
  { "DATETIME", MR_KIND_TIMESTAMP },
  { "TIMESTAMP WITHOUT TIME ZONE", MR_KIND_TIMESTAMP },
  { "TIMESTAMPTZ", MR_KIND_TIMESTAMPTZ },
  { "TIMESTAMP WITH TIME ZONE", MR_KIND_TIMESTAMPTZ },
  { "UUID_TEXT", MR_KIND_UUID },
  { "UUID", MR_KIND_UUID },
  { "JSON_TEXT", MR_KIND_JSON },
  { "JSON", MR_KIND_JSON },
};

char *
mr_sqlite_spell_type (MrType type)
{
  if (type.kind == MR_KIND_DECIMAL && type.precision > 0)
    return g_strdup_printf ("%s(%d,%d)",
                            type.precision > MR_DECIMAL_NARROW_DIGITS ? "DECIMAL_TEXT" : "DECIMAL",
                            type.precision, type.scale);
  if (type.kind == MR_KIND_DECIMAL && type.scale != MR_SCALE_ANY)
    return g_strdup_printf ("DECIMAL_SCALE(%d)", type.scale);
  if (type.kind == MR_KIND_TEXT && type.length > 0)
    return g_strdup_printf ("LIMITED_TEXT(%u)", type.length);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (names[i].kind == type.kind)
      return g_strdup (names[i].name);
  return g_strdup ("TEXT");
}

/* Returns: (transfer full): the declared type within @native, in upper case. */
static char *
dup_declared (const char *native)
{
  char *declared = g_ascii_strup (native, -1);
  char *rest = strstr (declared, MR_SQLITE_COLLATE);

  if (rest == NULL)
    rest = strstr (declared, MR_SQLITE_ROWID);
  if (rest != NULL)
    *rest = '\0';
  return declared;
}

/* SQLite's rules for a type name, in SQLite's order. */
static MrKind
guess_kind (const char *declared)
{
  static const struct
  {
    const char *part;
    MrKind kind;
  } rules[] = {
    { "INT", MR_KIND_INTEGER }, { "CHAR", MR_KIND_TEXT },  { "CLOB", MR_KIND_TEXT },
    { "TEXT", MR_KIND_TEXT },   { "BLOB", MR_KIND_BYTES }, { "REAL", MR_KIND_FLOAT },
    { "FLOA", MR_KIND_FLOAT },  { "DOUB", MR_KIND_FLOAT },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    if (strstr (declared, rules[i].part) != NULL)
      return rules[i].kind;
  return MR_KIND_NULL;
}

/* Sizes that no type can have leave @kind without any. */
static MrType
with_sizes (MrKind kind, const char *opening, const char *sizes)
{
  g_autofree char *text = g_strconcat (mr_kind_get_name (kind), opening, sizes, NULL);
  MrType type = mr_type_of (kind);

  mr_type_parse (text, &type, NULL);
  return type;
}

MrType
mr_sqlite_parse_native (const char *native)
{
  g_autofree char *name = dup_declared (native);
  MrKind kind = guess_kind (name);
  char *sizes = name + strcspn (name, "(");

  if (*sizes != '\0')
    *sizes++ = '\0';
  g_strstrip (name);
  if (g_str_equal (name, "LIMITED_TEXT"))
    return with_sizes (MR_KIND_TEXT, "(", sizes);
  if (g_str_equal (name, "DECIMAL_SCALE"))
    return with_sizes (MR_KIND_DECIMAL, "(*,", sizes);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (name, names[i].name))
      kind = names[i].kind;
  return kind == MR_KIND_DECIMAL ? with_sizes (kind, "(", sizes) : mr_type_of (kind);
}

MrAffinity
mr_sqlite_get_affinity (const MrColumn *column)
{
  g_autofree char *declared =
      column->native != NULL ? dup_declared (column->native) : mr_sqlite_spell_type (column->type);
  MrKind kind = guess_kind (declared);

  if (kind == MR_KIND_BYTES || g_ascii_strcasecmp (declared, MR_SQLITE_UNTYPED) == 0)
    return MR_AFFINITY_NONE;
  if (kind == MR_KIND_TEXT)
    return MR_AFFINITY_TEXT;
  return kind == MR_KIND_FLOAT ? MR_AFFINITY_REAL : MR_AFFINITY_NUMERIC;
}

gboolean
mr_sqlite_is_rowid (const MrColumn *column)
{
  return column->native != NULL && g_str_has_suffix (column->native, MR_SQLITE_ROWID);
}

gboolean
mr_sqlite_same_storage (MrType wanted, const MrColumn *existing)
{
  MrType type =
      existing->native != NULL ? mr_sqlite_parse_native (existing->native) : existing->type;
  g_autofree char *wanted_spelling = mr_sqlite_spell_type (wanted);
  g_autofree char *spelling = mr_sqlite_spell_type (type);

  if (wanted.precision > MR_DECIMAL_NARROW_DIGITS
      && mr_sqlite_get_affinity (existing) >= MR_AFFINITY_NUMERIC)
    return FALSE;
  return type.kind == MR_KIND_NULL || g_str_equal (wanted_spelling, spelling);
}
