#include "drivers/document/mr-document-path.h"

#include <libxml/tree.h>

#define EMPTY_NAME "\"\""
#define ITEM_NAME "[]"

static void
step_clear (gpointer data)
{
  MrPathStep *self = data;

  g_free (self->local);
  g_free (self->space);
}

static GArray *
steps_new (void)
{
  GArray *steps = g_array_new (FALSE, TRUE, sizeof (MrPathStep));

  g_array_set_clear_func (steps, step_clear);
  return steps;
}

static gboolean
take_step (const char **text, MrPathStep *step)
{
  const char *p = *text;
  g_autofree char *name = NULL;

  step->is_attribute = *p == '@';
  p += step->is_attribute;
  if (*p == '{')
    {
      const char *end = strchr (p, '}');

      if (end == NULL || (step->space = g_uri_unescape_segment (p + 1, end, NULL)) == NULL)
        return FALSE;
      p = end + 1;
    }
  name = g_strndup (p, strcspn (p, "/="));
  *text = p + strlen (name);
  if (g_str_equal (name, EMPTY_NAME) || g_str_equal (name, ITEM_NAME))
    step->local = g_strdup (*name == '"' ? "" : MR_DOCUMENT_ITEM);
  else if (*name != '\0' && strpbrk (name, "[*#") == NULL && !g_str_equal (name, ".."))
    step->local = g_uri_unescape_string (name, NULL);
  return step->local != NULL && (!step->is_attribute || **text != '/');
}

GArray *
mr_document_path_parse (const char *text, char **out_default, GError **error)
{
  g_autoptr (GArray) steps = steps_new ();
  const char *p = text;
  gboolean well = TRUE;

  if (*p == '/' || (*p == '.' && (p[1] == '\0' || p[1] == '=')))
    p++;
  while (well && *p != '\0' && *p != '=')
    {
      g_array_set_size (steps, steps->len + 1);
      well = take_step (&p, &g_array_index (steps, MrPathStep, steps->len - 1))
             && steps->len <= MR_DOCUMENT_MAX_DEPTH + 1;
      p += *p == '/';
    }
  if (well && *p == '=')
    well = out_default != NULL && (*out_default = g_uri_unescape_string (p + 1, NULL)) != NULL;
  if (!well)
    return mr_fail_null (error, MR_ERROR_SYNTAX,
                         _ ("“%s” is no path. Write names between slashes, and an @ before an "
                            "attribute, as in /order/item/@code."),
                         text);
  return g_steal_pointer (&steps);
}

guint
mr_document_path_count_shared (const GArray *a, const GArray *b)
{
  guint n = 0;

  while (
      n < MIN (a->len, b->len)
      && mr_path_step_equal (&g_array_index (a, MrPathStep, n), &g_array_index (b, MrPathStep, n)))
    n++;
  return n;
}

static void
append_escaped (GString *out, const char *text, const char *reserved)
{
  for (const char *p = text; *p != '\0'; p++)
    if (g_ascii_iscntrl (*p) || strchr (reserved, *p) != NULL)
      g_string_append_printf (out, "%%%02X", (guchar) *p);
    else
      g_string_append_c (out, *p);
}

void
mr_document_path_append (GString *path, const MrPathStep *step)
{
  if (path->len > 0 && path->str[path->len - 1] != '/')
    g_string_append_c (path, '/');
  if (step->is_attribute)
    g_string_append_c (path, '@');
  if (step->space != NULL)
    {
      append_escaped (g_string_append_c (path, '{'), step->space, "%}=");
      g_string_append_c (path, '}');
    }
  if (*step->local == '\0' || g_str_equal (step->local, MR_DOCUMENT_ITEM))
    g_string_append (path, *step->local == '\0' ? EMPTY_NAME : ITEM_NAME);
  else
    append_escaped (path, step->local, *step->local == '.' ? "%/@#{=[*\"." : "%/@#{=[*\"");
}

void
mr_document_path_append_default (GString *path, const char *value)
{
  append_escaped (g_string_append_c (path, '='), value, "%");
}

const char *
mr_document_get_row_path (const MrDatastore *table, MrDocumentFormat format)
{
  const char *path = mr_object_get (table, "path");

  if (path != NULL)
    return path;
  return format == MR_DOCUMENT_XML ? "/rows/row" : "/";
}

/* Returns: the length of the escape _xHHHH_ or _xHHHHHH_ at @text, or 0. */
static gsize
measure_escape (const char *text)
{
  gsize n = g_str_has_prefix (text, "_x") ? strspn (text + 2, "0123456789ABCDEF") : 0;

  return (n == 4 || n == 6) && text[n + 2] == '_' ? n + 3 : 0;
}

/* SQL/XML has this way to spell any name as that of an element. */
static char *
dup_element_name (const char *name)
{
  GString *out = g_string_new (NULL);

  for (const char *p = name; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar character = g_utf8_get_char (p);
      char trial[8] = "a";

      g_unichar_to_utf8 (character, trial + (p != name));
      if (xmlValidateNCName (BAD_CAST trial, 0) == 0 && !g_ascii_isspace (*p)
          && !g_str_has_prefix (p, "_x0") && measure_escape (p) == 0)
        g_string_append_unichar (out, character);
      else
        g_string_append_printf (out, "_x%0*X_", character > 0xffff ? 6 : 4, character);
    }
  return g_string_free (out, FALSE);
}

char *
mr_document_dup_plain_name (const char *local)
{
  GString *out = g_string_new (NULL);

  while (*local != '\0')
    {
      gsize length = measure_escape (local);
      gunichar character = length > 0 ? (gunichar) g_ascii_strtoull (local + 2, NULL, 16) : 0;

      if (character != 0 && g_unichar_validate (character))
        {
          g_string_append_unichar (out, character);
          local += length;
        }
      else
        g_string_append_c (out, *local++);
    }
  return g_string_free (out, FALSE);
}

GArray *
mr_document_parse_column (const MrColumn *column, MrDocumentFormat format, char **out_default,
                          GError **error)
{
  MrPathStep step = { NULL };
  GArray *steps;

  if (column->path != NULL)
    {
      steps = mr_document_path_parse (column->path, out_default, error);
      if (steps == NULL)
        g_prefix_error (error, _ ("Column “%s”: "), column->name);
      return steps;
    }
  step.local =
      format == MR_DOCUMENT_XML ? dup_element_name (column->name) : g_strdup (column->name);
  return g_array_append_val (steps_new (), step);
}
