#include "drivers/mariadb/mr-mariadb-types.h"

#define MAX_PRECISION 65
/* The scale of a decimal that has none of its own. */
#define FREE_SCALE 30
/* The longest VARCHAR that an index takes whole. */
#define MAX_VARCHAR 768
#define UUID_LENGTH 36
#define TINY_LENGTH 63

static const struct
{
  const char *name;
  MrMariadbFamily family;
  MrKind kind;
} natives[] = {
  { "tinyint", MR_MARIADB_INTEGER, MR_KIND_INTEGER },
  { "smallint", MR_MARIADB_INTEGER, MR_KIND_INTEGER },
  { "mediumint", MR_MARIADB_INTEGER, MR_KIND_INTEGER },
  { "int", MR_MARIADB_INTEGER, MR_KIND_INTEGER },
  { "bigint", MR_MARIADB_INTEGER, MR_KIND_INTEGER },
  { "year", MR_MARIADB_YEAR, MR_KIND_INTEGER },
  { "bit", MR_MARIADB_BIT, MR_KIND_INTEGER },
  { "decimal", MR_MARIADB_DECIMAL, MR_KIND_DECIMAL },
  { "float", MR_MARIADB_FLOAT, MR_KIND_FLOAT },
  { "double", MR_MARIADB_DOUBLE, MR_KIND_FLOAT },
  { "char", MR_MARIADB_CHAR, MR_KIND_TEXT },
  { "varchar", MR_MARIADB_TEXT, MR_KIND_TEXT },
  { "tinytext", MR_MARIADB_TEXT, MR_KIND_TEXT },
  { "text", MR_MARIADB_TEXT, MR_KIND_TEXT },
  { "mediumtext", MR_MARIADB_TEXT, MR_KIND_TEXT },
  { "longtext", MR_MARIADB_TEXT, MR_KIND_TEXT },
  { "enum", MR_MARIADB_ENUM, MR_KIND_TEXT },
  { "set", MR_MARIADB_SET, MR_KIND_TEXT },
  { "binary", MR_MARIADB_BINARY, MR_KIND_BYTES },
  { "varbinary", MR_MARIADB_BLOB, MR_KIND_BYTES },
  { "tinyblob", MR_MARIADB_BLOB, MR_KIND_BYTES },
  { "blob", MR_MARIADB_BLOB, MR_KIND_BYTES },
  { "mediumblob", MR_MARIADB_BLOB, MR_KIND_BYTES },
  { "longblob", MR_MARIADB_BLOB, MR_KIND_BYTES },
  { "geometry", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "point", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "linestring", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "polygon", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "multipoint", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "multilinestring", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "multipolygon", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "geometrycollection", MR_MARIADB_GEOMETRY, MR_KIND_BYTES },
  { "date", MR_MARIADB_DATE, MR_KIND_DATE },
  { "time", MR_MARIADB_TIME, MR_KIND_TIME },
  { "datetime", MR_MARIADB_DATETIME, MR_KIND_TIMESTAMP },
  { "timestamp", MR_MARIADB_TIMESTAMP, MR_KIND_TIMESTAMPTZ },
  { "uuid", MR_MARIADB_PACKED, MR_KIND_UUID },
  { "inet4", MR_MARIADB_PACKED, MR_KIND_TEXT },
  { "inet6", MR_MARIADB_PACKED, MR_KIND_TEXT },
};

static MrType
get_decimal_type (guint precision, int scale)
{
  if (precision == MAX_PRECISION && scale == FREE_SCALE)
    return mr_type_of (MR_KIND_DECIMAL);
  return mr_type_decimal (precision <= MR_DECIMAL_MAX_DIGITS ? (int) precision : 0, scale);
}

/* @rest is what follows the brackets. */
static void
refine (MrMariadbNative *self, const char *rest)
{
  gboolean is_bit = self->family == MR_MARIADB_BIT;
  const char *meant = strstr (rest, " as ");

  if (self->size == 1 && (is_bit || g_str_equal (self->name, "tinyint")))
    self->type = mr_type_of (MR_KIND_BOOLEAN);
  else if (is_bit ? self->size == 64 : g_str_equal (self->name, "bigint") && self->is_unsigned)
    self->type = mr_type_decimal (20, 0);
  else if (self->family == MR_MARIADB_DECIMAL)
    self->type = get_decimal_type (self->size, MAX (self->fraction, 0));
  else if (self->type.kind == MR_KIND_TEXT)
    self->type.length = self->size;
  else if (self->family >= MR_MARIADB_TIME && self->family <= MR_MARIADB_TIMESTAMP)
    self->fraction = (int) self->size;
  if (g_str_equal (self->name, "tinytext") || g_str_equal (self->name, "tinyblob"))
    self->size = TINY_LENGTH;
  if (meant != NULL)
    mr_type_parse (meant + strlen (" as "), &self->type, NULL);
}

MrMariadbNative
mr_mariadb_parse_native (const char *native)
{
  MrMariadbNative self = { MR_MARIADB_UNKNOWN, mr_type_of (MR_KIND_TEXT), "", .fraction = -1 };
  gsize length = strcspn (native, "( ");
  const char *bracket = strrchr (native, ')');
  const char *rest = bracket != NULL ? bracket + 1 : native + length;
  const char *collation = strstr (rest, " COLLATE ");
  char *end;

  for (gsize i = 0; i < G_N_ELEMENTS (natives); i++)
    if (strlen (natives[i].name) == length && strncmp (natives[i].name, native, length) == 0)
      {
        self.family = natives[i].family;
        self.type = mr_type_of (natives[i].kind);
        self.name = natives[i].name;
      }
  if (self.family == MR_MARIADB_UNKNOWN)
    return self;
  if (native[length] == '(' && g_ascii_isdigit (native[length + 1]))
    {
      self.size = (guint) g_ascii_strtoull (native + length + 1, &end, 10);
      if (*end == ',')
        self.fraction = (int) MIN (g_ascii_strtoull (end + 1, NULL, 10), MR_DECIMAL_MAX_DIGITS);
    }
  if (collation != NULL)
    {
      collation += strlen (" COLLATE ");
      g_strlcpy (
          self.collation, collation,
          MIN (sizeof self.collation, strspn (collation, G_CSET_a_2_z G_CSET_DIGITS "_") + 1));
    }
  self.is_unsigned = g_str_has_prefix (rest, " unsigned");
  self.zerofill = strstr (rest, " zerofill") != NULL;
  self.counts = strstr (rest, " auto_increment") != NULL;
  refine (&self, rest);
  return self;
}

static char *
spell_decimal (const char *name, MrType type)
{
  return g_strdup_printf ("%s(%d,%d)", name, type.precision > 0 ? type.precision : MAX_PRECISION,
                          type.scale != MR_SCALE_ANY ? type.scale : FREE_SCALE);
}

/* A TIMESTAMP ends in 2038, and a UUID refuses some values, so neither is used. */
static char *
spell_bare (MrType type)
{
  switch (type.kind)
    {
    case MR_KIND_BOOLEAN:
      return g_strdup ("tinyint(1)");
    case MR_KIND_INTEGER:
      return g_strdup ("bigint");
    case MR_KIND_DECIMAL:
      return spell_decimal ("decimal", type);
    case MR_KIND_FLOAT:
      return g_strdup ("double");
    case MR_KIND_BYTES:
      return g_strdup ("longblob");
    case MR_KIND_DATE:
      return g_strdup ("date");
    case MR_KIND_TIME:
      return g_strdup ("time(6)");
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      return g_strdup ("datetime(6)");
    case MR_KIND_UUID:
      return g_strdup_printf ("varchar(%d)", UUID_LENGTH);
    default:
      return type.length > 0 && type.length <= MAX_VARCHAR
                 ? g_strdup_printf ("varchar(%u)", type.length)
                 : g_strdup ("longtext");
    }
}

MrMariadbNative
mr_mariadb_get_native (const MrColumn *column)
{
  g_autofree char *own = column->native == NULL ? spell_bare (column->type) : NULL;
  MrMariadbNative self = mr_mariadb_parse_native (own != NULL ? own : column->native);

  if (own == NULL)
    return self;
  self.type = column->type;
  if (self.family == MR_MARIADB_TEXT)
    g_strlcpy (self.collation, MR_MARIADB_BYTEWISE, sizeof self.collation);
  return self;
}

static char
unescape (char letter)
{
  return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter;
}

GStrv
mr_mariadb_list_members (const char *native)
{
  g_autoptr (GStrvBuilder) members = g_strv_builder_new ();
  const char *p = native + strcspn (native, "(");

  while ((*p == '(' || *p == ',') && p[1] == '\'')
    {
      g_autoptr (GString) member = g_string_new (NULL);

      for (p += 2; *p != '\0' && (*p != '\'' || p[1] == '\''); p++)
        if ((*p == '\\' || *p == '\'') && p[1] != '\0')
          g_string_append_c (member, unescape (*++p));
        else
          g_string_append_c (member, *p);
      g_strv_builder_add (members, member->str);
      p += *p != '\0';
    }
  return g_strv_builder_end (members);
}

char *
mr_mariadb_spell_type (MrType type, MrTableRole role)
{
  g_autofree char *bare = spell_bare (type);
  g_autofree char *upper = g_ascii_strup (bare, -1);

  if (role == MR_TABLE_USER && type.kind == MR_KIND_JSON)
    return g_strdup ("JSON");
  if (role == MR_TABLE_USER && type.kind == MR_KIND_TIMESTAMPTZ)
    return g_strconcat (upper, " COMMENT '" MR_MARIADB_UTC_COMMENT "'", NULL);
  if (role == MR_TABLE_USER && type.kind == MR_KIND_UUID)
    return g_strconcat (upper, " COMMENT '" MR_MARIADB_UUID_COMMENT "'", NULL);
  return g_steal_pointer (&upper);
}

gboolean
mr_mariadb_same_storage (MrType wanted, const MrColumn *existing)
{
  MrMariadbNative held = mr_mariadb_get_native (existing);
  MrMariadbNative own = mr_mariadb_get_native (&(MrColumn){ .type = wanted });

  if (wanted.kind == MR_KIND_JSON || held.type.kind == MR_KIND_JSON)
    return wanted.kind == held.type.kind;
  if (own.family != MR_MARIADB_TEXT)
    return g_str_equal (own.name, held.name) && own.fraction == held.fraction
           && (wanted.kind != MR_KIND_DECIMAL || own.size == held.size)
           && wanted.kind == held.type.kind;
  /* A wide table has LONGTEXT where its rows leave no room for another VARCHAR. */
  return g_str_equal (held.collation, MR_MARIADB_BYTEWISE)
         && (wanted.kind == MR_KIND_UUID) == (held.type.kind == MR_KIND_UUID)
         && (g_str_equal (held.name, "longtext")
             || (g_str_equal (own.name, held.name) && own.size == held.size));
}

char *
mr_mariadb_cast (const char *sql, MrType type)
{
  g_autofree char *name = NULL;

  if (type.kind == MR_KIND_UUID)
    return g_strdup_printf ("LOWER(CAST(%s AS CHAR))", sql);
  if (type.kind == MR_KIND_BOOLEAN || type.kind == MR_KIND_INTEGER)
    name = g_strdup ("SIGNED");
  else if (type.kind == MR_KIND_BYTES)
    name = g_strdup ("BINARY");
  else if (type.kind == MR_KIND_DECIMAL)
    name = spell_decimal ("DECIMAL", mr_type_decimal (0, type.scale));
  else if (mr_mariadb_get_native (&(MrColumn){ .type = type }).family == MR_MARIADB_TEXT)
    name = g_strdup ("CHAR");
  else
    name = mr_mariadb_spell_type (type, MR_TABLE_WORK);
  return g_strdup_printf ("CAST(%s AS %s)", sql, name);
}
