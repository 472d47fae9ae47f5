#include "run/alerts/mr-attempt.h"

#include "base/mr-quoting.h"

static gboolean
ends_within_string (const GString *json)
{
  gboolean quoted = FALSE;

  for (gsize i = 0; i < json->len; i++)
    if (json->str[i] == '\\')
      i++;
    else if (json->str[i] == '"')
      quoted = !quoted;
  return quoted;
}

static void
append_json (GString *out, const MrRowCell *cell)
{
  gsize start = out->len;

  if (!ends_within_string (out))
    mr_row_cell_append_json (cell, out);
  else if (cell->text != NULL)
    {
      mr_json_append_text (out, cell->text);
      g_string_erase (g_string_truncate (out, out->len - 1), (gssize) start, 1);
    }
}

static gboolean
append_to_url (GString *out, const MrRowCell *cell, GError **error)
{
  const char *text = cell->text != NULL ? cell->text : "";

  /* The design cannot tell this, as a variable may hold any part of the URL. */
  if (!g_regex_match_simple ("^https?://[^/?#]+[/?]", out->str, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return mr_fail (
        error, MR_ERROR_REFUSED,
        _ ("Parameter “%s” would be part of the host. Put it in the path or the query."),
        cell->name);
  if (strchr (out->str, '?') == NULL && (g_str_equal (text, ".") || g_str_equal (text, "..")))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Parameter “%s” is “%s”, which would lead to another path. Put it in the "
                       "query."),
                    cell->name, text);
  g_string_append_uri_escaped (out, text, NULL, FALSE);
  return TRUE;
}

static gboolean
read_variable (MrAttempt *self, const char *name, MrRowCell *out_cell, GError **error)
{
  *out_cell = (MrRowCell){ name, MR_KIND_TEXT, g_getenv (name) };
  if (out_cell->text == NULL)
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("It needs the environment variable “%s”. Set it, and try again."), name);
  g_ptr_array_add (self->secrets, g_strdup (out_cell->text));
  return TRUE;
}

char *
mr_attempt_fill (MrAttempt *self, const char *template, MrFill how, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);

  for (;;)
    {
      g_autofree char *name = NULL;
      const char *rest;
      const char *start = mr_placeholder_find (template, &name, &rest);
      MrRowCell cell;

      if (start == NULL)
        return g_strconcat (out->str, template, NULL);
      g_string_append_len (out, template, start - template);
      template = rest;
      if (!(*start == '$' ? read_variable (self, name, &cell, error)
                          : mr_row_find (self->call.row, name, &cell, error)))
        return NULL;
      if (how == MR_FILL_JSON)
        append_json (out, &cell);
      else if (how == MR_FILL_TEXT || *start == '$')
        g_string_append (out, cell.text != NULL ? cell.text : "");
      else if (!append_to_url (out, &cell, error))
        return NULL;
    }
}

gboolean
mr_attempt_read (MrAttempt *self, const char *property, char **out_text, GError **error)
{
  const char *template = mr_object_get (self->action, property);

  *out_text = template != NULL ? mr_attempt_fill (self, template, MR_FILL_TEXT, error) : NULL;
  return template == NULL || *out_text != NULL;
}

gboolean
mr_attempt_read_certificate (MrAttempt *self, char **out_path, GError **error)
{
  g_autofree char *path = NULL;

  if (!mr_attempt_read (self, "certificate", &path, error))
    return FALSE;
  *out_path =
      path != NULL ? g_canonicalize_filename (path, mr_project_get_folder (self->project)) : NULL;
  return TRUE;
}

char *
mr_attempt_to_json (const MrAttempt *self)
{
  g_autoptr (GDateTime) moment = g_date_time_new_from_unix_utc (self->call.time / G_USEC_PER_SEC);
  g_autofree char *spelled = g_date_time_format_iso8601 (moment);
  const char *context = self->options->context;
  g_autoptr (GVariant) facts = mr_row_from_pairs (
      (const char *const[]){ "id", "action", "condition", "event", "context", "time", NULL },
      (const char *const[]){ self->call.id, self->action->name, self->call.condition,
                             self->call.event, context != NULL ? context : MR_DEFAULT_CONTEXT,
                             spelled });
  GString *out = g_string_new (NULL);

  mr_row_append_json (facts, out);
  g_string_append (g_string_truncate (out, out->len - 1), ",\"parameters\":");
  mr_row_append_json (self->call.row, out);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}
