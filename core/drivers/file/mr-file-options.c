#include "drivers/file/mr-file-options.h"

static gboolean
parse_character (const MrDatastore *datastore, const char *property, char *out, GError **error)
{
  static const struct
  {
    const char *word;
    char character;
  } words[] = {
    { "comma", ',' }, { "semicolon", ';' }, { "tab", '\t' },
    { "\\t", '\t' },  { "pipe", '|' },      { "space", ' ' },
  };
  const char *text = mr_object_get (datastore, property);

  if (text == NULL)
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (text, words[i].word) == 0)
      {
        *out = words[i].character;
        return TRUE;
      }
  if (strlen (text) != 1 || g_ascii_isalnum (*text) || *text == '\r' || *text == '\n')
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The %s of datastore “%s” is “%s”. Set it to one ASCII character that is no "
                       "letter or digit, or to a word such as “tab”."),
                    property, datastore->object.name, text);
  *out = *text;
  return TRUE;
}

static gboolean
parse_characters (MrFileOptions *self, GError **error)
{
  const char *quote = mr_object_get (self->datastore, "quote");

  if (!parse_character (self->datastore, "separator", &self->separator, error))
    return FALSE;
  if (quote != NULL && (*quote == '\0' || g_ascii_strcasecmp (quote, "none") == 0))
    self->quote = 0;
  else if (!parse_character (self->datastore, "quote", &self->quote, error))
    return FALSE;

  if (self->quote == ' ' || (self->quote != 0 && self->quote == self->separator))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The quote of datastore “%s” is a space or its separator. Choose another."),
                    self->datastore->object.name);
  return TRUE;
}

static gboolean
check_encoding (const MrFileOptions *self, GError **error)
{
  g_autoptr (GCharsetConverter) converter = NULL;

  if (self->encoding == NULL)
    return TRUE;
  converter = g_charset_converter_new ("UTF-8", self->encoding, NULL);
  /* A suffix such as //IGNORE would drop characters without a word. */
  if (converter == NULL || strchr (self->encoding, '/') != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Datastore “%s” has the unknown encoding “%s”. “iconv --list” shows the "
                       "known ones."),
                    self->datastore->object.name, self->encoding);
  return TRUE;
}

gboolean
mr_file_options_init (MrFileOptions *self, const MrDatastore *datastore, GError **error)
{
  static const char *const orders[] = { NULL, "dmy", "mdy", "ymd" };
  const MrProperties *properties = datastore->object.properties;

  *self = (MrFileOptions){
    .datastore = datastore,
    .quote = '"',
    .header = mr_properties_get_boolean (properties, "header"),
    .skip = -1,
    .notes = -1,
    .spreadsheet = mr_properties_get_boolean (properties, "spreadsheet"),
    .encoding = mr_properties_get (properties, "encoding"),
    .null = mr_properties_get (properties, "null"),
  };
  self->skips_totals = g_str_equal (mr_properties_get (properties, "total-rows"), "skip");
  self->skips_headers = g_str_equal (mr_properties_get (properties, "repeated-headers"), "skip");
  /* What a mapping wrote is data. */
  if (!datastore->is_shaped && !mr_properties_get_boolean (properties, "generated"))
    {
      self->refuses_total = g_str_equal (mr_properties_get (properties, "total-rows"), "stop");
      self->refuses_header =
          g_str_equal (mr_properties_get (properties, "repeated-headers"), "auto");
    }
  if (self->null != NULL && *self->null == '\0')
    self->null = NULL;
  self->null_length = self->null != NULL ? strlen (self->null) : 0;
  if (mr_properties_is_set (properties, "skip"))
    self->skip = g_ascii_strtoll (mr_properties_get (properties, "skip"), NULL, 10);
  if (mr_properties_is_set (properties, "notes"))
    self->notes = g_ascii_strtoll (mr_properties_get (properties, "notes"), NULL, 10);
  if (mr_properties_is_set (properties, "decimal"))
    self->decimal = g_str_equal (mr_properties_get (properties, "decimal"), "comma") ? ',' : '.';
  for (guint i = MR_DATE_ORDER_DMY; i < G_N_ELEMENTS (orders); i++)
    if (g_strcmp0 (mr_properties_get (properties, "date-order"), orders[i]) == 0)
      self->date_order = i;

  return parse_characters (self, error) && check_encoding (self, error);
}

static char *
shell_word (const char *text)
{
  static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-/";

  return text[strspn (text, plain)] == '\0' ? g_strdup (text) : g_shell_quote (text);
}

char *
mr_file_options_dup_shell_name (const MrFileOptions *self)
{
  return shell_word (self->datastore->object.name);
}

char *
mr_file_options_dup_reverse_command (const MrFileOptions *self)
{
  g_autofree char *connection = mr_datastore_dup_connection (self->datastore);
  g_autofree char *word = shell_word (connection);

  return g_strconcat ("millrace reverse ", word, NULL);
}
