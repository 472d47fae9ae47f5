#include "model/mr-datastore.h"

#include "base/mr-names.h"

MrColumn *
mr_column_new (const char *name, MrType type)
{
  MrColumn *self = g_new0 (MrColumn, 1);

  self->name = g_strdup (name);
  self->type = type;
  return self;
}

MrColumn *
mr_column_copy (const MrColumn *self)
{
  MrColumn *copy = g_memdup2 (self, sizeof *self);

  copy->name = g_strdup (self->name);
  copy->native = g_strdup (self->native);
  copy->format = g_strdup (self->format);
  copy->path = g_strdup (self->path);
  copy->description = g_strdup (self->description);
  return copy;
}

void
mr_column_free (MrColumn *self)
{
  g_free (self->name);
  g_free (self->native);
  g_free (self->format);
  g_free (self->description);
  g_free (self->path);
  g_free (self);
}

const char *
mr_column_get_name (gconstpointer self)
{
  return ((const MrColumn *) self)->name;
}

MrReference *
mr_reference_new (const char *const *columns, const char *datastore, const char *const *referenced)
{
  MrReference *self = g_new0 (MrReference, 1);

  self->columns = g_strdupv ((char **) columns);
  self->datastore = g_strdup (datastore);
  self->referenced = g_strdupv ((char **) referenced);
  return self;
}

MrReference *
mr_reference_copy (const MrReference *self)
{
  MrReference *copy = mr_reference_new ((const char *const *) self->columns, self->datastore,
                                        (const char *const *) self->referenced);

  copy->acts = self->acts;
  return copy;
}

void
mr_reference_free (MrReference *self)
{
  g_strfreev (self->columns);
  g_free (self->datastore);
  g_strfreev (self->referenced);
  g_free (self);
}

MrRule *
mr_rule_new (const char *name, const char *condition)
{
  MrRule *self = g_new (MrRule, 1);

  *self = (MrRule){ g_strdup (name), g_strdup (condition) };
  return self;
}

void
mr_rule_free (MrRule *self)
{
  g_free (self->name);
  g_free (self->condition);
  g_free (self);
}

const char *
mr_rule_get_name (gconstpointer self)
{
  return ((const MrRule *) self)->name;
}

MrDatastore *
mr_datastore_new (const char *connection, const char *name)
{
  g_autofree char *full_name = g_strconcat (connection, ".", name, NULL);

  return mr_object_new (MR_OBJECT_DATASTORE, full_name);
}

char *
mr_datastore_dup_connection (const MrDatastore *self)
{
  return g_strndup (self->object.name, strcspn (self->object.name, "."));
}

const char *
mr_datastore_get_short_name (const MrDatastore *self)
{
  const char *dot = strchr (self->object.name, '.');

  return dot != NULL ? dot + 1 : self->object.name;
}

const char *
mr_datastore_get_resource (const MrDatastore *self)
{
  const char *resource = mr_object_get (self, "resource");

  return resource != NULL ? resource : mr_datastore_get_short_name (self);
}

GStrv
mr_datastore_dup_key (const MrDatastore *self)
{
  const char *key = mr_object_get (self, "key");

  return mr_name_list_parse (key != NULL ? key : "");
}

MrColumn *
mr_datastore_find_column (const MrDatastore *self, const char *name)
{
  int index = mr_name_find (self->columns, mr_column_get_name, name);

  return index >= 0 ? self->columns->pdata[index] : NULL;
}

MrColumn *
mr_datastore_add_column (MrDatastore *self, const char *name, MrType type)
{
  MrColumn *column = mr_column_new (name, type);

  g_ptr_array_add (self->columns, column);
  return column;
}

gboolean
mr_datastore_rejects_bad_rows (const MrDatastore *self)
{
  return g_str_equal (mr_object_get (self, "bad-rows"), "reject");
}

gboolean
mr_datastore_has_key_of (const MrDatastore *self, const MrDatastore *wanted)
{
  g_auto (GStrv) key = mr_datastore_dup_key (wanted);
  g_auto (GStrv) held = mr_datastore_dup_key (self);

  if (g_strv_length (key) != g_strv_length (held))
    return FALSE;
  for (guint i = 0; key[i] != NULL; i++)
    {
      const MrColumn *column = mr_datastore_find_column (self, key[i]);

      if (column != mr_datastore_find_column (self, held[i])
          || (column->required && !mr_datastore_find_column (wanted, key[i])->required))
        return FALSE;
    }
  return TRUE;
}
