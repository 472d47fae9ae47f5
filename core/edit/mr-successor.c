#include "edit/mr-successor.h"

/* A connection that is renamed takes all its datastores along. */
static const MrObject *
find_moved (const MrObject *datastore, const MrObject *connection, GHashTable *added)
{
  g_autofree char *name = g_strconcat (
      connection->name, ".", mr_datastore_get_short_name ((const MrDatastore *) datastore), NULL);

  return g_hash_table_lookup (added, name);
}

GHashTable *
mr_changes_find_successors (const GArray *changes)
{
  g_autoptr (GHashTable) datastores = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTable *successors = g_hash_table_new (NULL, NULL);
  guint removed[MR_N_OBJECT_KINDS] = { 0 }, added[MR_N_OBJECT_KINDS] = { 0 };
  const MrObject *heirs[MR_N_OBJECT_KINDS] = { 0 };

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);

      if (change->after == NULL)
        removed[change->before->kind]++;
      if (change->before != NULL)
        continue;
      added[change->after->kind]++;
      heirs[change->after->kind] = change->after;
      if (change->after->kind == MR_OBJECT_DATASTORE)
        g_hash_table_insert (datastores, change->after->name, change->after);
    }
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    if (removed[kind] != 1 || added[kind] != 1)
      heirs[kind] = NULL;

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      const MrObject *heir;

      if (change->after != NULL)
        continue;
      heir = heirs[change->before->kind];
      if (change->before->kind == MR_OBJECT_DATASTORE && heirs[MR_OBJECT_CONNECTION] != NULL)
        heir = find_moved (change->before, heirs[MR_OBJECT_CONNECTION], datastores);
      g_hash_table_insert (successors, change->before, (gpointer) heir);
    }
  return successors;
}
