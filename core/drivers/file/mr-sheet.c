#include "drivers/file/mr-sheet.h"

#include "base/mr-value.h"
#include "drivers/file/mr-file-format.h"

MrSheet *
mr_sheet_open (const char *path, const MrFileOptions *options, GError **error)
{
  const MrFileFormat *format = mr_file_format_for (options->datastore, path);

  if (format->open_sheet == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The file “%s” is not of the same format as the others of datastore "
                            "“%s”. Narrow the resource."),
                         path, options->datastore->object.name);
  return format->open_sheet (path, options, error);
}

void
mr_sheet_init (MrSheet *self, const char *path)
{
  self->path = g_strdup (path);
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->heads = g_ptr_array_new_with_free_func (g_free);
  self->indexes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

void
mr_sheet_free (MrSheet *self)
{
  g_free (self->path);
  g_ptr_array_unref (self->names);
  g_ptr_array_unref (self->heads);
  g_hash_table_unref (self->indexes);
  self->free (self);
}

/* A header cell may be padded, or wrapped over several lines. */
static char *
dup_tidy_name (const char *name, gsize length)
{
  GString *tidy = g_string_sized_new (length);

  for (gsize i = 0; i < length; i++)
    if (!g_ascii_iscntrl (name[i]))
      g_string_append_c (tidy, name[i]);
    else if (tidy->len > 0 && tidy->str[tidy->len - 1] != ' ')
      g_string_append_c (tidy, ' ');
  return g_strstrip (g_string_free (tidy, FALSE));
}

char *
mr_sheet_dup_name_key (const char *name, gsize length)
{
  g_autofree char *tidy = dup_tidy_name (name, length);
  g_autofree char *folded = NULL;

  if (g_str_is_ascii (tidy))
    return g_ascii_strdown (tidy, -1);
  folded = g_utf8_casefold (tidy, -1);
  return g_utf8_normalize (folded, -1, G_NORMALIZE_NFC);
}

int
mr_sheet_find_column (const MrSheet *self, const char *name)
{
  g_autofree char *key = mr_sheet_dup_name_key (name, strlen (name));

  return GPOINTER_TO_INT (g_hash_table_lookup (self->indexes, key)) - 1;
}

void
mr_sheet_add_column (MrSheet *self, const char *name, gsize length)
{
  g_autofree char *base = dup_tidy_name (name, length);
  char *unique;

  g_ptr_array_add (self->heads, mr_sheet_dup_name_key (name, length));
  if (*base == '\0')
    {
      g_free (base);
      base = g_strdup_printf ("column_%u", self->names->len + 1);
    }
  else
    self->n_named = self->names->len + 1;

  unique = g_strdup (base);
  for (guint n = 2; mr_sheet_find_column (self, unique) >= 0; n++)
    {
      g_free (unique);
      unique = g_strdup_printf ("%s_%u", base, n);
    }
  g_ptr_array_add (self->names, unique);
  g_hash_table_insert (self->indexes, mr_sheet_dup_name_key (unique, strlen (unique)),
                       GUINT_TO_POINTER (self->names->len));
}

gboolean
mr_prefix_line (GError **error, const char *path, gint64 line)
{
  g_prefix_error (error, _ ("File “%s”, line %lld: "), path, (long long) line);
  return FALSE;
}

char *
mr_cell_describe (MrCell self)
{
  MrValue value = { .kind = MR_KIND_TEXT, .length = self.length, .text = self.text };

  return mr_value_describe (&value);
}

gboolean
mr_cell_is_valid (MrCell self)
{
  const char *end = self.text + self.length;
  const char *stop;

  for (const char *at = self.text; !g_utf8_validate_len (at, (gsize) (end - at), &stop);
       at = stop + 1)
    if (*stop != '\0')
      return FALSE;
  return TRUE;
}

char *
mr_sheet_explain_notes (const MrSheet *self, const MrFileOptions *options)
{
  g_autofree char *name = mr_file_options_dup_shell_name (options);

  return g_strdup_printf (
      _ ("File “%s”: the rows from %lld on may be notes, or data. Run “millrace "
         "set %s notes %u” if they are notes, or set 0 and reverse it again."),
      self->path, (long long) self->notes_line, name, self->n_unsure);
}
