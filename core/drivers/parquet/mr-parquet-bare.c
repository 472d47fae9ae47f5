/* The footer is a FileMetaData in Thrift's compact protocol. Only its schema is rewritten. */
#include "drivers/parquet/mr-parquet-bare.h"

#include "base/mr-scratch-file.h"

#include <errno.h>
#include <unistd.h>

#define BLOCK_BYTES (1 << 16)
#define MAX_FOOTER_BYTES (1 << 28)
#define MAX_DEPTH 16
/* After the footer come its length and the magic, which also starts the file. */
#define TAIL_BYTES 8
#define MAGIC "PAR1"

/* Thrift's types. */
enum
{
  WIRE_STOP,
  WIRE_TRUE,
  WIRE_FALSE,
  WIRE_BYTE,
  WIRE_I16,
  WIRE_I32,
  WIRE_I64,
  WIRE_BINARY = 8,
  WIRE_STRUCT = 12,
};

/* Fields of a SchemaElement, the field of FileMetaData that lists them, and physical types. */
enum
{
  FIELD_TYPE = 1,
  FIELD_LENGTH,
  FIELD_REPETITION,
  FIELD_NAME,
  FIELD_CHILDREN,
  FIELD_SCHEMA = 2,
  TYPE_INT96 = 3,
  TYPE_FIXED = 7,
};

/* Reading past the end gives zeros, and is remembered. */
typedef struct
{
  const char *at, *end;
  gboolean damaged;
} Input;

static guint
take_byte (Input *input)
{
  input->damaged |= input->at == input->end;
  return input->damaged ? 0 : (guint8) *input->at++;
}

static guint64
take_varint (Input *input)
{
  guint64 number = 0;

  for (guint shift = 0, byte = 0x80; byte >= 0x80 && shift < 64; shift += 7)
    number |= (guint64) ((byte = take_byte (input)) & 0x7f) << shift;
  return number;
}

/* Returns: the type of the next field, whose number follows from the last one's in @field. */
static guint
take_field (Input *input, guint64 *field)
{
  guint byte = take_byte (input);

  if (byte != WIRE_STOP)
    *field = byte >> 4 != 0 ? *field + (byte >> 4) : take_varint (input) / 2;
  return byte & 0xf;
}

/* Returns: the value, if it is a number that is not negative. A schema holds no list or float. */
static guint64
take_value (Input *input, guint wire, guint depth)
{
  guint64 field = 0;

  if (wire == WIRE_I16 || wire == WIRE_I32 || wire == WIRE_I64)
    return take_varint (input) / 2;
  if (wire == WIRE_BYTE || wire == WIRE_BINARY)
    for (guint64 n = wire == WIRE_BYTE ? 1 : take_varint (input); n > 0 && !input->damaged; n--)
      take_byte (input);
  else if (wire == WIRE_STRUCT && depth < MAX_DEPTH)
    while ((wire = take_field (input, &field)) != WIRE_STOP)
      take_value (input, wire, depth + 1);
  else
    input->damaged |= wire != WIRE_TRUE && wire != WIRE_FALSE;
  return 0;
}

/* Fields are written in order and without gaps. */
static void
put_number (GString *out, guint64 number)
{
  g_string_append_c (out, 1 << 4 | WIRE_I32);
  for (number *= 2; number >= 0x80; number >>= 7)
    g_string_append_c (out, (char) (number | 0x80));
  g_string_append_c (out, (char) number);
}

static void
strip_element (Input *input, guint *n_columns, GString *out)
{
  const char *start = input->at;
  guint64 values[FIELD_CHILDREN + 1] = { 0 };
  guint64 field = 0;
  char name[16];

  for (guint wire; (wire = take_field (input, &field)) != WIRE_STOP;)
    values[field < G_N_ELEMENTS (values) ? field : 0] = take_value (input, wire, 0);
  if (values[FIELD_CHILDREN] > 0)
    {
      g_string_append_len (out, start, input->at - start);
      return;
    }
  put_number (out, values[FIELD_TYPE] == TYPE_INT96 ? TYPE_FIXED : values[FIELD_TYPE]);
  put_number (out, values[FIELD_TYPE] == TYPE_INT96 ? 12 : values[FIELD_LENGTH]);
  put_number (out, values[FIELD_REPETITION]);
  g_string_append_c (out, 1 << 4 | WIRE_BINARY);
  g_string_append_c (out, (char) g_snprintf (name, sizeof name, "c%u", (*n_columns)++));
  g_string_append_c (g_string_append (out, name), WIRE_STOP);
}

static gboolean
strip_footer (const char *footer, gsize length, GString *out)
{
  Input input = { footer, footer + length, FALSE };
  guint64 field = 0, count;
  guint wire, n_columns = 0;

  while ((wire = take_field (&input, &field)) != WIRE_STOP && field != FIELD_SCHEMA)
    take_value (&input, wire, 0);
  if ((count = take_byte (&input) >> 4) == 0xf)
    count = take_varint (&input);
  g_string_append_len (out, footer, input.at - footer);
  for (; count > 0 && !input.damaged; count--)
    strip_element (&input, &n_columns, out);
  g_string_append_len (out, input.at, input.end - input.at);
  return !input.damaged;
}

static gboolean
fail_damaged (GError **error)
{
  return mr_fail (error, MR_ERROR_IO, _ ("It is damaged. Export it again."));
}

static gboolean
get (int fd, void *bytes, gint64 length, gint64 at, GError **error)
{
  return pread (fd, bytes, (gsize) length, at) == length || fail_damaged (error);
}

static gboolean
put (FILE *copy, const void *bytes, gsize length, gint64 at, GError **error)
{
  return (copy != NULL && fseeko (copy, at, SEEK_SET) == 0 && fwrite (bytes, length, 1, copy) == 1
          && fflush (copy) == 0)
         || mr_fail (error, MR_ERROR_IO,
                     _ ("Cannot copy its times to a temporary file: %s. Free some space, or point "
                        "TMPDIR at a larger disk."),
                     g_strerror (errno));
}

static gboolean
copy_ranges (int fd, const GArray *ranges, FILE *copy, GError **error)
{
  g_autofree char *block = g_malloc (BLOCK_BYTES);
  gint64 at = 0;

  for (guint i = 0; i < ranges->len; i++)
    {
      MrParquetRange range = g_array_index (ranges, MrParquetRange, i);

      if (range.start < 0 || range.length < 0)
        return fail_damaged (error);
      for (at = MAX (at, range.start); at - range.start < range.length;)
        {
          gint64 length = MIN (BLOCK_BYTES, range.length - (at - range.start));

          if (!get (fd, block, length, at, error) || !put (copy, block, (gsize) length, at, error))
            return FALSE;
          at += length;
        }
    }
  return TRUE;
}

static gboolean
copy_footer (int fd, FILE *copy, GError **error)
{
  gint64 end = lseek (fd, -TAIL_BYTES, SEEK_END);
  g_autoptr (GString) bare = g_string_new (NULL);
  g_autofree char *footer = NULL;
  guint32 length, bare_length;

  if (!get (fd, &length, sizeof length, end, error))
    return FALSE;
  if ((length = GUINT32_FROM_LE (length)) == 0 || length > MAX_FOOTER_BYTES)
    return fail_damaged (error);
  footer = g_malloc (length);
  if (!get (fd, footer, length, end - length, error))
    return FALSE;
  if (!strip_footer (footer, length, bare))
    return fail_damaged (error);
  bare_length = GUINT32_TO_LE ((guint32) bare->len);
  g_string_append (g_string_append_len (bare, (char *) &bare_length, sizeof bare_length), MAGIC);
  return put (copy, bare->str, bare->len, end, error);
}

FILE *
mr_parquet_copy_bare (int fd, const GArray *ranges, GError **error)
{
  FILE *copy = mr_scratch_file_open ();

  if (!put (copy, MAGIC, strlen (MAGIC), 0, error) || !copy_ranges (fd, ranges, copy, error)
      || !copy_footer (fd, copy, error))
    g_clear_pointer (&copy, fclose);
  return copy;
}
