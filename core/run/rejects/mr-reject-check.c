#include "run/rejects/mr-reject-check.h"

#include "base/mr-row-record.h"
#include "run/rejects/mr-rejects.h"

/* A listed reject starts with its id, which follows from its values, its target and its rules. */
#define TARGET 1
#define N_COMPARED 3
#define FILE_NAME 5

typedef struct
{
  MrValue datastore;
  MrRowBag *bag;
  MrRecordBuffer buffer;
  int sign;
  gint64 n_unreadable; /* the rows of files among those taken so far */
} Tally;

static gboolean
take (const MrValue *row, gpointer data, GError **error)
{
  Tally *self = data;
  MrRecord *record;

  if (mr_value_compare (&row[TARGET], &self->datastore) != 0)
    return TRUE;
  if (row[FILE_NAME].kind != MR_KIND_NULL)
    self->n_unreadable += row[MR_REJECTS_COPIES].integer;
  record = mr_row_encode (&self->buffer, row, N_COMPARED, N_COMPARED, N_COMPARED);
  record->count = self->sign * row[MR_REJECTS_COPIES].integer;
  return mr_row_bag_add (self->bag, record, error);
}

static gboolean
count_rest (MrRowBag *bag, MrDifference *difference, GError **error)
{
  const MrRecord *record;

  while (mr_row_bag_next (bag, &record, error))
    {
      if (record == NULL)
        return TRUE;
      *(record->count > 0 ? &difference->missing : &difference->extra) += ABS (record->count);
    }
  return FALSE;
}

gboolean
mr_rejects_compare (const MrProject *project, const MrMapping *mapping, const char *datastore,
                    MrDifference *difference, gint64 *out_unreadable, const MrRunOptions *options,
                    GCancellable *cancellable, GError **error)
{
  Tally self = { mr_value_text (datastore), mr_row_bag_new (MR_ROW_BAG_BUDGET, cancellable),
                 .sign = 1 };
  MrRejectTaker taker = { take, &self };
  gboolean well = mr_rejects_preview (project, mapping, &taker, options, cancellable, error);

  self.sign = -1;
  for (gboolean discarded = FALSE; well && discarded <= TRUE; discarded++)
    {
      self.n_unreadable = 0;
      well = mr_rejects_list (project, mapping->object.name,
                              &(MrRejectFilter){ .discarded = discarded }, &taker, options,
                              cancellable, error);
      if (!discarded)
        *out_unreadable = self.n_unreadable;
    }
  well = well && count_rest (self.bag, difference, error);
  mr_row_bag_free (self.bag);
  g_free (self.buffer.record);
  return well;
}
