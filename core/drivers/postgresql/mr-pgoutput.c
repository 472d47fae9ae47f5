#include "drivers/postgresql/mr-pgoutput.h"

#include <string.h>

/* As in the server. */
#define MAX_COLUMNS 1664

/* Reading past the end gives zeros, and is remembered. */
typedef struct
{
  const char *at, *end;
  gboolean damaged;
} Input;

MrPgoutputMessage *
mr_pgoutput_message_new (void)
{
  MrPgoutputMessage *self = g_new0 (MrPgoutputMessage, 1);

  self->columns = g_array_new (FALSE, FALSE, sizeof (MrPgoutputColumn));
  self->relations = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->old_row.cells = g_new (MrPgoutputCell, MAX_COLUMNS);
  self->new_row.cells = g_new (MrPgoutputCell, MAX_COLUMNS);
  return self;
}

void
mr_pgoutput_message_free (MrPgoutputMessage *self)
{
  g_array_unref (self->columns);
  g_array_unref (self->relations);
  g_free (self->old_row.cells);
  g_free (self->new_row.cells);
  g_free (self);
}

static inline const char *
take (Input *input, gsize length)
{
  const char *start = input->at;

  if (length > (gsize) (input->end - start))
    {
      input->damaged = TRUE;
      input->at = input->end;
      return NULL;
    }
  input->at += length;
  return start;
}

static inline guint64
take_number (Input *input, gsize size)
{
  const guint8 *bytes = (const guint8 *) take (input, size);
  guint64 number = 0;

  for (gsize i = 0; bytes != NULL && i < size; i++)
    number = number << 8 | bytes[i];
  return number;
}

static const char *
take_string (Input *input)
{
  const char *text = take (input, strnlen (input->at, (gsize) (input->end - input->at)) + 1);

  return text != NULL ? text : "";
}

static inline void
take_content (Input *input, MrPgoutputCell *cell)
{
  cell->length = (guint32) take_number (input, 4);
  cell->bytes = take (input, cell->length);
}

static void
take_row (Input *input, MrPgoutputRow *row)
{
  row->given = TRUE;
  row->n_cells = (guint) take_number (input, 2);
  input->damaged |= row->n_cells > MAX_COLUMNS;
  for (guint i = 0; i < row->n_cells && !input->damaged; i++)
    {
      MrPgoutputCell *cell = &row->cells[i];

      cell->form = (MrPgoutputForm) take_number (input, 1);
      if (cell->form == MR_PGOUTPUT_TEXT || cell->form == MR_PGOUTPUT_BINARY)
        take_content (input, cell);
      else if (cell->form != MR_PGOUTPUT_NULL && cell->form != MR_PGOUTPUT_UNCHANGED)
        input->damaged = TRUE;
    }
}

static void
take_change (Input *input, MrPgoutputMessage *self)
{
  guint64 tag;

  self->old_row.given = self->new_row.given = FALSE;
  self->relation = (guint32) take_number (input, 4);
  tag = take_number (input, 1);
  if (self->kind != MR_PGOUTPUT_INSERT && (tag == 'K' || tag == 'O'))
    {
      take_row (input, &self->old_row);
      if (self->kind == MR_PGOUTPUT_DELETE)
        return;
      tag = take_number (input, 1);
    }
  input->damaged |= tag != 'N' || self->kind == MR_PGOUTPUT_DELETE;
  take_row (input, &self->new_row);
}

static void
take_relation (Input *input, MrPgoutputMessage *self)
{
  guint n_columns;

  self->relation = (guint32) take_number (input, 4);
  take_string (input); /* the schema */
  take_string (input); /* the table */
  take (input, 1);     /* the kind of replica identity */
  n_columns = (guint) take_number (input, 2);
  input->damaged |= n_columns > MAX_COLUMNS;
  g_array_set_size (self->columns, 0);
  for (guint i = 0; i < n_columns && !input->damaged; i++)
    {
      MrPgoutputColumn column;

      column.in_identity = (take_number (input, 1) & 1) != 0;
      column.name = take_string (input);
      column.type = (guint32) take_number (input, 4);
      take (input, 4); /* the type's modifier */
      g_array_append_val (self->columns, column);
    }
}

static void
take_truncation (Input *input, MrPgoutputMessage *self)
{
  guint64 n_relations = take_number (input, 4);

  take (input, 1); /* CASCADE and RESTART IDENTITY */
  g_array_set_size (self->relations, 0);
  for (guint64 i = 0; i < n_relations && !input->damaged; i++)
    {
      guint32 relation = (guint32) take_number (input, 4);

      g_array_append_val (self->relations, relation);
    }
}

gboolean
mr_pgoutput_parse (MrPgoutputMessage *self, const char *bytes, gsize length, GError **error)
{
  Input input = { bytes, bytes + length, FALSE };

  self->kind = (MrPgoutputKind) take_number (&input, 1);
  switch (self->kind)
    {
    case MR_PGOUTPUT_BEGIN:
      self->lsn = take_number (&input, 8);
      self->time = (gint64) take_number (&input, 8);
      self->xid = (guint32) take_number (&input, 4);
      break;
    case MR_PGOUTPUT_COMMIT:
      take (&input, 1 + 8); /* flags, and the start of the record */
      self->lsn = take_number (&input, 8);
      self->time = (gint64) take_number (&input, 8);
      break;
    case MR_PGOUTPUT_INSERT:
    case MR_PGOUTPUT_UPDATE:
    case MR_PGOUTPUT_DELETE:
      take_change (&input, self);
      break;
    case MR_PGOUTPUT_RELATION:
      take_relation (&input, self);
      break;
    case MR_PGOUTPUT_TRUNCATE:
      take_truncation (&input, self);
      break;
    case MR_PGOUTPUT_NOTE:
      take (&input, 1 + 8); /* flags, and its place in the log */
      self->name = take_string (&input);
      take_content (&input, &self->content);
      break;
    case MR_PGOUTPUT_ORIGIN:
      take (&input, 8);
      self->name = take_string (&input);
      break;
    case MR_PGOUTPUT_TYPE:
      take (&input, 4);
      take_string (&input);
      take_string (&input);
      break;
    default:
      input.damaged = TRUE;
    }
  return (!input.damaged && input.at == input.end)
         || mr_fail (error, MR_ERROR_DAMAGED,
                     _ ("The server sent a message of its log that cannot be read. Capture it with "
                        "the module trigger instead."));
}
