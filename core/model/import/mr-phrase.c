/* The text of an expression, with its columns still to be spelled. */
#include "model/import/mr-import.h"

static void
append_text (MrPhrase *self, const char *text)
{
  MrPiece piece = { .text = text };

  g_array_append_val (self->pieces, piece);
}

static void
append_phrase (MrPhrase *self, const MrPhrase *other, MrStanding needed)
{
  if (other->standing < needed)
    append_text (self, "(");
  g_array_append_vals (self->pieces, other->pieces->data, other->pieces->len);
  if (other->standing < needed)
    append_text (self, ")");
}

static void
append_valist (MrImport *import, MrPhrase *self, const char *format, va_list args)
{
  while (*format != '\0')
    {
      gssize length = (gssize) strcspn (format, "%");

      if (length > 0)
        append_text (self, g_string_chunk_insert_len (import->strings, format, length));
      else if (format[1] == 's')
        append_text (self, va_arg (args, const char *));
      else if (format[1] == 'a')
        append_phrase (self, va_arg (args, const MrPhrase *), MR_STANDS_ALONE);
      else
        append_phrase (self, va_arg (args, const MrPhrase *),
                       format[1] == 'c' ? MR_STANDS_BESIDE_AND : MR_STANDS_ANYWHERE);
      format += length > 0 ? length : 2;
    }
}

MrPhrase *
mr_phrase_new (MrImport *import, MrStanding standing, const char *format, ...)
{
  MrPhrase *self = mr_import_new (import, MrPhrase);
  va_list args;

  self->pieces = mr_import_array (import, sizeof (MrPiece));
  self->standing = standing;
  va_start (args, format);
  append_valist (import, self, format, args);
  va_end (args);
  return self;
}

void
mr_phrase_append (MrImport *import, MrPhrase *self, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  append_valist (import, self, format, args);
  va_end (args);
}

MrPhrase *
mr_phrase_of_pin (MrImport *import, MrPin *pin)
{
  MrPhrase *self = mr_phrase_new (import, MR_STANDS_ANYWHERE, "");
  MrPiece piece = { .pin = pin };

  g_array_append_val (self->pieces, piece);
  return self;
}

MrPhrase *
mr_phrase_and (MrImport *import, const GPtrArray *phrases)
{
  MrPhrase *self;

  if (phrases->len == 1)
    return phrases->pdata[0];
  self = mr_phrase_new (import, MR_STANDS_BESIDE_AND, phrases->len == 0 ? "TRUE" : "");
  for (guint i = 0; i < phrases->len; i++)
    mr_phrase_append (import, self, i > 0 ? " AND %c" : "%c", phrases->pdata[i]);
  return self;
}

MrPhrase *
mr_phrase_list (MrImport *import, const GPtrArray *phrases)
{
  MrPhrase *self = mr_phrase_new (import, MR_STANDS_ALONE, "");

  for (guint i = 0; i < phrases->len; i++)
    mr_phrase_append (import, self, i > 0 ? ", %a" : "%a", phrases->pdata[i]);
  return self;
}

MrPin *
mr_phrase_get_pin (const MrPhrase *self)
{
  return self->pieces->len == 1 ? g_array_index (self->pieces, MrPiece, 0).pin : NULL;
}

void
mr_phrase_list_pins (const MrPhrase *self, GPtrArray *pins)
{
  for (guint i = 0; i < self->pieces->len; i++)
    {
      MrPin *pin = g_array_index (self->pieces, MrPiece, i).pin;

      if (pin != NULL && !g_ptr_array_find (pins, pin, NULL))
        g_ptr_array_add (pins, pin);
    }
}

const char *
mr_phrase_get_topic (const MrPhrase *self, const char *fallback)
{
  for (guint i = 0; i < self->pieces->len; i++)
    if (g_array_index (self->pieces, MrPiece, i).pin != NULL)
      return g_array_index (self->pieces, MrPiece, i).pin->name;
  return fallback;
}
