#include "run/target/mr-owner-ledger.h"

struct _MrOwnerLedger
{
  MrSession *session;
  gboolean only_looks;
  MrBatch *rows;     /* (nullable): as they were found */
  GHashTable *about; /* a target -> a GPtrArray of its rows among those */
  MrBatch *added;    /* still to be written */
};

MrOwnerLedger *
mr_owner_ledger_new (MrSession *session, gboolean only_looks)
{
  MrOwnerLedger *self = g_new0 (MrOwnerLedger, 1);

  self->session = session;
  self->only_looks = only_looks;
  self->about =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  self->added = mr_batch_new (MR_N_OWNER_COLUMNS);
  return self;
}

void
mr_owner_ledger_free (MrOwnerLedger *self)
{
  mr_batch_free (self->rows);
  g_hash_table_unref (self->about);
  mr_batch_free (self->added);
  g_free (self);
}

void
mr_owner_ledger_add (MrOwnerLedger *self, const MrValue *row)
{
  mr_batch_copy_row (self->added, row);
}

gboolean
mr_owner_ledger_write (MrOwnerLedger *self, GError **error)
{
  gboolean done = self->added->n_rows == 0
                  || mr_own_table_insert (&mr_owner_table, self->session, self->added, error);

  mr_batch_clear (self->added);
  return done;
}

static MrBatch *
select_owners (const MrOwnerLedger *self, const char *condition, GError **error)
{
  g_autoptr (GError) failure = NULL;
  MrBatch *owners;

  if (!self->only_looks && !mr_own_table_create (&mr_owner_table, self->session, error))
    return NULL;
  owners = mr_own_table_select (&mr_owner_table, self->session, condition, &failure);
  if (self->only_looks && g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    return mr_batch_new (MR_N_OWNER_COLUMNS);
  if (owners == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return owners;
}

MrBatch *
mr_owner_ledger_select (MrOwnerLedger *self, const char *condition, GError **error)
{
  return mr_owner_ledger_write (self, error) ? select_owners (self, condition, error) : NULL;
}

static gboolean
read_all (MrOwnerLedger *self, GError **error)
{
  self->rows = select_owners (self, NULL, error);
  for (guint i = 0; self->rows != NULL && i < self->rows->n_rows; i++)
    {
      MrValue *row = mr_batch_get_row (self->rows, i);
      g_autofree char *target = mr_value_to_string (&row[MR_OWNER_TARGET]);
      GPtrArray *rows;

      if (target == NULL)
        continue;
      if ((rows = g_hash_table_lookup (self->about, target)) == NULL)
        g_hash_table_insert (self->about, g_steal_pointer (&target), rows = g_ptr_array_new ());
      g_ptr_array_add (rows, row);
    }
  return self->rows != NULL;
}

MrBatch *
mr_owner_ledger_look_up (MrOwnerLedger *self, const char *target, GError **error)
{
  const GPtrArray *rows;
  MrBatch *owners;

  if (self->rows == NULL && !read_all (self, error))
    return NULL;
  owners = mr_batch_new (MR_N_OWNER_COLUMNS);
  rows = g_hash_table_lookup (self->about, target);
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    mr_batch_copy_row (owners, rows->pdata[i]);
  return owners;
}
