#include "drivers/mariadb/binlog/mr-binlog-catalog.h"

#include "drivers/mariadb/mr-mariadb-source.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-resource.h"

#include <zlib.h>

enum
{
  FIELD_NAME,
  FIELD_DECLARED,
  FIELD_TYPE,
  FIELD_CHARSET,
  FIELD_KEY,
  FIELD_SCHEMA,
  FIELD_TABLE,
};

/* The server's tables differ from iconv's in places, so it is asked. */
typedef struct
{
  MrBinlogCharset charset;
  MrBinlogCatalog *catalog;
  char *name;
  const char *unicode; /* (nullable): iconv's name for it */
  gunichar *letters;   /* (nullable): what the first bytes stand for, where no other comes before */
  glong n_letters;
} Charset;

static void
charset_free (gpointer data)
{
  Charset *self = data;

  g_free (self->name);
  g_free (self->letters);
  g_free (self);
}

static GBytes *
parse_hex (const char *digits)
{
  gsize length = strlen (digits) / 2;
  guint8 *bytes = g_malloc (length + 1);

  for (gsize i = 0; i < length; i++)
    bytes[i] = (guint8) (g_ascii_xdigit_value (digits[2 * i]) * 16
                         + g_ascii_xdigit_value (digits[2 * i + 1]));
  return g_bytes_new_take (bytes, length);
}

static GBytes *
ask_for_text (const Charset *self, const char *bytes, guint length, GError **error)
{
  g_autoptr (GString) literal = g_string_new (NULL);
  g_autoptr (GPtrArray) rows = NULL;

  mr_mariadb_append_literal (&(MrValue){ MR_KIND_BYTES, .length = length, .text = bytes }, literal);
  rows = mr_mariadb_fetch (self->catalog->session, error,
                           "SELECT HEX(CONVERT(CONVERT(%s USING %s) USING utf8mb4))", literal->str,
                           self->name);
  return rows != NULL ? parse_hex (((GStrv) rows->pdata[0])[0]) : NULL;
}

static gboolean
decode_bytewise (const Charset *self, MrValue *value, MrBatch *batch)
{
  const guint8 *bytes = (const guint8 *) value->text;
  gboolean same = TRUE;
  guint length = 0;
  char *text;

  for (guint i = 0; i < value->length; i++)
    {
      if (bytes[i] >= self->n_letters)
        return FALSE;
      same &= bytes[i] < 0x80 && self->letters[bytes[i]] == bytes[i];
    }
  if (same)
    return TRUE;
  text = mr_batch_alloc (batch, (gsize) value->length * 3);
  for (guint i = 0; i < value->length; i++)
    length += (guint) g_unichar_to_utf8 (self->letters[bytes[i]], text + length);
  value->text = text;
  value->length = length;
  return TRUE;
}

static gboolean
decode (MrBinlogCharset *charset, MrValue *value, MrBatch *batch, GError **error)
{
  const Charset *self = (Charset *) charset;
  g_autoptr (GBytes) text = NULL;
  char *converted = NULL;
  gsize length;

  if (decode_bytewise (self, value, batch))
    return TRUE;
  if (self->unicode != NULL)
    converted = g_convert (value->text, value->length, "UTF-8", self->unicode, NULL, &length, NULL);
  text = converted != NULL ? g_bytes_new_take (converted, length)
                           : ask_for_text (self, value->text, value->length, error);
  if (text == NULL)
    return FALSE;
  value->text = g_bytes_get_data (text, &length);
  value->length = (guint32) length;
  mr_batch_keep (batch, value);
  return TRUE;
}

static gboolean
learn_letters (Charset *self, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (
      self->catalog->session, error,
      "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = '%s'",
      self->name);
  g_autoptr (GBytes) text = NULL;
  char bytes[256];
  const char *p;

  if (rows == NULL)
    return FALSE;
  self->n_letters = rows->len > 0 && g_str_equal (((GStrv) rows->pdata[0])[0], "1") ? 256 : 128;
  for (guint i = 0; i < sizeof bytes; i++)
    bytes[i] = (char) i;
  if ((text = ask_for_text (self, bytes, (guint) self->n_letters, error)) == NULL)
    return FALSE;
  /* The first is NUL everywhere. */
  p = g_bytes_get_data (text, NULL);
  if (g_utf8_strlen (p + 1, (gssize) g_bytes_get_size (text) - 1) != self->n_letters - 1)
    self->n_letters = 0;
  self->letters = g_new (gunichar, self->n_letters);
  for (glong i = 0; i < self->n_letters; i++, p = g_utf8_next_char (p))
    self->letters[i] = g_utf8_get_char (p);
  return TRUE;
}

static MrBinlogCharset *
get_charset (MrBinlogCatalog *catalog, const char *name, GError **error)
{
  static const char *const unicode[][2] = { { "ucs2", "UCS-2BE" },
                                            { "utf16", "UTF-16BE" },
                                            { "utf16le", "UTF-16LE" },
                                            { "utf32", "UTF-32BE" } };
  Charset *self = g_hash_table_lookup (catalog->charsets, name);

  if (self != NULL)
    return &self->charset;
  self = g_new (Charset, 1);
  *self = (Charset){ { decode }, catalog, g_strdup (name) };
  g_hash_table_insert (catalog->charsets, self->name, self);
  for (gsize i = 0; i < G_N_ELEMENTS (unicode); i++)
    if (g_str_equal (name, unicode[i][0]))
      self->unicode = unicode[i][1];
  return self->unicode != NULL || learn_letters (self, error) ? &self->charset : NULL;
}

/* The catalog shows a question mark for a letter past U+FFFF, and a variable of the type does not.
 */
static GPtrArray *
ask_for_labels (MrMariadb *session, GStrv row, guint n_labels, GError **error)
{
  g_autofree char *schema = mr_mariadb_quote_name (row[FIELD_SCHEMA]);
  g_autofree char *table = mr_mariadb_quote_name (row[FIELD_TABLE]);
  g_autofree char *name = mr_mariadb_quote_name (row[FIELD_NAME]);
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (
      session, error,
      "BEGIN NOT ATOMIC DECLARE v TYPE OF %s.%s.%s; DECLARE r LONGTEXT DEFAULT '';"
      " FOR i IN 1 .. %u DO SET v = %s; SET r = CONCAT(r, HEX(CONVERT(v USING utf8mb4)), ',');"
      " END FOR; SELECT r; END",
      schema, table, name, n_labels,
      g_str_equal (row[FIELD_DECLARED], "set") ? "1 << (i - 1)" : "i");
  g_auto (GStrv) digits = rows != NULL ? g_strsplit (((GStrv) rows->pdata[0])[0], ",", -1) : NULL;
  GPtrArray *labels;

  if (rows == NULL)
    return NULL;
  labels = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  for (guint i = 0; i < n_labels && digits[i] != NULL; i++)
    g_ptr_array_add (labels, parse_hex (digits[i]));
  return labels;
}

static gboolean
add_column (MrBinlogCatalog *self, MrBinlogTable *table, GStrv row, GError **error)
{
  MrBinlogColumn *column = mr_binlog_column_new (row[FIELD_NAME], row[FIELD_DECLARED]);
  const char *charset = row[FIELD_CHARSET];

  g_ptr_array_add (table->columns, column);
  column->is_unsigned = strstr (row[FIELD_TYPE], " unsigned") != NULL;
  column->is_text = *charset != '\0' && !g_str_equal (charset, "binary");
  column->is_unique = *row[FIELD_KEY] == '1';
  if (g_str_equal (column->declared, "enum") || g_str_equal (column->declared, "set"))
    {
      g_auto (GStrv) members = mr_mariadb_list_members (row[FIELD_TYPE]);

      column->labels = ask_for_labels (self->session, row, g_strv_length (members), error);
      return column->labels != NULL;
    }
  return !column->is_text || g_str_has_prefix (charset, "utf8")
         || (column->charset = get_charset (self, charset, error)) != NULL;
}

/* Plain indexes, checks and the table's options have no bearing on its rows. */
static guint32
hash_definition (guint32 hash, const char *definition)
{
  g_autoptr (GRegex) idle =
      g_regex_new (",\n  (KEY |CONSTRAINT \"(?:[^\"]|\"\")*\" CHECK ).*?(?=,?\n)|\n[)] ENGINE.*",
                   G_REGEX_RAW, 0, NULL);
  g_autofree char *rest = g_regex_replace_literal (idle, definition, -1, 0, "", 0, NULL);

  return (guint32) crc32 (hash, (const Bytef *) rest, (uInt) strlen (rest));
}

static gboolean
add_table (MrBinlogCatalog *self, const MrLogRequest *request, guint index, GError **error)
{
  const MrLogTable *wanted = &request->tables[index];
  const char *resource = mr_datastore_get_resource (wanted->datastore);
  g_autofree char *definition = mr_mariadb_dup_definition (self->session, resource, error);
  g_autoptr (GPtrArray) rows = NULL;
  MrBinlogTable *table;

  if (definition == NULL)
    return FALSE;
  rows = mr_mariadb_fetch_about (
      self->session, resource,
      "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, CHARACTER_SET_NAME, COLUMN_NAME IN ("
      "SELECT COLUMN_NAME FROM information_schema.STATISTICS"
      " WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table AND NON_UNIQUE = 0),"
      " IF(@@lower_case_table_names, LOWER(TABLE_SCHEMA), TABLE_SCHEMA),"
      " IF(@@lower_case_table_names, LOWER(TABLE_NAME), TABLE_NAME)"
      " FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table"
      " ORDER BY ORDINAL_POSITION",
      error);
  if (rows == NULL)
    return FALSE;
  if (rows->len == 0)
    return mr_fail (error, MR_ERROR_GAP, _ ("“%s” was altered or made anew"),
                    wanted->datastore->object.name);
  table = mr_binlog_table_new (index, wanted, ((GStrv) rows->pdata[0])[FIELD_SCHEMA],
                               ((GStrv) rows->pdata[0])[FIELD_TABLE]);
  table->whole |= request->peer != NULL;
  g_ptr_array_add (self->tables, table);
  self->shape = hash_definition (self->shape, definition);
  for (guint i = 0; i < rows->len; i++)
    if (!add_column (self, table, rows->pdata[i], error))
      return FALSE;
  return TRUE;
}

MrBinlogCatalog *
mr_binlog_catalog_new (MrMariadb *session, const MrLogRequest *request, GError **error)
{
  g_autoptr (MrBinlogCatalog) self = g_new0 (MrBinlogCatalog, 1);

  self->tables = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_binlog_table_free);
  self->session = session;
  self->charsets = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, charset_free);
  for (guint i = 0; i < request->n_tables; i++)
    if (!add_table (self, request, i, error))
      return NULL;
  return g_steal_pointer (&self);
}

void
mr_binlog_catalog_free (MrBinlogCatalog *self)
{
  g_ptr_array_unref (self->tables);
  g_hash_table_unref (self->charsets);
  g_free (self);
}
