#include "drivers/postgresql/mr-postgresql-changes.h"

#include "base/mr-decimal.h"
#include "base/mr-names.h"
#include "drivers/postgresql/mr-postgresql-ask.h"
#include "drivers/postgresql/mr-postgresql-value.h"

/* Where a column of a table is in the rows of one of its leaves. */
typedef struct
{
  guint cell;
  Oid type;
  gboolean in_old_rows;
} Source;

/* A leaf, as it was defined when the changes that follow were made. */
typedef struct
{
  guint table;
  guint n_cells;
  gboolean complete;   /* it has each column */
  gboolean identified; /* its old rows have what the subscriber needs of them */
  Source sources[];
} Relation;

gboolean
mr_postgresql_position_parse (MrPostgresqlPosition *self, const char *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", 0);
  guint n_words = g_strv_length (words);

  if (n_words != 3 && n_words != 5)
    return FALSE;
  self->lsn = mr_postgresql_parse_lsn (words[0]);
  self->time = g_ascii_strtoll (words[1], NULL, 10);
  mr_set_string (&self->shape, words[2]);
  self->horizon = n_words == 5 ? mr_postgresql_parse_lsn (words[3]) : 0;
  mr_set_string (&self->snapshot, n_words == 5 ? words[4] : NULL);
  return self->lsn != 0 && (n_words == 3 || strchr (self->snapshot, ':') != NULL);
}

char *
mr_postgresql_position_to_string (const MrPostgresqlPosition *self)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, MR_LSN_FORMAT " %" G_GINT64_FORMAT " %s", MR_LSN_PARTS (self->lsn),
                   self->time, self->shape);
  if (self->lsn < self->horizon)
    g_string_append_printf (text, " " MR_LSN_FORMAT " %s", MR_LSN_PARTS (self->horizon),
                            self->snapshot);
  return g_string_free (text, FALSE);
}

/* A snapshot is "xmin:xmax:running,running". The log gives only the low half of a number. */
static gboolean
shows (const char *snapshot, guint32 xid)
{
  char *rest;
  guint32 xmax = (guint32) g_ascii_strtoull (strchr (snapshot, ':') + 1, &rest, 10);

  while (*rest != '\0' && g_ascii_isdigit (rest[1]))
    if ((guint32) g_ascii_strtoull (rest + 1, &rest, 10) == xid)
      return FALSE;
  return (gint32) (xid - xmax) < 0;
}

MrPostgresqlChanges *
mr_postgresql_changes_new (const MrLogRequest *request, const char *connection)
{
  MrPostgresqlChanges *self = g_new0 (MrPostgresqlChanges, 1);
  guint width = 0;

  for (guint i = 0; i < request->n_tables; i++)
    width = MAX (width, request->tables[i].columns->len);
  self->request = request;
  self->connection = connection;
  self->leaves = g_hash_table_new (NULL, NULL);
  self->domains = g_hash_table_new (NULL, NULL);
  self->message = mr_pgoutput_message_new ();
  self->relations = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->text = mr_batch_new (0);
  self->old_row = g_new0 (MrValue, width);
  self->new_row = g_new0 (MrValue, width);
  return self;
}

void
mr_postgresql_changes_free (MrPostgresqlChanges *self)
{
  g_free (self->position.shape);
  g_free (self->position.snapshot);
  g_hash_table_unref (self->leaves);
  g_hash_table_unref (self->domains);
  mr_pgoutput_message_free (self->message);
  g_hash_table_unref (self->relations);
  mr_batch_free (self->text);
  g_free (self->old_row);
  g_free (self->new_row);
  g_free (self);
}

gboolean
mr_postgresql_changes_fail_restored (const MrPostgresqlChanges *self, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP,
                  _ ("“%s” or the target was restored, or a full sync was left unfinished"),
                  self->connection);
}

gboolean
mr_postgresql_changes_pass (MrPostgresqlChanges *self, guint64 lsn, GError **error)
{
  if (self->in_transaction)
    return TRUE;
  self->quiet = MAX (self->quiet, lsn);
  return !self->unproven || self->quiet < self->position.lsn
         || mr_postgresql_changes_fail_restored (self, error);
}

static void
begin (MrPostgresqlChanges *self)
{
  const MrPgoutputMessage *message = self->message;
  const MrPostgresqlPosition *position = &self->position;

  self->in_transaction = TRUE;
  self->commit = message->lsn;
  self->given = self->echoing = FALSE;
  self->skipping =
      self->unproven || message->lsn < self->quiet
      || (message->lsn < position->horizon && shows (position->snapshot, message->xid));
}

static gboolean
commit (MrPostgresqlChanges *self, GError **error)
{
  const MrPgoutputMessage *message = self->message;

  self->in_transaction = FALSE;
  if (self->given)
    {
      self->position.lsn = message->lsn;
      self->position.time = message->time;
    }
  self->unproven &= message->lsn != self->position.lsn || message->time != self->position.time;
  return mr_postgresql_changes_pass (self, message->lsn, error);
}

static int
find_table (const MrPostgresqlChanges *self, guint32 leaf)
{
  gpointer table;

  return g_hash_table_lookup_extended (self->leaves, GUINT_TO_POINTER (leaf), NULL, &table)
             ? GPOINTER_TO_INT (table)
             : -1;
}

static gboolean
find_source (const MrPostgresqlChanges *self, const MrColumn *column, Source *out_source)
{
  for (guint i = 0; i < self->message->columns->len; i++)
    {
      const MrPgoutputColumn *each = &g_array_index (self->message->columns, MrPgoutputColumn, i);
      gpointer base;

      if (!g_str_equal (each->name, column->name))
        continue;
      *out_source = (Source){ i, each->type, each->in_identity };
      while ((base = g_hash_table_lookup (self->domains, GUINT_TO_POINTER (out_source->type)))
             != NULL)
        out_source->type = GPOINTER_TO_UINT (base);
      return TRUE;
    }
  return FALSE;
}

static void
define (MrPostgresqlChanges *self)
{
  int index = find_table (self, self->message->relation);
  const MrLogTable *table = &self->request->tables[MAX (index, 0)];
  gboolean whole = table->n_identity == 0 || self->request->peer != NULL;
  Relation *relation;

  /* One that is not known may be a new partition. */
  self->doubted |= self->commit >= self->surveyed;
  if (index < 0)
    return;
  relation = g_malloc0 (sizeof *relation + table->columns->len * sizeof (Source));
  *relation = (Relation){ (guint) index, self->message->columns->len, TRUE, TRUE };
  for (guint i = 0; i < table->columns->len; i++)
    {
      relation->complete &= find_source (self, table->columns->pdata[i], &relation->sources[i]);
      relation->identified &=
          relation->sources[i].in_old_rows || (!whole && i >= table->n_identity);
    }
  g_hash_table_insert (self->relations, GUINT_TO_POINTER (self->message->relation), relation);
}

/* Money prints as its locale likes, but always with all its digits. */
static gboolean
decode_money (const MrPostgresqlChanges *self, const MrPgoutputCell *cell, MrType type,
              MrValue *out_value, GError **error)
{
  MrDecimal amount = { 0, (int) self->money_scale };
  gboolean negative = FALSE;
  MrScratch scratch;
  MrValue value;

  for (guint32 i = 0; i < cell->length; i++)
    if (g_ascii_isdigit (cell->bytes[i]) && amount.digits <= G_MAXINT64)
      amount.digits = amount.digits * 10 + (cell->bytes[i] - '0');
    else
      negative |= cell->bytes[i] == '-' || cell->bytes[i] == '(';
  amount.digits = negative ? -amount.digits : amount.digits;
  value = mr_value_decimal (amount);
  return mr_value_fit (&value, type, &scratch, out_value, error);
}

/* Decoding takes a binary value to be as long as its type says. */
static gboolean
is_whole (const MrPgoutputCell *cell, Oid type)
{
  static const guint8 sizes[] = {
    [MR_OID_BOOL] = 1,   [MR_OID_INT2] = 2,      [MR_OID_INT4] = 4,        [MR_OID_OID] = 4,
    [MR_OID_FLOAT4] = 4, [MR_OID_DATE] = 4,      [MR_OID_INT8] = 8,        [MR_OID_FLOAT8] = 8,
    [MR_OID_TIME] = 8,   [MR_OID_TIMESTAMP] = 8, [MR_OID_TIMESTAMPTZ] = 8, [MR_OID_INTERVAL] = 16,
    [MR_OID_UUID] = 16
  };

  if (type == MR_OID_NUMERIC)
    return cell->length >= 8 && cell->length == 8 + 2 * mr_postgresql_get (cell->bytes, 2);
  if (type < G_N_ELEMENTS (sizes) && sizes[type] != 0)
    return cell->length == sizes[type];
  return type != MR_OID_JSONB || cell->length > 0;
}

static gboolean
decode_cell (MrPostgresqlChanges *self, const MrPgoutputCell *cell, Oid type,
             const MrColumn *column, MrValue *out_value, GError **error)
{
  if (cell->form == MR_PGOUTPUT_UNCHANGED || cell->form == MR_PGOUTPUT_NULL)
    {
      *out_value =
          (MrValue){ .kind = cell->form == MR_PGOUTPUT_NULL ? MR_KIND_NULL : MR_LOG_UNCHANGED };
      return cell->form != MR_PGOUTPUT_NULL || !column->required
             || mr_fail (error, MR_ERROR_MISFIT,
                         _ ("It is NULL, but is declared to be required. If the table has changed, "
                            "run “millrace reverse”."));
    }
  if (type == MR_OID_MONEY && mr_kind_is_number (column->type.kind))
    return decode_money (self, cell, column->type, out_value, error);
  /* A query prints what it reads as text, with these spelled out. */
  if (type == MR_OID_BOOL && column->type.kind == MR_KIND_TEXT && cell->form == MR_PGOUTPUT_TEXT)
    {
      *out_value = mr_value_text (cell->length > 0 && cell->bytes[0] == 't' ? "true" : "false");
      return TRUE;
    }
  return mr_postgresql_decode (type, cell->form == MR_PGOUTPUT_BINARY, cell->bytes, cell->length,
                               column->type, self->text, out_value, error);
}

static void
keep_misfit (MrPostgresqlChanges *self, GError *failure, MrValue *out_value)
{
  *out_value = mr_value_text (failure->message);
  mr_batch_keep (self->text, out_value);
  out_value->kind = MR_LOG_MISFIT;
  g_error_free (failure);
}

static gboolean
fail_mismatch (const MrLogTable *table, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("the log of “%s” does not match its columns"),
                  table->datastore->object.name);
}

static gboolean
decode_row (MrPostgresqlChanges *self, const Relation *relation, const MrPgoutputRow *row,
            guint n_columns, MrValue *out_row, GError **error)
{
  const MrLogTable *table = &self->request->tables[relation->table];
  const MrPgoutputRow *old_row = &self->message->old_row;

  if (row->n_cells != relation->n_cells)
    return fail_mismatch (table, error);
  for (guint i = 0; i < n_columns; i++)
    {
      const Source *source = &relation->sources[i];
      const MrPgoutputCell *cell = &row->cells[source->cell];
      GError *failure = NULL;

      if (cell->form == MR_PGOUTPUT_UNCHANGED && old_row->given && source->in_old_rows)
        cell = &old_row->cells[source->cell];
      if (cell->form == MR_PGOUTPUT_UNCHANGED && (row == old_row || i < table->n_identity))
        return mr_fail (error, MR_ERROR_GAP, _ ("the log of “%s” leaves out a long value"),
                        table->datastore->object.name);
      if (cell->form == MR_PGOUTPUT_BINARY && !is_whole (cell, source->type))
        return fail_mismatch (table, error);
      if (!decode_cell (self, cell, source->type, table->columns->pdata[i], &out_row[i], &failure))
        keep_misfit (self, failure, &out_row[i]);
    }
  return TRUE;
}

static gboolean
give_change (MrPostgresqlChanges *self, const Relation *relation, MrLogSink *sink, GError **error)
{
  const MrPgoutputMessage *message = self->message;
  const MrLogTable *table = &self->request->tables[relation->table];
  gboolean whole = table->n_identity == 0 || self->request->peer != NULL;
  const MrValue *new_row = message->new_row.given ? self->new_row : NULL;
  const MrValue *old_row = message->kind == MR_PGOUTPUT_UPDATE ? new_row : NULL;

  if (!relation->complete)
    return mr_fail (error, MR_ERROR_GAP, _ ("the columns of “%s” were altered"),
                    table->datastore->object.name);
  if (message->kind != MR_PGOUTPUT_INSERT
      && (!relation->identified || (whole && !message->old_row.given)))
    return mr_fail (error, MR_ERROR_GAP, _ ("the replica identity of “%s” was altered"),
                    table->datastore->object.name);
  mr_batch_clear (self->text);
  if (message->old_row.given)
    {
      old_row = self->old_row;
      if (!decode_row (self, relation, &message->old_row,
                       whole ? table->columns->len : table->n_identity, self->old_row, error))
        return FALSE;
    }
  return (new_row == NULL
          || decode_row (self, relation, &message->new_row, table->columns->len, self->new_row,
                         error))
         && sink->change (sink, relation->table, old_row, new_row, error);
}

static guint
count_leaves (const MrPostgresqlChanges *self, guint table)
{
  GHashTableIter iter;
  gpointer index;
  guint count = 0;

  for (g_hash_table_iter_init (&iter, self->leaves); g_hash_table_iter_next (&iter, NULL, &index);)
    count += GPOINTER_TO_UINT (index) == table;
  return count;
}

static guint
count_truncated (const MrPostgresqlChanges *self, guint table)
{
  const GArray *relations = self->message->relations;
  guint count = 0;

  for (guint i = 0; i < relations->len; i++)
    count += find_table (self, g_array_index (relations, guint32, i)) == (int) table;
  return count;
}

static gboolean
give_truncation (MrPostgresqlChanges *self, MrLogSink *sink, gboolean *out_left, GError **error)
{
  for (guint i = 0; i < self->request->n_tables; i++)
    {
      guint count = count_truncated (self, i);

      if (count == 0)
        continue;
      if ((*out_left = sink == NULL))
        return TRUE;
      self->given = TRUE;
      if (count < count_leaves (self, i))
        return mr_fail (error, MR_ERROR_GAP, _ ("a partition of “%s” was truncated"),
                        self->request->tables[i].datastore->object.name);
      if (!sink->truncate (sink, i, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_from_peer (const MrPostgresqlChanges *self)
{
  const MrPgoutputCell *origin = &self->message->content;
  const char *peer = self->request->peer;

  return peer != NULL && g_str_equal (self->message->name, MR_POSTGRESQL_ORIGIN_NOTE)
         && origin->length == strlen (peer) && memcmp (origin->bytes, peer, origin->length) == 0;
}

gboolean
mr_postgresql_changes_take (MrPostgresqlChanges *self, const char *bytes, gsize length,
                            MrLogSink *sink, gboolean *out_left, GError **error)
{
  const MrPgoutputMessage *message = self->message;
  const Relation *relation;

  *out_left = FALSE;
  if (!mr_pgoutput_parse (self->message, bytes, length, error))
    return FALSE;
  switch (message->kind)
    {
    case MR_PGOUTPUT_BEGIN:
      begin (self);
      return TRUE;
    case MR_PGOUTPUT_COMMIT:
      return commit (self, error);
    case MR_PGOUTPUT_RELATION:
      define (self);
      return TRUE;
    case MR_PGOUTPUT_NOTE:
      self->echoing |= is_from_peer (self);
      return TRUE;
    case MR_PGOUTPUT_TRUNCATE:
      return self->skipping || give_truncation (self, sink, out_left, error);
    case MR_PGOUTPUT_INSERT:
    case MR_PGOUTPUT_UPDATE:
    case MR_PGOUTPUT_DELETE:
      relation = g_hash_table_lookup (self->relations, GUINT_TO_POINTER (message->relation));
      if (self->skipping || relation == NULL || (*out_left = sink == NULL))
        return TRUE;
      self->given = TRUE;
      sink->is_echo = self->echoing;
      return give_change (self, relation, sink, error);
    default:
      return TRUE;
    }
}
